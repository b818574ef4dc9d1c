// A batch against the least time that three tabs allow.

import { question, search, searchBatch } from "../exchanges.js";
import { FRONTS, SHELL } from "../fronts.js";
import { overStdio } from "../interfaces.js";
import { fullOrQuick } from "../options.js";
import { against, ms, printTable, rowOrFailure, times } from "../report.js";
import { REPLY_MS, withStage } from "../stage.js";
import { TABS } from "../time-added.js";
import { timeExchange } from "../timing.js";

const PROMPTS = fullOrQuick(12, 3);
const MOST_RATIO = 1.5;
/** An empty variable counts as unset. */
const DEFAULT_GAP = { GPT_TOOLS_SEND_GAP_MS: "" };

function measureBatch(front, variables) {
  return withStage({ fronts: [front], variables }, (rig) =>
    overStdio(rig, async (call) => {
      const { site } = front;
      await timeExchange(rig, call, search(question({ site })));
      const { wallMs, steps } = await timeExchange(rig, call, searchBatch(PROMPTS, { site, replyMs: REPLY_MS }));
      const [{ siteMs }] = steps;
      const ratio = wallMs / siteMs;
      return [ms(wallMs), ms(siteMs), ...(variables ? [times(ratio), "none"] : against(ratio, MOST_RATIO, times))];
    }),
  );
}

export async function measure() {
  const rows = [];
  for (const front of FRONTS) rows.push(await rowOrFailure(front.name, () => measureBatch(front)));
  rows.push(await rowOrFailure(`${SHELL.name}, default send gap`, () => measureBatch(SHELL, DEFAULT_GAP)));
  printTable(
    `A batch of ${PROMPTS} prompts`,
    "One call over stdio, straight after a single prompt that starts the browser.",
    ["Front end", "Time", `The site's time ÷ ${TABS}`, "Ratio", "Target"],
    rows,
  );
}
