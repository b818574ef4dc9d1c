// Claude's model selector with its two submenus, and its plus menu.

import { EFFORTS } from "../choice.js";
import { config, setup } from "../config.js";
import { escape, textButton } from "../dom.js";
import { rowText } from "../menus.js";
import { t } from "../words.js";

const LABELS = { low: "Low", medium: "Medium", high: "High", xhigh: "Extra", max: "Max" };
const POPUP = 'role="menu" data-open="" data-base-ui-focusable=""';
const isMerged = config.page === "claude_merged";

const row = (role, attributes, content) =>
  `<div role="${role}" tabindex="-1" ${attributes} style="display:flex;align-items:center">${content}</div>`;
const portal = (content) => `<div data-base-ui-portal="">${content}</div>`;

export function pickerButton({ choice, menus }) {
  const words = [escape(choice.row.label), ...(choice.row.lacks_effort ? [] : [t(LABELS[choice.effort])])];
  return `<button ${menus.triggerAttributes("picker")} data-testid="model-selector-dropdown"
    aria-label="${t("Model:")} ${words.join(" ")}">${words.map((word) => `<span>${word}</span>`).join(" ")}</button>`;
}

/** Only the merged app names a row's model in an attribute. */
function modelRows({ choice }, inSubmenu) {
  const modelRow = (model, index) => {
    const act = `act="row ${model.locked ? "upgrade" : "model"} ${index}"`;
    const marks = `aria-checked="${model === choice.row}" ${isMerged ? `data-model-id="${escape(model.id)}"` : ""}`;
    const content = rowText(model.label, model.subtitle) + (model.locked ? textButton("Upgrade") : "");
    return model.in_submenu === inSubmenu ? row("menuitemradio", `${marks} ${act}`, content) : "";
  };
  return config.models.map(modelRow).join("");
}

function effortRows({ choice }) {
  const marks = (effort) =>
    `${setup.effort_ids ? `data-testid="effort-option-${effort}"` : ""}
    aria-checked="${effort === choice.effort}" act="row effort ${effort}"`;
  return EFFORTS.map((effort) => row("menuitemradio", marks(effort), rowText(LABELS[effort]))).join("");
}

const picker = {
  markup(app) {
    const { choice, menus } = app;
    const opener = (name, marks, content) =>
      '<div role="separator"></div>' +
      row(
        "menuitem",
        `aria-haspopup="menu" aria-expanded="${menus.submenu === name}" ${marks} act="row sub ${name}"`,
        content,
      );
    const effort = `${rowText("Effort")}<span>${t(LABELS[choice.effort])}</span>`;
    const rows = [
      `<div role="group">${modelRows(app, false)}</div>`,
      choice.row.lacks_effort ? "" : opener("effort", isMerged ? "" : 'data-testid="effort-menu-trigger"', effort),
      config.models.some((model) => model.in_submenu) ? opener("more", "", rowText("More models")) : "",
    ];
    const submenu = { effort: effortRows(app), more: modelRows(app, true) }[menus.submenu];
    return (
      portal(menus.panel(`${POPUP} data-cds="ModelSelector"`, rows.join(""))) +
      (submenu ? portal(menus.panel(`${POPUP} data-nested=""`, submenu, 1)) : "")
    );
  },

  act(app, action, argument) {
    const changes = action === "model" ? { model: config.models[argument].id } : { effort: argument };
    if (app.choice.change(changes)) app.save("rememberChoice", changes);
    app.menus.close();
  },
};

const plus = {
  markup({ menus, searchesWeb, researches }) {
    const checkbox = (label, name, isOn) =>
      row("menuitemcheckbox", `aria-checked="${isOn}" act="row ${name}"`, rowText(label));
    const marks = `data-testid="add-menu-research" aria-checked="${researches}" act="row research"`;
    const rows = [
      row("menuitem", 'act="row files"', rowText("Add files or photos")),
      setup.lacks_research ? "" : row("menuitemcheckbox", marks, `<span>\ue0d0</span>${rowText("Research")}`),
      isMerged ? checkbox("Memory", "memory", true) : checkbox("Web search", "search", searchesWeb),
    ];
    return portal(menus.panel(POPUP, rows.join("")));
  },

  act(app, action) {
    app.menus.close();
    if (action === "files") app.slots.fileInput.click();
    if (action === "research") app.switchResearch();
    if (action !== "search") return;
    app.searchesWeb = !app.searchesWeb;
    app.save("rememberSearch");
  },
};

export const menus = { picker, plus };
