// What a visitor sees in place of the app: without a session, or at a bad address.

import { askAsGuest, sendBody } from "./chatgpt/requests.js";
import { build, escape, iconButton, textButton } from "./dom.js";
import { t } from "./words.js";

export function showLoginPage() {
  const google = textButton("Continue with Google", 'data-testid="login-with-google"');
  document.body.append(build(`<main>${google}<form><input type="email">${textButton("Continue")}</form></main>`));
}

export function showErrorPage() {
  document.body.append(build(`<main><h1>${t("Something went wrong.")}</h1>${textButton("Try again")}</main>`));
}

/** ChatGPT answers guests too. */
export function showGuestPage() {
  const slots = {};
  const markup = `<header>
      <a href="/auth/login" data-testid="login-button">${t("Log in")}</a>
      <a href="/auth/login?screen_hint=signup">${t("Sign up for free")}</a>
    </header>
    <main><ol slot="messages"></ol><form slot="form">
      <textarea slot="box" name="prompt" aria-label="${t("Ask ChatGPT")}"></textarea>${iconButton("Send", 'type="submit"')}
    </form></main>`;
  document.body.append(build(markup, slots));

  const say = (role, text) => {
    slots.messages.append(build(`<li data-message-role="${role}">${escape(text)}</li>`));
    return slots.messages.lastChild;
  };
  slots.form.addEventListener("submit", (event) => {
    event.preventDefault();
    const prompt = slots.box.value;
    if (!prompt.trim()) return;
    slots.box.value = "";
    say("user", prompt);
    const answer = say("assistant", "");
    askAsGuest(
      sendBody({ id: crypto.randomUUID(), prompt, attachments: [] }, {}),
      (text) => (answer.textContent = text),
    );
  });
}
