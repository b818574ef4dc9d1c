// The small things that several views use: times, names, links, buttons and the paging of a list.

/** @import {Child} from "./dom.js" */
/** @import {Job, Phase} from "./types.js" */
import { h, redraw, redrawing } from "./dom.js";
import { Silence, ask, pollNow, server, snapshot } from "./server.js";

const REMARK_MS = 5000;
const COPIED_MS = 1500;

/** @type {Record<Phase, string>} */
const TONES = {
  working: "busy",
  researching: "busy",
  queued: "busy",
  awaits_person: "warning",
  awaits_limit: "warning",
  held_back: "warning",
  unfetched: "warning",
  unsaved: "bad",
  failed: "bad",
  cancelled: "quiet",
  skipped: "quiet",
  answered: "good",
};
/** @type {Phase[]} */
const CANCELLABLE = ["working", "researching", "queued", "awaits_person", "awaits_limit", "held_back", "unfetched"];

/** How something that the person just asked for went. It passes by itself. */
export let remark = "";
let remarkTimer = 0;
/** The ids whose cancellation is on its way. @type {Set<string>} */
const cancelling = new Set();
/** @type {?string} */
let justCopied = null;

/** @param {string} words */
export function tell(words) {
  clearTimeout(remarkTimer);
  if (words) remarkTimer = setTimeout(() => tell(""), REMARK_MS);
  remark = words;
  redraw();
}

/** Every time on the page is local, and has a date unless it is today's. @param {string | Date} time */
export function when(time) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], {
    hour: "numeric",
    minute: "2-digit",
    ...(isToday ? {} : { month: "short", day: "numeric" }),
  });
}

/** @param {?string} id */
export const siteOf = (id) => snapshot().sites.find(({ site }) => site === id);

/** @param {?string} id */
export const siteTitle = (id) => siteOf(id)?.title ?? "";

/** @param {Pick<Job, "subject" | "is_temporary" | "label">} named */
export const subjectOf = ({ subject, is_temporary, label }) =>
  subject || (is_temporary ? "Temporary chat" : label || "A prompt that the tool wrote");

/** With its number, if it is one of a batch. Their prompts often start alike. @param {Job} job */
export function jobName(job) {
  const [, number] = job.id.split("-");
  return number ? `${number}. ${subjectOf(job)}` : subjectOf(job);
}

/** @param {Phase} phase */
export const isCancellable = (phase) => CANCELLABLE.includes(phase);

/** @param {{phase: Phase, state: string}} job */
export const stateView = ({ phase, state }) => h(`span.state.${TONES[phase]}`, {}, state);

/** Short facts on a line, which breaks between them. @param {Child[]} facts */
export const factsView = (...facts) =>
  h(
    "div.facts",
    {},
    facts.map((fact) => fact && h("span", {}, fact)),
  );

/** A sentence in which what stands between backticks is a command. @param {string} sentence */
export const withCommands = (sentence) => sentence.split("`").map((part, at) => (at % 2 ? h("code", {}, part) : part));

/**
 * For an address that a site or a model gave. One that could run something, or that leads to this server, stays text.
 * @param {string} address
 * @param {Child[]} label
 */
export function outsideLink(address, ...label) {
  const url = URL.parse(address);
  if (!url || !["http:", "https:", "mailto:"].includes(url.protocol) || url.origin === location.origin) {
    return h("span", {}, label, address && h("span.quiet", {}, ` (${address})`));
  }
  return h("a", { href: url.href, title: url.href, target: "_blank", rel: "noopener noreferrer" }, label);
}

/** @param {string} text @param {string} what */
export function copyButton(text, what) {
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    const mark = (/** @type {?string} */ copied) => {
      justCopied = copied;
      redraw();
    };
    mark(text);
    setTimeout(() => justCopied === text && mark(null), COPIED_MS);
  };
  const onclick = () => copy().catch(() => tell("The browser did not allow copying. Select the text instead."));
  return h("button.copy", { onclick, "aria-label": `Copy ${what}` }, justCopied === text ? "Copied" : "Copy");
}

/** @param {string} id @param {string} label @param {boolean} isOff */
export function cancelButton(id, label, isOff = false) {
  const isInert = isOff || cancelling.has(id) || server.trouble !== null;
  const cancel = async () => {
    cancelling.add(id);
    redraw();
    await ask(`/v1/jobs/${id}`, "DELETE").catch((error) => error instanceof Silence || tell(error.message));
    cancelling.delete(id);
    pollNow();
  };
  // A disabled button would lose the focus.
  return h("button.cancel", { key: id, "aria-disabled": isInert, onclick: isInert ? null : cancel }, label);
}

/** Stands for a detail that has not come. @param {Error} [error] */
export function absenceView(error) {
  if (error && !(error instanceof Silence)) return h("p.box.bad", {}, error.message);
  return h("p.quiet", {}, server.trouble ? "This is shown once gpt-tools answers again." : "Loading…");
}

/** Which page of a list is shown. */
export class Pager {
  /** Where each page after the first began. @type {number[]} */
  places = [];

  /** @param {Record<string, string>} [others] */
  query(others) {
    const from = this.places.at(-1);
    return new URLSearchParams({ ...others, ...(from === undefined ? {} : { from: String(from) }) });
  }

  /** @param {?number} next @param {string} what */
  view(next, what) {
    const button = (/** @type {string} */ label, /** @type {() => unknown} */ turn) => {
      const onclick = (/** @type {Event} */ event) => {
        const list = /** @type {HTMLElement} */ (event.target).closest("section");
        redrawing(turn)(event);
        list?.scrollTo(0, 0);
        list?.focus();
      };
      return h("button", { onclick }, label);
    };
    return h(
      "div.pager",
      {},
      this.places.length > 0 && button(`Newer ${what}`, () => this.places.pop()),
      next !== null && button(`Older ${what}`, () => this.places.push(next)),
    );
  }
}
