// The time that oracle adds beside ours, on the same stand-in and through the same client.

import assert from "node:assert/strict";
import { findBrowser } from "../browser.js";
import { chat, question } from "../exchanges.js";
import { CLASSIC } from "../fronts.js";
import { several } from "../inputs/random.js";
import { overStdio } from "../interfaces.js";
import { cellOf, tallyOf, timesOf } from "../kinds/cells.js";
import { following } from "../kinds/plain.js";
import { gapFor, Player, wanted } from "../kinds/player.js";
import { row } from "../kinds/rows.js";
import { samplesOr } from "../options.js";
import { assertOnlyLoopback, oracleVersion, overOracle } from "../oracle/launch.js";
import { against, ms, printTable } from "../report.js";
import { median } from "../sampling.js";
import { PAGE_MS, withStage } from "../stage.js";

const SAMPLES = samplesOr(3);
const REPLY_MS = 1_000;
const MOST_SHARE = 1 / 30;

const PLAIN = row("A plain call");
const FOLLOW_UP = row("A follow-up");
const CHOICE = row("A changed model");

/** The stand-in's Copy button gives no Markdown, so the answer is one plain line. */
const oneLine = () => question({ replyMs: REPLY_MS });

const plainAndFollowUp = {
  rows: [PLAIN, FOLLOW_UP],
  begin: ({ time }) => time(chat(oneLine())),
  async play({ time }) {
    const earlier = await time(chat(oneLine()), PLAIN);
    return time(chat(following(earlier, oneLine()), { continuation_id: earlier.id }), FOLLOW_UP);
  },
};

const choice = {
  rows: [CHOICE],
  async play({ time }, [model, other] = CLASSIC.models) {
    const checkSend = (send) => assert.equal(send.model, model.id, `It was sent to ${send.model}, not to ${model.id}.`);
    await time(chat({ ...oneLine(), checkSend, waitsFor: ["menu"] }, { model: `chatgpt:${model.name}` }), CHOICE);
    return [other, model];
  },
};

const CHOSEN = wanted([plainAndFollowUp, choice]);

function samplesOver(name, open, gapMs) {
  return withStage({ fronts: [CLASSIC] }, (rig) =>
    open(rig, async (call) => {
      const player = new Player(rig, [CLASSIC], gapMs);
      const rounds = several(SAMPLES, () => ({ name, call, size: 1 }));
      for (const kind of CHOSEN) await player.play(kind, CLASSIC, rounds);
      return player.samples;
    }),
  );
}

function cellsOf(row, runs) {
  const found = runs.map((samples) => samples.filter((sample) => sample.row === row));
  const usual = (samples) => median(timesOf(samples));
  const times = found.map((samples) => cellOf(samples, () => ms(usual(samples))));
  if (found.flat().some(({ hasFailed }) => hasFailed)) return [row.name, ...times];
  const [ours, theirs] = found.map(usual);
  return [row.name, ...times, ...against(ours / theirs, MOST_SHARE, (share) => `1/${(1 / share).toFixed(1)}`)];
}

export async function measure() {
  assertOnlyLoopback();
  const browser = await findBrowser();
  const ours = await samplesOver("gpt-tools", overStdio, gapFor(PAGE_MS));
  // Oracle does nothing between calls, so a gap would gain it nothing.
  const theirs = await samplesOver("oracle", (rig, use) => overOracle(rig, browser, use), 0);
  printTable(
    "Beside oracle",
    `Median time added to ${SAMPLES} calls of one line on ${CLASSIC.name}, with replies of ${ms(REPLY_MS)}. Oracle's ` +
      "`runBrowserMode` is called from a running MCP server, with a running browser and no archiving. It picks a model " +
      "only where one is named. It opens a tab for each call, so its figures include the page's load. " +
      "Its copy is changed in three places: the built-in address, its editor selectors, so that it waits for the " +
      `real editor, and a line that makes the stand-in's Copy button work. ${tallyOf([...ours, ...theirs])}`,
    ["Kind", "gpt-tools", `oracle ${await oracleVersion()}`, "Ratio", "Target"],
    CHOSEN.flatMap(({ rows }) => rows.map((row) => cellsOf(row, [ours, theirs]))),
  );
}
