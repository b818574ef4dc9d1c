// Starts the scratch copy of oracle and a browser for it, aimed at a rig's stand-in.

import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Child } from "../../rig/child.js";
import { overMcp } from "../interfaces.js";
import { ORACLE_FOLDER } from "../options.js";

const PACKAGE = join(ORACLE_FOLDER, "node_modules/@steipete/oracle");
const NODE = join(ORACLE_FOLDER, "node_modules/node/bin/node");
const SERVER = fileURLToPath(new URL("server.js", import.meta.url));
const BUILT_IN_ADDRESS = /(?<=^export const CHATGPT_URL = )".*"/m;
/** Oracle types into the textarea that stands there before the page is alive, and its prompt is lost. */
const EDITORS = /(?<=^export const INPUT_SELECTORS = )\[[^]*?\];$/m;
const BEFORE_COPYING = /(?<=^export async function captureAssistantMarkdown\(.*?\) \{).*$/m;

/** The stand-in's Copy button does nothing, and oracle would wait half a minute for it. This makes it copy. */
const WORKING_COPY_BUTTON = `document.onclick = ({ target }) => {
  const turn = target.closest("[data-testid=copy-turn-action-button]")?.closest("section");
  if (turn) navigator.clipboard.writeText(turn.querySelector(".markdown").innerText);
}`;

export function assertOnlyLoopback() {
  assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "Oracle may run only where loopback is the one network.");
}

export const oracleVersion = async () => JSON.parse(await readFile(join(PACKAGE, "package.json"))).version;

async function rewrite(name, place, text) {
  const file = join(PACKAGE, "dist/src/browser", name);
  const source = await readFile(file, "utf8");
  assert.ok(place.test(source), `Oracle's ${name} has changed, so it was not run.`);
  await writeFile(file, source.replace(place, text));
}

function startBrowser(rig, program) {
  const args = [
    `--user-data-dir=${join(rig.work, "profile")}`,
    "--remote-debugging-port=0",
    "--no-first-run",
    "--window-size=1280,900",
    "--disable-background-timer-throttling",
    ...(process.getuid() === 0 ? ["--no-sandbox"] : []),
    "about:blank",
  ];
  // The rig's arguments are quoted for a shell.
  const command = `exec "$0" ${rig.env.GPT_TOOLS_BROWSER_ARGS} "$@"`;
  return Child.start("sh", ["-c", command, program, ...args], { reportsOn: "stderr" });
}

async function debuggingPort(browser) {
  for (;;) {
    const port = (await browser.readLine()).match(/^DevTools listening on ws:\/\/127\.0\.0\.1:(\d+)/)?.[1];
    if (port) return port;
  }
}

export async function overOracle(rig, browserProgram, use) {
  await rewrite("constants.js", BUILT_IN_ADDRESS, JSON.stringify(rig.chatgpt.url));
  await rewrite("constants.js", EDITORS, '["#prompt-textarea"];');
  const mendButton = ` await Runtime.evaluate(${JSON.stringify({ expression: WORKING_COPY_BUTTON })});`;
  await rewrite("actions/assistantResponse.js", BEFORE_COPYING, mendButton);
  const browser = await startBrowser(rig, browserProgram);
  try {
    const args = [SERVER, PACKAGE, rig.chatgpt.url, await debuggingPort(browser)];
    // A home of its own keeps it from the user's settings and sign-ins.
    return await overMcp({ command: NODE, args, env: { HOME: rig.work }, cwd: rig.work }, use);
  } finally {
    await browser.terminate();
  }
}
