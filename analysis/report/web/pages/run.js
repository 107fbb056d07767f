import {lookUp} from "report/common/collections.js";
import {card, html, linkButton, note} from "report/common/dom.js";
import {readFabric} from "report/common/fabric.js";
import {countOf, duration, percent, whole} from "report/common/format.js";
import {table} from "report/common/table.js";
import {coverageColouring, probeLoadColouring, trafficColouring} from "report/map/colourings.js";
import {FabricExplorer} from "report/map/explorer.js";
import {healthColouring, locateFindings} from "report/pages/health.js";
import {liveStatus} from "report/pages/live.js";
import {Evidence} from "report/probes/evidence.js";

const maxCardCount = 6;

/** @param {FindingData} finding */
function timeOf({first_round: first, last_round: last, open}) {
  if (open) return `Since round ${whole(first)}`;
  return `${first === last ? "Round" : `Rounds ${whole(first)} to`} ${whole(last)}, now cleared`;
}

/** @param {Incident} incident */
function badge({text, colour}) {
  return html("span", {class: "badge", style: `background: ${colour}`}, text);
}

/** @param {FindingData} finding */
function evidenceList({evidence}) {
  return html(
    "ul",
    {class: "note"},
    evidence.map((sentence) => html("li", {}, sentence)),
  );
}

/** @param {Incident} incident @param {Explorer} explorer */
function findingCard(incident, explorer) {
  const {finding} = incident;
  return html(
    "article",
    {class: "card finding"},
    badge(incident),
    html(
      "div",
      {},
      html(
        "h2",
        {},
        linkButton(finding.headline, () => explorer.reveal(incident)),
      ),
      html("p", {}, finding.advice),
      finding.at_stake.length > 0 && note(`At stake: ${finding.at_stake.join("; ")}.`),
      html(
        "details",
        {class: "note"},
        html("summary", {}, `${timeOf(finding)}; confidence ${percent(finding.confidence)}`),
        evidenceList(finding),
      ),
    ),
  );
}

/** @param {Incident[]} incidents @param {Explorer} explorer */
function findingTable(incidents, explorer) {
  return table(
    "All findings",
    [
      {label: "", name: "number", value: ({text}) => Number(text), show: badge},
      {
        label: "Finding",
        name: "finding",
        value: ({finding}) => finding.headline,
        show: (incident) => linkButton(incident.finding.headline, () => explorer.reveal(incident)),
      },
      {label: "Kind", name: "kind", value: ({finding}) => finding.kind},
      {label: "State", name: "state", value: ({finding}) => (finding.open ? "open" : "cleared")},
      {
        label: "First round",
        name: "first_round",
        value: ({finding}) => finding.first_round,
        format: whole,
      },
      {
        label: "Last round",
        name: "last_round",
        value: ({finding}) => finding.last_round,
        format: whole,
      },
      {
        label: "Confidence",
        name: "confidence",
        value: ({finding}) => finding.confidence,
        format: percent,
      },
    ],
    incidents,
  );
}

/** @param {ScoreData} score @param {Fabric} fabric @param {Explorer} explorer */
function scoreTable(score, fabric, explorer) {
  /** @param {string} name */
  const place = (name) => {
    const link = fabric.linksByName.get(name);
    return linkButton(name, () =>
      explorer.reveal(link ? {links: [link]} : {node: fabric.nodesByName.get(name)}),
    );
  };
  /** @param {ScoredFault} fault */
  const outcome = (fault) => {
    if (!fault.found) return fault.is_event ? "not reported" : "missed";
    return [
      "found",
      fault.group_size > 1 && `in a group of ${fault.group_size}`,
      !fault.right_cause && "with another cause",
    ]
      .filter(Boolean)
      .join(", ");
  };
  const remark = [
    `The diagnosis never sees these. Precision ${percent(score.precision)}, ` +
      `recall ${percent(score.recall)}.`,
    score.false_blames.length > 0 && [
      ` ${countOf(score.false_blames.length, "false blame")}:`,
      score.false_blames.slice(0, 20).map((name) => [" ", place(name)]),
    ],
  ];
  return table(
    "Injected faults",
    [
      {label: "Fault", name: "kind", value: (fault) => fault.kind},
      {
        label: "Where",
        name: "place",
        value: (fault) => fault.place,
        show: (fault) => place(fault.place),
      },
      {label: "Size", name: "severity", value: (fault) => fault.severity},
      {label: "Outcome", name: "outcome", value: outcome},
      {label: "From round", name: "from_round", value: (fault) => fault.from_round, format: whole},
      {
        label: "Rounds to detect",
        name: "rounds_to_detect",
        value: (fault) => fault.rounds_to_detect,
        format: whole,
      },
    ],
    score.faults,
    {remark},
  );
}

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

/** @param {RunData} data @returns {Content} */
export function runPage(data) {
  const fabric = readFabric(data.fabric);
  const incidents = locateFindings(fabric, data.findings);
  const evidence = new Evidence(fabric, data, incidents);
  const packets = data.history.packets_per_link;
  /** @param {(incident: Incident) => boolean} concerns */
  const verdicts = (concerns) =>
    incidents
      .filter(concerns)
      .slice(0, maxCardCount)
      .map((incident) =>
        html(
          "div",
          {class: "finding"},
          badge(incident),
          html(
            "div",
            {},
            html("h3", {}, incident.finding.headline),
            evidenceList(incident.finding),
          ),
        ),
      );

  const explorer = new FabricExplorer(
    fabric,
    [
      healthColouring(incidents, packets, lookUp(fabric.linksByName, data.unwatched)),
      ...(data.utilization ? [trafficColouring("Peak traffic", data.utilization)] : []),
      probeLoadColouring(packets, "packet"),
      ...(data.coverage ? [coverageColouring(data.coverage)] : []),
    ],
    {
      facts: (link) => estimateFacts(data.estimates, link),
      link: (link, map) => [verdicts(({reach}) => reach.has(link)), evidence.ofLink(link, map)],
      node: (node, map) => [
        verdicts((incident) => incident.node === node),
        evidence.ofNode(node, map),
      ],
    },
  );
  if (incidents.length > 0) explorer.select(incidents[0]);

  const {score} = data;
  return [
    data.live && liveStatus(data.live),
    incidents.length > 0 &&
      html(
        "div",
        {class: "cards"},
        incidents.slice(0, maxCardCount).map((incident) => findingCard(incident, explorer)),
      ),
    incidents.length > maxCardCount &&
      note(
        `${countOf(incidents.length - maxCardCount, "more finding")} in the table below the map.`,
      ),
    data.notes.map((text) => note(`Note: ${text}.`)),
    explorer.view(
      incidents.length > 0 && card(findingTable(incidents, explorer)),
      score &&
        score.faults.length + score.false_blames.length > 0 &&
        card(scoreTable(score, fabric, explorer)),
    ),
  ];
}
