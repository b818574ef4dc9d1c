// The editor and its buttons.
/* global all, first, isInOtherMode, isShown, label, uncoveredCentre, until, within */
/* exported showsPill, findEditor, composerOf, draftIn, editorText, findSend, unnamedStop, enterText, noteEntered, pressSend, pressStop */

/** Typing costs about 10 ms a line. */
const MOST_LINES_TO_TYPE = 12;

/** @typedef {View & { ways: string[], text: string, longestPaste: number | null }} Entering */

/** The usable buttons of the empty composer. Whatever else turns up there is Send or Stop. */
let idleButtons = /** @type {Set<string> | null} */ (null);
let enteredText = "";
let sendName = "";
let stopName = "";

/** @param {Selectors} selectors */
function findEditor(selectors) {
  return first(selectors.editor).at(-1);
}

/**
 * The editor's characters, which is cheaper to ask than its exact text.
 * @param {HTMLElement} editor
 */
function draftIn(editor) {
  return editor instanceof HTMLTextAreaElement ? editor.value : (editor.textContent ?? "");
}

/** @param {HTMLElement} editor */
function composerOf(editor) {
  let box = editor.closest("form, fieldset") ?? editor;
  while (!box.querySelector("button") && box.parentElement) box = box.parentElement;
  return box;
}

/** @param {HTMLElement} button */
function isUsable(button) {
  return !button.matches(":disabled, [aria-disabled=true]") && !button.closest("[inert]");
}

/** @param {HTMLElement} button */
function buttonName(button) {
  return `${button.getAttribute("type")} ${label(button)}`;
}

/**
 * The composer's usable buttons that it did not have while empty.
 * @param {HTMLElement} editor
 */
function newButtons(editor) {
  const isNew = (/** @type {HTMLElement} */ button) => idleButtons?.has(buttonName(button)) === false;
  const isCandidate = (/** @type {HTMLElement} */ button) => isUsable(button) && !button.hasAttribute("aria-haspopup");
  return all(["button"], [composerOf(editor)]).filter(isCandidate).filter(isNew);
}

/**
 * Send, if it can be pressed.
 * @param {Selectors} selectors
 */
function findSend(selectors) {
  const editor = findEditor(selectors);
  if (!editor) return undefined;
  const named = first(selectors.send, [composerOf(editor)]);
  const isNotStop = (/** @type {HTMLElement} */ button) => buttonName(button) !== stopName && !within(button, selectors.stop);
  return (named.length ? named.filter(isUsable) : newButtons(editor).filter(isNotStop)).at(-1);
}

/**
 * The first button to take Send's place, which is Stop in any language.
 * @param {Selectors} selectors
 */
function unnamedStop(selectors) {
  const editor = findEditor(selectors);
  const button = editor && sendName && !draftIn(editor).trim() ? newButtons(editor).at(-1) : undefined;
  if (!button || buttonName(button) === sendName) return undefined;
  stopName ||= buttonName(button);
  return buttonName(button) === stopName ? button : undefined;
}

/**
 * What the editor holds. `innerText` would add and drop blank lines.
 * @param {Node} node
 * @returns {string}
 */
function editorText(node) {
  if (node instanceof HTMLTextAreaElement) return node.value;
  if (!(node instanceof HTMLElement)) return node.nodeType === Node.TEXT_NODE ? (node.nodeValue ?? "") : "";
  if (node.tagName === "BR") return node.nextSibling || node.parentElement?.tagName === "SPAN" ? "\n" : "";
  // A pill or an icon is no text, but the editor may have made one of an address.
  if (node.contentEditable === "false") return node.textContent?.match(/^https?:\/\/\S+$/)?.[0] ?? "";
  const isLine = (/** @type {Node} */ child) => /^(P|DIV|PRE)$/.test(child.nodeName);
  return [...node.childNodes].map((child, at) => (at && isLine(child) ? "\n" : "") + editorText(child)).join("");
}

/** @param {HTMLElement} editor */
function selectAll(editor) {
  editor.focus();
  if (editor instanceof HTMLTextAreaElement) editor.select();
  else getSelection()?.selectAllChildren(editor);
}

/** @type {Record<string, (editor: HTMLElement, text: string, request: Entering) => void | Promise<void>>} */
const WAYS_TO_ENTER = {
  typing(_editor, text) {
    if (text.split("\n", MOST_LINES_TO_TYPE + 1).length <= MOST_LINES_TO_TYPE) document.execCommand("insertText", false, text);
  },
  // For a textarea, or an editable node with no model behind it.
  plain(editor, text) {
    if (editor instanceof HTMLTextAreaElement) editor.value = text;
    else editor.textContent = text;
    editor.dispatchEvent(new InputEvent("input", { bubbles: true, inputType: "insertText" }));
  },
  paragraphs(editor, text) {
    const paragraphs = document.createDocumentFragment();
    for (const line of text.split("\n")) {
      paragraphs.appendChild(document.createElement("p")).append(line || document.createElement("br"));
    }
    // The editor redraws each paragraph, and the browser would count them all each time to keep a selection in place.
    getSelection()?.removeAllRanges();
    editor.replaceChildren(paragraphs);
  },
  paste(editor, text, { longestPaste }) {
    for (const piece of text.match(new RegExp(`[^]{1,${longestPaste ?? ""}}`, "gu")) ?? []) {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", piece);
      editor.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
    }
  },
  async literal(editor, text, { attributes }) {
    const span = document.createElement("span");
    if (attributes.literal_paste) span.setAttribute(attributes.literal_paste, "");
    span.textContent = text;
    const html = span.outerHTML.replaceAll("\n", "<br>");
    document.execCommand("insertHTML", false, html);
    await editorCaughtUp();
    // The editor takes a single line for typing and drops its span. Over the same text, the span is a change of its own.
    if (attributes.literal_paste && !text.includes("\n") && !editor.querySelector(`span[${attributes.literal_paste}]`)) {
      editor.firstElementChild?.replaceChildren(span);
    }
  },
};

/** Lets the editor read what was done to its nodes. */
function editorCaughtUp() {
  return new Promise((resolve) => setTimeout(resolve));
}

/** @param {HTMLElement} editor */
async function clear(editor) {
  selectAll(editor);
  if (draftIn(editor) || editor.childElementCount > 1 || editor.querySelector("[contenteditable=false]")) {
    document.execCommand("delete");
    await editorCaughtUp();
    selectAll(editor);
  }
}

/**
 * Empties the editor, then tries each way in turn until it holds `text`. It is left empty if none does.
 * "respaced" differs in blank lines and at the ends of lines, and "damaged" in other white space or in backslashes.
 * @param {Entering} request
 * @returns {Promise<{ exact: number } | { respaced: number } | "damaged" | "different">} With the place of the way.
 */
async function enterText(request) {
  const { selectors, ways, text } = request;
  const editor = findEditor(selectors);
  if (!editor) return "different";
  const hadDraft = Boolean(draftIn(editor));
  await clear(editor);
  if (hadDraft) await until(() => !findSend(selectors), 300);
  idleButtons ??= new Set(all(["button"], [composerOf(editor)]).filter(isUsable).map(buttonName));
  sendName = "";
  const enter = async (/** @type {string} */ way) => {
    await clear(editor);
    if (text) await WAYS_TO_ENTER[way](editor, text, request);
    await editorCaughtUp();
    enteredText = editorText(editor);
    return enteredText;
  };
  const results = [];
  for (const [at, way] of ways.entries()) {
    const shown = await enter(way);
    if (shown === text) return { exact: at };
    // The later ways are the worse ones, so they get no chance to mend white space at the ends.
    if (shown.trim() === text.trim()) return { respaced: at };
    results.push(shown);
  }
  const lines = (/** @type {string} */ words) =>
    words.trim().replaceAll("\u00a0", " ").split("\n").map((line) => line.trimEnd()).filter(Boolean).join("\n");
  const at = results.findIndex((shown) => lines(shown) === lines(text));
  if (at >= 0 && lines(await enter(ways[at])) === lines(text)) return { respaced: at };
  await clear(editor);
  const bare = (/** @type {string} */ words) => words.replace(/[\s\\]+/g, "");
  return results.some((shown) => bare(shown) === bare(text)) ? "damaged" : "different";
}

/**
 * Presses Send if the page is still as it was prepared. With `byMouse` it only says where to click, if it can.
 * @param {View & { byMouse: boolean }} request
 */
function pressSend(request) {
  const editor = findEditor(request.selectors);
  const send = findSend(request.selectors);
  if (!editor || !send || editorText(editor) !== enteredText || isInOtherMode(request)) return { found: false };
  sendName = buttonName(send);
  const point = request.byMouse ? uncoveredCentre(send) : null;
  if (!point) send.click();
  return { found: true, point };
}

/**
 * Whether the composer shows that a tool is on.
 * @param {Selectors} selectors
 * @param {string} tool
 */
function showsPill(selectors, tool) {
  const editor = findEditor(selectors);
  return Boolean(editor && all(selectors[`${tool}_pill`], [composerOf(editor)]).length);
}

/**
 * Accepts what choosing a tool has added around the prompt, and gives the labels of the editor's pills.
 * @param {{ selectors: Selectors }} request
 */
function noteEntered({ selectors }) {
  const editor = findEditor(selectors);
  if (!editor) return [];
  if (editorText(editor).includes(enteredText.trim())) enteredText = editorText(editor);
  const pills = all([...selectors.search_pill, ...selectors.research_pill, "[contenteditable=false]"], [editor]);
  return pills.map((pill) => (pill.textContent ?? "").replace(/^\s*@/, "").trim().toWellFormed()).filter(Boolean);
}

/** @param {{ selectors: Selectors }} request */
async function pressStop({ selectors }) {
  const stop = await until(() => all(selectors.stop).at(-1) ?? unnamedStop(selectors), 2000);
  stop?.click();
  return Boolean(stop && (await until(() => !stop.isConnected || !isShown(stop) || !all(selectors.stop).length, 2000)));
}
