import {groupBy} from "report/common/collections.js";
import {linksOf} from "report/common/fabric.js";

/** @param {string} first @param {string} last */
export function rangeLabel(first, last) {
  if (first === last) return first;
  const stem = first.replace(/\d+$/, "");
  return last.replace(/\d+$/, "") === stem
    ? `${first}–${last.slice(stem.length)}`
    : `${first} – ${last}`;
}

/**
 * `leaf0–7` for consecutive nodes, and `node40 +3` for scattered ones.
 * @param {FabricNode[]} nodes
 */
function groupLabel(nodes) {
  const [first, last] = [nodes[0], nodes[nodes.length - 1]];
  return last.id - first.id === nodes.length - 1
    ? rangeLabel(first.name, last.name)
    : `${first.name} +${nodes.length - 1}`;
}

/**
 * Not yet placed. Several nodes open into themselves.
 * @param {FabricNode[]} nodes @param {string} [label] @returns {Unit}
 */
export function makeUnit(nodes, label = groupLabel(nodes)) {
  const opens = nodes.length > 1 ? {label, nodes} : undefined;
  return {label, nodes, opens, x: 0, y: 0, width: 0, height: 0, inner: []};
}

/** @param {Unit[]} units */
export function unitsByNode(units) {
  return new Map(units.flatMap((unit) => unit.nodes.map((node) => [node, unit])));
}

/** @typedef {{a: Unit, b: Unit, links: FabricLink[]}} Bundle */

/**
 * Gathers the scope's links by the two units that they join, and gives each unit its inner ones.
 * @param {Scope} scope
 * @param {Unit[]} units They hold both ends of every link of the scope.
 * @returns {Bundle[]}
 */
export function bundleLinks(scope, units) {
  const places = new Map(units.flatMap((unit, place) => unit.nodes.map((node) => [node, place])));
  const groups = groupBy(linksOf(scope.nodes), (link) => {
    const ends = [places.get(link.a) ?? 0, places.get(link.b) ?? 0];
    return Math.min(...ends) * units.length + Math.max(...ends);
  });
  return [...groups].flatMap(([key, links]) => {
    const [a, b] = [units[Math.floor(key / units.length)], units[key % units.length]];
    if (a !== b) return [{a, b, links}];
    a.inner = links;
    return [];
  });
}

/**
 * @param {Bundle} bundle
 * @param {number} [bow] How far the middle sags, for a line that would run through other units.
 * @returns {Edge}
 */
export function joiningEdge({a, b, links}, bow = 0) {
  const [x, y] = [(a.x + b.x) / 2, (a.y + b.y) / 2];
  const way = bow === 0 ? "L" : `Q${x},${y + 2 * bow} `;
  return {links, path: `M${a.x},${a.y}${way}${b.x},${b.y}`, x, y: y + bow};
}
