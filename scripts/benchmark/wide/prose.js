// Long text in ordinary paragraphs, which no step has reason to change.

import { randomUUID } from "node:crypto";

const SENTENCES = "The river runs past the old mill and on to the sea. ".repeat(8);

export function prose(bytes) {
  let text = `Text ${randomUUID()}.`;
  for (let number = 1; text.length < bytes; number++) text += `\n\n${SENTENCES}That was paragraph ${number}.`;
  return text;
}
