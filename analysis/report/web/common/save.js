// A saved file stands alone: it says what it is of, and where its figures come from.
import {html, svg} from "report/common/dom.js";
import {letterWidth} from "report/common/drawing.js";

/**
 * What the reader chose for the part of the page that holds an element, such as a fabric.
 * @param {Element} element @returns {Record<string, string>}
 */
function choicesAround(element) {
  const holder = element.parentElement?.closest("[data-about]");
  if (!(holder instanceof HTMLElement)) return {};
  return {...choicesAround(holder), ...JSON.parse(holder.dataset.about ?? "{}")};
}

/** @param {string} id */
const textOf = (id) => document.getElementById(id)?.textContent ?? "";

/** @param {string} title @param {string} extension @param {string} type @param {string} text */
function download(title, extension, type, text) {
  const stem = title
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-|-$/g, "");
  const href = URL.createObjectURL(new Blob([text], {type}));
  html("a", {href, download: `${stem}.${extension}`}).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/**
 * Text that a spreadsheet would run as a formula gets an apostrophe.
 * @param {CsvCell} cell
 */
function csvText(cell) {
  if (typeof cell !== "string") return String(cell ?? "");
  return /^\s*[=+\-@]|^[\t\r]/.test(cell) ? `'${cell}` : cell;
}

/** @param {string} title @param {SVGSVGElement} drawing @param {string[]} remarks */
function svgText(title, drawing, remarks) {
  const {width, height} = drawing.viewBox.baseVal;
  const copy = /** @type {SVGSVGElement} */ (drawing.cloneNode(true));
  for (const target of copy.querySelectorAll("[data-links]")) target.remove();
  copy.removeAttribute("style");
  for (const [name, value] of Object.entries({y: 26, width, height}))
    copy.setAttribute(name, String(value));
  const room = Math.floor(width / letterWidth);
  const line = new RegExp(`\\S.{0,${room}}(?=\\s|$)|\\S{${room}}`, "gsu");
  const lines = remarks.flatMap((remark) => remark.match(line) ?? []);
  const fullHeight = height + 31 + 13 * lines.length;
  const page = svg(
    "svg",
    {
      width,
      height: fullHeight,
      viewBox: `0 0 ${width} ${fullHeight}`,
      "font-family": "system-ui, sans-serif",
    },
    svg("rect", {width: "100%", height: "100%", fill: "#fff"}),
    svg("text", {x: 4, y: 17, "font-size": 13, "font-weight": 600}, title),
    copy,
    lines.map((text, row) => svg("text", {x: 4, y: height + 39 + 13 * row, "font-size": 10}, text)),
  );
  // XML has no way to write most control characters.
  // eslint-disable-next-line no-control-regex
  return new XMLSerializer().serializeToString(page).replace(/[\0-\x08\v\f\x0e-\x1f]/g, "\ufffd");
}

/**
 * @param {string} title
 * @param {() => CsvCell[][]} rows The header first.
 * @param {{drawing?: () => SVGSVGElement, remark?: string}} more
 */
export function saveButtons(title, rows, {drawing, remark = ""} = {}) {
  const actions = html("span", {class: "actions"});
  const fileTitle = () => [title, ...Object.values(choicesAround(actions))].join(" ");
  const saveCsv = () => {
    const about = {...choicesAround(actions), subject: textOf("subject"), basis: textOf("basis")};
    const [header, ...body] = rows();
    const table = [
      [...header, ...Object.keys(about)],
      ...body.map((row) => [...row, ...Object.values(about)]),
    ];
    const text = d3.csvFormatRows(table.map((row) => row.map(csvText)));
    download(fileTitle(), "csv", "text/csv", `${text}\n`);
  };
  /** @param {SVGSVGElement} shown */
  const saveSvg = (shown) => {
    const choices = Object.entries(choicesAround(actions)).map((choice) => choice.join(": "));
    const remarks = [remark, ...choices, textOf("subject"), textOf("basis")];
    download(fileTitle(), "svg", "image/svg+xml", svgText(title, shown, remarks));
  };
  if (drawing)
    actions.append(
      html("button", {title: "Save the drawing", click: () => saveSvg(drawing())}, "SVG"),
    );
  actions.append(html("button", {title: "Save the data", click: saveCsv}, "CSV"));
  return actions;
}
