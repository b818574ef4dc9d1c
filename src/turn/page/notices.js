// What the site says beside its chat: dialogs, and the reasons that it gives for a disabled control.
/* global all, composerOf, findEditor, findSlider, first, isNamed, label, menuItems, openMenus, until, within, words */
/* exported findDialog, pressDismiss, isDialogGone, explainDisabled */

const TIME_TO_CLOSE_MS = 1000;
/** Tooltips wait for the pointer to rest. */
const TIME_FOR_TOOLTIP_MS = 1500;

/**
 * The dialog that is in front.
 * @param {Selectors} selectors
 */
function findDialog(selectors) {
  const editor = findEditor(selectors) ?? null;
  const dialogs = all([...selectors.throttle_dialog, ...selectors.dialog]).filter(
    (dialog) => !dialog.contains(editor) && !dialog.closest("[inert]") && words(dialog),
  );
  const isModal = (/** @type {Element} */ dialog) => dialog.matches("[aria-modal=true], :modal");
  return dialogs.findLast((dialog) => within(dialog, selectors.throttle_dialog)) ?? dialogs.findLast(isModal) ?? dialogs.at(-1);
}

/**
 * For a dialog whose words are known. Even that may have a button that buys something, so only one that closes it is pressed.
 * @param {{ selectors: Selectors, said: string, dismissLabel: string, isThrottle: boolean }} request
 */
function pressDismiss({ selectors, said, dismissLabel, isThrottle }) {
  const dialog = findDialog(selectors);
  if (!dialog || words(dialog) !== said) return false;
  const buttons = all(["button"], [dialog]);
  const closes = (/** @type {HTMLElement} */ button) => within(button, selectors.close_dialog) || isNamed(label(button), dismissLabel);
  const button = buttons.find(closes) ?? (isThrottle && buttons.length === 1 ? buttons[0] : undefined);
  button?.click();
  return Boolean(button);
}

/** @param {{ selectors: Selectors, said: string }} request */
async function isDialogGone({ selectors, said }) {
  const isGone = () => {
    const dialog = findDialog(selectors);
    return !dialog || words(dialog) !== said;
  };
  return Boolean(await until(isGone, TIME_TO_CLOSE_MS));
}

/**
 * @param {Selectors} selectors
 * @param {"send" | { item: number } | { stop: number }} control
 */
function findControl(selectors, control) {
  const editor = findEditor(selectors);
  if (control === "send") return editor && first(selectors.send, [composerOf(editor)]).at(-1);
  if ("item" in control) return menuItems[control.item];
  const slider = findSlider(selectors);
  return slider?.stops[control.stop] ?? slider?.container;
}

/** @param {Element} control */
function pointAt(control) {
  const box = control.getBoundingClientRect();
  const at = { clientX: box.x + box.width / 2, clientY: box.y + box.height / 2, pointerType: "mouse" };
  // A disabled button gets no events, so its tooltip hangs on a wrapper.
  for (const target of [control.parentElement, control]) {
    for (const name of ["pointerover", "pointerenter", "mouseover", "mouseenter", "pointermove", "mousemove"]) {
      target?.dispatchEvent(new PointerEvent(name, { ...at, bubbles: !name.endsWith("enter") }));
    }
  }
}

/**
 * A control's tooltip, and the other words that could say why it is disabled.
 * @param {{ selectors: Selectors, control: "send" | { item: number } | { stop: number } }} request
 */
async function explainDisabled({ selectors, control: wanted }) {
  const control = findControl(selectors, wanted);
  if (!control) return { tooltip: "", beside: [] };
  const text = (/** @type {Node | null} */ node) => (node?.textContent ?? "").replace(/\s+/g, " ").trim().slice(0, 400).toWellFormed();
  const described = () =>
    (control.closest("[aria-describedby]")?.getAttribute("aria-describedby") ?? "").split(" ").map((id) => document.getElementById(id));
  const standing = all(selectors.tooltip).map(text);
  const findTooltip = () => {
    const own = [...described(), ...control.querySelectorAll("*")].filter((node) => node && within(node, selectors.tooltip));
    const shown = all(selectors.tooltip).map(text).filter((said) => !standing.includes(said));
    return [...own.map(text), ...shown, control.closest("[title]")?.getAttribute("title")].find(Boolean);
  };
  pointAt(control);
  const tooltip = (await until(findTooltip, TIME_FOR_TOOLTIP_MS)) ?? "";
  const isCaption = (/** @type {HTMLElement} */ node) => !node.childElementCount && !menuItems.some((item) => item.contains(node));
  const captions = all(["*"], openMenus(selectors)).filter(isCaption);
  const beside = [...described(), ...captions].map(text).concat(label(/** @type {HTMLElement} */ (control)));
  return { tooltip, beside: beside.filter(Boolean) };
}
