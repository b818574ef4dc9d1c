// Plain calls, and the calls that go on in a chat or start in a project.

import assert from "node:assert/strict";
import { chat, question } from "../exchanges.js";
import { PROJECT } from "../stage.js";
import { SITES } from "../timing.js";
import { PLAIN, PLAIN_LINE, row } from "./rows.js";

const ONE_LINE = row("A plain call of one line", PLAIN_LINE);
const USUAL = row("A plain call", PLAIN);
const IN_TURN = row("A plain call of one line, on the two sites in turn", PLAIN_LINE);
const FOLLOW_UP = row("A follow-up", { mostMs: 150, mostLoads: 0 });
const AFTER_FOLLOW_UP = row("A plain call after a follow-up", PLAIN);
const IN_PROJECT = row("A prompt in a project");

const oneLine = ({ site, replyMs }) => question({ site, replyMs });

const assertSameChat = (send, earlier) =>
  assert.equal(send.conversation_id, earlier.conversation_id, "It went to another chat.");

/** Makes `turn` go on in the chat of an earlier call. */
export const following = (earlier, turn) => ({
  ...turn,
  waitsFor: ["send_rests", ...(turn.waitsFor ?? [])],
  checkSend: (send) => assertSameChat(send, earlier.sends.at(-1)),
});

/** Makes `turn` go on in the chat of the turn that the same call sent to its site before it. */
export const inSameChat = (turn) => ({ ...turn, waitsFor: ["send_rests"], checkSend: assertSameChat });

export const newChat = ({ time, shape }) => time(chat(question(shape)));

export const plain = {
  tool: "chat",
  rows: [ONE_LINE, USUAL],
  async play({ time, shape }) {
    await time(chat(oneLine(shape)), ONE_LINE);
    await time(chat(question(shape)), USUAL);
  },
};

export const sitesInTurn = {
  tool: "chat",
  rows: [IN_TURN],
  usesBothSites: true,
  async begin({ time, shape }) {
    for (const site of SITES) await time(chat(question({ ...shape, site })));
  },
  async play({ time, shape }) {
    for (const site of SITES) await time(chat(oneLine({ ...shape, site })), IN_TURN);
  },
};

export const followUp = {
  tool: "chat",
  rows: [FOLLOW_UP, AFTER_FOLLOW_UP],
  begin: newChat,
  async play({ time, shape }, earlier) {
    await time(chat(following(earlier, question(shape)), { continuation_id: earlier.id }), FOLLOW_UP);
    const checkSend = (send) => assert.notEqual(send.conversation_id, earlier.sends[0].conversation_id);
    return time(chat({ ...question(shape), checkSend }), AFTER_FOLLOW_UP);
  },
};

export const inProject = {
  tool: "chat",
  rows: [IN_PROJECT],
  async play({ time, shape }) {
    const checkSend = (send) => assert.equal(send.project, PROJECT, "The chat is not in the project.");
    await time(chat({ ...question(shape), checkSend }, { project: PROJECT }), IN_PROJECT);
  },
};
