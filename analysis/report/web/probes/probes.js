import {distinct} from "report/common/collections.js";
import {linkButton} from "report/common/dom.js";
import {linkList, whole} from "report/common/format.js";

/** The probes of a plan, found by the links that they cross. */
export class Probes {
  /** @param {Fabric} fabric @param {ProbeData} data */
  constructor(fabric, data) {
    this.countPerLink = data.count_per_link;
    /** @type {Probe[][]} */
    this.perLink = fabric.links.map(() => []);
    let [step, linkId] = [0, 0];
    data.id.forEach((id, index) => {
      const length = data.path_length[index] + (data.reply_length[index] ?? 0);
      const crossed = data.link_steps
        .slice(step, (step += length))
        .map((distance) => fabric.links[(linkId += distance)]);
      const probe = {
        index,
        id,
        src: fabric.nodes[data.src[index]],
        dst: fabric.nodes[data.dst[index]],
        isFollowUp: data.is_follow_up[index],
        isOneWay: data.reply_length[index] === 0,
        links: distinct(crossed),
      };
      for (const link of probe.links) this.perLink[link.id].push(probe);
    });
  }

  /** @param {FabricLink} link */
  across(link) {
    return this.perLink[link.id];
  }

  /**
   * Says so where the page holds only some of a link's probes.
   * @param {FabricLink} link
   */
  omission(link) {
    const [held, total] = [this.across(link).length, this.countPerLink[link.id]];
    return (
      held < total &&
      ` To stay small, this page holds ${whole(held)} of its ${whole(total)} probes.`
    );
  }
}

/**
 * The columns that say which probe a row is.
 * @param {Explorer} explorer @returns {Column<{probe: Probe}>[]}
 */
export function probeColumns(explorer) {
  return [
    {
      label: "Probe",
      name: "probe",
      value: ({probe}) => probe.id,
      show: ({probe}) =>
        linkButton(`${probe.src.name} ${probe.isOneWay ? "→" : "⇄"} ${probe.dst.name}`, () =>
          explorer.trace(probe.links),
        ),
    },
    {label: "From", name: "src", value: ({probe}) => probe.src.name, hidden: true},
    {label: "To", name: "dst", value: ({probe}) => probe.dst.name, hidden: true},
    {
      label: "Links",
      name: "links",
      hidden: true,
      value: ({probe}) => linkList(probe.links),
    },
  ];
}
