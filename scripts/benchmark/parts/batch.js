// A batch against the least time that three tabs allow.

import { prompts, timeExchange } from "../exchanges.js";
import { overStdio } from "../interfaces.js";
import { fullOrQuick } from "../options.js";
import { against, cellsOrFailure, ms, printTable, times } from "../report.js";
import { FRONTS, SHELL, withStage } from "../stage.js";
import { timePrompts } from "../time-added.js";

const PROMPTS = fullOrQuick(12, 3);
const TABS = 3;
const MOST_RATIO = 1.5;
/** An empty variable counts as unset. */
const DEFAULT_GAP = { GPT_TOOLS_SEND_GAP_MS: "" };

function measureBatch(front, variables) {
  return withStage({ front, variables }, (rig) =>
    overStdio(rig, async (call) => {
      await timeExchange(call, await prompts(rig, front.site, 1));
      const { wallMs, siteMs } = await timePrompts(rig, call, front.site, PROMPTS);
      const ratio = wallMs / (siteMs / TABS);
      return [
        ms(wallMs),
        ms(siteMs / TABS),
        ...(variables ? [times(ratio), "none"] : against(ratio, MOST_RATIO, times)),
      ];
    }),
  );
}

export async function measure() {
  const rows = [];
  for (const front of FRONTS) rows.push([front.name, ...(await cellsOrFailure(() => measureBatch(front)))]);
  rows.push([`${SHELL.name}, default send gap`, ...(await cellsOrFailure(() => measureBatch(SHELL, DEFAULT_GAP)))]);
  printTable(
    `A batch of ${PROMPTS} prompts`,
    "One call over stdio, straight after a single prompt that starts the browser.",
    ["Front end", "Time", `The site's time ÷ ${TABS}`, "Ratio", "Target"],
    rows,
  );
}
