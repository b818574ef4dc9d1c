// The four ways in. Each lends `use` a function that calls a tool and gives the text of its result.

import { execFile } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { CALL_TIMEOUT_MS, withClient } from "../rig/typescript-client.js";

export const mcpCaller = (client) => async (tool, args) => {
  const { content, isError } = await client.call(tool, args);
  const text = content.flatMap((block) => block.text ?? []).join("\n");
  if (isError) throw new Error(text);
  return text;
};

export const overMcp = (server, use) => withClient(server, (client) => use(mcpCaller(client)));

export const overStdio = (rig, use) => overMcp(rig.stdio(), use);

async function overPlainHttp(rig, use) {
  const { url } = await rig.http();
  return use(async (tool, args) => {
    const response = await fetch(new URL(`/v1/tools/${tool}`, url), {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(args),
      signal: AbortSignal.timeout(CALL_TIMEOUT_MS),
    });
    if (!response.ok) throw new Error(`HTTP ${response.status} ${await response.text()}`);
    const reply = await response.json();
    return [reply, ...(reply.items ?? [])].flatMap(({ text, files }) => [text ?? "", ...files]).join("\n");
  });
}

const COMMANDS = {
  gpt_search: (rig, { query }) => runCommand(rig, ["ask"], query),
  gpt_image_gen: (rig, { prompt }) => runCommand(rig, ["image", prompt]),
  gpt_search_batch: async (rig, args) => {
    await writeFile(join(rig.work, "batch.json"), JSON.stringify(args));
    // The command prints where the answers are.
    const paths = (await runCommand(rig, ["batch", "batch.json"])).trim().split("\n");
    return (await Promise.all(paths.map((path) => readFile(path, "utf8")))).join("\n");
  },
  check_status: (rig) => runCommand(rig, ["jobs"]),
  find_chats: (rig, { query }) => runCommand(rig, ["find", query]),
  deep_research: (rig, { query }) => runCommand(rig, ["research", query]),
  get_usage_report: (rig, { period }) => runCommand(rig, ["usage", "--period", period]),
};

function runCommand(rig, args, input = "") {
  const options = { env: rig.env, cwd: rig.work, maxBuffer: Infinity, timeout: CALL_TIMEOUT_MS };
  return new Promise((resolve, reject) => {
    const child = execFile(rig.binary, args, options, (error, output) => (error ? reject(error) : resolve(output)));
    // A command that refuses its input says why by its exit.
    child.stdin.on("error", () => {}).end(input);
  });
}

export const STDIO = { name: "stdio", open: overStdio };

export const INTERFACES = [
  STDIO,
  { name: "MCP over HTTP", open: async (rig, use) => overMcp(await rig.http(), use) },
  { name: "Plain HTTP", open: overPlainHttp },
  {
    name: "Command line",
    open: (rig, use) => use((tool, args) => COMMANDS[tool](rig, args)),
    onlyTools: Object.keys(COMMANDS),
  },
];
