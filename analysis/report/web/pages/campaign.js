import {chosenView} from "report/common/address.js";
import {barChart, chart} from "report/common/charts.js";
import {groupBy} from "report/common/collections.js";
import {card, html} from "report/common/dom.js";
import {compact, duration, percent, short, whole} from "report/common/format.js";
import {table} from "report/common/table.js";

/** @param {string} label @param {string} column @returns {ChartAxis} */
const shareAxis = (label, column) => ({label, column, format: percent, span: [0, 1]});

/** @param {number} x @param {Estimate} estimate @returns {ChartPoint} */
const pointOf = (x, estimate) => ({
  x,
  y: estimate?.value ?? null,
  low: estimate?.low,
  high: estimate?.high,
});

/**
 * An axis for a scenario key, whose name tells its unit.
 * @param {string} key @param {number[]} values @returns {ChartAxis}
 */
function keyAxis(key, values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const format = key.endsWith("_ns") ? duration : /(_rate|fraction)$/.test(key) ? percent : compact;
  return {label: key, column: key, format, log: low > 0 && high >= 8 * low};
}

/**
 * The share of faults found within each number of rounds.
 * @param {CampaignSummary} summary
 */
function timeChart(summary) {
  const kinds = summary.kinds.filter((kind) => !kind.is_event);
  const last = Math.max(3, ...summary.curve.map((step) => step.x));
  /** @param {string} name @param {Detection} detection @returns {ChartSeries} */
  const series = (name, {curve}) => {
    const rounds = [...new Set([0, ...curve.flatMap(({x}) => [x - 1, x]), last])];
    return {
      name,
      points: rounds
        .filter((x) => x >= 0)
        .map((x) => ({x, y: d3.max(curve, (step) => (step.x <= x ? step.y : null)) ?? 0})),
    };
  };
  return chart({
    title: "Detection over time",
    note: "The share of faults named within so many rounds of their start.",
    x: {label: "Rounds", column: "round_count", format: whole, whole: true},
    y: shareAxis("Found", "recall"),
    series: kinds.map((kind) => series(kind.kind, kind)),
  });
}

/**
 * One chart for each measure of severity.
 * @param {CampaignSummary} summary
 */
function severityCharts(summary) {
  const graded = summary.kinds.filter((kind) => !kind.is_event && kind.severities.length > 1);
  return [...groupBy(graded, (kind) => kind.severity_key)].map(([key, kinds]) => {
    const series = kinds.map(({kind, severities}) => ({
      name: kind,
      points: severities.map(({low, high, recall}) =>
        pointOf(low > 0 ? Math.sqrt(low * high) : high / 2, recall),
      ),
    }));
    return chart({
      title: `Detection by ${key}`,
      note: "Each point pools the faults of one size or range of sizes.",
      x: keyAxis(
        key,
        series.flatMap(({points}) => points.map((point) => point.x)),
      ),
      y: shareAxis("Found", "recall"),
      series,
    });
  });
}

/** @param {CampaignPoint["sweep"]} settings */
const settingName = (settings) => settings.map(({key, value}) => `${key}=${value}`).join(" ");

/**
 * Curves over a numeric key, or else a bar for each setting.
 * @param {CampaignPoint[]} points
 */
function sweepCharts(points) {
  const place = points[0].sweep.findIndex(
    (_, index) =>
      points.every(({sweep}) => Number.isFinite(Number(sweep[index].value))) &&
      points.some(({sweep}) => sweep[index].value !== points[0].sweep[index].value),
  );
  return /** @type {const} */ (["recall", "precision"]).map((measure) => {
    const axis = shareAxis(measure === "recall" ? "Recall" : "Precision", measure);
    if (place < 0) {
      return barChart({
        title: `${axis.label} by setting`,
        axis,
        bars: points.flatMap((point) => {
          const estimate = point[measure];
          return estimate ? [{name: settingName(point.sweep), ...estimate}] : [];
        }),
      });
    }
    /** @param {CampaignPoint} point */
    const x = (point) => Number(point.sweep[place].value);
    const groups = groupBy(
      [...points].sort((first, second) => x(first) - x(second)),
      ({sweep}) => settingName(sweep.filter((_, index) => index !== place)),
    );
    const series = [...groups].flatMap(([name, members]) => [
      {name: name || measure, points: members.map((point) => pointOf(x(point), point[measure]))},
      ...(members[0].builtin
        ? [
            {
              name: `${name} built-in`.trim(),
              points: members.map((point) => pointOf(x(point), point.builtin?.[measure] ?? null)),
            },
          ]
        : []),
    ]);
    const {key} = points[0].sweep[place];
    return chart({
      title: `${axis.label} by ${key}`,
      x: keyAxis(key, points.map(x)),
      y: axis,
      series,
    });
  });
}

/**
 * @template Row
 * @param {string} label
 * @param {string} name
 * @param {(row: Row) => Estimate} estimateOf
 * @param {(value: number) => string} format
 * @returns {Column<Row>[]}
 */
function estimateColumns(label, name, estimateOf, format) {
  /** @param {Row} row */
  const show = (row) => {
    const estimate = estimateOf(row);
    return (
      estimate && [
        `${format(estimate.value)} `,
        html("span", {class: "note"}, `(${format(estimate.low)} to ${format(estimate.high)})`),
      ]
    );
  };
  return [
    {label, name, value: (row) => estimateOf(row)?.value, format, show},
    {label, name: `${name}_low`, value: (row) => estimateOf(row)?.low, hidden: true},
    {label, name: `${name}_high`, value: (row) => estimateOf(row)?.high, hidden: true},
  ];
}

/** @type {Column<Detection>[]} */
const detectionColumns = [
  {label: "Faults", name: "fault_count", value: (row) => row.fault_count, format: whole},
  ...estimateColumns("Recall", "recall", (/** @type {Detection} */ row) => row.recall, percent),
  ...estimateColumns(
    "With the right cause",
    "right_cause",
    (/** @type {Detection} */ row) => row.right_cause,
    percent,
  ),
  ...estimateColumns(
    "Rounds to detect",
    "rounds_to_detect",
    (/** @type {Detection} */ row) => row.rounds_to_detect,
    short,
  ),
];

/** @param {CampaignSummary} summary */
function summaryViews(summary) {
  /** @type {Column<KindDetection>} */
  const kind = {
    label: "Kind",
    name: "kind",
    value: (row) => row.kind,
    show: (row) => row.kind + (row.is_event ? " (an event, not scored)" : ""),
  };
  return (
    summary.kinds.length > 0 && [
      summary.fault_count > 0 &&
        html(
          "div",
          {class: "charts"},
          [timeChart(summary), ...severityCharts(summary)].map((each) => card(each)),
        ),
      card(table("By kind of fault", [kind, ...detectionColumns], summary.kinds, {limit: 20})),
    ]
  );
}

/**
 * The curves of all trials, or of the setting that the reader picks.
 * @param {CampaignData} data
 */
function detectionSection({overall, points}) {
  if (points.length < 2) return summaryViews(overall);
  const names = ["all settings", ...points.map(({sweep}) => settingName(sweep))];
  return chosenView("setting", "Detection in the trials of", names, (index) =>
    summaryViews(points[index - 1] ?? overall),
  );
}

/** @param {CampaignData} data */
function missTable({misses, miss_count: count}) {
  /**
   * @param {string} label
   * @param {"missed" | "wrong_cause" | "false_blames"} name
   * @returns {Column<CampaignData["misses"][number]>}
   */
  const list = (label, name) => ({label, name, value: (miss) => miss[name].join("; ")});
  return table(
    "Trials with a mistake",
    [
      list("Missed", "missed"),
      list("Wrong cause", "wrong_cause"),
      list("False blames", "false_blames"),
      {
        label: "Replay it",
        name: "replay",
        value: (miss) => miss.replay,
        show: (miss) => html("code", {}, miss.replay),
      },
    ],
    misses,
    {
      limit: 8,
      remark:
        count > misses.length &&
        `The first ${whole(misses.length)} of ${whole(count)}. trials.csv has them all.`,
    },
  );
}

/** @param {CampaignData} data @returns {Content} */
export function campaignPage(data) {
  const {points} = data;
  /** @type {Column<CampaignPoint>[]} */
  const columns = [
    {
      label: "Setting",
      name: "setting",
      value: ({sweep}) => settingName(sweep) || "as in the scenario",
    },
    {label: "Trials", name: "trial_count", value: (point) => point.trial_count, format: whole},
    ...estimateColumns(
      "Precision",
      "precision",
      (/** @type {CampaignPoint} */ row) => row.precision,
      percent,
    ),
    ...detectionColumns,
  ];
  return [
    card(table("Accuracy", columns, points)),
    points.length > 1 &&
      html(
        "div",
        {class: "charts"},
        sweepCharts(points).map((each) => card(each)),
      ),
    detectionSection(data),
    data.misses.length > 0 && card(missTable(data)),
  ];
}
