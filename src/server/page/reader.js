// One call, opened: its state, what to do about it, and each of its prompts.

/** @import {Job, OpenCall} from "./types.js" */
import { adviceFor } from "./advice.js";
import { h, redrawing } from "./dom.js";
import { jobView } from "./job.js";
import {
  absenceView,
  cancelButton,
  factsView,
  isCancellable,
  jobName,
  siteTitle,
  stateView,
  when,
  withCommands,
} from "./parts.js";
import { fetched, snapshot } from "./server.js";

const MINUTE_MS = 60_000;

/** The prompts of batches that are open. @type {Set<string>} */
const opened = new Set();
let lastId = "";

/** @param {string} id A call's, or that of one of its jobs. */
export function readerView(id) {
  if (id !== lastId) opened.add((lastId = id));
  const { revision, working } = snapshot();
  const steps = working.filter((job) => job.id.split("-")[0] === id.split("-")[0]).map((job) => job.step);
  // Whether a repeat would join the call changes with time alone.
  const stamp = [revision, steps, Math.floor(Date.now() / MINUTE_MS)].join();
  /** @type {{value?: OpenCall, error?: Error}} */
  const { value: call, error } = fetched(`/status/calls/${id}`, stamp);
  if (!call) return absenceView(error);
  const [first] = call.jobs;
  const body =
    call.jobs.length === 1
      ? [adviceView(first, call), jobView(first)]
      : [
          batchAdviceView(call),
          h(
            "ol.items",
            {},
            call.jobs.map((job, at) => itemView(job, at + 1, call, job.id === id)),
          ),
        ];
  return h("article", { key: id }, headView(call), body);
}

/** @param {OpenCall} call */
function headView(call) {
  const isBatch = call.jobs.length > 1;
  const canCancel = call.jobs.some((job) => isCancellable(job.phase));
  const isWaitingForCaller = !call.is_collected && !canCancel && Boolean(call.tally.answered);
  return h(
    "header.head",
    {},
    h("h2", {}, stateView(call), !isBatch && call.jobs[0].step && h("span.quiet", {}, call.jobs[0].step)),
    h("div.action", {}, canCancel && cancelButton(call.id, isBatch ? "Cancel the rest" : "Cancel")),
    call.counts && h("p.counts", {}, `${call.jobs.length} prompts: ${call.counts}`),
    factsView(
      call.sites.map(siteTitle).join(", "),
      call.tool,
      when(call.created),
      call.id,
      isWaitingForCaller && "not collected by its caller yet",
    ),
    h("div.path.quiet.small", { title: "The folder that it was asked from" }, call.directory),
  );
}

/** @param {Job} job @param {OpenCall} call */
function adviceView(job, call) {
  const advice = adviceFor(job, call, false);
  return advice && h("p.box", {}, withCommands(advice));
}

/** One line for each phase that there is something to say of. @param {OpenCall} call */
function batchAdviceView(call) {
  const lines = [...Map.groupBy(call.jobs, (job) => job.phase)].map(([phase, [job, ...others]]) => {
    const advice = adviceFor(job, call, true);
    return (
      advice && h("p", { key: phase }, h("b", {}, `${others.length + 1} ${job.state}.`), " ", withCommands(advice))
    );
  });
  return lines.some(Boolean) && h("div.box", {}, lines);
}

/** @param {Job} job @param {number} number @param {OpenCall} call @param {boolean} isAskedFor */
function itemView(job, number, call, isAskedFor) {
  const isOpen = opened.has(job.id);
  const toggle = redrawing(() => opened.delete(job.id) || opened.add(job.id));
  const label = job.subject && job.label !== `request_${number}` && job.label;
  const summary = h(
    "button.line",
    { "aria-expanded": String(isOpen), onclick: toggle },
    h("span.subject", {}, jobName(job)),
    factsView(stateView(job), siteTitle(job.site), label, job.step),
  );
  const cancel = isCancellable(job.phase) && h("p", {}, cancelButton(job.id, "Cancel this prompt"));
  const appeared = isAskedFor && ((/** @type {Element} */ item) => item.scrollIntoView({ block: "nearest" }));
  return h(
    "li.item",
    { key: job.id, appeared },
    summary,
    isOpen && h("div.opened", {}, cancel, adviceView(job, call), jobView(job)),
  );
}
