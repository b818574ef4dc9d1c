// A gpt-tools binary with a temporary home and working folder, which can reach nothing but the stand-ins.

import { execFile } from "node:child_process";
import { mkdir, mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { BINARY } from "./built.js";
import { Child } from "./child.js";
import { startStandins } from "./standins.js";

/** As in tests/e2e/harness: nothing but loopback resolves, and the browser asks nothing of its maker. */
const BROWSER_ARGS = [
  "--disable-background-networking --disable-component-update --disable-sync --disable-gpu",
  "--password-store=basic --use-mock-keychain",
  "'--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost'",
].join(" ");

export class Rig {
  #root;
  #standins;
  #httpServers = [];

  /** `fronts` is as in `startStandins`; `variables` override the rig's own settings. */
  static async start({ binary = BINARY, fronts, variables } = {}) {
    const standins = await startStandins(fronts);
    const root = await realpath(await mkdtemp(join(tmpdir(), "gpt-tools-")));
    const rig = new Rig(resolve(binary), root, standins, variables);
    await mkdir(rig.work);
    return rig;
  }

  constructor(binary, root, standins, variables) {
    this.#root = root;
    this.#standins = standins;
    this.binary = binary;
    this.chatgpt = standins.chatgpt;
    this.claude = standins.claude;
    this.work = join(root, "work");
    this.env = {
      ...withoutUserSettings(process.env),
      GPT_TOOLS_BROWSER_ARGS: BROWSER_ARGS,
      GPT_TOOLS_SEND_GAP_MS: "0",
      GPT_TOOLS_TIMEOUT_MS: "80000",
      // An interrupted script leaves no owner behind for long.
      GPT_TOOLS_IDLE_MS: "60000",
      ...variables,
      GPT_TOOLS_HOME: join(root, "home"),
      GPT_TOOLS_CHATGPT_URL: this.chatgpt.url,
      GPT_TOOLS_CLAUDE_URL: this.claude.url,
    };
  }

  /** What an MCP client needs to start the server over stdio. */
  stdio() {
    return { command: this.binary, env: this.env, cwd: this.work };
  }

  /** Starts the HTTP server on a free port, and says where an MCP client finds it. */
  async http() {
    const options = { env: this.env, cwd: this.work, reportsOn: "stderr" };
    const server = await Child.start(this.binary, ["--transport", "http", "--port", "0"], options);
    this.#httpServers.push(server);
    const line = await server.readLine();
    const url = line.match(/http:\S+\/mcp/)?.[0];
    if (!url) throw new Error(`The HTTP server did not start: ${line}`);
    return { url, stop: () => server.terminate() };
  }

  async stop() {
    try {
      await Promise.all(this.#httpServers.map((server) => server.terminate()));
      await promisify(execFile)(this.binary, ["stop"], { env: this.env });
    } finally {
      await this.#standins.stop();
      // The browser's helper processes can outlive it by a moment.
      await rm(this.#root, { recursive: true, force: true, maxRetries: 10 });
    }
  }
}

export async function withRig(options, use) {
  const rig = await Rig.start(options);
  try {
    return await use(rig);
  } finally {
    await rig.stop();
  }
}

function withoutUserSettings(env) {
  const isKept = ([name]) => !name.startsWith("GPT_TOOLS_") || name === "GPT_TOOLS_BROWSER";
  return Object.fromEntries(Object.entries(env).filter(isKept));
}
