// The gallery, and two versions of one image side by side.

/** @import {Page, Version} from "./types.js" */
import { h, redrawing } from "./dom.js";
import { imageAddress, imagesView, promptView, readingOf } from "./job.js";
import { Pager, absenceView, factsView, when } from "./parts.js";
import { fetched, snapshot } from "./server.js";

const pages = new Pager();
/** The versions that are compared, which a newer one does not displace. */
let compared = { openedAt: "", places: [0, 0] };

export function galleryView() {
  /** @type {{value?: Page<Version[]>, error?: Error}} */
  const { value: page, error } = fetched(`/status/series?${pages.query()}`, snapshot().revision);
  if (!page) return absenceView(error);
  const tile = (/** @type {Version[]} */ versions) => {
    const latest = versions[versions.length - 1];
    const picture = h("img", { src: imageAddress(latest.job, 1), alt: "", loading: "lazy" });
    const facts = factsView(versions.length > 1 && `${versions.length} versions`, when(latest.made));
    const link = h(
      "a.line.card",
      { href: `#/images/${latest.job}` },
      picture,
      h("div.subject", {}, versions[0].subject),
      facts,
    );
    return h("li", { key: versions[0].job }, link);
  };
  return h(
    "section",
    { tabindex: -1 },
    h("h2", {}, "Images"),
    page.items.length ? h("ul.gallery", {}, page.items.map(tile)) : h("p.quiet", {}, "No images yet."),
    pages.view(page.next, "images"),
  );
}

/** Opens with the version that `job` made, beside the one before it. @param {string} job */
export function comparisonView(job) {
  /** @type {{value?: Version[], error?: Error}} */
  const { value: versions, error } = fetched(`/status/series/${job}`, snapshot().revision);
  if (!versions) return absenceView(error);
  const own = versions.findIndex((version) => version.job === job);
  if (own < 0) return h("p.quiet", {}, "No image is kept under this id.");
  if (compared.openedAt !== job) compared = { openedAt: job, places: own > 0 ? [own - 1, own] : [0, 1] };
  const sides = compared.places.map((place, side) => versions[place] && sideView(versions, place, side));
  return h("section", { key: job }, h("h2", {}, versions[0].subject), h("div.comparison", {}, sides));
}

/** @param {Version[]} versions @param {number} place @param {number} side */
function sideView(versions, place, side) {
  const { job } = versions[place];
  // Any later call may move its file aside.
  const { value: reading, error } = readingOf(job, snapshot().revision);
  const choice = (/** @type {Version} */ version, /** @type {number} */ at) => {
    const onclick = redrawing(() => (compared.places[side] = at));
    return h("button", { onclick, "aria-pressed": String(at === place), title: version.subject }, `v${at + 1}`);
  };
  return h(
    "div.side.card",
    {},
    h("div.versions", { role: "group", "aria-label": "Version" }, versions.map(choice)),
    reading?.answer
      ? h("div", { key: job }, imagesView(job, reading.answer.images), promptView(job, reading))
      : absenceView(error),
    h("a", { href: `#/calls/${job}` }, `The call at ${when(versions[place].made)}`),
  );
}
