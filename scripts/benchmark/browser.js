// Which browser the binary chooses. Letting it start one saves repeating its search here.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { search } from "./exchanges.js";
import { overStdio } from "./interfaces.js";
import { programOf } from "./processes.js";
import { INSTANT, withStage } from "./stage.js";
import { timeExchange } from "./timing.js";

export function findBrowser() {
  return withStage({ setup: INSTANT }, async (rig) => {
    await overStdio(rig, (call) => timeExchange(rig, call, search()));
    return programOf(Number(await readFile(join(rig.env.GPT_TOOLS_HOME, "browser.pid"), "utf8")));
  });
}
