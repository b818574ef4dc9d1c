// Calls the tools as an MCP client, and prints what the stand-in said and what came back.

import { execFile } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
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

async function command(rig, args) {
  show("command", ["gpt-tools", ...args.map((word) => (word.includes(" ") ? `"${word}"` : word))].join(" "));
  return (await promisify(execFile)(rig.binary, args, { env: rig.env, cwd: rig.work })).stdout;
}

async function showFile(rig, label, name) {
  show(label, await readFile(join(rig.work, name), "utf8"));
}

async function sheet(rig) {
  console.log("\n5. A sheet in, a sheet out: one question for each row, and a column for each field.\n");
  await writeFile(join(rig.work, "planets.csv"), "Code,Planet\n003,Earth\n004,Mars\n");
  await writeFile(join(rig.work, "answer.json"), JSON.stringify({ properties: { moons: { type: "integer" } } }));
  await rig.chatgpt.script("has Earth", { text: '{"moons": 1}' });
  await rig.chatgpt.script("has Mars", { text: '{"moons": 2}' });
  await showFile(rig, "before", "planets.csv");
  await command(rig, ["batch", "planets.csv", "--template", "How many moons has {planet}?", "--schema", "answer.json"]);
  await showFile(rig, "after", "planets.answers.csv");
}

async function edit(rig) {
  console.log("\n6. A code change. The diff's line numbers are wrong, so its hunk is placed by its content.\n");
  await writeFile(join(rig.work, "orbit.py"), "def period(radius):\n    return radius ** 2\n");
  const diff = "--- a/orbit.py\n+++ b/orbit.py\n@@ -12,5 +12,5 @@\n-    return radius ** 2\n+    return radius ** 1.5";
  await rig.chatgpt.script("Mend the exponent", { text: `The period grows with the power 3/2.\n\n~~~diff\n${diff}\n~~~` });
  await showFile(rig, "before", "orbit.py");
  show("result", await command(rig, ["ask", "Mend the exponent.", "--file", "orbit.py", "--edit", "apply"]));
  await showFile(rig, "after", "orbit.py");
}

console.log("\nThe real gpt-tools drives a real browser here, but the site is a stand-in on this computer.");
console.log("Every answer is scripted; nothing is sent to ChatGPT or Claude.");
await withRig({}, (rig) =>
  withClient(rig.stdio(), async (client) => {
    await search(rig.chatgpt, client);
    await json(rig.chatgpt, client);
    const file = await image(rig.chatgpt, client);
    await batch(rig.chatgpt, client);
    await sheet(rig);
    await edit(rig);
    console.log(`\nThose answers were scripted. The image stays at ${file}`);
  }),
);
