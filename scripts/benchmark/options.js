// What `scripts/bench` passes to the run of one part.

import { realpathSync } from "node:fs";
import { parseArgs } from "node:util";

const WITH_VALUE = ["binary", "oracle", "seed", "samples", "gap", "only"];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { ...Object.fromEntries(WITH_VALUE.map((name) => [name, { type: "string" }])), quick: { type: "boolean" } },
});

const numberOf = (name) => (values[name] === undefined ? undefined : Number(values[name]));

export const PART = positionals[0];
export const BINARY = realpathSync(values.binary);
export const ORACLE_FOLDER = values.oracle;
export const IS_QUICK = values.quick === true;
export const SEED = numberOf("seed");
export const GAP_MS = numberOf("gap");

export const fullOrQuick = (full, quick) => (IS_QUICK ? quick : full);

export const samplesOr = (usual) => numberOf("samples") ?? fullOrQuick(usual, 1);

export const isWanted = (name) => new RegExp(values.only ?? "", "i").test(name);
