// What starting costs, in time and memory.

import assert from "node:assert/strict";
import { connectTypeScript } from "../../rig/typescript-client.js";
import { overStdio } from "../interfaces.js";
import { fullOrQuick } from "../options.js";
import { ourPids, pss, rss } from "../processes.js";
import { against, megabytes, ms, printTable } from "../report.js";
import { median, repeat, stopwatch } from "../sampling.js";
import { PAGE_MS, stopOwner, withStage } from "../stage.js";
import { timeAdded } from "../time-added.js";

const [LISTINGS, RESTARTS] = fullOrQuick([11, 3], [2, 1]);
const MOST_FIRST_CALL_MS = 1_000;
const MOST_LISTING_MS = 50;
const MOST_BYTES = 45e6;

async function timeToolList(rig) {
  const { result: client, wallMs } = await stopwatch(() => connectTypeScript(rig.stdio()));
  await client.close();
  assert.ok(client.tools.includes("gpt_search"), "The tool list lacks gpt_search.");
  return wallMs;
}

async function firstCall(rig) {
  await stopOwner(rig);
  return overStdio(rig, async (call) => {
    const addedMs = (await timeAdded(rig, call, "chatgpt")) - PAGE_MS;
    return { addedMs, rss: rss(ourPids(rig)), pss: pss(ourPids(rig)) };
  });
}

export function measure() {
  return withStage({}, async (rig) => {
    const listings = await repeat(LISTINGS, () => timeToolList(rig));
    const [fresh, ...restarts] = await repeat(1 + RESTARTS, () => firstCall(rig));
    const usual = (figure) => median(restarts.map((restart) => restart[figure]));
    printTable(
      "From a cold start",
      `Medians of ${RESTARTS} first calls, less the reply and the page's ${ms(PAGE_MS)}, and of ${LISTINGS} tool lists. ` +
        "Memory is that of the stdio server and the owner, after the call.",
      ["Measure", "Found", "Target"],
      [
        ["First call, nothing running", ...against(usual("addedMs"), MOST_FIRST_CALL_MS, ms)],
        ["The same with a new browser profile, once", ...against(fresh.addedMs, MOST_FIRST_CALL_MS, ms)],
        ["Start to tool list over stdio", ...against(median(listings), MOST_LISTING_MS, ms)],
        ["Our memory with one client, RSS", ...against(usual("rss"), MOST_BYTES, megabytes)],
        ["Our memory with one client, PSS", ...against(usual("pss"), MOST_BYTES, megabytes)],
      ],
    );
  });
}
