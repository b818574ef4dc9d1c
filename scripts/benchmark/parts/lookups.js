// The calls that send no prompt, through each interface.

import { keyed, lookup, question, search } from "../exchanges.js";
import { INTERFACES, overEach } from "../interfaces.js";
import { cellOf } from "../kinds/cells.js";
import { USUAL } from "../kinds/player.js";
import { fullOrQuick } from "../options.js";
import { overGet, polls } from "../polls.js";
import { noteFailure, printTable } from "../report.js";
import { median, percentile, repeat } from "../sampling.js";
import { INSTANT, withStage } from "../stage.js";
import { timeExchange } from "../timing.js";

const [JOBS, CALLS] = fullOrQuick([12, 20], [1, 2]);

const lookups = ({ id }, { key, answer }) => ({
  "A listing of jobs": lookup("check_status", {}, id),
  "An ended job's result": lookup("check_status", { continuation_id: id }, answer),
  "A search of chats": lookup("find_chats", { query: key }, id),
  "Cancelling an ended job": lookup("cancel_job", { continuation_id: id }, "already ended"),
  "A usage report": lookup("get_usage_report", { period: "week" }, "chatgpt"),
});

async function cell(rig, name, way, exchange) {
  const failed = (error) => {
    noteFailure(`${name}; ${way.name}`, error);
    return { hasFailed: true };
  };
  const samples = await repeat(CALLS, () => timeExchange(rig, way.call, exchange).catch(failed));
  const times = samples.map(({ wallMs }) => wallMs);
  return cellOf(samples, () => [median(times), percentile(times, 0.95)].map((ms) => ms.toFixed(1)).join(" / "));
}

async function rowsOf(rig, ways, call) {
  const turns = await repeat(JOBS, () => keyed(question(USUAL)));
  const jobs = [];
  for (const turn of turns) jobs.push(await timeExchange(rig, ways[0].call, search(turn)));
  const rows = [];
  for (const [name, exchange] of Object.entries(lookups(jobs.at(-1), turns.at(-1)))) {
    rows.push([name]);
    for (const way of ways) rows.at(-1).push(await cell(rig, name, way, exchange));
  }
  for (const [name, exchange] of Object.entries(polls(jobs.at(-1).id))) {
    const found = await cell(rig, name, { name: "GET", call }, exchange);
    rows.push([name, ...ways.map((way) => (way.name === "Plain HTTP" ? found : "–"))]);
  }
  return rows;
}

export async function measure() {
  const rows = await withStage({ setup: INSTANT }, (rig) =>
    overEach(rig, INTERFACES, (ways) => overGet(rig, (call) => rowsOf(rig, ways, call))),
  );
  printTable(
    "Calls that send nothing",
    `Each cell has the whole time in milliseconds: the median and the 95th percentile of ${CALLS} calls, ` +
      `with ${JOBS} jobs in the journal.`,
    ["Call", ...INTERFACES.map(({ name }) => name)],
    rows,
  );
}
