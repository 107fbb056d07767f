// One slice for each z. A link that wraps, changes slice or leaves the scope is a stub at each end.
import {groupBy} from "report/common/collections.js";
import {linksOf} from "report/common/fabric.js";
import {Grid, coordinate} from "report/layout/grid.js";

const [width, tallest, inset, titleHeight] = [960, 640, 44, 36];
const roomyPitch = 40;
/** Along x, y and z, in cells. */
const stubs = [
  [0.55, 0],
  [0, 0.55],
  [0.36, -0.36],
];

/**
 * The fewest rows of slices that draw them large enough, or else largest.
 * @param {number[]} counts
 */
function arrange([across, down, sliceCount]) {
  const options = d3.range(sliceCount).map((index) => {
    const perRow = index + 1;
    const rowCount = Math.ceil(sliceCount / perRow);
    const pitch = Math.min(
      56,
      (width / perRow - inset - 8) / (across + 0.4),
      (tallest / rowCount - titleHeight - 8) / (down + 0.4),
    );
    return {perRow, rowCount, pitch};
  });
  return options.reduce((best, option) =>
    Math.min(option.pitch, roomyPitch) >= Math.min(best.pitch, roomyPitch) ? option : best,
  );
}

/**
 * A link's axis, and its ends in the direction in which that axis counts up.
 * @param {FabricLink} link
 */
function orient(link) {
  const steps = [0, 1, 2].map((axis) => coordinate(link.b, axis) - coordinate(link.a, axis));
  const axis = Math.max(
    0,
    steps.findIndex((step) => step !== 0),
  );
  const wraps = link.role === "wrap" || Math.abs(steps[axis]) > 1;
  const [from, to] = steps[axis] > 0 !== wraps ? [link.a, link.b] : [link.b, link.a];
  return {link, axis, wraps, from, to};
}

/** @param {Grid} grid @param {Scope} scope @param {number} pitch @returns {Edge[]} */
function torusEdges(grid, scope, pitch) {
  /** @param {FabricNode} node */
  const key = (node) => grid.unitOf.get(node)?.nodes[0].id;
  const groups = groupBy(linksOf(scope.nodes).map(orient), ({axis, wraps, from, to}) =>
    [axis, wraps, key(from), key(to)].join(),
  );
  return [...groups.values()].flatMap((group) => {
    const {axis, wraps} = group[0];
    const [from, to] = [grid.unitOf.get(group[0].from), grid.unitOf.get(group[0].to)];
    const links = group.map(({link}) => link);
    if (from && from === to) {
      from.inner = from.inner.concat(links);
      return [];
    }
    if (from && to && axis < 2 && !wraps) {
      return [
        {
          links,
          path: `M${from.x},${from.y}L${to.x},${to.y}`,
          x: (from.x + to.x) / 2,
          y: (from.y + to.y) / 2,
        },
      ];
    }
    const [dx, dy] = stubs[axis].map((cells) => cells * pitch);
    const ends = [from && [from.x, from.y, dx, dy], to && [to.x, to.y, -dx, -dy]].flatMap((end) =>
      end ? [end] : [],
    );
    const path = ends.map(([x, y, across, down]) => `M${x},${y}l${across},${down}`).join("");
    return [{links, path, x: ends[0][0] + ends[0][2], y: ends[0][1] + ends[0][3]}];
  });
}

/** @param {Scope} scope @returns {Scene} */
export function torusScene(scope) {
  const grid = new Grid(scope.nodes, [1, 1, 1]);
  const {perRow, rowCount, pitch} = arrange(grid.counts);
  const [sliceWidth, sliceHeight] = grid.counts.map((count) => (count + 0.4) * pitch);
  const stride = sliceWidth + inset + 8;
  const frames = d3
    .range(grid.counts[2])
    .map((slice) => ({
      x: (width - perRow * stride) / 2 + stride * (slice % perRow) + inset,
      y: (sliceHeight + titleHeight + 8) * Math.floor(slice / perRow) + titleHeight,
      width: sliceWidth,
      height: sliceHeight,
    }));
  /** @param {number} index */
  const offset = (index) => (index + 0.7) * pitch;
  const size = grid.isFolded ? 0.42 * pitch : Math.min(14, 0.36 * pitch);
  for (const unit of grid.units) {
    const [across, down, slice] = grid.cell(unit.nodes[0]);
    Object.assign(unit, {
      x: frames[slice].x + offset(across),
      y: frames[slice].y + offset(down),
      width: size,
      height: size,
    });
  }
  const hasDepth = scope.nodes[0].coordinates.length > 2;
  const captions = frames.flatMap(({x, y}, slice) => [
    ...(hasDepth ? [{x, y: y - 24, text: `z = ${grid.span(2, slice)}`, anchor: "start"}] : []),
    ...grid
      .captioned(0, pitch)
      .map((index) => ({x: x + offset(index), y: y - 8, text: grid.span(0, index)})),
    ...grid
      .captioned(1, pitch)
      .map((index) => ({x: x - 5, y: y + offset(index), text: grid.span(1, index), anchor: "end"})),
  ]);
  return {
    width,
    height: rowCount * (sliceHeight + titleHeight + 8),
    units: grid.units,
    frames,
    captions,
    edges: torusEdges(grid, scope, pitch),
    guides: [],
    hint: `x runs across and y down. Stubs at the rim wrap around or lead on${
      hasDepth ? "; slanted ones join the slices" : ""
    }.`,
  };
}
