// The time added to plain calls that follow each other with no gap, read from the wire and from the page.

import { question, search } from "../exchanges.js";
import { FRONTS } from "../fronts.js";
import { overStdio } from "../interfaces.js";
import { fullOrQuick } from "../options.js";
import { against, ms, printTable, rowOrFailure } from "../report.js";
import { median, percentile, repeat } from "../sampling.js";
import { REPLY_MS, withStage } from "../stage.js";
import { timeAdded } from "../timing.js";

const READINGS = [
  { source: "the wire", calls: fullOrQuick(16, 1), mostMedianMs: 100, most95thMs: 200 },
  { source: "the page", calls: fullOrQuick(6, 1), mostMedianMs: 500, most95thMs: 500, setup: { unknown_wire: true } },
];

async function measureFront(front, { calls, setup, mostMedianMs, most95thMs }) {
  const exchange = () => search(question({ site: front.site, replyMs: REPLY_MS }));
  const [, ...added] = await withStage({ fronts: [front], setup }, (rig) =>
    overStdio(rig, (call) => repeat(1 + calls, () => timeAdded(rig, call, exchange()))),
  );
  return [...against(median(added), mostMedianMs, ms), ...against(percentile(added, 0.95), most95thMs, ms)];
}

export async function measure() {
  for (const reading of READINGS) {
    const rows = [];
    for (const front of FRONTS) rows.push(await rowOrFailure(front.name, () => measureFront(front, reading)));
    printTable(
      `Time added to a warm call, read from ${reading.source}`,
      `${reading.calls} calls of one line over stdio, with no gap, after one that is not counted.`,
      ["Front end", "Median", "Target", "95th percentile", "Target"],
      rows,
    );
  }
}
