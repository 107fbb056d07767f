// Drawings carry their looks in attributes, so that a saved one needs no style sheet.
import {svg} from "report/common/dom.js";

/** After Okabe and Ito's colours, which stay distinct under the common colour deficiencies. */
export const colours = {
  blue: "#0072b2",
  vermilion: "#d55e00",
  green: "#009e73",
  purple: "#cc79a7",
  amber: "#c28400",
  sky: "#56b4e9",
  ink: "#1b2430",
  muted: "#566272",
  grey: "#a3adba",
  rule: "#dde2e9",
};

/** A generous width of one letter of a drawing's text. */
export const letterWidth = 6.4;

/** The width of a drawing that would like this much, so that a phone does not shrink its text. */
export const fitted = (/** @type {number} */ width) => Math.min(width, innerWidth - 50);

/** @param {number} width @param {number} height @param {string} title */
export function canvas(width, height, title) {
  return svg(
    "svg",
    {
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": title,
      "font-family": "system-ui, sans-serif",
      "font-size": 11,
      fill: colours.muted,
    },
    svg("rect", {width, height, fill: "#fff"}),
  );
}

/**
 * Lays entries out in as many rows as they need.
 * @param {{label: string, sample: Content}[]} entries Each sample runs from 0 to 26 along y = 0.
 * @param {number} width
 */
export function legend(entries, width) {
  const rowHeight = 17;
  let x = 0;
  let y = 10;
  const element = svg(
    "g",
    {class: "legend", fill: colours.ink},
    entries.map(({label, sample}) => {
      const length = 44 + label.length * letterWidth;
      if (x > 0 && x + length > width) [x, y] = [0, y + rowHeight];
      const entry = svg(
        "g",
        {transform: `translate(${x + 4},${y})`},
        sample,
        svg("text", {x: 31, y: 4}, label),
      );
      x += length;
      return entry;
    }),
  );
  return {element, height: entries.length > 0 ? y + 10 : 0};
}
