// A call's wall time beside the stand-in's own, which runs from receiving a send to ending its reply.

import assert from "node:assert/strict";
import { prompts, timeExchange } from "./exchanges.js";
import { repeat, sum } from "./sampling.js";
import { REPLY_MS } from "./stage.js";

export async function timePrompts(rig, call, site, count) {
  const exchange = await prompts(rig, site, count, { replyMs: REPLY_MS });
  const wallMs = await timeExchange(call, exchange);
  const { sends } = await rig[site].received();
  const own = sends.filter(({ prompt }) => exchange.queries.some((query) => prompt.includes(query)));
  assert.equal(own.length, count, `${count} prompt(s) were sent ${own.length} time(s).`);
  assert.ok(
    own.every((send) => send.ended_at_ms),
    "The stand-in recorded no end of a reply.",
  );
  return { wallMs, siteMs: sum(own.map((send) => send.ended_at_ms - send.at_ms)) };
}

export async function timeAdded(rig, call, site) {
  const { wallMs, siteMs } = await timePrompts(rig, call, site, 1);
  return wallMs - siteMs;
}

/** Calls follow each other with no pause. The first starts everything, and is left out. */
export async function warmTimesAdded(rig, call, site, count) {
  return (await repeat(count + 1, () => timeAdded(rig, call, site))).slice(1);
}
