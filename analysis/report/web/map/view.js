// What a map shows, and its form in the page's address.
import {lookUp} from "report/common/collections.js";
import {layOut} from "report/layout/scene.js";
import {serverSelection} from "report/map/search.js";

/** @typedef {import("report/layout/structure.js").Structure} Structure */

/** A selection of more links has no address. */
const maxNamedCount = 64;

/** @param {Fabric} fabric @returns {Scope} */
export const wholeFabric = (fabric) => ({label: "Whole fabric", nodes: fabric.nodes});

/**
 * The trail after a click on a folded unit. A neighbour of the opened part starts a new one.
 * @param {Scope[]} trail @param {Unit} unit
 */
export function trailInto(trail, {opens, outside}) {
  if (!opens) return trail;
  const kept = outside ? [trail[0]] : trail;
  return [...kept, {...opens, route: [...(trail[trail.length - 1].route ?? []), opens.label]}];
}

/**
 * The scopes to open, one inside the other, until a node is drawn on its own.
 * @param {Structure} structure @param {Scope[]} trail @param {FabricNode} node @returns {Scope[]}
 */
export function trailDownTo(structure, trail, node) {
  const scope = trail[trail.length - 1];
  const unit = layOut(structure, scope).units.find(({nodes}) => nodes.includes(node));
  return unit?.opens && unit.opens.nodes.length < scope.nodes.length
    ? trailDownTo(structure, trailInto(trail, unit), node)
    : trail;
}

/** @param {MapView} view @param {Colouring} usual @returns {Record<string, string[]>} */
export function addressOf({trail, selected, colouring, plane, probe}, usual) {
  const {node, server, links = []} = selected;
  const isByLinks = !node && !server && links.length <= maxNamedCount;
  return {
    part: trail[trail.length - 1].route ?? [],
    link: isByLinks ? links.map(({name}) => name) : [],
    node: node ? [node.name] : [],
    server: server ? [server] : [],
    probe: probe ? [String(probe.id)] : [],
    colour: colouring === usual ? [] : [colouring.name],
    plane: plane === undefined ? [] : [String(plane)],
  };
}

/**
 * What an address does not name, or names wrongly, stays as in `first`.
 * @param {URLSearchParams} keys
 * @param {MapView} first
 * @param {{structure: Structure, colourings: Colouring[], inspection: Inspection}} map
 * @returns {MapView}
 */
export function viewAt(keys, first, {structure, colourings, inspection}) {
  const {fabric} = structure;
  let {trail} = first;
  for (const label of keys.getAll("part")) {
    const {units} = layOut(structure, trail[trail.length - 1]);
    const unit = units.find(({opens}) => opens?.label === label);
    if (unit) trail = trailInto(trail, unit);
  }
  const [node] = lookUp(fabric.nodesByName, keys.getAll("node"));
  const links = lookUp(fabric.linksByName, keys.getAll("link"));
  const server = keys.get("server");
  const named = server ? serverSelection(fabric, server) : {node, links};
  return {
    trail,
    selected: named.node || named.links?.length ? named : first.selected,
    colouring: colourings.find(({name}) => name === keys.get("colour")) ?? first.colouring,
    plane: fabric.links.find(({plane}) => String(plane) === keys.get("plane"))?.plane,
    probe: inspection.probe?.(Number(keys.get("probe") ?? NaN)),
  };
}
