// Long answers through each interface.

import { question, search } from "../exchanges.js";
import { INTERFACES } from "../interfaces.js";
import { fullOrQuick } from "../options.js";
import { exchangeRows, printGrowth, sizesFrom } from "./growth.js";

const KILOBYTES = sizesFrom(fullOrQuick(100, 2));

export async function measure() {
  const rows = await exchangeRows(INTERFACES, KILOBYTES, (size) => search(question({ answerBytes: size * 1e3 })));
  printGrowth(
    "Long answers",
    "One warm call at each size.",
    KILOBYTES.map((size) => `${size / 1_000} MB`),
    rows,
  );
}
