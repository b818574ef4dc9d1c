// What was sent today, and what the sites say is left.

/** @import {Allowance, UsageRow} from "./types.js" */
import { h } from "./dom.js";
import { siteTitle, when } from "./parts.js";
import { snapshot } from "./server.js";

export function usageView() {
  const { rows, allowances } = snapshot().usage;
  return [
    h("h2", {}, "Sent today"),
    rows.length
      ? tableView(["Model", "Messages", "Images", "Failures"], rows.map(usageCells))
      : h("p.quiet", {}, "Nothing."),
    allowances.length > 0 && h("h2", {}, "Allowances ", h("span.quiet", {}, "as last reported")),
    allowances.length > 0 && tableView(["Allowance", "State", "Resets"], allowances.map(allowanceCells)),
  ];
}

/** @param {UsageRow} row */
function usageCells({ site, model, messages, images, failures }) {
  return [
    `${siteTitle(site)} ${model === "unknown" ? "(no model named)" : model}`,
    ...[messages, images, failures].map(String),
  ];
}

/** @param {[string, Allowance]} allowance */
function allowanceCells([site, { name, remaining, used_percent, resets_at }]) {
  const left = [
    remaining !== null && `${remaining} left`,
    used_percent !== null && `${Math.round(used_percent)}% used`,
  ];
  return [
    `${siteTitle(site)} ${name.replaceAll("_", " ")}`,
    left.filter(Boolean).join(", "),
    resets_at ? when(resets_at) : "",
  ];
}

/** @param {string[]} heads @param {string[][]} rows */
function tableView(heads, rows) {
  const line = (/** @type {string} */ tag, /** @type {string[]} */ cells) =>
    h(
      "tr",
      {},
      cells.map((cell) => h(tag, {}, cell)),
    );
  return h(
    "div.card.scrolls",
    {},
    h(
      "table.figures",
      {},
      line("th", heads),
      rows.map((cells) => line("td", cells)),
    ),
  );
}
