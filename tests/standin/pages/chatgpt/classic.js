// The markup of ChatGPT's classic app.

import { escape, iconButton, textButton, UNSEEN } from "../dom.js";
import { renderer } from "../markdown.js";
import { sentFiles } from "../uploads.js";
import { t } from "../words.js";
import * as common from "./common.js";
import { widget } from "./research.js";

const renderMarkdown = renderer({
  citation: (sources) =>
    `<span data-state="closed"><span data-testid="webpage-citation-pill">${common.pill(sources)}</span></span>`,
  code(code, language, { codeGap }) {
    const [rows, gap] = common.codeRows(code, codeGap);
    const header = `<div><div>${language && common.languageName(language)}</div><div>${iconButton("Copy")}</div></div>`;
    const lines = rows.map((row) => row && `<span>${row}</span>`).join("<br>");
    return `<pre class="overflow-visible!"><div>${header}<div id="code-block-viewer" class="cm-editor"><div class="cm-scroller"><div class="cm-content">${lines}${gap}</div></div></div></div></pre>`;
  },
  tags: {
    table_open: () => '<div class="tableContainer"><table>',
    table_close: () => `</table>${iconButton("Copy")}</div>`,
  },
});

const action = (label, name) => iconButton(label, `data-testid="${name}-turn-action-button"`);

function section(number, role, id, label, content) {
  return `<section data-testid="conversation-turn-${number}" data-turn="${role}" data-turn-id="${id}">
    <h4 class="sr-only" style="${UNSEEN}">${t(label)}</h4><div>${content}</div></section>`;
}

function promptContent(turn) {
  const { id, prompt } = turn;
  return `<div data-message-author-role="user" data-message-id="${id}" style="max-height:200px;overflow:hidden;background:#eee">
    ${sentFiles(turn)}<div class="whitespace-pre-wrap" style="white-space:pre-wrap">${escape(prompt)}</div></div>
    <div>${action("Copy", "copy")}${iconButton("Edit message")}</div>`;
}

function blockMarkup(turn, block) {
  if (block.kind === "status")
    return `<button type="button"><span data-state="closed">${t(block.label)}</span></button>`;
  if (block.kind === "widget") return widget(block);
  if (block.kind === "image") return `<div class="group/imagegen-image">${common.image(block)}</div>`;
  const html = renderMarkdown(block.text, { citations: block.citations, codeGap: turn.hints.codeGap });
  const message = `<div data-message-author-role="assistant" data-message-id="${block.id}"
    data-message-model-slug="${escape(turn.model ?? "")}"><div><div class="markdown prose">${html}</div></div></div>`;
  const isOption = turn.hints.choice && block.kind === "text";
  return isOption ? `<div data-paragen-root="true">${message}${textButton("I prefer this response")}</div>` : message;
}

function replyContent(turn) {
  const error = common.errorOf(turn);
  const retry = textButton("Retry", 'data-testid="regenerate-thread-error-button"');
  const actions =
    action("Copy", "copy") + action("Good response", "good-response") + action("Bad response", "bad-response");
  return `${turn.hints.choice ? `<div data-testid="paragen-feedback-title">${t("Which response do you prefer?")}</div>` : ""}
    <div>${turn.blocks.map((block) => blockMarkup(turn, block)).join("")}</div>
    ${common.progress(turn)}${common.continuation(turn)}
    ${error ? `<div class="text-token-text-error"><div>${escape(error)}</div>${retry}</div>` : ""}
    ${common.hasActions(turn) && !turn.hints.choice ? `<div role="group">${actions}</div>` : ""}`;
}

export const classic = {
  ...common.traits,
  dialogAttributes: 'id="modal-conversation-history-rate-limit"',
  editor: {
    longestPaste: 10_000,
    emptyParagraph: { class: "placeholder", "data-placeholder": common.editorLabel },
    attributes: () => ({ id: "prompt-textarea" }),
  },

  showPlaceholderAddress: () => history.replaceState(null, "", `/c/WEB:${crypto.randomUUID()}`),

  imageSource: (url) => url,

  page: () => `<div slot="app">${common.surroundings()}<main><div slot="modes"></div>
    <div id="thread" slot="turns" style="max-height:55vh;overflow:auto"></div><div slot="notice"></div>
    <form data-type="unified-composer"><div data-composer-attachments="" slot="attachments"></div>
      <textarea name="prompt-textarea" class="w3k_fallbackTextarea" style="display:none"></textarea><div slot="editor"></div>
      ${common.fileInputs(["upload-photos", "upload-files", "upload-camera"])}
      <span slot="plus"></span><span slot="picker"></span>
      ${iconButton("Dictate")}<span slot="action"></span></form>
    </main><div slot="toast" class="toast-root"></div><div slot="announcement" role="status" aria-live="polite" style="${UNSEEN}"></div></div>`,

  turn: (turn, index) =>
    section(index * 2 + 1, "user", turn.id, "You said:", promptContent(turn)) +
    section(index * 2 + 2, "assistant", `request-${turn.id}`, "ChatGPT said:", replyContent(turn)),

  parts(app, { isEmpty, showsStop, canSend }) {
    const submit = (name) => `id="composer-submit-button" data-testid="${name}-button" act="${name}"`;
    let button = iconButton("Send prompt", `${submit("send")} ${canSend ? "" : "disabled"}`);
    if (isEmpty) button = iconButton("Start Voice", 'type="button" data-testid="composer-speech-button"');
    if (showsStop) button = iconButton("Stop answering", submit("stop"));
    return { ...common.sharedParts(app, 'data-testid="composer-plus-btn"'), action: button };
  },
};
