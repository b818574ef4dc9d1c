// Draws a description of the page, and touches only what differs from the last one. So a selection, the focus and
// a scroll position outlast every update. Strings become text nodes, never markup.

/**
 * A `key` says which element it is among its siblings; without one, its place does. `on…` is a handler, and
 * `appeared` is called once the element is on the page. The rest are attributes.
 * @typedef {Record<string, string | number | boolean | null | undefined | ((given: any) => unknown)>} Attributes
 * @typedef {{tag: string, attributes: Attributes, children: Child[]}} View
 * @typedef {View | string | false | null | undefined} Child
 * @typedef {Map<string, {node: ChildNode, view: View | string}>} Drawn
 */

/** @type {WeakMap<Element, Drawn>} */
const drawnIn = new WeakMap();
let drawPage = () => {};

/**
 * @param {string} name A tag with any classes, as in `p.quiet`.
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 * @returns {View}
 */
export function h(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  return { tag, attributes: { class: classes.join(" ") || null, ...attributes }, children: children.flat() };
}

/** @param {Element} root @param {() => Child[]} describe */
export function mount(root, describe) {
  drawPage = () => drawChildren(root, describe());
  drawPage();
}

export function redraw() {
  drawPage();
}

/** Makes a handler that redraws after `change`. @param {(event: any) => unknown} change */
export const redrawing = (change) => (/** @type {Event} */ event) => {
  change(event);
  redraw();
};

/** @param {Element} parent @param {Child[]} children */
function drawChildren(parent, children) {
  /** @type {Drawn} */
  const before = drawnIn.get(parent) ?? new Map();
  /** @type {Drawn} */
  const after = new Map();
  children.forEach((view, place) => {
    if (!view) return;
    const key = typeof view === "string" ? `${place}` : `${view.tag} ${view.attributes.key ?? `at ${place}`}`;
    after.set(key, { node: drawNode(before.get(key), view), view });
  });
  drawnIn.set(parent, after);
  for (const [key, { node }] of before) if (!after.has(key)) node.remove();
  let next = parent.firstChild;
  for (const { node } of after.values()) {
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** @param {{node: ChildNode, view: View | string} | undefined} old @param {View | string} view */
function drawNode(old, view) {
  if (old?.view === view) return old.node;
  if (typeof view === "string") return Object.assign(old?.node ?? new Text(), { data: view });
  const element = /** @type {HTMLElement} */ (old?.node ?? document.createElement(view.tag));
  const { key, appeared, ...now } = view.attributes;
  const was = typeof old?.view === "object" ? old.view.attributes : {};
  for (const name of Object.keys({ ...was, ...now })) {
    const value = now[name];
    if (value === was[name] || name === "key" || name === "appeared") continue;
    if (name.startsWith("on")) Object.assign(element, { [name]: value ?? null });
    else if (value === false || value == null) element.removeAttribute(name);
    else element.setAttribute(name, String(value));
  }
  if (key && !old) element.dataset.key = String(key);
  drawChildren(element, view.children);
  if (!old && typeof appeared === "function") queueMicrotask(() => appeared(element));
  return element;
}
