//! What one message is, and where a turn's messages are in a stored chat.

use crate::sites::{TurnIds, branch, filled, items, text};
use serde_json::Value;

pub struct TurnMessages<'a> {
    pub messages: &'a [&'a Value],
    /// The chat before our prompt, where that is known. It has the canvases that the turn may edit.
    pub earlier: &'a [&'a Value],
    pub chat: &'a str,
}

/// The model has ended the turn, in words that we can read or not.
pub fn is_closed(turn: &[&Value]) -> bool {
    turn.iter()
        .any(|message| message["author"]["role"] == "assistant" && message["end_turn"] == true && !is_hidden(message))
}

pub fn starts_background_task(message: &Value) -> bool {
    message["metadata"]["image_gen_async"] == true || message["metadata"]["image_gen_task_id"].is_string()
}

pub fn reached_length_limit(message: &Value) -> bool {
    matches!(text(&message["metadata"]["finish_details"]["type"]), "max_tokens" | "length")
}

/// Whether it is the model's or a tool's, and is not set aside as a step on the way.
pub fn is_shown(message: &Value) -> bool {
    let flags = ["is_message_fragment", "is_thinking_preamble_message"];
    let is_tool = message["author"]["role"] == "tool";
    (is_tool || (message["author"]["role"] == "assistant" && message["channel"] != "commentary"))
        && message["channel"] != "analysis"
        && !is_tool_call(message)
        && !is_hidden(message)
        && flags.iter().all(|flag| message["metadata"][flag] != true)
}

pub fn is_hidden(message: &Value) -> bool {
    message["metadata"]["is_visually_hidden_from_conversation"] == true
}

pub fn is_tool_call(message: &Value) -> bool {
    message["author"]["role"] == "assistant" && message["recipient"].as_str().is_some_and(|name| name != "all")
}

pub fn is_prompt(message: &Value) -> bool {
    message["author"]["role"] == "user" && !is_hidden(message)
}

pub fn is_search(tool: &Value) -> bool {
    tool.as_str().is_some_and(|name| name == "web" || name.starts_with("web.") || name == "browser")
}

/// Uploads look the same, and so do the pages and files that a tool shows to the model.
pub fn image_parts(message: &Value) -> impl Iterator<Item = &Value> {
    let tool = message["author"]["name"].as_str().and_then(|name| name.split('.').next());
    let only_looks = matches!(tool, Some("web" | "browser" | "computer" | "container" | "file_search"));
    let is_made = message["author"]["role"] != "user" && !only_looks;
    items(&message["content"]["parts"]).filter(move |part| is_made && part["content_type"] == "image_asset_pointer")
}

pub fn is_answer(message: &Value) -> bool {
    message["author"]["role"] == "assistant"
        && is_shown(message)
        && message["channel"].as_str().is_none_or(|channel| channel == "final")
        && matches!(text(&message["content"]["content_type"]), "text" | "multimodal_text")
}

/// True also when too little of it is left to tell.
pub fn may_answer(message: &Value) -> bool {
    let writes_canvas = text(&message["recipient"]).starts_with("canmore.");
    !message["author"]["role"].is_string()
        || is_answer(message)
        || writes_canvas
        || image_parts(message).next().is_some()
}

/// The prompt's echo and the hidden messages that come before any work.
pub fn is_preliminary(message: &Value) -> bool {
    matches!(message["author"]["role"].as_str(), Some("user" | "system"))
}

pub fn text_parts(message: &Value) -> String {
    items(&message["content"]["parts"]).filter_map(Value::as_str).collect::<Vec<_>>().join("\n\n")
}

/// The text in any of its forms, which include what was said aloud.
pub fn text_of(message: &Value) -> String {
    let content = &message["content"];
    let spoken = |part: &'_ Value| part["content_type"] == "audio_transcription";
    let parts = items(&content["parts"]).map(|part| if spoken(part) { &part["text"] } else { part });
    parts.chain([&content["text"]]).filter_map(Value::as_str).collect::<Vec<_>>().join("\n\n")
}

pub fn ids_in(event: &Value) -> TurnIds {
    let prompt = [&event["input_message"], &event["message"]].into_iter().find(|message| is_prompt(message));
    TurnIds { chat: filled(&event["conversation_id"]), prompt: prompt.and_then(|m| filled(&m["id"])), answer: None }
}

/// The messages that a stored conversation shows, in either of its forms.
pub fn shown_branch(document: &Value) -> Vec<&Value> {
    match document["mapping"].as_object() {
        Some(nodes) => {
            branch(&document["current_node"], |id| nodes.get(id).map(|node| (&node["message"], &node["parent"])))
        }
        None => items(&document["messages"]).map(|entry| entry.get("message").unwrap_or(entry)).collect(),
    }
}

/// The messages before our prompt, and those that answer it.
pub fn stored_turn<'a>(document: &'a Value, prompt: Option<&str>, is_last: bool) -> Option<[Vec<&'a Value>; 2]> {
    let mut messages = shown_branch(document);
    let start = match prompt {
        Some(id) => messages.iter().position(|message| message["id"] == id)?,
        None => messages.iter().rposition(|message| is_prompt(message)).filter(|_| is_last)?,
    };
    let turn = messages.split_off(start + 1).into_iter().take_while(|message| !is_prompt(message)).collect();
    Some([messages, turn])
}
