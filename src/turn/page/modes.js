// The switch between chat and the site's other product.
/* global all, composerOf, findEditor, isNamed, within, words */
/* exported modeSwitch, isInOtherMode, pressMode */

/** Each option can have this many wrappers of its own. */
const MOST_WRAPPERS = 2;

/** @param {Element} option */
function isOn(option) {
  return option.matches("[aria-checked=true], [aria-selected=true], [aria-pressed=true], [data-state=on], [data-state=active]");
}

/**
 * The options that stand together with `option`, itself included.
 * @param {HTMLElement} option
 * @param {HTMLElement[]} options
 */
function optionGroup(option, options) {
  for (let box = option.parentElement, depth = 0; box && depth <= MOST_WRAPPERS; box = box.parentElement, depth++) {
    const group = options.filter((other) => box?.contains(other));
    if (group.length > 1) return group;
  }
  return [option];
}

/**
 * The switch's two sides, by a name that we know or else by its shape.
 * @param {View} view
 * @returns {{ chat: HTMLElement, other: HTMLElement } | undefined}
 */
function modeSwitch({ selectors, modes }) {
  const elsewhere = ["turn", "prompt", "dialog", "menu"].flatMap((role) => selectors[role]);
  const options = all([...selectors.mode_option, ...selectors.mode_pair]).filter((option) => !within(option, elsewhere));
  if (!options.length) return undefined;
  const named = (/** @type {string} */ pattern) =>
    options.find((option) => [words(option), ...[...option.attributes].map(({ value }) => value)].some((text) => isNamed(text, pattern)));
  const [wanted, unwanted] = [named(modes.wanted), named(modes.unwanted)];
  const known = unwanted ?? wanted;
  if (known) {
    const group = optionGroup(known, options);
    const chat = wanted && group.includes(wanted) ? wanted : (group.find((option) => option !== unwanted) ?? wanted);
    const others = group.filter((option) => option !== chat);
    const other = others.find(isOn) ?? unwanted ?? others[0];
    if (chat && other) return { chat, other };
  }
  const editor = findEditor(selectors);
  // The composer's own toggles have the same shape.
  const isToggle = (/** @type {HTMLElement} */ option) => editor && composerOf(editor).contains(option) && !option.closest("[role=group]");
  const isHalf = (/** @type {HTMLElement} */ option) =>
    within(option, selectors.mode_pair) && words(option) && !within(option, selectors.sidebar) && !isToggle(option);
  const groups = options.filter(isHalf).map((option) => optionGroup(option, options));
  const pair = groups.find((group) => group.length === 2 && group.every(isHalf) && isOn(group[0]) !== isOn(group[1]));
  return pair && !all(selectors.turn).length ? { chat: pair[0], other: pair[1] } : undefined;
}

/** @param {View} view */
function isInOtherMode(view) {
  const sides = modeSwitch(view);
  return Boolean(sides && !isOn(sides.chat) && isOn(sides.other));
}

/** @param {View & { side: "chat" | "other" }} request */
function pressMode(request) {
  modeSwitch(request)?.[request.side].click();
  return true;
}
