// Builds and updates markup. `slot` and `act` attributes are for the page itself, and never reach the document.

import { setup } from "./config.js";
import { t } from "./words.js";

export const UNSEEN = "position:absolute;width:1px;height:1px;margin:-1px;overflow:hidden;clip:rect(0,0,0,0)";
const ICON = '<svg width="16" height="16" aria-hidden="true"><circle cx="8" cy="8" r="6"></circle></svg>';

export function escape(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll('"', "&quot;");
}

export function iconButton(label, attributes = 'type="button"', icon = ICON) {
  return `<button ${attributes} aria-label="${escape(t(label))}">${icon}</button>`;
}

export function textButton(label, attributes = "") {
  return `<button type="button" ${attributes}>${t(label)}</button>`;
}

function scrambled(word) {
  let hash = 7;
  for (const character of word) hash = (hash * 31 + character.codePointAt(0)) % 2_000_000_011;
  return `q${hash.toString(36)}`;
}

/** An attribute as the site writes it: under `renamed`, nothing that a selector could know is left. */
export function attribute(name, value) {
  if (!setup.renamed) return [name, value];
  const isName = ["id", "class", "data-testid", "aria-controls", "aria-labelledby", "aria-describedby"].includes(name);
  return [
    name.startsWith("data-") ? `data-${scrambled(name)}` : name,
    isName ? value.replace(/\S+/g, scrambled) : value,
  ];
}

/** The words of the nearest `act` around an event's target. */
export function actOf(event) {
  const nearest = event.composedPath().find((node) => node.act);
  return nearest?.act.split(" ") ?? [];
}

export function build(markup, slots = {}) {
  const template = document.createElement("template");
  template.innerHTML = markup;
  for (const element of template.content.querySelectorAll("[slot], [act]")) {
    if (element.slot) slots[element.slot] = element;
    element.act = element.getAttribute("act");
    element.removeAttribute("slot");
    element.removeAttribute("act");
  }
  for (const element of setup.renamed ? template.content.querySelectorAll("*") : []) {
    for (const { name, value } of [...element.attributes]) {
      element.removeAttribute(name);
      element.setAttribute(...attribute(name, value));
    }
  }
  return template.content;
}

/** Makes `parent` hold `markup`, keeping the nodes that are there already, as a UI framework does. */
export function draw(parent, markup) {
  if (!parent || parent.drawn === markup) return;
  parent.drawn = markup;
  patchChildren(parent, build(markup));
}

function patchChildren(parent, model) {
  const [present, wanted] = [[...parent.childNodes], [...model.childNodes]];
  wanted.forEach((node, index) => (present[index] ? patch(present[index], node) : parent.append(node)));
  for (const surplus of present.slice(wanted.length)) surplus.remove();
}

function patch(node, model) {
  if (node.nodeName !== model.nodeName || node.act !== model.act) return node.replaceWith(model);
  if (node.isEqualNode(model)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.data = model.data;
    return;
  }
  for (const name of node.getAttributeNames()) if (!model.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of model.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  patchChildren(node, model);
}
