// The calls that need the site's menus: a model, an effort, search and research.

import assert from "node:assert/strict";
import { chat, holdsAnswers, lookup, question, search } from "../exchanges.js";
import { EFFORTS, MERGED } from "../fronts.js";
import { oneOf } from "../inputs/random.js";
import { assertHolds } from "../timing.js";
import { row } from "./rows.js";

const FIRST_CHOICE = row("A named model and effort, after a plain call");
const SAME_CHOICE = row("A named model and effort, the same as in the last call");
const OTHER_EFFORT = row("A changed effort");
const OTHER_MODEL = row("A changed model");
const AFTER_CHOICE = row("A plain call after a named model, which changes the model back", { mostReads: 0 });
const SEARCH = row("Forced search");
const LISTING = row("The list of a site's models");
const RESEARCH = row("Research");

const SOURCE = { title: "A source", url: "https://example.com/source" };

const inEitherOrder = ([first, second]) =>
  oneOf([
    [first, second],
    [second, first],
  ]);

function naming({ front, shape }, model, effort, waitsFor) {
  const checkSend = (send) => assert.deepEqual({ model: send.model, effort: send.effort }, front.onWire(model, effort));
  const args = { model: `${front.site}:${model.name}`, reasoning_effort: effort };
  return chat({ ...question(shape), checkSend, waitsFor }, args);
}

export const choices = {
  tool: "chat",
  rows: [FIRST_CHOICE, SAME_CHOICE, OTHER_EFFORT, OTHER_MODEL, AFTER_CHOICE],
  async play(round) {
    const { time, front, shape } = round;
    const [[model, otherModel], [effort, otherEffort]] = [front.models, EFFORTS].map(inEitherOrder);
    await time(naming(round, model, effort, ["menu"]), FIRST_CHOICE);
    await time(naming(round, model, effort, []), SAME_CHOICE);
    await time(naming(round, model, otherEffort, ["menu"]), OTHER_EFFORT);
    await time(naming(round, otherModel, otherEffort, ["menu"]), OTHER_MODEL);
    const named = front.onWire(otherModel, otherEffort);
    const checkSend = (send) =>
      assert.ok(send.model !== named.model && send.effort !== named.effort, "The last call's choice was sent again.");
    await time(chat({ ...question(shape), checkSend, waitsFor: ["menu"] }), AFTER_CHOICE);
  },
};

export const listing = {
  tool: "models",
  rows: [LISTING],
  async play({ time, front }) {
    await time(lookup(this.tool, { site: front.site }, ...front.models.map(({ name }) => name)), LISTING);
  },
};

/** A turn whose answer ends with a citation, and the check that both come back. */
function cited(shape, reply) {
  const turn = { ...question(shape), waitsFor: ["menu"] };
  Object.assign(turn.reply, { text: `${turn.answer}\n\nSo it is said.{{cite:0}}`, citations: [SOURCE], ...reply });
  const check = (text) => {
    holdsAnswers([turn])(text);
    assertHolds(text, SOURCE.url);
  };
  return { turn, check };
}

export const forcedSearch = {
  tool: "gpt_search",
  rows: [SEARCH],
  async play({ time, front, shape }) {
    const { turn, check } = cited(shape);
    // Merged Claude has no switch for it.
    turn.checkSend = (send) => assert.ok(send.web_search || front === MERGED, "Search was off.");
    await time({ ...search(turn, { use_websearch: true }), check }, SEARCH);
  },
};

export const research = {
  tool: "deep_research",
  rows: [RESEARCH],
  async play({ time, shape }) {
    // The run is over before the first look at it.
    const { turn } = cited(shape, { research: "runs", duration_ms: 0 });
    turn.checkSend = (send) => assert.ok(send.research, "Research was off.");
    await time({ ...search(turn), tool: this.tool }, RESEARCH);
  },
};
