// Findings as places on the map.
import {lookUp} from "report/common/collections.js";
import {colours} from "report/common/drawing.js";

/** @type {(LineStyle & {kinds?: string[]})[]} */
const styles = [
  {label: "no fault found", colour: colours.grey, width: 1},
  {label: "not measured", colour: colours.muted, width: 1.2, dash: "1.5 4"},
  {label: "unwatched", colour: colours.muted, width: 1.6, dash: "6 3"},
  {label: "cleared", colour: colours.green, width: 2.2, dash: "4 4"},
  {label: "one of a group, perhaps healthy", colour: colours.vermilion, width: 2.4, dash: "2 3"},
  {
    label: "at a faulty node",
    colour: colours.amber,
    width: 2.6,
    kinds: ["switch", "endpoint", "slow_host", "agent_down"],
  },
  {
    label: "congested or paused",
    colour: colours.purple,
    width: 3.6,
    dash: "10 3 3 3",
    kinds: ["congestion", "pfc"],
  },
  {label: "slow", colour: colours.blue, width: 3.6, dash: "8 4", kinds: ["slow_link"]},
  {label: "losing packets", colour: colours.vermilion, width: 4, kinds: ["loss"]},
  {
    label: "down or flapping",
    colour: colours.ink,
    width: 4.5,
    dash: "3 3",
    kinds: ["down", "flap"],
  },
];
const [healthy, unmeasured, hidden, cleared, grouped] = [0, 1, 2, 3, 4];

/** @param {Fabric} fabric @param {FindingData[]} findings @returns {Incident[]} */
export function locateFindings(fabric, findings) {
  const openFirst = [...findings].sort((first, second) => Number(second.open) - Number(first.open));
  return openFirst.map((finding, index) => {
    const links = lookUp(fabric.linksByName, finding.links);
    const node = fabric.nodesByName.get(finding.node ?? "");
    const own = styles.findIndex(({kinds}) => kinds?.includes(finding.kind));
    const rank = !finding.open ? cleared : links.length > 1 ? grouped : own;
    return {
      finding,
      links,
      node,
      rank,
      reach: new Set([...links, ...(node?.links ?? [])]),
      text: String(index + 1),
      colour: styles[rank].colour,
    };
  });
}

/**
 * @param {Incident[]} incidents
 * @param {number[]} packetsPerLink
 * @param {FabricLink[]} unwatched
 * @returns {Colouring}
 */
export function healthColouring(incidents, packetsPerLink, unwatched) {
  const ranks = packetsPerLink.map((count) => (count > 0 ? healthy : unmeasured));
  for (const {id} of unwatched) if (ranks[id] === healthy) ranks[id] = hidden;
  for (const {reach, rank} of incidents)
    for (const {id} of reach) ranks[id] = Math.max(ranks[id], rank);
  return {name: "Health", styles, rank: (link) => ranks[link.id], badges: incidents.slice(0, 99)};
}
