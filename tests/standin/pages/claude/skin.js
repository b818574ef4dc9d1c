// The markup of Claude's merged and classic apps.

import { banner } from "../distractions.js";
import { escape, iconButton, textButton, UNSEEN } from "../dom.js";
import { renderer, siteName } from "../markdown.js";
import { progressBar, sentFiles } from "../uploads.js";
import { t } from "../words.js";
import { menus, pickerButton } from "./menus.js";

const GLYPH = '<span aria-hidden="true">\ue0a1</span>';

const renderMarkdown = renderer({
  text: (html) => html.replaceAll("'", "’"),
  citation: ([source]) =>
    `<span class="inline-flex"><a class="group/tag" href="${escape(source.url)}" target="_blank"><span>${siteName(source)}</span></a></span>`,
  code(code, language) {
    const lines = code.split(/(?<=\n)/).map((line) => `<span>${escape(line)}</span>`);
    const label = language && `<div class="text-text-500">${language}</div>`;
    return `<div role="group" aria-label="${language} ${t("code")}"><div>${iconButton("Copy", 'type="button"', GLYPH)}</div>${label}<div><pre class="code-block__code"><code ${language && `class="language-${language}"`}><span data-code-line-group="">${lines.join("")}</span></code></pre></div></div>`;
  },
  tags: { table_open: () => '<div class="overflow-x-auto"><table>', table_close: () => "</table></div>" },
});

const prose = (block) => renderMarkdown(block.text, { citations: block.citations });

function status(block) {
  const summary = `<div class="standard-markdown"><p>${escape(t(block.summary ?? "Weighing the question."))}</p></div>`;
  return `<div data-cds="TurnStatus" data-state="done">${textButton(block.label, 'aria-expanded="false"')}${summary}</div>`;
}

function fileCard({ title }) {
  const open = `<button type="button" data-testid="file-card-open">${escape(title)}</button>`;
  return `<div data-testid="file-card-block">${open}${textButton("Download")}</div>`;
}

const isCard = (block) => block.kind === "file";
const cards = (turn) => turn.blocks.filter(isCard).map(fileCard).join("");
const spoken = (turn) => turn.blocks.filter((block) => !isCard(block));

function toolbar(labels, isShown = true) {
  const buttons = labels.map((label) => iconButton(label, 'type="button"', GLYPH)).join("");
  return `<div ${isShown ? "" : 'class="invisible" style="visibility:hidden"'}><div data-testid="message-actions"
    data-cds="MessageActions" role="toolbar" aria-label="${t("Message actions")}">${buttons}</div></div>`;
}

/** What follows the text. The action bar is there, unseen, while the reply still runs. */
function ending(turn) {
  if (["stopped", "lost", "failed"].includes(turn.state)) {
    return `<div><span>${t("Claude’s response was interrupted")}</span>${textButton("Edit prompt")}${textButton("Try again")}</div>`;
  }
  const warning = (text, action) => `<div data-testid="message-warning">${t(text)}${textButton(action)}</div>`;
  const warnings = {
    length: warning("Claude reached its max length for this message.", "Continue"),
    refused: warning("This content may violate our usage policies.", "Edit prompt"),
  };
  return (
    (warnings[turn.state] ?? "") + toolbar(["Copy", "Good response", "Bad response", "Retry"], turn.state !== "running")
  );
}

function spokenHeading(turn) {
  const opening = [...(turn.blocks.find((block) => block.text)?.text.slice(0, 80) ?? "")].slice(0, 40).join("");
  const words = escape(opening.replace(/\{\{.*/s, ""));
  return `<h2 class="sr-only" data-find-omitted="" style="${UNSEEN}">${t("Claude responded:")} ${words}</h2>`;
}

function mergedReply(turn, { isQuiet }) {
  const body = (block) =>
    block.label
      ? status(block)
      : `<div data-cds="Prose"><div class="standard-markdown" data-perf-reply-text="">${prose(block)}</div></div>`;
  const streaming = isQuiet && turn.state === "running" ? "" : `data-is-streaming="${turn.state === "running"}"`;
  return `<div data-testid="assistant-message" ${streaming} data-turn-key="${turn.id}-hub-reply">${spokenHeading(turn)}
    <div data-transcript-engine-root="">${spoken(turn).map(body).join("")}${cards(turn)}</div>${ending(turn)}</div>`;
}

/** Each grid holds a status and the text after it. */
function classicReply(turn) {
  const isRunning = turn.state === "running";
  const grids = [];
  for (const block of spoken(turn)) {
    if (!grids.length || grids.at(-1).text) grids.push({ status: "", text: "" });
    if (block.label) grids.at(-1).status += status(block);
    else grids.at(-1).text = `<div class="${isRunning ? "progressive" : "standard"}-markdown">${prose(block)}</div>`;
  }
  const grid = (rows) => `<div class="grid"><div class="row-start-1">${rows.status}</div>
    <div class="row-start-2"><div class="row-start-1">${rows.text}</div></div></div>`;
  return `<div data-is-streaming="${isRunning}">${spokenHeading(turn)}
    <div class="font-claude-response">${grids.map(grid).join("")}${cards(turn)}</div></div>${ending(turn)}`;
}

function row(index, role, isStreaming, attributes, content) {
  return `<div data-testid="transcript-row" data-perf-row="${role}" data-index="${index}"
    data-perf-row-streaming="${isStreaming}" ${attributes}><div role="article">${content}</div></div>`;
}

function promptContent(turn) {
  const { prompt, state } = turn;
  const isFenced = prompt.length < 20_000 && prompt.includes("```");
  const text = isFenced
    ? renderMarkdown(prompt)
    : `<p class="whitespace-pre-wrap" style="white-space:pre-wrap">${escape(prompt)}</p>`;
  const failure = state === "rejected" ? t("Failed to send") + textButton("Retry") + textButton("Discard") : "";
  return `<h2 class="sr-only" style="${UNSEEN}">${t("You said:")}</h2>${sentFiles(turn, 'data-testid="file-thumbnail"')}
    <div data-testid="user-message" style="max-height:200px;overflow:hidden;background:#eee">${text}</div>
    <div data-testid="failed-send-status-region" role="status">${failure}</div>${toolbar(["Copy", "Edit message"])}`;
}

function page(isMerged) {
  return `<div slot="app"><nav>${iconButton("Profile", 'type="button" data-testid="user-menu-button"')}</nav>
    <main ${isMerged ? 'data-chat-host-shape="hub"' : ""}>
    <div data-autoscroll-container="true" style="max-height:55vh;overflow:auto">
      <div data-testid="transcript-list"><div role="feed" slot="turns"></div></div></div>
    <div data-cds="ChatComposer" slot="busy"><div slot="question"></div>
      <div data-cds="ChatComposerNotices" ${isMerged ? 'data-testid="hub-composer-notices"' : ""}>
        <div data-alert-band-wrapper="" slot="notice"></div></div>
      <fieldset data-perf-region="composer"><div slot="attachments"></div><div slot="editor"></div>
        <input type="file" data-testid="file-upload" multiple hidden slot="fileInput" act="attach">
        <span slot="plus"></span><span slot="research"></span><span slot="picker"></span><span slot="action"></span></fieldset></div>
    </main><div data-cds="Toast"><div role="region" slot="toast"></div></div></div>`;
}

/** Only a real file's button says what it removes. */
function chip(file, index) {
  const name = escape(file.name);
  const label = file.isPasted ? `${t("Pasted Text, pasted")}, ${file.text.split("\n").length} lines` : name;
  const remove = iconButton(
    file.type ? `${t("Remove")} ${file.name}` : "Remove",
    `type="button" act="remove ${index}"`,
  );
  return `<div><div data-testid="file-thumbnail"><button type="button" aria-label="${label}">${name}</button>
    ${remove}${progressBar(file)}</div></div>`;
}

function parts(app, { isEmpty, showsStop, canSend }) {
  const button = (label, name, more = "") =>
    iconButton(label, `type="button" data-testid="chat-input-${name}" data-trigger-disabled="" act="${name}" ${more}`);
  const send = `<span ${isEmpty ? "inert" : ""}>${button("Send message", "send", canSend ? "" : "disabled")}</span>`;
  const last = app.turns.at(-1);
  const notice = last?.error ?? app.notice;
  const question = `<div data-ask-user-input-banner="">${t("Which of these do you mean?")}${textButton("Skip")}</div>`;
  const research =
    app.skin === claudeMerged
      ? textButton("Research", 'aria-pressed="true" act="research"')
      : iconButton("Research mode", 'type="button" act="research"');
  return {
    research: app.researches ? research : "",
    plus: iconButton("Add files and more", `${app.menus.triggerAttributes("plus")} data-testid="chat-input-attach"`),
    picker: app.hasPicker ? pickerButton(app) : "",
    action: showsStop ? `<span>${button("Stop response", "stop")}</span>` : send,
    attachments: app.attachments.map(chip).join(""),
    notice: (notice && `<div role="status">${escape(notice)}</div>`) + banner(),
    question: last?.state === "waiting" ? question : "",
  };
}

function skin(isMerged) {
  return {
    parts,
    page: () => page(isMerged),
    chatPath: (id) => `/chat/${id}`,
    newChatPath: "/new",
    menus,
    menuTraits: { opensOn: "click", needsRealPointer: true },
    dialogAttributes: 'data-cds="Dialog"',
    editor: {
      longestPaste: 20_000,
      emptyParagraph: { class: "is-empty is-editor-empty" },
      attributes: (isBlank) => ({
        class: "tiptap",
        "data-testid": "chat-input",
        "data-composer-editor": isMerged ? "marlin" : "classic",
        "aria-label": t("Write your prompt to Claude"),
        ...(isMerged && isBlank && { "data-doc-empty": "true" }),
      }),
    },

    limitNotice(resetsInSeconds) {
      const format = { hour: "numeric", minute: "2-digit" };
      const time = new Date(Date.now() + resetsInSeconds * 1000).toLocaleTimeString(
        document.documentElement.lang,
        format,
      );
      return `${t("5-hour limit reached - resets")} ${time}`;
    },

    turn(turn, index, app) {
      const prompt = row(index * 2, "human", false, isMerged ? `data-turn-key="${turn.id}"` : "", promptContent(turn));
      if (turn.state === "rejected") return prompt;
      const reply = isMerged ? mergedReply(turn, app) : classicReply(turn);
      return prompt + row(index * 2 + 1, "assistant", turn.state === "running", "", reply);
    },
  };
}

export const claudeMerged = skin(true);
export const claudeClassic = skin(false);
