// The time added to a call when the browser is already running.

import { overStdio } from "../interfaces.js";
import { fullOrQuick } from "../options.js";
import { against, cellsOrFailure, ms, printTable } from "../report.js";
import { median, percentile } from "../sampling.js";
import { FRONTS, withStage } from "../stage.js";
import { warmTimesAdded } from "../time-added.js";

const READINGS = [
  { source: "the wire", calls: fullOrQuick(16, 1), mostMedianMs: 100, most95thMs: 200 },
  { source: "the page", calls: fullOrQuick(6, 1), mostMedianMs: 500, most95thMs: 500, setup: { unknown_wire: true } },
];

async function measureFront(front, { calls, setup, mostMedianMs, most95thMs }) {
  const added = await withStage({ front, setup }, (rig) =>
    overStdio(rig, (call) => warmTimesAdded(rig, call, front.site, calls)),
  );
  return [...against(median(added), mostMedianMs, ms), ...against(percentile(added, 0.95), most95thMs, ms)];
}

export async function measure() {
  for (const reading of READINGS) {
    const rows = [];
    for (const front of FRONTS) rows.push([front.name, ...(await cellsOrFailure(() => measureFront(front, reading)))]);
    printTable(
      `Time added to a warm call, read from ${reading.source}`,
      `${reading.calls} calls in a row over stdio, after one that is not counted.`,
      ["Front end", "Median", "Target", "95th percentile", "Target"],
      rows,
    );
  }
}
