import {distinct} from "report/common/collections.js";
import {html, refill} from "report/common/dom.js";
import {linksOf} from "report/common/fabric.js";

const maxSuggestionCount = 20;

/** @param {Fabric} fabric @param {string} server @returns {Selected} */
export function serverSelection(fabric, server) {
  return {server, links: linksOf(fabric.nodes.filter((node) => node.server === server))};
}

/**
 * What has this name or label, or as `A--B` these ends.
 * @param {Fabric} fabric @param {(name: string) => boolean} isMeant @returns {Selected | false}
 */
function find(fabric, isMeant) {
  const node = fabric.nodes.find(({name}) => isMeant(name));
  if (node) return {node};
  const named = fabric.links.find(({name}) => isMeant(name));
  if (named) return {links: [named]};
  const member = fabric.nodes.find(({server}) => isMeant(server));
  if (member) return serverSelection(fabric, member.server);
  const links = fabric.links.filter(({label, a, b}) =>
    [label, `${a.name}--${b.name}`, `${b.name}--${a.name}`].some(isMeant),
  );
  return links.length > 0 && {links};
}

/**
 * A box that finds a link, a node or a server, in any letter case.
 * @param {Fabric} fabric @param {Explorer} explorer
 */
export function searchBox(fabric, explorer) {
  const suggestions = html("datalist", {id: "names"});
  const label = "Find a link, node or server";
  const box = html("input", {
    type: "search",
    list: "names",
    placeholder: label,
    "aria-label": label,
  });
  const names = distinct([
    ...fabric.nodes.flatMap(({name, server}) => [name, server]),
    ...fabric.links.flatMap((link) => [link.name, link.label]),
  ]);
  const matches = () => {
    const text = box.value.trim().toLowerCase();
    return names.filter((name) => name && name.toLowerCase().includes(text));
  };
  box.addEventListener("input", () => {
    box.setCustomValidity("");
    const first = matches().slice(0, maxSuggestionCount);
    refill(
      suggestions,
      first.map((value) => html("option", {value})),
    );
  });
  box.addEventListener("change", () => {
    const text = box.value.trim();
    if (!text) return;
    const [only, ...others] = matches();
    const found =
      find(fabric, (name) => name === text) ||
      find(fabric, (name) => name.toLowerCase() === text.toLowerCase()) ||
      (others.length === 0 && find(fabric, (name) => name === only));
    if (found) {
      box.value = "";
      explorer.reveal(found);
      return;
    }
    box.setCustomValidity(only ? "Several names hold this." : "Nothing has this name.");
    box.reportValidity();
  });
  return [box, suggestions];
}
