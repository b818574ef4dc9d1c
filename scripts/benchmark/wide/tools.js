// Every tool once through each interface that has it.

import { randomUUID } from "node:crypto";
import * as exchanges from "../exchanges.js";
import { INTERFACES } from "../interfaces.js";
import { cellsOrFailure, ms, printTable } from "../report.js";
import { INSTANT, withStage } from "../stage.js";
import { endedJob } from "./ended-job.js";
import { restUntilReady } from "./growth.js";

const { assertHolds, timeExchange } = exchanges;
const BATCH = 3;
const MODELS = ["chatgpt", "claude"];

const asking = (tool, args) => async (rig) => {
  const { query, answer } = await exchanges.scriptQuestion([rig.chatgpt, rig.claude]);
  return { tool, args: { prompt: query, ...args }, check: (text) => assertHolds(text, answer) };
};

const aboutEndedJob = (tool, check, args) => async (rig) => {
  const job = await endedJob(rig);
  return { tool, args: { continuation_id: job.id, ...args }, check: (text) => check(text, job) };
};

const EXCHANGES = {
  gpt_search: exchanges.search,
  gpt_search_batch: (rig) => exchanges.searchBatch(rig, BATCH),
  gpt_image_gen: exchanges.image,
  gpt_image_gen_batch: (rig) => exchanges.imageBatch(rig, BATCH),
  provider_prompt_batch: (rig) => exchanges.providerBatch(rig, "chatgpt", BATCH),
  chat: asking("chat", { model: MODELS[0] }),
  check_status: async (rig) => exchanges.listing((await endedJob(rig)).id),
  find_chats: async (rig) => {
    const { id, answer } = await endedJob(rig);
    return exchanges.finding(answer, id);
  },
  deep_research: async (rig) => {
    const [query, text] = [`Topic ${randomUUID()}.`, `Report ${randomUUID()}.`];
    await rig.chatgpt.script(query, { text, research: "runs" });
    return { tool: "deep_research", args: { query }, check: (report) => assertHolds(report, text) };
  },
  cancel_job: aboutEndedJob("cancel_job", (text, { id }) => assertHolds(text, `${id} has already ended`)),
  summarize_conversation: aboutEndedJob("summarize_conversation", (text) => assertHolds(text, "Echo: Summarize"), {
    keep_last_n: 1,
  }),
  get_usage_report: exchanges.usageReport,
  // Last, because they give tabs to the other site.
  consensus: asking("consensus", { models: MODELS }),
  conversation: asking("conversation", { models: MODELS }),
};

async function timeTool(rig, call, tool) {
  const exchange = await EXCHANGES[tool](rig);
  await restUntilReady();
  return [ms(await timeExchange(call, exchange))];
}

function column({ open, onlyTools = Object.keys(EXCHANGES) }) {
  return withStage({ setup: INSTANT }, async (rig) => {
    await endedJob(rig);
    return open(rig, async (call) => {
      const cells = {};
      for (const tool of onlyTools) [cells[tool]] = await cellsOrFailure(() => timeTool(rig, call, tool));
      return cells;
    });
  });
}

export async function measure() {
  const columns = [];
  for (const way of INTERFACES) columns.push(await column(way));
  printTable(
    "Every tool",
    `The whole time of one warm call, with instant pages and replies. Batches have ${BATCH} items, and images 2 MB. ` +
      "The commands are `ask`, `batch`, `image`, `jobs`, `find`, `research` and `usage`.",
    ["Tool", ...INTERFACES.map(({ name }) => name)],
    Object.keys(EXCHANGES).map((tool) => [`\`${tool}\``, ...columns.map((cells) => cells[tool] ?? "–")]),
  );
}
