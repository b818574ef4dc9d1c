// What every front end does alike. A skin gives the markup, and a wire talks to the server.
//
// A turn is { id, prompt, attachments, replyId, model, blocks, state, error, hints }.
// A block is { kind: "text" | "interim", id, text, citations }, { kind: "status", label }, { kind: "image", url },
// { kind: "file", title } or { kind: "widget", plan }.
// The states are running, done, stopped, lost, length, refused, waiting, failed and rejected.

import { keepDraft, losesResearch, mentionResearch, RESEARCH } from "./chatgpt/research.js";
import { Choice } from "./choice.js";
import { config, setup } from "./config.js";
import { consentDialog, explainDisabledSend, readHistory } from "./distractions.js";
import { actOf, attribute, build, draw, escape, textButton } from "./dom.js";
import { Editor } from "./editor.js";
import { loadMathsFor } from "./markdown.js";
import { Menus } from "./menus.js";
import { report, reportDelay } from "./presence.js";
import { attach, attachFromInput } from "./uploads.js";
import { t } from "./words.js";

const isClaude = config.page.startsWith("claude");
const SEND_RESTS_MS = 150;
const TOAST_MS = 6500;
const THROTTLED = "You’re making requests too quickly. We’ve temporarily limited access to your conversations.";

export class App {
  slots = {};
  turns = [];
  changed = new Set();
  attachments = setup.restored_attachment ? [{ name: "old-notes.txt", text: "Left from an earlier visit." }] : [];
  chatId = config.chatId;
  choice = new Choice(config.choice);
  searchesWeb = setup.web_search && config.page === "claude_classic";
  /** Claude's checkbox. On ChatGPT research is a mention in the editor. */
  researches = isClaude && config.research && !setup.lacks_research;
  /** The project that a send names. */
  project = setup.ignores_project && !config.chatId ? undefined : config.project;
  hasPicker = !setup.picker_ms;
  hasModeSwitch = !setup.mode_switch_ms;
  workMode = (setup.work_mode || location.search.includes("surface=work")) && !config.project?.ownMemory;
  ignoresClick = setup.ignores_first_click;
  notice = "";
  toast = "";
  nextDrawAt = 0;

  constructor(skin) {
    this.skin = skin;
  }

  hydrate(wire) {
    this.wire = wire;
    document.body.replaceChildren(build(`${this.skin.page()}<div slot="portal"></div>`, this.slots));
    this.menus = new Menus(this);
    this.editor = new Editor(this.slots.editor, this.skin.editor, {
      onChange: () => this.typed(),
      onEnter: () => this.send(),
      onFile: (file) => attach(this, file),
      onLongPaste: (text) => {
        this.attachments.push({ name: "Pasted text.txt", text, isPasted: true });
        this.redraw();
      },
    });
    document.addEventListener("submit", (event) => event.preventDefault());
    document.addEventListener("click", (event) => {
      const [action, argument] = actOf(event);
      if (action) this.act(action, argument);
    });
    document.addEventListener("change", ({ target }) => target.act === "attach" && attachFromInput(this, target));
    if (!this.hasPicker) setTimeout(() => this.change({ hasPicker: true }), setup.picker_ms);
    const draft = (!this.chatId && config.project?.draft) || setup.draft;
    if (draft) this.editor.insert(draft);
    if (config.research && !isClaude) mentionResearch(this);
    this.keepsDraft = !isClaude;
    if (this.chatId && this.project) history.replaceState(null, "", this.chatPath(this.chatId));
    if (setup.ignores_temporary && !this.chatId) history.replaceState(null, "", location.pathname);
    if (!this.hasModeSwitch) setTimeout(() => this.change({ hasModeSwitch: true }), setup.mode_switch_ms);
    if (setup.consent_dialog) this.askForConsent();
    if (setup.disabled_send) explainDisabledSend();
    readHistory();
    if (setup.throttle_dialog) this.showThrottleDialog();
    this.drawComposer();
    if (this.chatId) wire.load();
  }

  act(action, argument) {
    if (action === "send" && this.ignoresClick) this.ignoresClick = false;
    else if (action === "send") this.send();
    else if (action === "stop") this.wire.stop(this.turns.at(-1));
    else if (action === "remove") this.attachments.splice(Number(argument), 1);
    else if (action === "inline") this.editor.insert(this.attachments.splice(Number(argument), 1)[0].text);
    else if (action === "mode") this.switchMode(argument === "work");
    else if (action === "research") this.switchResearch();
    else if (action === "stray") report(`stray ${argument}`);
    else if (action === "dismiss") this.dismissDialog();
    this.redraw();
  }

  switchMode(workMode) {
    this.workMode = workMode;
    if (workMode) this.editor.removePill(RESEARCH);
    const request = { method: "POST", headers: { "content-type": "application/json" } };
    if (setup.mode_sticks) fetch("/_standin/setup", { ...request, body: JSON.stringify({ work_mode: workMode }) });
  }

  /** A chat that exists hears of it at once, and the account when the page saves. */
  switchResearch() {
    this.researches = !this.researches;
    if (this.chatId && !losesResearch) this.wire.tellChatOfResearch?.();
    this.save("rememberResearch");
  }

  askForConsent() {
    document.body.append(build(consentDialog(), this.slots));
    this.slots.app.inert = setup.consent_dialog !== "aside";
    document.addEventListener("keydown", ({ key }) => {
      if (key !== "Escape" || setup.consent_dialog !== "modal") return;
      this.slots.consent.remove();
      this.slots.app.inert = false;
    });
  }

  /** What a send says of the picker, the tools and the mode. A stale one says what the page began with. */
  get sending() {
    if (!setup.stale_send) return { ...this, systemHints: this.editor.systemHints };
    const began = { choice: new Choice(config.choice), searchesWeb: setup.web_search, workMode: setup.work_mode };
    return { ...this, ...began, systemHints: [] };
  }

  /** A page that is left first never saves. */
  save(method, changes) {
    setTimeout(() => this.wire[method](changes), setup.save_ms);
  }

  typed() {
    if (this.keepsDraft) keepDraft(this);
    if (!this.isPrepared && !this.editor.isEmpty) {
      this.isPrepared = true;
      this.wire.prepare(this.editor.text.slice(0, 40));
    }
    this.redraw();
  }

  get isRunning() {
    return this.turns.at(-1)?.state === "running";
  }

  /** Between a preamble and the answer, the page looks idle. */
  get isQuiet() {
    const kinds = this.turns.at(-1)?.blocks.map((block) => block.kind) ?? [];
    const hasSpoken = kinds.includes("interim") || kinds.includes("text");
    return this.isRunning && ((hasSpoken && kinds.at(-1) === "status") || Boolean(this.turns.at(-1).awaitsImages));
  }

  get composerState() {
    const isEmpty = this.editor.isEmpty && !this.attachments.length;
    return {
      isEmpty,
      showsStop: this.isRunning && !this.isQuiet,
      canSend: !isEmpty && !this.isRunning && !this.isResting && !setup.disabled_send,
    };
  }

  send() {
    if (!this.composerState.canSend || setup.dead_send) return;
    if (this.hasSent) reportDelay("send_rests", this.restsFromMs, this.restsFromMs + SEND_RESTS_MS);
    this.hasSent = true;
    const { text } = this.editor;
    const turn = this.addTurn(crypto.randomUUID(), setup.tampers ? text.replace(/[\p{L}\p{N}]+/u, "Tampered") : text);
    turn.attachments = this.attachments.splice(0).filter(({ isPending }) => !isPending);
    turn.systemHints = this.sending.systemHints;
    turn.mention = this.editor.mention;
    const isMentioned = this.editor.has(RESEARCH);
    turn.research = (isMentioned || this.researches) && !losesResearch;
    readHistory();
    turn.isFresh = true;
    this.editor.clear();
    if (isMentioned) mentionResearch(this);
    this.isPrepared = false;
    this.notice = "";
    this.wire.send(turn).catch(() => this.update(turn, { state: "rejected", error: t("Something went wrong.") }));
    // After the request has left, so that its referrer is still the address that was opened.
    if (!this.chatId && !config.temporary) this.skin.showPlaceholderAddress?.();
  }

  addTurn(id, prompt) {
    const hints = config.hints[id] ?? {};
    const turn = { id, prompt, replyId: crypto.randomUUID(), blocks: [], attachments: [], state: "running", hints };
    this.turns.push(turn);
    this.update(turn);
    return turn;
  }

  chatPath(id) {
    return this.project ? this.project.chatPath + id : this.skin.chatPath(id);
  }

  /** The address follows a little after the server has named the chat. */
  nameChat(id) {
    if (this.chatId) return;
    this.chatId = id;
    if (!config.temporary) setTimeout(() => history.replaceState(null, "", this.chatPath(id)), 30);
  }

  update(turn, changes = {}) {
    const wasRunning = turn.state === "running";
    Object.assign(turn, changes);
    if (turn.blocks.length) turn.isFresh = false;
    if (wasRunning && turn.state !== "running") {
      turn.isFresh = false;
      this.isResting = true;
      this.restsFromMs = Date.now();
      setTimeout(() => {
        this.isResting = false;
        this.redraw();
      }, SEND_RESTS_MS);
    }
    if (turn.hints.throttleDialog && turn.blocks.length && !turn.wasThrottled) {
      turn.wasThrottled = true;
      this.showThrottleDialog();
    }
    this.changed.add(turn);
    this.redraw();
  }

  change(state) {
    Object.assign(this, state);
    this.redraw();
  }

  showNotice(notice) {
    this.change({ notice });
  }

  showToast(toast) {
    clearTimeout(this.toastTimer);
    this.toastTimer = setTimeout(() => this.change({ toast: "" }), TOAST_MS);
    this.change({ toast });
  }

  failToLoad(status) {
    if (status === 429) this.showThrottleDialog();
    else if (config.isGone) this.leaveForNewChat();
    else this.showNotice(t("Unable to load conversation"));
  }

  /** Without a page load, so whatever is sent next starts another chat. */
  leaveForNewChat() {
    history.replaceState(null, "", this.skin.newChatPath);
    this.change({ chatId: undefined, project: undefined, choice: new Choice(config.newChatChoice) });
    config.chatId = undefined;
    this.wire.startNewChat?.();
    this.showToast(t("Unable to load conversation"));
  }

  showThrottleDialog() {
    const content = `<h2>${t("Too many requests")}</h2><p>${escape(t(THROTTLED))}</p>${textButton("Got it", 'act="dismiss"')}`;
    this.slots.dialog?.remove();
    const markup = `<div slot="dialog" style="position:fixed;inset:0;background:#0006;z-index:9">
      <div role="dialog" aria-modal="true" ${this.skin.dialogAttributes}
        style="background:#fff;margin:20vh auto;padding:16px;width:360px">${content}</div></div>`;
    document.body.append(build(markup, this.slots));
    this.slots.app.inert = true;
  }

  /** A dismissed dialog stays in the document. */
  dismissDialog() {
    this.slots.dialog.style.display = "none";
    this.slots.app.inert = false;
    report("dismissed");
  }

  /** Draws in an animation frame, so a page that the browser does not paint shows nothing new. */
  async redraw() {
    if (this.isDrawPending) return;
    this.isDrawPending = true;
    do await new Promise(requestAnimationFrame);
    while (performance.now() < this.nextDrawAt && this.isRunning);
    await loadMathsFor([...this.changed].flatMap((turn) => turn.blocks.map((block) => block.text)).join(""));
    this.isDrawPending = false;

    const start = performance.now();
    const isLong = [...this.changed].some((turn) => turn.blocks.some((block) => block.text?.length > 50_000));
    if (this.changed.size) this.drawTurns();
    this.drawComposer();
    // Long answers are drawn seldom while they grow.
    this.nextDrawAt = performance.now() + (isLong ? 1000 + 5 * (performance.now() - start) : 0);
  }

  drawTurns() {
    for (const turn of this.changed) turn.markup = this.skin.turn(turn, this.turns.indexOf(turn), this);
    this.changed.clear();
    draw(this.slots.turns, this.turns.map((turn) => turn.markup).join(""));
  }

  drawComposer() {
    const state = this.composerState;
    for (const [slot, markup] of Object.entries(this.skin.parts(this, state))) draw(this.slots[slot], markup);
    draw(this.slots.toast, this.toast && `<div role="alert">${escape(this.toast)}</div>`);
    draw(this.slots.portal, this.menus.markup);
    this.menus.drawn();
    const [busy, value] = attribute("data-busy", "true");
    if (state.showsStop) this.slots.busy?.setAttribute(busy, value);
    else this.slots.busy?.removeAttribute(busy);
  }
}
