// The arithmetic of time added: each step's time, less the least that the site needs for that step.

import { sum } from "./sampling.js";

export const TABS = 3;

/** How much of `step` the spans cover. Where they overlap, that time counts once. */
function covered(spans, step) {
  let [total, reached] = [0, step.from_ms];
  for (const span of [...spans].sort((a, b) => a.from_ms - b.from_ms)) {
    const [from, until] = [Math.max(span.from_ms, reached), Math.min(span.until_ms, step.until_ms)];
    if (until > from) [total, reached] = [total + until - from, until];
  }
  return total;
}

/** The turn's reply, and those of its site's delays that it is said to wait for. */
function siteMsOf({ send, delays, waitsFor = [] }, step) {
  const reply = { from_ms: send.at_ms, until_ms: send.ended_at_ms };
  return covered([reply, ...delays.filter(({ cause }) => waitsFor.includes(cause))], step);
}

/**
 * A step is a list of turns that can run at once. It lasts from the end of the step before until its last reply ends,
 * and the last step until the call does. A step with more turns than tabs takes several waves, and gives their mean.
 */
export function timesOfSteps(steps, call) {
  const lastEnd = (turns) => Math.max(...turns.map(({ send }) => send.ended_at_ms));
  const edges = [call.from_ms, ...steps.slice(0, -1).map(lastEnd), call.until_ms];
  return steps.map((turns, index) => {
    const step = { from_ms: edges[index], until_ms: edges[index + 1] };
    const own = turns.map((turn) => siteMsOf(turn, step));
    const siteMs = Math.max(...own, sum(own) / TABS);
    const waves = Math.max(1, Math.ceil(turns.length / TABS));
    return { siteMs, addedMs: (step.until_ms - step.from_ms - siteMs) / waves };
  });
}
