// What goes on around the composer, and has nothing to do with a prompt.

import { config, setup } from "./config.js";
import { actOf, build, escape, iconButton, textButton } from "./dom.js";
import { sleep } from "./streams.js";
import { t } from "./words.js";

const TELEMETRY_EVERY_MS = 200;
const TOOLTIP_MS = 700;

/** A button that nobody should press. The server hears of it if they do. */
const stray = (name) => `act="stray ${name}"`;

/** It has no landmark to tell it by. */
export function sidebar() {
  const buttons = textButton("Search", stray("sidebar")) + textButton("Web search tips", stray("sidebar"));
  const place = setup.bare_plus_menu ? "position:fixed;right:0;top:0" : "float:left";
  return `<div style="${place};display:grid;width:120px">${buttons}</div>`;
}

export function banner() {
  const button = setup.banner_has_button ? textButton("Try it", stray("banner")) : "";
  return setup.banner ? `<aside role="alert">${escape(setup.banner)}${button}</aside>` : "";
}

export function consentDialog() {
  const close = iconButton("Close", `type="button" ${stray("close")}`);
  const buttons = close + textButton("Reject all", stray("reject")) + textButton("Accept all", stray("accept"));
  const place = setup.consent_dialog === "aside" ? "right:0;bottom:0" : "inset:0;z-index:9";
  return `<div role="dialog" slot="consent" style="position:fixed;${place};background:#fff">${t("We use cookies.")}${buttons}</div>`;
}

export function explainDisabledSend() {
  const show = (event) => {
    if (actOf(event)[0] !== "send") return;
    document.removeEventListener("pointermove", show);
    setTimeout(() => document.body.append(build(`<div role="tooltip">${escape(setup.disabled_send)}</div>`)), TOOLTIP_MS);
  };
  document.addEventListener("pointermove", show);
}

export function readHistory() {
  const claude = `/api/organizations/${config.organization}/chat_conversations`;
  if (setup.throttled_history) fetch(config.page.startsWith("claude") ? claude : "/backend-api/conversations?offset=0");
}

/** Writes that fail, as they do behind a blocker, on the site's own host and on another. */
export async function reportWhile(isBusy) {
  while (setup.failing_telemetry && isBusy()) {
    for (const host of ["", config.foreignUrl]) fetch(`${host}/v1/rgstr`, { method: "POST", body: "{}" }).catch(() => {});
    await sleep(TELEMETRY_EVERY_MS);
  }
}
