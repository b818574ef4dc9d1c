// An exchange is a tool, its arguments, and a check of the text that comes back. Making one scripts the stand-in.

import assert from "node:assert/strict";
import { randomInt, randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { stopwatch } from "./sampling.js";

/** Noise takes three bytes a pixel, so this is 2 MB. */
const IMAGE = { width: 1_000, height: 667, noisy: true };

/** Times the call alone, and then checks its answer. */
export async function timeExchange(call, { tool, args, check }) {
  const { result, wallMs } = await stopwatch(() => call(tool, args));
  await check(result);
  return wallMs;
}

export function assertHolds(text, expected) {
  assert.ok(text.includes(expected), `Expected "${expected.slice(0, 50)}" in "${text.slice(0, 120)}".`);
}

/** No two are alike, so that no call can be answered from an earlier one. */
export async function scriptQuestion(sites, { replyMs = 0, answer = `Answer ${randomUUID()}.` } = {}) {
  const query = `Question ${randomUUID()}?`;
  for (const site of sites) await site.script(query, { text: answer, duration_ms: replyMs });
  return { query, answer };
}

async function scriptQuestions(site, count, reply) {
  return Promise.all(Array.from({ length: count }, () => scriptQuestion([site], reply)));
}

export async function search(rig, reply) {
  const { query, answer } = await scriptQuestion([rig.chatgpt], reply);
  return { tool: "gpt_search", args: { query }, queries: [query], answer, check: (text) => assertHolds(text, answer) };
}

export async function searchBatch(rig, count, reply) {
  const questions = await scriptQuestions(rig.chatgpt, count, reply);
  return {
    tool: "gpt_search_batch",
    args: { requests: questions.map(({ query }) => ({ query })) },
    queries: questions.map(({ query }) => query),
    check: (text) => questions.forEach(({ answer }) => assertHolds(text, answer)),
  };
}

export async function providerBatch(rig, provider, count, reply) {
  const questions = await scriptQuestions(rig[provider], count, reply);
  const requests = questions.map(({ query }) => ({ query, output_file: join(rig.work, `${randomUUID()}.txt`) }));
  return {
    tool: "provider_prompt_batch",
    args: { provider, requests, max_parallel: 3 },
    queries: questions.map(({ query }) => query),
    async check(text) {
      for (const [index, { output_file }] of requests.entries()) {
        assertHolds(await readFile(output_file, "utf8").catch(() => text), questions[index].answer);
      }
    },
  };
}

/** `count` prompts in one call, by the plainest tool that reaches the site. */
export function prompts(rig, site, count, reply) {
  if (site === "claude") return providerBatch(rig, site, count, reply);
  return count === 1 ? search(rig, reply) : searchBatch(rig, count, reply);
}

async function scriptImage(rig) {
  const [prompt, images] = [`Picture ${randomUUID()}.`, { ...IMAGE, seed: randomInt(2 ** 32) }];
  await rig.chatgpt.script(prompt, { images });
  return { prompt, images };
}

async function assertSaved(rig, text, pictures) {
  const files = [...new Set(text.match(/\/\S+\.png/g))];
  assert.equal(files.length, pictures.length, `Expected ${pictures.length} file(s) in "${text.slice(0, 120)}".`);
  for (const [index, { images }] of pictures.entries()) {
    assert.ok((await rig.chatgpt.png(images)).equals(await readFile(files[index])), "An image has other bytes.");
  }
}

export async function image(rig) {
  const picture = await scriptImage(rig);
  return {
    tool: "gpt_image_gen",
    args: { prompt: picture.prompt },
    check: (text) => assertSaved(rig, text, [picture]),
  };
}

export async function imageBatch(rig, count) {
  const pictures = await Promise.all(Array.from({ length: count }, () => scriptImage(rig)));
  const requests = pictures.map(({ prompt }) => ({ prompt }));
  return { tool: "gpt_image_gen_batch", args: { requests }, check: (text) => assertSaved(rig, text, pictures) };
}

export const listing = (id) => ({ tool: "check_status", args: {}, check: (text) => assertHolds(text, id) });

export const finding = (query, expected) => ({ tool: "find_chats", args: { query }, check: (text) => assertHolds(text, expected) });

export const usageReport = () => ({
  tool: "get_usage_report",
  args: { period: "week" },
  check: (text) => assert.match(text, /chatgpt/i),
});
