// What Claude's two wires share.

import { t } from "../words.js";

export const STATES = {
  end_turn: "done",
  max_tokens: "length",
  tool_use: "waiting",
  refusal: "refused",
  user_canceled: "stopped",
  error: "failed",
};

const TOOL_LABELS = { launch_extended_search_task: "12 sources and counting", artifacts: "Research complete" };

export const toolLabel = (name) => TOOL_LABELS[name] ?? "Used a tool";

/** Puts a pill after each cited span. Offsets count code points. */
export function textBlock(text, citations) {
  if (!citations.length) return { kind: "text", text };
  const characters = [...text];
  citations.forEach(({ end_index }, index) => {
    const at = Math.max(end_index - 1, 0);
    characters[at] = `${characters[at] ?? ""}{{cite:${index}}}`;
  });
  return { kind: "text", text: characters.join(""), citations: citations.map((citation) => [citation]) };
}

export async function showRejection(app, turn, response) {
  if (response.headers.has("cf-mitigated")) return app.update(turn, { state: "rejected" });
  const body = await response.json();
  const { message, details } = body.error ?? body;
  if (details?.error_code === "account_session_invalid") return location.assign("/login");
  const error =
    response.status === 429 ? app.skin.limitNotice(JSON.parse(message).resetsAt - Date.now() / 1000) : t(message);
  app.update(turn, { state: "rejected", error });
}
