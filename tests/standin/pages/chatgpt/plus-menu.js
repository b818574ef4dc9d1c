// ChatGPT's plus menu, whose tools arrive after it has opened.

import { config, setup } from "../config.js";
import { rowText } from "../menus.js";
import { t } from "../words.js";
import { offersResearch, RESEARCH } from "./research.js";

const TOOLS = {
  picture_v2: ["Create image", "Draw anything"],
  search: ["Web search", "Find real-time news and info"],
  [RESEARCH]: ["Deep research", "Get a detailed report"],
};
const isShell = config.page === "shell";

function row(role, act, text) {
  return isShell
    ? `<button type="button" act="row ${act}" style="display:flex;width:100%;text-align:left">${text}</button>`
    : `<div role="${role}" tabindex="-1" class="__menu-item" data-radix-collection-item="" act="row ${act}">${text}</div>`;
}

export const plusMenu = {
  fillsLate: true,

  markup(app) {
    const { menus } = app;
    const tools = Object.entries(menus.isFilled ? TOOLS : {}).filter(([hint]) => hint !== RESEARCH || offersResearch(app));
    const rows = [
      row("menuitem", "files", rowText("Add photos & files")),
      ...tools.map(([hint, words]) => row("menuitemradio", `tool ${hint}`, rowText(...words))),
    ];
    const menu = menus.panel(isShell ? "" : 'role="menu" data-state="open"', rows.join(""));
    return setup.bare_plus_menu ? menu : `<div data-radix-popper-content-wrapper="">${menu}</div>`;
  },

  act(app, action, hint) {
    app.menus.close();
    if (action === "files") app.slots.fileInput.click();
    else app.editor.setPill(hint, t(TOOLS[hint][0]));
  },
};
