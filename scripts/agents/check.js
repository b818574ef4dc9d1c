// Has each agent on PATH call gpt-tools after `setup`, as a mock model tells it to. The stand-in sites answer.
// Arguments: a folder for each agent's requests to the model, then the names of the agents to run.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { withRig } from "../rig/rig.js";
import { claudeCode } from "./claude-code.js";
import { codex } from "./codex.js";
import { startMockModel } from "./mock-model.js";

const AGENTS = [claudeCode, codex];
const PATIENCE_MS = 240_000;
const CLOSING = "The mock model is done.";
const SEARCH = { tool: "gpt_search", args: { query: "When is high tide?" } };
const PICTURE = { tool: "gpt_image_gen", args: { prompt: "A lighthouse", filename_prefix: "lighthouse" } };
const IMAGES = { width: 256, height: 192, noisy: true };
/** All that an agent gets of the caller's environment, so that it finds none of their keys or settings. */
const PASSED = ["PATH", "DISPLAY", "XAUTHORITY", "XDG_SESSION_TYPE", "TMPDIR"];

const [requestsFolder, ...chosen] = process.argv.slice(2);

async function run(program, args, options) {
  const running = promisify(execFile)(program, args, { ...options, timeout: PATIENCE_MS });
  running.child.stdin.end();
  return (await running).stdout;
}

/** Gives the environment of a user who has just run `setup`. Agents pass on few variables, so settings go in the file. */
async function setUpUser(rig, agent) {
  const user = { HOME: join(rig.work, "user") };
  for (const name of PASSED) if (process.env[name]) user[name] = process.env[name];
  const { GPT_TOOLS_HOME, GPT_TOOLS_BROWSER, GPT_TOOLS_BROWSER_ARGS } = rig.env;
  await Promise.all([mkdir(user.HOME), mkdir(GPT_TOOLS_HOME, { mode: 0o700 })]);
  const settings = { chatgpt_url: rig.chatgpt.url, claude_url: rig.claude.url, send_gap_ms: 0, idle_ms: 60_000 };
  await writeFile(join(GPT_TOOLS_HOME, "config.json5"), JSON.stringify(settings));
  const args = ["setup", "--yes", "--no-sign-in", "--approve-codex", "--clients", agent.name];
  await run(rig.binary, args, { env: { ...user, GPT_TOOLS_HOME, GPT_TOOLS_BROWSER, GPT_TOOLS_BROWSER_ARGS } });
  return user;
}

/** Gives what the agent sent to the model. */
async function converse(rig, agent, user) {
  const model = await startMockModel(agent.modelPath, (request) => agent.play(request, [SEARCH, PICTURE], CLOSING));
  try {
    const { program, args, env } = agent.command(model.url, "Look up the tide, and draw a lighthouse.");
    assert.equal((await run(program, args, { env: { ...user, ...env }, cwd: rig.work })).trim(), CLOSING);
    return model.requests;
  } finally {
    model.stop();
    await writeFile(join(requestsFolder, `${agent.name}.json`), JSON.stringify(model.requests, null, 2));
  }
}

async function check(t, rig, agent) {
  const answer = `At ${randomUUID()}.`;
  await rig.chatgpt.script(SEARCH.args.query, { text: answer });
  await rig.chatgpt.script(PICTURE.args.prompt, { images: IMAGES });
  const requests = await converse(rig, agent, await setUpUser(rig, agent));
  const [opening, last] = [agent.shownText(requests[0]), requests.at(-1)];

  await t.test("the model is shown the server's instructions and the skill", () => {
    assert.match(opening, /^(## gpt-tools\n|- mcp__gpt_tools: ).*ChatGPT/m);
    assert.match(opening, agent.skillEntry);
  });
  await t.test("each prompt reaches the site once", async () => {
    const prompts = (await rig.chatgpt.received()).sends.map((send) => send.prompt.split("\n").at(-1));
    assert.deepEqual(prompts, [SEARCH.args.query, PICTURE.args.prompt]);
  });
  await t.test("the answer and its id reach the model", () => {
    const { text } = agent.resultOf(last, SEARCH.tool);
    assert.ok(text.includes(answer) && text.includes("continuation_id: "), text);
  });
  await t.test("the image is saved in the agent's folder, and the model sees it", async () => {
    const file = join(rig.work, "generated/lighthouse.png");
    const { text, images } = agent.resultOf(last, PICTURE.tool);
    assert.ok(text.includes(file) && images === 1, `${images} image(s), and: ${text}`);
    assert.ok((await rig.chatgpt.png(IMAGES)).equals(await readFile(file)));
  });
}

for (const name of chosen.length ? chosen : AGENTS.map((agent) => agent.name)) {
  const agent = AGENTS.find((known) => known.name === name);
  assert.ok(agent, `Unknown agent "${name}". The agents are: ${AGENTS.map((known) => known.name).join(", ")}.`);
  test(name, (t) => withRig({}, (rig) => check(t, rig, agent)));
}
