// A probe's path by itself, hop after hop, for where the map folds or leaves out some of them.
import {fitted} from "report/common/drawing.js";
import {farEnd} from "report/common/fabric.js";
import {shorten} from "report/common/format.js";
import {joiningEdge, makeUnit} from "report/layout/units.js";

const [slotWidth, rowHeight, titleHeight] = [112, 56, 26];

/** @param {Probe} probe @returns {Scene} */
export function hopScene(probe) {
  const width = fitted(760);
  const perRow = Math.max(2, Math.floor(width / slotWidth));
  /** @type {Scene} */
  const scene = {width, height: 0, units: [], edges: [], frames: [], captions: [], guides: []};
  probe.ways.forEach((way, isReply) => {
    const nodes = [isReply ? probe.dst : probe.src];
    for (const link of way) nodes.push(farEnd(link, nodes[nodes.length - 1]));
    const isBoth = probe.ways.length === 1 && !probe.isOneWay;
    const text = isBoth ? "There and back" : isReply ? "Back" : "There";
    scene.captions.push({x: 4, y: scene.height + 12, text, anchor: "start"});
    // Every second row runs backwards, so that each hop is short.
    const units = nodes.map((node, hop) => {
      const row = Math.floor(hop / perRow);
      const column = row % 2 === 0 ? hop % perRow : perRow - 1 - (hop % perRow);
      const x = ((column + 0.5) * width) / Math.min(perRow, nodes.length);
      const y = scene.height + titleHeight + (row + 0.3) * rowHeight;
      if (!node.isSwitch) scene.captions.push({x, y: y - 16, text: shorten(node.name, 16)});
      const size = node.isSwitch ? {width: 76, height: 20} : {width: 14, height: 14};
      return {...makeUnit([node]), x, y, ...size};
    });
    scene.units.push(...units);
    scene.edges.push(
      ...way.map((link, hop) => joiningEdge({a: units[hop], b: units[hop + 1], links: [link]})),
    );
    scene.height += titleHeight + Math.ceil(nodes.length / perRow) * rowHeight;
  });
  return scene;
}
