import {barChart} from "report/common/charts.js";
import {card, html, note} from "report/common/dom.js";
import {readFabric} from "report/common/fabric.js";
import {bitRate, compact, linkList, whole} from "report/common/format.js";
import {table} from "report/common/table.js";
import {coverageColouring, probeLoadColouring} from "report/map/colourings.js";
import {FabricExplorer} from "report/map/explorer.js";
import {linkName, stateOf} from "report/map/inspector.js";
import {Probes, probeColumns} from "report/probes/probes.js";

/** @param {Fabric} fabric @param {CoverageReportData} data @returns {Inspection} */
function coverageInspection(fabric, data) {
  const probes = new Probes(fabric, data.probes);
  return {
    link: (link, explorer) => {
      const group = data.coverage.ambiguous_groups.find((ids) => ids.includes(link.id));
      const rows = probes.across(link).map((probe) => ({probe}));
      /** @type {Column<{probe: Probe}>} */
      const length = {
        label: "Links crossed",
        name: "link_count",
        format: whole,
        value: ({probe}) => probe.links.length,
      };
      return [
        group &&
          table(
            "Links on exactly the same probes",
            [
              {
                label: "Link",
                name: "link",
                value: ({name}) => name,
                show: (other) => linkName(other, explorer),
              },
            ],
            group.map((id) => fabric.links[id]),
            {remark: "A finding could only name all of them."},
          ),
        rows.length === 0
          ? note(probes.omission(link) || "No probe with a known path crosses it.")
          : table("Probes", [...probeColumns(explorer), length], rows, {
              remark: ["Click a probe to see its path.", probes.omission(link)],
            }),
      ];
    },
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
  const nameOf = (plan) => plan.name + (plan.is_lower_bound ? " (sampled)" : "");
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
          {label: "Plan", name: "plan", value: nameOf},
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
            "The link counts and the rank of a sampled plan are lower bounds.",
        },
      ),
    ),
  ];
}

/** @param {CoverageReportData} data @returns {Content} */
export function coveragePage(data) {
  const fabric = readFabric(data.fabric);
  const colouring = coverageColouring(data.coverage);
  const explorer = new FabricExplorer(
    fabric,
    [colouring, probeLoadColouring(data.probes.count_per_link, "probe")],
    coverageInspection(fabric, data),
  );
  const gaps = fabric.links
    .filter((link) => colouring.rank(link) > 0)
    .sort((first, second) => colouring.rank(second) - colouring.rank(first));
  explorer.select({links: gaps.slice(0, 1)});
  return explorer.view(
    gaps.length > 0 &&
      card(
        table(
          "Gaps",
          [
            {
              label: "Link",
              name: "link",
              value: (link) => link.name,
              show: (link) => linkName(link, explorer),
            },
            {label: "Coverage", name: "coverage", value: (link) => stateOf(colouring, link)},
          ],
          gaps,
        ),
      ),
    data.comparison.length > 0 && comparison(data.comparison, fabric.links.length),
    data.blind_spots.length > 0 &&
      card(
        table(
          "Blind spots if a host is lost",
          [
            {label: "Host", name: "host", value: (spot) => spot.host},
            {
              label: "Links that no probe would cross",
              name: "links",
              value: (spot) => linkList(spot.links.map((id) => fabric.links[id])),
              show: (spot) => [
                spot.links.slice(0, 6).map((id) => [linkName(fabric.links[id], explorer), " "]),
                spot.links.length > 6 && `and ${whole(spot.links.length - 6)} more`,
              ],
            },
          ],
          data.blind_spots,
          {limit: 5},
        ),
      ),
  );
}
