// Findings as cards, as a table, and in the inspector.
import {html, linkButton, note} from "report/common/dom.js";
import {percent, roundsOf, whole} from "report/common/format.js";
import {table} from "report/common/table.js";
import {someLinks} from "report/map/inspector.js";

/** @param {FindingData} finding */
function timeAndTrust(finding) {
  const time = finding.open
    ? `Since round ${whole(finding.first_round)}`
    : `In ${roundsOf(finding)}, now cleared`;
  return `${time}; confidence ${percent(finding.confidence)}`;
}

/** @param {Incident} incident */
function badge({text, colour}) {
  return html("span", {class: "badge", style: `background: ${colour}`}, text);
}

/** @param {FindingData} finding */
function evidenceList({evidence}) {
  const items = evidence.map((sentence) => html("li", {}, sentence));
  return html("ul", {class: "note"}, items);
}

/** @param {Incident} incident @param {Explorer} explorer */
function nextSteps({finding, links}, explorer) {
  return [
    html("p", {}, finding.advice),
    links.length > 1 && note(["It is on one of these: ", someLinks(links, explorer)]),
    finding.at_stake.length > 0 && note(`At stake: ${finding.at_stake.join("; ")}.`),
  ];
}

/** @param {Incident} incident @param {Explorer} explorer */
function headlineButton(incident, explorer) {
  return linkButton(incident.finding.headline, () => explorer.reveal(incident));
}

/** @param {Incident} incident @param {Explorer} explorer */
export function findingCard(incident, explorer) {
  const {finding} = incident;
  const summary = html("summary", {}, timeAndTrust(finding));
  return html(
    "article",
    {class: "card finding"},
    badge(incident),
    html(
      "div",
      {},
      html("h2", {}, headlineButton(incident, explorer)),
      nextSteps(incident, explorer),
      html("details", {class: "note"}, summary, evidenceList(finding)),
    ),
  );
}

/** @param {Incident} incident @param {Explorer} explorer */
export function findingInFull(incident, explorer) {
  const {finding} = incident;
  return html(
    "div",
    {class: "finding"},
    badge(incident),
    html(
      "div",
      {},
      html("h3", {}, finding.headline),
      nextSteps(incident, explorer),
      note(`${timeAndTrust(finding)}.`),
      evidenceList(finding),
    ),
  );
}

/** @param {Incident[]} incidents @param {Explorer} explorer */
export function findingTable(incidents, explorer) {
  /**
   * @param {string} label
   * @param {"kind" | "first_round" | "last_round" | "confidence" | "advice"} name
   * @param {(value: number) => string} [format]
   * @returns {Column<Incident>}
   */
  const figure = (label, name, format) => ({
    label,
    name,
    format,
    value: (row) => row.finding[name],
  });
  return table(
    "All findings",
    [
      {label: "", name: "number", value: ({text}) => Number(text), show: badge},
      {
        label: "Finding, and what to do",
        name: "finding",
        value: ({finding}) => finding.headline,
        show: (incident) => [headlineButton(incident, explorer), note(incident.finding.advice)],
      },
      {...figure("", "advice"), hidden: true},
      {...figure("", "kind"), hidden: true},
      {label: "State", name: "state", value: ({finding}) => (finding.open ? "open" : "cleared")},
      figure("First round", "first_round", whole),
      figure("Last round", "last_round", whole),
      figure("Confidence", "confidence", percent),
    ],
    incidents,
  );
}
