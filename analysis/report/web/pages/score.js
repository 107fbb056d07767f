// How a simulated run's findings fared against its injected faults.
import {linkButton} from "report/common/dom.js";
import {countOf, percent, whole} from "report/common/format.js";
import {table} from "report/common/table.js";

/** @param {ScoreData} score @param {Fabric} fabric @param {Explorer} explorer */
export function scoreTable(score, fabric, explorer) {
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
