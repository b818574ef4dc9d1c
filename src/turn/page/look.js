// What the page shows of the app and of our turn. It reports; the verdict is not made here.
/* global all, draftIn, findDialog, findEditor, findSend, first, isInOtherMode, isShown, label, modeSwitch, outermost */
/* global removeButtons, showsPill, unnamedStop, until, within, words */
/* exported markEarlierTurns, nextLook, turnHtml, forgetTab */

/**
 * @typedef {{ count: number, last: string }} Tally
 * @typedef {{ prompts: Tally, turns: Tally }} Earlier What the chat held before our prompt.
 */

/** What each banner said before our prompt. */
let earlierBanners = /** @type {Map<Element, string>} */ (new Map());
let changes = 0;
new MutationObserver(() => changes++).observe(document, { subtree: true, childList: true, characterData: true });

/**
 * @param {HTMLElement[]} elements
 * @param {string[]} keys The attributes that can hold a turn's id.
 */
function tally(elements, keys) {
  const last = elements.at(-1);
  const holder = keys.length ? last?.closest(keys.map((name) => `[${name}]`).join(",")) : null;
  const key = keys.map((name) => holder?.getAttribute(name)).find(Boolean);
  return { count: elements.length, last: key ?? (last?.textContent ?? "").slice(0, 200).toWellFormed() };
}

/** @param {View} view */
function markEarlierTurns({ selectors, attributes }) {
  earlierBanners = new Map(all(selectors.banner).map((banner) => [banner, words(banner)]));
  const tallyOf = (/** @type {string} */ role) => tally(outermost(all(selectors[role])), attributes.turn_keys);
  return { prompts: tallyOf("prompt"), turns: tallyOf("turn") };
}

/**
 * Our prompt and the nodes that answer it. Lists are virtualised, so a count alone proves nothing.
 * @param {View} view
 */
function ourTurn({ selectors, attributes, earlier }) {
  const prompts = outermost(all(selectors.prompt));
  const turns = outermost(all(selectors.turn));
  const endsInNew = (/** @type {HTMLElement[]} */ now, /** @type {Tally | undefined} */ before) =>
    !before || now.length > before.count || (now.length > 0 && tally(now, attributes.turn_keys).last !== before.last);
  const prompt = prompts.at(-1);
  if (!prompt) return { prompt, nodes: endsInNew(turns, earlier?.turns) ? turns.slice(-1) : [] };
  if (!endsInNew(prompts, earlier?.prompts)) return { prompt: undefined, nodes: [] };
  const follows = Node.DOCUMENT_POSITION_FOLLOWING | Node.DOCUMENT_POSITION_CONTAINS;
  return { prompt, nodes: turns.filter((turn) => prompt.compareDocumentPosition(turn) & follows) };
}

/**
 * Not an icon or an avatar.
 * @param {HTMLImageElement} image
 */
function isPicture(image) {
  return image.naturalWidth > 100;
}

/**
 * The panels of two answers on offer: each has an answer and then the same button, in any language.
 * @param {View} view
 * @param {HTMLElement[]} nodes
 */
function choicePanels({ selectors }, nodes) {
  const bodies = selectors.choice.length ? outermost(first(selectors.body, nodes)) : [];
  if (bodies.length !== 2) return [];
  const panels = bodies.map((body, at) => {
    let panel = body;
    while (panel.parentElement && !panel.parentElement.contains(bodies[1 - at])) panel = panel.parentElement;
    return panel;
  });
  const offers = panels.map((panel, at) => {
    const last = all(["button"], [panel]).at(-1);
    return last && bodies[at].compareDocumentPosition(last) === Node.DOCUMENT_POSITION_FOLLOWING ? words(last) : "";
  });
  return offers[0] && offers[0] === offers[1] ? panels : [];
}

/**
 * @param {View} view
 * @param {HTMLElement[]} nodes
 */
function describeTurn(view, nodes) {
  const { selectors, drop } = view;
  const has = (/** @type {string} */ role) => all(selectors[role], nodes).length > 0;
  const notAnswer = [...selectors.prompt, ...drop];
  const bodies = first(selectors.body, nodes).filter((body) => !within(body, notAnswer));
  const isAside = (/** @type {Element} */ element) => !within(element, [...selectors.body, ...notAnswer]);
  const failure = all(selectors.turn_failure, nodes).find((element) => !bodies.some((body) => body.contains(element)));
  const isListed = (/** @type {Element} */ image) => within(image, selectors.image.slice(0, -1));
  const images = /** @type {HTMLImageElement[]} */ (first(selectors.image, nodes)).filter(
    (image) => !within(image, notAnswer) && (isListed(image) || isPicture(image)),
  );
  const finished = has("finished") || choicePanels(view, nodes).length > 0;
  // Buttons with words where the action bar should be.
  const lacksActions = finished && selectors.actions.length > 0 && !has("actions");
  const offers = lacksActions ? all(["button"], nodes).filter(isAside).filter(words) : [];
  const cutOff = all(selectors.cut_off, nodes)[0] ?? (offers.length > 1 ? offers[0].parentElement : null);
  return {
    streaming: has("streaming"),
    finished,
    settled: has("settled"),
    hasText: bodies.some((body) => body.textContent?.trim()),
    images: [...new Set(images.map((image) => image.currentSrc || image.src))].filter(Boolean),
    failure: failure ? words(failure) || label(failure) : null,
    cutOff: cutOff ? words(cutOff) : null,
  };
}

/**
 * Leaves out those of other turns.
 * @param {View} view
 * @param {HTMLElement[]} banners
 * @param {HTMLElement[]} nodes
 */
function describeBanners({ selectors }, banners, nodes) {
  return banners.filter(words).flatMap((banner) => {
    const said = words(banner);
    if (nodes.some((node) => node.contains(banner))) return [{ words: said, place: "in_turn" }];
    if (within(banner, selectors.turn)) return [];
    return [{ words: said, place: earlierBanners.get(banner) === said ? "standing" : "new" }];
  });
}

/** @param {View} view */
function look(view) {
  const { selectors } = view;
  const editor = findEditor(selectors);
  const { prompt, nodes } = ourTurn(view);
  const outsideChat = (/** @type {string} */ role) =>
    all(selectors[role]).filter((element) => !within(element, [...selectors.body, ...selectors.prompt]));
  const dialog = findDialog(selectors);
  const [load] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  const hasCheck = selectors.human_check.some((selector) => document.querySelector(selector));
  return {
    url: location.href,
    status: load?.responseStatus ?? 0,
    editor: Boolean(editor),
    title: editor ? null : document.title.toWellFormed(),
    blocked: Boolean(editor && (editor.closest("[inert]") || dialog?.matches(":modal"))),
    hasDraft: Boolean(editor && draftIn(editor).trim()),
    attachments: removeButtons(selectors).length,
    canSend: Boolean(findSend(selectors)),
    stop: all(selectors.stop).length > 0,
    unnamedStop: Boolean(unnamedStop(selectors)),
    hasModeSwitch: Boolean(modeSwitch(view)),
    otherMode: isInOtherMode(view),
    researchOn: showsPill(selectors, "research"),
    signedIn: all(selectors.signed_in).length > 0,
    signedOut: outsideChat("signed_out").length > 0,
    humanCheck: editor ? outsideChat("human_check").length > 0 : hasCheck,
    dialog: dialog ? words(dialog) : null,
    throttled: Boolean(dialog && within(dialog, selectors.throttle_dialog)),
    notices: outsideChat("notice").map(words).filter(Boolean),
    banners: describeBanners(view, outsideChat("banner"), nodes),
    asksUser: all(selectors.asks_user).length > 0,
    prompt: prompt ? (prompt.textContent ?? "").slice(0, 400).toWellFormed() : null,
    turn: nodes.length ? describeTurn(view, nodes) : null,
  };
}

/**
 * A look at the page, as soon as it differs from `known` or after `mostMs`.
 * @param {{ view: View, known: string, mostMs: number }} request
 */
async function nextLook({ view, known, mostMs }) {
  let seen = "";
  await until(() => (seen = JSON.stringify(look(view))) !== known, mostMs);
  return { seen, changes };
}

/** @param {View} view */
function turnHtml(view) {
  const { nodes } = ourTurn(view);
  const list = view.selectors.body.join(",");
  const panels = choicePanels(view, nodes);
  const copies = nodes.map((node) => {
    const copy = /** @type {Element} */ (node.cloneNode(true));
    const copiedBodies = copy.querySelectorAll(list);
    node.querySelectorAll(list).forEach((body, at) => {
      if (!isShown(body)) copiedBodies[at].remove();
      if (panels.some((panel) => panel.contains(body))) copiedBodies[at].setAttribute("data-choice", "");
    });
    return copy.outerHTML;
  });
  return copies.join("").toWellFormed();
}

/** A tab's storage outlives its pages, and a temporary chat keeps its id there. */
function forgetTab() {
  sessionStorage.clear();
  return true;
}
