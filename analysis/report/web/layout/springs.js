// For a graph with no tiers: links pull, and nodes push each other away.
import {letterWidth} from "report/common/drawing.js";
import {shorten} from "report/common/format.js";
import {joiningEdge} from "report/layout/units.js";

const [width, height, margin] = [960, 600, 56];

/** @param {import("report/layout/units.js").Bundle} bundle */
const isManagement = ({links}) => links.every((link) => link.role === "management");

/**
 * @param {Unit[]} units @param {import("report/layout/units.js").Bundle[]} bundles @returns {Scene}
 */
export function springScene(units, bundles) {
  /**
   * D3 starts bodies without a place on a fixed spiral, so the result is the same each time.
   * @type {d3.Body[]}
   */
  const bodies = units.map(() => ({}));
  const places = new Map(units.map((unit, index) => [unit, index]));
  /** @param {Unit} unit */
  const bodyOf = (unit) => bodies[places.get(unit) ?? 0];
  d3.forceSimulation(bodies)
    .force("links", d3.forceLink(bundles.map(({a, b}) => ({source: bodyOf(a), target: bodyOf(b)}))))
    .force("charge", d3.forceManyBody().strength(-90))
    .force("x", d3.forceX().strength(0.02))
    .force("y", d3.forceY().strength(0.04))
    .stop()
    .tick(300);

  /** @param {number[]} values @param {number} length */
  const fitted = (values, length) =>
    values.map(
      d3
        .scaleLinear()
        .domain([Math.min(...values), Math.max(...values)])
        .range([margin, length - margin]),
    );
  const xs = fitted(
    bodies.map((body) => body.x ?? 0),
    width,
  );
  const ys = fitted(
    bodies.map((body) => body.y ?? 0),
    height,
  );
  const isRoomy = units.length <= 80;
  units.forEach((unit, index) => {
    const {isSwitch} = unit.nodes[0];
    const size = isSwitch ? 16 : isRoomy ? 12 : 8;
    const fitsName = isSwitch && isRoomy && unit.label.length <= 12;
    Object.assign(unit, {
      x: xs[index],
      y: ys[index],
      height: size,
      width: fitsName ? 12 + unit.label.length * letterWidth : size,
    });
  });
  const captions = units
    .filter((unit) => isRoomy && unit.width === unit.height)
    .map((unit) => ({x: unit.x, y: unit.y + 16, text: shorten(unit.label, 14)}));
  const edges = bundles.map((bundle) => ({...joiningEdge(bundle), faint: isManagement(bundle)}));
  return {width, height, units, edges, frames: [], captions, guides: []};
}
