// The body of a send, and the send of a guest.

import { config } from "../config.js";
import { lines } from "../streams.js";

export function sendBody(turn, { chatId, parentId, model, workMode }) {
  const attachments = turn.attachments.map(({ name, text }) => ({ name, size: text.length, mime_type: "text/plain" }));
  const message = {
    id: turn.id,
    author: { role: "user" },
    create_time: Date.now() / 1000,
    content: { content_type: "text", parts: [turn.prompt] },
    metadata: attachments.length ? { attachments } : {},
  };
  return {
    action: "next",
    messages: [message],
    conversation_id: chatId ?? undefined,
    parent_message_id: parentId ?? "client-created-root",
    model: model ?? "auto",
    history_and_training_disabled: config.temporary || undefined,
    conversation_mode: { kind: workMode ? "work" : "primary_assistant" },
    system_hints: [],
    supported_encodings: ["v1"],
  };
}

export async function askAsGuest(body, showText) {
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  let text = "";
  for await (const line of lines(await fetch("/unauth-mweb/conversation/updates", request))) {
    const { type, detail, markdown } = JSON.parse(line);
    if (detail?.canonicalPath) history.replaceState(null, "", detail.canonicalPath);
    if (type === "content") showText((text += markdown));
  }
}
