// Decides which nodes are drawn together, for every layout but the grids.
import {distinct, groupBy, runsOf} from "report/common/collections.js";
import {farEnd, linksOf} from "report/common/fabric.js";
import {neighbours} from "report/layout/structure.js";
import {makeUnit, rangeLabel} from "report/layout/units.js";

/** @typedef {import("report/layout/structure.js").Structure} Structure */

const maxColumnCount = 64;
/** The lines between two tiers that still read as lines. */
const maxLineCount = 512;

/**
 * In drawing order: pod by pod, and in each domain by domain.
 * @param {Structure} structure @param {Scope} scope
 */
export function endpointGroups(structure, scope) {
  const endpoints = scope.nodes.filter((node) => !node.isSwitch);
  const domains = [...groupBy(endpoints, (node) => structure.domain(node))].map(
    ([label, nodes]) => ({label, nodes}),
  );
  const pods = [...groupBy(domains, (domain) => structure.pod(domain.label))];
  return {
    endpoints: pods.flatMap(([, members]) => members.flatMap((domain) => domain.nodes)),
    domains: pods.flatMap(([, members]) => members),
    pods: pods.map(([label, members]) => ({label, nodes: members.flatMap(({nodes}) => nodes)})),
  };
}

/**
 * The endpoints by the widest grouping that divides them.
 * @param {Structure} structure @param {Scope} scope @returns {Scope[]}
 */
function splitEndpoints(structure, scope) {
  const {endpoints, domains, pods} = endpointGroups(structure, scope);
  const named = [pods, domains].find((level) => level.length > 1);
  const groups = named ?? endpoints.map((node) => ({label: node.name, nodes: [node]}));
  const least = named ? 1 : Math.min(32, Math.ceil(groups.length / 4));
  return runsOf(groups, Math.max(least, Math.ceil(groups.length / maxColumnCount), 1)).map(
    (run) => ({
      label: rangeLabel(run[0].label || "others", run[run.length - 1].label || "others"),
      nodes: run.flatMap((group) => group.nodes),
    }),
  );
}

/**
 * Adds to each column the switches that serve it alone, and returns the others.
 * @param {Structure} structure @param {Scope[]} columns @param {FabricNode[]} switches
 */
function adoptSwitches(structure, columns, switches) {
  const owners = new Map(columns.flatMap((column) => column.nodes.map((node) => [node, column])));
  /** @param {FabricNode} node */
  const height = (node) => Math.abs(structure.tier(node));
  for (const node of [...switches].sort((first, second) => height(first) - height(second))) {
    const served = neighbours(node).filter((other) => height(other) < height(node));
    const [owner, ...others] = distinct(served.map((other) => owners.get(other)));
    if (!owner || others.length > 0) continue;
    owners.set(node, owner);
    owner.nodes.push(node);
  }
  return switches.filter((node) => !owners.has(node));
}

/**
 * At most `limit` units a tier, each a run of nodes.
 * @param {Structure} structure @param {FabricNode[]} nodes @param {number} limit
 */
function foldTiers(structure, nodes, limit) {
  return [...groupBy(nodes, (node) => structure.tier(node)).values()].flatMap((tier) =>
    runsOf(
      tier.sort((first, second) => first.id - second.id),
      Math.ceil(tier.length / limit),
    ).map((run) => makeUnit(run)),
  );
}

/**
 * The scope's neighbours.
 * @param {Structure} structure @param {Scope} scope @param {number} limit
 */
function outsideUnits(structure, scope, limit) {
  const inside = new Set(scope.nodes);
  const around = distinct(
    scope.nodes.flatMap((node) => node.links.map((link) => farEnd(link, node))),
  );
  return foldTiers(
    structure,
    around.filter((node) => !inside.has(node)),
    limit,
  ).map((unit) => ({...unit, outside: true, opens: {label: unit.label, nodes: unit.nodes}}));
}

/**
 * Whether every node can be drawn on its own.
 * @param {Scope} scope
 */
export function isSmall({nodes}) {
  const switchCount = nodes.filter((node) => node.isSwitch).length;
  if (nodes.length <= 4) return true;
  if (nodes.length - switchCount > 256 || switchCount > 160) return false;
  const pairs = linksOf(nodes).map((link) => `${link.a.id} ${link.b.id}`);
  return nodes.length <= 40 || distinct(pairs).length <= 1.5 * maxLineCount;
}

/**
 * A unit for each node.
 * @param {Structure} structure @param {Scope} scope
 */
export function singleUnits(structure, scope) {
  const switches = scope.nodes.filter((node) => node.isSwitch);
  const nodes = [...endpointGroups(structure, scope).endpoints, ...switches];
  const limit = switches.length > 8 ? 16 : 32;
  return [...nodes.map((node) => makeUnit([node])), ...outsideUnits(structure, scope, limit)];
}

/**
 * A column for each domain or run of domains, with a unit for each of its tiers.
 * @param {Structure} structure @param {Scope} scope
 */
export function foldedUnits(structure, scope) {
  const columns = splitEndpoints(structure, scope);
  const shared = adoptSwitches(
    structure,
    columns,
    scope.nodes.filter((node) => node.isSwitch),
  );
  const limit = Math.min(16, Math.floor(maxLineCount / columns.length));
  return [
    ...columns.flatMap((column) =>
      foldTiers(structure, [...column.nodes], 1).map((unit) => ({...unit, opens: column})),
    ),
    ...foldTiers(structure, shared, limit),
    ...outsideUnits(structure, scope, limit),
  ];
}
