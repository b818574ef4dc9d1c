// Calls the tools as an MCP client, and prints what the stand-in said and what came back.

import { join } from "node:path";
import { TARGET } from "../rig/built.js";
import { withRig } from "../rig/rig.js";
import { withClient } from "../rig/typescript-client.js";

const IMAGE_FOLDER = join(TARGET, "demo");
const ATLAS = { title: "Atlas of Mars", url: "https://example.com/olympus-mons" };
const MOONS = { Mars: "Phobos and Deimos.", Earth: "The Moon.", Venus: "None." };

function show(label, text) {
  console.log(`${label.padEnd(9)}${text.trimEnd().replaceAll("\n", `\n${" ".repeat(9)}`)}`);
}

async function call(client, tool, args) {
  show("call", `${tool} ${JSON.stringify(args)}`);
  const result = await client.call(tool, args);
  if (result.isError) throw new Error(result.content[0].text);
  // An image's closing note links to a chat that ends with the demo.
  const [answer, ...rest] = result.content;
  show("result", answer.text);
  for (const image of rest.filter((block) => block.type === "image")) {
    show("embedded", `${image.mimeType}, ${Buffer.byteLength(image.data, "base64")} bytes`);
  }
  for (const warning of result._meta.warnings) show("warning", warning);
  return result._meta;
}

async function search(site, client) {
  console.log("\n1. A search. The site's citation marker becomes a Markdown link.\n");
  await site.script("tallest", {
    text: "**Olympus Mons**, on Mars, is about 22 km high.{{cite:0}}",
    citations: [ATLAS],
  });
  await call(client, "gpt_search", { query: "What is the tallest volcano in the solar system?" });
}

async function json(site, client) {
  console.log("\n2. A JSON answer that needs repair.\n");
  const text = "Here you go:\n```json\n{planet: 'Mars', moons: 2, has_rings: False,}\n```";
  await site.script("as JSON", { text, citations: [ATLAS] });
  show("scripted", text);
  await call(client, "gpt_search", { query: "Describe Mars as JSON.", output_json: true });
}

async function image(site, client) {
  console.log("\n3. An image. The stand-in draws a test pattern, whatever the prompt.\n");
  await site.script("Draw", { images: {} });
  const args = { prompt: "Draw a Martian sunset.", filename_prefix: "sunset", save_dir: IMAGE_FOLDER };
  return (await call(client, "gpt_image_gen", args)).files[0];
}

async function batch(site, client) {
  console.log("\n4. A batch: up to three tabs at once, results in request order.\n");
  const requests = [];
  for (const [planet, text] of Object.entries(MOONS)) {
    const query = `Moons of ${planet}?`;
    await site.script(query, { text });
    requests.push({ query, label: planet });
  }
  await call(client, "gpt_search_batch", { requests });
}

console.log("\nThe real gpt-tools drives a real browser here, but the site is a stand-in on this computer.");
console.log("Every answer is scripted; nothing is sent to ChatGPT or Claude.");
await withRig({}, (rig) =>
  withClient(rig.stdio(), async (client) => {
    await search(rig.chatgpt, client);
    await json(rig.chatgpt, client);
    const file = await image(rig.chatgpt, client);
    await batch(rig.chatgpt, client);
    console.log(`\nThose answers were scripted. The image stays at ${file}`);
  }),
);
