// The composer's ProseMirror editor.

import { baseKeymap, splitBlock } from "prosemirror-commands";
import { keymap } from "prosemirror-keymap";
import { Fragment, Schema, Slice } from "prosemirror-model";
import { EditorState } from "prosemirror-state";
import { Decoration, DecorationSet, EditorView } from "prosemirror-view";
import { attribute } from "./dom.js";

const [LITERAL] = attribute("data-prompt-literal-paste", "");

const NODES = {
  doc: { content: "paragraph+" },
  paragraph: { content: "inline*", parseDOM: [{ tag: "p" }], toDOM: () => ["p", 0] },
  text: { group: "inline" },
  lineBreak: { inline: true, group: "inline", selectable: false, parseDOM: [{ tag: "br" }], toDOM: () => ["br"] },
};
const MARKDOWN_MARKS = {
  literal: {
    parseDOM: [{ tag: `span[${LITERAL}]`, preserveWhitespace: "full" }],
    toDOM: () => ["span", { [LITERAL]: "" }, 0],
  },
};

const asWritten = (attributes) => Object.fromEntries(Object.entries(attributes).map((pair) => attribute(...pair)));

export class Editor {
  /** `traits` are the skin's: `attributes(isEmpty)`, `emptyParagraph`, `longestPaste` and `isMarkdown`. */
  constructor(parent, traits, { onChange, onEnter, onLongPaste }) {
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
        if (text.length > traits.longestPaste) onLongPaste(text);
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

  clear() {
    this.view.dispatch(this.view.state.tr.delete(0, this.view.state.doc.content.size));
  }

  get isEmpty() {
    return !/\S/.test(this.view.state.doc.textContent);
  }

  /** What a send carries. The Markdown editor escapes whatever was not pasted. */
  get text() {
    const write = (node) => {
      const text = node.text ?? "\n";
      return this.isMarkdown && !node.marks.length ? text.replace(/[\\`*_[\]<>#~|\n]/g, "\\$&") : text;
    };
    const paragraphs = this.view.state.doc.children.map((paragraph) => paragraph.children.map(write).join(""));
    return paragraphs.join(this.isMarkdown ? "\n\n" : "\n");
  }
}
