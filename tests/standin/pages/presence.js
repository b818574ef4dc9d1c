// Lets the server count this page, hear what it saw, and send it on once a check or a sign-in is over.

import { config, setup } from "./config.js";

sessionStorage.tab ??= crypto.randomUUID();
const socket = new WebSocket(`ws://${location.host}/_standin/page/${sessionStorage.tab}`);
const opened = new Promise((resolve) => socket.addEventListener("open", resolve));

export function report(news) {
  opened.then(() => socket.send(news));
}

/** Tells of a time in which a caller could only wait. The causes are those of `record.rs`. */
export function reportDelay(cause, from_ms, until_ms = Date.now()) {
  report(JSON.stringify({ cause, from_ms, until_ms }));
}

socket.addEventListener("message", ({ data }) => {
  const now = JSON.parse(data);
  const passedCheck = config.page === "challenge" && !now.human_check;
  const signedIn = ["guest", "login"].includes(config.page) && now.session !== setup.session;
  if (passedCheck || signedIn) location.reload();
});

// A page also turns hidden as it closes, which does not count.
let leaving = false;
function watchVisibility() {
  if (document.hidden) setTimeout(() => leaving || report("hidden"), 250);
}
addEventListener("pagehide", () => {
  leaving = true;
  socket.close();
});
document.addEventListener("visibilitychange", watchVisibility);
if (document.hidden) report("hidden");
