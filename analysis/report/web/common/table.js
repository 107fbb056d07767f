import {html, linkButton, note, refill} from "report/common/dom.js";
import {whole} from "report/common/format.js";
import {saveButtons} from "report/common/save.js";

/** @template Row @param {Column<Row>} column @param {Row} row */
function cell(column, row) {
  const value = column.value(row);
  const text = typeof value === "number" ? (column.format ?? String)(value) : (value ?? "–");
  return html("td", {class: column.format && "number"}, column.show?.(row) ?? text);
}

/**
 * Shows the first rows and more on request. The CSV has them all.
 * @template Row
 * @param {string} title
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {{remark?: Content, limit?: number, total?: Row}} options `total` is always shown last.
 */
export function table(title, columns, rows, {remark, limit = 12, total} = {}) {
  const shown = columns.filter((column) => !column.hidden);
  const body = html("tbody");
  const more = html("p", {class: "note"});
  /** @param {Row} row */
  const line = (row) =>
    html(
      "tr",
      {},
      shown.map((column) => cell(column, row)),
    );
  /** @param {number} count */
  const fill = (count) => {
    refill(body, rows.slice(0, count).map(line));
    refill(
      more,
      count < rows.length &&
        linkButton(`Show more (${whole(count)} of ${whole(rows.length)})`, () => fill(count + 200)),
    );
  };
  fill(limit);
  const csv = () => [
    columns.map((column) => column.name),
    ...[...rows, ...(total ? [total] : [])].map((row) =>
      columns.map((column) => column.value(row)),
    ),
  ];
  const foot = total && html("tfoot", {}, line(total));
  const header = shown.map((column) =>
    html("th", {class: column.format && "number"}, column.label),
  );
  return html(
    "div",
    {class: "table"},
    html("div", {class: "bar"}, html("h3", {}, title), saveButtons(title, csv)),
    note(remark),
    html(
      "div",
      {class: "scroll"},
      html("table", {}, html("thead", {}, html("tr", {}, header)), body, foot),
    ),
    more,
  );
}

/**
 * A column that shows one member of each row.
 * @template Row
 * @param {string} label
 * @param {string & keyof Row} name
 * @param {(value: number) => string} [format]
 * @returns {Column<Row>}
 */
export function member(label, name, format) {
  return {label, name, format, value: (row) => /** @type {CsvCell} */ (row[name])};
}
