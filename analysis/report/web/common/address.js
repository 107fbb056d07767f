// What the page shows is kept after the # of its address, so that it can be sent, and Back works.
import {html, refill} from "report/common/dom.js";

/** @type {Map<string, () => void>} */
const followers = new Map();

export const address = () => new URLSearchParams(location.hash.slice(1));

/**
 * Replaces these keys, in a new entry of the browser's history.
 * @param {Record<string, string[]>} values
 */
export function goTo(values) {
  const next = address();
  for (const [key, list] of Object.entries(values)) {
    next.delete(key);
    for (const value of list) next.append(key, value);
  }
  if (String(next) !== String(address())) history.pushState(null, "", `#${next}`);
}

/**
 * Calls `follow` whenever the reader changes the address, in place of an earlier one of this name.
 * @param {string} name @param {() => void} follow
 */
export function onAddress(name, follow) {
  followers.delete(name);
  followers.set(name, follow);
}

addEventListener("popstate", () => {
  for (const name of [...followers.keys()]) followers.get(name)?.();
});

/**
 * A menu and the view that it chooses. The address and saved files have the choice under `key`.
 * @param {string} key
 * @param {string} label
 * @param {string[]} names
 * @param {(index: number) => Content} viewOf
 */
export function chosenView(key, label, names, viewOf) {
  const options = names.map((name) => html("option", {}, name));
  const menu = html("select", {id: key}, options);
  const view = html("div", {class: "stack"});
  /** @param {number} index */
  const show = (index) => {
    menu.selectedIndex = index;
    view.dataset.about = JSON.stringify({[key]: names[index]});
    refill(view, viewOf(index));
  };
  const wanted = () => Math.max(0, names.indexOf(address().get(key) ?? ""));
  menu.addEventListener("change", () => {
    // All else in the address is of the view that is left.
    const cleared = [...address().keys()].map((other) => [other, []]);
    goTo({...Object.fromEntries(cleared), [key]: [names[menu.selectedIndex]]});
    show(menu.selectedIndex);
  });
  onAddress(key, () => wanted() !== menu.selectedIndex && show(wanted()));
  show(wanted());
  return [html("label", {}, label, " ", menu), view];
}
