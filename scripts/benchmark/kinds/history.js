// The calls about chats that were had by hand: finding one, reading it and going on in it.

import assert from "node:assert/strict";
import { chat, lookup, question } from "../exchanges.js";
import { several, tag } from "../inputs/random.js";
import { SITES } from "../timing.js";
import { row } from "./rows.js";

const FINDING = row("A search of both accounts' chats");
const READING = row("Reading a chat by its link");
const GOING_ON = row("A follow-up by a chat's link");

const TURNS = 3;

async function chatByHand(site, title, turns) {
  const url = await site.addChat(title, turns);
  return { url, id: url.split("/").at(-1) };
}

export const accountSearch = {
  tool: "find_chats",
  rows: [FINDING],
  usesBothSites: true,
  async play({ rig, time, shape, size }) {
    const query = tag();
    const matches = SITES.flatMap((site) => several(size, () => chatByHand(rig[site], query, [question(shape)])));
    const ids = (await Promise.all(matches)).map(({ id }) => id);
    await time(lookup(this.tool, { query }, ...ids), FINDING);
  },
};

export const byLink = {
  tool: "check_status",
  rows: [READING, GOING_ON],
  async play({ rig, time, shape }) {
    const turns = several(TURNS, () => question(shape));
    const { url, id } = await chatByHand(rig[shape.site], tag(), turns);
    const words = turns.flatMap(({ prompt, answer }) => [prompt, answer]);
    await time(lookup(this.tool, { continuation_id: url, full_history: true }, ...words), READING);
    const checkSend = (send) => assert.equal(send.conversation_id, id, "It went to another chat.");
    await time(chat({ ...question(shape), checkSend }, { continuation_id: url }), GOING_ON);
  },
};
