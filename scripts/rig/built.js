// Where the scripts leave what they build.

import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const TARGET = resolve(process.env.CARGO_TARGET_DIR ?? fileURLToPath(new URL("../../target", import.meta.url)));
export const BINARY = resolve(TARGET, "debug/gpt-tools");
export const STANDIN_SERVER = resolve(TARGET, "debug/examples/serve");
