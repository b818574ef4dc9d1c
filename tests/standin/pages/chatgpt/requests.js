// The body of a send, and the send of a guest.

import { config, setup } from "../config.js";
import { lines } from "../streams.js";
import { isImage } from "../uploads.js";

function attachment({ id, name, text, size = text.length, type = "text/plain" }) {
  return { id, name, size, mime_type: type };
}

function pointer({ id, size, width, height }) {
  return { content_type: "image_asset_pointer", asset_pointer: `sediment://${id}`, size_bytes: size, width, height };
}

export function sendBody(turn, { chatId, parentId, choice, workMode, project }) {
  const attachments = turn.attachments.map(attachment);
  const images = turn.attachments.filter(({ type }) => isImage(type)).map(pointer);
  const { model = "auto", effort } = choice?.onWire ?? {};
  const hints = turn.systemHints?.length ? turn.systemHints : undefined;
  const marksPill = setup.pill_offsets ?? config.page === "classic";
  const message = {
    id: turn.id,
    author: { role: "user" },
    create_time: Date.now() / 1000,
    content: { content_type: images.length ? "multimodal_text" : "text", parts: [...images, turn.prompt] },
    metadata: {
      attachments: attachments.length ? attachments : undefined,
      system_hints: hints,
      deep_research_version: hints && turn.research ? "standard" : undefined,
      serialization_metadata: marksPill ? { custom_symbol_offsets: turn.mention ? [turn.mention] : [] } : undefined,
    },
  };
  return {
    action: "next",
    messages: [message],
    conversation_id: chatId ?? undefined,
    parent_message_id: parentId ?? "client-created-root",
    model,
    thinking_effort: effort,
    history_and_training_disabled: config.temporary || undefined,
    conversation_mode: project ? { kind: "gizmo_interaction", gizmo_id: project.id } : { kind: "primary_assistant" },
    gizmo_id: config.page === "shell" ? project?.id : undefined,
    conversation_origin: workMode ? "tpp" : undefined,
    system_hints: hints,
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
