// What a long history costs.

import { execFile } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { finding, listing, search, timeExchange, usageReport } from "../exchanges.js";
import { overStdio } from "../interfaces.js";
import { fullOrQuick } from "../options.js";
import { INSTANT, stopOwner, withStage } from "../stage.js";
import { endedJob } from "./ended-job.js";
import { costOfExchange, growthRow, orFailure, printGrowth, sizesFrom } from "./growth.js";

const JOBS = sizesFrom(fullOrQuick(10_000, 100));
const FILLER = fileURLToPath(new URL("fill_journal.py", import.meta.url));
/** Every copy has these words, so a phrase of them that never occurs is the most work that a search can be. */
const ANSWER = "The tide rises twice a day, as the moon pulls the sea. 潮汐是海水的周期性涨落。".repeat(20);

async function costsWith(rig, id, jobs) {
  await stopOwner(rig);
  await promisify(execFile)("python3", [FILLER, join(rig.env.GPT_TOOLS_HOME, "journal.db"), String(jobs)]);
  return overStdio(rig, async (call) => {
    const costOf = (exchange) => orFailure(costOfExchange(rig, call, exchange));
    const costs = {
      "The owner's start, with a listing": await costOf(listing(id)),
      "A listing": await costOf(listing(id)),
      "The first search, which indexes the new jobs": await costOf(finding("tide", "The tide")),
      "A search": await costOf(finding("moon tides", "The tide")),
      "A search in Chinese": await costOf(finding("周期", "潮汐")),
      "A search for common characters that never meet": await costOf(finding("海潮", "No chat matches")),
      "A usage report": await costOf(usageReport()),
    };
    await timeExchange(call, await search(rig));
    return { ...costs, "A warm call": await costOf(await search(rig)) };
  });
}

export function measure() {
  return withStage({ setup: INSTANT }, async (rig) => {
    const { id } = await endedJob(rig, { answer: ANSWER });
    const [usual, tenfold] = [await costsWith(rig, id, JOBS[0]), await costsWith(rig, id, JOBS[1])];
    const rows = Object.keys(usual).map((name) => growthRow(name, [usual[name], tenfold[name]]));
    const labels = JOBS.map((jobs) => `${jobs.toLocaleString("en")} jobs`);
    printGrowth("Long journals", "A real job's rows are copied by SQL, spread over 20 days.", labels, rows);
  });
}
