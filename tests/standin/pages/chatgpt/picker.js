// ChatGPT's picker: an effort slider, and the models in a second view of the same menu.

import { EFFORTS } from "../choice.js";
import { config, setup } from "../config.js";
import { actOf, escape, UNSEEN } from "../dom.js";
import { rowText } from "../menus.js";
import { t } from "../words.js";

const STEP_LANDS_MS = 120;
const LABELS = ["Instant", "Medium", "High", "Extra High", "Pro"];
const SHELL_TOKENS = ["none", "medium", "high", "max", "pro"];
const isShell = config.page === "shell";

const isLimited = Boolean(setup.efforts_limited_until);

const stopOf = (app) => (isLimited ? 0 : EFFORTS.indexOf(app.choice.effort));
const effortLabel = (app) => t(LABELS[stopOf(app)]);
const isLocked = (stop) => setup.locked_efforts.includes(EFFORTS[stop]);

/** It names the effort, and never the model. */
export function pickerButton(app) {
  const marks = isShell
    ? `aria-label="${t("Select ChatGPT model")}" data-codex-intelligence-trigger="true"
      data-composer-navigation-target="reasoning" data-selected-reasoning-effort="${SHELL_TOKENS[stopOf(app)]}"`
    : 'class="__composer-pill" data-tone="neutral"';
  const caption = isShell ? `<span aria-hidden="true" style="${UNSEEN}">${t("Thinking effort")}</span>` : "";
  return `<button ${app.menus.triggerAttributes("picker")} ${marks}>${caption}<span>${effortLabel(app)}</span></button>`;
}

/** The row takes the keys; the node with the slider's role is hidden and has no size. */
function slider(app) {
  const now = stopOf(app);
  const tick = (_, stop) => `<span data-selected="${stop <= now}" data-locked="${isLocked(stop)}" act="row stop ${stop}"
    style="flex:1;height:28px;margin:2px;background:${stop <= now ? "#39f" : "#ddd"}"></span>`;
  const status = `${escape(app.choice.row.label)} ${effortLabel(app)}, ${now + 1} ${t("of")} ${EFFORTS.length}.`;
  return `<span id="picker-status" role="status" aria-live="polite" style="${UNSEEN}">${status}</span>
    <div role="menuitem" tabindex="0" aria-label="${t("Power")}" aria-keyshortcuts="ArrowLeft ArrowRight"
      aria-describedby="picker-status" ${isShell ? 'data-reasoning-slider="true"' : ""} act="slider">
    <div ${isShell ? "data-model-picker-power-slider" : "data-model-reasoning-effort-slider"}="">
    <span data-locked="false" data-orientation="horizontal" aria-disabled="${isLimited}" style="display:flex">
    ${(isLimited ? [0] : EFFORTS).map(tick).join("")}
    <span role="slider" aria-hidden="true" tabindex="-1" aria-valuemin="0" aria-valuemax="${isLimited ? 1 : EFFORTS.length - 1}"
      aria-valuenow="${now}"></span></span></div></div>`;
}

function modelRows(app, areOlder) {
  const row = (model, index) => {
    if (model.in_submenu !== areOlder) return "";
    const isChecked = model === app.choice.row;
    return `<div role="menuitemradio" tabindex="-1" aria-checked="${isChecked}"
      ${isChecked && isShell ? "data-model-selected" : ""} ${model.locked ? 'aria-disabled="true"' : ""}
      act="row ${model.locked ? "upgrade" : "model"} ${index}"><div data-menu-row-content="true">${rowText(model.label, model.subtitle)}</div></div>`;
  };
  return config.models.map(row).join("");
}

/** The row that leads to the older models, or those models in its place. */
function olderModels(app) {
  const [isOpen, isPlain] = [app.menus.submenu === "older", setup.older_models === "plain_row"];
  if (!config.models.some((model) => model.in_submenu)) return "";
  if (isPlain && isOpen) return modelRows(app, true);
  const marks = isPlain ? 'act="row older"' : `aria-haspopup="menu" aria-expanded="${isOpen}" act="row sub older"`;
  return `<div role="menuitem" tabindex="-1" ${marks}>${rowText("Older models")}</div>`;
}

/** At a limit two efforts are listed with the models, and the pointer brings up when they come back. */
function limitedEfforts() {
  const row = (label) => `<div role="menuitemradio" aria-disabled="true" data-disabled="" aria-checked="false"
    data-state="closed" act="row limited"><div data-menu-row-content="true">${rowText(label)}</div></div>`;
  return isLimited ? `<span>${t("Usage limit reached")}</span>${row("Medium")}${row("High")}` : "";
}

function tooltip() {
  const format = { day: "numeric", month: "short", year: "numeric" };
  const date = new Date(setup.efforts_limited_until).toLocaleDateString(document.documentElement.lang, format);
  const words = t("Limit reached. Try again after {date}.").replace("{date}", date);
  return `<div role="tooltip" style="position:fixed;top:0;left:0">${words}</div>`;
}

/** The view that is not in use stays in the menu, collapsed. */
function view(name, isActive, content) {
  const marks = isShell ? "" : `data-testid="composer-model-picker-slider-${name}-view" data-active="${isActive}"`;
  return `<div ${marks} ${isActive ? "" : 'inert aria-hidden="true" style="height:0;overflow:hidden"'}>${content}</div>`;
}

function markup(app) {
  const showsModels = isLimited || Boolean(app.menus.showsModels);
  const toggle = `<div role="menuitem" tabindex="-1" aria-label="${t("Select model")}" act="row view"
    ${isShell ? 'data-model-picker-view-toggle="true"' : `aria-expanded="${showsModels}"`}>
    <div data-menu-row-content="true" style="padding:4px"><span>${escape(app.choice.row.label)}</span><span style="margin:8px">${effortLabel(app)}</span></div></div>`;
  const marks = isShell
    ? `data-model-picker-view="${showsModels ? "advanced" : "simple"}"`
    : 'data-testid="composer-intelligence-picker-content"';
  const rows = modelRows(app, false) + olderModels(app) + limitedEfforts();
  const views = view("simple", !showsModels, toggle + slider(app)) + view("advanced", showsModels, rows);
  const menu = app.menus.panel(
    'role="menu" data-radix-menu-content="" data-state="open"',
    `<div ${marks}>${views}</div>`,
  );
  const hasSubmenu = app.menus.submenu === "older" && setup.older_models === "submenu";
  const submenu = hasSubmenu ? app.menus.panel('role="menu" data-state="open"', modelRows(app, true), 1) : "";
  const tip = app.menus.hoveredAction === "limited" ? tooltip() : "";
  return `<div data-radix-popper-content-wrapper="">${menu}${submenu}</div>${tip}`;
}

let isUnsaved = false;

function choose(app, changes) {
  isUnsaved = app.choice.change(changes) || isUnsaved;
  app.redraw();
}

/** A step lands a little later, and is lost if the menu has closed by then. */
function moveTo(app, stop) {
  if (!EFFORTS[stop]) return;
  if (isLocked(stop)) return app.menus.offerUpgrade();
  const isOpen = () => app.menus.name === "picker";
  app.menus.after(STEP_LANDS_MS, () => choose(app, { effort: EFFORTS[stop] }), isOpen);
}

export const picker = {
  markup,

  act(app, action, argument) {
    if (action === "stop") return moveTo(app, Number(argument));
    if (action === "limited") return app.menus.offerUpgrade();
    if (action === "older") return app.menus.change({ submenu: "older" });
    if (action === "model" && !app.menus.showsModels && !isLimited) return;
    if (action === "model") choose(app, { model: config.models[argument].id });
    app.menus.change({ showsModels: !app.menus.showsModels, submenu: undefined, wantsFocus: true });
  },

  onKey(app, event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step && actOf(event)[0] === "slider") moveTo(app, stopOf(app) + step);
  },

  /** The account hears of a choice only as the menu closes. Then a `?model=` puts the page's effort back. */
  onClose(app) {
    if (isUnsaved) app.save("rememberChoice", app.choice.onWire);
    isUnsaved = false;
    const hasParameter = new URLSearchParams(location.search).has("model") && !setup.ignores_model_parameter;
    if (hasParameter) app.choice.effort = config.choice.effort;
  },
};
