// What the page knows of the server: a small poll, and details that are fetched only while something shows them.

/** @import {Snapshot} from "./types.js" */
import { redraw } from "./dom.js";

const POLL_MS = 1500;
/** A server that takes longer is said not to answer. Its answer is still taken if it comes. */
const LATE_AFTER_MS = 3000;
/** Long enough for the server to find, and say, that its background process is stuck. */
const GIVE_UP_AFTER_MS = 40_000;

/** The server cannot be reached, as opposed to one that refuses. */
export class Silence extends Error {
  message = "gpt-tools does not answer.";
}

export const server = {
  /** @type {?Snapshot} */
  snapshot: null,
  /** When the snapshot was taken. */
  heardAt: new Date(),
  /** Why the snapshot is not current. @type {?Error} */
  trouble: null,
};

/** @typedef {{value?: any, error?: Error, stamp?: string, isLoading: boolean, isShown: boolean}} Detail */
/** By path. @type {Map<string, Detail>} */
const details = new Map();
let endPause = () => {};
let isPollDue = false;

/** Only for what is drawn after the first poll. */
export const snapshot = () => /** @type {Snapshot} */ (server.snapshot);

/** @param {string} path */
export async function ask(path, method = "GET", patienceMs = GIVE_UP_AFTER_MS) {
  let response, text;
  try {
    response = await fetch(path, { method, signal: AbortSignal.timeout(patienceMs) });
    text = await response.text();
  } catch {
    throw new Silence();
  }
  if (response.ok) return JSON.parse(text);
  throw new Error(response.headers.get("content-type") === "application/json" ? JSON.parse(text).error.message : text);
}

/**
 * What was last fetched from `path`. It is fetched again, and the page redrawn, whenever `stamp` changes.
 * @param {string} path
 * @param {string} stamp
 * @returns {{value?: any, error?: Error}}
 */
export function fetched(path, stamp) {
  const detail = details.get(path) ?? { isLoading: false, isShown: true };
  details.set(path, Object.assign(detail, { isShown: true }));
  if (detail.stamp !== stamp && !detail.isLoading && !server.trouble) load(path, detail, stamp);
  return detail;
}

/** @param {string} path @param {Detail} detail @param {string} stamp */
async function load(path, detail, stamp) {
  Object.assign(detail, { stamp, isLoading: true });
  try {
    Object.assign(detail, { value: await ask(path), error: undefined });
  } catch (error) {
    // What was being read stays while the server is away.
    Object.assign(detail, { error, value: error instanceof Silence ? detail.value : undefined });
  }
  detail.isLoading = false;
  redraw();
}

/** Drops the details that nothing has asked for since it was last called. */
export function forgetUnshown() {
  for (const [path, detail] of details) {
    if (!detail.isShown) details.delete(path);
    detail.isShown = false;
  }
}

export function pollNow() {
  isPollDue = true;
  endPause();
}

export async function keepPolling() {
  document.addEventListener("visibilitychange", pollNow);
  for (;;) {
    isPollDue = false;
    if (!document.hidden) await poll();
    if (isPollDue) continue;
    await new Promise((wake) => setTimeout((endPause = () => wake(null)), POLL_MS));
  }
}

async function poll() {
  const late = setTimeout(() => {
    server.trouble ??= new Silence();
    redraw();
  }, LATE_AFTER_MS);
  try {
    const taken = await ask("/status/state");
    // These scripts are those of the version that served them.
    if (server.snapshot && server.snapshot.version !== taken.version) location.reload();
    Object.assign(server, { snapshot: taken, heardAt: new Date(), trouble: null });
    for (const detail of details.values()) if (detail.error) detail.stamp = undefined;
  } catch (error) {
    server.trouble = /** @type {Error} */ (error);
  }
  clearTimeout(late);
  redraw();
}
