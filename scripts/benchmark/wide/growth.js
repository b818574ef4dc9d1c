// A table of time and peak memory at a usual size and at ten times it.

import { setTimeout as sleep } from "node:timers/promises";
import { search } from "../exchanges.js";
import { withPeakMemory } from "../processes.js";
import { against, megabytes, ms, noteFailure, printTable, rowOrFailure, times } from "../report.js";
import { INSTANT, withStage } from "../stage.js";
import { timeExchange } from "../timing.js";

const FACTOR = 10;
const TAB_READY_MS = 700;

/** Lends `use` a rig with instant pages and a running browser, and a caller through one interface. */
export function withWarmStage(open, use) {
  return withStage({ setup: INSTANT }, (rig) =>
    open(rig, async (call) => {
      await timeExchange(rig, call, search());
      return use(rig, call);
    }),
  );
}

/** `timeWork` gives milliseconds. */
export async function cost(rig, timeWork) {
  // Without the rest, a call would wait for the page that replaces the previous call's.
  await sleep(TAB_READY_MS);
  const { result, peakBytes } = await withPeakMemory(rig, timeWork);
  return { wallMs: result, peakBytes };
}

export const costOfExchange = (rig, call, exchange) =>
  cost(rig, async () => (await timeExchange(rig, call, exchange)).wallMs);

export const sizesFrom = (usual) => [usual, usual * FACTOR];

export const orFailure = (what, promise) => promise.catch((error) => ({ failure: noteFailure(what, error) }));

export function growthCells([usual, tenfold]) {
  const durations = [usual, tenfold].map((found) => found.failure ?? ms(found.wallMs));
  if (usual.failure || tenfold.failure) return durations;
  const growth = (figure) => against(tenfold[figure] / usual[figure], FACTOR, times);
  const peaks = [usual, tenfold].map((found) => megabytes(found.peakBytes));
  return [...durations, ...growth("wallMs"), ...peaks, ...growth("peakBytes")];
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
      for (const size of sizes) {
        costs.push(await orFailure(`${name}, ${size}`, costOfExchange(rig, call, exchangeOf(size, rig))));
      }
      return growthCells(costs);
    };
    rows.push(await rowOrFailure(name, () => withWarmStage(open, measureSizes)));
  }
  return rows;
}
