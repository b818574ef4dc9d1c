// Long answers through each interface.

import { search } from "../exchanges.js";
import { INTERFACES } from "../interfaces.js";
import { fullOrQuick } from "../options.js";
import { exchangeRows, printGrowth, sizesFrom } from "./growth.js";
import { prose } from "./prose.js";

const KILOBYTES = sizesFrom(fullOrQuick(100, 2));

export async function measure() {
  const rows = await exchangeRows(INTERFACES, KILOBYTES, (rig, size) => search(rig, { answer: prose(size * 1_000) }));
  printGrowth(
    "Long answers",
    "One warm call at each size.",
    KILOBYTES.map((size) => `${size / 1_000} MB`),
    rows,
  );
}
