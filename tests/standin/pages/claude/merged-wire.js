// The merged app's wire: actions go up one by one, and a timeline that keeps reconnecting brings every change.

import { gzip, hintsOf, sleep } from "../streams.js";
import { t } from "../words.js";
import { saveSettings, upload } from "./account.js";
import { showRejection, textBlock, toolLabel } from "./common.js";
import { encode, frame, messages } from "./protobuf.js";

const RPC = "/claudeai-rpc/anthropic.bard.api.v1alpha.ConversationService";
const STOP_REASONS = { 1: "done", 2: "length", 3: "waiting", 4: "refused", 10: "stopped", 11: "failed" };
const [USER, INLINE, RUNNING, FAILED] = [1, 1, 2, 5];
const [NO_RESEARCH, ADVANCED_RESEARCH] = [0n, 2n];

const settingsUpdate = (effort, researchMode) => (effort || researchMode) && { 1: { 10: researchMode, 17: effort } };

function cardsOf(display) {
  const files = display?.child(27)?.children(1) ?? display?.children(11);
  return files?.map((file) => ({ kind: "file", title: file.text(3) }));
}

export class MergedWire {
  messages = new Map();
  groups = new Map();
  blocks = new Map();
  upload = upload;

  constructor(app) {
    this.app = app;
    this.chatId = app.chatId ?? crypto.randomUUID();
  }

  /** A saved chat's timeline opens once there is a page to draw it on. */
  connect() {
    if (!this.app.chatId) this.listen();
  }

  load() {
    this.listen({ existingOnly: true });
  }

  startNewChat() {
    this.chatId = crypto.randomUUID();
    this.listen();
  }

  /** Only a first send names a model, so a chat that exists hears of a change at once. */
  rememberChoice(changes) {
    saveSettings(changes);
    if (!this.messages.size) return;
    const action = changes.model ? { 27: { 1: { 2: changes.model } } } : { 9: settingsUpdate(changes.effort) };
    this.told = this.perform(action);
  }

  rememberResearch() {
    saveSettings({ researches: this.app.researches });
  }

  tellChatOfResearch() {
    this.told = this.perform({ 9: { 1: { 10: this.app.researches ? ADVANCED_RESEARCH : NO_RESEARCH } } });
  }

  async listen({ existingOnly } = {}) {
    const request = {
      method: "POST",
      headers: { "content-type": "application/connect+proto", "connect-accept-encoding": "gzip" },
      body: frame(encode({ 1: this.chatId, 6: existingOnly })),
    };
    for (;;) {
      const response = await fetch(`${RPC}/StreamTimeline`, request).catch(() => undefined);
      if (response?.ok) for await (const message of messages(response)) this.hear(message.child(1));
      if (this.app.chatId && !this.app.turns.length) return this.app.failToLoad(404);
      await sleep(response?.ok ? 10 : 1000);
    }
  }

  async perform(action) {
    const plain = encode({ 1: { 1: crypto.randomUUID(), 2: this.chatId }, ...action });
    const isLarge = plain.length > 200;
    const headers = { "content-type": "application/proto", ...(isLarge && { "content-encoding": "gzip" }) };
    return fetch(`${RPC}/PerformAction`, { method: "POST", headers, body: isLarge ? await gzip(plain) : plain });
  }

  prepare() {
    this.perform({ 15: {} });
  }

  stop() {
    this.perform({ 3: {} });
  }

  async send(turn) {
    const { app } = this;
    const [inline, uploaded] = [[], []];
    for (const { id, name, size, type, text } of turn.attachments) {
      if (id) uploaded.push({ 1: id, 2: name, 3: size, 4: type });
      else inline.push({ 1: name, 2: size, 3: type, 4: text });
    }
    const { model, effort } = app.sending.choice.onWire;
    const settings = settingsUpdate(effort, turn.research ? ADVANCED_RESEARCH : undefined);
    const choice = this.messages.size ? {} : { 7: { 2: model }, 8: settings, 9: app.project?.id };
    if (this.told) await this.told;
    const response = await this.perform({
      2: { 1: turn.id, 2: turn.replyId, 3: turn.prompt, 4: uploaded, ...choice, 15: inline },
    });
    if (!response.ok) return showRejection(app, turn, response);
    app.nameChat(this.chatId);
    app.update(turn, { hints: hintsOf(response) });
  }

  hear(event) {
    const [update, append, error, limit, ack] = [1, 2, 3, 4, 5].map((field) => event.child(field));
    if (update) this.upsert(update);
    if (append) this.blocks.get(append.text(1)).text += append.text(2);
    if (error) this.error = error.text(3);
    if (limit?.number(5)) this.app.showNotice(t("Now using credits"));
    for (const one of ack ? [ack] : (update?.children(20) ?? [])) this.acknowledge(one);
    if (update || append) this.show();
  }

  acknowledge(ack) {
    const failure = ack.child(3);
    const turn = this.app.turns.find(({ id }) => id === failure?.text(2));
    if (!turn) return;
    const wait = failure.child(1).child(5)?.number(1);
    this.app.update(turn, {
      state: "rejected",
      error: wait ? this.app.skin.limitNotice(wait) : failure.child(1).text(3),
    });
  }

  upsert(update) {
    this.status = update.child(2)?.number(3) ?? this.status;
    for (const message of update.children(3)) {
      const record = { role: message.number(3), stopReason: message.number(7), parent: message.text(11) };
      record.attachments = message.children(12).map((file) => ({ name: file.text(2), url: file.text(6) }));
      this.messages.set(message.text(1), record);
    }
    for (const group of update.children(4)) {
      this.groups.set(group.text(1), { owner: group.text(2), isInline: group.number(4) === INLINE });
    }
    for (const block of update.children(5)) {
      const citations = block
        .children(11)
        .map((one) => ({ title: one.text(2), url: one.text(3), end_index: one.number(5) }));
      const cards = cardsOf(block.child(13));
      this.blocks.set(block.text(1), { ...this.groups.get(block.text(2)), text: block.text(9), citations, cards });
    }
  }

  blocksOf(messageId) {
    return [...this.blocks.values()]
      .filter(({ owner }) => owner === messageId)
      .flatMap(({ isInline, text, citations, cards }) =>
        isInline ? textBlock(text, citations) : (cards ?? { kind: "status", label: toolLabel(text), summary: text }),
      );
  }

  show() {
    const { app } = this;
    for (const [id, { role, attachments }] of this.messages) {
      if (role !== USER) continue;
      const turn =
        app.turns.find((known) => known.id === id) ??
        Object.assign(app.addTurn(id, this.blocksOf(id)[0].text), { attachments });
      const [replyId, reply] = [...this.messages].find(([, { parent }]) => parent === id) ?? [];
      if (!reply || turn.state !== "running") continue;
      const unfinished = { [RUNNING]: "running", [FAILED]: "failed" }[this.status] ?? "lost";
      const state = STOP_REASONS[reply.stopReason] ?? unfinished;
      app.update(turn, {
        replyId,
        blocks: this.blocksOf(replyId),
        state,
        error: state === "failed" ? this.error : undefined,
      });
    }
  }
}
