// The panel beside the map.
import {factList, html, linkButton, note} from "report/common/dom.js";
import {portAt} from "report/common/fabric.js";
import {countOf, rate} from "report/common/format.js";
import {table} from "report/common/table.js";

/**
 * @typedef {{colourings: Colouring[], colouring: Colouring, inspection: Inspection, explorer:
 *   Explorer}} Context
 */

/** @param {Colouring} colouring @param {FabricLink} link */
export const stateOf = (colouring, link) => colouring.styles[colouring.rank(link)].label;

/** @param {FabricLink} link @param {Explorer} explorer */
function linkName(link, explorer) {
  return linkButton(link.name, () => explorer.reveal({links: [link]}));
}

/**
 * The first few, each a way to the map.
 * @param {FabricLink[]} links @param {Explorer} explorer
 */
export function someLinks(links, explorer) {
  const shown = links.slice(0, 6).map((link, at) => [at > 0 && ", ", linkName(link, explorer)]);
  const rest = `and ${countOf(links.length - shown.length, "other")}`;
  return [
    shown,
    links.length > shown.length && [" ", linkButton(rest, () => explorer.reveal({links}))],
  ];
}

/**
 * A table's column that names a row's link.
 * @template Row
 * @param {(row: Row) => FabricLink} linkOf @param {Explorer} explorer @returns {Column<Row>}
 */
export function linkColumn(linkOf, explorer) {
  return {
    label: "Link",
    name: "link",
    value: (row) => linkOf(row).name,
    show: (row) => linkName(linkOf(row), explorer),
  };
}

/**
 * The most notable first.
 * @param {FabricLink[]} links @param {Context} context
 */
function linkTable(links, {colouring, explorer}) {
  return table(
    "Links",
    [
      {
        label: "Link",
        name: "link",
        value: (link) => link.name,
        show: (link) => linkButton(link.name, () => explorer.select({links: [link]})),
      },
      {label: colouring.name, name: "state", value: (link) => stateOf(colouring, link)},
    ],
    [...links].sort((first, second) => colouring.rank(second) - colouring.rank(first)),
  );
}

/** @param {FabricLink} link @param {Context} context */
function describeLink(link, {colourings, inspection, explorer}) {
  /** @param {FabricNode} node */
  const end = (node) => [
    linkButton(node.name, () => explorer.select({node})),
    portAt(link, node) && ` port ${portAt(link, node)}`,
    node.location && `, ${node.location}`,
  ];
  /** @type {[string, Content][]} */
  const states = colourings.map((colouring) => {
    const value = colouring.column?.value(link);
    return [
      colouring.name,
      typeof value === "number" ? colouring.column?.describe(value) : stateOf(colouring, link),
    ];
  });
  const kind = [rate(link.rateGbps), link.role, link.plane > 0 && `plane ${link.plane}`];
  return [
    html(
      "div",
      {},
      html("h2", {}, link.name),
      factList([
        ["Ends", [end(link.a), " and ", end(link.b)]],
        ["Label", link.label],
        ["Link", kind.filter(Boolean).join(", ")],
        ...states,
        ...(inspection.facts?.(link) ?? []),
      ]),
    ),
    inspection.link?.(link, explorer),
  ];
}

/** @param {FabricNode} node @param {Context} context */
function describeNode(node, context) {
  return [
    html(
      "div",
      {},
      html("h2", {}, node.name),
      factList([
        ["Kind", node.isSwitch ? "switch" : "endpoint"],
        ["Server", node.server],
        ["Domain", node.domain],
        ["Location", node.location],
        ["Coordinates", node.coordinates.join(", ")],
      ]),
    ),
    context.inspection.node?.(node, context.explorer),
    linkTable(node.links, context),
  ];
}

/** @param {Selected} selected @param {Context} context @returns {Content} */
export function inspect({links = [], node, server}, context) {
  if (node) return describeNode(node, context);
  if (server) return [html("h2", {}, `Server ${server}`), linkTable(links, context)];
  if (links.length === 1) return describeLink(links[0], context);
  if (links.length === 0)
    return note("Click a link or a node for its details, or find one by name.");
  return [
    html("h2", {}, countOf(links.length, "link")),
    context.inspection.links?.(links, context.explorer),
    linkTable(links, context),
  ];
}
