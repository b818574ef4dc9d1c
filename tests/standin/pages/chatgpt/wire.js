// Follows a ChatGPT turn: on its stream, a resumed stream, the socket, and at last the stored chat.

import { config, setup } from "../config.js";
import { hintsOf, lines, OWN_REQUEST, sleep } from "../streams.js";
import { isImage } from "../uploads.js";
import { t } from "../words.js";
import { blocksOf, DeltaReader, stateOf } from "./messages.js";
import { askAsGuest, sendBody } from "./requests.js";
import { AccountSocket } from "./socket.js";
import { upload } from "./upload.js";

const POLL_MS = 300;
const STREAMING = 3;

export class ChatGptWire {
  socket = new AccountSocket();
  /** What the socket has told of any chat since the last send. */
  updates = [];
  imageUrls = new Map();

  constructor(app) {
    this.app = app;
  }

  async connect() {
    const [session] = await Promise.all([fetch("/api/auth/session"), this.socket.open()]);
    this.token = (await session.json()).accessToken;
    await this.socket.subscribe("conversations", ({ type, payload }) => {
      if (type === "conversation-update") this.updates.push(payload);
    });
  }

  get headers() {
    return { ...OWN_REQUEST, authorization: `Bearer ${this.token}`, "content-type": "application/json" };
  }

  call(path, body, root = "/backend-api") {
    const { headers } = this;
    return fetch(root + path, body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers });
  }

  rememberChoice({ model, effort }) {
    const query = new URLSearchParams({ model_slug: model, ...(effort && { thinking_effort: effort }) });
    fetch(`/backend-api/settings/user_last_used_model_config?${query}`, { method: "PATCH", headers: this.headers });
  }

  upload(file, chip) {
    return upload(this, file, chip);
  }

  prepare(opening) {
    const { messages, ...rest } = sendBody({ id: crypto.randomUUID(), prompt: opening, attachments: [] }, this.app);
    this.call("/f/conversation/prepare", { ...rest, partial_query: messages[0] });
  }

  async stop(turn) {
    while (!this.app.chatId && turn.state === "running") await sleep(20);
    turn.isStopping = true;
    this.call("/stop_conversation", { conversation_id: this.app.chatId });
  }

  async send(turn) {
    const { app } = this;
    const body = sendBody(turn, { ...app.sending, parentId: app.turns.at(-2)?.replyId });
    const isGuest = setup.session === "guest_at_send";
    if (isGuest && config.page === "shell") {
      await askAsGuest(body, (text) => app.update(turn, { blocks: [{ kind: "text", id: turn.replyId, text }] }));
      return app.update(turn, { state: "done" });
    }
    this.updates = [];
    turn.messages = new Map();
    const response = await this.call("/f/conversation", body, isGuest ? "/backend-anon" : undefined);
    if (!response.ok) {
      const { detail } = await response.json();
      return app.update(turn, { state: "rejected", error: t(detail.message ?? detail) });
    }
    turn.hints = hintsOf(response);
    await this.follow(turn, response);
  }

  async load() {
    const response = await this.readStored();
    if (!response.ok) return this.app.failToLoad(response.status);
    const stored = await response.json();
    const groups = [];
    for (const message of stored.messages) {
      if (message.author.role === "user") groups.push([]);
      groups.at(-1).push(message);
    }
    for (const messages of groups) {
      const [{ id, content, metadata }] = messages;
      const attachments = metadata.attachments ?? [];
      for (const file of attachments) if (isImage(file.mime_type)) file.url = await this.imageUrl(file.id);
      const turn = Object.assign(this.app.addTurn(id, content.parts.at(-1)), { attachments });
      turn.messages = new Map(messages.map((message) => [message.id, message]));
      if (messages !== groups.at(-1) || stored.async_status !== STREAMING) await this.show(turn, stateOf(messages));
      else await this.show(turn).then(async () => this.follow(turn, await this.resume(0)));
    }
  }

  readStored() {
    return this.call(`/conversations/${this.app.chatId}?include_has_versions=true&num_turns=10`);
  }

  resume(offset) {
    return this.call("/f/conversation/resume", { conversation_id: this.app.chatId, offset });
  }

  async follow(turn, response) {
    let reader = new DeltaReader(turn.messages);
    const hear = (line) => {
      reader.line(line);
      if (reader.chatId) this.app.nameChat(reader.chatId);
      if (line.startsWith("data: ")) this.show(turn);
    };
    const drain = async (source) => {
      if (source.ok) for await (const line of lines(source)) hear(line);
    };

    await drain(response);
    const { handoff } = reader;
    if (handoff) {
      reader = new DeltaReader(turn.messages);
      if (handoff.type === "subscribe_ws_topic") await this.socket.followTurn(handoff.topic_id, hear);
      else await drain(await this.resume(0));
    }
    if (turn.isStopping && !reader.isComplete) return this.show(turn, "stopped");
    if (!reader.isComplete && !reader.error) await drain(await this.resume(reader.offset));

    if (reader.error) return this.show(turn, "failed", t(reader.error));
    if (!reader.isComplete) return this.recover(turn);
    if ([...turn.messages.values()].some(({ metadata }) => metadata.image_gen_async)) await this.awaitImages(turn);
    await this.show(turn, reader.isBlocked ? "refused" : stateOf([...turn.messages.values()]));
  }

  async awaitImages(turn) {
    this.app.update(turn, { awaitsImages: true });
    for (; ; await sleep(20)) {
      for (const { conversation_id, update_type, update_content } of this.updates.splice(0)) {
        if (conversation_id !== this.app.chatId) continue;
        if (update_type === "async-task-completed") return;
        for (const message of update_content.messages ?? [update_content.message])
          turn.messages.set(message.id, message);
        this.show(turn);
      }
    }
  }

  /** No stream has the rest, so the page waits for the server to finish and loads what it stored. */
  async recover(turn) {
    let status;
    for (;;) {
      ({ status } = await (await this.call(`/conversation/${this.app.chatId}/stream_status`)).json());
      if (status !== "IS_STREAMING") break;
      this.app.update(turn, { isInterrupted: true });
      await sleep(POLL_MS);
    }
    if (status === "FAILURE" && !turn.hints.banner) return this.show(turn, "lost");
    const response = status === "COMPLETE" && (await this.readStored());
    if (!response.ok) return this.show(turn, "failed", t("Something went wrong."));
    const { messages } = await response.json();
    const own = messages.slice(messages.findIndex(({ id }) => id === turn.id));
    turn.messages = new Map(own.map((message) => [message.id, message]));
    await this.show(turn, stateOf(own));
  }

  /** Calls take turns, so that a slow image never puts an older picture of the turn over a newer one. */
  show(turn, state = "running", error = undefined) {
    const messages = [...turn.messages.values()];
    const blocks = blocksOf(messages);
    const replyId = blocks.find((block) => block.kind === "text")?.id ?? turn.replyId;
    const model = messages.at(-1)?.metadata.model_slug;
    const showNow = async () => {
      for (const block of blocks) if (block.file) block.url = await this.imageUrl(block.file);
      this.app.update(turn, { blocks, replyId, model, state, error });
    };
    return (this.shown = Promise.resolve(this.shown).then(showNow));
  }

  async imageUrl(file) {
    if (!this.imageUrls.has(file)) {
      const { download_url } = await (await this.call(`/files/download/${file}`)).json();
      this.imageUrls.set(file, await this.app.skin.imageSource(download_url));
    }
    return this.imageUrls.get(file);
  }
}
