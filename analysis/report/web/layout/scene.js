// Chooses the shape in which a part of a fabric is drawn.
import {linksOf} from "report/common/fabric.js";
import {boardScene} from "report/layout/boards.js";
import {clusterScene} from "report/layout/clusters.js";
import {endpointGroups, foldedUnits, isSmall, singleUnits} from "report/layout/fold.js";
import {bounds} from "report/layout/grid.js";
import {springScene} from "report/layout/springs.js";
import {maxClusterSize} from "report/layout/structure.js";
import {tierScene} from "report/layout/tiers.js";
import {torusScene} from "report/layout/torus.js";
import {bundleLinks} from "report/layout/units.js";

/** @typedef {import("report/layout/structure.js").Structure} Structure */

const maxFrameCount = 12;

/**
 * Whether the endpoints fill a box, one at each point. An edited file may name a family that its
 * coordinates no longer fit.
 * @param {FabricNode[]} endpoints
 */
function fillsGrid(endpoints) {
  const points = new Set(endpoints.map((node) => node.coordinates.slice(0, 3).join()));
  const volume = bounds(endpoints).lengths.reduce((product, length) => product * length);
  return points.size === endpoints.length && volume <= 2 * points.size;
}

/**
 * Whether each domain is a server or cluster with a network of its own.
 * @param {Structure} structure @param {Scope} scope @param {Scope[]} domains
 */
function isClustered(structure, scope, domains) {
  const isNamed = domains.every(
    ({label}) => label !== "" && !structure.fabric.nodesByName.has(label),
  );
  const isDirect = linksOf(scope.nodes).some((link) => !link.a.isSwitch && !link.b.isSwitch);
  const hasLocal = scope.nodes.some((node) => structure.tier(node) < 0 && node.domain !== "");
  return (
    isNamed && (isDirect || hasLocal) && domains.every(({nodes}) => nodes.length <= maxClusterSize)
  );
}

/** @param {Structure} structure @param {Scope} scope @returns {Scene} */
function graphScene(structure, scope) {
  const {domains} = endpointGroups(structure, scope);
  const clustered = domains.length > 0 && isClustered(structure, scope, domains);
  const folds = clustered ? domains.length > maxFrameCount : !isSmall(scope);
  const units = folds ? foldedUnits(structure, scope) : singleUnits(structure, scope);
  const bundles = bundleLinks(scope, units);
  if (clustered && !folds) return clusterScene(structure, units, bundles);

  const between = bundles.filter(({a, b}) => a.nodes[0].isSwitch === b.nodes[0].isSwitch);
  const level = between.filter(
    ({a, b}) => structure.tier(a.nodes[0]) === structure.tier(b.nodes[0]),
  );
  const isTiered =
    2 * level.length <= Math.max(6, between.length) || 8 * level.length <= bundles.length;
  return isTiered ? tierScene(structure, units, bundles) : springScene(units, bundles);
}

/** @param {Structure} structure @param {Scope} scope @returns {Scene} */
export function layOut(structure, scope) {
  const {fabric} = structure;
  const endpoints = scope.nodes.filter((node) => !node.isSwitch);
  const isWhole = scope.nodes.length === fabric.nodes.length;
  if (fabric.family === "torus" && endpoints.length === scope.nodes.length && fillsGrid(endpoints))
    return torusScene(scope);
  // Shared physical switches and scale-up switches have no place in the grid.
  const isMesh =
    fabric.family === "hammingmesh" && fabric.nodes.every((node) => node.coordinates.length > 0);
  if (isMesh && (isWhole || endpoints.length > 1) && fillsGrid(endpoints))
    return boardScene(fabric, scope);
  return graphScene(structure, scope);
}
