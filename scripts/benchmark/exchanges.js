// The exchanges that several parts use. `timing.js` says what an exchange is.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { below, several, tag } from "./inputs/random.js";
import { markdown } from "./inputs/texts.js";
import { assertHolds } from "./timing.js";

/** A turn with a new `prompt` and `answer`. Without sizes, each is one line. */
export function question({ site = "chatgpt", promptBytes = 0, answerBytes = 0, replyMs = 0 } = {}) {
  const [prompt, answer] = [markdown(promptBytes), markdown(answerBytes)];
  return { site, prompt, answer, reply: { text: answer, duration_ms: replyMs }, carries: [prompt] };
}

/** For a turn that runs beside others on its site. */
export const keyed = (turn) => ({ ...turn, key: turn.prompt.split("\n")[0] });

export const holdsAnswers = (turns) => (text) => turns.forEach(({ answer }) => assertHolds(text, answer));

export function chat(turn, args) {
  const where = args?.continuation_id ? {} : { model: turn.site };
  return {
    tool: "chat",
    args: { prompt: turn.prompt, ...where, ...args },
    steps: [[turn]],
    check: holdsAnswers([turn]),
  };
}

export function search(turn = keyed(question()), args = {}) {
  const asked = { query: turn.prompt, model: turn.site, ...args };
  return { tool: "gpt_search", args: asked, steps: [[turn]], check: holdsAnswers([turn]) };
}

export function searchBatch(count, shape) {
  const turns = several(count, () => keyed(question(shape)));
  const args = { model: turns[0].site, requests: turns.map(({ prompt }) => ({ query: prompt })) };
  return { tool: "gpt_search_batch", args, steps: [turns], check: holdsAnswers(turns) };
}

export function providerBatch(rig, count, shape) {
  const turns = several(count, () => keyed(question(shape)));
  const requests = turns.map(({ prompt }) => ({ query: prompt, output_file: join(rig.work, `${tag()}.txt`) }));
  return {
    tool: "provider_prompt_batch",
    args: { provider: turns[0].site, requests, max_parallel: 3, verbatim: true },
    steps: [turns],
    async check(text) {
      for (const [index, { output_file }] of requests.entries()) {
        assertHolds(await readFile(output_file, "utf8").catch(() => text), turns[index].answer);
      }
    },
  };
}

/** What the stand-in needs to draw a new PNG of about this size. Noise takes three bytes a pixel. */
export function noise(bytes) {
  const side = Math.round(Math.sqrt(bytes / 3));
  return { width: side, height: side, noisy: true, seed: below(2 ** 32) };
}

/** A turn whose reply is an image. */
export function picture({ imageBytes, promptBytes, replyMs = 0 }) {
  const reply = { images: noise(imageBytes), duration_ms: replyMs };
  return { ...question({ promptBytes }), reply, waitsFor: ["download"] };
}

const savesPictures = (rig, turns) => async (text) => {
  const files = [...new Set(text.match(/\/\S+\.png/g))];
  assert.equal(files.length, turns.length, `Expected ${turns.length} file(s) in "${text.slice(0, 120)}".`);
  for (const [index, { reply }] of turns.entries()) {
    assert.ok((await rig.chatgpt.png(reply.images)).equals(await readFile(files[index])), "An image has other bytes.");
  }
};

export function image(rig, turn, args) {
  const asked = { prompt: turn.prompt, ...args };
  return { tool: "gpt_image_gen", args: asked, steps: [[turn]], check: savesPictures(rig, [turn]) };
}

export function imageBatch(rig, count, shape) {
  const turns = several(count, () => keyed(picture(shape)));
  const requests = turns.map(({ prompt }) => ({ prompt }));
  return { tool: "gpt_image_gen_batch", args: { requests }, steps: [turns], check: savesPictures(rig, turns) };
}

/** A call that sends no prompt, so its one step has no turns. */
export function lookup(tool, args, ...expected) {
  return { tool, args, steps: [[]], check: (text) => expected.forEach((words) => assertHolds(text, words)) };
}
