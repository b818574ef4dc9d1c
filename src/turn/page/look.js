// What the page shows of the app and of our turn. It reports; the verdict is not made here.
/* global all, composerOf, findEditor, findSend, first, isShown, label, outermost, unnamedStop, until, within, words */
/* exported markEarlierTurns, nextLook, turnHtml, leaveOtherMode, dismissDialog, forgetTab */

/**
 * @typedef {{ count: number, last: string }} Tally
 * @typedef {{ prompts: Tally, turns: Tally }} Earlier What the chat held before our prompt.
 * @typedef {{ selectors: Selectors, drop: string[], modes: { wanted: string, unwanted: string }, earlier: Earlier | null }} View
 */

let changes = 0;
new MutationObserver(() => changes++).observe(document, { subtree: true, childList: true, characterData: true });

/** @param {HTMLElement[]} elements */
function tally(elements) {
  const last = elements.at(-1);
  const holder = last?.closest("[data-turn-key], [data-message-id]");
  const key = holder?.getAttribute("data-turn-key") ?? holder?.getAttribute("data-message-id");
  return { count: elements.length, last: key ?? (last?.textContent ?? "").slice(0, 200).toWellFormed() };
}

/** @param {View} view */
function markEarlierTurns({ selectors }) {
  return { prompts: tally(outermost(all(selectors.prompt))), turns: tally(outermost(all(selectors.turn))) };
}

/**
 * Our prompt and the nodes that answer it. Lists are virtualised, so a count alone proves nothing.
 * @param {View} view
 */
function ourTurn({ selectors, earlier }) {
  const prompts = outermost(all(selectors.prompt));
  const turns = outermost(all(selectors.turn));
  const endsInNew = (/** @type {HTMLElement[]} */ now, /** @type {Tally | undefined} */ before) =>
    !before || now.length > before.count || (now.length > 0 && tally(now).last !== before.last);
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
  return image.naturalWidth > 100 ;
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
  const isNamed = (/** @type {Element} */ image) => within(image, selectors.image.slice(0, -1));
  const images = /** @type {HTMLImageElement[]} */ (first(selectors.image, nodes)).filter(
    (image) => !within(image, notAnswer) && (isNamed(image) || isPicture(image)),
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
 * The way back to chat, if the page is in its other mode.
 * @param {View} view
 */
function wayToChat({ selectors, modes }) {
  const options = all(selectors.mode_option);
  const named = (/** @type {string} */ name) =>
    options.find((option) => [words(option), ...[...option.attributes].map((a) => a.value)].some((v) => v.toLowerCase() === name));
  const isOn = (/** @type {Element} */ option) =>
    option.matches("[aria-checked=true], [aria-selected=true], [aria-pressed=true], [data-state=on], [data-state=active]");
  const [wanted, unwanted] = [named(modes.wanted), named(modes.unwanted)];
  const pair = (wanted ?? unwanted ?? options[0])?.parentElement;
  const siblings = options.filter((option) => option.parentElement === pair);
  if (wanted) return !isOn(wanted) && [...siblings, unwanted ?? wanted].some(isOn) ? wanted : undefined;
  const isAway = unwanted ? isOn(unwanted) : new URLSearchParams(location.search).get("surface") === modes.unwanted;
  return isAway ? siblings.find((option) => !isOn(option)) : undefined;
}

/** @param {View} view */
function leaveOtherMode(view) {
  wayToChat(view)?.click();
  return true;
}

/** @param {Selectors} selectors */
function findDialog(selectors) {
  const editor = findEditor(selectors) ?? null;
  return all([...selectors.throttle_dialog, ...selectors.dialog]).find((dialog) => !dialog.contains(editor) && words(dialog));
}

/**
 * Only a throttle notice has its own button pressed. Another dialog's might buy or agree to something.
 * @param {{ selectors: Selectors, isThrottle: boolean }} request
 */
async function dismissDialog({ selectors, isThrottle }) {
  const dialog = findDialog(selectors);
  if (!dialog) return true;
  const button = all(selectors.close_dialog, [dialog])[0] ?? (isThrottle ? all(["button"], [dialog]).at(-1) : undefined);
  if (button) button.click();
  else dialog.dispatchEvent(new KeyboardEvent("keydown", { key: "Escape", code: "Escape", bubbles: true }));
  return Boolean(await until(() => findDialog(selectors) !== dialog, 1000));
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
    blocked: Boolean(editor?.closest("[inert]")),
    hasDraft: Boolean(editor?.textContent?.trim()),
    attachments: editor ? Math.max(0, ...selectors.remove_attachment.map((s) => composerOf(editor).querySelectorAll(s).length)) : 0,
    canSend: Boolean(findSend(selectors)),
    stop: all(selectors.stop).length > 0,
    unnamedStop: Boolean(unnamedStop(selectors)),
    otherMode: Boolean(wayToChat(view)),
    signedIn: all(selectors.signed_in).length > 0,
    signedOut: outsideChat("signed_out").length > 0,
    humanCheck: editor ? outsideChat("human_check").length > 0 : hasCheck || /^(Just a moment|Attention Required)/.test(document.title),
    dialog: dialog ? words(dialog) : null,
    throttled: all(selectors.throttle_dialog).length > 0,
    notices: outsideChat("notice").map(words).filter(Boolean),
    banner: outsideChat("banner").map(words).findLast(Boolean) ?? null,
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
