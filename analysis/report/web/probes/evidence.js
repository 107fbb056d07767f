// What the inspector shows of a run: history, counters, and the probes behind a verdict.
import {chart} from "report/common/charts.js";
import {distinct} from "report/common/collections.js";
import {html, note} from "report/common/dom.js";
import {duration, percent, whole} from "report/common/format.js";
import {table} from "report/common/table.js";
import {counterCharts} from "report/probes/counters.js";
import {RunHistory} from "report/probes/history.js";
import {Probes, probeColumns} from "report/probes/probes.js";

const plainName = "probes across it";

/** @param {ChartSeries} series */
const hasValues = ({points}) => points.some((point) => point.y !== null);
/** @param {ChartSeries} series */
const isAboveZero = ({points}) => points.some((point) => point.y);

export class Evidence {
  /** @param {Fabric} fabric @param {RunData} data @param {Incident[]} incidents */
  constructor(fabric, data, incidents) {
    this.probes = new Probes(fabric, data.probes);
    this.history = new RunHistory(data.history);
    this.hasCounters = data.has_counters;
    this.incidents = incidents;
  }

  /** @param {FabricLink} link @param {Explorer} explorer */
  ofLink(link, explorer) {
    const own = this.incidents.filter(({reach}) => reach.has(link));
    const counted = [link.a, link.b].flatMap((node) => this.history.counted(node, link));
    const probes = this.probes.across(link);
    return [
      this.charts(link.name, probes, own),
      this.counters(link.name, counted, own),
      this.probeTable(probes, explorer, this.probes.omission(link)),
    ];
  }

  /** @param {FabricNode} node @param {Explorer} explorer */
  ofNode(node, explorer) {
    const own = this.incidents.filter((incident) => incident.node === node);
    const probes = distinct(node.links.flatMap((link) => this.probes.across(link)));
    return [
      this.charts(node.name, probes, own),
      this.counters(node.name, this.history.counted(node), own),
      this.probeTable(probes, explorer, false),
    ];
  }

  /** @param {Pick<Chart, "title" | "note" | "y" | "series">} spec @param {Incident[]} own */
  roundChart(spec, own) {
    const {axis, data} = this.history;
    const bands = own.map(({finding}) =>
      [finding.first_round, finding.last_round].map((round) =>
        Math.max(data.first_round, Math.min(data.last_round, round)),
      ),
    );
    const noLegend = spec.series.every(({name}) => name === plainName);
    return spec.series.length > 0 && chart({...spec, x: axis, bands, noLegend, compact: true});
  }

  /**
   * Probes that also cross another fault get a line of their own, or a healthy link would look ill.
   * @param {string} name @param {Probe[]} probes @param {Incident[]} own
   */
  charts(name, probes, own) {
    const others = this.incidents.filter((incident) => !own.includes(incident));
    const shared = new Set(
      probes.filter((probe) =>
        others.some(({reach}) => probe.links.some((link) => reach.has(link))),
      ),
    );
    const groups = [
      {name: plainName, probes: probes.filter((probe) => !shared.has(probe))},
      {name: "those that also cross another fault", probes: [...shared]},
    ];
    /** @param {(members: Probe[]) => ChartPoint[]} measure */
    const lines = (measure) =>
      groups.map((group) => ({name: group.name, points: measure(group.probes)})).filter(hasValues);
    const {history} = this;
    return [
      {
        title: `Probe loss across ${name}`,
        note: "Of whole probes. A round trip crosses twice, and shows the loss or delay of both.",
        y: {label: "Loss", column: "loss_rate", format: percent, span: [0, 0.01]},
        series: lines((members) => history.loss(members)),
      },
      {
        title: `Round trip across ${name}`,
        y: {label: "Mean of the probes' medians", column: "rtt_p50_ns", format: duration},
        series: lines((members) => history.roundTrip(members)),
      },
      {
        title: `Paths lost across ${name}`,
        y: {label: "Probes", column: "diverted_count", format: whole, whole: true},
        series: lines((members) => history.diversions(members)).filter(isAboveZero),
      },
    ].map((spec) => this.roundChart(spec, own));
  }

  /** @param {string} name @param {PortCounter[]} counted @param {Incident[]} own */
  counters(name, counted, own) {
    if (counted.length > 0)
      return counterCharts(counted, this.history, name).map((spec) => this.roundChart(spec, own));
    const reason = this.hasCounters
      ? "None moved here, of those that were read. A switch's are read only on request."
      : "This run recorded none.";
    return html("div", {}, html("h3", {}, "Counters"), note(reason));
  }

  /**
   * The lossiest first.
   * @param {Probe[]} probes @param {Explorer} explorer @param {Content} omission
   */
  probeTable(probes, explorer, omission) {
    if (probes.length === 0) return note(omission || "No probe crossed it.");
    const rows = probes.map((probe) => ({probe, ...this.history.totals(probe)}));
    rows.sort((first, second) => second.lost - first.lost);
    /** @type {Column<typeof rows[number]>[]} */
    const columns = [
      ...probeColumns(explorer),
      {label: "", name: "role", value: ({probe}) => (probe.isFollowUp ? "follow-up" : "")},
      {label: "Sent", name: "sent", value: (row) => row.sent, format: whole},
      {label: "Lost", name: "lost", value: (row) => row.lost, format: whole},
      {label: "P50", name: "rtt_p50_ns", value: (row) => row.p50, format: duration},
      {label: "Worst P99", name: "worst_rtt_p99_ns", value: (row) => row.p99, hidden: true},
      {label: "Diverted", name: "diverted_count", value: (row) => row.diverted, hidden: true},
    ];
    return table("Probes over the whole run", columns, rows, {
      remark: ["Click a probe to see its path.", omission],
      limit: 6,
    });
  }
}
