import {chosenView} from "report/common/address.js";
import {barChart, chart} from "report/common/charts.js";
import {distinct} from "report/common/collections.js";
import {card, html, listCard, note} from "report/common/dom.js";
import {readFabric} from "report/common/fabric.js";
import {compact, duration, percent, rate, size, times, whole} from "report/common/format.js";
import {member, table} from "report/common/table.js";
import {rateColouring, trafficColouring} from "report/map/colourings.js";
import {FabricExplorer} from "report/map/explorer.js";

/** @typedef {"all_to_all" | "all_reduce"} Pattern */

/**
 * @param {CompareData} data @param {Pattern} pattern @param {string} name @param {string} measure
 */
function costChart(data, pattern, name, measure) {
  const series = data.rows.map((row) => ({
    name: row.name,
    points: [
      {
        x: row.cost / row.endpoint_count,
        y: row[`${pattern}_gbps`],
        low: row[`${pattern}_min_gbps`],
        high: row[`${pattern}_max_gbps`],
      },
    ],
  }));
  return (
    series.some(({points}) => points[0].y !== null) &&
    chart({
      title: `Cost against ${name} bandwidth`,
      note: `${size(data[`${pattern}_bytes`])} ${measure}. Whiskers span the ECMP hash seeds.`,
      x: {
        label: `Network cost an endpoint (${data.currency})`,
        column: "cost_per_endpoint",
        format: compact,
      },
      y: {label: "Bandwidth an endpoint", column: `${pattern}_gbps`, format: rate},
      series,
      scatter: true,
    })
  );
}

/** @param {ComparedFabric[]} rows */
function sizeCharts(rows) {
  const ticks = distinct(rows.flatMap((row) => row.all_reduce_sizes.map(({bytes}) => bytes)));
  if (ticks.length === 0) return [];
  const x = {label: "Buffer size", column: "bytes", format: size, log: true, ticks};
  /** @param {"completion_ns" | "busbw_gbps"} column */
  const series = (column) =>
    rows.map(({name, all_reduce_sizes: sizes}) => ({
      name,
      points: sizes.map((each) => ({x: each.bytes, y: each[column]})),
    }));
  return [
    chart({
      title: "All-reduce bandwidth by size",
      x,
      series: series("busbw_gbps"),
      y: {label: "Bus bandwidth", column: "busbw_gbps", format: rate},
    }),
    chart({
      title: "All-reduce time by size",
      x,
      series: series("completion_ns"),
      y: {label: "Time", column: "completion_ns", format: duration, log: true},
    }),
  ];
}

/** @param {ComparedFabric[]} rows @returns {Content} */
function workloadViews(rows) {
  const bars = rows.flatMap(({name, workload_ns: value}) =>
    value === null ? [] : [{name, value}],
  );
  if (bars.length === 0) return null;
  const phases = distinct(rows.flatMap((row) => row.phases.map(({name}) => name)));
  /** @type {Column<string>[]} */
  const columns = rows.map((row) => ({
    label: row.name,
    name: `${row.name} time_ns`,
    format: duration,
    value: (phase) => row.phases.find(({name}) => name === phase)?.time_ns,
  }));
  return html(
    "div",
    {class: "charts"},
    card(
      barChart({
        title: "Workload time",
        note: "With its compute gaps.",
        axis: {label: "Time", column: "workload_ns", format: duration},
        bars,
      }),
    ),
    card(
      table(
        "Phases",
        [{label: "Phase", name: "phase", value: (phase) => phase}, ...columns],
        phases,
      ),
    ),
  );
}

/**
 * Leaves out the columns that no fabric has a figure in, and is nothing where that is all.
 * @param {string} title
 * @param {Column<ComparedFabric>[]} columns
 * @param {ComparedFabric[]} rows
 * @param {Content} remark
 */
function fabricTable(title, columns, rows, remark) {
  const filled = columns.filter((column) => rows.some((row) => column.value(row) !== null));
  return (
    filled.length > 0 &&
    card(table(title, [member("Fabric", "name"), ...filled], rows, {remark, limit: 24}))
  );
}

/** @param {CompareData} data */
function bandwidthTable({rows}) {
  /** @param {string} label @param {Pattern} pattern @returns {Column<ComparedFabric>[]} */
  const withShare = (label, pattern) => [
    member(label, `${pattern}_gbps`, rate),
    {
      label: "Share of injection",
      name: `${pattern}_share`,
      format: percent,
      value: (row) => {
        const gbps = row[`${pattern}_gbps`];
        return gbps !== null && row.injection_gbps ? gbps / row.injection_gbps : null;
      },
    },
  ];
  const estimated = rows.filter((row) => row.is_busiest_link_time).length;
  return fabricTable(
    "Bandwidth",
    [
      member("Injection", "injection_gbps", rate),
      ...withShare("All-to-all", "all_to_all"),
      ...withShare("All-reduce", "all_reduce"),
      {
        ...member("Bisection, whole fabric", "bisection_gbps", rate),
        show: (row) => (row.bisection_exact ? null : `≤ ${rate(row.bisection_gbps ?? 0)}`),
      },
      {
        label: "",
        name: "bisection_is_upper_bound",
        value: (row) => String(!row.bisection_exact),
        hidden: true,
      },
      {
        label: "",
        name: "all_to_all_is_estimate",
        value: (row) => String(row.is_busiest_link_time),
        hidden: true,
      },
    ],
    rows,
    [
      "Injection is what an endpoint can send into the network. ",
      "It and the collectives' bandwidths are for one endpoint.",
      estimated > 0 &&
        ` For ${estimated} of these, all-to-all is the busiest link's time plus latency.`,
    ],
  );
}

/** @param {CompareData} data @returns {Content} */
function figureTables(data) {
  const {rows, currency, price_basis: basis, model_check_bytes: bytes} = data;
  return [
    bandwidthTable(data),
    fabricTable(
      "What it takes",
      [
        member("Endpoints", "endpoint_count", whole),
        member(`Cost (${currency})`, "cost", whole),
        {label: "", name: "currency", value: () => currency, hidden: true},
        member("Power (W)", "power_watts", whole),
        member("Switches", "physical_switch_count", whole),
        member("Cables", "cable_count", whole),
        member("Diameter", "diameter", whole),
        member("Probes", "probe_count", whole),
      ],
      rows,
      basis || "Costs come from a price list, not from quotes.",
    ),
    fabricTable(
      "With links failed",
      [
        member("Links failed", "failed_link_count", whole),
        member("All-to-all takes", "all_to_all_slowdown", times),
        member("At worst", "all_to_all_max_slowdown", times),
        member("All-reduce takes", "all_reduce_slowdown", times),
        member("At worst", "all_reduce_max_slowdown", times),
      ],
      rows,
      "As a multiple of the healthy time.",
    ),
    fabricTable(
      "All-to-all in both models",
      [
        member("Flows", "model_check_flow_gbps", rate),
        member("Frames", "model_check_frame_gbps", rate),
      ],
      rows,
      bytes !== null && `${size(bytes)} a pair.`,
    ),
  ];
}

/** @param {ComparedFabric} row */
function fabricView({fabric: data, utilization}) {
  if (!data) return note("To stay small, this page does not draw this fabric.");
  const fabric = readFabric(data);
  const load = utilization ? [trafficColouring("All-to-all load", utilization)] : [];
  return new FabricExplorer(fabric, [...load, rateColouring(fabric)]).view();
}

/** @param {CompareData} data @returns {Content} */
export function comparePage(data) {
  const {rows} = data;
  const notes = rows.flatMap((row) => row.notes.map((text) => `${row.name}: ${text}`));
  const limits = rows.flatMap((row) => (row.limit ? [`${row.name}: ${row.limit}.`] : []));
  const names = rows.map(({name}) => name);
  const charts = [
    costChart(data, "all_to_all", "all-to-all", "a pair"),
    costChart(data, "all_reduce", "all-reduce", "buffer, bus bandwidth"),
    ...sizeCharts(rows),
  ];
  return [
    listCard("Not like for like, or not certain", data.warnings),
    workloadViews(rows),
    figureTables(data),
    listCard("What limits each", limits),
    listCard("Why some figures are missing", notes),
    html(
      "div",
      {class: "charts"},
      charts.map((each) => each && card(each)),
    ),
    chosenView("fabric", "Draw the fabric", names, (index) => fabricView(rows[index])),
  ];
}
