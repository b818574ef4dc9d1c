// Markup that the shell and the classic app share.

import { config } from "../config.js";
import { banner, sidebar } from "../distractions.js";
import { escape, iconButton, textButton } from "../dom.js";
import { siteName } from "../markdown.js";
import { progressBar } from "../uploads.js";
import { t } from "../words.js";
import { picker, pickerButton } from "./picker.js";
import { plusMenu } from "./plus-menu.js";

const LANGUAGE_NAMES = { python: "Python", javascript: "JavaScript", json: "JSON", rust: "Rust", bash: "Bash" };

export const languageName = (language) => LANGUAGE_NAMES[language] ?? (language || t("Plain text"));

export const editorLabel =
  config.project && !config.chatId ? t("New chat in {name}").replace("{name}", () => config.project.name) : t("Ask ChatGPT");

export const traits = {
  chatPath: (id) => `/c/${id}`,
  newChatPath: "/",
  menus: { picker, plus: plusMenu },
  menuTraits: { opensOn: "pointerdown" },
};

/** The one input that takes any file is not the first. Those of an earlier page take nothing. */
export function fileInputs([photos, files, camera], isLive = true) {
  const input = (id, attributes) =>
    `<input type="file" id="${id}" multiple tabindex="-1" hidden ${attributes} ${isLive ? 'act="attach"' : ""}>`;
  return (
    input(photos, 'accept="image/*"') +
    input(files, isLive ? 'slot="fileInput"' : "") +
    input(camera, 'accept="image/*" capture="environment"')
  );
}

/** A chat in the sidebar is named like a dialog's button. */
export function surroundings() {
  return `<nav><a href="/c/${crypto.randomUUID()}">${t("Got it")}</a>
    ${iconButton("Profile", 'type="button" data-testid="accounts-profile-button"')}
    <button type="button" style="all:unset;display:block;width:0;height:0;overflow:hidden">${t("Loading profile")}</button>
    ${config.temporary ? `<span>${t("Temporary chat")}</span>` : ""}</nav><div slot="sidebar"></div>`;
}

/** A pill links only the first of its sources. */
export function pill(sources, attributes = "") {
  const more = sources.length > 1 ? `<span>+${sources.length - 1}</span>` : "";
  return `<a ${attributes} href="${escape(sources[0].url)}" target="_blank" rel="noopener"><span><span>${siteName(sources[0])}</span>${more}</span></a>`;
}

/** CodeMirror leaves out the lines that are off screen. */
export function codeRows(code, hasGap) {
  const rows = code.split("\n");
  const shown = hasGap ? rows.slice(0, Math.min(36, Math.ceil(rows.length / 2))) : rows;
  const omitted = rows.length - shown.length;
  return [shown.map(escape), omitted ? `<div class="cm-gap" style="height:${omitted * 20}px"></div>` : ""];
}

export function image({ url, isFinal }) {
  return `<img src="${escape(url)}" alt="${isFinal ? t("Generated image") : ""}" ${isFinal ? "" : 'style="filter:blur(8px)"'}>`;
}

export function progress(turn) {
  if (turn.state !== "running") return "";
  if (turn.isInterrupted) return `<div>${t("Connection interrupted. Waiting for the complete answer")}</div>`;
  if (turn.awaitsImages) return `<div>${t("Creating image")}</div>`;
  return turn.blocks.length ? "" : `<div>${t("Thinking")}</div>`;
}

export function errorOf(turn) {
  return turn.state === "refused" ? t("This content may violate our usage policies.") : turn.error;
}

export const hasActions = (turn) => ["done", "stopped", "length", "refused"].includes(turn.state);

export const continuation = (turn) => (turn.state === "length" ? textButton("Continue generating") : "");

export function sharedParts(app, plusAttributes) {
  const mode = (name, label, isOn) => textButton(label, `aria-pressed="${isOn}" data-state="closed" act="mode ${name}"`);
  const chip = (file, index) => `<span><span><span>${escape(file.name)}</span>
    ${iconButton(file.name, 'type="button" act="stray chip"')}${progressBar(file)}</span>
    ${iconButton(`${t("Remove")} ${file.name}`, `type="button" act="remove ${index}"`)}
    ${file.isPasted ? textButton("Show in text field", `act="inline ${index}"`) : ""}</span>`;
  const modes = `<div role="group" aria-label="${t("Composer mode")}">
    ${mode("chat", "Chat", !app.workMode)}${mode("work", "Work", app.workMode)}</div>`;
  app.hasSidebar ||= app.menus.name === "plus";
  return {
    modes: app.turns.length || app.chatId || !app.hasModeSwitch || config.project?.ownMemory ? "" : modes,
    sidebar: app.hasSidebar ? sidebar() : "",
    attachments: app.attachments.map(chip).join(""),
    plus: iconButton("Add files and more", `${app.menus.triggerAttributes("plus")} ${plusAttributes}`),
    picker: app.hasPicker ? pickerButton(app) : "",
    notice: (app.notice && `<aside role="alert">${escape(app.notice)}</aside>`) + banner(),
    announcement: app.turns.at(-1)?.state === "done" && !config.chatId ? t("Response complete") : "",
  };
}
