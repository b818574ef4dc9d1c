//! Which of a turn's messages are the answer, and whether it is finished.

use super::messages::*;
use super::{content, errors, research};
use crate::base::failure::{Code, Failure};
use crate::sites::parts::{self, Part};
use crate::sites::profile::quoted;
use crate::sites::{Answer, Reading, TWO_ANSWERS, filled, image_cap, items};
use serde_json::Value;

/// Images can be drawn by a task that outlives the stream.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Background {
    #[default]
    Unknown,
    Completed,
}

/// Reads the messages of a turn whose stream has ended.
pub fn read(whole: &TurnMessages, background: Background) -> Reading {
    let turn = whole.messages;
    match research::report(turn) {
        Some(Ok(report)) => {
            let parts = content::answer(&[&report], whole);
            let described =
                |parts| Answer { is_report: true, searched: Some(true), ..describe(parts, turn, Some(&report)) };
            return parts.map(described).map_or(Reading::Ended, Reading::Finished);
        }
        Some(Err(reading)) => return *reading,
        None => {}
    }
    let mut texts: Vec<_> = turn.iter().copied().filter(|message| is_answer(message)).collect();
    let first_choice = first_choice(&texts, turn);
    texts.truncate(first_choice.map_or(usize::MAX, |at| at + 1));
    if let Some(reading) = texts.last().and_then(|last| unfinished(last)) {
        return reading;
    }
    if texts.iter().any(|message| has_words(message) && unfinished(message).is_some() && !reached_length_limit(message))
    {
        return Reading::Ended;
    }
    let Some(mut parts) = content::parts(whole, &texts) else { return Reading::Ended };
    parts.extend(first_choice.map(|_| Part::Caveat(TWO_ANSWERS.into())));
    let answer = describe(parts, turn, texts.last().copied());

    let is_said = |message: &&&Value| message["author"]["role"] == "assistant" && is_shown(message);
    let last_said = turn.iter().rfind(is_said).filter(|last| unfinished(last).is_none());
    let is_closed = texts.last().into_iter().chain(last_said).any(|last| last["end_turn"] == true);
    let has_previews =
        turn.iter().any(|message| image_parts(message).next().is_some() && message["status"] == "in_progress");
    let draws_in_background = turn.iter().any(|message| starts_background_task(message));
    let may_draw_more = draws_in_background && background != Background::Completed;
    let is_preamble = |message: &&Value| message["end_turn"] != true && message["channel"] != "final";
    let last_words = texts.iter().copied().rfind(|text| has_words(text));
    let has_only_preamble = last_words.as_ref().is_some_and(is_preamble)
        && content::parts(whole, &[]).is_none_or(|others| parts::render(others).markdown.text.is_empty());
    let has_text = !answer.markdown.text.trim().is_empty() && !has_only_preamble;
    let awaits_tool = !is_closed && turn.last().is_some_and(|last| is_tool_call(last));
    // A drawn image can end a turn. A plot is only a step on the way to its end.
    let has_only_plots = turn.iter().all(|message| image_parts(message).next().is_none());
    match (answer.images.is_empty() || (has_only_plots && !is_closed), may_draw_more) {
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
    let closes = |message: &&Value| message["end_turn"] == true && has_words(message) && !reached_length_limit(message);
    let first = texts.iter().position(closes)?;
    let id = &texts[first]["id"];
    let is_followed = id.is_string() && turn.iter().any(|message| message["metadata"]["parent_id"] == *id);
    (!is_followed && texts[first + 1..].iter().any(closes)).then_some(first)
}

fn has_words(message: &Value) -> bool {
    !text_of(message).trim().is_empty()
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
        _ if reached_length_limit(last) => incomplete("The answer reached the site's length limit."),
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

fn describe(parts: Vec<Part>, turn: &[&Value], last_text: Option<&Value>) -> Answer {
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
        tool_was_capped: turn.iter().any(|message| message["content"]["name"] == "ChatGPTAgentToolRateLimitException"),
        ..parts::render(parts)
    }
}

/// A message that we know to be the model's work, and know not to be a finished answer.
fn is_understood_work(message: &Value) -> bool {
    let is_text = message["author"]["role"] == "assistant" && message["content"]["content_type"] == "text";
    (is_text && message["end_turn"] != true) || image_parts(message).next().is_some()
}
