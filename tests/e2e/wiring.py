"""Topology files as graphs, for tests of discovery. networkx is the independent oracle."""

import collections
import ipaddress
import json
import random

import networkx as nx


def export(cli, spec):
    return json.loads(cli.run("topo", "export", spec).stdout)


def discover(cli, fabric, *options):
    """The summary and the topology file, for a spec or a topology."""
    source = fabric if isinstance(fabric, str) else cli.write("fabric.json", fabric)
    summary = cli.json("discover", source, "-o", "found.json", *options)
    return summary, cli.read_json("found.json")


def renamed(topology, seed=1):
    """The same wiring and routes with random names and order, and no hint of its family."""
    rng = random.Random(seed)
    nodes, links = topology["nodes"], topology["links"]
    names = dict(zip((node["name"] for node in nodes),
                     (f"n{number}" for number in rng.sample(range(10**6), len(nodes)))))
    kept = ("kind", "forwards", "coordinates", "a_port", "b_port", "role", "plane", "rate_gbps")

    def copy(item):
        return {key: value for key, value in item.items() if key in kept}

    nodes = [{**copy(node), "name": names[node["name"]]} for node in nodes]
    links = [{**copy(link), "a": names[link["a"]], "b": names[link["b"]]} for link in links]
    rng.shuffle(nodes)
    rng.shuffle(links)
    links = [{**link, "name": f"cable{number}"} for number, link in enumerate(links)]
    return {"nodes": nodes, "links": links, "routing": topology["routing"]}


def with_random_addresses(topology, seed=1):
    numbers = iter(random.Random(seed).sample(range(1 << 24), 2 * len(topology["links"])))
    for link in topology["links"]:
        for key in ("a_address", "b_address"):
            link[key] = str(ipaddress.ip_address("10.0.0.0") + next(numbers))
    return topology


def link_between(topology, a, b):
    return next(link for link in topology["links"] if {link["a"], link["b"]} == {a, b})


def swap_ends(first, second):
    """Plugs each cable's b end in where the other's was. Ports keep their addresses."""
    for key in ("b", "b_port", "b_address"):
        if key in first:
            first[key], second[key] = second[key], first[key]


def graph_of(topology):
    graph = nx.Graph()
    for node in topology["nodes"]:
        graph.add_node(node["name"], label=node["name"] if node["kind"] == "endpoint" else "")
    for link in topology["links"]:
        planes = graph.get_edge_data(link["a"], link["b"], {}).get("planes", ())
        graph.add_edge(link["a"], link["b"], planes=sorted([*planes, link.get("plane", 0)]))
    return graph


def is_same_fabric(first, second):
    """Isomorphic, with every endpoint in its own place and every link in its plane."""
    graphs = [graph_of(first), graph_of(second)]
    for graph in graphs:
        # Each bunch of links becomes a labelled node, and labels take in their surroundings,
        # which keeps the search short.
        for a, b, planes in list(graph.edges(data="planes")):
            graph.remove_edge(a, b)
            graph.add_node((a, b), label=str(planes))
            graph.add_edges_from([(a, (a, b)), ((a, b), b)])
        hashes = nx.weisfeiler_lehman_subgraph_hashes(graph, node_attr="label", iterations=6)
        nx.set_node_attributes(graph, {node: seen[-1] for node, seen in hashes.items()}, "look")
    rank = {node: number for number, node in enumerate(nx.dfs_preorder_nodes(graphs[1]))}
    ordered = nx.Graph()
    ordered.add_nodes_from(sorted(graphs[1].nodes(data=True), key=lambda item: rank[item[0]]))
    ordered.add_edges_from(graphs[1].edges)
    return nx.is_isomorphic(graphs[0], ordered, node_match=lambda x, y: x["look"] == y["look"])


def invented_links(found, truth):
    """The found links beyond the true ones. A found switch is the true owner of its addresses."""
    owners = {link[end + "_address"]: link[end] for link in truth["links"] for end in "ab"}
    real = {node["name"]: node["name"] for node in found["nodes"] if node["kind"] == "endpoint"}
    for link in found["links"]:
        for end in "ab":
            if address := link.get(end + "_address"):
                assert real.setdefault(link[end], owners[address]) == owners[address]
    assert len(set(real.values())) == len(real), "a switch was found twice"

    def pairs(topology, name):
        return collections.Counter(
            frozenset((name(link["a"]), name(link["b"]))) for link in topology["links"])

    return pairs(found, real.get) - pairs(truth, str)
