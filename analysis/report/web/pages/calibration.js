import {chart} from "report/common/charts.js";
import {groupBy} from "report/common/collections.js";
import {card, html, listCard} from "report/common/dom.js";
import {countOf, duration, percent, size, whole} from "report/common/format.js";
import {member, table} from "report/common/table.js";

/** @typedef {CalibrationData["rows"][number]} Row */

/** @param {Row} row */
const errorOf = (row) => row.simulated_ns / row.measured_ns - 1;
/** @param {number} error */
const signed = (error) => `${error > 0 ? "+" : ""}${percent(error)}`;

/** @param {Row} row */
function testName({pattern, rank_count: ranks, host_count: hosts}) {
  return `${pattern}, ${countOf(ranks, "rank")} on ${countOf(hosts, "host")}`;
}

/** @param {Row[]} rows @returns {ChartAxis} */
function sizeAxis(rows) {
  const ticks = [...new Set(rows.map((row) => row.bytes))].sort((a, b) => a - b);
  return {label: "Size", column: "bytes", format: size, log: true, ticks};
}

/** @param {Row[]} rows Of one test. */
function testChart(rows) {
  /** @param {string} name @param {"measured_ns" | "simulated_ns"} key */
  const series = (name, key) => ({name, points: rows.map((row) => ({x: row.bytes, y: row[key]}))});
  const error = d3.median(rows, (row) => Math.abs(errorOf(row))) ?? 0;
  return chart({
    title: testName(rows[0]),
    note: `From ${rows[0].log}. The median error is ${percent(error)}.`,
    x: sizeAxis(rows),
    y: {label: "Time", column: "time_ns", format: duration, log: true},
    series: [series("measured", "measured_ns"), series("simulated", "simulated_ns")],
  });
}

/** @param {CalibrationData} data @returns {Content} */
export function calibrationPage({rows, warnings}) {
  const tests = [...groupBy(rows, (row) => `${row.log} ${testName(row)}`).values()];
  for (const test of tests) test.sort((first, second) => first.bytes - second.bytes);
  const errors = chart({
    title: "Error by size",
    note: "Above zero, the simulation is slower than the log.",
    x: sizeAxis(rows),
    y: {label: "Error", column: "error", format: signed, span: [-0.1, 0.1]},
    series: tests.map((test) => ({
      name: testName(test[0]),
      points: test.map((row) => ({x: row.bytes, y: errorOf(row)})),
    })),
  });
  /** @type {Column<Row>[]} */
  const columns = [
    member("Log", "log"),
    member("Pattern", "pattern"),
    member("Ranks", "rank_count", whole),
    member("Size", "bytes", size),
    member("Measured", "measured_ns", duration),
    member("Simulated", "simulated_ns", duration),
    {label: "Error", name: "error", value: errorOf, format: signed},
    member("Algorithm", "algorithm"),
    member("Protocol", "protocol"),
  ];
  const worstFirst = [...rows].sort((a, b) => Math.abs(errorOf(b)) - Math.abs(errorOf(a)));
  return [
    listCard("What the result rests on", warnings),
    html(
      "div",
      {class: "charts"},
      [errors, ...tests.map(testChart)].map((each) => card(each)),
    ),
    card(table("All rows, the worst first", columns, worstFirst)),
  ];
}
