// The processor time that waiting with ready tabs takes.

import { setTimeout as sleep } from "node:timers/promises";
import { searchBatch } from "../exchanges.js";
import { overStdio } from "../interfaces.js";
import { fullOrQuick } from "../options.js";
import { browserPids, cpuMs, ourPids } from "../processes.js";
import { against, percent, printTable } from "../report.js";
import { stopwatch } from "../sampling.js";
import { withStage } from "../stage.js";
import { timeExchange } from "../timing.js";

const [REST_MS, WATCH_MS] = fullOrQuick([15_000, 25_000], [2_000, 2_000]);
const MOST_SHARE = 0.02;

async function snapshot(rig) {
  return { ours: cpuMs(ourPids(rig)), browser: cpuMs(browserPids(rig)), ...(await rig.chatgpt.received()) };
}

async function watch(rig, call) {
  await timeExchange(rig, call, searchBatch(3));
  await sleep(REST_MS);
  const before = await snapshot(rig);
  const { wallMs } = await stopwatch(() => sleep(WATCH_MS));
  const after = await snapshot(rig);
  const [ours, browser] = ["ours", "browser"].map((who) => (after[who] - before[who]) / wallMs);
  printTable(
    "Idle",
    `Shares of one core over ${WATCH_MS / 1_000} s, after a batch and ${REST_MS / 1_000} s of rest, with one client.`,
    ["Ready tabs", "Page loads", "Ours", "The browser's", "Together", "Target"],
    [
      [
        after.open_pages,
        after.page_loads - before.page_loads,
        percent(ours),
        percent(browser),
        ...against(ours + browser, MOST_SHARE, percent),
      ],
    ],
  );
}

export function measure() {
  // The rig's own idle time is so short that the owner could end while it is watched.
  return withStage({ variables: { GPT_TOOLS_IDLE_MS: "" } }, (rig) => overStdio(rig, (call) => watch(rig, call)));
}
