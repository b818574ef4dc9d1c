// Long prompts through each interface.

import { question, search } from "../exchanges.js";
import { INTERFACES } from "../interfaces.js";
import { fullOrQuick } from "../options.js";
import { exchangeRows, printGrowth, sizesFrom } from "./growth.js";

const KILOBYTES = sizesFrom(fullOrQuick(50, 1));

export async function measure() {
  const rows = await exchangeRows(INTERFACES, KILOBYTES, (size) => search(question({ promptBytes: size * 1e3 })));
  printGrowth(
    "Long prompts",
    "One warm call at each size.",
    KILOBYTES.map((size) => `${size} KB`),
    rows,
  );
}
