// The list of calls, newest first, and the search of their prompts and answers.

/** @import {Call, Match, Page} from "./types.js" */
import { h, redraw } from "./dom.js";
import { Pager, absenceView, factsView, siteTitle, stateView, subjectOf, when } from "./parts.js";
import { fetched, snapshot } from "./server.js";

const TYPING_PAUSE_MS = 200;
const JOB_ID = /^[0-9a-f]{12}(-\d+)?$/;

const [callPages, matchPages] = [new Pager(), new Pager()];
let query = "";
let typingTimer = 0;
let hasListedAny = false;

/** @returns {{value?: Page<Call>, error?: Error}} */
const listedCalls = () => fetched(`/status/calls?${callPages.query()}`, snapshot().revision);

/** `undefined` until the server has told. */
export function hasCalls() {
  if (hasListedAny) return true;
  const { value, error } = listedCalls();
  hasListedAny = Boolean(value?.items.length);
  return error ? true : value && hasListedAny;
}

/** @param {string} openId The call or the job that is being read, if any. */
export function callsView(openId) {
  const oninput = (/** @type {Event} */ event) => {
    clearTimeout(typingTimer);
    typingTimer = setTimeout(() => {
      query = /** @type {HTMLInputElement} */ (event.target).value.trim();
      matchPages.places = [];
      redraw();
    }, TYPING_PAUSE_MS);
  };
  const words = "Search prompts and answers";
  const appeared = (/** @type {HTMLInputElement} */ box) => (box.value = query);
  const box = h("input", { type: "search", placeholder: words, "aria-label": words, oninput, appeared });
  const isSearching = /[\p{L}\p{N}]/u.test(query);
  return h(
    "section.calls",
    { tabindex: -1, "aria-label": "Calls" },
    box,
    isSearching ? matchesView(openId) : listView(openId),
  );
}

/** @param {string} openId */
function listView(openId) {
  const { value: page, error } = listedCalls();
  if (!page) return [absenceView(error)];
  const line = (/** @type {Call} */ call) =>
    lineView(call.id, openId.startsWith(call.id), subjectOf(call), [
      factsView(stateView(call), call.sites.map(siteTitle).join(", "), when(call.created)),
      call.counts && h("div.quiet.small", {}, call.counts),
    ]);
  return [
    page.items.length ? h("ul.rows", {}, page.items.map(line)) : h("p.quiet", {}, "No calls yet."),
    callPages.view(page.next, "calls"),
  ];
}

/** @param {string} openId */
function matchesView(openId) {
  if (JOB_ID.test(query)) return [h("ul.rows", {}, lineView(query, openId === query, `Open ${query}`, []))];
  /** @type {{value?: Page<Match>, error?: Error}} */
  const { value: page, error } = fetched(`/status/matches?${matchPages.query({ query })}`, snapshot().revision);
  if (!page) return [absenceView(error)];
  const line = (/** @type {Match} */ { continuation_id: id, title, snippet, site, date }) =>
    lineView(id, openId === id, subjectOf({ subject: title, is_temporary: false }), [
      h("div.snippet.small", {}, snippet),
      factsView(siteTitle(site), date && when(date)),
    ]);
  const nothing = "No prompt or answer has all of these words. A part of a word is not found.";
  return [
    page.items.length ? h("ul.rows", {}, page.items.map(line)) : h("p.quiet", { role: "status" }, nothing),
    matchPages.view(page.next, "matches"),
  ];
}

/** @param {string} id @param {boolean} isOpen @param {string} subject @param {import("./dom.js").Child[]} about */
function lineView(id, isOpen, subject, about) {
  const attributes = { href: `#/calls/${id}`, "aria-current": isOpen };
  return h("li", { key: id }, h("a.line", attributes, h("div.subject", {}, subject), about));
}
