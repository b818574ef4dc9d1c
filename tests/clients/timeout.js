// A client that gives up and asks again must not cost a second message.

import assert from "node:assert/strict";
import { ErrorCode } from "@modelcontextprotocol/sdk/types.js";
import { CALL_TIMEOUT_MS } from "../../scripts/rig/typescript-client.js";
import { assertSentOnce, assertText } from "./tools.js";

export async function repeatAfterTimeoutSendsOnce(rig, client, mock) {
  const query = "a slow question";
  await rig.chatgpt.script(query, { text: "Worth the wait.", gate: { name: query } });

  // The client's own timer is fired by hand, so that it runs out mid-answer on a machine of any speed.
  const timers = mock.method(globalThis, "setTimeout");
  const first = client.call("gpt_search", { query });
  await rig.chatgpt.waitForGate(query);
  const [runOut] = timers.mock.calls.map((call) => call.arguments).find(([, delay]) => delay === CALL_TIMEOUT_MS);
  runOut();
  await assert.rejects(first, { code: ErrorCode.RequestTimeout });

  // Progress shows that the server has the repeat.
  const repeated = await client.call("gpt_search", { query }, () => rig.chatgpt.release(query));
  assertText(repeated, "Worth the wait.");
  await assertSentOnce(rig.chatgpt, [query]);
}
