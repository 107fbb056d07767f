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
    /** @param {number} length */
    const take = (length) =>
      data.link_steps.slice(step, (step += length)).map((skip) => fabric.links[(linkId += skip)]);
    /** @type {Probe[]} */
    this.all = data.id.map((id, index) => {
      const [src, dst] = [fabric.nodes[data.src[index]], fabric.nodes[data.dst[index]]];
      const ways = [take(data.path_length[index]), take(data.reply_length[index] ?? 0)];
      const spread = take(data.spread_length[index]);
      const isOneWay = data.reply_length[index] === 0;
      return {
        index,
        id,
        src,
        dst,
        title: `${src.name} ${isOneWay ? "→" : "⇄"} ${dst.name}`,
        isFollowUp: data.is_follow_up[index],
        isOneWay,
        hasOtherWays: spread.length > 0,
        ways: ways.filter((way) => way.length > 0),
        links: distinct([...ways.flat(), ...spread]),
      };
    });
    for (const probe of this.all) for (const link of probe.links) this.perLink[link.id].push(probe);
  }

  /** @param {number} id */
  find(id) {
    return this.all.find((probe) => probe.id === id);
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
 * The columns that say which probe a row is. A row without one is the total.
 * @param {Explorer} explorer @param {string} [totalName] @returns {Column<{probe?: Probe}>[]}
 */
export function probeColumns(explorer, totalName) {
  return [
    {
      label: "Probe",
      name: "probe",
      value: ({probe}) => probe?.id ?? totalName,
      show: ({probe}) => probe && linkButton(probe.title, () => explorer.trace(probe)),
    },
    {label: "From", name: "src", value: ({probe}) => probe?.src.name, hidden: true},
    {label: "To", name: "dst", value: ({probe}) => probe?.dst.name, hidden: true},
    {label: "Links", name: "links", value: ({probe}) => linkList(probe?.links ?? []), hidden: true},
  ];
}
