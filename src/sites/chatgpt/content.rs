//! The parts of a turn: each message is text, a canvas, an image, a known step, or unknown.

use super::canvas::Canvases;
use super::markers::References;
use super::messages::{self, TurnMessages, text_of};
use super::tagged;
use crate::base::pattern;
use crate::sites::parts::{Part, apart};
use crate::sites::{Asset, encoded, first_text, items, text};
use regex::Regex;
use serde_json::Value;
use std::sync::LazyLock;

/// Content that is the model's work, and not for the reader.
const STEPS: [&str; 13] = [
    "text",
    "multimodal_text",
    "code",
    "thoughts",
    "reasoning_recap",
    "execution_output",
    "citable_code_output",
    "computer_output",
    "sonic_webpage",
    "system_error",
    "system_content",
    "model_editable_context",
    "user_editable_context",
];

/// `answers` are the turn's messages whose text counts. `None` if some of that text cannot be trusted.
pub fn parts(turn: &TurnMessages, answers: &[&Value]) -> Option<Vec<Part>> {
    let mut canvases = Canvases::default();
    (0..turn.earlier.len()).for_each(|at| canvases.take(turn.earlier, at, &mut Vec::new()));
    canvases.documents.begin_turn();
    let (mut parts, mut unfinished) = (Vec::new(), Vec::new());
    for (at, message) in turn.messages.iter().enumerate() {
        canvases.take(turn.messages, at, &mut parts);
        if answers.iter().any(|answer| std::ptr::eq(*answer, *message)) {
            // The length limit can fall inside a word, a marker or a fence.
            unfinished.push(*message);
            if !messages::reached_length_limit(message) {
                parts.extend(answer(&std::mem::take(&mut unfinished), turn)?);
            }
        } else if !messages::is_answer(message) {
            parts.extend(work(message).into_iter().flat_map(|part| apart([part])));
        }
        parts.extend(images(message).map(Part::Image));
    }
    let references = References::new(turn.messages, &[]);
    canvases.documents.place(&mut parts, |prose, _| references.parts(prose));
    Some(parts)
}

/// The parts of the one text that `messages` make up.
pub fn answer(messages: &[&Value], turn: &TurnMessages) -> Option<Vec<Part>> {
    let written: String = messages.iter().map(|message| text_of(message)).collect();
    let references = References::new(messages, turn.messages);
    let mut parts = apart(tagged::parts(&written, messages, &references)?);
    parts.extend(references.unplaced());
    for message in messages {
        let kinds =
            items(&message["content"]["parts"]).filter(|part| part.is_object()).map(|part| text(&part["content_type"]));
        let unknown = kinds.filter(|kind| !kind.starts_with("audio_") && !kind.ends_with("image_asset_pointer"));
        parts.extend(unknown.flat_map(|kind| apart([Part::unknown(&format!("{kind} content"))])));
    }
    parts.extend(linked_files(turn.chat, messages.last()?, &written).map(Part::File));
    Some(parts)
}

/// What a message that is not the answer's text shows, apart from canvases and images.
fn work(message: &Value) -> Vec<Part> {
    let (kind, metadata) = (text(&message["content"]["content_type"]), &message["metadata"]);
    if !messages::is_shown(message) {
        return Vec::new();
    }
    let is_step = STEPS.contains(&kind) || kind.starts_with("tether_");
    let app = &metadata["chatgpt_sdk"];
    match text(&message["author"]["role"]) {
        "assistant" if kind == "code" => {
            let language = text(&message["content"]["language"]).replace("unknown", "");
            vec![Part::Code { language, source: text_of(message) }]
        }
        "assistant" if matches!(kind, "text" | "multimodal_text") && !text_of(message).trim().is_empty() => {
            vec![Part::unknown(&format!("text in the {} channel", text(&message["channel"])))]
        }
        _ if !is_step => vec![Part::unknown(&format!("{kind} content"))],
        _ if ["widget_state", "html_asset_pointer"].iter().any(|key| !app[key].is_null()) => {
            vec![Part::unknown(&format!("app {}", first_text(app, &["app_name", "resource_name"])))]
        }
        _ => {
            let shown = |one: &Value| Part::unknown(&format!("{} {}", text(&one["type"]), text(&one["title"])));
            items(&metadata["ada_visualizations"]).map(shown).collect()
        }
    }
}

/// The final images that a message made, which include the plots of its Python.
fn images(message: &Value) -> impl Iterator<Item = Asset> {
    let is_final = message["status"] != "in_progress" && message["metadata"]["ghostrider"]["status"] != "intermediate";
    let drawn = messages::image_parts(message).map(|part| (&part["asset_pointer"], part["size_bytes"].as_u64()));
    let plotted = items(&message["metadata"]["aggregate_result"]["messages"]).filter(|_| messages::is_shown(message));
    let pointers = drawn.chain(plotted.map(|output| (&output["image_url"], None))).filter(move |_| is_final);
    pointers.filter_map(|(pointer, size)| {
        let name = pointer.as_str()?.rsplit("://").next()?;
        Some(Asset { size, ..signed(name, format!("/backend-api/files/download/{}", encoded(name))) })
    })
}

/// Files that the text links in the model's sandbox.
fn linked_files<'a>(chat: &'a str, message: &'a Value, written: &'a str) -> impl Iterator<Item = Asset> + 'a {
    static LINK: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"\]\(<?sandbox:(/(?:[^()>\n]|\([^()\n]*\))+)>?\)|="sandbox:(/[^"\n]+)""#));
    LINK.captures_iter(written).map(move |link| {
        let escaped = link.extract::<1>().1[0].replace('+', "%2B").replace('&', "%26").replace('=', "%3D");
        let file: String = url::form_urlencoded::parse(escaped.as_bytes()).map(|(path, _)| path).collect();
        let [chat, id, path] = [chat, text(&message["id"]), &file].map(encoded);
        let path = format!("/backend-api/conversation/{chat}/interpreter/download?message_id={id}&sandbox_path={path}");
        signed(file.rsplit('/').next().unwrap_or_default(), path)
    })
}

fn signed(name: &str, path: String) -> Asset {
    Asset { name: name.to_owned(), path, size: None, address_key: Some("download_url") }
}
