// What a rig's processes use, from /proc.

import { readFileSync, readdirSync, readlinkSync, writeFileSync } from "node:fs";
import { sum } from "./sampling.js";

/** The unit of the times in /proc, whatever the kernel's own tick. */
const TICK_MS = 10;
const PEAK_POLL_MS = 25;
const FORKED_WITHOUT_EXEC = 0x40;

/** A process can end at any moment, and then it uses nothing. */
function unlessEnded(read, nothing) {
  try {
    return read();
  } catch (error) {
    if (["ENOENT", "ESRCH", "EACCES"].includes(error.code)) return nothing;
    throw error;
  }
}

const read = (pid, file) => unlessEnded(() => readFileSync(`/proc/${pid}/${file}`, "utf8"), "");
const allPids = () => readdirSync("/proc").map(Number).filter(Boolean);
const bytes = (pid, file, key) => 1024 * (read(pid, file).match(new RegExp(`^${key}:\\s+(\\d+)`, "m"))?.[1] ?? 0);
const hasHome = (pid, rig) => read(pid, "environ").includes(`GPT_TOOLS_HOME=${rig.env.GPT_TOOLS_HOME}\0`);

/** Fields `first` to `last` of `stat`, as proc(5) numbers them. */
const stat = (pid, first, last) =>
  read(pid, "stat")
    .replace(/^.*\) /s, "")
    .split(" ")
    .slice(first - 3, last - 2)
    .map(Number);

export const programOf = (pid) => unlessEnded(() => readlinkSync(`/proc/${pid}/exe`), "");

/** A child that has yet to start its own program looks like its parent, and would count that memory twice. */
const hasOwnProgram = (pid) => (stat(pid, 9, 9)[0] & FORKED_WITHOUT_EXEC) === 0;

export function ourPids(rig) {
  const candidates = allPids().filter((pid) => programOf(pid) === rig.binary);
  return candidates.filter((pid) => hasOwnProgram(pid) && programOf(pid) === rig.binary && hasHome(pid, rig));
}

/** Chromium's children overwrite their environment, and its crash handlers leave its tree: both ways are needed. */
export function browserPids(rig) {
  const parents = allPids().map((pid) => [pid, stat(pid, 4, 4)[0]]);
  const family = new Set(allPids().filter((pid) => hasHome(pid, rig)));
  for (const member of family) for (const [pid, parent] of parents) if (parent === member) family.add(pid);
  return [...family].filter((pid) => programOf(pid) !== rig.binary);
}

export const rss = (pids) => sum(pids.map((pid) => bytes(pid, "smaps_rollup", "Rss")));
export const pss = (pids) => sum(pids.map((pid) => bytes(pid, "smaps_rollup", "Pss")));
export const peakRss = (pids) => sum(pids.map((pid) => bytes(pid, "status", "VmHWM")));
export const descriptors = (pids) =>
  sum(pids.map((pid) => unlessEnded(() => readdirSync(`/proc/${pid}/fd`).length, 0)));
export const renderers = (pids) => pids.filter((pid) => read(pid, "cmdline").includes("--type=renderer")).length;

/** Children that have ended count too. */
export const cpuMs = (pids) => TICK_MS * sum(pids.flatMap((pid) => stat(pid, 14, 17)));

/** The sum of our processes' highest RSS during `work`. The kernel keeps each mark; polling finds the short-lived. */
export async function withPeakMemory(rig, work) {
  for (const pid of ourPids(rig)) unlessEnded(() => writeFileSync(`/proc/${pid}/clear_refs`, "5"));
  const peaks = new Map();
  const poll = () => ourPids(rig).forEach((pid) => peaks.set(pid, peakRss([pid]) || (peaks.get(pid) ?? 0)));
  const timer = setInterval(poll, PEAK_POLL_MS);
  const result = await work().finally(() => clearInterval(timer));
  poll();
  return { result, peakBytes: sum([...peaks.values()]) };
}
