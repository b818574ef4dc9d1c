// A rig whose stand-ins keep the benchmark's timing.

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { withRig } from "../rig/rig.js";
import { BINARY } from "./options.js";

export const PAGE_MS = 800;
export const REPLY_MS = 2_000;
export const PROJECT = "Benchmarks";

/** A stand-in setup whose pages are alive as soon as they load. */
export const INSTANT = { hydrate_ms: 0 };

/** A site that `fronts` leaves out has its newest front end. */
export function withStage({ fronts = [], setup, variables }, use) {
  const layouts = Object.fromEntries(fronts.map(({ site, layout }) => [site, layout]));
  return withRig({ binary: BINARY, fronts: layouts, variables }, async (rig) => {
    const changes = { hydrate_ms: PAGE_MS, projects: [{ name: PROJECT }], ...setup };
    for (const site of [rig.chatgpt, rig.claude]) await site.setUp(changes);
    return use(rig);
  });
}

/** Ends the owner and its browser, and keeps the home. */
export const stopOwner = (rig) => promisify(execFile)(rig.binary, ["stop"], { env: rig.env });
