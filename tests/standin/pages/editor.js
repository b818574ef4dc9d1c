// The composer's ProseMirror editor.

import { baseKeymap, splitBlock } from "prosemirror-commands";
import { keymap } from "prosemirror-keymap";
import { Fragment, Schema, Slice } from "prosemirror-model";
import { EditorState, Plugin, Selection } from "prosemirror-state";
import { Decoration, DecorationSet, EditorView } from "prosemirror-view";
import { APP_LINK, APP_PATH, losesResearch, RESEARCH, researchHints } from "./chatgpt/research.js";
import { config, setup } from "./config.js";
import { attribute } from "./dom.js";

const [LITERAL] = attribute("data-prompt-literal-paste", "");

const PILL = setup.pill ?? (config.page === "shell" ? "after" : "before");
const ADDRESS = /https?:\/\/[^\s<>"'`)\]]*[^\s<>"'`)\].,;:!?]/g;

const asWritten = (attributes) => Object.fromEntries(Object.entries(attributes).map((pair) => attribute(...pair)));

const isAppMention = (hint) => hint === RESEARCH && config.page === "shell";

const NODES = {
  doc: { content: "paragraph+" },
  paragraph: { content: "inline*", parseDOM: [{ tag: "p" }], toDOM: () => ["p", 0] },
  text: { group: "inline" },
  lineBreak: { inline: true, group: "inline", selectable: false, parseDOM: [{ tag: "br" }], toDOM: () => ["br"] },
  pill: {
    inline: true,
    group: "inline",
    atom: true,
    attrs: { hint: {}, label: {} },
    toDOM: ({ attrs: { hint, label } }) => [
      "span",
      isAppMention(hint)
        ? { "app-mention-path": APP_PATH }
        : asWritten({ "data-inline-selection-pill": "", "data-id": hint, "data-system-hint-type": hint }),
      label,
    ],
  },
};
const MARKDOWN_MARKS = {
  literal: {
    parseDOM: [{ tag: `span[${LITERAL}]`, preserveWhitespace: "full" }],
    toDOM: () => ["span", { [LITERAL]: "" }, 0],
  },
};

const isPill = (node) => node.type.name === "pill";

function pillText({ attrs: { hint, label } }) {
  if (isAppMention(hint) && losesResearch) return "";
  const text = isAppMention(hint) ? APP_LINK : `@${label}`;
  return { before: `${text} `, after: text, nowhere: "" }[PILL];
}

function span(attributes, text = "") {
  const element = document.createElement("span");
  for (const pair of Object.entries(asWritten(attributes))) element.setAttribute(...pair);
  element.textContent = text;
  return element;
}

/** An address becomes a link with an icon, and a pill gets a place for the caret. */
function ornaments(doc, linksAddresses) {
  const found = [];
  doc.descendants((node, at) => {
    const caret = () => span({ "data-inline-selection-pill-cursor-target": "" }, "\ufeff");
    if (isPill(node) && !isAppMention(node.attrs.hint)) found.push(Decoration.widget(at, caret, { raw: true, key: "caret" }));
    for (const { 0: address, index } of (linksAddresses && node.text?.matchAll(ADDRESS)) || []) {
      const link = asWritten({ "data-rich-text-generated-autolink": "", "text-link-href": address });
      const icon = () => span({ "data-inline-url-icon": "", "aria-hidden": "true" });
      found.push(Decoration.widget(at + index, icon, { key: "icon" }));
      found.push(Decoration.inline(at + index, at + index + address.length, link));
    }
  });
  return found;
}

const dropsIndentation = new Plugin({
  appendTransaction(_transactions, _before, { doc, tr }) {
    doc.descendants((node, at) => {
      const length = node.text?.match(/^[ \t]+/)?.[0].length;
      if (length) tr.delete(tr.mapping.map(at), tr.mapping.map(at + length));
    });
    return tr.docChanged ? tr : null;
  },
});

export class Editor {
  /** `traits` are the skin's: `attributes(isEmpty)`, `emptyParagraph`, `longestPaste` and `isMarkdown`. */
  constructor(parent, traits, { onChange, onEnter, onLongPaste, onFile }) {
    this.isMarkdown = traits.isMarkdown;
    this.schema = new Schema({ nodes: NODES, marks: traits.isMarkdown ? MARKDOWN_MARKS : {} });
    const enter = () => {
      onEnter();
      return true;
    };
    const plugins = [keymap({ Enter: enter, "Shift-Enter": splitBlock }), keymap(baseKeymap)];
    if (setup.mangles === "in_editor") plugins.push(dropsIndentation);
    const isBlank = (state) => state.doc.content.size === 2;
    this.view = new EditorView(parent, {
      state: EditorState.create({ schema: this.schema, plugins }),
      attributes: (state) => asWritten({ role: "textbox", ...traits.attributes(isBlank(state)) }),
      decorations: (state) =>
        DecorationSet.create(
          state.doc,
          isBlank(state)
            ? [Decoration.node(0, 2, asWritten(traits.emptyParagraph))]
            : ornaments(state.doc, traits.isMarkdown),
        ),
      dispatchTransaction: (transaction) => {
        this.view.updateState(this.view.state.apply(transaction));
        if (isBlank(this.view.state)) this.wasPasted = false;
        if (transaction.docChanged) onChange();
      },
      handlePaste: (_, event) => {
        const text = event.clipboardData.getData("text/plain");
        if (event.clipboardData.files.length) [...event.clipboardData.files].forEach(onFile);
        else if (text.length > traits.longestPaste) onLongPaste(text);
        else this.insert(text);
        this.wasPasted = true;
        return true;
      },
    });
  }

  insert(text) {
    const { schema, view } = this;
    const marks = this.isMarkdown ? [schema.mark("literal")] : [];
    const rows = text.split(/\r?\n/).map((row) => (row ? [schema.text(row, marks)] : []));
    const paragraphs = this.isMarkdown
      ? [rows.flatMap((row, index) => (index ? [schema.node("lineBreak", null, null, marks), ...row] : row))]
      : rows;
    const content = Fragment.from(paragraphs.map((inline) => schema.node("paragraph", null, inline)));
    view.dispatch(view.state.tr.replaceSelection(new Slice(content, 1, 1)));
  }

  /** One tool at a time, at one end of the text. */
  setPill(hint, label) {
    const { tr } = this.view.state;
    tr.doc.descendants((node, at) => {
      if (isPill(node)) tr.delete(tr.mapping.map(at), tr.mapping.map(at + 1));
    });
    tr.insert(PILL === "after" ? tr.doc.content.size - 1 : 1, this.schema.node("pill", { hint, label }));
    this.view.dispatch(tr.setSelection(Selection.atEnd(tr.doc)));
    this.view.focus();
  }

  removePill(hint) {
    const { tr } = this.view.state;
    tr.doc.descendants((node, at) => {
      if (isPill(node) && node.attrs.hint === hint) tr.delete(tr.mapping.map(at), tr.mapping.map(at + 1));
    });
    this.view.dispatch(tr);
  }

  has(hint) {
    return this.pills.some((pill) => pill.attrs.hint === hint);
  }

  get pills() {
    return this.view.state.doc.children.flatMap((paragraph) => paragraph.children).filter(isPill);
  }

  get systemHints() {
    return this.pills.flatMap(({ attrs: { hint } }) => (hint === RESEARCH ? researchHints() : hint));
  }

  /** Where the pill is in `text`. */
  get mention() {
    const [pill] = this.pills;
    if (!pill || PILL === "nowhere" || (pill.attrs.hint === RESEARCH && losesResearch)) return undefined;
    const { length } = pillText(pill).trim();
    const startIndex = PILL === "after" ? this.text.length - length : 0;
    return { id: pill.attrs.hint, symbol: "ecosystemMention", startIndex, endIndex: startIndex + length };
  }

  clear() {
    this.view.dispatch(this.view.state.tr.delete(0, this.view.state.doc.content.size));
  }

  get isEmpty() {
    return !/\S/.test(this.view.state.doc.textContent);
  }

  /** What a send carries. The Markdown editor escapes whatever was not pasted. */
  get text() {
    const write = (node) => {
      if (isPill(node)) return pillText(node);
      const plain = node.text ?? "\n";
      const text = this.isMarkdown && !node.marks.length ? plain.replace(/[\\`*_[\]<>#~|\n]/g, "\\$&") : plain;
      return this.isMarkdown && setup.writes_links ? text.replace(ADDRESS, "[$&]($&)") : text;
    };
    const paragraphs = this.view.state.doc.children.map((paragraph) => paragraph.children.map(write).join(""));
    const text = paragraphs.join(this.isMarkdown ? "\n\n" : "\n");
    const isMangled = setup.mangles === "everything" || (setup.mangles === "all_but_pastes" && !this.wasPasted);
    return isMangled ? text.replace(/^[ \t]+|\\/gm, "") : text;
  }
}
