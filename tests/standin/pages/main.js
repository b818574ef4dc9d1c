// Starts whichever page the server asked for.

import "./presence.js";
import { App } from "./app.js";
import { ChatGptWire } from "./chatgpt/wire.js";
import { classic } from "./chatgpt/classic.js";
import { shell } from "./chatgpt/shell.js";
import { ClassicWire } from "./claude/classic-wire.js";
import { MergedWire } from "./claude/merged-wire.js";
import { claudeClassic, claudeMerged } from "./claude/skin.js";
import { config, setup } from "./config.js";
import { showErrorPage, showGuestPage, showLoginPage } from "./signed-out.js";
import { sleep } from "./streams.js";
import { UnknownWire } from "./unknown-wire.js";

const FRONTS = {
  shell: [shell, ChatGptWire],
  classic: [classic, ChatGptWire],
  claude_merged: [claudeMerged, MergedWire],
  claude_classic: [claudeClassic, ClassicWire],
};

if (config.page === "guest") showGuestPage();
if (config.page === "login") showLoginPage();
if (config.page === "error") showErrorPage();
if (config.page in FRONTS) {
  const [skin, Wire] = FRONTS[config.page];
  const app = new App(skin);
  const wire = setup.unknown_wire ? new UnknownWire(app) : new Wire(app);
  Promise.all([wire.connect(), sleep(setup.hydrate_ms)]).then(() => app.hydrate(wire));
}
