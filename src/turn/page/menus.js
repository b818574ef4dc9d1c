// The composer's menus and uploads. Presses are made from outside, because these controls ignore scripted ones.
/* global all, centre, composerOf, findEditor, first, isShown, until, words */
/* exported openerPoint, readMenu, itemPoint, focusSlider, fileInput, hasFileInput, attachedFiles */

/** What `readMenu` last listed, so that an item can be named by its place. */
let menuItems = /** @type {HTMLElement[]} */ ([]);
/** The buttons that were there before a menu opened. Some menus' items are plain buttons. */
let standingButtons = new Set(/** @type {HTMLElement[]} */ ([]));

/**
 * Where to press to open the picker or the tools menu, which can mount seconds late.
 * @param {{ selectors: Selectors, role: string, mostMs: number }} request
 */
async function openerPoint({ selectors, role, mostMs }) {
  const find = () => {
    const editor = findEditor(selectors);
    const named = first(selectors[role]).at(-1);
    // By structure, the tools button has an icon alone, and the picker has words.
    const unnamed = editor && all(["button[aria-haspopup]"], [composerOf(editor)]);
    return named ?? unnamed?.find((button) => /\p{L}/u.test(words(button)) === (role === "picker"));
  };
  const button = await until(find, mostMs);
  standingButtons = new Set(all(["button"]));
  return button && centre(button);
}

/**
 * A row's first line. The second is a subtitle.
 * @param {HTMLElement} row
 */
function firstLine(row) {
  const texts = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = (texts.currentNode.nodeValue ?? "").trim();
    if (/[\p{L}\p{N}]/u.test(text)) return text;
  }
  return "";
}

/** @param {Selectors} selectors */
function findSlider(selectors) {
  const container = first(selectors.effort_slider).at(-1);
  const input = container?.querySelector("[role=slider]");
  return container && input ? { container, input } : undefined;
}

/** @param {Selectors} selectors */
function describeMenu(selectors) {
  const menus = all(selectors.menu).filter((menu) => menu.getAttribute("data-state") !== "closed");
  const roles = "[role=menuitemradio], [role=menuitemcheckbox], [role=menuitem], [role=option]";
  const plain = all(["button"]).filter((button) => !standingButtons.has(button) && !button.closest(roles) && words(button));
  const inMenus = menus.flatMap((menu) => /** @type {HTMLElement[]} */ ([...menu.querySelectorAll(roles)]));
  menuItems = [...new Set([...inMenus, ...plain])];
  const slider = findSlider(selectors);
  const number = (/** @type {string} */ name) => Number(slider?.input.getAttribute(`aria-value${name}`));
  const stops = [...(slider?.container.querySelectorAll("[data-selected]") ?? [])];
  return {
    open: menus.length > 0 || plain.length > 0,
    items: menuItems.map((item) => ({
      label: firstLine(item),
      id: item.getAttribute("data-model-id"),
      checked: item.hasAttribute("aria-checked") ? item.getAttribute("aria-checked") === "true" : null,
      locked: item.matches("[aria-disabled=true], [data-locked=true], :has(button, a[href])"),
      reachable: isShown(item) && !item.closest("[inert]"),
      opens:  item.matches(selectors.submenu.join(",")),
      effort: item.getAttribute("data-testid")?.match(/^effort-option-(.+)/)?.[1] ?? null,
    })),
    slider: slider && {
      now: number("now") - number("min"),
      locked: Array.from({ length: number("max") - number("min") + 1 }, (_, at) => stops[at]?.getAttribute("data-locked") === "true"),
    },
    hasToolPill: all(selectors.search_pill).length > 0,
  };
}

/**
 * The open menus, as soon as they differ from `known` or after `mostMs`.
 * @param {{ selectors: Selectors, known: string, mostMs: number }} request
 */
async function readMenu({ selectors, known, mostMs }) {
  let seen = "";
  await until(() => (seen = JSON.stringify(describeMenu(selectors))) !== known, mostMs);
  return seen;
}

/**
 * Where to press an item, once its menu has stopped moving and nothing covers it.
 * @param {{ place: number }} request
 */
async function itemPoint({ place }) {
  const item = menuItems[place];
  for (let frames = 0, last = ""; item?.isConnected && frames < 90; frames++) {
    const [x, y] = centre(item);
    if (last === `${x} ${y}` && item.contains(document.elementFromPoint(x, y))) return [x, y];
    last = `${x} ${y}`;
    await new Promise((resolve) => requestAnimationFrame(resolve));
  }
  return null;
}

/** @param {{ selectors: Selectors }} request */
function focusSlider({ selectors }) {
  const slider = findSlider(selectors);
  const control = /** @type {HTMLElement | undefined} */ (slider?.input.closest("[role=menuitem]") ?? slider?.input);
  control?.focus();
  return Boolean(control);
}

/**
 * The inputs that name types take only those.
 * @param {{ selectors: Selectors }} request
 */
function fileInput({ selectors }) {
  const editor = findEditor(selectors);
  const scopes = editor ? [composerOf(editor), document] : [];
  return scopes.flatMap((scope) => selectors.file_input.map((selector) => scope.querySelector(selector))).find(Boolean) ?? null;
}

/** @param {{ selectors: Selectors }} request */
function hasFileInput(request) {
  return fileInput(request) !== null;
}

/**
 * How many of the files the composer names, and whether it shows an upload under way.
 * @param {{ selectors: Selectors, stems: string[] }} request
 */
function attachedFiles({ selectors, stems }) {
  const editor = findEditor(selectors);
  const composer = editor ? composerOf(editor) : document.createElement("div");
  const labels = [...composer.querySelectorAll("[aria-label], [alt], [title]")].flatMap((element) =>
    ["aria-label", "alt", "title"].map((name) => element.getAttribute(name)),
  );
  const shown = (composer.textContent ?? "").replace(editor?.textContent ?? "", "") + labels.join("\n");
  return { named: stems.filter((stem) => shown.includes(stem)).length, busy: all(selectors.upload_progress, [composer]).length > 0 };
}
