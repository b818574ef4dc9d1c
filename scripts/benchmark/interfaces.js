// The four ways in. Each lends `use` a function that calls a tool, and gives the `text` and the `id` of its result.

import { CALL_TIMEOUT_MS, withClient } from "../rig/typescript-client.js";
import { commandCaller, hasCommand, isTool } from "./command-line.js";

export const mcpCaller = (client) => async (tool, args) => {
  const { content, isError, _meta } = await client.call(tool, args);
  const text = content.flatMap((block) => block.text ?? []).join("\n");
  if (isError) throw new Error(text);
  return { text, id: _meta?.continuation_id };
};

export const overMcp = (server, use) => withClient(server, (client) => use(mcpCaller(client)));

export const overStdio = (rig, use) => overMcp(rig.stdio(), use);

export async function fetchOk(url, request) {
  const response = await fetch(url, { ...request, signal: AbortSignal.timeout(CALL_TIMEOUT_MS) });
  if (!response.ok) throw new Error(`HTTP ${response.status} ${await response.text()}`);
  return response;
}

async function overPlainHttp(rig, use) {
  const { url } = await rig.http();
  return use(async (tool, args) => {
    const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(args) };
    const reply = await (await fetchOk(new URL(`/v1/tools/${tool}`, url), request)).json();
    const texts = [reply, ...(reply.items ?? [])].flatMap(({ text, files }) => [text ?? [], files ?? []].flat());
    return { text: texts.join("\n"), id: reply.continuation_id };
  });
}

export const STDIO = { name: "Stdio", open: overStdio, offers: isTool };
export const COMMAND_LINE = { name: "Command line", open: (rig, use) => use(commandCaller(rig)), offers: hasCommand };

export const INTERFACES = [
  STDIO,
  { name: "MCP over HTTP", open: async (rig, use) => overMcp(await rig.http(), use), offers: isTool },
  { name: "Plain HTTP", open: overPlainHttp, offers: isTool },
  COMMAND_LINE,
];

/** Lends `use` these interfaces, all open at once and each with its `call`. */
export function overEach(rig, [first, ...rest], use) {
  if (!first) return use([]);
  return first.open(rig, (call) => overEach(rig, rest, (others) => use([{ ...first, call }, ...others])));
}
