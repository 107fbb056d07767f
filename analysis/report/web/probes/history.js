// What the probes measured and the ports counted, period by period.
import {groupBy} from "report/common/collections.js";
import {portAt} from "report/common/fabric.js";
import {whole} from "report/common/format.js";

export class RunHistory {
  /** @param {HistoryData} data */
  constructor(data) {
    this.data = data;
    let total = 0;
    this.firstRows = data.row_count_per_probe.map((count) => (total += count) - count);
    this.counters = groupBy(data.counters, (series) => series.node);
    const {first_round: first, last_round: last, rounds_per_period: length} = data;
    /** The round in which each period starts. */
    this.rounds = d3
      .range(Math.floor((last - first) / length) + 1)
      .map((period) => first + period * length);
    /** @type {ChartAxis} */
    this.axis = {
      label: length > 1 ? `Round (${length} to a point)` : "Round",
      column: "round",
      format: whole,
      whole: true,
      span: [first, last],
    };
  }

  /** @param {Probe} probe */
  rowsOf(probe) {
    const first = this.firstRows[probe.index];
    return d3.range(this.data.row_count_per_probe[probe.index]).map((offset) => first + offset);
  }

  /**
   * One probe over the whole run.
   * @param {Probe} probe
   */
  totals(probe) {
    const {sent, lost, diverted, p50_ns: p50, p99_ns: p99} = this.data;
    const rows = this.rowsOf(probe);
    return {
      sent: d3.sum(rows, (row) => sent[row]),
      lost: d3.sum(rows, (row) => lost[row]),
      diverted: d3.sum(rows, (row) => diverted[row]),
      p50: d3.median(rows, (row) => p50[row]),
      p99: d3.max(rows, (row) => p99[row]),
    };
  }

  /**
   * @param {Probe[]} probes
   * @param {(rows: number[]) => number | undefined} summarise
   * @returns {ChartPoint[]}
   */
  series(probes, summarise) {
    const rows = groupBy(
      probes.flatMap((probe) => this.rowsOf(probe)),
      (row) => this.data.period[row],
    );
    return this.rounds.map((x, period) => ({x, y: summarise(rows.get(period) ?? []) ?? null}));
  }

  /**
   * The share of requests that got no answer.
   * @param {Probe[]} probes
   */
  loss(probes) {
    return this.series(probes, (rows) => {
      const sent = d3.sum(rows, (row) => this.data.sent[row]);
      return sent > 0 ? d3.sum(rows, (row) => this.data.lost[row]) / sent : undefined;
    });
  }

  /**
   * Follow-ups come and go and have other lengths, so they would make the line jump.
   * @param {Probe[]} probes
   */
  roundTrip(probes) {
    return this.series(
      probes.filter((probe) => !probe.isFollowUp),
      (rows) => d3.mean(rows, (row) => this.data.p50_ns[row]),
    );
  }

  /**
   * How often a probe found its path gone.
   * @param {Probe[]} probes
   */
  diversions(probes) {
    return this.series(probes, (rows) => d3.sum(rows, (row) => this.data.diverted[row]));
  }

  /** @param {number} period */
  roundCount(period) {
    return (this.rounds[period + 1] ?? this.data.last_round + 1) - this.rounds[period];
  }

  /**
   * The counters that moved at a node's port on a link, or at any of its ports.
   * @param {FabricNode} node @param {FabricLink} [link] @returns {PortCounter[]}
   */
  counted(node, link) {
    const names = link && ["", link.name, portAt(link, node), ...portAt(link, node).split(",")];
    const own = (this.counters.get(node.id) ?? []).filter(
      ({port}) => !names || names.includes(port),
    );
    const frames = own.filter(({name}) => name === "frame_count");
    return own
      .filter((series) => !frames.includes(series))
      .map(({port, name, counts}) => ({
        port: link || !port ? node.name : `${node.name} port ${port}`,
        name,
        counts,
        frames: frames.find((series) => series.port === port)?.counts,
      }));
  }
}
