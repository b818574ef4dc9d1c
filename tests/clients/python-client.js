// The official Python client behind the TypeScript one's interface, so that both face the same assertions.

import assert from "node:assert/strict";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { TARGET } from "../../scripts/rig/built.js";
import { Child } from "../../scripts/rig/child.js";
import { CALL_TIMEOUT_MS } from "../../scripts/rig/typescript-client.js";

const PYTHON = join(TARGET, "python/bin/python");
const PROGRAM = fileURLToPath(new URL("python_client.py", import.meta.url));

export async function connectPython(server) {
  const python = await Child.start(PYTHON, [PROGRAM]);
  const read = async () => JSON.parse(await python.readLine());
  const write = (value) => python.writeLine(JSON.stringify(value));
  write(server);
  return {
    tools: await read(),
    async call(name, args, onprogress) {
      write({ name, arguments: args, read_timeout_seconds: CALL_TIMEOUT_MS / 1000 });
      for (;;) {
        const { progress, result } = await read();
        if (result) return result;
        onprogress(progress);
      }
    },
    close: async () => assert.equal(await python.closeInput(), 0, "the Python client's exit status"),
  };
}
