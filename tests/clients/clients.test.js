// Each official client, over each transport, on each front end. A pair of sites shares one home, and so one browser.

import { test } from "node:test";
import { withRig } from "../../scripts/rig/rig.js";
import { connectTypeScript, withClient } from "../../scripts/rig/typescript-client.js";
import { connectPython } from "./python-client.js";
import { repeatAfterTimeoutSendsOnce } from "./timeout.js";
import { TOOL_CHECKS, twelveShareThreePages } from "./tools.js";

const CLIENTS = { TypeScript: connectTypeScript, Python: connectPython };

/** The long batch takes one transport a pair, which still gives it every client on every transport. */
const PAIRS = [
  { fronts: { chatgpt: "shell", claude: "merged" }, twelveOver: "stdio" },
  { fronts: { chatgpt: "classic", claude: "classic" }, twelveOver: "http" },
];

async function checkConnection(t, rig, client, tag, checks) {
  t.after(() => client.close());
  for (const [name, check] of Object.entries(checks)) await t.test(name, () => check(rig, client, tag));
}

for (const { fronts, twelveOver } of PAIRS) {
  test(`ChatGPT ${fronts.chatgpt} and Claude ${fronts.claude}`, (t) =>
    withRig({ fronts }, async (rig) => {
      const servers = { stdio: rig.stdio(), http: await rig.http() };
      for (const [language, connect] of Object.entries(CLIENTS)) {
        for (const [transport, server] of Object.entries(servers)) {
          const checks = { ...TOOL_CHECKS };
          if (transport === twelveOver) checks["twelve prompts share three pages"] = twelveShareThreePages;
          await t.test(`${language} over ${transport}`, async (t) =>
            checkConnection(t, rig, await connect(server), `${language}-${transport}`, checks),
          );
        }
      }
      await t.test("a call that times out over http and is repeated sends its prompt once", (t) =>
        withClient(servers.http, (client) => repeatAfterTimeoutSendsOnce(rig, client, t.mock)),
      );
    }));
}
