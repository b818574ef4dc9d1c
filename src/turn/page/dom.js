// Finding things on the page. All the page scripts share one scope, in a world that the site cannot see.
/* exported isShown, all, first, outermost, within, words, label, isNamed, centre, uncoveredCentre, until */

/** @typedef {Record<string, string[]>} Selectors Selectors by role, most exact first. */
/**
 * @typedef {object} View What the profile tells the page scripts.
 * @property {Selectors} selectors
 * @property {string[]} drop
 * @property {{ wanted: string, unwanted: string }} modes
 * @property {{ literal_paste: string | null, turn_keys: string[], model_id: string | null, effort_id: string[] | null }} attributes
 * @property {Earlier | null} earlier
 */

/**
 * The sites keep earlier pages and dismissed dialogs in the document.
 * @param {Element} element
 */
function isShown(element) {
  const isWrapper = () => getComputedStyle(element).display === "contents" && [...element.children].some(isShown);
  /** @type {boolean} */
  const shown = element.checkVisibility({ visibilityProperty: true }) || isWrapper();
  return shown;
}

/**
 * Every shown match among `roots` and their descendants, in document order.
 * @param {string[]} selectors
 * @param {Element[]} [roots]
 * @returns {HTMLElement[]}
 */
function all(selectors, roots = [document.documentElement]) {
  const list = selectors.join(",");
  if (!list) return [];
  const found = roots.flatMap((root) => [...(root?.matches(list) ? [root] : []), ...(root?.querySelectorAll(list) ?? [])]);
  return /** @type {HTMLElement[]} */ (found.filter(isShown));
}

/**
 * The shown matches of the first selector that has any.
 * @param {string[]} selectors
 * @param {Element[]} [roots]
 */
function first(selectors, roots) {
  for (const selector of selectors) {
    const found = all([selector], roots);
    if (found.length) return found;
  }
  return [];
}

/** @param {HTMLElement[]} elements */
function outermost(elements) {
  return elements.filter((element) => !elements.some((other) => other !== element && other.contains(element)));
}

/**
 * @param {Element} element
 * @param {string[]} selectors
 */
function within(element, selectors) {
  return selectors.length > 0 && element.closest(selectors.join(",")) !== null;
}

/**
 * The start of an element's text, on one line.
 * @param {HTMLElement} element
 */
function words(element) {
  return (element.innerText ?? "").slice(0, 800).replace(/\s+/g, " ").trim().toWellFormed();
}

/** @param {HTMLElement} control */
function label(control) {
  return control.getAttribute("aria-label") ?? words(control);
}

/**
 * Whether all of `text` is one of the names in a profile's pattern.
 * @param {string} text
 * @param {string} pattern
 */
function isNamed(text, pattern) {
  return new RegExp(`^(${pattern})$`, "iu").test(text);
}

/**
 * Where to click an element.
 * @param {Element} element
 */
function centre(element) {
  element.scrollIntoView({ block: "nearest", behavior: "instant" });
  const box = element.getBoundingClientRect();
  return [box.x + box.width / 2, box.y + box.height / 2];
}

/**
 * Null if a click there would land on something else, which could be any button of a dialog.
 * @param {Element} element
 */
function uncoveredCentre(element) {
  const [x, y] = centre(element);
  return element.contains(document.elementFromPoint(x, y)) ? [x, y] : null;
}

/**
 * The first truthy result of `find`, which is tried whenever the page changes. Null after `mostMs`.
 * @template T
 * @param {() => T} find
 * @param {number} mostMs
 * @returns {Promise<T | null>}
 */
async function until(find, mostMs) {
  const end = performance.now() + mostMs;
  for (;;) {
    const started = performance.now();
    const found = find();
    const now = performance.now();
    if (found || now >= end) return found || null;
    await new Promise((resolve) => {
      const finish = () => {
        observer.disconnect();
        clearTimeout(timer);
        // A page that changes without pause must not spend its time on us.
        setTimeout(resolve, Math.max(0, now + 8 * (now - started) - performance.now()));
      };
      const observer = new MutationObserver(finish);
      const timer = setTimeout(finish, end - now);
      observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
    });
  }
}
