// Long prompts through each interface.

import assert from "node:assert/strict";
import { assertHolds } from "../exchanges.js";
import { INTERFACES } from "../interfaces.js";
import { fullOrQuick } from "../options.js";
import { exchangeRows, printGrowth, sizesFrom } from "./growth.js";
import { prose } from "./prose.js";

const KILOBYTES = sizesFrom(fullOrQuick(50, 1));

function longPrompt(rig, kilobytes) {
  const query = prose(kilobytes * 1_000);
  const check = async (text) => {
    const { prompt, uploads } = (await rig.chatgpt.received()).sends.at(-1);
    // A long prompt may travel as a file.
    const arrived = [prompt, ...uploads.map((file) => file.content)];
    assert.ok(
      arrived.some((part) => part.includes(query)),
      "The prompt did not reach the site whole.",
    );
    assertHolds(text, `Echo: ${prompt.slice(0, 40)}`);
  };
  return { tool: "gpt_search", args: { query }, check };
}

export async function measure() {
  const rows = await exchangeRows(INTERFACES, KILOBYTES, longPrompt);
  printGrowth(
    "Long prompts",
    "One warm call at each size.",
    KILOBYTES.map((size) => `${size} KB`),
    rows,
  );
}
