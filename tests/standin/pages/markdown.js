// Renders a reply's Markdown. A skin's style says how code, maths, tables and citations are marked up.

import MarkdownIt from "markdown-it";
import { escape } from "./dom.js";

const MATHS = [
  ["\\(", "\\)", false],
  ["\\[", "\\]", true],
  ["$$", "$$", true],
];

let katex;

/** KaTeX is large, so only a reply with maths waits for it. */
export async function loadMathsFor(text) {
  if (!katex && MATHS.some(([opening]) => text.includes(opening))) katex = (await import("katex")).default;
}

function inlineMaths(state, silent) {
  const [opening, closing, display] = MATHS.find(([mark]) => state.src.startsWith(mark, state.pos)) ?? [];
  const end = opening ? state.src.indexOf(closing, state.pos + 2) : -1;
  if (end < 0 || !katex) return false;
  if (!silent) state.push("maths", "", 0).meta = { source: state.src.slice(state.pos + 2, end).trim(), display };
  state.pos = end + 2;
  return true;
}

/** Display maths on lines of its own, which may look like lists or headings. */
function blockMaths(state, first, limit, silent) {
  const line = (number) => state.src.slice(state.bMarks[number] + state.tShift[number], state.eMarks[number]);
  const [, closing] = MATHS.find(([mark, , display]) => display && line(first) === mark) ?? [];
  if (!closing || !katex) return false;
  let last = first + 1;
  while (last < limit && line(last) !== closing) last += 1;
  if (last === limit) return false;
  if (silent) return true;
  state.push("maths", "", 0).meta = { source: state.getLines(first + 1, last, state.blkIndent, false), display: true };
  state.line = last + 1;
  return true;
}

/** Decoders write `{{cite:N}}` for the Nth group of sources. */
function citation(state, silent) {
  const match = state.src[state.pos] === "{" && /^\{\{cite:(\d+)\}\}/.exec(state.src.slice(state.pos, state.pos + 16));
  const sources = match && state.env.citations?.[match[1]];
  if (!sources) return false;
  if (!silent) state.push("citation", "", 0).meta = sources;
  state.pos += match[0].length;
  return true;
}

export function siteName({ url }) {
  return escape(url.split("/")[2]?.replace(/^www\./, "") ?? url);
}

/** Gives `(text, env) => html`. `env` holds `citations` and whatever the style wants to know. */
export function renderer(style) {
  const markdown = new MarkdownIt();
  markdown.inline.ruler.before("escape", "maths", inlineMaths);
  markdown.inline.ruler.before("escape", "citation", citation);
  markdown.block.ruler.before("fence", "maths", blockMaths, { alt: ["paragraph"] });

  const { rules } = markdown.renderer;
  const rule = (write) => (tokens, index, _, env) => write(tokens[index], env);
  rules.fence = rules.code_block = rule((token, env) =>
    style.code(token.content.replace(/\n$/, ""), escape(token.info.trim().split(" ")[0]), env),
  );
  rules.citation = rule((token) => style.citation(token.meta));
  rules.maths = rule(({ meta: { source, display } }) => {
    const html = katex.renderToString(source, { displayMode: display, throwOnError: false, strict: false });
    // Stands in for KaTeX's style sheet.
    const styled = html.replace('class="katex-mathml"', '$& style="position:absolute;clip:rect(0,0,0,0)"');
    return style.maths?.(styled, source, display) ?? styled;
  });
  // A link to a made file shows no address.
  rules.link_open = (tokens, index, options) =>
    tokens[index].attrGet("href").startsWith("sandbox:")
      ? '<a class="cursor-pointer">'
      : markdown.renderer.renderToken(tokens, index, options);
  // The page must never load anything from outside.
  rules.image = rule((token) => escape(token.content));
  if (style.text) rules.text = rule((token) => token.content && style.text(escape(token.content)));
  if (style.inlineCode) rules.code_inline = rule((token) => style.inlineCode(escape(token.content)));
  for (const [name, write] of Object.entries(style.tags ?? {})) {
    rules[name] = rule((token) => (token.hidden ? "" : write(token)));
  }
  return (text, env = {}) => markdown.render(text, env);
}
