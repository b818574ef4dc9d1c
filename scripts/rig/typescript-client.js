// The official TypeScript MCP client.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

/** Longer than a rig lets a turn take, so that the server's own error is the one that is seen. */
export const CALL_TIMEOUT_MS = 180_000;

/** `server` comes from a rig's `stdio()` or `http()`. */
export async function connectTypeScript(server) {
  const client = new Client({ name: "script", version: "1" });
  await client.connect(
    server.url ? new StreamableHTTPClientTransport(new URL(server.url)) : new StdioClientTransport(server),
  );
  const definitions = (await client.listTools()).tools;
  return {
    instructions: client.getInstructions(),
    definitions,
    tools: definitions.map((tool) => tool.name),
    call: (name, args, onprogress) =>
      client.callTool({ name, arguments: args }, undefined, { onprogress, timeout: CALL_TIMEOUT_MS }),
    close: () => client.close(),
  };
}

export async function withClient(server, use) {
  const client = await connectTypeScript(server);
  try {
    return await use(client);
  } finally {
    await client.close();
  }
}
