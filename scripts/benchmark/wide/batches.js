// Many prompts in one call.

import { searchBatch } from "../exchanges.js";
import { STDIO } from "../interfaces.js";
import { fullOrQuick } from "../options.js";
import { exchangeRows, printGrowth, sizesFrom } from "./growth.js";

const COUNTS = sizesFrom(fullOrQuick(50, 1));

export async function measure() {
  const rows = await exchangeRows([STDIO], COUNTS, (count) => searchBatch(count));
  printGrowth("Long batches", "One batch at each size.", COUNTS, rows);
}
