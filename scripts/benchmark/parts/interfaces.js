// Each kind of call through each interface that offers it, at its usual size and at ten times that.

import { PAIRS } from "../fronts.js";
import { several } from "../inputs/random.js";
import { INTERFACES, overEach } from "../interfaces.js";
import { KINDS } from "../kinds/all.js";
import { batches } from "../kinds/batches.js";
import { cellOf, tallyOf, timesOf } from "../kinds/cells.js";
import { gapFor, Player, USUAL, VARIABLES, wanted } from "../kinds/player.js";
import { samplesOr } from "../options.js";
import { boldIf, ms, printTable, whole } from "../report.js";
import { median } from "../sampling.js";
import { INSTANT, withStage } from "../stage.js";

const SAMPLES = samplesOr(1);
const GAP_MS = gapFor(INSTANT.hydrate_ms);
const FACTOR = 10;
const [FRONTS] = PAIRS;
const CHOSEN = wanted([...KINDS, ...batches]);

async function playAll(rig, ways) {
  const player = new Player(rig, FRONTS, GAP_MS);
  const roundsOf = ({ name, call }) =>
    [1, FACTOR].map((size) => ({ name: `${name}, size ${size}`, way: name, call, size }));
  for (const kind of CHOSEN) {
    const rounds = ways.filter((way) => way.offers(kind.tool)).flatMap(roundsOf);
    await player.play(kind, FRONTS[0], several(SAMPLES, () => rounds).flat());
  }
  return player.samples;
}

function growthOf(samples) {
  const atSize = (size) => median(timesOf(samples.filter(({ round }) => round.size === size)));
  const [usual, tenfold] = [1, FACTOR].map(atSize);
  return boldIf(tenfold > FACTOR * usual, `${whole(usual)} / ${whole(tenfold)}`);
}

export async function measure() {
  const stage = { fronts: FRONTS, setup: INSTANT, variables: VARIABLES };
  const samples = await withStage(stage, (rig) => overEach(rig, INTERFACES, (ways) => playAll(rig, ways)));
  const samplesOf = (row, { name }) => samples.filter((sample) => sample.row === row && sample.round.way === name);
  const kilobytes = (input) => `${whole(USUAL[`${input}Bytes`] / 1e3)} KB`;
  const cellsOf = (row) => [row.name, ...INTERFACES.map((way) => cellOf(samplesOf(row, way), growthOf))];
  printTable(
    "Every interface, and ten times the size",
    "Each cell has the time added in milliseconds at the usual size, and then at ten times that. Each figure is " +
      `${SAMPLES > 1 ? `the median of ${SAMPLES} calls` : "a single call"}. The calls are ${ms(GAP_MS)} apart, and ` +
      "pages are alive at once. They go to ChatGPT's shell, and also to merged Claude where they need both sites. " +
      `The usual prompt has ${kilobytes("prompt")}, an answer ${kilobytes("answer")}, a text file ` +
      `${kilobytes("file")}, an upload ${kilobytes("upload")} and an image ${kilobytes("image")}. The usual sheet ` +
      "has three rows, an edit three changes, and a search one match on each site. A call of one line does not grow. " +
      `Bold marks growth of more than ten times, and a dash an interface that lacks the call. ${tallyOf(samples)}`,
    ["Kind", ...INTERFACES.map(({ name }) => name)],
    CHOSEN.flatMap(({ rows }) => rows.map(cellsOf)),
  );
}
