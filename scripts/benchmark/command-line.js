// Calls a tool through the command that offers it.

import { execFile } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { CALL_TIMEOUT_MS } from "../rig/typescript-client.js";
import { tag } from "./inputs/random.js";

const ID = /\b[0-9a-f]{12}\b/;

const FLAGS = {
  continuation_id: "--continue",
  edit: "--edit",
  files: "--file",
  images: "--file",
  model: "--model",
  models: "--model",
  out: "--out",
  period: "--period",
  project: "--project",
  reasoning_effort: "--effort",
  schema: "--schema",
  template: "--template",
  use_websearch: "--search",
};

function flagsOf(args) {
  const words = ([name, value]) => [value].flat().flatMap((one) => (one === true ? [FLAGS[name]] : [FLAGS[name], one]));
  return Object.entries(args).flatMap(words);
}

function run(rig, args, input = "") {
  const options = { env: rig.env, cwd: rig.work, maxBuffer: Infinity, timeout: CALL_TIMEOUT_MS };
  return new Promise((resolve, reject) => {
    const child = execFile(rig.binary, args, options, (error, text, notes) =>
      error ? reject(new Error(notes || error.message)) : resolve({ text, id: notes.match(ID)?.[0] }),
    );
    // A command that refuses its input says why by its exit.
    child.stdin.on("error", () => {}).end(input);
  });
}

async function saved(rig, value) {
  const file = join(rig.work, `${tag()}.json`);
  await writeFile(file, JSON.stringify(value));
  return file;
}

const sending = (command) => async (rig, args) => {
  const { prompt, query, json_schema, ...rest } = args;
  const schema = json_schema && { schema: await saved(rig, json_schema) };
  return run(rig, [command, ...flagsOf({ ...rest, ...schema })], prompt ?? query);
};

const batch = async (rig, args, flags = []) => run(rig, ["batch", await saved(rig, args), ...flags]);

/** The command prints where the answers are. */
async function textBatch(rig, args) {
  const paths = (await batch(rig, args)).text.trim().split("\n");
  return { text: (await Promise.all(paths.map((path) => readFile(path, "utf8")))).join("\n") };
}

const TOOL_COMMANDS = {
  chat: sending("ask"),
  gpt_search: sending("ask"),
  consensus: sending("consensus"),
  deep_research: sending("research"),
  gpt_image_gen: sending("image"),
  gpt_search_batch: textBatch,
  provider_prompt_batch: textBatch,
  gpt_image_gen_batch: (rig, args) => batch(rig, args, ["--images"]),
  check_status: (rig, { continuation_id = [], full_history }) =>
    run(rig, [full_history ? "read" : "jobs", continuation_id].flat()),
  find_chats: (rig, { query }) => run(rig, ["find", query]),
  cancel_job: (rig, { continuation_id }) => run(rig, ["jobs", continuation_id, "--cancel"]),
  get_usage_report: (rig, args) => run(rig, ["usage", ...flagsOf(args)]),
};

/** No tool does these. */
const COMMANDS_ALONE = {
  sheet: (rig, { file, ...rest }) => run(rig, ["batch", file, ...flagsOf(rest)]),
  models: (rig, { site }) => run(rig, ["models", site]),
};

const COMMANDS = { ...TOOL_COMMANDS, ...COMMANDS_ALONE };

export const isTool = (name) => !(name in COMMANDS_ALONE);

export const hasCommand = (tool) => tool in COMMANDS;

export const commandCaller = (rig) => (tool, args) => COMMANDS[tool](rig, args);
