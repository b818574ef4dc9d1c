// What is going on now: a card for each tab, and the prompts that have none.

/** @import {Job} from "./types.js" */
import { h, redrawing } from "./dom.js";
import { cancelButton, factsView, jobName, siteTitle, stateView, when } from "./parts.js";
import { snapshot } from "./server.js";

/** The job on each card. A job keeps its card for as long as it has a tab. @type {(string | undefined)[]} */
const cards = [];
/** Cards whose job came while the pointer was on Cancel. A press that was meant for the last job must not hit it. */
const guarded = new Set();

/** @param {Job[]} working @param {number} count */
function dealCards(working, count) {
  for (let place = 0; place < count; place++) {
    if (!working.some(({ id }) => id === cards[place])) cards[place] = undefined;
  }
  for (const { id } of working.filter(({ id }) => !cards.includes(id))) {
    const place = cards.indexOf(undefined);
    cards[place] = id;
    if (document.querySelectorAll(".tab .action")[place]?.matches(":hover")) guarded.add(place);
  }
}

export function tabsView() {
  const { working, queued, tabs } = snapshot();
  dealCards(working, tabs);
  const card = (/** @type {string | undefined} */ id, /** @type {number} */ place) => {
    const job = working.find((job) => job.id === id);
    const onmouseleave = redrawing(() => guarded.delete(place));
    const name = job && h("a.subject", { key: job.id, href: `#/calls/${job.id}`, title: job.subject }, jobName(job));
    const step = job && [`${siteTitle(job.site)} · `, h("span.busy", { title: job.step }, job.step)];
    const cancel = job && cancelButton(job.id, "Cancel", guarded.has(place) || job.step === "stopping");
    return h(
      job ? "li.tab" : "li.tab.free",
      {},
      name ?? h("span.subject", {}, "Free tab"),
      h("div.step", {}, step),
      h("div.action", { onmouseleave }, cancel),
    );
  };
  const load = h("a.quiet", { href: "#/" }, `${working.length} working, ${queued} queued`);
  return h("section.tabs", {}, h("h2", {}, "Tabs ", load), h("ul", {}, cards.map(card)));
}

/** These lines move up as the queue does, so they only lead to their call, where a prompt can be cancelled. */
export function queueView() {
  const { researching, queue, queued } = snapshot();
  const line = (/** @type {Job} */ job) => {
    const facts = factsView(stateView(job), job.until && `until ${when(job.until)}`, siteTitle(job.site), job.step);
    const link = h("a.line", { href: `#/calls/${job.id}` }, h("div.subject", {}, jobName(job)), facts);
    return h("li", { key: job.id }, link);
  };
  return h(
    "section.queue",
    {},
    researching.length > 0 && h("h2", {}, "Research under way"),
    researching.length > 0 && h("ul.rows", {}, researching.map(line)),
    queued > 0 && h("h2", {}, "Queue"),
    queued > 0 && h("ol.rows", {}, queue.map(line)),
    queued > queue.length && h("p.quiet", {}, `And ${queued - queue.length} more.`),
  );
}
