// Prints the quiz for a model that knows nothing else of gpt-tools, or marks the answers in the file that is named.

import { readFile } from "node:fs/promises";
import { withRig } from "../rig/rig.js";
import { withClient } from "../rig/typescript-client.js";
import { TASKS } from "./tasks.js";

const [answersFile] = process.argv.slice(2);
const { instructions, definitions } = await withRig({}, (rig) => withClient(rig.stdio(), (client) => client));

if (answersFile) {
  const answers = JSON.parse(await readFile(answersFile, "utf8"));
  const wrong = [...TASKS.keys()].filter((at) => !isRight(TASKS[at], answers[at]));
  for (const at of wrong) console.log(`${at + 1}. ${TASKS[at].words}\n   ${JSON.stringify(answers[at])}`);
  console.log(`${TASKS.length - wrong.length} of ${TASKS.length} are right.`);
  process.exitCode = wrong.length ? 1 : 0;
} else {
  console.log(`You are a coding agent with tools for files and a shell, and with this MCP server.

Its instructions:
${instructions}

Its tools:
${definitions.map((tool) => JSON.stringify(tool)).join("\n")}

Each line below is from a different user. For each, give the first call that you would make to this server, as
{"tool": ..., "arguments": {...}}, or {"tool": null} if you would make none. Answer with one JSON list, in order.

${TASKS.map((task, at) => `${at + 1}. ${task.words}`).join("\n")}`);
}

function isRight(task, { tool, arguments: given = {} } = {}) {
  const schema = definitions.find((definition) => definition.name === tool)?.inputSchema;
  const isWellFormed =
    Object.keys(given).every((name) => schema?.properties[name]) && (schema?.required ?? []).every((name) => name in given);
  const fits = ([name, pattern]) => pattern.test(JSON.stringify(given[name] ?? null));
  return isWellFormed && task.right.some((call) => call.tool === tool && Object.entries(call.patterns).every(fits));
}
