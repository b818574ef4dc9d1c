// What a long history costs.

import { execFile } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { lookup, question, search } from "../exchanges.js";
import { overStdio } from "../interfaces.js";
import { fullOrQuick } from "../options.js";
import { overGet, polls } from "../polls.js";
import { INSTANT, stopOwner, withStage } from "../stage.js";
import { timeExchange } from "../timing.js";
import { costOfExchange, growthCells, orFailure, printGrowth, sizesFrom } from "./growth.js";

const JOBS = sizesFrom(fullOrQuick(10_000, 100));
const FILLER = fileURLToPath(new URL("fill_journal.py", import.meta.url));
/** Every copy has these words, so a phrase of them that never occurs is the most work that a search can be. */
const ANSWER = "The tide rises twice a day, as the moon pulls the sea. 潮汐是海水的周期性涨落。".repeat(20);

const finding = (query, expected) => lookup("find_chats", { query }, expected);

const lookups = (id) => ({
  "The owner's start, with a listing": lookup("check_status", {}, id),
  "A listing": lookup("check_status", {}, id),
  "The first search, which indexes the new jobs": finding("tide", "The tide"),
  "A search": finding("moon tides", "The tide"),
  "A search in Chinese": finding("周期", "潮汐"),
  "A search for common characters that never meet": finding("海潮", "No chat matches"),
  "A usage report": lookup("get_usage_report", { period: "week" }, "chatgpt"),
});

async function costsOf(rig, call, exchanges) {
  const costs = {};
  for (const [name, exchange] of Object.entries(exchanges)) {
    costs[name] = await orFailure(name, costOfExchange(rig, call, exchange));
  }
  return costs;
}

async function costsWith(rig, id, jobs) {
  await stopOwner(rig);
  await promisify(execFile)("python3", [FILLER, join(rig.env.GPT_TOOLS_HOME, "journal.db"), String(jobs)]);
  return overStdio(rig, async (call) => {
    const looking = await costsOf(rig, call, lookups(id));
    const newest = await timeExchange(rig, call, search());
    const polling = await overGet(rig, (get) => costsOf(rig, get, polls(newest.id)));
    return { ...looking, ...polling, ...(await costsOf(rig, call, { "A warm call": search() })) };
  });
}

export function measure() {
  return withStage({ setup: INSTANT }, async (rig) => {
    const first = search({ ...question(), answer: ANSWER, reply: { text: ANSWER } });
    const { id } = await overStdio(rig, (call) => timeExchange(rig, call, first));
    const [usual, tenfold] = [await costsWith(rig, id, JOBS[0]), await costsWith(rig, id, JOBS[1])];
    const rows = Object.keys(usual).map((name) => [name, ...growthCells([usual[name], tenfold[name]])]);
    const labels = JOBS.map((jobs) => `${jobs.toLocaleString("en")} jobs`);
    printGrowth("Long journals", "A real job's rows are copied by SQL, spread over 20 days.", labels, rows);
  });
}
