import {barChart} from "report/common/charts.js";
import {card, factList, html, listCard, note} from "report/common/dom.js";
import {readFabric} from "report/common/fabric.js";
import {bitRate, compact, countOf, linkList, whole} from "report/common/format.js";
import {table} from "report/common/table.js";
import {coverageColouring, probeLoadColouring} from "report/map/colourings.js";
import {FabricExplorer} from "report/map/explorer.js";
import {groupOf, groupTable} from "report/map/groups.js";
import {linkColumn, someLinks, stateOf} from "report/map/inspector.js";
import {Probes, probeColumns} from "report/probes/probes.js";

/** @type {[string, string][]} */
const terms = [
  ["Covered", "Some probe is sure to cross the link, so a fault on it shows."],
  ["Unverified", "Probes may cross it, but none can be shown to: a hash decides."],
  ["Uncovered", "No probe can cross it."],
  ["Localizable", "No other link is on the same probes, so a finding names it alone."],
  ["Ambiguous group", "Links on exactly the same probes. A finding names them all."],
  ["Identifiable", "Its own delay and loss can be worked out from the probes' results."],
  ["Rank", "How many of the probes say something that the others do not."],
];

/** @param {Fabric} fabric @param {CoverageReportData} data @returns {Inspection} */
function coverageInspection(fabric, data) {
  const probes = new Probes(fabric, data.probes);
  const unlisted =
    data.unlisted_count > 0 &&
    ` ${countOf(data.unlisted_count, "further ping")} are neither shown nor counted here.`;
  /** @type {Column<{probe: Probe}>} */
  const ways = {
    label: "Its path",
    name: "path",
    value: ({probe}) => (probe.hasOtherWays ? "one of several" : "known"),
  };
  return {
    link: (link, explorer) => {
      const rows = probes.across(link).map((probe) => ({probe}));
      return [
        groupOf(fabric, data.coverage, link, explorer),
        rows.length === 0
          ? note(probes.omission(link) || unlisted || "No probe crosses it.")
          : table("Probes that may cross it", [...probeColumns(explorer), ways], rows, {
              remark: ["Click a probe to see its path.", probes.omission(link), unlisted],
            }),
      ];
    },
    probe: (id) => probes.find(id),
  };
}

/** @param {PlanComparison[]} plans @param {number} linkCount */
function comparison(plans, linkCount) {
  /**
   * @param {string} label
   * @param {Exclude<keyof PlanComparison, "name" | "is_lower_bound">} name
   * @returns {Column<PlanComparison>}
   */
  const count = (label, name) => ({label, name, value: (plan) => plan[name], format: whole});
  /** @param {PlanComparison} plan */
  const nameOf = (plan) => plan.name + (plan.is_lower_bound ? " (at least)" : "");
  return [
    html(
      "div",
      {class: "charts"},
      card(
        barChart({
          title: "Probes a round",
          axis: {label: "Probes", column: "probe_count", format: compact, whole: true},
          bars: plans.map((plan) => ({name: plan.name, value: plan.probe_count})),
        }),
      ),
      card(
        barChart({
          title: "Identifiable links",
          axis: {
            label: "Links",
            column: "identifiable_count",
            format: whole,
            whole: true,
            span: [0, linkCount],
          },
          bars: plans.map((plan) => ({name: nameOf(plan), value: plan.identifiable_count})),
        }),
      ),
    ),
    card(
      table(
        "Other ways to probe this fabric",
        [
          {label: "Plan", name: "plan", value: (plan) => plan.name, show: nameOf},
          {
            label: "",
            name: "is_lower_bound",
            value: (plan) => String(plan.is_lower_bound),
            hidden: true,
          },
          count("Probes", "probe_count"),
          count("Most sends an endpoint", "max_sends_per_endpoint"),
          count("Covered", "covered_count"),
          count("Identifiable", "identifiable_count"),
          count("Localizable", "localizable_count"),
          count("Rank", "rank"),
          {...count("Bandwidth", "total_bandwidth_bps"), format: bitRate},
        ],
        plans,
        {
          remark:
            plans.some((plan) => plan.is_lower_bound) &&
            "At least: only a sample of that plan was evaluated for its links and its rank.",
        },
      ),
    ),
  ];
}

/** @param {Fabric} fabric @param {CoverageReportData} data @param {Explorer} explorer */
function blindSpotTable(fabric, {blind_spots: spots}, explorer) {
  /** @param {typeof spots[number]} spot */
  const linksOf = (spot) => spot.links.map((id) => fabric.links[id]);
  /** @type {Column<typeof spots[number]>[]} */
  const columns = [
    {label: "Host", name: "host", value: (spot) => spot.host},
    {
      label: "Links that no probe would cross",
      name: "links",
      value: (spot) => linkList(linksOf(spot)),
      show: (spot) => someLinks(linksOf(spot), explorer),
    },
  ];
  return spots.length > 0 && table("Blind spots if a host is lost", columns, spots, {limit: 5});
}

/** @param {CoverageReportData} data @returns {Content} */
export function coveragePage(data) {
  const fabric = readFabric(data.fabric);
  const colouring = coverageColouring(data.coverage);
  const gaps = fabric.links
    .filter((link) => colouring.rank(link) > 0)
    .sort((first, second) => colouring.rank(second) - colouring.rank(first));
  const explorer = new FabricExplorer(
    fabric,
    [colouring, probeLoadColouring(data.probes.count_per_link, "probe")],
    coverageInspection(fabric, data),
    {links: gaps.slice(0, 1)},
  );
  /** @type {Column<FabricLink>[]} */
  const columns = [
    linkColumn((link) => link, explorer),
    {label: "Coverage", name: "coverage", value: (link) => stateOf(colouring, link)},
  ];
  const steps = data.recommendations.map(({text, command}) => [
    text,
    command && html("p", {}, html("code", {}, command)),
  ]);
  const tables = [
    gaps.length > 0 && table("Gaps", columns, gaps),
    groupTable(fabric, data.coverage, explorer),
    blindSpotTable(fabric, data, explorer),
  ];
  return [
    html(
      "div",
      {class: "cards"},
      listCard("What to do", steps),
      card(html("h3", {}, "The words on this page"), factList(terms)),
    ),
    explorer.view(
      tables.map((each) => each && card(each)),
      data.comparison.length > 0 && comparison(data.comparison, fabric.links.length),
    ),
  ];
}
