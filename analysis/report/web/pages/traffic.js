import {chart, timelineChart} from "report/common/charts.js";
import {card, html, listCard, note} from "report/common/dom.js";
import {farEnd, readFabric} from "report/common/fabric.js";
import {compact, countOf, duration, percent, size} from "report/common/format.js";
import {member, table} from "report/common/table.js";
import {rateColouring, trafficColouring} from "report/map/colourings.js";
import {FabricExplorer} from "report/map/explorer.js";
import {linkColumn} from "report/map/inspector.js";

const [maxLaneCount, maxLineCount] = [24, 5];
/** @type {ChartAxis} */
const timeAxis = {label: "Time", column: "time_ns", format: duration};

/** @param {TrafficData["timeline"]} timeline */
function timelineView({of, lanes, lane_count: count, end_ns: end}) {
  const shown = Math.min(maxLaneCount, lanes.length);
  const remark = [
    of === "phase"
      ? "A phase sends from when its first group starts until its last one ends."
      : "When each sender has a flow under way, with those that end last on top.",
    shown < count && `${shown} of ${countOf(count, of)} are drawn.`,
  ];
  const axis = {...timeAxis, span: [0, end], whole: true};
  const text = remark.filter(Boolean).join(" ");
  return shown > 0 && timelineChart("Timeline", text, axis, lanes, maxLaneCount);
}

/**
 * The queues and the pauses of the ports that have most of each.
 * @param {Fabric} fabric
 * @param {NonNullable<TrafficData["queues"]>} queues
 * @param {{suffix?: string, note?: string, compact?: boolean}} look
 */
function queueCharts(fabric, {ports, period_ns: period}, {suffix = "", ...look}) {
  /** @param {"queue_bytes" | "paused_share"} key @param {(values: number[]) => number} weigh */
  const seriesOf = (key, weigh) =>
    ports
      .filter((port) => weigh(port[key]) > 0)
      .sort((first, second) => weigh(second[key]) - weigh(first[key]))
      .slice(0, maxLineCount)
      .map((port) => {
        const from = fabric.nodes[port.from];
        return {
          name: `${from.name} to ${farEnd(fabric.links[port.link], from).name}`,
          points: port[key].map((y, index) => ({x: (index + 1) * period, y})),
        };
      });
  /** @type {Pick<Chart, "title" | "y" | "series">[]} */
  const specs = [
    {
      title: `Queues${suffix}`,
      y: {
        label: "Waiting to leave",
        column: "queue_bytes",
        format: (bytes) => `${compact(bytes)}B`,
      },
      series: seriesOf("queue_bytes", (values) => d3.max(values) ?? 0),
    },
    {
      title: `Pauses${suffix}`,
      y: {
        label: "Share of the time paused",
        column: "paused_fraction",
        format: percent,
        span: [0, 1],
      },
      series: seriesOf("paused_share", d3.sum),
    },
  ];
  return specs.map((spec) =>
    spec.series.length > 0
      ? chart({...spec, ...look, x: {...timeAxis, whole: true}})
      : html("div", {}, html("h3", {}, spec.title), note("None at the moments that were sampled.")),
  );
}

/** @param {TrafficData} data */
function sizeChart({sizes}) {
  /** @param {string} name @param {"completion_ns" | "bound_ns"} key */
  const series = (name, key) => ({name, points: sizes.map((row) => ({x: row.bytes, y: row[key]}))});
  return chart({
    title: "Time by size",
    note: "The rest of this page is of the last size.",
    x: {
      label: "Size",
      column: "bytes",
      format: size,
      log: true,
      ticks: sizes.map((row) => row.bytes),
    },
    y: {...timeAxis, log: true},
    series: [series("simulated", "completion_ns"), series("lower bound", "bound_ns")],
  });
}

/** @param {TrafficData} data */
function phaseTable({phases}) {
  /** @type {Column<typeof phases[number]>[]} */
  const columns = [
    member("Phase", "name"),
    member("Algorithm", "algorithm"),
    member("Compute", "compute_ns", duration),
    member("Sending", "time_ns", duration),
    member("Lower bound", "bound_ns", duration),
    member("Bottleneck", "bottleneck"),
  ];
  return table("Phases", columns, phases, {remark: "The sums of the rank that has most."});
}

/** @param {TrafficData} data */
function stallTable({unfinished}) {
  /** @type {Column<typeof unfinished[number]>[]} */
  const columns = [
    member("From", "src"),
    member("To", "dst"),
    member("Cause", "cause"),
    member("Link", "link"),
  ];
  return table("The first flows that stalled", columns, unfinished, {limit: 5});
}

/** @param {Fabric} fabric @param {number[]} load @param {Explorer} explorer */
function loadTable(fabric, load, explorer) {
  /** @type {Column<FabricLink>[]} */
  const columns = [
    linkColumn((link) => link, explorer),
    {label: "Busy", name: "utilization", value: (link) => load[link.id], format: percent},
  ];
  const links = fabric.links.filter((link) => load[link.id] > 0);
  links.sort((first, second) => load[second.id] - load[first.id]);
  const remark = "The busier direction, on average over the whole time.";
  return table("Busiest links", columns, links, {remark, limit: 5});
}

/** @param {TrafficData} data @returns {Content} */
export function trafficPage(data) {
  const fabric = readFabric(data.fabric);
  const {utilization: load, queues, queue_note: queueNote} = data;
  const explorer = new FabricExplorer(
    fabric,
    [...(load ? [trafficColouring("Load", load)] : []), rateColouring(fabric)],
    {
      link: (link) => {
        const ports = queues?.ports.filter((port) => port.link === link.id) ?? [];
        const look = {suffix: ` on ${link.name}`, compact: true};
        return queues && ports.length > 0 && queueCharts(fabric, {...queues, ports}, look);
      },
    },
    {links: load ? [fabric.links[load.indexOf(d3.max(load) ?? 0)]] : []},
  );
  const charts = [
    timelineView(data.timeline),
    data.phases.length > 0 && phaseTable(data),
    data.sizes.length > 0 && sizeChart(data),
    ...(queues
      ? queueCharts(fabric, queues, {note: `The ${maxLineCount} worst ports at most. ${queueNote}`})
      : [[html("h3", {}, "Queues and pauses"), note(queueNote)]]),
  ];
  return [
    listCard("What the result rests on", data.warnings),
    data.unfinished.length > 0 && card(stallTable(data)),
    html(
      "div",
      {class: "charts"},
      charts.map((each) => each && card(each)),
    ),
    explorer.view(load && card(loadTable(fabric, load, explorer))),
  ];
}
