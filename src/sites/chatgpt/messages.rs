//! Which of a turn's messages are the answer, and whether it is finished.

use super::{errors, markers};
use crate::base::failure::{Code, Failure};
use crate::sites::profile::quoted;
use crate::sites::{Answer, Asset, Reading, TWO_ANSWERS, TurnIds, branch, encoded, filled, image_cap, items};
use regex::Regex;
use serde_json::Value;
use std::sync::LazyLock;

/// Images can be drawn by a task that outlives the stream.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Background {
    #[default]
    Unknown,
    Completed,
}

/// Reads the messages of a turn whose stream has ended.
pub fn read(turn: &[&Value], background: Background, chat: Option<&str>) -> Reading {
    let mut texts: Vec<_> = turn.iter().copied().filter(|message| is_answer(message)).collect();
    let first_choice = first_choice(&texts, turn);
    texts.truncate(first_choice.map_or(usize::MAX, |at| at + 1));
    if let Some(reading) = texts.last().and_then(|last| unfinished(last)) {
        return reading;
    }
    if texts.iter().any(|message| has_words(message) && unfinished(message).is_some()) {
        return Reading::Ended;
    }
    let mut answer = describe(turn, texts.last().copied());
    for message in &texts {
        let Some(text) = markers::render(message, turn, &mut answer.warnings) else { return Reading::Ended };
        answer.files.extend(chat.into_iter().flat_map(|chat| made_files(chat, message, &text.text)));
        answer.markdown.push_block(text.trimmed());
    }
    answer.warnings.extend(first_choice.map(|_| TWO_ANSWERS.to_owned()));

    let is_closed = texts.last().is_some_and(|last| last["end_turn"] == true);
    let has_previews =
        turn.iter().any(|message| image_parts(message).next().is_some() && message["status"] == "in_progress");
    let draws_in_background = turn.iter().any(|message| starts_background_task(message));
    let may_draw_more = draws_in_background && background != Background::Completed;
    let is_preamble = |message: &&Value| message["end_turn"] != true && message["channel"] != "final";
    let has_only_preamble = texts.iter().copied().rfind(|text| has_words(text)).as_ref().is_some_and(is_preamble);
    let has_text = !answer.markdown.text.trim().is_empty() && !has_only_preamble;
    let awaits_tool = !is_closed && turn.last().is_some_and(|last| is_tool_call(last));
    match (answer.images.is_empty(), may_draw_more) {
        (_, true) if has_previews => Reading::Drawing,
        (true, true) if !answer.tool_was_capped => Reading::Drawing,
        (false, _) if has_previews => Reading::Cut,
        (false, false) if awaits_tool => Reading::Cut,
        (false, true) => Reading::Likely(answer),
        (false, false) => Reading::Finished(answer),
        (true, _) if is_closed && has_text => Reading::Finished(answer),
        (true, _) => match turn.iter().rfind(|message| message["content"]["content_type"] == "system_error") {
            Some(error) => Reading::Failed(tool_failure(error, answer.tool_was_capped)),
            None if is_closed && has_only_preamble => {
                Reading::Failed(Code::Incomplete.because("The turn ended after its opening words, with no answer."))
            }
            None if is_closed || !turn.iter().any(|message| is_understood_work(message)) => Reading::Ended,
            None => Reading::Cut,
        },
    }
}

/// Where the first of two rival answers ends. A message that another one follows on from has no rival.
fn first_choice(texts: &[&Value], turn: &[&Value]) -> Option<usize> {
    let closes = |message: &&Value| message["end_turn"] == true && has_words(message);
    let first = texts.iter().position(closes)?;
    let id = &texts[first]["id"];
    let is_followed = id.is_string() && turn.iter().any(|message| message["metadata"]["parent_id"] == *id);
    (!is_followed && texts[first + 1..].iter().any(closes)).then_some(first)
}

/// The model has ended the turn, in words that we can read or not.
pub fn is_closed(turn: &[&Value]) -> bool {
    turn.iter()
        .any(|message| message["author"]["role"] == "assistant" && message["end_turn"] == true && !is_hidden(message))
}

pub fn starts_background_task(message: &Value) -> bool {
    message["metadata"]["image_gen_async"] == true || message["metadata"]["image_gen_task_id"].is_string()
}

fn has_words(message: &Value) -> bool {
    items(&message["content"]["parts"]).filter_map(Value::as_str).any(|part| !part.trim().is_empty())
}

fn is_hidden(message: &Value) -> bool {
    message["metadata"]["is_visually_hidden_from_conversation"] == true
}

fn is_tool_call(message: &Value) -> bool {
    message["author"]["role"] == "assistant" && message["recipient"].as_str().is_some_and(|name| name != "all")
}

fn is_prompt(message: &Value) -> bool {
    message["author"]["role"] == "user" && !is_hidden(message)
}

fn unfinished(last: &Value) -> Option<Reading> {
    if last["metadata"]["is_error"] == true {
        return Some(Reading::Failed(quoted(Code::SiteError, &text_parts(last))));
    }
    let incomplete = |cause: &str| Some(Reading::Failed(Code::Incomplete.because(cause)));
    match (last["metadata"]["finish_details"]["type"].as_str(), last["status"].as_str()) {
        (Some("interrupted"), _) | (_, Some("finished_partial_completion")) => {
            incomplete("The answer was stopped before its end.")
        }
        (Some("max_tokens" | "length"), _) => incomplete("The answer reached the site's length limit."),
        (Some("content_filter"), _) => Some(Reading::Failed(errors::blocked())),
        (None | Some("stop"), Some("finished_successfully")) => None,
        (Some(other), Some("finished_successfully")) => {
            incomplete(&format!("The answer ended with the reason `{other}`."))
        }
        _ => Some(Reading::Cut),
    }
}

fn tool_failure(error: &Value, is_cap: bool) -> Failure {
    let words = filled(&error["content"]["text"]).or_else(|| filled(&error["content"]["name"])).unwrap_or_default();
    if is_cap { image_cap(&words) } else { quoted(Code::SiteError, &words) }
}

/// Everything about the answer but its text.
fn describe(turn: &[&Value], last_text: Option<&Value>) -> Answer {
    let is_search =
        |name: &Value| name.as_str().is_some_and(|name| name == "web" || name.starts_with("web.") || name == "browser");
    let shows_search = |message: &&Value| {
        let metadata = &message["metadata"];
        is_search(&message["recipient"])
            || is_search(&message["author"]["name"])
            || items(&metadata["search_result_groups"]).len() > 0
            || items(&metadata["content_references"]).any(|reference| items(&reference["items"]).len() > 0)
    };
    let thoughts = turn.iter().flat_map(|message| items(&message["content"]["thoughts"]));
    let mut newest_first = last_text.into_iter().chain(turn.iter().rev().copied());
    Answer {
        model: newest_first.find_map(|message| filled(&message["metadata"]["model_slug"])),
        searched: Some(turn.iter().any(shows_search)),
        reasoning: thoughts.filter_map(|thought| filled(&thought["summary"])).collect(),
        images: final_images(turn),
        tool_was_capped: turn.iter().any(|message| message["content"]["name"] == "ChatGPTAgentToolRateLimitException"),
        ..Answer::default()
    }
}

fn final_images(turn: &[&Value]) -> Vec<Asset> {
    let is_final = |message: &&&Value| {
        message["status"] != "in_progress" && message["metadata"]["ghostrider"]["status"] != "intermediate"
    };
    let mut images: Vec<Asset> = Vec::new();
    for part in turn.iter().filter(is_final).flat_map(|message| image_parts(message)) {
        let pointer = part["asset_pointer"].as_str().unwrap_or_default();
        let name = pointer.split_once("://").map_or(pointer, |(_, id)| id);
        if images.iter().all(|known| known.name != name) {
            let path = format!("/backend-api/files/download/{}", encoded(name));
            images.push(Asset { name: name.to_owned(), path, size: part["size_bytes"].as_u64() });
        }
    }
    images
}

/// Uploads look the same, and so do the pages and files that a tool shows to the model.
fn image_parts(message: &Value) -> impl Iterator<Item = &Value> {
    let tool = message["author"]["name"].as_str().and_then(|name| name.split('.').next());
    let only_looks = matches!(tool, Some("web" | "browser" | "computer" | "container" | "file_search"));
    let is_made = message["author"]["role"] != "user" && !only_looks;
    items(&message["content"]["parts"]).filter(move |part| is_made && part["content_type"] == "image_asset_pointer")
}

/// Files that the answer links in the model's sandbox.
fn made_files(chat: &str, message: &Value, text: &str) -> Vec<Asset> {
    static LINK: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\]\(<?sandbox:(/[^)>\n]+)>?\)").expect("a literal pattern"));
    let asset = |link: regex::Captures| Asset {
        name: link[1].rsplit('/').next().unwrap_or_default().replace("%20", " "),
        path: format!(
            "/backend-api/conversation/{}/interpreter/download?message_id={}&sandbox_path={}",
            encoded(chat),
            encoded(message["id"].as_str().unwrap_or_default()),
            encoded(&link[1].replace("%20", " "))
        ),
        size: None,
    };
    LINK.captures_iter(text).map(asset).collect()
}

fn is_answer(message: &Value) -> bool {
    let metadata = &message["metadata"];
    message["author"]["role"] == "assistant"
        && !is_tool_call(message)
        && !is_hidden(message)
        && message["channel"].as_str().is_none_or(|channel| channel == "final")
        && matches!(message["content"]["content_type"].as_str(), Some("text" | "multimodal_text"))
        && ["is_message_fragment", "is_thinking_preamble_message"].iter().all(|flag| metadata[flag] != true)
}

/// A message that we know to be the model's work, and know not to be a finished answer.
fn is_understood_work(message: &Value) -> bool {
    let is_text = message["author"]["role"] == "assistant" && message["content"]["content_type"] == "text";
    (is_text && message["end_turn"] != true) || image_parts(message).next().is_some()
}

/// True also when too little of it is left to tell.
pub fn may_answer(message: &Value) -> bool {
    !message["author"]["role"].is_string() || is_answer(message) || image_parts(message).next().is_some()
}

/// The prompt's echo and the hidden messages that come before any work.
pub fn is_preliminary(message: &Value) -> bool {
    matches!(message["author"]["role"].as_str(), Some("user" | "system"))
}

pub fn text_parts(message: &Value) -> String {
    items(&message["content"]["parts"]).filter_map(Value::as_str).collect::<Vec<_>>().join("\n\n")
}

pub fn ids_in(event: &Value) -> TurnIds {
    let prompt = [&event["input_message"], &event["message"]].into_iter().find(|message| is_prompt(message));
    TurnIds { chat: filled(&event["conversation_id"]), prompt: prompt.and_then(|m| filled(&m["id"])), answer: None }
}

/// The messages that follow our prompt in a stored conversation, in either of its two forms.
pub fn stored_turn<'a>(document: &'a Value, prompt: Option<&str>, is_last: bool) -> Option<Vec<&'a Value>> {
    let messages = match document["mapping"].as_object() {
        Some(nodes) => {
            branch(&document["current_node"], |id| nodes.get(id).map(|node| (&node["message"], &node["parent"])))
        }
        None => items(&document["messages"]).map(|entry| entry.get("message").unwrap_or(entry)).collect(),
    };
    let start = match prompt {
        Some(id) => messages.iter().position(|message| message["id"] == id)?,
        None => messages.iter().rposition(|message| is_prompt(message)).filter(|_| is_last)?,
    };
    Some(messages.into_iter().skip(start + 1).take_while(|message| !is_prompt(message)).collect())
}
