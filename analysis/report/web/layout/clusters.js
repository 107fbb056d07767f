// Servers or chip clusters in frames, with the switches that join them in a row between.
import {groupBy} from "report/common/collections.js";
import {letterWidth} from "report/common/drawing.js";
import {shorten} from "report/common/format.js";
import {joiningEdge} from "report/layout/units.js";

/** @typedef {import("report/layout/structure.js").Structure} Structure */

const width = 960;

/**
 * A point within 1 of the centre.
 * @param {number} index @param {number} count
 */
function onRing(index, count) {
  const angle = (2 * Math.PI * (index + 0.5)) / count;
  return count === 1 ? [0, 0] : [Math.sin(angle), -Math.cos(angle)];
}

/** @param {number} index */
function onCube(index) {
  const [x, y, z] = [1, 2, 4].map((bit) => (index & bit ? 1 : -1));
  return [0.62 * x + 0.27 * z, 0.62 * y - 0.27 * z];
}

/**
 * Returns the chips' names, where there is room for them.
 * @param {Unit[]} members @param {Box} frame @param {boolean} isCube @returns {Caption[]}
 */
function placeCluster(members, frame, isCube) {
  const chips = members.filter((unit) => !unit.nodes[0].isSwitch);
  const hubs = members.filter((unit) => unit.nodes[0].isSwitch);
  const [x, y] = [frame.x + frame.width / 2, frame.y + frame.height / 2];
  const radius = frame.height / 2 - 32;
  const room = (2 * Math.PI * radius) / chips.length;
  chips.forEach((unit, index) => {
    const [across, down] = isCube ? onCube(index) : onRing(index, chips.length);
    const size = Math.min(16, 0.6 * room);
    Object.assign(unit, {x: x + radius * across, y: y + radius * down, width: size, height: size});
  });
  hubs.forEach((unit, index) => {
    const [across, down] = onRing(index, hubs.length);
    const size =
      hubs.length > 1 ? 18 : Math.min(radius * 1.2, 12 + unit.label.length * letterWidth);
    Object.assign(unit, {
      x: x + 0.35 * radius * across,
      y: y + 0.35 * radius * down,
      width: size,
      height: 18,
    });
  });
  if (room < 38) return [];
  return chips.map((unit) => ({
    x: unit.x + Math.sign(unit.x - x) * 10,
    y: unit.y + (unit.y < y ? -16 : 16),
    text: shorten(unit.label, 10),
  }));
}

/** @param {Unit[]} row @param {number} y */
function placeShared(row, y) {
  const slot = (width - 40) / row.length;
  row.forEach((unit, index) =>
    Object.assign(unit, {
      x: 20 + slot * (index + 0.5),
      y,
      height: 20,
      width: Math.min(0.86 * slot, Math.max(44, 12 + unit.label.length * letterWidth)),
    }),
  );
}

/**
 * @param {Structure} structure
 * @param {Unit[]} units
 * @param {import("report/layout/units.js").Bundle[]} bundles
 * @returns {Scene}
 */
export function clusterScene(structure, units, bundles) {
  /** @param {Unit} unit */
  const domainOf = ({nodes: [node]}) => (node.isSwitch ? node.domain : structure.domain(node));
  const inside = units.filter((unit) => !unit.outside && structure.tier(unit.nodes[0]) <= 0);
  const clusters = [...groupBy(inside, domainOf)].filter(([, [first]]) => !first.nodes[0].isSwitch);
  const shared = units.filter((unit) => !clusters.some(([, members]) => members.includes(unit)));
  const perRow = clusters.length <= 3 ? clusters.length : Math.ceil(clusters.length / 2);
  const hasTwoRows = perRow < clusters.length;
  const side = Math.min(hasTwoRows ? 220 : 350, width / perRow - 14);
  const band = shared.length > 0 ? 130 : 14;
  placeShared(shared, hasTwoRows ? 8 + side + band / 2 : 24);

  /** @type {Box[]} */
  const frames = [];
  const captions = clusters.flatMap(([domain, cluster], index) => {
    const isAbove = hasTwoRows && index < perRow;
    const frame = {
      x: (width / perRow) * ((index % perRow) + 0.5) - side / 2,
      width: side,
      height: side,
      y: isAbove ? 8 : band + (hasTwoRows ? 8 + side : 0),
    };
    frames.push(frame);
    const isCube = structure.fabric.family === "sg2262-cube" && cluster.length <= 8;
    const title = {
      x: frame.x + 7,
      y: frame.y + (isAbove ? 10 : side - 10),
      anchor: "start",
      text: shorten(domain, Math.floor(side / letterWidth) - 2),
    };
    return [title, ...placeCluster(cluster, frame, isCube)];
  });
  const edges = bundles.map((bundle) => {
    const sharedCount = [bundle.a, bundle.b].filter((unit) => shared.includes(unit)).length;
    return {...joiningEdge(bundle, sharedCount === 2 ? 16 : 0), faint: sharedCount > 0};
  });
  const height = frames[frames.length - 1].y + side + 8;
  return {width, height, units, edges, frames, captions, guides: []};
}
