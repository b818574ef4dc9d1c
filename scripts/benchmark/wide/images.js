// Many images in one call.

import { imageBatch } from "../exchanges.js";
import { STDIO } from "../interfaces.js";
import { fullOrQuick } from "../options.js";
import { exchangeRows, printGrowth, sizesFrom } from "./growth.js";

const COUNTS = sizesFrom(fullOrQuick(3, 1));

export async function measure() {
  const rows = await exchangeRows([STDIO], COUNTS, (count, rig) => imageBatch(rig, count, { imageBytes: 2e6 }));
  printGrowth("Images", "One batch of 2 MB images at each size, saved and previewed.", COUNTS, rows);
}
