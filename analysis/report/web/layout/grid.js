// Cuts endpoints with coordinates into cells: one endpoint each, or blocks where they are many.
import {groupBy} from "report/common/collections.js";
import {makeUnit, rangeLabel, unitsByNode} from "report/layout/units.js";

const axes = [0, 1, 2];

/** @param {FabricNode} node @param {number} axis */
export const coordinate = (node, axis) => node.coordinates[axis] ?? 0;

/**
 * The first coordinate and the length along each axis.
 * @param {FabricNode[]} nodes
 */
export function bounds(nodes) {
  const origin = axes.map((axis) => d3.min(nodes, (node) => coordinate(node, axis)) ?? 0);
  const lengths = axes.map(
    (axis) => (d3.max(nodes, (node) => coordinate(node, axis)) ?? 0) - origin[axis] + 1,
  );
  return {origin, lengths};
}

/** @param {number[]} lengths @param {number[]} grain */
function blockSize(lengths, grain) {
  /** @param {number[]} counts */
  const volume = (counts) => counts[0] * counts[1] * counts[2];
  if (volume(lengths) <= 1024 && Math.max(...lengths) <= 64) return [1, 1, 1];
  const size = lengths.some((length, axis) => length > grain[axis]) ? [...grain] : [1, 1, 1];
  for (;;) {
    const counts = lengths.map((length, axis) => Math.ceil(length / size[axis]));
    const most = Math.max(...counts);
    if (volume(counts) <= 64 && most <= 16) return size;
    size[counts.lastIndexOf(most)] *= 2;
  }
}

export class Grid {
  /** @param {FabricNode[]} endpoints @param {number[]} grain A block is a multiple of this. */
  constructor(endpoints, grain) {
    const {origin, lengths} = bounds(endpoints);
    this.origin = origin;
    this.lengths = lengths;
    this.block = blockSize(lengths, grain);
    this.counts = lengths.map((length, axis) => Math.ceil(length / this.block[axis]));
    this.isFolded = this.block.some((size) => size > 1);
    const cells = groupBy(endpoints, (node) => this.cell(node).join());
    this.units = [...cells.values()].map((nodes) =>
      this.isFolded ? makeUnit(nodes, this.blockLabel(nodes[0])) : makeUnit(nodes),
    );
    this.unitOf = unitsByNode(this.units);
  }

  /** @param {FabricNode} node */
  cell(node) {
    return axes.map((axis) =>
      Math.floor((coordinate(node, axis) - this.origin[axis]) / this.block[axis]),
    );
  }

  /**
   * The coordinates of the cells at one index, such as `8–15`.
   * @param {number} axis @param {number} index
   */
  span(axis, index) {
    const first = index * this.block[axis];
    const last = Math.min(first + this.block[axis], this.lengths[axis]) - 1;
    return rangeLabel(String(this.origin[axis] + first), String(this.origin[axis] + last));
  }

  /** @param {FabricNode} node */
  blockLabel(node) {
    return this.cell(node)
      .slice(0, node.coordinates.length)
      .map((index, axis) => `${"xyz"[axis]} ${this.span(axis, index)}`)
      .join(", ");
  }

  /**
   * The indexes along an axis that have room for a caption.
   * @param {number} axis @param {number} pitch
   */
  captioned(axis, pitch) {
    const needed = axis === 1 ? 14 : 8 + 6 * this.span(axis, this.counts[axis] - 1).length;
    const stride = 2 ** Math.max(0, Math.ceil(Math.log2(needed / pitch)));
    return d3.range(this.counts[axis]).filter((index) => index % stride === 0);
  }
}
