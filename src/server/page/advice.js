// What a job's state means to the person, and what they can do about it now.

/** @import {Failure, Job, OpenCall} from "./types.js" */
import { siteOf, when } from "./parts.js";
import { snapshot } from "./server.js";

/**
 * Backticks mark a command.
 * @param {Job} job
 * @param {OpenCall} call
 * @param {boolean} isForBatch It stands above a batch, for all of its jobs that are in this one's phase.
 * @returns {?string | false}
 */
export function adviceFor(job, call, isForBatch) {
  const site = siteOf(job.site);
  const again = call.is_joinable ? "repeat the same call or command, which sends only what is missing" : "ask again";
  switch (job.phase) {
    case "held_back":
      return `The caller left first, as happens on Ctrl-C, so this was not sent. To go on, ${again}. Otherwise cancel.`;
    case "awaits_person":
      return `Nothing more happens until you have done what ${site?.title} asks, above.`;
    case "awaits_limit":
      return job.until && `The limit ends at ${when(job.until)}. You need do nothing.`;
    // A job's own error has the same steps.
    case "unsaved":
      return (
        isForBatch &&
        `Open a prompt below for the cause. Once it is mended, \`gpt-tools jobs ${call.id}\` writes the files.`
      );
    case "unfetched":
      return (
        isForBatch &&
        `Run \`gpt-tools jobs ${call.id} --wait\` to fetch what ${site?.title} still has. That sends nothing.`
      );
    case "cancelled":
      return `If that was a mistake, ${again}.`;
    case "skipped":
      return "The output was already there, so nothing was sent.";
    case "failed":
      return isForBatch && "Open a prompt below to see why.";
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
    const next = site?.signed_in
      ? "It has been signed in since, so ask again."
      : `Run \`gpt-tools login ${job.site}\`, then ask again.`;
    return `${site?.title} was signed out. ${next}`;
  }
  const limits = snapshot().limits.filter((limit) => limit.site === job.site);
  if (code === "rate_limited" && retry_at) {
    const isOver = new Date(retry_at) <= new Date() || limits.length === 0;
    const next = isOver ? "That has ended, so ask again." : `Ask again after ${when(retry_at)}.`;
    return `${site?.title} had reached a limit. ${next}`;
  }
  if (code === "account_warning" && limits.every((limit) => limit.until)) {
    return `${site?.title} had warned about the account. You have resumed it since, so ask again.`;
  }
  return null;
}
