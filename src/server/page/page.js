// The whole page: which view the address asks for, and what surrounds it.

import { callsView, hasCalls } from "./calls.js";
import { h, mount, redraw } from "./dom.js";
import { comparisonView, galleryView } from "./images.js";
import { remark, tell, when, withCommands } from "./parts.js";
import { readerView } from "./reader.js";
import { Silence, ask, forgetUnshown, keepPolling, server } from "./server.js";
import { checkAfterReturn, obstaclesView, signInsView, sitesView } from "./sites.js";
import { usageView } from "./usage.js";
import { queueView, tabsView } from "./work.js";

function route() {
  const [, view = "overview", id = ""] = location.hash.match(/^#\/(calls(?=\/\w)|images)\/?([\w-]*)/) ?? [];
  return { view, id };
}

function pageView() {
  forgetUnshown();
  return [
    headerView(),
    h("div.messages", {}, troubleView(), h("p.remark", { role: "status" }, remark)),
    server.snapshot && bodyView(),
  ];
}

function headerView() {
  const isImages = route().view === "images";
  const showBrowser = () =>
    ask("/status/show-browser", "POST").then(
      (isShown) =>
        tell(
          isShown ? "" : "There is no browser window to show. One opens with the next prompt, unless it runs headless.",
        ),
      (error) => error instanceof Silence || tell(error.message),
    );
  return h(
    "header.top",
    {},
    h("h1", {}, "gpt-tools"),
    h(
      "nav",
      {},
      h("a", { href: "#/", "aria-current": !isImages }, "Calls"),
      h("a", { href: "#/images", "aria-current": isImages }, "Images"),
    ),
    server.snapshot && sitesView(),
    h("button", { onclick: showBrowser }, "Show the browser"),
  );
}

function troubleView() {
  const { trouble, snapshot, heardAt } = server;
  const age = snapshot ? ` This page is as of ${when(heardAt)}, and keeps trying.` : "";
  const next = trouble instanceof Silence ? " If it has ended, run `gpt-tools status --open`." : "";
  return h("p.trouble", { role: "alert" }, trouble && withCommands(trouble.message + age + next));
}

function bodyView() {
  const { view, id } = route();
  const name = `div.${view === "calls" ? "reading" : view}${server.trouble ? ".stale" : ""}`;
  if (view === "images")
    return h(name, { key: "images" }, h("main", { tabindex: -1 }, id ? comparisonView(id) : galleryView()));
  if (view === "overview" && !hasCalls()) {
    return hasCalls() === false && h(name, { key: "welcome" }, obstaclesView(), welcomeView());
  }
  const shown = id
    ? [h("a.back", { href: "#/" }, "← Overview"), readerView(id)]
    : [h("h2", {}, "Sign-ins"), signInsView(), ...usageView()];
  const main = h("main", { tabindex: -1 }, !id && queueView(), h("div.shown", { key: id || "overview" }, shown));
  return h(name, {}, tabsView(), obstaclesView(), h("div.panes", {}, callsView(id), main));
}

function welcomeView() {
  const step = (
    /** @type {string} */ title,
    /** @type {string} */ words,
    /** @type {import("./dom.js").Child} */ more = null,
  ) => h("li", {}, h("h3", {}, title), h("p", {}, withCommands(words)), more);
  return h(
    "main.welcome",
    {},
    h("h2", {}, "Nothing has been asked yet"),
    h("p.quiet", {}, "What your agents ask, and what they get, will be here to read."),
    h(
      "ol",
      {},
      step("Sign in", "One site is enough. A check opens the site in the browser, and sends nothing.", signInsView()),
      step("Connect your agents", "Run `gpt-tools setup`."),
      step("Try it", 'Run `gpt-tools ask "What is new in Rust?"`, or have an agent ask for a second opinion.'),
    ),
  );
}

/** The keyboard follows the person to what they have opened, and back to where they were in the list. */
function follow(/** @type {HashChangeEvent} */ { oldURL }) {
  redraw();
  const { view } = route();
  const main = document.querySelector("main");
  const left = [...document.querySelectorAll(".calls a")].find(
    (link) => /** @type {HTMLAnchorElement} */ (link).href === oldURL,
  );
  if (view === "overview" && left instanceof HTMLElement) return left.focus();
  main?.focus({ preventScroll: true });
  if (main && main.getBoundingClientRect().top < 0) scrollTo(0, 0);
}

addEventListener("hashchange", follow);
addEventListener("focus", checkAfterReturn);
mount(/** @type {Element} */ (document.getElementById("page")), pageView);
keepPolling();
