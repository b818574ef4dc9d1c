// What a job's state means to the person, and what they can do about it now.

/** @import {Failure, Job, OpenCall} from "./types.js" */
import { siteOf, when } from "./parts.js";
import { snapshot } from "./server.js";

/**
 * Backticks mark a command.
 * @param {Job} job
 * @param {OpenCall} call
 * @param {string} id What a command is to name: the job, or its whole call.
 * @returns {?string}
 */
export function adviceFor(job, call, id) {
  const [site, isOne] = [siteOf(job.site), id === job.id];
  const [it, was] = isOne ? ["it", "was"] : ["they", "were"];
  const again = call.is_joinable ? "repeat the same call or command, which sends only what is missing" : "ask again";
  switch (job.phase) {
    case "held_back":
      return `The caller left before ${it} ${was} sent, as happens on Ctrl-C. To go on, ${again}. Otherwise cancel.`;
    case "awaits_person":
      return `Nothing more happens until you have done what ${site?.title} asks, above.`;
    case "awaits_limit":
      return job.until && `The limit ends at ${when(job.until)}. You need do nothing.`;
    case "unsaved":
      return `The answer is kept, but its file could not be written. Mend the cause, then run \`gpt-tools jobs ${id}\` to write it.`;
    case "unfetched":
      return `The answer may still be at ${site?.title}. Run \`gpt-tools jobs ${id}\` to fetch it; that sends nothing.`;
    case "cancelled":
      return `If ${it} ${was} cancelled by mistake, ${again}.`;
    case "skipped":
      return "The output was already there, so nothing was sent.";
    case "failed":
      return isOne ? null : "Open a prompt below to see why.";
    default:
      return null;
  }
}

/**
 * For the failures whose own message can stop being true.
 * @param {Job} job
 * @param {Failure} failure
 * @returns {?string}
 */
export function presentCause(job, { code, retry_at }) {
  const site = siteOf(job.site);
  if (code === "signed_out") {
    const next = site?.signed_in ? "It has been signed in since, so ask again." : `Run \`gpt-tools login ${job.site}\`, then ask again.`;
    return `${site?.title} was signed out. ${next}`;
  }
  const limits = snapshot().limits.filter((limit) => limit.site === job.site);
  if (code === "rate_limited" && retry_at) {
    const isOver = new Date(retry_at) <= new Date() || limits.length === 0;
    return `${site?.title} had reached a limit. ${isOver ? "That has ended, so ask again." : `Ask again after ${when(retry_at)}.`}`;
  }
  if (code === "account_warning" && limits.every((limit) => limit.until)) {
    return `${site?.title} had warned about the account. You have resumed it since, so ask again.`;
  }
  return null;
}
