// The requests that pages and scripts repeat, as exchanges with a caller of their own.

import { lookup } from "./exchanges.js";
import { fetchOk } from "./interfaces.js";

/** `id` is that of the newest job. */
export const polls = (id) => ({
  "The status page's poll": lookup("/status/state", {}, "chatgpt"),
  "The status page's list of calls": lookup("/status/calls", {}, id),
  "`GET /v1/health`": lookup("/v1/health", {}, "chatgpt"),
});

/** The server ends afterwards, so that it counts in no later reading of memory. */
export async function overGet(rig, use) {
  const { url, stop } = await rig.http();
  return use(async (path) => ({ text: await (await fetchOk(new URL(path, url))).text() })).finally(stop);
}
