// Draws a scene. Shapes carry their index in it as data-links or data-unit, for one click handler.
import {distinct, groupBy} from "report/common/collections.js";
import {svg} from "report/common/dom.js";
import {canvas, colours, legend, letterWidth} from "report/common/drawing.js";
import {shorten, whole} from "report/common/format.js";

/** @param {LineStyle} style @param {number} [scale] */
function stroke(style, scale = 1) {
  return {
    stroke: style.colour,
    "stroke-width": Math.max(0.6, style.width * Math.max(0.35, scale)),
    "stroke-dasharray": style.dash,
    fill: "none",
  };
}

/** @param {Colouring} colouring @param {FabricLink[]} links */
const highestRank = (colouring, links) => d3.max(links, colouring.rank) ?? 0;

/**
 * An unseen, wider line that takes the clicks.
 * @param {Edge} edge @param {number} index @param {LineStyle} style
 */
function drawTarget({links, path}, index, style) {
  const tip = links.length === 1 ? `${links[0].name}: ` : `${whole(links.length)} links, at most: `;
  const look = {fill: "none", stroke: "transparent", "stroke-width": style.width + 4};
  return svg("path", {...look, d: path, "data-links": index}, svg("title", {}, tip, style.label));
}

/**
 * One path for each style, with the notable ones on top. A crowd of lines is drawn thinner.
 * @param {Edge[]} edges @param {Colouring} colouring
 */
function drawEdges(edges, colouring) {
  const ranks = edges.map((edge) => highestRank(colouring, edge.links));
  /** @param {number} index */
  const depth = (index) =>
    2 * ranks[index] - Number(ranks[index] === 0 && edges[index].faint === true);
  const layers = [...groupBy(edges.keys(), depth)].sort(([a], [b]) => a - b);
  return layers.map(([level, indexes]) => {
    const style = colouring.styles[ranks[indexes[0]]];
    return [
      svg("path", {
        ...stroke(style, indexes.length > 40 ? Math.min(1, 12 / Math.sqrt(edges.length)) : 1),
        opacity: level < 0 ? 0.45 : undefined,
        d: indexes.map((index) => edges[index].path).join(""),
      }),
      indexes.map((index) => drawTarget(edges[index], index, style)),
    ];
  });
}

/** @param {Unit} unit @param {number} [grow] */
function outline({x, y, width, height, nodes}, grow = 0) {
  const isDot = nodes.length === 1 && !nodes[0].isSwitch;
  return {
    x: x - width / 2 - grow,
    y: y - height / 2 - grow,
    width: width + 2 * grow,
    height: height + 2 * grow,
    rx: isDot ? width / 2 + grow : 3,
  };
}

/**
 * A folded unit has a second card behind it, and the style of its most notable inner link.
 * @param {Unit} unit @param {number} index @param {Colouring} colouring
 */
function drawUnit(unit, index, colouring) {
  const {isSwitch} = unit.nodes[0];
  const isFolded = unit.nodes.length > 1;
  const rank = highestRank(colouring, unit.inner);
  const look = {
    ...(rank > 0 ? stroke(colouring.styles[rank]) : {stroke: colours.muted, "stroke-width": 0.8}),
    fill: unit.outside ? "#fff" : isSwitch ? "#e3ebf5" : isFolded ? "#c5cdd8" : colours.muted,
  };
  const members = `${whole(unit.nodes.length)} ${isSwitch ? "switches" : "endpoints"}`;
  const room = Math.floor(unit.width / letterWidth);
  const fitsName =
    unit.width > unit.height && room >= (isFolded ? 9 : Math.min(9, unit.label.length));
  return [
    isFolded &&
      svg("rect", {
        ...outline(unit),
        fill: "#fff",
        stroke: colours.grey,
        "stroke-width": 0.8,
        transform: "translate(2,-2.5)",
      }),
    svg(
      "rect",
      {...outline(unit), ...look, "data-unit": index, tabindex: unit.opens && 0},
      svg(
        "title",
        {},
        unit.label,
        isFolded && `: ${members}`,
        unit.opens && `. Click to open ${unit.opens.label}`,
      ),
    ),
    fitsName &&
      svg(
        "text",
        {x: unit.x, y: unit.y + 4, "text-anchor": "middle", fill: colours.ink},
        shorten(unit.label, room),
      ),
  ];
}

/** @param {Caption} caption */
function drawCaption({x, y, text, anchor = "middle", turned}) {
  return svg(
    "text",
    {transform: `translate(${x},${y})${turned ? " rotate(-90)" : ""}`, y: 4, "text-anchor": anchor},
    text,
  );
}

/**
 * The lines and units that stand for a selection.
 * @param {Scene} scene @param {Selected} selected
 */
function shapesOf(scene, {links = [], node}) {
  const wanted = new Set(links);
  return {
    edges: scene.edges.filter((edge) => edge.links.some((link) => wanted.has(link))),
    units: scene.units.filter(
      (unit) => unit.inner.some((link) => wanted.has(link)) || (node && unit.nodes.includes(node)),
    ),
  };
}

/**
 * A badge moves down until it hides no other.
 * @param {Scene} scene @param {Badge[]} badges
 */
function drawBadges(scene, badges) {
  const placed = badges.flatMap((badge) => {
    const {
      edges: [edge],
      units: [unit],
    } = shapesOf(scene, badge);
    if (unit) return [{badge, x: unit.x + unit.width / 2 + 5, y: unit.y - unit.height / 2 - 5}];
    if (!edge) return [];
    // On a stub, or between close neighbours, the badge would hide the line.
    const isShort = svg("path", {d: edge.path}).getTotalLength() < 70;
    return [{badge, x: edge.x + (isShort ? 13 : 0), y: edge.y - (isShort ? 13 : 0)}];
  });
  placed.forEach((spot, index) => {
    const earlier = placed.slice(0, index);
    while (earlier.some(({x, y}) => Math.hypot(x - spot.x, y - spot.y) < 18)) spot.y += 5;
  });
  return placed.map(({badge, x, y}) =>
    svg(
      "g",
      {transform: `translate(${x},${y})`},
      svg("circle", {r: 9.5, fill: badge.colour, stroke: "#fff", "stroke-width": 1.5}),
      svg("text", {y: 4, fill: "#fff", "font-weight": 700, "text-anchor": "middle"}, badge.text),
    ),
  );
}

/**
 * Counts the links of each style that the scene holds.
 * @param {Scene} scene @param {Colouring} colouring @param {number} width
 */
export function drawLegend(scene, colouring, width) {
  const links = distinct([
    ...scene.edges.flatMap((edge) => edge.links),
    ...scene.units.flatMap((unit) => unit.inner),
  ]);
  const ranks = [...groupBy(links, colouring.rank)].sort(([a], [b]) => a - b);
  const key = legend(
    ranks.map(([rank, members]) => ({
      label: `${colouring.styles[rank].label} (${whole(members.length)})`,
      sample: svg("path", {d: "M0,0h26", ...stroke(colouring.styles[rank])}),
    })),
    width,
  );
  const drawing = canvas(width, key.height, "Legend");
  drawing.append(key.element);
  return drawing;
}

/**
 * A halo behind a selection.
 * @param {Scene} scene @param {Selected} selected @param {string} colour
 */
export function drawHalo(scene, selected, colour) {
  const {edges, units} = shapesOf(scene, selected);
  return svg(
    "g",
    {fill: "none", stroke: colour, "stroke-width": 10, "stroke-linecap": "round"},
    svg("path", {d: edges.map((edge) => edge.path).join("")}),
    units.map((unit) => svg("rect", outline(unit, 1))),
  );
}

/**
 * Returns the drawing, and its group for halos.
 * @param {Scene} scene @param {Colouring} colouring @param {string} title
 */
export function drawScene(scene, colouring, title) {
  const drawing = canvas(scene.width, scene.height, title);
  const halos = svg("g", {class: "overlay"});
  const content = svg(
    "g",
    {},
    scene.frames.map((frame) => svg("rect", {...frame, rx: 5, fill: "#eef2f7", stroke: "#d0d8e2"})),
    svg("path", {d: scene.guides.join(""), stroke: "#c9dcef", fill: "none"}),
    halos,
    drawEdges(scene.edges, colouring),
    scene.units.map((unit, index) => drawUnit(unit, index, colouring)),
    svg(
      "g",
      {
        stroke: "#fff",
        "stroke-opacity": 0.8,
        "stroke-width": 2.5,
        "stroke-linejoin": "round",
        "paint-order": "stroke",
      },
      scene.captions.map(drawCaption),
    ),
    svg("g", {class: "overlay badges"}, drawBadges(scene, colouring.badges ?? [])),
  );
  drawing.append(content);
  return {drawing, halos};
}

/**
 * One drawing with its legend, to be saved.
 * @param {Scene} scene @param {Colouring} colouring @param {SVGSVGElement} drawing
 */
export function withLegend(scene, colouring, drawing) {
  const key = drawLegend(scene, colouring, scene.width);
  const both = canvas(scene.width, scene.height + key.viewBox.baseVal.height, "");
  both.append(
    ...[...drawing.children].map((child) => child.cloneNode(true)),
    svg("g", {transform: `translate(0,${scene.height})`}, [...key.children]),
  );
  return both;
}
