// The composer's ProseMirror editor.

import { baseKeymap, splitBlock } from "prosemirror-commands";
import { keymap } from "prosemirror-keymap";
import { Fragment, Schema, Slice } from "prosemirror-model";
import { EditorState, Selection } from "prosemirror-state";
import { Decoration, DecorationSet, EditorView } from "prosemirror-view";
import { attribute } from "./dom.js";

const [LITERAL] = attribute("data-prompt-literal-paste", "");

const asWritten = (attributes) => Object.fromEntries(Object.entries(attributes).map((pair) => attribute(...pair)));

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
      asWritten({ "data-inline-selection-pill": "", "data-id": hint, "data-system-hint-type": hint }),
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
    const isBlank = (state) => state.doc.content.size === 2;
    this.view = new EditorView(parent, {
      state: EditorState.create({ schema: this.schema, plugins }),
      attributes: (state) => asWritten({ role: "textbox", ...traits.attributes(isBlank(state)) }),
      decorations: (state) =>
        isBlank(state)
          ? DecorationSet.create(state.doc, [Decoration.node(0, 2, asWritten(traits.emptyParagraph))])
          : null,
      dispatchTransaction: (transaction) => {
        this.view.updateState(this.view.state.apply(transaction));
        if (transaction.docChanged) onChange();
      },
      handlePaste: (_, event) => {
        const text = event.clipboardData.getData("text/plain");
        if (event.clipboardData.files.length) [...event.clipboardData.files].forEach(onFile);
        else if (text.length > traits.longestPaste) onLongPaste(text);
        else this.insert(text);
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

  /** One tool at a time, at the start of the text. */
  setPill(hint, label) {
    const { tr } = this.view.state;
    tr.doc.descendants((node, at) => {
      if (isPill(node)) tr.delete(tr.mapping.map(at), tr.mapping.map(at + 1));
    });
    tr.insert(1, this.schema.node("pill", { hint, label }));
    this.view.dispatch(tr.setSelection(Selection.atEnd(tr.doc)));
    this.view.focus();
  }

  get systemHints() {
    const inline = this.view.state.doc.children.flatMap((paragraph) => paragraph.children);
    return inline.filter(isPill).map((pill) => pill.attrs.hint);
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
      if (isPill(node)) return "";
      const text = node.text ?? "\n";
      return this.isMarkdown && !node.marks.length ? text.replace(/[\\`*_[\]<>#~|\n]/g, "\\$&") : text;
    };
    const paragraphs = this.view.state.doc.children.map((paragraph) => paragraph.children.map(write).join(""));
    return paragraphs.join(this.isMarkdown ? "\n\n" : "\n");
  }
}
