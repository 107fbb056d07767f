// What the inspector shows of a run: history, counters, and the probes behind a verdict.
import {chart} from "report/common/charts.js";
import {distinct} from "report/common/collections.js";
import {html, note} from "report/common/dom.js";
import {portAt} from "report/common/fabric.js";
import {compact, duration, percent, whole} from "report/common/format.js";
import {table} from "report/common/table.js";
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
    const ends = [link.a, link.b].filter((node) => !node.isSwitch);
    const counted = [link.a, link.b].flatMap((node) =>
      this.history.counted(node, portAt(link, node)),
    );
    const probes = this.probes.across(link);
    return [
      this.charts(link.name, probes, own),
      this.counters(link.name, ends, counted, own),
      this.probeTable(probes, own, explorer, this.probes.omission(link)),
    ];
  }

  /** @param {FabricNode} node @param {Explorer} explorer */
  ofNode(node, explorer) {
    const own = this.incidents.filter((incident) => incident.node === node);
    const probes = distinct(node.links.flatMap((link) => this.probes.across(link)));
    return [
      this.charts(node.name, probes, own),
      this.counters(node.name, node.isSwitch ? [] : [node], this.history.counted(node), own),
      this.probeTable(probes, own, explorer, false),
    ];
  }

  /**
   * @param {string} title
   * @param {ChartAxis} y
   * @param {ChartSeries[]} series
   * @param {Incident[]} own
   */
  roundChart(title, y, series, own) {
    const {axis, data} = this.history;
    const bands = own.map(({finding}) =>
      [finding.first_round, finding.last_round].map((round) =>
        Math.max(data.first_round, Math.min(data.last_round, round)),
      ),
    );
    const noLegend = series.every(({name}) => name === plainName);
    return series.length > 0 && chart({title, x: axis, y, series, bands, noLegend, compact: true});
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
      this.roundChart(
        `Probe loss across ${name}`,
        {label: "Loss", column: "loss_rate", format: percent, span: [0, 0.01]},
        lines((members) => history.loss(members)),
        own,
      ),
      this.roundChart(
        `Round trip across ${name}`,
        {label: "Mean of the probes' medians", column: "rtt_p50_ns", format: duration},
        lines((members) => history.roundTrip(members)),
        own,
      ),
      this.roundChart(
        `Paths lost across ${name}`,
        {label: "Probes", column: "diverted_count", format: whole, whole: true},
        lines((members) => history.diversions(members)).filter(isAboveZero),
        own,
      ),
    ];
  }

  /**
   * @param {string} name
   * @param {FabricNode[]} endpoints
   * @param {ChartSeries[]} counted
   * @param {Incident[]} own
   */
  counters(name, endpoints, counted, own) {
    if (counted.length > 0) {
      const series = counted.map((each) => ({
        ...each,
        name: `${each.name} (${whole(d3.sum(each.points, ({y}) => y ?? 0))})`,
      }));
      return this.roundChart(
        `Counters of ${name}`,
        {label: "Count", column: "count", format: compact, whole: true},
        series,
        own,
      );
    }
    const names = endpoints.map((node) => node.name).join(" or ");
    return html(
      "div",
      {},
      html("h3", {}, "Counters"),
      note(
        endpoints.length === 0
          ? "Only endpoints report counters, not switches."
          : this.hasCounters
            ? `No counter moved at ${names}.`
            : "This run recorded none.",
      ),
    );
  }

  /**
   * Those that a finding cites come first, then the lossiest.
   * @param {Probe[]} probes
   * @param {Incident[]} own
   * @param {Explorer} explorer
   * @param {Content} omission
   */
  probeTable(probes, own, explorer, omission) {
    if (probes.length === 0) return note(omission || "No probe crossed it.");
    const cited = new Set(own.flatMap(({finding}) => finding.probes));
    const rows = probes.map((probe) => ({
      probe,
      isCited: cited.has(probe.id),
      ...this.history.totals(probe),
    }));
    rows.sort(
      (first, second) => Number(second.isCited) - Number(first.isCited) || second.lost - first.lost,
    );
    /** @type {Column<typeof rows[number]>[]} */
    const columns = [
      ...probeColumns(explorer),
      {
        label: "",
        name: "role",
        value: ({probe, isCited}) =>
          [isCited && "cited", probe.isFollowUp && "follow-up"].filter(Boolean).join(" "),
      },
      {label: "Sent", name: "sent", value: (row) => row.sent, format: whole},
      {label: "Lost", name: "lost", value: (row) => row.lost, format: whole},
      {label: "P50", name: "rtt_p50_ns", value: (row) => row.p50, format: duration},
      {label: "Worst P99", name: "worst_rtt_p99_ns", value: (row) => row.p99, hidden: true},
      {label: "Diverted", name: "diverted_count", value: (row) => row.diverted, hidden: true},
    ];
    return table(own.length > 0 ? "Probes behind the verdict" : "Probes", columns, rows, {
      remark: ["Click a probe to see its path.", omission],
      limit: 6,
    });
  }
}
