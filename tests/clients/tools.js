// What each tool must give any client. `tag` keeps one connection's prompts and files apart from another's.

import assert from "node:assert/strict";
import { randomInt } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";

const MARKDOWN = "Use `argv[1]` é 😀\n\n```python\ndef f(a):\n\n    return a[1]  # \\d+\n```\n\n| a \\| b |\n| --- |\n| 1 |";

/** A call that must succeed, and report progress on the way. */
async function call(client, tool, args) {
  assert.ok(client.tools.includes(tool), `${tool} is listed`);
  const reports = [];
  const result = await client.call(tool, args, (report) => reports.push(report));
  assert.equal(result.isError, false, result.content[0].text);
  assert.notEqual(reports.length, 0, "progress was reported");
  reports.forEach(({ progress, message }, index) => {
    assert.ok(index === 0 || progress > reports[index - 1].progress, "progress rises");
    assert.ok(message.startsWith(`${result._meta.continuation_id}: `), `progress names its call: ${message}`);
  });
  return result;
}

export function assertText(result, text) {
  assert.deepEqual(result.content, [{ type: "text", text }]);
  assert.deepEqual(result.structuredContent, { result: text });
}

/** Each prompt reached the site unchanged, and once. */
export async function assertSentOnce(site, prompts) {
  const sent = (await site.received()).sends.map((send) => send.prompt).filter((prompt) => prompts.includes(prompt));
  assert.deepEqual(sent.sort(), [...prompts].sort());
}

/** Scripts an image of its own for the prompt, and returns its bytes. */
async function scriptImage(site, prompt) {
  const images = { width: 256, height: 192, noisy: true, seed: randomInt(2 ** 32) };
  await site.script(prompt, { images });
  return site.png(images);
}

/** The originals are on disk and, being small, embedded as they are. A note closes the result. */
async function assertImages(result, folder, pngByPrefix) {
  const blocks = [];
  for (const [prefix, png] of Object.entries(pngByPrefix)) {
    const file = join(folder, `${prefix}.png`);
    assert.ok(png.equals(await readFile(file)), `${file} holds the site's bytes`);
    blocks.push({ type: "text", text: `[${prefix}] Saved 1 image(s) to ${folder}:\n  - ${file}` });
    blocks.push({ type: "image", mimeType: "image/png", data: png.toString("base64") });
  }
  assert.deepEqual(result.content.slice(0, -1), blocks);
  assert.equal(result.content.at(-1).text.split("\n")[0], `continuation_id: ${result._meta.continuation_id}`);
}

async function search(rig, client, tag) {
  const query = `${tag} search`;
  const citations = [{ title: "Atlas", url: "https://example.com/paris?page=2" }];
  await rig.chatgpt.script(query, { text: `Paris.{{cite:0}}\n\n${MARKDOWN}`, citations });
  const result = await call(client, "gpt_search", { query });
  assertText(result, `Paris. ([Atlas](https://example.com/paris?page=2))\n\n${MARKDOWN}`);
  await assertSentOnce(rig.chatgpt, [query]);
}

async function searchBatch(rig, client, tag) {
  const [shown, saved, file] = [`${tag} shown`, `${tag} saved`, `${tag}.md`];
  const requests = [
    { query: shown, label: "first" },
    { query: saved, label: "second", output_file: file },
  ];
  const result = await call(client, "gpt_search_batch", { requests });
  assertText(result, `## first\n\nEcho: ${shown}\n\n[second] Saved ChatGPT response to ${join(rig.work, file)}`);
  assert.equal(await readFile(join(rig.work, file), "utf8"), `Echo: ${saved}`);
  await assertSentOnce(rig.chatgpt, [shown, saved]);
}

async function image(rig, client, tag) {
  const prompt = `${tag} picture`;
  const png = await scriptImage(rig.chatgpt, prompt);
  const result = await call(client, "gpt_image_gen", { prompt, filename_prefix: tag });
  await assertImages(result, join(rig.work, "generated"), { [tag]: png });
}

async function imageBatch(rig, client, tag) {
  const requests = ["cat", "dog"].map((name) => ({ prompt: `${tag} ${name}`, filename_prefix: name, save_dir: tag }));
  const [cat, dog] = await Promise.all(requests.map(({ prompt }) => scriptImage(rig.chatgpt, prompt)));
  await assertImages(await call(client, "gpt_image_gen_batch", { requests }), join(rig.work, tag), { cat, dog });
}

const providerBatch = (provider) => async (rig, client, tag) => {
  const [query, file] = [`${tag} code`, `${tag}-${provider}.json`];
  const body = `{"from": "${provider}", "n": [1.10]}`;
  await rig[provider].script(query, { text: `Here:\n\n\`\`\`json\n${body}\n\`\`\`` });
  const requests = [{ query, label: "only", output_file: file }];
  const result = await call(client, "provider_prompt_batch", { provider, requests });
  const results = [{ label: "only", ok: true, output_file: join(rig.work, file) }];
  assertText(result, JSON.stringify({ provider, results }));
  assert.equal(await readFile(join(rig.work, file), "utf8"), body);
  await assertSentOnce(rig[provider], [query]);
};

export const TOOL_CHECKS = {
  gpt_search: search,
  gpt_search_batch: searchBatch,
  gpt_image_gen: image,
  gpt_image_gen_batch: imageBatch,
  "provider_prompt_batch on ChatGPT": providerBatch("chatgpt"),
  "provider_prompt_batch on Claude": providerBatch("claude"),
};

export async function twelveShareThreePages(rig, client, tag) {
  const queries = Array.from({ length: 12 }, (_, index) => `${tag} item ${index}.`);
  for (const query of queries) await rig.chatgpt.script(query, { text: `On ${query}`, gate: { name: tag } });
  // Holding the replies fills every tab that the server allows.
  const [result] = await Promise.all([
    call(client, "gpt_search_batch", { requests: queries.map((query) => ({ query, label: query })) }),
    rig.chatgpt.waitForGate(tag, 3).then(() => rig.chatgpt.release(tag)),
  ]);
  assertText(result, queries.map((query) => `## ${query}\n\nOn ${query}`).join("\n\n"));
  await assertSentOnce(rig.chatgpt, queries);
  assert.equal((await rig.chatgpt.received()).most_open_pages, 3);
}
