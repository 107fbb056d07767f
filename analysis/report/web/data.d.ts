// What the C++ beside this folder writes into a page. Parallel arrays are the columns of a table.

type PageData =
  RunData | CoverageReportData | CompareData | CampaignData | TrafficData | CalibrationData;

interface FabricData {
  family: string;
  nodes: {
    name: string[];
    is_switch: boolean[];
    layer: number[];
    domain: string[];
    server: string[];
    location: string[];
    coordinates: number[][];
  };
  links: {
    /** Empty for `A--B`. */
    name: string[];
    a: number[];
    b: number[];
    a_port: string[];
    b_port: string[];
    label: string[];
    role: string[];
    plane: number[];
    rate_gbps: number[];
  };
}

interface CoverageData {
  state: number[];
  ambiguous_groups: number[][];
}

interface ProbeData {
  count_per_link: number[];
  id: number[];
  src: number[];
  dst: number[];
  is_follow_up: boolean[];
  path_length: number[];
  /** Null where the reply mirrors the request. */
  reply_length: (number | null)[];
  /** How many links its packets may cross, or 0 where those are the links of its paths. */
  spread_length: number[];
  /** All paths and spreads end to end, each link as the difference from the id before it. */
  link_steps: number[];
}

interface HistoryData {
  first_round: number;
  last_round: number;
  rounds_per_period: number;
  packets_per_link: number[];
  /** The rows below come probe by probe. */
  row_count_per_probe: number[];
  period: number[];
  sent: number[];
  lost: number[];
  diverted: number[];
  p50_ns: (number | null)[];
  p99_ns: (number | null)[];
  /** Counts by period, without the zeros at the end. */
  counters: {node: number; port: string; name: string; counts: number[]}[];
}

/** Shares lost or times in nanoseconds; and for loss packets, for an outage flows. */
interface TallyRow extends Record<"trials" | "failures" | "unrouted_count", number> {
  /** In ProbeData. */
  index: number;
  crossing_count: number;
  before: number | null;
  during: number | null;
  is_against_peers: boolean;
}

interface TallyData extends Record<"trials" | "failures" | "unrouted_count", number> {
  symptom: "loss" | "outage" | "delay" | "rate";
  first_round: number;
  last_round: number;
  from: string;
  is_assumed: boolean;
  probe_count: number;
  rise_ns: number | null;
  rise_per_crossing_ns: number | null;
  rows: TallyRow[];
}

interface FindingData {
  kind: string;
  links: string[];
  node?: string;
  confidence: number;
  first_round: number;
  last_round: number;
  open: boolean;
  evidence: string[];
  tally?: TallyData;
  headline: string;
  advice: string;
  at_stake: string[];
}

interface LiveData {
  round: number;
  edition: string;
  age_ns: number;
  round_interval_ns: number;
}

type EstimateData = Record<
  "delay_ns" | "delay_error_ns" | "loss_rate" | "loss_rate_error",
  (number | null)[]
>;

interface ScoredFault {
  kind: string;
  place: string;
  severity: string;
  from_round: number;
  is_event: boolean;
  found: boolean;
  right_cause: boolean;
  group_size: number;
  rounds_to_detect?: number;
}

interface ScoreData {
  precision: number;
  recall: number;
  false_blames: string[];
  faults: ScoredFault[];
}

interface JobData {
  name: string;
  library: string;
  rank_count: number;
  iteration_ns: number | null;
  healthy_iteration_ns: number | null;
  longest_iteration_ns: number | null;
  slowdown: number | null;
  stalled: boolean;
}

interface RunData {
  kind: "run";
  fabric: FabricData;
  coverage?: CoverageData;
  findings: FindingData[];
  live?: LiveData;
  unwatched: string[];
  /** With the names of their links, or else of their nodes. */
  notes: {kind: string; text: string; names: string[]}[];
  warnings?: string[];
  jobs?: JobData[];
  estimates: EstimateData;
  probes: ProbeData;
  has_counters: boolean;
  history: HistoryData;
  utilization?: number[];
  score?: ScoreData;
}

interface PlanComparison {
  name: string;
  probe_count: number;
  max_sends_per_endpoint: number;
  covered_count: number;
  identifiable_count: number;
  localizable_count: number;
  rank: number;
  total_bandwidth_bps: number;
  is_lower_bound: boolean;
}

interface CoverageReportData {
  kind: "coverage";
  fabric: FabricData;
  coverage: CoverageData;
  probes: ProbeData;
  unlisted_count: number;
  recommendations: {text: string; command: string}[];
  comparison: PlanComparison[];
  blind_spots: {host: string; links: number[]}[];
}

type ComparedFigures = Record<"endpoint_count" | "cost", number> &
  Record<
    | "injection_gbps"
    | "diameter"
    | "bisection_gbps"
    | "physical_switch_count"
    | "cable_count"
    | "power_watts"
    | "probe_count"
    | "failed_link_count"
    | "workload_ns"
    | `model_check_${"flow" | "frame"}_gbps`
    | `${"all_to_all" | "all_reduce"}_max_slowdown`
    | `${"all_to_all" | "all_reduce"}_${"gbps" | "min_gbps" | "max_gbps" | "slowdown"}`,
    number | null
  >;

interface ComparedFabric extends ComparedFigures {
  name: string;
  bisection_exact: boolean;
  is_busiest_link_time: boolean;
  limit: string;
  notes: string[];
  all_reduce_sizes: {bytes: number; completion_ns: number | null; busbw_gbps: number | null}[];
  phases: {name: string; time_ns: number | null}[];
  fabric?: FabricData;
  utilization?: number[];
}

interface CompareData {
  kind: "compare";
  currency: string;
  all_to_all_bytes: number;
  all_reduce_bytes: number;
  price_basis: string;
  model_check_bytes: number | null;
  warnings: string[];
  rows: ComparedFabric[];
}

type Estimate = {value: number; low: number; high: number} | null;

interface Detection {
  fault_count: number;
  recall: Estimate;
  right_cause: Estimate;
  rounds_to_detect: Estimate;
  /** The share found within x rounds, at each x where it rises. */
  curve: {x: number; y: number}[];
}

interface KindDetection extends Detection {
  kind: string;
  is_event: boolean;
  severity_key: string;
  severities: (Detection & {low: number; high: number})[];
}

interface CampaignSummary extends Detection {
  trial_count: number;
  false_blame_count: number;
  precision: Estimate;
  kinds: KindDetection[];
  builtin?: CampaignSummary;
}

interface CampaignPoint extends CampaignSummary {
  sweep: {key: string; value: string}[];
}

interface CampaignData {
  kind: "campaign";
  overall: CampaignSummary;
  points: CampaignPoint[];
  miss_count: number;
  misses: {missed: string[]; wrong_cause: string[]; false_blames: string[]; replay: string}[];
}

interface TimelineLane {
  name: string;
  spans: {state: "computing" | "sending" | "stalled"; start_ns: number; end_ns: number}[];
}

interface TrafficData {
  kind: "traffic";
  fabric: FabricData;
  utilization?: number[];
  warnings: string[];
  timeline: {of: string; lane_count: number; end_ns: number; lanes: TimelineLane[]};
  phases: (Record<"name" | "algorithm" | "bottleneck", string> &
    Record<"compute_ns" | "time_ns" | "bound_ns", number | null>)[];
  sizes: {bytes: number; completion_ns: number | null; bound_ns: number | null}[];
  unfinished: Record<"src" | "dst" | "cause" | "link", string>[];
  queue_note: string;
  queues?: {
    period_ns: number;
    /** The sending end of a link, with a value for each period. */
    ports: {link: number; from: number; queue_bytes: number[]; paused_share: number[]}[];
  };
}

interface CalibrationData {
  kind: "calibrate";
  warnings: string[];
  rows: (Record<"log" | "pattern" | "algorithm" | "protocol", string> &
    Record<"rank_count" | "host_count" | "bytes" | "measured_ns" | "simulated_ns", number>)[];
}
