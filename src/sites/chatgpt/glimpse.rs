//! What the newest message of a running turn says that the model is doing.

use super::markers::References;
use super::{messages, tagged};
use crate::base::pattern;
use crate::sites::glimpse::tail;
use crate::sites::parts::Part;
use crate::sites::{Activity, Glimpse, items, text};
use regex::Regex;
use serde_json::Value;
use std::sync::LazyLock;

/// Markers and tags take up much of a text, so more is read than is shown.
const BYTES_READ: usize = 8_000;

pub fn of(turn: &[&Value]) -> Option<Glimpse> {
    if turn.iter().any(|message| messages::starts_background_task(message)) {
        return Some(Glimpse::new(Activity::Drawing, ""));
    }
    turn.iter().rev().find_map(|message| of_message(message))
}

fn of_message(message: &Value) -> Option<Glimpse> {
    let tool = match text(&message["author"]["role"]) {
        "tool" => Some(&message["author"]["name"]),
        "assistant" => messages::is_tool_call(message).then(|| &message["recipient"]),
        _ => return None,
    };
    let doing = |activity| Some(Glimpse::new(activity, ""));
    match (tool, text(&message["content"]["content_type"])) {
        _ if messages::image_parts(message).next().is_some() => doing(Activity::Drawing),
        (Some(tool), _) if messages::is_search(tool) => doing(Activity::Searching),
        (Some(_), _) => doing(Activity::UsingTool),
        (None, "thoughts") => {
            let summary = items(&message["content"]["thoughts"]).next_back().map(|thought| text(&thought["summary"]));
            Some(Glimpse::new(Activity::Thinking, summary.unwrap_or_default()))
        }
        (None, "text" | "multimodal_text") if !messages::is_hidden(message) => {
            let activity = if messages::is_answer(message) { Activity::Writing } else { Activity::Thinking };
            Some(Glimpse::new(activity, &latest_words(message)))
        }
        _ => None,
    }
}

fn latest_words(message: &Value) -> String {
    // A marker or a tag that either end of the text has cut in two.
    static HALVES: LazyLock<Regex> = LazyLock::new(|| {
        pattern("^[^\u{e200}\u{e201}]*\u{e201}|\u{e200}[^\u{e200}\u{e201}]*$|</?(?:[A-Za-z][^<>\n]*)?$")
    });
    let written = items(&message["content"]["parts"]).filter_map(Value::as_str).next_back().unwrap_or_default();
    let whole = HALVES.replace_all(tail(written, BYTES_READ), "");
    let parts = tagged::parts(&whole, &[message], &References::new(&[], &[])).unwrap_or_default();
    let words = parts.iter().map(|part| match part {
        Part::Text(words) => words,
        Part::Break => " ",
        _ => "",
    });
    words.collect()
}
