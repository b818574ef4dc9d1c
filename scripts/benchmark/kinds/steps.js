// The calls of several steps, in which a prompt is made from an earlier answer.

import assert from "node:assert/strict";
import { chat, holdsAnswers, question } from "../exchanges.js";
import { several } from "../inputs/random.js";
import { amount, cjkSentences, noun, sentence } from "../inputs/words.js";
import { SITES } from "../timing.js";
import { following, inSameChat, newChat } from "./plain.js";
import { row } from "./rows.js";

const CONSENSUS = [row("A consensus: the first answers"), row("A consensus: the revisions")];
const CONVERSATION = [row("A conversation: the first speaker"), row("A conversation: the next speaker")];
const SUMMARY = [row("A summary: asking for it"), row("A summary: the new chat")];
const CORRECTION = [row("A JSON correction: the first answer"), row("A JSON correction: the second")];

const RECORD_BYTES = 200;
const SCHEMA = {
  type: "array",
  items: {
    type: "object",
    properties: { item: { type: "string" }, note: { type: "string" }, cost: { type: "number" } },
    required: ["item", "note", "cost"],
  },
};

/** A real reply lasts long enough for a tab to get ready for the next step, so this one does too. */
const opening = ({ shape, gapMs }, site = shape.site) => question({ ...shape, site, replyMs: gapMs });

/** A turn whose prompt gpt-tools writes. */
const quoting = (shape, carries) => ({ ...question(shape), carries });

export const consensus = {
  tool: "consensus",
  rows: CONSENSUS,
  usesBothSites: true,
  async play(round) {
    const firsts = SITES.map((site) => opening(round, site));
    const { prompt } = firsts[0];
    const revisions = SITES.map((site, own) => quoting({ ...round.shape, site }, [firsts[1 - own].answer]));
    const steps = [
      firsts.map((turn) => ({ ...turn, carries: [prompt] })),
      revisions.map((turn) => ({ ...turn, waitsFor: ["send_rests"] })),
    ];
    const check = holdsAnswers(steps.flat());
    await round.time({ tool: this.tool, args: { prompt, models: SITES }, steps, check }, ...CONSENSUS);
  },
};

/** Each site speaks first in every other call. */
export const conversation = {
  tool: "conversation",
  rows: CONVERSATION,
  usesBothSites: true,
  async play(round, models = SITES) {
    const first = opening(round, models[0]);
    const next = quoting({ ...round.shape, site: models[1] }, [first.prompt, first.answer]);
    const exchange = { tool: this.tool, args: { prompt: first.prompt, models }, check: holdsAnswers([first, next]) };
    await round.time({ ...exchange, steps: [[first], [next]] }, ...CONVERSATION);
    return [models[1], models[0]];
  },
};

/** Each call sums up the chat that the call before it began. */
export const summary = {
  tool: "summarize_conversation",
  rows: SUMMARY,
  begin: newChat,
  play(round, earlier) {
    const asked = following(earlier, { ...opening(round), carries: [] });
    const steps = [[asked], [quoting(round.shape, [asked.answer])]];
    const args = { continuation_id: earlier.id, keep_last_n: 1 };
    return round.time({ tool: this.tool, args, steps, check: holdsAnswers([asked]) }, ...SUMMARY);
  },
};

export const jsonCorrection = {
  tool: "chat",
  rows: CORRECTION,
  async play({ time, shape }) {
    const record = () => ({ item: noun(), note: `${sentence()} ${cjkSentences(1)}`, cost: amount() });
    const records = several(shape.answerBytes / RECORD_BYTES, record);
    const saying = (turn, value) => ({
      ...turn,
      reply: { ...turn.reply, text: `Here it is.\n\n\`\`\`json\n${JSON.stringify(value, null, 2)}\n\`\`\`` },
    });
    const unfit = saying(question(shape), [...records, { item: noun() }]);
    const corrected = inSameChat(saying(quoting(shape, []), records));
    // The answer comes first, and a note may follow it.
    const check = (text) => assert.deepEqual(JSON.parse(text.match(/^\[.*?^\]/ms)), records);
    await time({ ...chat(unfit, { json_schema: SCHEMA }), steps: [[unfit], [corrected]], check }, ...CORRECTION);
  },
};
