// The probes behind a finding, in the rounds that it was counted from and before it.
import {countOf, duration, percent, roundsOf, short, whole} from "report/common/format.js";
import {member, table} from "report/common/table.js";
import {probeColumns} from "report/probes/probes.js";

/** @typedef {Partial<TallyRow> & {probe?: Probe, rise_ns?: number | null}} Row */

/**
 * @param {string} label
 * @param {string} name
 * @param {keyof TallyRow} key
 * @param {(value: number) => string} format
 * @returns {Column<Row>}
 */
const column = (label, name, key, format) => ({...member(label, key, format), name});

/** @param {TallyData} tally @returns {{columns: Column<Row>[], remark: string}} */
function lossView({rows, from}) {
  const remarks = [
    from && `Only the packets that leave ${from} are counted.`,
    rows.some((row) => row.crossing_count === 2) &&
      "A round trip crosses it twice, and is counted each way.",
    rows.some((row) => !Number.isInteger(row.crossing_count)) &&
      "Of a probe with several ways, about this many packets cross it.",
  ];
  return {
    columns: [
      column("Before", "earlier_loss_rate", "before", percent),
      column("Packets", "crossing_count", "trials", whole),
      column("Lost", "lost_count", "failures", whole),
      column("Loss", "loss_rate", "during", percent),
    ],
    remark: remarks.filter(Boolean).join(" "),
  };
}

/** @returns {{columns: Column<Row>[], remark: string}} */
function outageView() {
  return {
    columns: [
      column("Before", "earlier_dead_share", "before", percent),
      column("Flows", "flow_count", "trials", whole),
      column("Dead", "dead_count", "failures", whole),
      column("No route", "unrouted_count", "unrouted_count", whole),
    ],
    remark: "A flow is one way of a probe in a round. It is dead if it lost every packet.",
  };
}

/** @param {TallyData} tally @returns {{columns: Column<Row>[], remark: string}} */
function timeView({symptom, rows, rise_per_crossing_ns: rise}) {
  const crossings = d3.median(rows, (row) => row.crossing_count) ?? 0;
  const often = ["", "A packet crosses it once", "A round trip crosses it twice"][crossings];
  const remarks = [
    symptom === "rate" && "The times are how far large packets lag behind small ones.",
    rise !== null &&
      `${often ?? `A packet crosses it ${short(crossings)} times on average`}, so each crossing ` +
        `takes ${duration(rise)} longer. The finding's figure also allows for the other links.`,
    rows.some((row) => row.is_against_peers) &&
      "A probe with no past (*) is set against the others of its length.",
  ];
  return {
    columns: [
      {
        ...column("Before", "earlier_ns", "before", duration),
        show: (row) => (row.is_against_peers && row.before ? `${duration(row.before)}*` : null),
      },
      column("During", "during_ns", "during", duration),
      member("Longer by", "rise_ns", duration),
      {...column("", "crossing_count", "crossing_count", short), hidden: true},
      {
        label: "",
        name: "against_peers",
        value: (row) => row.is_against_peers?.toString(),
        hidden: true,
      },
    ],
    remark: remarks.filter(Boolean).join(" "),
  };
}

/** @param {TallyData} tally @param {Probe[]} probes @param {Explorer} explorer */
export function tallyTable(tally, probes, explorer) {
  const isTimed = tally.symptom === "delay" || tally.symptom === "rate";
  const view = isTimed
    ? timeView(tally)
    : tally.symptom === "loss"
      ? lossView(tally)
      : outageView();
  /** @type {Row[]} */
  const rows = tally.rows.map((row) => ({
    ...row,
    probe: probes[row.index],
    rise_ns: row.before === null || row.during === null ? null : row.during - row.before,
  }));
  const {trials, failures, unrouted_count: unrouted, probe_count: count} = tally;
  /** @type {Row} */
  const total = isTimed
    ? {rise_ns: tally.rise_ns}
    : {trials, failures, unrouted_count: unrouted, during: trials > 0 ? failures / trials : null};
  const remark = [
    `In ${roundsOf(tally)}, beside the rounds before the finding. ${view.remark}`,
    tally.is_assumed && " The finding was not counted from these probes.",
    rows.length < count &&
      ` The worst ${whole(rows.length)} of ${countOf(count, "probe")} are listed.`,
  ];
  const columns = [...probeColumns(explorer, isTimed ? "Median" : "All"), ...view.columns];
  return table("Probes behind the verdict", columns, rows, {remark, limit: 6, total});
}
