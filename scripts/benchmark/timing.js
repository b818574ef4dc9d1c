// Plays one exchange: scripts the stand-ins, times the call, and checks both what was sent and what came back.
//
// An exchange has a `tool`, its `args`, a `check` of the result's text, and the `steps` of turns that it sends.
// A turn has a `site` and a `reply`. It may also have:
// - `key`, a word of its prompt. Turns that run at once on one site need it. Others take their site's sends in order.
// - `carries`, texts that must reach the site whole, and `checkSend`, for the rest of the stand-in's record.
//   That is also given the send that came before it on the same site, if this call made one.
// - `waitsFor`, the causes of the stand-in's delays that count as the site's own time.

import assert from "node:assert/strict";
import { stopwatch } from "./sampling.js";
import { timesOfSteps } from "./time-added.js";

export const SITES = ["chatgpt", "claude"];

export function assertHolds(text, expected) {
  assert.ok(text.includes(expected), `Expected "${expected.slice(0, 50)}" whole in "${text.slice(0, 120)}".`);
}

async function script(rig, turns) {
  for (const site of SITES) {
    const inOrder = turns.filter((turn) => turn.site === site && !turn.key);
    await rig[site].nextReplies(inOrder.map(({ reply }) => reply));
  }
  for (const { site, key, reply } of turns) if (key) await rig[site].script(key, reply);
}

/** A long prompt may travel as a file. */
const wordsOf = ({ prompt, uploads }) => [prompt, ...uploads.map(({ content }) => content)].join("\n");

function sendOf(turn, turns, sends) {
  const peers = turn.key ? [turn] : turns.filter(({ site }) => site === turn.site);
  const found = turn.key ? sends.filter((send) => wordsOf(send).includes(turn.key)) : sends;
  assert.equal(found.length, peers.length, `${peers.length} prompt(s) reached ${turn.site} ${found.length} time(s).`);
  const send = found[peers.indexOf(turn)];
  assert.ok(send.ended_at_ms, "The call ended before its reply.");
  for (const text of turn.carries ?? []) assertHolds(wordsOf(send), text);
  turn.checkSend?.(send, sends[sends.indexOf(send) - 1]);
  return send;
}

/** Gives the result's `id`, the call's `wallMs`, the `sends`, and `siteMs` and `addedMs` for each of its `steps`. */
export async function timeExchange(rig, call, { tool, args, steps, check }) {
  const turns = steps.flat();
  await script(rig, turns);
  const from_ms = Date.now();
  const { result, wallMs } = await stopwatch(() => call(tool, args));
  await check(result.text);

  const received = { chatgpt: await rig.chatgpt.received(from_ms), claude: await rig.claude.received(from_ms) };
  const withRecord = (turn) => {
    const { sends, delays } = received[turn.site];
    return { ...turn, send: sendOf(turn, turns, sends), delays };
  };
  const played = steps.map((step) => step.map(withRecord));
  const times = timesOfSteps(played, { from_ms, until_ms: from_ms + wallMs });
  return { id: result.id, wallMs, sends: played.flat().map(({ send }) => send), steps: times };
}

export const timeAdded = async (rig, call, exchange) => (await timeExchange(rig, call, exchange)).steps[0].addedMs;
