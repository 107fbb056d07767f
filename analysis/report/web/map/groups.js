// Links that lie on exactly the same probes.
import {linkList, whole} from "report/common/format.js";
import {table} from "report/common/table.js";
import {linkColumn, someLinks} from "report/map/inspector.js";

const remark = "A fault there is found, but a finding can only name the whole group.";

/** @param {Fabric} fabric @param {CoverageData} coverage @param {Explorer} explorer */
export function groupTable(fabric, coverage, explorer) {
  const groups = coverage.ambiguous_groups.map((ids) => ids.map((id) => fabric.links[id]));
  /** @type {Column<FabricLink[]>[]} */
  const columns = [
    {label: "Links", name: "links", value: linkList, show: (links) => someLinks(links, explorer)},
    {label: "Size", name: "link_count", value: (links) => links.length, format: whole},
  ];
  const title = "Groups that the probes cannot tell apart";
  return groups.length > 0 && table(title, columns, groups, {remark, limit: 5});
}

/**
 * @param {Fabric} fabric @param {CoverageData} coverage
 * @param {FabricLink} link @param {Explorer} explorer
 */
export function groupOf(fabric, coverage, link, explorer) {
  const ids = coverage.ambiguous_groups.find((group) => group.includes(link.id));
  const column = linkColumn((/** @type {number} */ id) => fabric.links[id], explorer);
  return ids && table("Links on exactly the same probes", [column], ids, {remark, limit: 6});
}
