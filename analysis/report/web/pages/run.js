import {lookUp} from "report/common/collections.js";
import {card, html, linkButton, listCard, note} from "report/common/dom.js";
import {readFabric} from "report/common/fabric.js";
import {countOf, duration, percent, times, whole} from "report/common/format.js";
import {member, table} from "report/common/table.js";
import {coverageColouring, probeLoadColouring, trafficColouring} from "report/map/colourings.js";
import {FabricExplorer} from "report/map/explorer.js";
import {groupOf, groupTable} from "report/map/groups.js";
import {linkColumn, someLinks} from "report/map/inspector.js";
import {findingCard, findingInFull, findingTable} from "report/pages/findings.js";
import {healthColouring, locateFindings} from "report/pages/health.js";
import {liveStatus} from "report/pages/live.js";
import {scoreTable} from "report/pages/score.js";
import {Evidence} from "report/probes/evidence.js";
import {tallyTable} from "report/probes/tally.js";

const maxCardCount = 6;

/** @param {EstimateData} estimates @param {FabricLink} link @returns {[string, Content][]} */
function estimateFacts(estimates, {id}) {
  /**
   * @param {number | null} value
   * @param {number | null} error
   * @param {(value: number) => string} format
   */
  const ranged = (value, error, format) =>
    value === null ? "not determined" : `${format(value)}${error ? ` ± ${format(error)}` : ""}`;
  return [
    ["Loss, one way", ranged(estimates.loss_rate[id], estimates.loss_rate_error[id], percent)],
    ["Delay, one way", ranged(estimates.delay_ns[id], estimates.delay_error_ns[id], duration)],
  ];
}

/** @param {JobData[]} jobs */
function jobTable(jobs) {
  /** @type {Column<JobData>[]} */
  const columns = [
    member("Job", "name"),
    {...member("Slowdown", "slowdown", times), show: (job) => (job.stalled ? "stalled" : null)},
    member("Healthy", "healthy_iteration_ns", duration),
    member("With faults", "iteration_ns", duration),
    member("Longest", "longest_iteration_ns", duration),
    member("Ranks", "rank_count", whole),
    member("Library", "library"),
    {label: "", name: "stalled", value: (job) => String(job.stalled), hidden: true},
  ];
  const remark = "The simulated time of an iteration, against the same job without the faults.";
  return table("What the faults cost the jobs", columns, jobs, {remark});
}

/** @type {Record<string, string>} By the kind of a note. */
const hidingReasons = {
  not_crossed: "No probe has crossed it lately.",
  hidden_by_load: "Its probes wait in queues, which may hide a delay or a lower rate.",
};

/** @param {Fabric} fabric @param {RunData} data */
function unwatchedReasons(fabric, {unwatched, notes}) {
  const hiding = notes.filter(({kind}) => kind in hidingReasons);
  const texts = new Map(
    hiding.flatMap(({names, kind}) => names.map((name) => [name, hidingReasons[kind]])),
  );
  const links = lookUp(fabric.linksByName, unwatched);
  return new Map(links.map((link) => [link, texts.get(link.name) ?? "See the notes."]));
}

/** @param {Map<FabricLink, string>} reasons @param {Explorer} explorer */
function unwatchedTable(reasons, explorer) {
  /** @type {Column<FabricLink>[]} */
  const columns = [
    linkColumn((link) => link, explorer),
    {label: "Why", name: "reason", value: (link) => reasons.get(link)},
  ];
  const remark = "As of the last round. No finding on these does not mean that they are healthy.";
  return (
    reasons.size > 0 && table("Unwatched links", columns, [...reasons.keys()], {remark, limit: 5})
  );
}

/** @param {Fabric} fabric @param {RunData["notes"][number]} entry @param {Explorer} explorer */
function noteItem(fabric, {text, names}, explorer) {
  const nodes = lookUp(fabric.nodesByName, names).slice(0, 6);
  const links = lookUp(fabric.linksByName, names);
  const strangers = nodes.length + links.length === 0 ? names.slice(0, 6).join(", ") : "";
  return [
    `${text}. `,
    someLinks(links, explorer),
    nodes.map((node) => [linkButton(node.name, () => explorer.reveal({node})), " "]),
    strangers,
    links.length === 0 && names.length > 6 && ` and ${countOf(names.length - 6, "other")}`,
  ];
}

/**
 * @param {Fabric} fabric @param {RunData} data
 * @param {Incident[]} incidents @param {Map<FabricLink, string>} unwatched
 * @returns {Inspection}
 */
function runInspection(fabric, data, incidents, unwatched) {
  const evidence = new Evidence(fabric, data, incidents);
  /** @param {(incident: Incident) => boolean} concerns @param {Explorer} explorer */
  const verdicts = (concerns, explorer) =>
    incidents
      .filter(concerns)
      .map((incident) => [
        findingInFull(incident, explorer),
        incident.finding.tally && tallyTable(incident.finding.tally, evidence.probes.all, explorer),
      ]);
  return {
    facts: (link) => [...estimateFacts(data.estimates, link), ["Unwatched", unwatched.get(link)]],
    link: (link, map) => [
      verdicts(({reach}) => reach.has(link), map),
      data.coverage && groupOf(fabric, data.coverage, link, map),
      evidence.ofLink(link, map),
    ],
    links: (links, map) =>
      verdicts(
        (own) => own.links.length > 1 && own.links.every((link) => links.includes(link)),
        map,
      ),
    node: (node, map) => [
      verdicts((incident) => incident.node === node, map),
      evidence.ofNode(node, map),
    ],
    probe: (id) => evidence.probes.find(id),
  };
}

/** @param {RunData} data @returns {Content} */
export function runPage(data) {
  const fabric = readFabric(data.fabric);
  const incidents = locateFindings(fabric, data.findings);
  const unwatched = unwatchedReasons(fabric, data);
  const packets = data.history.packets_per_link;
  const explorer = new FabricExplorer(
    fabric,
    [
      healthColouring(incidents, packets, [...unwatched.keys()]),
      ...(data.utilization ? [trafficColouring("Peak traffic", data.utilization)] : []),
      probeLoadColouring(packets, "packet"),
      ...(data.coverage ? [coverageColouring(data.coverage)] : []),
    ],
    runInspection(fabric, data, incidents, unwatched),
    incidents[0],
  );
  const {score, jobs = [], warnings = []} = data;
  const cards = incidents.slice(0, maxCardCount).map((each) => findingCard(each, explorer));
  const tables = [
    incidents.length > 0 && findingTable(incidents, explorer),
    unwatchedTable(unwatched, explorer),
    data.coverage && groupTable(fabric, data.coverage, explorer),
    score &&
      score.faults.length + score.false_blames.length > 0 &&
      scoreTable(score, fabric, explorer),
  ];
  return [
    data.live && liveStatus(data.live),
    cards.length > 0 && html("div", {class: "cards"}, cards),
    incidents.length > cards.length &&
      note(
        `${countOf(incidents.length - cards.length, "more finding")} in the table below the map.`,
      ),
    jobs.length > 0 && card(jobTable(jobs)),
    listCard("Notes", [
      ...data.notes.map((entry) => noteItem(fabric, entry, explorer)),
      ...warnings,
    ]),
    explorer.view(tables.map((each) => each && card(each))),
  ];
}
