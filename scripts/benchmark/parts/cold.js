// What starting costs, in time and memory.

import assert from "node:assert/strict";
import { connectTypeScript } from "../../rig/typescript-client.js";
import { question, search } from "../exchanges.js";
import { overStdio } from "../interfaces.js";
import { memoryOf, printMemory } from "../memory.js";
import { fullOrQuick } from "../options.js";
import { against, ms, printTable } from "../report.js";
import { median, repeat, stopwatch } from "../sampling.js";
import { PAGE_MS, REPLY_MS, stopOwner, withStage } from "../stage.js";
import { timeAdded } from "../timing.js";

const [LISTINGS, RESTARTS] = fullOrQuick([11, 3], [2, 1]);
const MOST_FIRST_CALL_MS = 1_000;
const MOST_LISTING_MS = 50;

async function timeToolList(rig) {
  const { result: client, wallMs } = await stopwatch(() => connectTypeScript(rig.stdio()));
  await client.close();
  assert.ok(client.tools.includes("gpt_search"), "The tool list lacks gpt_search.");
  return wallMs;
}

async function firstCall(rig) {
  await stopOwner(rig);
  return overStdio(rig, async (call) => {
    const addedMs = (await timeAdded(rig, call, search(question({ replyMs: REPLY_MS })))) - PAGE_MS;
    return { addedMs, memory: memoryOf(rig) };
  });
}

export function measure() {
  return withStage({}, async (rig) => {
    const listings = await repeat(LISTINGS, () => timeToolList(rig));
    const [fresh, ...restarts] = await repeat(1 + RESTARTS, () => firstCall(rig));
    const usualMs = median(restarts.map(({ addedMs }) => addedMs));
    printTable(
      "From a cold start",
      `These are the medians of ${RESTARTS} first calls, less the reply and the page's ${ms(PAGE_MS)}, ` +
        `and of ${LISTINGS} tool lists.`,
      ["Measure", "Found", "Target"],
      [
        ["First call, nothing running", ...against(usualMs, MOST_FIRST_CALL_MS, ms)],
        ["The same with a new browser profile, once", ...against(fresh.addedMs, MOST_FIRST_CALL_MS, ms)],
        ["Start to tool list over stdio", ...against(median(listings), MOST_LISTING_MS, ms)],
      ],
    );
    printMemory("Memory after a cold start", "After", [{ name: "One plain call", memory: restarts.at(-1).memory }]);
  });
}
