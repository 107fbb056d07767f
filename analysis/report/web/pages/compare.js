import {barChart, chart} from "report/common/charts.js";
import {distinct} from "report/common/collections.js";
import {card, html, note, refill} from "report/common/dom.js";
import {readFabric} from "report/common/fabric.js";
import {compact, duration, rate, short, size, whole} from "report/common/format.js";
import {table} from "report/common/table.js";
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

/** @param {CompareData} data */
function figureTable({rows, currency, price_basis: basis}) {
  /**
   * @param {string} label
   * @param {keyof ComparedFigures} name
   * @param {(value: number) => string} format
   * @returns {Column<ComparedFabric>}
   */
  const figure = (label, name, format = whole) => ({
    label,
    name,
    format,
    value: (row) => row[name],
  });
  /** @param {number} factor */
  const times = (factor) => `${short(factor)}×`;
  /** @type {Column<ComparedFabric>[]} */
  const columns = [
    {label: "Fabric", name: "name", value: (row) => row.name},
    figure("Endpoints", "endpoint_count"),
    figure("Injection", "injection_gbps", rate),
    figure("All-to-all", "all_to_all_gbps", rate),
    figure("All-reduce", "all_reduce_gbps", rate),
    figure(`Cost (${currency})`, "cost"),
    figure("Power (W)", "power_watts"),
    {
      ...figure("Bisection", "bisection_gbps", rate),
      show: (row) => (row.bisection_exact ? null : `≤ ${rate(row.bisection_gbps ?? 0)}`),
    },
    figure("Diameter", "diameter"),
    figure("Switches", "physical_switch_count"),
    figure("Cables", "cable_count"),
    figure("Probes", "probe_count"),
    figure("Links failed", "failed_link_count"),
    figure("Then all-to-all takes", "all_to_all_slowdown", times),
    figure("All-to-all at worst", "all_to_all_max_slowdown", times),
    figure("Then all-reduce takes", "all_reduce_slowdown", times),
    figure("All-reduce at worst", "all_reduce_max_slowdown", times),
  ];
  const estimated = rows.filter((row) => row.is_busiest_link_time).length;
  const remark = [
    `Bandwidths are per endpoint. ${basis || "Costs come from a price list, not from quotes."}`,
    estimated > 0 &&
      ` For ${estimated} of these, all-to-all is the busiest link's time plus latency.`,
  ];
  const filled = columns.filter((column) => rows.some((row) => column.value(row) !== null));
  return table("Figures", filled, rows, {remark, limit: 24});
}

/** @param {CompareData} data @returns {Content} */
function limitViews({rows, model_check_bytes: bytes}) {
  /** @type {Column<ComparedFabric>} */
  const name = {label: "Fabric", name: "name", value: (row) => row.name};
  const limited = rows.filter((row) => row.limit !== "");
  return [
    limited.length > 0 &&
      card(
        html("b", {}, "What limits each"),
        html(
          "ul",
          {id: "limits"},
          limited.map((row) => html("li", {}, `${row.name}: ${row.limit}.`)),
        ),
      ),
    bytes !== null &&
      card(
        table(
          "All-to-all in both models",
          [
            name,
            {
              label: "Flows",
              name: "flow_gbps",
              format: rate,
              value: (row) => row.model_check_flow_gbps,
            },
            {
              label: "Frames",
              name: "frame_gbps",
              format: rate,
              value: (row) => row.model_check_frame_gbps,
            },
          ],
          rows,
          {remark: `${size(bytes)} a pair.`},
        ),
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
  const view = html("div", {}, fabricView(rows[0]));
  const choice = html(
    "select",
    {id: "fabric"},
    rows.map(({name}) => html("option", {}, name)),
  );
  choice.addEventListener("change", () => refill(view, fabricView(rows[choice.selectedIndex])));
  const notes = rows.flatMap((row) =>
    row.notes.map((text) => html("li", {}, `${row.name}: ${text}`)),
  );
  const charts = [
    costChart(data, "all_to_all", "all-to-all", "a pair"),
    costChart(data, "all_reduce", "all-reduce", "buffer, bus bandwidth"),
    ...sizeCharts(rows),
  ];
  return [
    data.warnings.length > 0 &&
      card(
        html("b", {}, "Not like for like, or not certain"),
        html(
          "ul",
          {},
          data.warnings.map((text) => html("li", {}, text)),
        ),
      ),
    workloadViews(rows),
    card(
      figureTable(data),
      notes.length > 0 &&
        html(
          "details",
          {class: "note"},
          html("summary", {}, "Why some figures are missing"),
          html("ul", {}, notes),
        ),
    ),
    limitViews(data),
    html(
      "div",
      {class: "charts"},
      charts.map((each) => each && card(each)),
    ),
    html("label", {}, "Draw the fabric ", choice),
    view,
  ];
}
