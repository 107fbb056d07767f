/**
 * Turns the columns of a page's data into linked objects.
 * @param {FabricData} data @returns {Fabric}
 */
export function readFabric(data) {
  /** @type {FabricNode[]} */
  const nodes = data.nodes.name.map((name, id) => ({
    id,
    name,
    isSwitch: data.nodes.is_switch[id],
    layer: data.nodes.layer[id],
    domain: data.nodes.domain[id],
    server: data.nodes.server[id],
    location: data.nodes.location[id],
    coordinates: data.nodes.coordinates[id],
    links: [],
  }));
  const links = data.links.name.map((name, id) => {
    const [a, b] = [nodes[data.links.a[id]], nodes[data.links.b[id]]];
    /** @type {FabricLink} */
    const link = {
      id,
      name: name || `${a.name}--${b.name}`,
      a,
      b,
      aPort: data.links.a_port[id],
      bPort: data.links.b_port[id],
      label: data.links.label[id],
      role: data.links.role[id],
      plane: data.links.plane[id],
      rateGbps: data.links.rate_gbps[id],
    };
    a.links.push(link);
    b.links.push(link);
    return link;
  });
  return {
    family: data.family,
    nodes,
    links,
    nodesByName: new Map(nodes.map((node) => [node.name, node])),
    linksByName: new Map(links.map((link) => [link.name, link])),
  };
}

/** @param {FabricLink} link @param {FabricNode} node */
export function farEnd(link, node) {
  return link.a === node ? link.b : link.a;
}

/** @param {FabricLink} link @param {FabricNode} node */
export function portAt(link, node) {
  return link.a === node ? link.aPort : link.bPort;
}

/**
 * The links with an end among these nodes, each once.
 * @param {FabricNode[]} nodes
 */
export function linksOf(nodes) {
  return [...new Set(nodes.flatMap((node) => node.links))];
}
