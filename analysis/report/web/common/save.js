import {html, svg} from "report/common/dom.js";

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

/**
 * A copy that stands alone: it names itself and where its figures come from.
 * @param {string} title @param {SVGSVGElement} drawing
 */
function svgText(title, drawing) {
  const {width, height} = drawing.viewBox.baseVal;
  const copy = /** @type {SVGSVGElement} */ (drawing.cloneNode(true));
  for (const target of copy.querySelectorAll("[data-links]")) target.remove();
  for (const [name, value] of Object.entries({y: 26, width, height}))
    copy.setAttribute(name, String(value));
  const basis = document.getElementById("basis")?.textContent;
  const page = svg(
    "svg",
    {
      width,
      height: height + 44,
      viewBox: `0 0 ${width} ${height + 44}`,
      "font-family": "system-ui, sans-serif",
    },
    svg("rect", {width: "100%", height: "100%", fill: "#fff"}),
    svg("text", {x: 4, y: 17, "font-size": 13, "font-weight": 600}, title),
    copy,
    svg("text", {x: 4, y: height + 39, "font-size": 10}, basis),
  );
  // XML has no way to write most control characters.
  // eslint-disable-next-line no-control-regex
  return new XMLSerializer().serializeToString(page).replace(/[\0-\x08\v\f\x0e-\x1f]/g, "\ufffd");
}

/**
 * @param {string} title
 * @param {() => CsvCell[][]} rows The header first.
 * @param {() => SVGSVGElement} [drawing]
 */
export function saveButtons(title, rows, drawing) {
  const saveCsv = () =>
    download(
      title,
      "csv",
      "text/csv",
      `${d3.csvFormatRows(rows().map((row) => row.map(csvText)))}\n`,
    );
  return html(
    "span",
    {class: "actions"},
    drawing &&
      html(
        "button",
        {
          title: "Save the drawing",
          click: () => download(title, "svg", "image/svg+xml", svgText(title, drawing())),
        },
        "SVG",
      ),
    html("button", {title: "Save the data", click: saveCsv}, "CSV"),
  );
}
