// Has the binary that the argument names run one search against the stand-in.

import assert from "node:assert/strict";
import { withRig } from "../rig/rig.js";
import { withClient } from "../rig/typescript-client.js";

const [binary] = process.argv.slice(2);
assert.ok(binary, "usage: check-search.js BINARY");

await withRig({ binary }, async (rig) => {
  const citations = [{ title: "Atlas", url: "https://example.com/paris" }];
  await rig.chatgpt.script("capital", { text: "Paris.{{cite:0}}", citations });
  const result = await withClient(rig.stdio(), (client) => client.call("gpt_search", { query: "capital of France" }));
  assert.deepEqual(result.content, [{ type: "text", text: "Paris. ([Atlas](https://example.com/paris))" }]);
  console.log(result.content[0].text);
});
