// Follows a classic Claude turn on its stream and, where that breaks, in the stored chat.

import { config } from "../config.js";
import { gzip, hintsOf, lines, OWN_REQUEST, sleep } from "../streams.js";
import { t } from "../words.js";
import { compassMode, saveSettings, upload } from "./account.js";
import { showRejection, STATES, textBlock, toolLabel } from "./common.js";

const POLL_MS = 300;
const ROOT = "00000000-0000-4000-8000-000000000000";

function blocksOf(content) {
  return content.flatMap(({ type, name, text, citations, content: results }) => {
    if (type === "text")
      return [
        textBlock(
          text,
          citations.filter((citation) => "end_index" in citation),
        ),
      ];
    if (type === "tool_result")
      return results.filter((result) => result.file_path).map(({ name }) => ({ kind: "file", title: name }));
    return [{ kind: "status", label: type === "thinking" ? "Thought for 2s" : toolLabel(name) }];
  });
}

function applyDelta(block, delta) {
  if (delta.type === "text_delta") block.text += delta.text;
  if (delta.type === "citation_start_delta") block.citations.push(delta.citation);
  if (delta.type === "citation_end_delta") {
    block.citations.findLast(({ uuid }) => uuid === delta.citation_uuid).end_index = [...block.text].length;
  }
}

export class ClassicWire {
  upload = upload;
  rememberChoice = saveSettings;

  constructor(app) {
    this.app = app;
    this.chatId = app.chatId ?? crypto.randomUUID();
  }

  async connect() {
    const organizations = await (await fetch("/api/organizations")).json();
    this.organization = organizations.find(({ capabilities }) => capabilities.includes("chat")).uuid;
    if (config.temporary) sessionStorage.incognito_temporary_conversation_uuid = JSON.stringify({ uuid: this.chatId });
  }

  get path() {
    return `/api/organizations/${this.organization}/chat_conversations/${this.chatId}`;
  }

  startNewChat() {
    this.chatId = crypto.randomUUID();
  }

  rememberSearch() {
    saveSettings({ searchesWeb: this.app.searchesWeb });
  }

  rememberResearch() {
    saveSettings({ researches: this.app.researches });
  }

  tellChatOfResearch() {
    const body = JSON.stringify({ settings: { compass_mode: compassMode(this.app.researches) } });
    const headers = { ...OWN_REQUEST, "content-type": "application/json" };
    this.told = fetch(this.path, { method: "PUT", headers, body });
  }

  prepare() {}

  stop(turn) {
    turn.isStopping = true;
    fetch(`${this.path}/stop_response`, { method: "POST" });
  }

  readStored() {
    return fetch(`${this.path}?tree=True&rendering_mode=messages&render_all_tools=true`, { headers: OWN_REQUEST });
  }

  async load() {
    const response = await this.readStored();
    if (!response.ok) return this.app.failToLoad(response.status);
    const messages = (await response.json()).chat_messages;
    for (const { uuid, content, attachments, files } of messages.filter(({ sender }) => sender === "human")) {
      const turn = this.app.addTurn(uuid, content[0].text);
      turn.attachments = [...attachments, ...files].map((file) => ({ name: file.file_name, url: file.preview_url }));
      if (!this.showStored(turn, messages)) await this.recover(turn);
    }
  }

  showStored(turn, messages) {
    const reply = messages.find((message) => message.parent_message_uuid === turn.id);
    if (!reply) return false;
    const unfinished = turn.hints.research ? "running" : turn.hints.banner ? "failed" : "lost";
    const state = STATES[reply.stop_reason] ?? unfinished;
    this.app.update(turn, { replyId: reply.uuid, blocks: blocksOf(reply.content), state });
    return state !== "running";
  }

  async recover(turn) {
    for (; ; await sleep(POLL_MS)) {
      const response = await this.readStored();
      if (!response.ok) return this.app.update(turn, { state: "lost" });
      if (this.showStored(turn, (await response.json()).chat_messages)) return;
    }
  }

  async send(turn) {
    const { app } = this;
    const { model, effort } = app.sending.choice.onWire;
    const inline = ({ name, size, type, text }) => ({
      file_name: name,
      file_size: size,
      file_type: type,
      extracted_content: text,
    });
    const creation = {
      name: "",
      model,
      is_temporary: config.temporary,
      compass_mode: compassMode(turn.research),
      project_uuid: app.project?.id,
    };
    const body = {
      prompt: turn.prompt,
      parent_message_uuid: app.turns.at(-2)?.replyId ?? ROOT,
      model,
      effort,
      timezone: "UTC",
      locale: document.documentElement.lang,
      tools: app.sending.searchesWeb ? [{ type: "web_search_v0", name: "web_search" }] : [],
      attachments: turn.attachments.filter(({ id }) => !id).map(inline),
      files: turn.attachments.flatMap(({ id }) => id ?? []),
      rendering_mode: "messages",
      turn_message_uuids: { human_message_uuid: turn.id, assistant_message_uuid: turn.replyId },
      create_conversation_params: app.chatId ? undefined : creation,
    };
    if (this.told) await this.told;
    const response = await fetch(`${this.path}/completion`, {
      method: "POST",
      headers: { "content-type": "application/json", "content-encoding": "gzip", accept: "text/event-stream" },
      body: await gzip(JSON.stringify(body)),
    });
    if (!response.ok) return showRejection(app, turn, response);
    turn.hints = hintsOf(response);
    app.nameChat(this.chatId);
    await this.follow(turn, response);
  }

  async follow(turn, response) {
    const { app } = this;
    const content = [];
    let reason;
    for await (const line of lines(response)) {
      if (!line.startsWith("data: ")) continue;
      const event = JSON.parse(line.slice(6));
      if (event.type === "content_block_start") content[event.index] = event.content_block;
      if (event.type === "content_block_delta") applyDelta(content[event.index], event.delta);
      if (event.type === "message_delta") reason = event.delta.stop_reason;
      if (event.message_limit?.overageInUse) app.showNotice(t("Now using credits"));
      if (event.type === "error") app.update(turn, { state: "failed", error: event.error.message });
      if (event.type === "message_stop") app.update(turn, { state: STATES[reason] });
      app.update(turn, { blocks: blocksOf(content) });
    }
    if (turn.state !== "running") await (await this.readStored()).arrayBuffer();
    else if (turn.isStopping) app.update(turn, { state: "stopped" });
    else await this.recover(turn);
  }
}
