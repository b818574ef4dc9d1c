// The memory of our own processes with one client.

import assert from "node:assert/strict";
import { ourPids, peakRss, pss, rss } from "./processes.js";
import { against, megabytes, printTable } from "./report.js";

const MOST_BYTES = 45e6;

export function memoryOf(rig) {
  const pids = ourPids(rig);
  assert.equal(pids.length, 2, "The stdio server and the owner should be our only processes.");
  return { rss: rss(pids), pss: pss(pids), peakRss: peakRss(pids) };
}

/** Each reading has a `memory`, and a `name` that goes under the `heading`. */
export function printMemory(title, heading, readings) {
  printTable(
    title,
    "Each figure is the sum over our two processes, the stdio server and the owner. The browser is left out. " +
      "RSS counts the pages that the two share twice, and PSS counts them once. " +
      "The peak adds up each one's highest RSS.",
    [heading, "RSS", "Target", "PSS", "Peak"],
    readings.map(({ name, memory }) => [
      name,
      ...against(memory.rss, MOST_BYTES, megabytes),
      megabytes(memory.pss),
      megabytes(memory.peakRss),
    ]),
  );
}
