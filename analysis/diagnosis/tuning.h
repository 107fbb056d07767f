#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace fabricscope::diagnosing {

/// The constants that decide what is found. Bounds on time and memory stay with the code that they
/// bound, and the signatures of the causes are a table in causes/signatures.cpp.
/// tests/bench/prior_sweep_bench.cpp shows how much the results hang on the priors.
struct Tuning {
  /// What is believed before any evidence.
  struct Priors {
    /// The faults expected in a fabric that shows none. It keeps false alarms rare.
    double fault_count = 0.02;
    /// Each fault found makes more of its sort plausible: this many for each, or this many times
    /// their square if that is less.
    double more_per_fault = 2;
    double more_per_square = 0.6;
    /// The shares of all faults, against the number of links: one direction, both, and a node.
    double arc_share = 0.28;
    double link_share = 0.36;
    double node_share = 0.04;
    /// Log priors of a fault's starting in a given round of the window, and ending in one.
    float log_onset = -3.5F;
    float log_end = -5.0F;
    /// Traces that die at a site decide among rivals. They often die early, for want of an answer,
    /// so they count once, and for less than a further fault costs.
    float trace_end_gain = 5.5F;
    /// Of a delay on a link to which least squares gives none.
    double log_cleared_link = -8;
    /// Of one on a link to which it gives a clear one: as good as certain, without drowning the
    /// evidence for one direction.
    double log_convicted_link = 12;
    /// Of each steady loss rate: the lowest, which stands for half a step, those up to 2% or so,
    /// which are usual for a bad cable, and the higher ones.
    double lowest_level = 0.07;
    double usual_level = 0.18;
    double high_level = 0.028;
    /// Of each of the three shares of trains that bursts may strike.
    double patchy_level = 0.02;
    /// For an outage or a delay: that it shows on all probes across it, and on 70%, 40% or 15%.
    std::array<double, 4> reach_levels{0.8, 0.08, 0.08, 0.04};
  } priors;

  struct Search {
    /// A site is tried from these log odds on: several tied ones can be likely although each is
    /// not.
    double least_log_odds = -2.5;
    /// A group takes links until it holds this much of their probability, and any that has this
    /// share of the first one's.
    double group_coverage = 0.95;
    double close_to_leader = 0.6;
    double sure_of_direction = 0.9;
    /// A node is not blamed beside this many of its links, where they are this share of them all.
    std::size_t bad_link_count = 3;
    double bad_link_share = 0.2;
    /// Lossy links are a crowd from this many on, if they are this share of all. Each must then be
    /// named for this many rounds, and is right this often at best.
    double least_crowd_count = 16;
    double crowd_share = 0.1;
    std::uint32_t crowd_rounds = 3;
    double crowd_certainty = 0.97;
    /// Its faint links pass for their node until each has lost enough by itself, which takes
    /// longer.
    std::uint32_t crowd_node_rounds = 10;
    double crowd_node_certainty = 0.7;
    /// A less likely cause gets no verdict.
    double least_existence = 0.3;
    /// No model deserves more trust than this, and none that rests on unknown hashes more than
    /// that.
    double highest_confidence = 0.999;
    double hashed_confidence = 0.9;
  } search;

  struct Loss {
    /// Healthy links differ, so a fault starts well above their mean, and never below this rate.
    double least_rate = 1.25e-3;
    double least_over_background = 8;
    /// The first guess is hopeful, lest a fault on a small fabric pass for its background.
    double hopeful_background = 1e-3;
    /// Before any evidence, one packet in this many crossings is taken to be lost.
    double prior_link_trials = 1000;
    /// A link that loses more kills a whole short train now and then.
    double heavy_rate = 0.2;
    /// Lost packets that make a fault worth listing, and that open it.
    std::uint32_t plausible_count = 2;
    std::uint32_t confirming_count = 3;
    /// A link that loses more is down.
    double down_rate = 0.97;
    /// So is one that loses this share of the sprayed packets, where traces end at it.
    double cut_rate = 0.7;
    /// A shorter train can lose everything on a link that is merely lossy.
    std::uint32_t dead_train = 5;
    /// One dead train of this length is an outage, and so is this loss before a flow was rerouted.
    std::uint32_t telling_train = 50;
    std::uint32_t telling_loss = 10;
    /// An outage that spares more flows than this is a blackhole.
    double spared_share = 0.1;
    /// A fault that shows only across another, this many times as bad, is this likely at best.
    double shadowing_ratio = 3;
    double shadowed_existence = 0.45;
    /// That one may have begun this many rounds before it seems to.
    std::uint32_t shadow_lead_rounds = 4;
    /// A blackhole takes a steady share of some sprayed probes, as their node would.
    double beside_hole_certainty = 0.8;
    /// Bursts that have this share of their losses on trains across a blackhole are that hole.
    double shared_loss_share = 0.9;
  } loss;

  struct Delay {
    /// A probe is slow beyond this many deviations from its own baseline, or from its peers.
    double own_deviations = 7;
    double peer_deviations = 6;
    /// A change below these shares of the RTT is not worth a finding, however steady the fabric:
    /// against its own past, among true peers, and when scaled from other tiers.
    double own_margin = 0.04;
    double peer_margin = 0.08;
    double scaled_margin = 0.5;
    /// Peers above a gap of this share of their RTT do not set the centre.
    double outlier_gap = 0.3;
    /// A baseline is used after this many rounds, and then averages over about this many.
    std::uint32_t baseline_start_count = 2;
    std::uint32_t baseline_span_count = 64;
    /// The median of a shorter train is at the mercy of single packets.
    std::uint32_t steady_train_count = 8;
    /// Hosts freeze for this long and more now and then, which no link is to blame for.
    double host_stall_ns = 50e3;
    /// A P99 this far above P50 spoils a mean, for up to this many rounds in a row.
    double spoiling_ns = 2e6;
    std::uint32_t spoilt_round_limit = 3;
    /// A delay must last so long that the hosts' own hiccups would feign it this seldom a round.
    double hiccup_chance = 1e-6;
    /// Hiccups are remembered for about this many rounds.
    double hiccup_memory_rounds = 256;
    /// A spell that was long enough for a fault still counts against its own hosts up to this
    /// length.
    std::uint32_t longest_own_hiccup_rounds = 3;
    /// However noisy the hosts, a delay that stays is believed in the end.
    double highest_hiccup_rate = 0.5;
    /// Two excesses further apart than this are not one trouble.
    double widest_excess_ratio = 8;
    /// Fewer rounds say little of how far a probe strays.
    std::uint32_t telling_round_count = 8;
    /// Fewer sprayed packets may all have missed the one slow path.
    std::uint32_t clearing_train_count = 48;
    /// Packets that fall less far behind the fastest have met only passing frames.
    double least_queue_ns = 1000;
    /// A smaller offset is within what cables of one rack differ by.
    double least_noted_offset_ns = 200;
    /// What 500 m of fibre take, and a little. A link that has always been slower by less is a
    /// note.
    double long_cable_ns = 2700;
    /// Under load, a link is unwatched if a rise of its probes' RTT by this much would not show.
    double hidden_ns = 4000;
  } delay;

  /// How a queue, a pause and a busy host differ from a longer cable, which moves all packets
  /// alike.
  struct Shape {
    /// How far P99 moves beyond P50, as a share of P50's own move: in a queue, and where some
    /// packets wait far longer than most.
    double queue_tail = 0.15;
    double waiting_tail = 1.5;
    /// On a busy fabric most probes have a queue's tail, which is this share of its wait or more.
    double whole_queue_tail = 0.4;
    /// A healthy host's P99 swings by this much.
    double least_waiting_ns = 5000;
    /// How far P50 moves beyond the fastest packet: as a share of its move, and of its usual lead.
    double queue_lag = 0.07;
    double usual_lag = 0.35;
    /// A fixed delay on some of a sprayed probe's paths puts P90 this near to one or two times it.
    double step_tolerance = 0.1;
    /// Under load, a fixed delay raises the fastest packet alike in each round, within this share,
    /// and no probe got faster from this many rounds before it on.
    double floor_tolerance = 0.2;
    std::uint32_t relief_rounds = 3;
    /// Where senders are paused, a longer delay is a full buffer, however steady it is.
    double full_buffer_ns = 100e3;
    /// With more queues than this at once the fabric is busy, for this many rounds. Only those that
    /// are this many times the usual one are findings then.
    std::size_t queue_limit = 3;
    std::uint32_t busy_rounds = 32;
    double outstanding_queue = 3;
    /// Several queues of unlike lengths are easily misplaced.
    double among_queues_certainty = 0.9;
  } shape;

  /// A lower rate, from the times of small and large packets.
  struct Rate {
    /// A shorter train has one size only.
    std::uint32_t least_train = 20;
    /// The error of the gap between two fastest packets, in the lead of P50 over the fastest one
    /// divided by the root of the train's length.
    double error_factor = 0.9;
    /// Timestamps are no finer than this lead makes the error.
    double least_lag_ns = 50;
    /// A probe is judged against at least this many like it, over about this many rounds.
    std::size_t least_peer_count = 4;
    std::uint32_t peer_memory_rounds = 16;
    /// Only those count whose lead is within this many times that of the steadiest.
    double steady_lag_ratio = 3;
    /// What hosts spend on each byte differs by this share from pair to pair, and for good.
    double host_cost_spread = 0.5;
    /// Switches that do not wait for a whole frame take at least this share off the gap.
    double cut_through_share = 0.4;
    /// A probe's variance over what its packets suggest: at first, and at best. It is an average
    /// over about this many values, none of which counts for more than that.
    double first_dispersion = 4;
    double least_dispersion = 0.25;
    double dispersion_memory_count = 8;
    double widest_square = 100;
    /// A link is slow this many errors above its peers, over at least this many rounds.
    double deviations = 6.5;
    std::uint32_t least_rounds = 3;
    /// A batch's trains share their hosts' good and bad moments, so the other rounds must show this
    /// many without the strongest.
    double deviations_of_rest = 4;
    /// From this many on it gets more trains. With this many below half its rate, it has not
    /// that.
    double doubt_deviations = 3;
    std::uint32_t extra_train = 200;
    /// They take this many packets a round, and from this many errors on that many.
    double doubt_packet_count = 4000;
    double likely_deviations = 1.5;
    double likely_packet_count = 24000;
    /// Until then a queue is mere congestion this often.
    double unchecked_certainty = 0.9;
    /// A link that keeps more of its rate is not reported: by its port's word, and by the probes'.
    double healthy_share = 0.85;
    double healthy_probed_share = 0.65;
  } rate;

  struct PortCounters {
    /// Errors or discards open a finding from this share of the frames, if there are this many.
    double least_error_rate = 2.5e-4;
    std::uint64_t least_error_count = 10;
    /// On a port that is all but idle a few errors are chance, so a round's must reach that share
    /// of this many frames.
    double least_frame_count = 1e5;
    /// A port must also count this many times as much as most of its peers do.
    double over_peers = 8;
    /// Pauses open one from this share of the time.
    double least_paused_share = 0.05;
    /// Either must show in this many rounds, no further apart than this.
    std::uint32_t least_rounds = 2;
    std::uint32_t longest_gap_rounds = 3;
    /// A port accounts for what probes lost if it counts this share of it, and picks its link from
    /// a group if it counts this many times as much as any other.
    double accounting_share = 0.3;
    double leading_factor = 5;
    /// A steady job's counts stay within this factor from round to round.
    double changed_factor = 1.5;
    /// Fewer ports that report a rate are no majority.
    std::size_t least_rated_peer_count = 3;
    /// Where more than this share of the ports have always been slower, the fabric has two speeds.
    double mixed_speed_share = 0.25;
    /// A port that went down twice flaps until it has been up for this many rounds, or for twice
    /// its longest pause.
    std::uint32_t flap_rounds = 4;
  } counters;

  /// Where pauses begin.
  struct Pauses {
    /// A link is full from this share of its rate: byte counters leave out the gaps between frames,
    /// and a queue that is paused and released runs dry at times.
    double full_share = 0.85;
    /// The paused links into its node feed it if they carry this share of its load.
    double fed_share = 0.5;
    /// A load above this share of the rate is in some other unit.
    double highest_share = 1.5;
    /// That a full link is why its node pauses: where no other can be, and where one can.
    double certainty = 0.97;
    double doubtful_certainty = 0.8;
  } pauses;

  struct Incidents {
    /// An incident opens when a fault is this sure, and holds while it is likelier than not.
    double opening_existence = 0.99;
    double holding_existence = 0.5;
    /// What a suspect needs to be listed at the end. A doubtful fault that is spread over a group
    /// is too little to send anyone out for.
    double suspect_confidence = 0.5;
    double group_suspect_confidence = 0.9;
    /// It clears after this many rounds without support. Each return doubles that, up to the limit.
    std::uint32_t first_hold_rounds = 3;
    std::uint32_t longest_hold_rounds = 48;
    std::uint32_t reopening_rounds = 10;
    /// An agent that is silent for this many rounds is planned around.
    std::uint32_t absence_rounds = 3;
    /// So is an endpoint whose link loses this share, since all probes of an uplink may be its own.
    double hiding_loss_rate = 0.02;
    /// A link that no packet has crossed for this many rounds is unwatched.
    std::uint32_t unwatched_rounds = 8;
  } incidents;

  struct FollowUps {
    /// Stages a round, and the least probability of a suspect: as a rule, and when a budget ends.
    std::uint32_t usual_stage_count = 8;
    std::uint32_t closing_stage_count = 32;
    double usual_least_probability = 0.02;
    double closing_least_probability = 1e-5;
    /// Without a budget they may cost this share of the round's standing probes, or this much.
    double share = 0.25;
    double least_packet_count = 8000;
    /// With one, screening takes this share, and no round but the last spends more than that share
    /// of the rest.
    double screening_share = 0.8;
    double early_reserve_share = 0.05;
    double least_stage_packet_count = 1000;
    /// Probes through relays are as long as standing ones, within this share of a budget's reserve.
    double patrol_reserve_share = 0.4;
    /// A site this likely, or a rival this unlikely, needs no more probes.
    double settled_doubt = 0.002;
    /// A fainter suspicion rests on one path, all of whose links are as suspect.
    double faint_probability = 0.03;
    /// Enough for a steady median, and for a steady mean.
    std::uint32_t short_train = 16;
    std::uint32_t sprayed_delay_train = 100;
    /// A train that looks for loss expects to lose this many packets if its suspect is guilty, and
    /// takes that to lose at least this share.
    double expected_loss_count = 1;
    double least_hazard = 4e-3;
  } follow_ups;
};

}  // namespace fabricscope::diagnosing
