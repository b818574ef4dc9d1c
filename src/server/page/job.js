// One prompt and what came of it. The server gives the answer as text within a few fixed kinds of element.

/** @import {Child} from "./dom.js" */
/** @import {Answer, Failure, Image, Job, Markup, Reading} from "./types.js" */
import { presentCause } from "./advice.js";
import { h, redrawing } from "./dom.js";
import { absenceView, copyButton, outsideLink, siteTitle, withCommands } from "./parts.js";
import { fetched } from "./server.js";

/** What is shown of a prompt until the person asks for all of it. */
const PROMPT_OPENING = /^(?:.{0,700}\n?){1,8}/u;
const MOST_OPENING_CHARACTERS = 700;

/** The jobs whose whole prompt is shown. @type {Set<string>} */
const unfolded = new Set();
/** A long answer is described once, so that a poll passes over it. @type {WeakMap<object, Child>} */
const described = new WeakMap();

/** @param {string} id @param {string} stamp @returns {{value?: ?Reading, error?: Error}} */
export const readingOf = (id, stamp) => fetched(`/status/jobs/${id}`, stamp);

/** @param {Job} job */
export function jobView(job) {
  if (job.is_temporary) {
    const cause = job.code && job.phase !== "cancelled" ? ` It failed as \`${job.code}\`.` : "";
    return h(
      "p.box",
      {},
      withCommands(`This is a temporary chat, so only its caller sees the prompt and the answer.${cause}`),
    );
  }
  const { value: reading, error } = readingOf(job.id, `${job.phase} ${job.used}`);
  if (!reading) return absenceView(error);
  const { failure, warnings, answer, chat_url, earlier, later } = reading;
  return h(
    "div.job",
    {},
    h(
      "nav.links",
      { "aria-label": "This chat" },
      chat_url && outsideLink(chat_url, `Open the chat in ${siteTitle(job.site)}`),
      earlier && h("a", { href: `#/calls/${earlier}` }, "Earlier prompt in this chat"),
      later && h("a", { href: `#/calls/${later}` }, "Next prompt in this chat"),
    ),
    reading.prompt && promptView(job.id, reading),
    failure && job.phase !== "cancelled" && failureView(job, failure),
    warnings.length > 0 &&
      h(
        "div.box.warning",
        {},
        warnings.map((warning) => h("p", {}, h("b", {}, "Warning: "), warning)),
      ),
    answer && answerView(job.id, answer),
  );
}

/** @param {string} id @param {Reading} reading */
export function promptView(id, { prompt, uploads }) {
  const opening = [...(prompt.match(PROMPT_OPENING)?.[0] ?? "")].slice(0, MOST_OPENING_CHARACTERS).join("");
  const isLong = opening.length < prompt.trimEnd().length;
  const isFolded = isLong && !unfolded.has(id);
  const toggle = redrawing(() => (isFolded ? unfolded.add(id) : unfolded.delete(id)));
  const label = isFolded ? `Show all ${prompt.length.toLocaleString()} characters` : "Show less";
  const fold = isLong && h("button", { onclick: toggle, "aria-expanded": String(!isFolded) }, label);
  return h(
    "section.prompt",
    {},
    h("div.bar", {}, h("h2", {}, "Prompt"), fold, copyButton(prompt, "the prompt")),
    h("div.words", {}, isFolded ? `${opening.trimEnd()}…` : prompt),
    uploads.length > 0 && h("p.quiet.small", {}, `Attached: ${uploads.join(", ")}`),
  );
}

/** @param {Job} job @param {Failure} failure */
function failureView(job, failure) {
  const cause = job.phase === "failed" && presentCause(job, failure);
  const told = h("p.words", {}, h("code", {}, failure.code), " ", withCommands(failure.message));
  return h(
    "div.box.bad",
    {},
    cause && h("p", {}, withCommands(cause)),
    cause ? h("details", {}, h("summary", {}, "The error as it was then"), told) : told,
    failure.bundle && h("p.path.small", {}, `What the page showed is in ${failure.bundle}`),
  );
}

/** @param {string} id @param {Answer} answer */
function answerView(id, { text, markup, model, sources, images, files }) {
  if (!described.has(markup)) described.set(markup, h("div.prose", {}, markup.map(markupView)));
  const source = (/** @type {{title: string, url: string}} */ { title, url }) =>
    h("li", {}, outsideLink(url, title || url), " ", h("span.quiet", {}, URL.parse(url)?.hostname));
  return h(
    "section.answer.card",
    {},
    h("div.bar", {}, h("h2", {}, "Answer ", h("span.quiet", {}, model)), text && copyButton(text, "the answer")),
    described.get(markup),
    images.length > 0 &&
      h("div", {}, imagesView(id, images), h("a", { href: `#/images/${id}` }, "Compare its versions")),
    sources.length > 0 && h("section", {}, h("h2", {}, "Sources"), h("ol.sources", {}, sources.map(source))),
    files.length > 0 && h("section", {}, h("h2", {}, "Files"), files.map(pathView)),
  );
}

/** @param {Markup} node @returns {Child} */
function markupView(node) {
  if (typeof node === "string") return node;
  const { tag, detail = "" } = node;
  const children = node.children.map(markupView);
  switch (tag) {
    case "a":
      return outsideLink(detail, ...children);
    case "ol":
      return h("ol", { start: detail }, children);
    case "th":
    case "td":
      return h(tag, { class: detail }, children);
    case "table":
      return h("div.scrolls", { tabindex: 0 }, h("table", {}, children));
    case "pre":
      return codeView(detail, node.children.join(""));
    default:
      return h(tag, {}, children);
  }
}

/** @param {string} language @param {string} code */
function codeView(language, code) {
  const tone = (/** @type {string} */ line) => (line.startsWith("+") ? "good" : line.startsWith("-") ? "bad" : null);
  const lines =
    language === "diff" ? code.split(/(?<=\n)/).map((line) => h("span", { class: tone(line) }, line)) : code;
  return h(
    "div.code",
    {},
    h("div.bar", {}, h("span.quiet", {}, language), copyButton(code, "the code")),
    h("pre", {}, lines),
  );
}

/** @param {string} job @param {number} number */
export const imageAddress = (job, number) => `/status/jobs/${job}/images/${number}`;

/** @param {string} job @param {Image[]} images */
export function imagesView(job, images) {
  return images.map(({ path, is_kept_copy }, at) => {
    const address = imageAddress(job, at + 1);
    const picture = h(
      "a",
      { href: address, target: "_blank" },
      h("img", { src: address, alt: `Image ${at + 1}, at full size` }),
    );
    const note =
      is_kept_copy &&
      h(
        "p.quiet.small",
        {},
        "The caller has no file with this image. This path is that of the copy in the home folder.",
      );
    return h("figure", { key: address }, picture, h("figcaption", {}, pathView(path), note));
  });
}

/** @param {string} path */
function pathView(path) {
  const name = path.lastIndexOf("/") + 1;
  return h(
    "div.row",
    {},
    h("span.path", {}, h("span.quiet", {}, path.slice(0, name)), path.slice(name)),
    copyButton(path, "the path"),
  );
}
