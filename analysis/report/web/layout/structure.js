// The tiers and groups of a fabric: as its file states them, or else as its wiring shows them.
import {farEnd} from "report/common/fabric.js";

/** The most endpoints that fit on the ring of one frame. */
export const maxClusterSize = 64;

/**
 * Management cables carry no traffic, and would pull every switch down to the first tier.
 * @param {FabricNode} node
 */
export function neighbours(node) {
  return node.links.filter((link) => link.role !== "management").map((link) => farEnd(link, node));
}

/**
 * A switch inside one server or cluster, beside the main network.
 * @param {FabricNode} node
 */
function isLocalSwitch(node) {
  if (!node.isSwitch || node.links.length === 0) return false;
  if (node.links.every((link) => link.role === "scale-up")) return true;
  return (
    node.domain !== "" &&
    node.domain !== node.name &&
    neighbours(node).every((other) => !other.isSwitch && other.domain === node.domain)
  );
}

/** @param {FabricNode[]} nodes */
function findTiers(nodes) {
  const isStated = nodes.every((node) => !node.isSwitch || node.layer > 0);
  /** @type {number[]} */
  const tiers = nodes.map((node) => {
    if (!node.isSwitch) return 0;
    if (isLocalSwitch(node)) return -1;
    return isStated ? node.layer : Infinity;
  });
  const queue = nodes.filter((node) => !node.isSwitch);
  for (const node of isStated ? [] : queue) {
    for (const next of neighbours(node)) {
      if (tiers[next.id] !== Infinity) continue;
      tiers[next.id] = tiers[node.id] + 1;
      queue.push(next);
    }
  }
  return tiers.map((tier) => (tier === Infinity ? -1 : tier));
}

/**
 * Names the groups of endpoints that are cabled to each other, as in a server with no stated name.
 * @param {FabricNode[]} nodes
 */
function findMeshes(nodes) {
  /** @type {Map<FabricNode, string>} */
  const names = new Map();
  for (const first of nodes) {
    if (first.isSwitch || first.domain || names.has(first)) continue;
    const mesh = new Set([first]);
    for (const node of mesh)
      for (const next of neighbours(node)) if (!next.isSwitch) mesh.add(next);
    const isPart = mesh.size > 1 && mesh.size < nodes.length && mesh.size <= maxClusterSize;
    for (const node of mesh) names.set(node, isPart ? `${first.name} +${mesh.size - 1}` : "");
  }
  return names;
}

export class Structure {
  /** @param {Fabric} fabric */
  constructor(fabric) {
    this.fabric = fabric;
    this.tiers = findTiers(fabric.nodes);
    this.meshes = findMeshes(fabric.nodes);
    this.topTier = d3.max(this.tiers) ?? 0;
  }

  /**
   * 0 for endpoints, and -1 for the switches that are drawn below them.
   * @param {FabricNode} node
   */
  tier(node) {
    return this.tiers[node.id];
  }

  /** @param {FabricNode} node */
  firstParent(node) {
    const parents = neighbours(node).filter((other) => this.tier(other) > this.tier(node));
    return this.fabric.nodes[d3.min(parents, (parent) => parent.id) ?? -1];
  }

  /**
   * An endpoint's leaf, board, cluster or server.
   * @param {FabricNode} endpoint
   */
  domain(endpoint) {
    return (
      endpoint.domain ||
      this.meshes.get(endpoint) ||
      this.firstParent(endpoint)?.name ||
      endpoint.server
    );
  }

  /**
   * The group above a domain that is a leaf, or nothing.
   * @param {string} domain
   */
  pod(domain) {
    const leaf = this.fabric.nodesByName.get(domain);
    if (!leaf) return "";
    if (leaf.domain && leaf.domain !== domain) return leaf.domain;
    const parent = this.topTier > 2 && this.firstParent(leaf);
    return parent ? `under ${parent.name}` : "";
  }
}
