// Elements are built from nodes and text, never from markup, so a name cannot become one.

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes Functions listen to the event of their key.
 * @param {Content[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined) element.setAttribute(name, String(value));
  }
  append(element, children);
  return element;
}

/** @param {Element} element @param {Content} content */
function append(element, content) {
  if (Array.isArray(content)) for (const item of content) append(element, item);
  else if (content) element.append(content);
}

/**
 * Where that removes the focus, it goes to the new button of the same text, or else to the element.
 * @param {Element} element @param {Content[]} children
 */
export function refill(element, ...children) {
  const focused = document.activeElement;
  const holdsFocus = focused !== element && element.contains(focused);
  element.replaceChildren();
  append(element, children);
  if (!holdsFocus || !(element instanceof HTMLElement)) return;
  const buttons = [...element.querySelectorAll("button")];
  const heir = buttons.find((button) => button.textContent === focused?.textContent) ?? element;
  if (heir === element && !element.hasAttribute("tabindex")) element.tabIndex = -1;
  heir.focus({preventScroll: true});
}

/** Whether the page has one column, as on a phone. The style sheet has the same limit. */
export const isNarrow = () => matchMedia("(max-width: 1000px)").matches;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Content[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Content[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} text @param {() => void} click */
export function linkButton(text, click) {
  return html("button", {class: "link", click}, text);
}

/** @param {Content} text */
export function note(text) {
  return text ? html("p", {class: "note"}, text) : null;
}

/** @param {Content[]} children */
export function card(...children) {
  return html("section", {class: "card"}, children);
}

/**
 * Sentences under a title, or nothing where there are none.
 * @param {string} title @param {Content[]} items
 */
export function listCard(title, items) {
  const entries = items.map((item) => html("li", {}, item));
  return items.length > 0 && card(html("h3", {}, title), html("ul", {}, entries));
}

/**
 * Leaves out the facts that have no value.
 * @param {[string, Content][]} facts
 */
export function factList(facts) {
  return html(
    "dl",
    {},
    facts
      .filter(([, value]) => value)
      .map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]),
  );
}
