import {colours} from "report/common/drawing.js";
import {countOf, percent, rate, short, whole} from "report/common/format.js";

/** @param {CoverageData} coverage @returns {Colouring} */
export function coverageColouring(coverage) {
  return {
    name: "Coverage",
    // In the order of LinkCoverage in fabric_data.cpp.
    styles: [
      {label: "identifiable", colour: colours.grey, width: 1},
      {label: "covered, value not determined", colour: colours.sky, width: 2},
      {label: "in an ambiguous group", colour: colours.blue, width: 2.2, dash: "8 4"},
      {label: "one direction only", colour: colours.green, width: 2.2, dash: "9 3 2 3"},
      {label: "unverified", colour: colours.amber, width: 2.4, dash: "2 3"},
      {label: "uncovered", colour: colours.vermilion, width: 3.4},
    ],
    rank: (link) => coverage.state[link.id],
  };
}

/**
 * Nothing, then four equal steps up to `top`, each darker and wider than the last.
 * @param {string} name
 * @param {NonNullable<Colouring["column"]>} column
 * @param {number} top
 * @param {(low: number, high: number) => string} describe
 * @returns {Colouring}
 */
function stepped(name, column, top, describe) {
  const shades = ["#9ecae1", "#5aa2d0", "#2171b5", "#08306b"];
  return {
    name,
    styles: [
      {label: "none", colour: colours.grey, width: 1, dash: "2 3"},
      ...shades.map((colour, step) => ({
        label: describe((top * step) / 4, (top * (step + 1)) / 4),
        colour,
        width: 0.9 + 0.55 * step,
      })),
    ],
    rank: (link) => Math.min(4, Math.ceil((4 * column.value(link)) / top)),
    column,
  };
}

/** @param {string} name @param {number[]} utilization */
export function trafficColouring(name, utilization) {
  return stepped(
    name,
    {
      name: "utilization",
      value: (link) => utilization[link.id],
      describe: (share) => `${percent(share)} of its rate, in the busier direction`,
    },
    1,
    (low, high) => `${short(100 * low)}–${percent(high)}`,
  );
}

/** @param {number[]} counts @param {string} noun */
export function probeLoadColouring(counts, noun) {
  const top = 4 * Math.ceil((d3.max(counts) || 1) / 4);
  return stepped(
    "Probe load",
    {
      name: `${noun}_count`,
      value: (link) => counts[link.id],
      describe: (count) => countOf(count, noun),
    },
    top,
    (low, high) => `${low + 1 < high ? `${whole(low + 1)}–` : ""}${countOf(high, noun)}`,
  );
}

/** @param {Fabric} fabric */
export function rateColouring(fabric) {
  return stepped(
    "Rate",
    {name: "rate_gbps", value: (link) => link.rateGbps, describe: rate},
    d3.max(fabric.links, (link) => link.rateGbps) ?? 1,
    (_, high) => `up to ${rate(high)}`,
  );
}
