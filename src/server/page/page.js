// Draws the status page. Whatever a site or a prompt wrote goes in as text nodes, never as markup.

export {};

/**
 * @typedef {{id: string, tool: string, created: string, subject: string, size: number, ended: number,
 *   failed: number, running: boolean}} Call
 * @typedef {{id: string, temporary: boolean, prompt: ?string, text: ?string, model: ?string, error: ?string}} Answer
 * @typedef {{name: string, remaining: ?number, used_percent: ?number, resets_at: ?string}} Allowance
 * @typedef {{site: string, model: string, messages: number, images: number, failures: number}} UsageRow
 * @typedef {{site: string, covers: string, until: ?string, reason: string}} Cooldown
 * @typedef {{site: string, signed_in: ?boolean}} Site
 * @typedef {{id: string, step: string}} Working
 * @typedef {{versions: {subject: string, urls: string[]}[]}} Series
 * @typedef {{sites: Site[], cooldowns: Cooldown[], working: Working[], queued: number, calls: Call[],
 *   usage: {rows: UsageRow[], allowances: [string, Allowance][]}}} Snapshot
 */

const POLL_MS = 1500;
const TABS = 3;
const OPEN_AT_FIRST = 3;
/** @type {Record<string, string>} */
const TITLES = { chatgpt: "ChatGPT", claude: "Claude" };

/** What each drawn element shows. @type {WeakMap<Element, string>} */
const drawnFrom = new WeakMap();
/** The calls that the person has opened or closed. @type {Map<string, boolean>} */
const toggled = new Map();

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const when = (/** @type {string} */ time) => new Date(time).toLocaleString([], { dateStyle: "short", timeStyle: "short" });
const joined = (/** @type {unknown[]} */ ...parts) => parts.filter(Boolean).join(" · ");

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string | null | false)[]} children
 */
function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), className ? { className } : {});
  element.append(...children.flatMap((child) => child || []));
  return element;
}

/**
 * Redraws only the items that changed, so that a selection, the focus and a scroll position outlast a poll.
 * @template Item
 * @param {string} id
 * @param {Item[]} items
 * @param {(item: Item, index: number) => Element} view
 */
function draw(id, items, view) {
  const parent = byId(id);
  const wanted = items.map((item, index) => {
    const source = JSON.stringify(item);
    const element = [...parent.children].find((child) => drawnFrom.get(child) === source) ?? view(item, index);
    drawnFrom.set(element, source);
    return element;
  });
  for (const child of [...parent.children]) if (!wanted.includes(child)) child.remove();
  wanted.forEach((element, index) => {
    if (parent.children[index] !== element) parent.insertBefore(element, parent.children[index] ?? null);
  });
}

/** @param {string} path */
async function ask(path, method = "GET") {
  const response = await fetch(path, { method });
  const isJson = response.headers.get("content-type") === "application/json";
  if (!response.ok) throw new Error(isJson ? (await response.json()).error.message : await response.text());
  return response.json();
}

/** Shows how something that the person asked for went. @param {Promise<string>} outcome */
async function tell(outcome) {
  byId("notice").textContent = await outcome.catch((error) => error.message);
}

/** @param {string} id */
function cancelButton(id) {
  const button = make("button", "", "Cancel");
  button.onclick = () => tell(ask(`/v1/jobs/${id}`, "DELETE").then(() => ""));
  return button;
}

/** @param {Site} site */
function siteView({ site, signed_in }) {
  const state =
    signed_in === null
      ? make("span", "quiet", "not checked yet")
      : make("span", signed_in ? "good" : "bad", signed_in ? "signed in" : `signed out: run gpt-tools login ${site}`);
  return make("span", "", `${TITLES[site]} `, state);
}

/** @param {Cooldown} cooldown */
function cooldownView({ site, covers, until, reason }) {
  const what = covers === "site" ? TITLES[site] : `${TITLES[site]} (${covers})`;
  const end = until ? when(until) : `you run gpt-tools resume ${site}`;
  return make("div", "card", make("b", "bad", `${what} is paused until ${end}. `), reason);
}

/** @param {{job?: Working, subject?: string}} tab */
function tabView({ job, subject }) {
  if (!job) return make("div", "card quiet", "Free");
  const about = make("div", "quiet", joined(job.id, subject));
  return make("div", "card", cancelButton(job.id), make("b", "running", job.step), about);
}

/** @param {Answer} answer @param {boolean} isOneOfMany */
function answerView({ id, temporary, prompt, text, model, error }, isOneOfMany) {
  const about = make("p", "quiet", joined(id, model, isOneOfMany && prompt, temporary && "temporary chat, not shown"));
  return make("article", "", about, error && make("pre", "bad", error), text && make("pre", "", text));
}

/** @param {Call} call @param {number} index */
function callView({ id, tool, created, subject, size, ended, failed, running }, index) {
  const state = running ? "running" : ended < size ? "held" : failed === size ? "failed" : "done";
  const count = size > 1 && `${ended} of ${size} ended, ${failed} failed`;
  const facts = make("span", "quiet", joined(tool, count, when(created)));
  const summary = make("summary", "", running && cancelButton(id), make("b", state, state), ` ${subject} `, facts);
  const details = make("details", "card", summary);
  summary.onclick = (event) => {
    if (!(event.target instanceof HTMLButtonElement)) toggled.set(id, !details.open);
  };
  details.ontoggle = async () => {
    if (!details.open || ended === 0) return;
    const views = await ask(`/status/answers/${id}`).then(
      (/** @type {Answer[]} */ answers) => answers.map((answer) => answerView(answer, size > 1)),
      (error) => [make("p", "bad", error.message)],
    );
    details.replaceChildren(summary, ...views);
  };
  details.open = toggled.get(id) ?? (index < OPEN_AT_FIRST && size === 1);
  return details;
}

/** @param {UsageRow[]} rows */
function usageView(rows) {
  const line = (/** @type {"th" | "td"} */ tag, /** @type {unknown[]} */ cells) =>
    make("tr", "", ...cells.map((cell) => make(tag, "", String(cell))));
  const lines = rows.map((row) => line("td", [TITLES[row.site], row.model, row.messages, row.images, row.failures]));
  return make("table", "", line("th", ["Site", "Model", "Messages", "Images", "Failures"]), ...lines);
}

/** @param {[string, Allowance]} allowance */
function allowanceView([site, { name, remaining, used_percent, resets_at }]) {
  const left = remaining !== null && `${remaining} left`;
  const used = used_percent !== null && `${Math.round(used_percent)}% used`;
  return make("p", "", `${TITLES[site]} ${name}: ${joined(left, used, resets_at && `resets ${when(resets_at)}`)}`);
}

/** @param {Series} series */
function seriesView({ versions }) {
  const figures = versions.flatMap(({ subject, urls }, index) =>
    urls.map((url) => {
      const image = Object.assign(make("img", ""), { loading: "lazy", alt: subject, src: url });
      const link = Object.assign(make("a", "", image), { href: url, target: "_blank" });
      return make("figure", "", link, make("figcaption", "", make("b", "", `v${index + 1} `), subject));
    }),
  );
  return make("div", "card series", ...figures);
}

async function refresh() {
  /** @type {Snapshot} */
  const state = await ask("/status/state");
  const tabs = Array.from({ length: Math.max(TABS, state.working.length) }, (_, index) => {
    const job = state.working.at(index);
    return { index, job, subject: state.calls.find((call) => call.id === job?.id)?.subject };
  });
  draw("sites", state.sites, siteView);
  draw("cooldowns", state.cooldowns, cooldownView);
  draw("tabs", tabs, tabView);
  byId("queue").textContent = `${state.queued} queued`;
  draw("calls", state.calls, callView);
  draw("usage", state.usage.rows.length ? [state.usage.rows] : [], usageView);
  draw("allowances", state.usage.allowances, allowanceView);
  const progress = JSON.stringify([state.calls, state.usage.rows]);
  if (drawnFrom.get(byId("gallery")) === progress) return;
  draw("gallery", await ask("/status/gallery"), seriesView);
  drawnFrom.set(byId("gallery"), progress);
}

byId("show-browser").onclick = () =>
  tell(ask("/status/show-browser", "POST").then((shown) => (shown ? "" : "No browser window is open.")));

for (;;) {
  if (document.hidden) await new Promise((wake) => document.addEventListener("visibilitychange", wake, { once: true }));
  byId("trouble").textContent = await refresh().then(
    () => "",
    (error) => `gpt-tools does not answer, so this may be out of date. ${error.message}`,
  );
  await new Promise((wake) => setTimeout(wake, POLL_MS));
}
