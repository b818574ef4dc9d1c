// Choices that the run's seed fixes.

import { createHash } from "node:crypto";
import { SEED } from "../options.js";

let pool = Buffer.alloc(0);
let refills = 0;

/** A whole number from 0 up to, but not including, `limit`. */
export function below(limit) {
  if (pool.length === 0) pool = createHash("shake256", { outputLength: 4_096 }).update(`${SEED} ${refills++}`).digest();
  const drawn = pool.readUInt32LE();
  pool = pool.subarray(4);
  return drawn % limit;
}

export const between = (least, most) => least + below(most - least + 1);

export const oneOf = (choices) => choices[below(choices.length)];

export const several = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** A word that no other text of the run has. */
export const tag = () => `t${several(2, () => below(2 ** 32).toString(36)).join("")}`;
