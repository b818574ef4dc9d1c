// A wire that no real site has: lines of JSON, each written backwards.

import { config, setup } from "./config.js";
import { hintsOf, lines } from "./streams.js";
import { isImage } from "./uploads.js";
import { t } from "./words.js";

const STATES = {
  finished: "done",
  refused: "refused",
  length_limited: "length",
  waits_for_user: "waiting",
  stopped: "stopped",
  stream_error: "failed",
};
const REJECTIONS = {
  chat_gone: "Conversation not found",
  too_large: "The message you submitted was too long, please edit it and resubmit.",
  unusual_activity: "Unusual activity has been detected from your device. Try again later.",
};

const backwards = (text) => [...text].reverse().join("");

export class UnknownWire {
  isClaude = config.page.startsWith("claude");

  constructor(app) {
    this.app = app;
  }

  connect() {}

  prepare() {}

  post(path, value) {
    return fetch(`/v9/${path}`, { method: "POST", body: backwards(JSON.stringify(value)) });
  }

  rememberChoice() {
    this.post("prefer", this.app.choice.onWire);
  }

  rememberSearch() {
    this.post("prefer", { web_search: this.app.searchesWeb, research: this.app.researches });
  }

  rememberResearch() {
    this.rememberSearch();
  }

  async upload(file, chip) {
    const response = await fetch(`/v9/stash/${encodeURIComponent(file.name)}`, { method: "POST", body: file });
    chip.id = JSON.parse(backwards(await response.text()));
    if (!chip.id) throw new Error("The upload failed.");
    if (isImage(file.type)) chip.url = URL.createObjectURL(file);
  }

  stop() {
    fetch(`/v9/hush/${this.app.chatId}`, { method: "POST" });
  }

  async load() {
    const turns = JSON.parse(backwards(await (await fetch(`/v9/recall/${this.app.chatId}`)).text()));
    if (!turns.length) this.app.failToLoad(404);
    for (const { id, prompt } of turns)
      await this.follow(this.app.addTurn(id, prompt), await fetch(`/v9/listen/${id}`));
  }

  async send(turn) {
    const { app } = this;
    const sent = {
      prompt: turn.prompt,
      attachments: turn.attachments.map(({ name }) => name),
      temporary: config.temporary,
      guest: setup.session !== "signed_in",
      work_mode: app.workMode && !this.isClaude,
      ...app.choice.onWire,
      uploads: turn.attachments.filter(({ id }) => id).map(({ id }) => ({ id })),
      web_search: app.searchesWeb || turn.systemHints.includes("search"),
      research: turn.research,
      project_id: app.project?.id,
      system_hints: turn.systemHints,
      conversation_id: app.chatId ?? "",
      message_id: turn.id,
    };
    await this.follow(turn, await this.post("talk", sent));
  }

  async follow(turn, response) {
    const { app } = this;
    turn.hints = hintsOf(response);
    let opening;
    for await (const line of lines(response)) {
      const { step, with: detail } = JSON.parse(backwards(line));
      if (step === "opening") {
        opening = detail;
        if (opening.rejection) return app.update(turn, { state: "rejected", error: this.explain(opening.rejection) });
        app.nameChat(opening.chat);
        app.update(turn, { replyId: opening.replyId, model: opening.model });
      } else {
        app.update(turn, await this.apply(turn, opening, step, detail));
      }
    }
    if (turn.state !== "running") return;
    app.update(turn, turn.hints.banner ? { state: "failed", error: t("Something went wrong.") } : { state: "lost" });
  }

  explain(rejection) {
    if (!rejection.usage_cap) return REJECTIONS[rejection] ?? t("Something went wrong.");
    if (!this.isClaude) return "You've reached the current usage cap for this model. Please try again later.";
    return this.app.skin.limitNotice(rejection.usage_cap.resets_in_s);
  }

  /** Adds a step to the turn's blocks, and gives any other change to the turn. */
  async apply({ blocks }, opening, step, detail) {
    if (step === "thinking") blocks.push({ kind: "status", label: "Thought for 2s" });
    if (step === "tool_call") blocks.push({ kind: "status", label: "Used a tool" });
    if (step === "files" && this.isClaude) blocks.push(...detail.map((title) => ({ kind: "file", title })));
    if (step === "preamble") blocks.push({ kind: this.isClaude ? "text" : "interim", id: "interim", text: detail });
    if (step === "preview" || step === "image") {
      if (step === "image") blocks.pop();
      const url = await this.app.skin.imageSource(`/v9/picture/${opening.files[detail][step === "image" ? 1 : 0]}`);
      blocks.push({ kind: "image", url, isFinal: step === "image" });
    }
    if (step === "text") {
      if (blocks.at(-1)?.kind !== "text") blocks.push({ kind: "text", id: opening.replyId, text: "", citations: [] });
      const block = blocks.at(-1);
      block.text += detail.text;
      if (detail.cites.length) {
        const sources = detail.cites.map((index) => this.tracked(opening.citations[index]));
        const pills = this.isClaude ? sources.map((source) => [source]) : [sources];
        for (const pill of pills) block.text += `{{cite:${block.citations.push(pill) - 1}}}`;
      }
    }
    if (step !== "end") return {};
    if (opening.other && !this.isClaude) blocks.push({ kind: "text", id: "other", text: opening.other });
    const state = detail === "waits_for_user" && !this.isClaude ? "done" : STATES[detail];
    return { state, error: state === "failed" ? t("Something went wrong.") : undefined };
  }

  tracked(source) {
    if (this.isClaude) return source;
    return {
      ...source,
      url: source.url.replace(/#|$/, `${source.url.includes("?") ? "&" : "?"}utm_source=chatgpt.com$&`),
    };
  }
}
