// Whether many prompts leave anything behind.

import { setTimeout as sleep } from "node:timers/promises";
import { search } from "../exchanges.js";
import { overStdio } from "../interfaces.js";
import { fullOrQuick } from "../options.js";
import { browserPids, descriptors, ourPids, pss, renderers } from "../processes.js";
import { against, megabytes, percent, printTable } from "../report.js";
import { INSTANT, withStage } from "../stage.js";
import { timeExchange } from "../timing.js";

const [EARLY, LATE] = fullOrQuick([100, 1_000], [3, 9]);
const CALLERS = 3;
const REST_MS = 3_000;
const MOST_GROWTH = 0.2;

async function snapshotAfter(rig, call, count) {
  let left = count;
  const keepAsking = async () => {
    while (left-- > 0) await timeExchange(rig, call, search());
  };
  await Promise.all(Array.from({ length: CALLERS }, keepAsking));
  await sleep(REST_MS);
  const [ours, browser] = [ourPids(rig), browserPids(rig)];
  return {
    ourBytes: pss(ours),
    browserBytes: pss(browser),
    tabs: (await rig.chatgpt.received()).open_pages,
    ourDescriptors: descriptors(ours),
    browserDescriptors: descriptors(browser),
    renderers: renderers(browser),
  };
}

async function soak(rig, call) {
  const early = await snapshotAfter(rig, call, EARLY);
  const late = await snapshotAfter(rig, call, LATE - EARLY);
  const memory = (key) => [
    megabytes(early[key]),
    megabytes(late[key]),
    ...against(late[key] / early[key] - 1, MOST_GROWTH, percent),
  ];
  const count = (key) => [early[key], late[key], ...against(late[key] - early[key], 0, String)];
  printTable(
    `After ${LATE} prompts`,
    `Single calls with instant replies, ${CALLERS} at a time, and ${REST_MS / 1_000} s of rest before each reading.`,
    ["Measure", `After ${EARLY}`, `After ${LATE}`, "Growth", "Target"],
    [
      ["Our memory, PSS", ...memory("ourBytes")],
      ["The browser's memory, PSS", ...memory("browserBytes")],
      ["Tabs open on the site", ...count("tabs")],
      ["Our descriptors", ...count("ourDescriptors")],
      // These two come and go as the browser pleases, so they have no target.
      ["The browser's descriptors", ...count("browserDescriptors").slice(0, -1)],
      ["The browser's renderers", ...count("renderers").slice(0, -1)],
    ],
  );
}

export const measure = () => withStage({ setup: INSTANT }, (rig) => overStdio(rig, (call) => soak(rig, call)));
