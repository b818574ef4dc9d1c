// The time that oracle adds beside ours, on the same stand-in and through the same client.

import assert from "node:assert/strict";
import { findBrowser } from "../browser.js";
import { chat, holdsAnswers, question } from "../exchanges.js";
import { CLASSIC } from "../fronts.js";
import { several } from "../inputs/random.js";
import { overStdio } from "../interfaces.js";
import { cellOf, tallyOf, timesOf } from "../kinds/cells.js";
import { inSameChat } from "../kinds/plain.js";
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
const NAMED_MODEL = row("A named model that is already chosen");

/** The stand-in's Copy button gives no Markdown, so the answer is one plain line. */
const oneLine = () => question({ replyMs: REPLY_MS });

/** Oracle cannot change the model on the stand-in, whose hidden rows ignore a press. It can confirm the account's. */
const MODEL = { name: "GPT-5.6 Sol", id: "gpt-5-6" };

const plain = { rows: [PLAIN], play: ({ time }) => time(chat(oneLine()), PLAIN) };

/** Oracle reopens only a chat that the sidebar lists, and the stand-in lists none. So both prompts go in one call. */
const followUp = {
  rows: [FOLLOW_UP],
  async play({ time }) {
    const [first, second] = [oneLine(), inSameChat(oneLine())];
    const exchange = chat(first, { followUp: second.prompt });
    const check = holdsAnswers([first, second]);
    await time({ ...exchange, steps: [[first], [second]], check }, undefined, FOLLOW_UP);
  },
};

const namedModel = {
  rows: [NAMED_MODEL],
  async play({ time }) {
    const checkSend = (send) => assert.equal(send.model, MODEL.id);
    await time(chat({ ...oneLine(), checkSend, waitsFor: ["menu"] }, { model: `chatgpt:${MODEL.name}` }), NAMED_MODEL);
  },
};

const CHOSEN = wanted([plain, followUp, namedModel]);

/** For gpt-tools, a `followUp` is a second call, made as soon as the first has ended. */
function withFollowUps(call) {
  return async (tool, { followUp, ...args }) => {
    const first = await call(tool, args);
    if (!followUp) return first;
    const second = await call(tool, { prompt: followUp, continuation_id: first.id });
    return { text: `${first.text}\n${second.text}` };
  };
}

const overOurs = (rig, use) => overStdio(rig, (call) => use(withFollowUps(call)));

function samplesOver(name, open, gapMs) {
  return withStage({ fronts: [CLASSIC], setup: { model: MODEL.id } }, (rig) =>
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
  const ours = await samplesOver("gpt-tools", overOurs, gapFor(PAGE_MS));
  // Oracle does nothing between calls, so a gap would gain it nothing.
  const theirs = await samplesOver("oracle", (rig, use) => overOracle(rig, browser, use), 0);
  printTable(
    "Beside oracle",
    `Each figure is the median time added to ${SAMPLES} calls of one line on ChatGPT's classic front end, with ` +
      `replies of ${ms(REPLY_MS)}. Oracle's \`runBrowserMode\` is called from a running MCP server, with a running ` +
      "browser and no archiving. It opens the picker only where a model is named. On the stand-in it cannot change " +
      "the model or the effort. It opens a tab for each call, so its figures include the page's load, but for the " +
      "follow-up. That is sent at once, and is timed from the end of the reply before it. Oracle's copy is changed " +
      "in three places: the built-in address, its editor selectors, so that it waits for the real editor, and a " +
      `line that makes the stand-in's Copy button work. ${tallyOf([...ours, ...theirs])}`,
    ["Kind", "gpt-tools", `oracle ${await oracleVersion()}`, "Ratio", "Target"],
    CHOSEN.flatMap(({ rows }) => rows.map((row) => cellsOf(row, [ours, theirs]))),
  );
}
