// The calls of many prompts: a sheet and the three batch tools.

import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { imageBatch, keyed, providerBatch, question, searchBatch } from "../exchanges.js";
import { several, tag } from "../inputs/random.js";
import { TABS } from "../time-added.js";
import { row } from "./rows.js";

const SHEET_ROW = row("A row of a sheet");
const CELL = { promptBytes: 100, answerBytes: 300 };

export const sheet = {
  tool: "sheet",
  rows: [SHEET_ROW],
  async play({ rig, time, shape, size }) {
    const turns = several(TABS * size, () => keyed(question({ ...shape, ...CELL })));
    const [file, out] = ["csv", "jsonl"].map((extension) => join(rig.work, `${tag()}.${extension}`));
    const lines = turns.map(({ prompt }, index) => `0${index},"${prompt.replaceAll('"', '""')}"\n`);
    await writeFile(file, `Number,Topic\n${lines.join("")}`);
    const check = async () => {
      const rows = (await readFile(out, "utf8")).trim().split("\n");
      const found = rows.map((line) => JSON.parse(line).answer);
      assert.deepEqual(
        found,
        turns.map(({ answer }) => answer),
        "The sheet has other answers.",
      );
    };
    const args = { file, out, template: "What do you make of this? {Topic}", model: shape.site };
    await time({ tool: this.tool, args, steps: [turns], check }, SHEET_ROW);
  },
};

function batchKind(tool, name, exchangeOf) {
  const rows = [row(name)];
  return { tool, rows, play: ({ rig, time, shape }) => time(exchangeOf(rig, TABS, shape), ...rows) };
}

export const batches = [
  batchKind("gpt_search_batch", "A batch of three searches", (_, count, shape) => searchBatch(count, shape)),
  batchKind("provider_prompt_batch", "A batch of three raw answers", providerBatch),
  batchKind("gpt_image_gen_batch", "A batch of three images", imageBatch),
];
