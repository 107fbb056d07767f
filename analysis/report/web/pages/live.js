import {html} from "report/common/dom.js";
import {duration, whole} from "report/common/format.js";

const pollMs = 1000;
/** With no news, the figures are renewed after this long without a click or a key. */
const idleMs = 60e3;
const lateRoundCount = 5;
const leastLateNs = 10e9;

/**
 * Keeps a served report current, and says so where it cannot.
 * @param {LiveData} shown
 */
export function liveStatus(shown) {
  const status = html("p", {class: "note", id: "live", role: "status"});
  let touched = Date.now();
  for (const event of ["pointerdown", "keydown", "wheel"]) {
    document.addEventListener(event, () => (touched = Date.now()), {passive: true});
  }
  /** @param {string} text @param {boolean} isCurrent */
  const show = (text, isCurrent) => {
    status.textContent = text;
    status.classList.toggle("stale", !isCurrent);
  };
  /** @param {LiveData} state */
  const describe = ({round, age_ns: age, round_interval_ns: interval}) => {
    const isLate = age > Math.max(leastLateNs, lateRoundCount * interval);
    show(
      isLate
        ? `No round has finished for ${duration(age)}. What this page shows may be out of date.`
        : `Live: the findings are those of round ${whole(round)}, ` +
            `and the figures those of round ${whole(shown.round)}.`,
      !isLate,
    );
  };
  const poll = async () => {
    const patience = new AbortController();
    setTimeout(() => patience.abort(), 5 * pollMs);
    try {
      const answer = await fetch("state.json", {signal: patience.signal});
      /** @type {LiveData} */
      const state = await answer.json();
      const isIdle = Date.now() - touched > idleMs && state.round !== shown.round;
      if (state.edition !== shown.edition || isIdle) location.reload();
      else describe(state);
    } catch {
      show("The monitor does not answer. What this page shows may be out of date.", false);
    }
    setTimeout(poll, pollMs);
  };
  describe(shown);
  setTimeout(poll, pollMs);
  return status;
}
