import {html, note, svg} from "report/common/dom.js";
import {canvas, colours, fitted, legend, letterWidth} from "report/common/drawing.js";
import {shorten} from "report/common/format.js";
import {saveButtons} from "report/common/save.js";

// The three lists have lengths with no common factor, so that no two series look alike.
const seriesColours = [
  colours.blue,
  colours.vermilion,
  colours.green,
  colours.purple,
  colours.amber,
  colours.ink,
];
const seriesDashes = ["none", "6 3", "2 3", "9 3 2 3", "12 4"];
const seriesSymbols = [0, 3, 5, 2, 1, 4, 6].map((index) => d3.symbols[index]);

/** @param {number} index @param {number} area */
function seriesLook(index, area) {
  const colour = seriesColours[index % seriesColours.length];
  const shape = d3
    .symbol()
    .type(seriesSymbols[index % seriesSymbols.length])
    .size(area)();
  const dash = seriesDashes[index % seriesDashes.length];
  return {
    /** @param {string | null} d */
    line: (d) =>
      svg("path", {
        d: d ?? "",
        fill: "none",
        stroke: colour,
        "stroke-width": 1.8,
        "stroke-dasharray": dash,
      }),
    /** @param {number} x @param {number} low @param {number} high */
    whisker: (x, low, high) =>
      svg("path", {
        d: `M${x - 3},${low}h6m-3,0V${high}m-3,0h6`,
        fill: "none",
        stroke: colour,
        opacity: 0.55,
      }),
    /** @param {number} x @param {number} y @param {string} [tip] */
    mark: (x, y, tip) =>
      svg(
        "path",
        {d: shape, transform: `translate(${x},${y})`, fill: colour},
        tip && svg("title", {}, tip),
      ),
  };
}

/** @param {ChartAxis} axis @param {(number | null | undefined)[]} values @param {number[]} range */
function makeScale(axis, values, range) {
  const known = [...values, ...(axis.span ?? (axis.log ? [] : [0]))].flatMap((value) =>
    typeof value === "number" && (!axis.log || value > 0) ? [value] : [],
  );
  const low = d3.min(known) ?? 1;
  const high = d3.max(known) ?? 1;
  if (axis.log)
    return d3
      .scaleLog()
      .domain([low / 1.25, high * 1.25])
      .range(range);
  const scale = d3
    .scaleLinear()
    .domain([low, high > low ? high : low + 1])
    .range(range);
  return axis.whole ? scale : scale.nice(5);
}

/** @param {ChartAxis} axis @param {d3.Scale} scale @param {number} count */
function ticksOf(axis, scale, count) {
  let ticks = axis.ticks ?? scale.ticks(count);
  if (axis.whole) ticks = ticks.filter(Number.isInteger);
  if (axis.log && !axis.ticks) {
    const leading = [/^[125]e/, /^1e/];
    for (const digits of leading)
      if (ticks.length > count + 2)
        ticks = ticks.filter((tick) => digits.test(tick.toExponential(0)));
  }
  const stride = Math.ceil(ticks.length / (count + 3));
  return ticks.filter((_, index) => index % stride === 0);
}

/**
 * @param {d3.Axis} generator
 * @param {ChartAxis} axis
 * @param {number[]} ticks
 * @param {number} gridLength
 * @param {string} transform
 */
function drawAxis(generator, axis, ticks, gridLength, transform) {
  const group = svg("g", {transform, color: colours.muted});
  d3.select(group).call(
    generator.tickValues(ticks).tickFormat(axis.format).tickSize(-gridLength).tickPadding(6),
  );
  group.querySelector(".domain")?.remove();
  group.removeAttribute("font-family");
  group.removeAttribute("font-size");
  for (const line of group.querySelectorAll("line")) line.setAttribute("stroke", colours.rule);
  return group;
}

/** @param {Chart} spec @param {number} index @param {d3.Scale} x @param {d3.Scale} y */
function drawSeries(spec, index, x, y) {
  const {name, points} = spec.series[index];
  const look = seriesLook(index, spec.scatter ? 110 : points.length > 40 ? 8 : 30);
  const known = points.flatMap((point) => (point.y === null ? [] : [{...point, y: point.y}]));
  /**
   * A missing value breaks the line.
   * @type {number[][][]}
   */
  const stretches = [[]];
  for (const point of spec.scatter ? [] : points) {
    if (point.y === null) stretches.push([]);
    else stretches[stretches.length - 1].push([x(point.x), y(point.y)]);
  }
  return svg(
    "g",
    {class: "series"},
    stretches
      .filter((stretch) => stretch.length > 1)
      .map((stretch) => look.line(d3.line()(stretch))),
    known.map((point) => [
      typeof point.low === "number" &&
        typeof point.high === "number" &&
        look.whisker(x(point.x), y(point.low), y(point.high)),
      look.mark(
        x(point.x),
        y(point.y),
        `${name}: ${spec.y.format(point.y)} at ${spec.x.format(point.x)}`,
      ),
    ]),
  );
}

/**
 * @param {string} title
 * @param {string | undefined} remark
 * @param {SVGSVGElement} drawing
 * @param {() => CsvCell[][]} rows
 */
function figure(title, remark, drawing, rows) {
  return html(
    "figure",
    {},
    html(
      "figcaption",
      {class: "bar"},
      html("h3", {}, title),
      saveButtons(title, rows, {drawing: () => drawing, remark}),
    ),
    note(remark),
    drawing,
  );
}

/** @param {Chart} spec @param {number} width */
function seriesLegend({series, scatter, noLegend}, width) {
  const entries = series.map(({name}, index) => {
    const look = seriesLook(index, scatter ? 70 : 30);
    const label = shorten(name, Math.floor((width - 36) / letterWidth));
    return {label, sample: [!scatter && look.line("M0,0h26"), look.mark(13, 0)]};
  });
  return legend(noLegend ? [] : entries, width);
}

/** @param {Chart} spec @returns {CsvCell[][]} */
function seriesRows({series, x, y}) {
  const ranged = series.some(({points}) => points.some(({low}) => typeof low === "number"));
  const rows = series.flatMap(({name, points}) =>
    points.map((point) => [name, point.x, point.y, point.low, point.high]),
  );
  return [["series", x.column, y.column, "low", "high"], ...rows].map((row) =>
    row.slice(0, ranged ? 5 : 3),
  );
}

/**
 * Lines or points over two numeric axes.
 * @param {Chart} spec
 */
export function chart(spec) {
  const [width, plotHeight] = spec.compact ? [fitted(390), 92] : [fitted(640), 250];
  const key = seriesLegend(spec, width);
  const [left, right, top] = [spec.compact ? 58 : 80, width - 24, 12];
  const bottom = top + plotHeight;
  const points = spec.series.flatMap((series) => series.points);
  const x = makeScale(
    spec.x,
    points.map((point) => point.x),
    [left, right],
  );
  const y = makeScale(
    spec.y,
    points.flatMap((point) => [point.y, point.low, point.high]),
    [bottom, top],
  );

  const drawing = canvas(width, bottom + 36 + key.height, spec.title);
  key.element.setAttribute("transform", `translate(0,${bottom + 36})`);
  drawing.append(
    svg(
      "g",
      {},
      spec.bands?.map(([from, to]) =>
        svg("rect", {
          x: x(from),
          y: top,
          width: Math.max(2, x(to) - x(from)),
          height: plotHeight,
          fill: colours.amber,
          opacity: 0.13,
        }),
      ),
      drawAxis(
        d3.axisBottom(x),
        spec.x,
        ticksOf(spec.x, x, width < 380 ? 2 : 6),
        plotHeight,
        `translate(0,${bottom})`,
      ),
      drawAxis(
        d3.axisLeft(y),
        spec.y,
        ticksOf(spec.y, y, spec.compact ? 3 : 5),
        right - left,
        `translate(${left},0)`,
      ),
      svg("text", {x: (left + right) / 2, y: bottom + 31, "text-anchor": "middle"}, spec.x.label),
      !spec.compact &&
        svg(
          "text",
          {transform: `translate(11,${(top + bottom) / 2}) rotate(-90)`, "text-anchor": "middle"},
          spec.y.label,
        ),
      spec.series.map((_, index) => drawSeries(spec, index, x, y)),
      key.element,
    ),
  );

  return figure(spec.title, spec.note, drawing, () => seriesRows(spec));
}

/**
 * A named row for each item, along one axis.
 * @param {string} title
 * @param {ChartAxis} axis
 * @param {(number | null | undefined)[]} values
 * @param {{name: string, draw(x: d3.Scale): Content}[]} rows Each draws along y = 0.
 * @param {{label: string, sample: Content}[]} entries Of the legend.
 */
function drawRows(title, axis, values, rows, entries = []) {
  const [width, rowHeight] = [fitted(640), 26];
  const nameLimit = width < 380 ? 16 : 40;
  const left = 12 + letterWidth * Math.min(nameLimit, d3.max(rows, (row) => row.name.length) ?? 0);
  const [right, bottom] = [width - (entries.length > 0 ? 24 : 64), 6 + rows.length * rowHeight];
  const x = makeScale(axis, values, [left, right]);
  const key = legend(entries, width);
  key.element.setAttribute("transform", `translate(0,${bottom + 38})`);
  const ticks = ticksOf(axis, x, width < 380 ? 1 : 4);
  const drawing = canvas(width, bottom + 38 + key.height, title);
  drawing.append(
    drawAxis(d3.axisBottom(x), axis, ticks, bottom - 6, `translate(0,${bottom})`),
    svg("text", {x: (left + right) / 2, y: bottom + 32, "text-anchor": "middle"}, axis.label),
    ...rows.map(({name, draw}, row) =>
      svg(
        "g",
        {
          class: "series",
          transform: `translate(0,${6 + (row + 0.5) * rowHeight})`,
          fill: colours.ink,
        },
        svg("text", {x: left - 8, y: 4, "text-anchor": "end"}, shorten(name, nameLimit)),
        draw(x),
      ),
    ),
    key.element,
  );
  return drawing;
}

/**
 * Stretches of time, in a lane for each name. They differ in height as well as in colour.
 * @param {string} title
 * @param {string} remark
 * @param {ChartAxis} axis
 * @param {TimelineLane[]} lanes
 * @param {number} limit The lanes that are drawn. The CSV has all.
 */
export function timelineChart(title, remark, axis, lanes, limit) {
  const looks = {
    computing: {fill: colours.grey, y: -9, height: 18},
    sending: {fill: colours.blue, y: -5, height: 10},
    stalled: {fill: colours.vermilion, y: -2, height: 4},
  };
  const spans = lanes.flatMap(({name, spans: own}) => own.map((span) => ({name, ...span})));
  const rows = lanes.slice(0, limit).map((lane) => ({
    name: lane.name,
    /** @param {d3.Scale} x */
    draw: (x) =>
      lane.spans.map(({state, start_ns: start, end_ns: end}) =>
        svg(
          "rect",
          {...looks[state], x: x(start), width: Math.max(1, x(end) - x(start))},
          svg("title", {}, `${lane.name}: ${state}, ${axis.format(start)} to ${axis.format(end)}`),
        ),
      ),
  }));
  const entries = Object.entries(looks)
    .filter(([state]) => spans.some((span) => span.state === state))
    .map(([label, look]) => ({label, sample: svg("rect", {...look, width: 26})}));
  return figure(title, remark, drawRows(title, axis, [], rows, entries), () => [
    ["name", "state", "start_ns", "end_ns"],
    ...spans.map((span) => [span.name, span.state, span.start_ns, span.end_ns]),
  ]);
}

/**
 * One labelled bar a row.
 * @param {BarChart} spec
 */
export function barChart({title, note: remark, axis, bars}) {
  const rows = bars.map(({name, value, low, high}) => ({
    name,
    /** @param {d3.Scale} x */
    draw: (x) => [
      svg("rect", {
        x: x(0),
        y: -8,
        width: Math.max(1, x(value) - x(0)),
        height: 16,
        fill: colours.sky,
      }),
      typeof low === "number" &&
        typeof high === "number" &&
        svg("path", {
          d: `M${x(low)},-4v8m0,-4H${x(high)}m0,-4v8`,
          fill: "none",
          stroke: colours.ink,
        }),
      svg("text", {x: x(high ?? value) + 6, y: 4}, axis.format(value)),
    ],
  }));
  const values = bars.flatMap((bar) => [bar.value, bar.high]);
  const drawing = drawRows(title, axis, values, rows);
  const ranged = bars.some((bar) => typeof bar.low === "number");
  return figure(title, remark, drawing, () => [
    ["name", axis.column, ...(ranged ? ["low", "high"] : [])],
    ...bars.map((bar) => [bar.name, bar.value, ...(ranged ? [bar.low, bar.high] : [])]),
  ]);
}
