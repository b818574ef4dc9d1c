// Reads delta encoding v1 into messages, and messages into the blocks that a skin draws.

const MARKER = /\ue200cite((?:\ue202[^\ue201\ue202]*)*)(\ue201|$)|\ue200[^\ue201]*$/g;

export class DeltaReader {
  documents = [];
  repeated = {};
  /** Where a resumed stream goes on. */
  offset = 0;

  constructor(messages) {
    this.messages = messages;
  }

  line(line) {
    if (!line.startsWith("data: ")) return;
    this.offset += 1;
    if (line === "data: [DONE]") return;
    const event = JSON.parse(line.slice(6));
    this.chatId ??= event.conversation_id;
    if (event.error) this.error = event.error;
    if (event.type === "stream_handoff") this.handoff = event.options[0];
    if (event.type === "moderation") this.isBlocked = event.moderation_response.blocked;
    if (event.type === "message_stream_complete") this.isComplete = true;
    if (event.v === undefined) return;

    const { c, p, o, v } = Object.assign(this.repeated, event);
    if (o === "add") this.documents[c] = v;
    else for (const change of o === "patch" ? v : [{ p, o, v }]) apply(this.documents[c], change);
    this.messages.set(this.documents[c].message.id, this.documents[c].message);
  }
}

function apply(document, { p, o, v }) {
  const keys = p.split("/").slice(1);
  const key = keys.pop();
  const parent = keys.reduce((node, step) => node[step], document);
  if (o === "replace") parent[key] = v;
  else if (parent[key].concat) parent[key] = parent[key].concat(v);
  else Object.assign(parent[key], v);
}

function textBlock({ id, channel, content, metadata }) {
  const dil = metadata.model_dil_v2;
  const isTagged = dil && content.parts[0].startsWith("{@body");
  const groups = isTagged
    ? Object.values(dil.appData.opGenui.componentResults).map((result) => result.state.items)
    : (metadata.content_references ?? []).flatMap(({ items }) =>
        items ? [[items[0], ...items[0].supporting_websites]] : [],
      );
  let count = 0;
  const text = (isTagged ? dil.fallbackMarkdown : content.parts[0]).replace(MARKER, (...match) =>
    match[2] && groups[count] ? `{{cite:${count++}}}` : "",
  );
  return { kind: channel === "commentary" ? "interim" : "text", id, text, citations: groups };
}

export function blocksOf(messages) {
  return messages.flatMap((message) => {
    const { author, content, metadata, recipient } = message;
    if (metadata.is_visually_hidden_from_conversation || author.role === "user") return [];
    const plan = metadata.chatgpt_sdk?.tool_response_metadata?.venus_plan;
    if (plan) return [{ kind: "widget", plan }];
    if (content.content_type === "multimodal_text") {
      const file = content.parts[0].asset_pointer.split("//")[1];
      return [{ kind: "image", file, isFinal: message.status === "finished_successfully" }];
    }
    if (content.content_type === "reasoning_recap") {
      const isInsideAnswer = messages.some(({ metadata }) => metadata.is_merged_message);
      return isInsideAnswer ? [] : [{ kind: "status", label: "Thought for 2s" }];
    }
    if (recipient !== "all") return recipient.startsWith("t2uay3k") ? [] : [{ kind: "status", label: "Used a tool" }];
    return author.role === "assistant" && content.content_type === "text" ? [textBlock(message)] : [];
  });
}

/** How a turn that no longer runs has ended, as far as its messages tell. */
export function stateOf(messages) {
  const reason = messages.findLast(({ metadata }) => metadata.finish_details)?.metadata.finish_details.type;
  const isImageLast = blocksOf(messages).at(-1)?.isFinal;
  return { stop: "done", interrupted: "stopped", max_tokens: "length" }[reason] ?? (isImageLast ? "done" : "lost");
}
