// A rig whose stand-ins keep the benchmark's timing.

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { withRig } from "../rig/rig.js";
import { BINARY } from "./options.js";

export const PAGE_MS = 800;
export const REPLY_MS = 2_000;

export const SHELL = { name: "ChatGPT, shell", site: "chatgpt", layout: "shell" };
export const CLASSIC = { name: "ChatGPT, classic", site: "chatgpt", layout: "classic" };
export const FRONTS = [
  SHELL,
  CLASSIC,
  { name: "Claude, merged", site: "claude", layout: "merged" },
  { name: "Claude, classic", site: "claude", layout: "classic" },
];

/** A stand-in setup whose pages are alive as soon as they load. */
export const INSTANT = { hydrate_ms: 0 };

export function withStage({ front = SHELL, setup, variables }, use) {
  return withRig({ binary: BINARY, fronts: { [front.site]: front.layout }, variables }, async (rig) => {
    for (const site of [rig.chatgpt, rig.claude]) await setUp(site, { hydrate_ms: PAGE_MS, ...setup });
    return use(rig);
  });
}

/** Ends the owner and its browser, and keeps the home. */
export const stopOwner = (rig) => promisify(execFile)(rig.binary, ["stop"], { env: rig.env });

async function setUp(site, changes) {
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(changes) };
  const response = await fetch(new URL("/_standin/setup", site.url), request);
  if (!response.ok) throw new Error(`The stand-in refused its setup: ${await response.text()}`);
}
