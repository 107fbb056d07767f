// Endpoints along the bottom, and each tier of switches in a row above.
import {distinct, groupBy} from "report/common/collections.js";
import {letterWidth} from "report/common/drawing.js";
import {shorten} from "report/common/format.js";
import {joiningEdge} from "report/layout/units.js";

/** @typedef {import("report/layout/structure.js").Structure} Structure */
/** @typedef {import("report/layout/units.js").Bundle} Bundle */

const [width, left, right] = [960, 70, 950];
const longestCaption = 22;

/** @param {Unit[]} row @param {number} y @param {number} slot */
function sizeRow(row, y, slot) {
  const needed = 12 + letterWidth * (d3.max(row, (unit) => unit.label.length) ?? 0);
  for (const unit of row) {
    const isDot = !unit.nodes[0].isSwitch && unit.nodes.length === 1;
    unit.y = y;
    unit.width = isDot ? Math.min(14, slot * 0.85) : Math.min(Math.max(needed, 44), slot * 0.86);
    unit.height = isDot ? unit.width : 20;
  }
}

/**
 * Evenly, with a gap between groups. Returns the room that each unit has.
 * @param {Unit[]} row @param {(unit: Unit) => unknown} groupOf
 */
function spread(row, groupOf) {
  const groups = [...groupBy(row, groupOf).values()];
  const gap = groups.length < row.length ? 1 : 0;
  const slot = (right - left) / (row.length + gap * groups.length);
  let place = (gap + 1) / 2;
  for (const group of groups) {
    for (const unit of group) unit.x = left + slot * place++;
    place += gap;
  }
  return slot;
}

/**
 * Puts each unit over the middle of its placed neighbours, or evenly where they would collide.
 * @param {Unit[]} row @param {Map<Unit, Unit[]>} adjacent @param {Set<Unit>} placed
 */
function align(row, adjacent, placed) {
  for (const unit of row) {
    const anchors = adjacent.get(unit)?.filter((other) => placed.has(other)) ?? [];
    unit.x = Math.round(100 * (d3.mean(anchors, (other) => other.x) ?? right)) / 100;
  }
  row.sort((first, second) => first.x - second.x);
  const even = (right - left) / row.length;
  const tightest = d3.min(d3.range(row.length - 1), (index) => row[index + 1].x - row[index].x);
  const slot = Math.min(
    tightest ?? even,
    2 * (row[0].x - left),
    2 * (right - row[row.length - 1].x),
  );
  return slot > 0.6 * even ? Math.min(slot, even) : spread(row, (unit) => unit);
}

/**
 * The name that a row's nodes share, such as `spine`.
 * @param {Unit[]} row @param {number} tier
 */
function rowTitle(row, tier) {
  const stems = distinct(row.flatMap(({nodes}) => nodes.map(({name}) => name.replace(/\d+$/, ""))));
  if (stems.length === 1 && /^[a-z_]{1,9}$/i.test(stems[0])) return stems[0];
  return tier === 0 ? "endpoints" : tier < 0 ? "local" : `tier ${tier}`;
}

/**
 * Names a row's units on its free side, where they have no room for a name inside.
 * @param {Unit[]} row
 * @param {number} side 1 for below, -1 for above.
 * @returns {Caption[]}
 */
function rowCaptions(row, side) {
  const slot = (right - left) / row.length;
  const texts = row.map((unit) => shorten(unit.opens?.label ?? unit.label, longestCaption));
  const needed = letterWidth * (d3.max(texts, (text) => text.length) ?? 0);
  const isNamed = row.every(
    (unit, index) => texts[index] === unit.label && unit.width > unit.height && needed < unit.width,
  );
  if (isNamed || slot < 11) return [];
  const turned = needed > slot * 0.9;
  return row.map((unit, index) => ({
    x: unit.x,
    y: unit.y + side * (turned ? 15 : 22),
    text: texts[index],
    turned,
    anchor: !turned ? "middle" : side > 0 ? "end" : "start",
  }));
}

/** @param {Caption[]} captions */
function roomFor(captions) {
  return (
    32 +
    (d3.max(captions, ({turned, text}) => (turned ? text.length * letterWidth * 1.1 - 14 : 0)) ?? 0)
  );
}

/** @param {Structure} structure @param {Unit[]} units @param {Bundle[]} bundles @returns {Scene} */
export function tierScene(structure, units, bundles) {
  const rows = [...groupBy(units, (unit) => structure.tier(unit.nodes[0]))].sort(
    ([first], [second]) => second - first,
  );
  const ends = groupBy(
    bundles.flatMap(({a, b}) => [
      [a, b],
      [b, a],
    ]),
    ([from]) => from,
  );
  const adjacent = new Map([...ends].map(([unit, pairs]) => [unit, pairs.map(([, to]) => to)]));
  const pitch = Math.min(rows.length > 2 ? 190 : 280, 440 / Math.max(1, rows.length - 1));

  /** @type {Set<Unit>} */
  const placed = new Set();
  for (const [tier, row] of [...rows].sort(
    ([first], [second]) => Math.abs(first) - Math.abs(second),
  )) {
    const slot =
      placed.size > 0
        ? align(row, adjacent, placed)
        : spread(row, (unit) =>
            tier === 0 && !unit.opens ? structure.domain(unit.nodes[0]) : unit,
          );
    sizeRow(row, pitch * rows.findIndex(([other]) => other === tier), slot);
    for (const unit of row) placed.add(unit);
  }

  const [topRow, bottomRow] = [rows[0][1], rows[rows.length - 1][1]];
  const margin = roomFor(rows.length > 1 ? rowCaptions(topRow, -1) : []);
  for (const unit of units) unit.y += margin;
  const below = rowCaptions(bottomRow, 1);
  const edges = bundles.map((bundle) =>
    joiningEdge(
      bundle,
      bundle.a.y === bundle.b.y ? Math.min(40, 10 + Math.abs(bundle.a.x - bundle.b.x) / 8) : 0,
    ),
  );
  return {
    width,
    height: bottomRow[0].y + Math.max(44, roomFor(below)),
    units,
    edges,
    frames: [],
    guides: [],
    captions: [
      ...(rows.length > 1 ? rowCaptions(topRow, -1) : []),
      ...below,
      ...rows.map(([tier, row]) => ({
        x: 4,
        y: row[0].y,
        text: rowTitle(row, tier),
        anchor: "start",
      })),
    ],
  };
}
