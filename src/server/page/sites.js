// The sites: whether each is signed in, what it asks of the person, and its limits.

/** @import {Limit, Site} from "./types.js" */
import { h, redraw } from "./dom.js";
import { when, withCommands } from "./parts.js";
import { Silence, ask, pollNow, server, snapshot } from "./server.js";

/** A check may have to start the browser, or wait for a tab. */
const CHECK_PATIENCE_MS = 180_000;

/** @type {Set<string>} */
const checking = new Set();
/**
 * Checks that settled nothing, by site, with what was known of the site then.
 * @type {Map<string, {words: string, known: string}>}
 */
const doubts = new Map();

/** @param {Site} site */
function standing({ signed_in, need }) {
  if (signed_in === false) return { words: "signed out", tone: "bad" };
  if (need) return { words: "needs you", tone: "warning" };
  return signed_in ? { words: "signed in", tone: "good" } : { words: "not checked", tone: "quiet" };
}

/** @param {Site} site */
async function check(site) {
  if (checking.has(site.site)) return;
  checking.add(site.site);
  doubts.delete(site.site);
  redraw();
  const doubt = await ask(`/status/sites/${site.site}/check`, "POST", CHECK_PATIENCE_MS).catch((error) =>
    error instanceof Silence ? "It did not end." : error.message,
  );
  if (doubt)
    doubts.set(site.site, { words: `The check at ${when(new Date())}: ${doubt}`, known: standing(site).words });
  checking.delete(site.site);
  pollNow();
}

/** A person who comes back to the page may just have signed in. Only a site that a call has run into is opened. */
export function checkAfterReturn() {
  for (const site of server.snapshot?.sites ?? []) if (site.need?.code === "signed_out") check(site);
}

/** @param {Site} site */
function checkButton(site) {
  const attributes = { onclick: () => check(site), "aria-disabled": checking.has(site.site) };
  return h("button.check", attributes, checking.has(site.site) ? "Checking…" : `Check ${site.title}`);
}

/** @param {Site} site */
function doubtView(site) {
  if (doubts.get(site.site)?.known !== standing(site).words) doubts.delete(site.site);
  const doubt = doubts.get(site.site);
  return doubt && h("p.warning", {}, withCommands(doubt.words));
}

export function sitesView() {
  const chip = (/** @type {Site} */ site) => {
    const { words, tone } = standing(site);
    return h("span.site", { key: site.site }, `${site.title} `, h(`span.state.${tone}`, {}, words));
  };
  return h("div.sites", {}, snapshot().sites.map(chip));
}

export function signInsView() {
  const row = (/** @type {Site} */ site) => {
    const { words, tone } = standing(site);
    const login = `\`gpt-tools login ${site.site}\``;
    const next = site.signed_in
      ? "as last seen."
      : site.signed_in === null
        ? `yet. To sign in, run ${login}.`
        : `when last seen. Run ${login}.`;
    const about = h(
      "p",
      {},
      h("b", {}, site.title),
      " ",
      h(`span.${tone}`, {}, words),
      " ",
      !site.need && withCommands(next),
    );
    return h("li.row", { key: site.site }, h("div", {}, about, doubtView(site)), checkButton(site));
  };
  return h("ul.rows", {}, snapshot().sites.map(row));
}

/** What keeps prompts from going out. */
export function obstaclesView() {
  const { sites, limits } = snapshot();
  return h("div.obstacles", { role: "status" }, sites.filter((site) => site.need).map(needView), limits.map(limitView));
}

/** @param {Site} site */
function needView(site) {
  const [headline, rest] =
    site.need?.code === "signed_out"
      ? [
          `${site.title} is signed out.`,
          `Run \`gpt-tools login ${site.site}\`. Prompts that are waiting for you then go out by themselves.`,
        ]
      : [`${site.title} needs you.`, site.need?.message ?? ""];
  const words = h("div", {}, h("p", {}, h("b", {}, headline), " ", withCommands(rest)), doubtView(site));
  return h("div.box.warning.row", { key: site.site }, words, checkButton(site));
}

/** @param {Limit} limit */
function limitView({ site, covers, until, headline, reason }) {
  const next = until
    ? `It ends at ${when(until)}. Prompts that wait for it then go out by themselves.`
    : `Look at the account, then run \`gpt-tools resume ${site}\`.`;
  return h(
    "div.box.warning",
    { key: `${site} ${covers}` },
    h("p", {}, h("b", {}, `${headline}.`), " ", withCommands(next)),
    // A limit's own words may give its end in the site's time zone.
    !until && h("p", {}, reason),
  );
}
