import {html, refill} from "report/common/dom.js";

const maxSuggestionCount = 20;

/**
 * A box that finds a link or a node by name, or a link by its label.
 * @param {Fabric} fabric @param {Explorer} explorer
 */
export function searchBox(fabric, explorer) {
  const suggestions = html("datalist", {id: "names"});
  const box = html("input", {
    type: "search",
    list: "names",
    placeholder: "Find a link or node",
    "aria-label": "Find a link or node",
  });
  box.addEventListener("input", () => {
    const text = box.value.trim().toLowerCase();
    const matches = [...fabric.nodes, ...fabric.links]
      .filter(({name}) => name.toLowerCase().includes(text))
      .slice(0, maxSuggestionCount);
    box.setCustomValidity("");
    refill(
      suggestions,
      matches.map(({name}) => html("option", {value: name})),
    );
  });
  box.addEventListener("change", () => {
    const text = box.value.trim();
    if (!text) return;
    const node = fabric.nodesByName.get(text);
    const named = fabric.linksByName.get(text);
    const links = named
      ? [named]
      : fabric.links.filter(({label, a, b}) =>
          [label, `${a.name}--${b.name}`, `${b.name}--${a.name}`].includes(text),
        );
    if (node || links.length > 0) {
      explorer.reveal(node ? {node} : {links});
      return;
    }
    box.setCustomValidity("No link or node has this name.");
    box.reportValidity();
  });
  return [box, suggestions];
}
