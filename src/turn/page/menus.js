// The composer's menus. Presses are made from outside, because these controls ignore scripted ones.
/* global all, centre, composerOf, findDialog, findEditor, first, isShown, showsPill, uncoveredCentre, until, within, words */
/* exported menuItems, openMenus, findSlider, openerPoint, readMenu, itemPoint, focusSlider */

const ROW_ROLES = "[role=menuitemradio], [role=menuitemcheckbox], [role=menuitem], [role=option]";
const DISABLED = ":disabled, [aria-disabled=true]";
const SWITCHES = ["research", "search"];
const MOST_FRAMES_TO_SETTLE = 90;
/** How surely something that has appeared is the menu. */
const SURE = { loose: 0, floats: 1, boxed: 2, named: 3 };

/** What `readMenu` last listed, so that an item can be named by its place. */
let menuItems = /** @type {HTMLElement[]} */ ([]);
/**
 * The last press on a menu's button. Until there is one, no menu is open.
 * @type {{ button: HTMLElement, point: number[], standing: Set<Element>, surest: number, wasExpanded: boolean } | null}
 */
let opening = null;

/**
 * @param {Selectors} selectors
 * @param {string} role
 */
function findOpener(selectors, role) {
  const named = first(selectors[role]).at(-1);
  const editor = named ? undefined : findEditor(selectors);
  // By structure, the tools button has an icon alone, and the picker has words.
  const unnamed = editor && all(["button[aria-haspopup]"], [composerOf(editor)]);
  return named ?? unnamed?.find((button) => /\p{L}/u.test(words(button)) === (role === "picker"));
}

/**
 * Where to press to open the picker or the tools menu, which can mount seconds late.
 * @param {{ selectors: Selectors, role: string, mostMs: number }} request
 */
async function openerPoint({ selectors, role, mostMs }) {
  const button = await until(() => findOpener(selectors, role), mostMs);
  if (!button) return "missing";
  const clear = await stillPoint(button);
  const dialog = clear ? undefined : findDialog(selectors);
  if (dialog) return { covered: words(dialog) };
  const point = clear ?? centre(button);
  // What else covers a button is the backdrop of a menu, unless it can be pressed itself.
  if (!clear && document.elementFromPoint(point[0], point[1])?.closest("button, a[href]")) return "missing";
  const standing = new Set([...shownMenus(selectors), ...all(selectors.plain_row)]);
  opening = { button, point, standing, surest: SURE.loose, wasExpanded: false };
  return { at: point };
}

/**
 * @param {Element | undefined} element
 * @param {string[]} selectors
 */
function matchesAny(element, selectors) {
  return selectors.some((selector) => element?.matches(selector));
}

/** @param {Selectors} selectors */
function shownMenus(selectors) {
  return all(selectors.menu).filter((menu) => !matchesAny(menu, selectors.closing_menu) && !within(menu, selectors.sidebar));
}

/**
 * The menu and its submenus. One of plain buttons must be told from whatever else has mounted since the press.
 * @param {Selectors} selectors
 * @returns {HTMLElement[]}
 */
function openMenus(selectors) {
  if (!opening) return [];
  const { button, point, standing } = opening;
  const menus = shownMenus(selectors).filter((menu) => !standing.has(menu));
  if (menus.length) {
    opening.surest = SURE.named;
    return menus;
  }
  const expanded = button.getAttribute("aria-expanded");
  opening.wasExpanded ||= expanded === "true";
  if (opening.wasExpanded && expanded === "false") return [];
  const controlled = document.getElementById(button.getAttribute("aria-controls") ?? "");
  const candidates = all(selectors.plain_row).flatMap((row) => {
    const isControlled = controlled?.contains(row);
    const isBoxed = within(row, selectors.menu_box) && !row.closest("[aria-modal=true], :modal");
    const isElsewhere = within(row, selectors.sidebar) || (within(row, selectors.dialog) && !isBoxed);
    if (standing.has(row) || !words(row) || (isElsewhere && !isControlled)) return [];
    let [box, floats] = [row, false];
    while (box.parentElement && !box.parentElement.contains(button) && ![...standing].some((old) => box.parentElement?.contains(old))) {
      box = box.parentElement;
      floats ||= /fixed|absolute/.test(getComputedStyle(box).position);
    }
    const sure = isControlled ? SURE.named : isBoxed ? SURE.boxed : floats ? SURE.floats : SURE.loose;
    const { x, y, height } = row.getBoundingClientRect();
    return [{ box: box === row ? (row.parentElement ?? row) : box, sure, distance: Math.hypot(x - point[0], y + height / 2 - point[1]) }];
  });
  const [best] = candidates.sort((a, b) => b.sure - a.sure || a.distance - b.distance);
  if (!best || best.sure < opening.surest) return [];
  opening.surest = best.sure;
  return [best.box];
}

/**
 * A row's first line. The second is a subtitle.
 * @param {HTMLElement} row
 */
function firstLine(row) {
  const texts = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = /** @type {Text} */ (texts.currentNode).wholeText.replace(/[\p{Co}\s]+/gu, " ").trim();
    if (/[\p{L}\p{N}]/u.test(text)) return text.toWellFormed();
  }
  return "";
}

/** @param {Selectors} selectors */
function findSlider(selectors) {
  const container = first(selectors.effort_slider).at(-1);
  const input = container?.querySelector("[role=slider]");
  return container && input ? { container, input, stops: selectors.slider_stop.flatMap((stop) => [...container.querySelectorAll(stop)]) } : undefined;
}

/** @param {Selectors} selectors */
function describeSlider(selectors) {
  const slider = findSlider(selectors);
  if (!slider) return undefined;
  const number = (/** @type {string} */ name) => Number(slider.input.getAttribute(`aria-value${name}`));
  return {
    now: number("now") - number("min"),
    locked: Array.from({ length: number("max") - number("min") + 1 }, (_, at) => matchesAny(slider.stops[at], selectors.locked_row)),
    disabled: slider.input.closest("[aria-disabled=true]") !== null,
    reachable: !slider.input.closest("[inert]"),
  };
}

/** @param {View} view */
function describeMenu({ selectors, attributes }) {
  const menus = openMenus(selectors);
  const withRoles = menus.flatMap((menu) => /** @type {HTMLElement[]} */ ([...menu.querySelectorAll(ROW_ROLES)]));
  const plain = all(selectors.plain_row, menus).filter((row) => !opening?.standing.has(row) && !row.closest(ROW_ROLES) && words(row));
  menuItems = [...new Set([...withRoles, ...plain])];
  const groups = menuItems.map((item) => item.closest("[role=group], [role=radiogroup], [role=menu], [role=listbox]"));
  const [effortAttribute, effortPrefix] = attributes.effort_id ?? [];
  const picker = findOpener(selectors, "picker");
  return {
    open: menus.length > 0,
    caption: picker ? words(picker) : "",
    items: menuItems.map((item, at) => ({
      label: firstLine(item),
      id: attributes.model_id && item.getAttribute(attributes.model_id),
      checked: item.hasAttribute("aria-checked") ? item.getAttribute("aria-checked") === "true" : null,
      isRadio: item.matches("[aria-checked]:not([role=menuitemcheckbox], [role=checkbox], [role=switch])"),
      group: groups.indexOf(groups[at]),
      inSubmenu: menus.slice(1).some((menu) => menu.contains(item)),
      locked: item.matches(DISABLED) || matchesAny(item, selectors.locked_row),
      reachable: isShown(item) && !item.closest("[inert]"),
      opens: matchesAny(item, selectors.submenu),
      effort: item.getAttribute(effortAttribute)?.split(effortPrefix)[1] ?? null,
      switch: SWITCHES.find((name) => all(selectors[`${name}_item`], [item]).length) ?? null,
    })),
    hasDisabledItem: menuItems.some((item) => item.matches(DISABLED)),
    slider: menus.length ? describeSlider(selectors) : undefined,
    shownOn: SWITCHES.filter((name) => showsPill(selectors, name)),
  };
}

/**
 * The open menus, as soon as they differ from `known` or after `mostMs`.
 * @param {View & { known: string, mostMs: number }} request
 */
async function readMenu(request) {
  let seen = "";
  await until(() => (seen = JSON.stringify(describeMenu(request))) !== request.known, request.mostMs);
  return seen;
}

/**
 * Where to press a control, once it has stopped moving and nothing covers it.
 * @param {HTMLElement | undefined} control
 */
async function stillPoint(control) {
  for (let frames = 0, last = ""; control?.isConnected && frames < MOST_FRAMES_TO_SETTLE; frames++) {
    const point = uncoveredCentre(control);
    if (point && last === String(point)) return point;
    last = String(point);
    await new Promise((resolve) => requestAnimationFrame(resolve));
  }
  return null;
}

/** @param {{ selectors: Selectors, place: number }} request */
function itemPoint({ selectors, place }) {
  // When this menu closes, nothing that mounted beside it takes its place.
  const menus = openMenus(selectors);
  for (const row of all(selectors.plain_row)) if (!menus.some((menu) => menu.contains(row))) opening?.standing.add(row);
  return stillPoint(menuItems[place]);
}

/** @param {{ selectors: Selectors }} request */
function focusSlider({ selectors }) {
  const slider = findSlider(selectors);
  const control = /** @type {HTMLElement | undefined} */ (slider?.input.closest("[role=menuitem]") ?? slider?.input);
  control?.focus();
  return Boolean(control);
}
