// A table of time and peak memory at a usual size and at ten times it.

import { setTimeout as sleep } from "node:timers/promises";
import { search, timeExchange } from "../exchanges.js";
import { withPeakMemory } from "../processes.js";
import { against, describeFailure, megabytes, ms, printTable, times } from "../report.js";
import { INSTANT, withStage } from "../stage.js";

const FACTOR = 10;
const TAB_READY_MS = 700;

/** Without the rest, a call would wait for the page that replaces the previous call's. */
export const restUntilReady = () => sleep(TAB_READY_MS);

/** Lends `use` a rig with instant pages and a running browser, and a caller through one interface. */
export function withWarmStage(open, use) {
  return withStage({ setup: INSTANT }, (rig) =>
    open(rig, async (call) => {
      await timeExchange(call, await search(rig));
      return use(rig, call);
    }),
  );
}

/** `timeWork` gives milliseconds. */
export async function cost(rig, timeWork) {
  await restUntilReady();
  const { result, peakBytes } = await withPeakMemory(rig, timeWork);
  return { wallMs: result, peakBytes };
}

export const costOfExchange = (rig, call, exchange) => cost(rig, () => timeExchange(call, exchange));

export const sizesFrom = (usual) => [usual, usual * FACTOR];

export const orFailure = (promise) => promise.catch((error) => ({ failure: describeFailure(error) }));

export function growthRow(name, [usual, tenfold]) {
  const durations = [usual, tenfold].map((found) => found.failure ?? ms(found.wallMs));
  if (usual.failure || tenfold.failure) return [name, ...durations];
  const growth = (figure) => against(tenfold[figure] / usual[figure], FACTOR, times);
  const peaks = [usual, tenfold].map((found) => megabytes(found.peakBytes));
  return [name, ...durations, ...growth("wallMs"), ...peaks, ...growth("peakBytes")];
}

export function printGrowth(title, method, [usual, tenfold], rows) {
  const columns = (figure) => [`${figure}, ${usual}`, `${figure}, ${tenfold}`, "Ratio", "Target"];
  const memory = "Pages and replies are instant. Memory is the sum of our processes' peak RSS.";
  printTable(title, `${method} ${memory}`, ["", ...columns("Time"), ...columns("Memory")], rows);
}

/** One row for each interface, in a new rig so that no row inherits another's memory. */
export async function exchangeRows(interfaces, sizes, exchangeOf) {
  const rows = [];
  for (const { name, open } of interfaces) {
    const measureSizes = async (rig, call) => {
      const costs = [];
      for (const size of sizes) costs.push(await orFailure(costOfExchange(rig, call, await exchangeOf(rig, size))));
      return growthRow(name, costs);
    };
    rows.push(await withWarmStage(open, measureSizes).catch((error) => [name, describeFailure(error)]));
  }
  return rows;
}
