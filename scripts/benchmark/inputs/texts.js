// Markdown and source code of a wanted size. No two are alike, so no call can be answered from an earlier one.

import { below, between, oneOf, several, tag } from "./random.js";
import { amount, cjkSentences, identifier, noun, sentence } from "./words.js";

const STATEMENTS = [
  () => `    ${identifier()} = [x * ${amount()} for x in rows if x < limit]`,
  () => `    if not re.match(r"^\\d+\\s*<${noun()}>$", name):\n        raise ValueError(f"bad {name!r}\\n")`,
  () => `    # ${cjkSentences(1)}`,
  () => `    options = {"${noun()}": None, '${noun()}': [${between(0, 99)}, -1], **defaults}`,
  () => `    for key, _ in sorted(rows):\n        total[key] += ${identifier()}(key) >> ${between(1, 7)}`,
];

/** Its first line occurs nowhere else. */
function pythonFunction() {
  const body = several(between(2, 4), () => oneOf(STATEMENTS)());
  return [`def ${identifier()}_${tag()}(rows, name, limit=${between(1, 500)}):`, ...body, "    return rows"].join("\n");
}

function table() {
  const line = (cells) => `| ${cells.join(" | ")} |`;
  const rows = several(between(2, 6), () => [noun(), amount(), oneOf([noun(), cjkSentences(1)])]);
  return [["Item", "Cost", "Note"], ["---", "---:", "---"], ...rows].map(line).join("\n");
}

const BLOCKS = [
  () => several(between(2, 5), sentence).join(" "),
  () => `\`\`\`python\n${pythonFunction()}\n\`\`\``,
  () => cjkSentences(between(1, 3)),
  table,
  () => [`## The ${noun()}\n`, ...several(between(2, 4), (index) => `${index + 1}. ${sentence()}`)].join("\n"),
];

function filled(bytes, parts, nextPart) {
  for (let size = 0; size < bytes; size += Buffer.byteLength(parts.at(-1))) parts.push(nextPart());
  return parts.join("\n\n");
}

/** Prose, code, Chinese, Japanese or Korean, tables and lists in turn. With no bytes it is one short line. */
export function markdown(bytes) {
  let turn = below(BLOCKS.length);
  return filled(bytes, [`Note ${tag()}.`], () => BLOCKS[turn++ % BLOCKS.length]());
}

export const sourceFile = (bytes) => `${filled(bytes, ["import re"], pythonFunction)}\n`;
