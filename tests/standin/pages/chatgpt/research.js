// Deep research in ChatGPT's composer, where it is a mention, and in a turn, where it is a frame.

import { config, setup } from "../config.js";
import { escape, textButton } from "../dom.js";
import { t } from "../words.js";

export const RESEARCH = "plugin:connector_openai_deep_research";
export const APP_PATH = "app://connector_openai_deep_research";
export const APP_LINK = `[$app](${APP_PATH})`;

/** The row may seem to work, and leave the send as it would have been. */
export const losesResearch = setup.ignores_research || setup.stale_send;

export const offersResearch = (app) => !setup.lacks_research && !config.temporary && !app.workMode;

/** The shell's mention speaks for itself, unless it is left out of the text. */
export function researchHints() {
  const usual = config.page === "shell" && setup.pill !== "nowhere" ? [] : RESEARCH;
  return losesResearch ? [] : (setup.research_hint ?? usual);
}

export function mentionResearch(app) {
  if (offersResearch(app)) app.editor.setPill(RESEARCH, t("Deep research"));
}

let isInDraft = config.research;
let saved = Promise.resolve();

/** A new chat's draft outlasts the page, mention and all. */
export function keepDraft(app) {
  const isNewChat = !app.chatId && !app.turns.length && !config.temporary && !config.project;
  if (!isNewChat || app.editor.has(RESEARCH) === isInDraft) return;
  isInDraft = !isInDraft;
  const body = JSON.stringify({ research: isInDraft });
  const request = { method: "POST", headers: { "content-type": "application/json" }, body, keepalive: true };
  saved = saved.then(() => fetch("/_standin/setup", request));
}

/** A sent prompt's markup, with its mention drawn as a link. */
export function withMention(markup) {
  return markup.replace(APP_LINK, `<span data-prompt-link-href="${APP_PATH}">${t("Deep research")}</span>`);
}

/** It shows the plan for ever: the report is only in the stored chat. */
export function widget({ plan }) {
  const steps = plan.steps.map(({ text }) => `<li>${escape(text)}</li>`).join("");
  const buttons = ["Edit", "Cancel", "Start"].map((label) => textButton(label)).join("");
  const card = `<h2>${escape(plan.title)}</h2><ol>${steps}</ol>${buttons}`;
  return `<iframe title="${t("Deep research")}" srcdoc="${escape(card)}"></iframe>`;
}
