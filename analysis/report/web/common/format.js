export const whole = d3.format(",.0f");
export const short = d3.format(",.3~r");

/** @param {number} fraction */
export function percent(fraction) {
  // Rounding must not turn a near miss into a perfect score.
  if (fraction > 0.999 && fraction < 1) return ">99.9%";
  return `${short(100 * fraction)}%`;
}

/** @param {number} value @param {number} step @param {string[]} units */
function scaled(value, step, units) {
  const power = Math.floor(Math.log(Math.abs(value)) / Math.log(step) + 1e-9);
  const index = Math.max(0, Math.min(units.length - 1, power));
  return `${short(value / step ** index)}${units[index]}`;
}

/** @param {number} ns */
export const duration = (ns) => scaled(ns, 1000, [" ns", " µs", " ms", " s"]);
/** @param {number} gbps */
export const rate = (gbps) => scaled(gbps, 1000, [" Gb/s", " Tb/s", " Pb/s"]);
/** @param {number} bps */
export const bitRate = (bps) => scaled(bps, 1000, [" b/s", " kb/s", " Mb/s", " Gb/s", " Tb/s"]);
/** @param {number} value */
export const compact = (value) => scaled(value, 1000, ["", "k", "M", "G", "T"]);

/** @param {number} factor */
export const times = (factor) => `${short(factor)}×`;

/** @param {number} bytes */
export function size(bytes) {
  return bytes % 1000 === 0
    ? scaled(bytes, 1000, [" B", " kB", " MB", " GB", " TB"])
    : scaled(bytes, 1024, [" B", " KiB", " MiB", " GiB", " TiB"]);
}

/**
 * `1 link`, `3 links`.
 * @param {number} count @param {string} noun
 */
export function countOf(count, noun) {
  return `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * `round 4`, `rounds 4 to 9`.
 * @param {{first_round: number, last_round: number}} span
 */
export function roundsOf({first_round: first, last_round: last}) {
  return first === last ? `round ${whole(last)}` : `rounds ${whole(first)} to ${whole(last)}`;
}

/**
 * Cuts the middle, since names differ at their ends.
 * @param {string} text @param {number} limit
 */
export function shorten(text, limit) {
  const letters = [...text];
  if (letters.length <= limit) return text;
  const head = Math.ceil(limit / 2);
  return `${letters.slice(0, head).join("")}…${letters.slice(head + 1 - limit).join("")}`;
}

/**
 * Names joined by `;` for a table's cell. In a name, `;` becomes `%3B` and `%` becomes `%25`.
 * @param {{name: string}[]} links
 */
export function linkList(links) {
  return links.map((link) => link.name.replace(/[%;]/g, encodeURIComponent)).join(";");
}
