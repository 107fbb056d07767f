// A HammingMesh: boards in their grid, and each row's and column's switch at the end of its line.
// A cable is a stub from a board's edge to that line.
import {distinct, groupBy} from "report/common/collections.js";
import {letterWidth} from "report/common/drawing.js";
import {farEnd, linksOf, portAt} from "report/common/fabric.js";
import {Grid, bounds, coordinate} from "report/layout/grid.js";
import {makeUnit, unitsByNode} from "report/layout/units.js";

const [width, tallest, inset] = [960, 640, 24];
/** In cells: between boards, and from a row or column to its line. */
const [boardGap, lineOffset] = [0.7, 0.33];

class Boards {
  /** @param {Fabric} fabric @param {FabricNode[]} endpoints */
  constructor(fabric, endpoints) {
    const all = fabric.nodes.filter((node) => !node.isSwitch);
    const {domain} = all[0];
    this.board = domain ? bounds(all.filter((node) => node.domain === domain)).lengths : [1, 1, 1];
    this.rowLength = bounds(all).lengths[0];
    this.grid = new Grid(endpoints, this.board);
    const [across, down] = [0, 1].map((axis) => this.cells(axis, this.grid.counts[axis] - 1) + 3);
    this.pitch = Math.min(64, (width - 200) / across, (tallest - inset) / down);
    this.origin = [(width - across * this.pitch) / 2, inset];
    this.height = inset + down * this.pitch + 12;
  }

  /**
   * How far along an axis a cell lies, in cells.
   * @param {number} axis @param {number} index
   */
  cells(axis, index) {
    return index + boardGap * (this.grid.isFolded ? index : Math.floor(index / this.board[axis]));
  }

  /** @param {number} axis @param {number} index @param {number} [shift] In cells. */
  position(axis, index, shift = 0) {
    return this.origin[axis] + (this.cells(axis, index) + 0.8 + shift) * this.pitch;
  }

  /**
   * A switch lies beyond the last board of its line: 0 for a row, 1 for a column.
   * @param {FabricNode} hub
   */
  axisOf(hub) {
    return coordinate(hub, 0) >= this.rowLength ? 0 : 1;
  }

  /**
   * Places a unit for the switches of each line, and returns it with the line.
   * @param {FabricNode[]} hubs
   */
  lines(hubs) {
    const {grid} = this;
    /** @param {FabricNode} hub */
    const indexOf = (hub) => grid.cell(hub)[1 - this.axisOf(hub)];
    return [...groupBy(hubs, (hub) => `${this.axisOf(hub)} ${indexOf(hub)}`).values()].map(
      (nodes) => {
        const [axis, index] = [this.axisOf(nodes[0]), indexOf(nodes[0])];
        const label = `${axis === 0 ? "row" : "col"}${grid.span(1 - axis, index)}`;
        const unit = nodes.length > 1 ? makeUnit(nodes, label) : makeUnit(nodes);
        const start = this.position(axis, 0, -0.66);
        const end = this.position(axis, grid.counts[axis] - 1, 1.5);
        const beside = this.position(1 - axis, index, grid.isFolded ? 0.75 : lineOffset);
        const [x, y] = axis === 0 ? [end, beside] : [beside, end];
        const size = Math.min(20, 0.7 * this.pitch);
        Object.assign(unit, {x, y, width: size, height: size});
        return {unit, axis, guide: `M${x},${y}${axis === 0 ? "H" : "V"}${start}`};
      },
    );
  }

  /**
   * -1 for a cable from a board's west or north edge, else 1.
   * @param {FabricLink} link @param {FabricNode} end @param {number} axis
   */
  side(link, end, axis) {
    if (this.grid.isFolded) return 0;
    if (this.board[axis] === 1) return /^(west|north)/.test(portAt(link, end)) ? -1 : 1;
    return coordinate(end, axis) % this.board[axis] === 0 ? -1 : 1;
  }

  /** @param {FabricLink[]} links @param {Map<FabricNode, Unit>} unitOf @returns {Edge[]} */
  edges(links, unitOf) {
    const routes = links.flatMap((link) => {
      const end = link.a.isSwitch ? link.b : link.a;
      const other = farEnd(link, end);
      const [from, to] = [unitOf.get(end), unitOf.get(other)];
      if (!from || !to) return [];
      if (from === to) from.inner.push(link);
      if (from === to) return [];
      if (!other.isSwitch) return [{link, from: [from.x, from.y], to: [to.x, to.y]}];
      const axis = this.axisOf(other);
      const out = 0.66 * this.pitch * this.side(link, end, axis);
      return [
        {
          link,
          from: [from.x, from.y],
          to: axis === 0 ? [from.x + out, to.y] : [to.x, from.y + out],
        },
      ];
    });
    return [...groupBy(routes, ({from, to}) => `M${from}L${to}`)].map(([path, group]) => {
      const [x, y] = [0, 1].map((axis) => (group[0].from[axis] + group[0].to[axis]) / 2);
      return {path, links: group.map(({link}) => link), x, y};
    });
  }

  /** @returns {Box[]} */
  frames() {
    if (this.grid.isFolded) return [];
    const pad = 0.22 * this.pitch;
    return [...groupBy(this.grid.units, (unit) => unit.nodes[0].domain).values()].map((units) => {
      const [xs, ys] = [units.map((unit) => unit.x), units.map((unit) => unit.y)];
      const [x, y] = [Math.min(...xs) - pad, Math.min(...ys) - pad];
      return {x, y, width: Math.max(...xs) + pad - x, height: Math.max(...ys) + pad - y};
    });
  }
}

/** @param {Fabric} fabric @param {Scope} scope @returns {Scene} */
export function boardScene(fabric, scope) {
  const endpoints = scope.nodes.filter((node) => !node.isSwitch);
  const boards = new Boards(fabric, endpoints);
  const {grid, pitch} = boards;
  const size = grid.isFolded ? 0.8 * pitch : Math.min(14, 0.42 * pitch);
  for (const unit of grid.units) {
    const [x, y] = [0, 1].map((axis) => boards.position(axis, grid.cell(unit.nodes[0])[axis]));
    Object.assign(unit, {x, y, width: size, height: size});
  }
  const cabled = linksOf(endpoints).flatMap((link) => [link.a, link.b]);
  const lines = boards.lines(distinct([...scope.nodes, ...cabled].filter((node) => node.isSwitch)));
  const units = [...grid.units, ...lines.map(({unit}) => unit)];
  const room = pitch * (grid.isFolded ? 1 + boardGap : 1);
  const captions = [
    ...grid
      .captioned(0, room)
      .map((index) => ({x: boards.position(0, index), y: inset - 8, text: grid.span(0, index)})),
    ...grid
      .captioned(1, room)
      .map((index) => ({
        x: boards.origin[0] - 4,
        y: boards.position(1, index),
        text: grid.span(1, index),
        anchor: "end",
      })),
    ...lines
      .filter(({unit, axis}) => room >= (axis === 0 ? 14 : unit.label.length * letterWidth))
      .map(({unit: {x, y, label}, axis}) =>
        axis === 0 ? {x: x + 16, y, text: label, anchor: "start"} : {x, y: y + 19, text: label},
      ),
  ];
  return {
    width,
    height: boards.height,
    units,
    captions,
    frames: boards.frames(),
    edges: boards.edges(linksOf(scope.nodes), unitsByNode(units)),
    guides: lines.map(({guide}) => guide),
    hint:
      "Each stub is cabled along its pale line, to the row's switch on the right or the " +
      "column's below.",
  };
}
