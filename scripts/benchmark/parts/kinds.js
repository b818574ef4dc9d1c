// The time that each kind of call adds on each front end, what it costs the account, and the memory that it leaves.

import { FRONTS, PAIRS } from "../fronts.js";
import { several } from "../inputs/random.js";
import { COMMAND_LINE, overEach, STDIO } from "../interfaces.js";
import { KINDS } from "../kinds/all.js";
import { cellOf, tallyOf, timesOf } from "../kinds/cells.js";
import { gapFor, Player, SHORT_REPLY_MS, VARIABLES, wanted } from "../kinds/player.js";
import { memoryOf, printMemory } from "../memory.js";
import { samplesOr } from "../options.js";
import { against, boldIf, ms, printTable, whole } from "../report.js";
import { median, sum } from "../sampling.js";
import { PAGE_MS, withStage } from "../stage.js";
import { TABS } from "../time-added.js";

const SAMPLES = samplesOr(3);
const GAP_MS = gapFor(PAGE_MS);
const CHOSEN = wanted(KINDS);

async function playPair(rig, fronts, ways) {
  const player = new Player(rig, fronts, GAP_MS);
  const play = (kind, front) => {
    const { call } = ways.find((way) => way.offers(kind.tool));
    const rounds = several(SAMPLES, (index) => ({ name: `sample ${index + 1}`, call, size: 1 }));
    return player.play(kind, front, rounds);
  };
  for (const front of fronts) {
    const isFor = (kind) => !kind.usesBothSites && (kind.onlySite ?? front.site) === front.site;
    for (const kind of CHOSEN.filter(isFor)) await play(kind, front);
  }
  for (const kind of CHOSEN) if (kind.usesBothSites) await play(kind, fronts[0]);
  const { samples, costs } = player;
  return { name: fronts.map(({ name }) => name).join(" and "), samples, costs, memory: memoryOf(rig) };
}

const medianAndSlowest = (row) => (samples) => {
  const added = timesOf(samples);
  return boldIf(median(added) > row.mostMs, `${whole(median(added))} / ${whole(Math.max(...added))}`);
};

const total = (costs, count) => sum(costs.map((cost) => cost[count]));

/** The highest mean of any front end. A call that sends nothing counts as one prompt. */
function costCell(samplesByFront, count, most) {
  const meanOf = (costs) => total(costs, count) / sum(costs.map(({ prompts }) => Math.max(1, prompts)));
  const costsByFront = samplesByFront.map((samples) => samples.flatMap(({ cost }) => cost ?? []));
  const means = costsByFront.filter((costs) => costs.length).map(meanOf);
  return means.length ? boldIf(Math.max(...means) > most, Math.max(...means).toFixed(1)) : "–";
}

function cellsOf(row, samples) {
  const byFront = FRONTS.map((front) => samples.filter((sample) => sample.row === row && sample.front === front));
  return [
    row.name,
    ...byFront.map((own) => cellOf(own, medianAndSlowest(row))),
    row.mostMs,
    costCell(byFront, "loads", row.mostLoads),
    costCell(byFront, "reads", row.mostReads),
  ];
}

function printTimes(samples) {
  printTable(
    "Every kind of call",
    `Each cell has the time added in milliseconds: the median and the slowest of ${SAMPLES} calls. They go over ` +
      `stdio, but for the sheet and the list of models, which are commands. A page takes ${ms(PAGE_MS)} to come ` +
      `alive, a reply takes ${ms(SHORT_REPLY_MS)}, and the calls are ${ms(GAP_MS)} apart. Page loads and stored-chat ` +
      "reads are for each prompt, on the front end that has the most. Bold marks a missed target. " +
      tallyOf(samples),
    ["Kind", ...FRONTS.map(({ name }) => name), "Target", "Loads", "Reads"],
    CHOSEN.flatMap(({ rows }) => rows.map((row) => cellsOf(row, samples))),
  );
}

function printCosts(runs) {
  const cellsOfRun = ({ name, costs }) => [
    name,
    total(costs, "prompts"),
    ...against(total(costs, "loads"), total(costs, "prompts") + TABS, whole),
    total(costs, "reads"),
    total(costs, "readsByPage"),
  ];
  printTable(
    "What those calls cost the account",
    "These are the stand-ins' own counts, over every call above and the pauses between them. " +
      "The target is one page load for each prompt, and one for each ready tab.",
    ["Front ends", "Prompts", "Page loads", "Target", "Stored-chat reads", "The pages' own reads"],
    runs.map(cellsOfRun),
  );
}

export async function measure() {
  const runs = [];
  for (const fronts of PAIRS) {
    const play = (rig) => overEach(rig, [STDIO, COMMAND_LINE], (ways) => playPair(rig, fronts, ways));
    runs.push(await withStage({ fronts, variables: VARIABLES }, play));
  }
  printTimes(runs.flatMap(({ samples }) => samples));
  printCosts(runs);
  printMemory("Memory after those calls", "Front ends", runs);
}
