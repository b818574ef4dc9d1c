// The time that oracle adds beside ours, on the same stand-in and through the same client.

import { findBrowser } from "../browser.js";
import { overStdio } from "../interfaces.js";
import { fullOrQuick } from "../options.js";
import { assertOnlyLoopback, oracleVersion, overOracle } from "../oracle/launch.js";
import { against, cellsOrFailure, ms, printTable } from "../report.js";
import { median } from "../sampling.js";
import { CLASSIC, withStage } from "../stage.js";
import { warmTimesAdded } from "../time-added.js";

const CALLS = fullOrQuick(6, 1);
const MOST_SHARE = 1 / 30;

const fraction = (share) => `1/${(1 / share).toFixed(1)}`;

async function medianAdded(open) {
  const sample = (rig) => open(rig, (call) => warmTimesAdded(rig, call, CLASSIC.site, CALLS));
  return median(await withStage({ front: CLASSIC }, sample));
}

export async function measure() {
  assertOnlyLoopback();
  const browser = await findBrowser();
  const ours = await medianAdded(overStdio);
  const comparison = await cellsOrFailure(async () => {
    const theirs = await medianAdded((rig, use) => overOracle(rig, browser, use));
    return [ms(theirs), ...against(ours / theirs, MOST_SHARE, fraction)];
  });
  printTable(
    "Beside oracle",
    `Median time added to ${CALLS} warm calls on ${CLASSIC.name}. Oracle's \`runBrowserMode\` is called from a ` +
      'running MCP server, with `remoteChrome` naming a running browser, `modelStrategy: "ignore"` and ' +
      '`archiveConversations: "never"`. It opens a tab for each call, so its figure includes the page\'s load. ' +
      "Its copy is changed in three places: the built-in address, its editor selectors, so that it waits for the " +
      "real editor, and a line that makes the stand-in's Copy button work.",
    ["gpt-tools", `oracle ${await oracleVersion()}`, "Ratio", "Target"],
    [[ms(ours), ...comparison]],
  );
}
