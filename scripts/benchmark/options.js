// What `scripts/bench` passes to the run of one part.

import { realpathSync } from "node:fs";
import { parseArgs } from "node:util";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { binary: { type: "string" }, oracle: { type: "string" }, quick: { type: "boolean" } },
});

export const PART = positionals[0];
export const BINARY = realpathSync(values.binary);
export const ORACLE_FOLDER = values.oracle;
export const IS_QUICK = values.quick === true;

export const fullOrQuick = (full, quick) => (IS_QUICK ? quick : full);
