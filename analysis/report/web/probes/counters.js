// Counters as rates: a busy port counts more errors than a bad one that is idle.
import {compact, percent, whole} from "report/common/format.js";

/** @type {Record<string, string>} */
const words = {
  cnp_sent_count: "CNPs sent",
  cnp_received_count: "CNPs received",
  ecn_marked_count: "ECN marks",
  pause_sent_count: "pauses sent",
  pause_received_count: "pauses received",
  discard_count: "discards",
  crc_error_count: "CRC errors",
  link_down_count: "link-downs",
};
const errors = ["crc_error_count", "discard_count"];

/**
 * Errors as a share of the port's frames where those are known, and all else for each round.
 * @param {PortCounter[]} counters
 * @param {import("report/probes/history.js").RunHistory} history
 * @param {string} place
 * @returns {Pick<Chart, "title" | "note" | "y" | "series">[]}
 */
export function counterCharts(counters, history, place) {
  /** @param {PortCounter} counter */
  const isShare = ({name, frames}) => errors.includes(name) && frames !== undefined;
  /**
   * @param {PortCounter} counter
   * @param {(period: number) => number} divisor
   * @param {string} all
   */
  const seriesOf = ({port, name, counts}, divisor, all) => ({
    name: `${port} ${words[name]}: ${all}`,
    points: history.rounds.map((x, period) => ({
      x,
      y: counts[period] ? counts[period] / divisor(period) : 0,
    })),
  });
  const others = counters.filter((counter) => !isShare(counter));
  return [
    {
      title: `Error rate at ${place}`,
      note: "As a share of the frames that arrived, in the rounds that counted anything.",
      y: {label: "Share of frames", column: "frame_share", format: percent, span: [0, 0.001]},
      series: counters.filter(isShare).map((counter) => {
        const {counts, frames = []} = counter;
        const [count, frameCount] = [d3.sum(counts), d3.sum(frames)];
        const all = `${percent(count / frameCount)} (${whole(count)} of ${compact(frameCount)})`;
        return seriesOf(counter, (period) => Math.max(frames[period] ?? 0, counts[period]), all);
      }),
    },
    {
      title: `Counts a round at ${place}`,
      note: others.some(({name}) => errors.includes(name))
        ? "The port's traffic was not read. A busy port counts more errors than an idle one."
        : undefined,
      y: {label: "A round", column: "count_per_round", format: compact},
      series: others.map((counter) =>
        seriesOf(
          counter,
          (period) => history.roundCount(period),
          `${compact(d3.sum(counter.counts))} in all`,
        ),
      ),
    },
  ];
}
