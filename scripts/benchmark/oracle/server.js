// Oracle's browser module as an MCP tool of the same shape as ours, with every optional step left out.

import { join } from "node:path";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const [folder, url, port] = process.argv.slice(2);
const { runBrowserMode } = await import(join(folder, "dist/src/browserMode.js"));

const usual = {
  url,
  remoteChrome: { host: "127.0.0.1", port: Number(port) },
  modelStrategy: "ignore",
  archiveConversations: "never",
  // Its own limits are minutes long. They matter only when it fails.
  timeoutMs: 30_000,
  inputTimeoutMs: 15_000,
};

const server = new Server({ name: "oracle", version: "1" }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, () => ({
  tools: [{ name: "chat", inputSchema: { type: "object" } }],
}));
server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
  const { prompt, model, followUp } = params.arguments;
  const desiredModel = model?.split(":")[1];
  const choice = desiredModel && { desiredModel, modelStrategy: "select" };
  const config = { ...usual, ...choice };
  const followUpPrompts = followUp ? [followUp] : [];
  const lines = [];
  const log = (line) => lines.push(line);
  const { answerMarkdown } = await runBrowserMode({ prompt, followUpPrompts, config, log }).catch((error) => {
    throw new Error(`${error.message}. Its log ends: ${lines.slice(-8).join(" / ")}`);
  });
  // An answer that came only after a step timed out would make oracle look slower than it is.
  const setback = lines.find((line) => /fallback status|automation failure/.test(line));
  if (setback) throw new Error(`Oracle lost time on the stand-in: ${setback}`);
  return { content: [{ type: "text", text: answerMarkdown }] };
});
await server.connect(new StdioServerTransport());
