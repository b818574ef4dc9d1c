// Opens and closes the composer's menus, which are drawn in a portal at the end of the body.
//
// A skin's menu has `markup(app)` and `act(app, action, argument)`, and may have `onKey`, `onClose` and `fillsLate`.
// A trigger has `act="menu <name>"`, a row `act="row <action> <argument>"`, and a submenu's row `act="row sub <name>"`.

import { setup } from "./config.js";
import { actOf, escape } from "./dom.js";
import { report, reportDelay } from "./presence.js";
import { t } from "./words.js";

const WIDTH = 230;
const FILLS_AFTER_MS = 200;
const HOVER_MS = 100;

export class Menus {
  constructor(app) {
    this.app = app;
    const { opensOn, needsRealPointer } = app.skin.menuTraits;
    document.addEventListener(opensOn, (event) => this.pressed(event));
    document.addEventListener("pointerdown", (event) => actOf(event)[0] === "backdrop" && this.close());
    document.addEventListener("click", (event) => (event.isTrusted || !needsRealPointer) && this.clicked(event));
    document.addEventListener("pointermove", (event) => this.hovered(event));
    document.addEventListener("keydown", (event) => this.keyed(event));
  }

  get current() {
    return this.app.skin.menus[this.name];
  }

  pressed(event) {
    const [kind, name, trigger] = [...actOf(event).slice(0, 2), event.target.closest?.("button")];
    if (kind !== "menu" || event.button) return;
    event.preventDefault();
    report(`menu open ${name}`);
    const wasOpen = this.name === name;
    this.close();
    if (wasOpen) return;
    Object.assign(this, { name, left: trigger.getBoundingClientRect().right + 8, wantsFocus: true });
    if (this.current.fillsLate) this.filling = this.after(FILLS_AFTER_MS, () => this.change({ isFilled: true }));
    this.app.redraw();
  }

  clicked(event) {
    const [kind, action, argument] = actOf(event);
    if (kind !== "row" || !this.name) return;
    report(`menu ${action}`);
    if (action === "sub") this.change({ submenu: argument });
    else if (action === "upgrade") this.offerUpgrade();
    else this.current.act(this.app, action, argument);
    this.app.redraw();
  }

  hovered(event) {
    const [kind, action, argument] = actOf(event);
    if (this.name && action !== this.hoveredAction) this.change({ hoveredAction: action });
    const wanted = kind === "row" && action === "sub" ? argument : undefined;
    if (wanted === this.hoveredSubmenu) return;
    this.hoveredSubmenu = wanted;
    clearTimeout(this.hovering);
    if (!wanted) return;
    const isClosed = () => this.submenu !== wanted;
    this.hovering = this.after(HOVER_MS, () => this.change({ submenu: wanted }), isClosed);
  }

  /** Acts after a pause if that is still due, and then reports the pause as the site's own time. */
  after(pauseMs, act, isDue = () => true) {
    const fromMs = Date.now();
    return setTimeout(() => {
      if (!isDue()) return;
      reportDelay("menu", fromMs);
      act();
    }, pauseMs);
  }

  keyed(event) {
    const hasNothingToClose = this.left === undefined && !setup.consent_dialog;
    if (event.key === "Escape" && hasNothingToClose) report("stray escape");
    if (!this.name) return ["Enter", " "].includes(event.key) && this.pressed(event);
    report(`menu ${event.key}`);
    if (event.key !== "Escape") return this.current.onKey?.(this.app, event);
    if (this.submenu) this.change({ submenu: undefined });
    else this.close();
  }

  offerUpgrade() {
    report("upgrade");
    this.close();
  }

  change(state) {
    Object.assign(this, state);
    this.app.redraw();
  }

  close() {
    if (!this.name) return;
    this.current.onClose?.(this.app);
    clearTimeout(this.filling);
    clearTimeout(this.hovering);
    this.change({ name: undefined, submenu: undefined, hoveredAction: undefined, isFilled: false, showsModels: false });
  }

  triggerAttributes(name) {
    if (name === "plus" && setup.bare_plus_menu) return 'type="button" act="menu plus"';
    const isOpen = this.name === name;
    return `type="button" id="trigger-${name}" aria-haspopup="menu" aria-expanded="${isOpen}"
      data-state="${isOpen ? "open" : "closed"}" ${isOpen ? `aria-controls="menu-${name}"` : ""} act="menu ${name}"`;
  }

  /** The open menu's box, or at depth 1 its submenu's. */
  panel(attributes, content, depth = 0) {
    const left = Math.min(this.left, innerWidth - 2 * WIDTH) + depth * WIDTH;
    const names = depth ? "" : `id="menu-${this.name}" aria-labelledby="trigger-${this.name}"`;
    return `<div ${attributes} ${names} tabindex="-1" style="position:fixed;top:8px;left:${left}px;width:${WIDTH}px;
      max-height:95vh;overflow:auto;background:#fff;outline:1px solid #999">${content}</div>`;
  }

  /** A press outside an open menu closes it, and reaches nothing else. */
  get markup() {
    if (!this.name) return "";
    return `<div role="presentation" act="backdrop" style="position:fixed;inset:0"></div>${this.current.markup(this.app)}`;
  }

  drawn() {
    if (this.wantsFocus) this.app.slots.portal.querySelector("[tabindex]")?.focus();
    this.wantsFocus = false;
  }
}

/** A row's label and subtitle, with no space between their texts. */
export function rowText(label, subtitle) {
  const below = subtitle ? `<span class="truncate text-xs" style="font-size:12px">${escape(t(subtitle))}</span>` : "";
  return `<span style="display:flex;flex:1;flex-direction:column;padding:4px"><span class="truncate">${escape(t(label))}</span>${below}</span>`;
}
