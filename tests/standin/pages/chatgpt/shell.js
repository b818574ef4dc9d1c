// The markup of ChatGPT's shell.

import { escape, iconButton, textButton, UNSEEN } from "../dom.js";
import { renderer, siteName } from "../markdown.js";
import { sentFiles } from "../uploads.js";
import { t } from "../words.js";
import * as common from "./common.js";
import { widget, withMention } from "./research.js";

const style = {
  text: (html) => `<span>${html}</span>`,
  inlineCode: (html) => `<span data-markdown-copy="inline-code" style="font-family:monospace">${html}</span>`,
  citation: (sources) => common.pill(sources, 'data-testid="chatgpt-citation"'),
  maths: (html, source, display) =>
    `<span data-math-display="${display}" data-math-source="${escape(source)}">${html}</span>`,
  code(code, language, { codeGap }) {
    const [rows, gap] = common.codeRows(code, codeGap);
    const lines = rows.map((row) => `<div class="cm-line">${row || "<br>"}</div>`).join("");
    return `<div data-markdown-copy="code-block"><div data-markdown-copy="exclude"><span>${common.languageName(language)}</span>${iconButton("Copy")}</div><div class="cm-editor"><div class="cm-scroller"><div class="cm-content" ${language && `data-language="${language}"`} style="white-space:pre;font-family:monospace">${lines}${gap}</div></div></div></div>`;
  },
  tags: {
    table_open: () => `<div><div data-markdown-copy="exclude">${textButton("Copy")}</div><table>`,
    table_close: () => "</table></div>",
  },
};

const component = (name, tag = () => "div") => [
  (token) => `<${tag(token)} data-d-component="${name}">`,
  (token) => `</${tag(token)}>`,
];
const ownTag = (token) => token.tag;
const DIL_COMPONENTS = {
  paragraph: component("text"),
  heading: component("title", ownTag),
  bullet_list: component("list", ownTag),
  ordered_list: component("list", ownTag),
  table: component("table", ownTag),
};

const renderMarkdown = renderer(style);
const renderDil = renderer({
  ...style,
  citation: (sources) =>
    `<span data-d-component="popover-trigger" role="button" tabindex="0">${siteName(sources[0])}</span>`,
  tags: Object.fromEntries(
    Object.entries(DIL_COMPONENTS).flatMap(([name, [open, close]]) => [
      [`${name}_open`, open],
      [`${name}_close`, close],
    ]),
  ),
});

const heading = (role, label) =>
  `<h4 class="sr-only" style="${UNSEEN}" data-conversation-role="${role}"><span>${t(label)}</span></h4>`;
const controls = (...labels) =>
  `<div class="turn-action-controls">${labels.map((label) => iconButton(label)).join("")}</div>`;

function promptBlock(turn) {
  const { id, prompt } = turn;
  const isFenced = prompt.length < 20_000 && prompt.includes("```");
  const text = isFenced
    ? renderMarkdown(prompt)
    : `<div class="whitespace-pre-wrap" style="white-space:pre-wrap" dir="auto">${withMention(escape(prompt))}</div>`;
  return `<div class="block-Kp2wQa">${heading("user", "You said:")}
    <div data-chatgpt-search-unit-key="${id}:0:user" data-chatgpt-search-message-ids="${id}">${sentFiles(turn)}
    <div data-user-message-bubble="true" style="max-height:200px;overflow:hidden;background:#eee">${text}</div>
    ${controls("Copy", "Edit message")}</div></div>`;
}

function answerUnit(turn, block, chatId) {
  const env = { citations: block.citations, codeGap: turn.hints.codeGap };
  const body = turn.hints.dil
    ? `<div data-dil-message-id="${block.id}"><div data-d-component="box">${renderDil(block.text, env)}</div></div>`
    : `<div data-markdown-text-style="assistant-message" class="MarkdownRoot-t7Yc1e" dir="auto">${renderMarkdown(block.text, env)}</div>`;
  return `<div data-chatgpt-search-unit-key="${turn.id}:1:assistant" data-chatgpt-search-message-ids="${block.id} ${block.id}">
    ${heading("assistant", "ChatGPT said:")}
    <div data-chatgpt-selection-conversation-id="${chatId}" data-chatgpt-selection-message-id="${block.id}">${body}</div></div>`;
}

function replyBlock(turn, chatId) {
  const of = (...kinds) => turn.blocks.filter((block) => kinds.includes(block.kind));
  const steps = of("interim", "status").map((block) =>
    block.label ? textButton(block.label, 'aria-expanded="false"') : `<div>${renderMarkdown(block.text)}</div>`,
  );
  const images = of("image").map((block) => `<div data-testid="generated-image-preview">${common.image(block)}</div>`);
  let answers = of("text").map((block) => answerUnit(turn, block, chatId));
  if (turn.hints.choice) {
    const choose = textButton("I prefer this option");
    answers = answers.map((unit, index) => `<div><div>${t("Option")} ${index + 1}</div>${unit}${choose}</div>`);
    answers.push(textButton("Skip"));
  }
  const error = common.errorOf(turn);
  return `<div class="block-Kp2wQa"><span hidden data-chatgpt-agent-turn-start=""></span><div>${steps.join("")}</div>
    <div>${images.length ? `<div data-testid="generated-image-gallery">${images.join("")}</div>` : ""}</div>
    ${of("widget").map(widget).join("")}${answers.join("")}${common.progress(turn)}${common.continuation(turn)}
    ${error ? `<aside role="alert"><div>${escape(error)}</div>${textButton("Retry")}</aside>` : ""}
    ${common.hasActions(turn) && !turn.hints.choice ? controls("Copy", "Good response", "Bad response", "Try again") : ""}</div>`;
}

function turnMarkup(turn, _, { chatId }) {
  // Wrong in both directions: complete just after the send, and in progress for ever after a stop or a loss.
  const looksRunning = !turn.isFresh && ["running", "stopped", "lost"].includes(turn.state);
  turn.promptMarkup ??= promptBlock(turn);
  return `<div data-turn-key="${turn.id}">
    <div role="separator" data-markdown-copy="exclude"><time>${t("Today")} 9:41</time></div>
    <div data-talvt-turn-state="${looksRunning ? "in_progress" : "complete"}">${turn.promptMarkup}${turn.isFresh ? "" : replyBlock(turn, chatId)}</div></div>`;
}

const inputIds = () => [1, 2, 3].map(() => `_r_${crypto.randomUUID().slice(0, 4)}_`);

/** A page that was left stays mounted, with its turns and a composer that sends nothing. */
function earlierPage() {
  const blocks = [{ kind: "text", id: crypto.randomUUID(), text: "Stale answer from an earlier page." }];
  const turn = { id: crypto.randomUUID(), prompt: "Stale prompt", blocks, state: "done", hints: {} };
  return `<div style="display:none"><main>
    <div data-app-action-timeline-scroll="">${turnMarkup(turn, 0, { chatId: crypto.randomUUID() })}</div>
    <form data-chatgpt-composer=""><div class="ProseMirror" contenteditable="true" role="textbox" data-composer-markdown=""
      aria-label="${t("Ask ChatGPT")}"><p>Stale draft</p></div>${common.fileInputs(inputIds(), false)}
      ${iconButton("Send", 'type="submit"')}</form></main></div>`;
}

export const shell = {
  ...common.traits,
  dialogAttributes: "",
  turn: turnMarkup,
  editor: {
    isMarkdown: true,
    longestPaste: 10_000,
    emptyParagraph: { "data-empty-paragraph": "true" },
    attributes: () => ({ "data-composer-markdown": "", "aria-label": common.editorLabel, "aria-multiline": "true" }),
  },

  showPlaceholderAddress: () => history.replaceState(null, "", `/c/local-chatgpt%3A${crypto.randomUUID()}`),

  imageSource: async (url) => URL.createObjectURL(await (await fetch(url)).blob()),

  page: () => `<div slot="app">${common.surroundings()}${earlierPage()}<div><main><div slot="modes"></div>
    <div data-app-action-timeline-scroll="" role="region" style="max-height:55vh;overflow:auto"><div slot="turns"></div></div>
    <div slot="notice"></div>
    <form data-chatgpt-composer=""><div data-composer-attachments="" slot="attachments"></div><div slot="editor"></div>
      ${common.fileInputs(inputIds())}<span slot="plus"></span><span slot="picker"></span>
      ${iconButton("Dictate")}<span slot="action"></span></form>
    </main></div>${earlierPage()}<div slot="toast" class="toast-root"></div><div slot="announcement" role="status" aria-live="polite" style="${UNSEEN}"></div></div>`,

  parts(app, { isEmpty, showsStop, canSend }) {
    let action = iconButton("Send", `type="submit" act="send" ${canSend ? "" : "disabled"}`);
    if (isEmpty) action = iconButton("Start Voice");
    if (showsStop) action = iconButton("Stop", 'type="button" act="stop"');
    return { ...common.sharedParts(app, 'data-composer-navigation-target="add-context"'), action };
  },
};
