//! A chat's earlier turns: continuing from them, quoting them, showing them and exporting them.

use super::clients::Client;
use super::status::Inquiry;
use super::{Item, Report, ToolResult, paging, word_failures};
use crate::base::door::Door;
use crate::base::failure::{Code, Result, bad_input};
use crate::base::files;
use crate::base::home::Home;
use crate::base::next_step::NextStep;
use crate::jobs::{Done, Earlier, Exchange, Form, Output, Spec, split_id};
use crate::sites::models::{Effort, Model};
use std::path::{Path, PathBuf};

pub struct SpokenMessage {
    speaker: String,
    text: String,
}

/// The latest turn of the one chat that `id` names.
pub fn last_turn<'a>(history: &'a [Exchange], id: &str) -> Result<&'a Exchange> {
    let last = history.last().ok_or_else(|| crate::jobs::unknown_id(id))?;
    if history.iter().any(|turn| turn.thread != last.thread) {
        return Err(bad_input(format!("`{id}` has several chats. Give the id of one of them, such as {}.", last.id)));
    }
    if last.temporary {
        return Err(Code::ChatGone
            .because("That was a temporary chat, which the site does not keep.")
            .then(NextStep::StartNewChat));
    }
    Ok(last)
}

/// The job that an id or its start names. A chat's link names none.
pub fn named_turn<'a>(history: &'a [Exchange], id: &str) -> Option<&'a Exchange> {
    let (start, position) = split_id(id);
    let is_named = |(call, own): (&str, _)| call.starts_with(start) && own == position;
    history.iter().find(|turn| turn.chat_at_site().is_none() && is_named(split_id(&turn.id)))
}

pub fn model_of(turn: &Exchange) -> Model {
    let fell_back_to = done(turn).and_then(|done| done.fallback.clone());
    fell_back_to.unwrap_or_else(|| Model { site: turn.site, name: turn.spec.model.clone() })
}

/// `spec` as the next turn of `last`'s chat, with that chat's model unless another on its site is named.
/// `effort` is the one that this call names.
pub fn continued(mut spec: Spec, last: &Exchange, model: Option<Model>, effort: Option<Effort>) -> Result<Spec> {
    let own = model_of(last).yielding_to(effort);
    if let Some(other) = model.iter().chain(&spec.policy.fallback).find(|model| model.site != own.site) {
        return Err(bad_input(format!("That chat is on {}, so `{other}` cannot continue it.", own.site.title()))
            .then(NextStep::CarryToOtherSite));
    }
    // The chat's first job stands for it, so that a repeat of this call is still identical once it has been recorded.
    (spec.continues, spec.temporary) = (Some(Earlier::Job(last.thread.clone())), false);
    spec.project = None;
    spec.research = spec.research.or_else(|| research_after(last, &spec.output));
    Ok(spec.on(model.filter(|model| model.name.is_some()).unwrap_or(own)))
}

/// The reply to a question about research lets that research begin. Any other turn must not start a run by accident.
fn research_after(last: &Exchange, output: &Output) -> Option<bool> {
    let takes_report = matches!(output, Output::Text { form: Form::Markdown { .. }, .. });
    match (last.spec.research?, done(last)) {
        (_, Some(done)) if done.is_question => Some(takes_report),
        (false, Some(_)) => None,
        _ => Some(false),
    }
}

fn done(turn: &Exchange) -> Option<&Done> {
    turn.outcome.as_ref()?.result.as_ref().ok()
}

/// All that was said, for a fresh chat to be told.
pub fn messages(history: &[Exchange]) -> Result<Vec<SpokenMessage>> {
    let mut messages = Vec::new();
    for turn in history {
        let text = match turn.outcome.as_ref().map(|outcome| &outcome.result) {
            _ if turn.temporary => {
                return Err(Code::ChatGone
                    .because("That was a temporary chat, and its text is not kept.")
                    .then(NextStep::StartNewChat));
            }
            None => {
                return Err(
                    bad_input(format!("{} has not ended.", turn.id)).then(NextStep::AwaitResult(turn.id.clone()))
                );
            }
            Some(Ok(done)) => done.text.clone(),
            Some(Err(failure)) => format!("(This turn failed: {}.)", failure.code),
        };
        messages.extend(
            (!turn.prompt.is_empty()).then(|| SpokenMessage { speaker: "User".into(), text: turn.prompt.clone() }),
        );
        messages.push(SpokenMessage { speaker: model_of(turn).to_string(), text });
    }
    Ok(messages)
}

pub fn transcript(messages: &[SpokenMessage]) -> String {
    messages.iter().map(|message| format!("\n\n### {}\n\n{}", message.speaker, message.text)).collect()
}

/// An answer with its metadata, reasoning summaries and sources.
fn described(turn: &Exchange) -> String {
    let Some(outcome) = &turn.outcome else { return format!("id: {}\n\n(Not finished.)", turn.id) };
    let facts = [vec![format!("id: {}", turn.id)], Item::of(Default::default(), outcome).facts()].concat().join("\n");
    let list = |title: &str, lines: Vec<String>| {
        if lines.is_empty() { String::new() } else { format!("\n\n{title}:\n- {}", lines.join("\n- ")) }
    };
    match &outcome.result {
        Err(failure) => format!("{facts}\n\nFAILED: {failure}"),
        Ok(done) if done.erased => format!("{facts}\n\n(A temporary chat: its text was erased on delivery.)"),
        Ok(done) => {
            let sources = done.sources.iter().map(|source| format!("{} <{}>", source.title, source.url)).collect();
            let files = outcome.saved_files().iter().map(|file| file.display().to_string()).collect();
            format!(
                "{facts}\n\n{}{}{}{}",
                done.text,
                list("Reasoning", done.reasoning.clone()),
                list("Sources", sources),
                list("Files", files)
            )
        }
    }
}

/// The whole chat if that was asked for, and otherwise its last answer.
pub fn chat_result(asked: &Inquiry, mut history: Vec<Exchange>, home: &Home, client: Client) -> Result<ToolResult> {
    let Inquiry { id, wants_history, .. } = asked;
    let mut result = match wants_history {
        true => {
            history.iter_mut().flat_map(|turn| &mut turn.outcome).for_each(|ended| word_failures(ended, client.door));
            shown(id, &history)
        }
        false => last_answer(id, &history, client.door)?,
    };
    if asked.exports {
        export(&mut result, &history, &home.exports());
    }
    let whole = home.long_results().join(format!("{}-history.md", id.replace(':', "-")));
    let call = format!("continuation_id=\"{id}\", full_history={wants_history}");
    paging::fit(&mut result, &call, &whole, client.most_bytes, asked.page)?;
    Ok(result)
}

fn shown(id: &str, history: &[Exchange]) -> ToolResult {
    let section = |(turn, number): (&Exchange, usize)| {
        let prompt =
            if turn.prompt.is_empty() { String::new() } else { format!("## {number}. User\n\n{}\n\n", turn.prompt) };
        format!("{prompt}## {number}. {}\n\n{}", model_of(turn), described(turn))
    };
    let text = history.iter().zip(1..).map(section).collect::<Vec<_>>().join("\n\n");
    let report =
        Report { whole: Item { continuation_id: Some(id.to_owned()), ..Item::default() }, ..Report::default() };
    ToolResult { note: vec![format!("continuation_id: {id}")], ..ToolResult::text(text, report) }
}

fn last_answer(id: &str, history: &[Exchange], door: Door) -> Result<ToolResult> {
    // An error, so that no caller polls: the sites throttle reads of a chat.
    let busy =
        || Code::Incomplete.because("The site is still at work on this chat's last answer. Ask again in a minute.");
    let outcome = history.last().and_then(|turn| turn.outcome.as_ref()).ok_or_else(busy)?;
    let text = outcome.done().map_err(Clone::clone)?.text.clone();
    let whole = Item { continuation_id: Some(id.to_owned()), ..Item::of(Default::default(), outcome) };
    let report = Report { whole, ..Report::default() };
    Ok(ToolResult { note: report.note_beside(&[], door), ..ToolResult::text(text, report) })
}

/// Writes numbered prompt and answer files in a folder of the chat's own under `exports`, and says so in `result`.
pub fn export(result: &mut ToolResult, history: &[Exchange], exports: &Path) {
    let name = history.first().map(|first| first.chat_at_site().map_or(split_id(&first.id).0.into(), |name| name.chat));
    let folder: PathBuf = exports.join(name.unwrap_or_default());
    let written = history.iter().zip(1..).try_for_each(|(turn, number)| {
        // An earlier export may be all that is left of a temporary chat.
        if done(turn).is_some_and(|done| done.erased) {
            return Ok(());
        }
        if !turn.prompt.is_empty() {
            files::write(&folder.join(format!("{number:03}-prompt.md")), turn.prompt.as_bytes())?;
        }
        files::write(&folder.join(format!("{number:03}-answer.md")), described(turn).as_bytes())
    });
    match written {
        Ok(()) => {
            result.note.push(format!("exported to: {}", folder.display()));
            result.report.exported_to = Some(folder);
        }
        Err(error) => result.warn(&format!("Could not export to {}: {error}.", folder.display())),
    }
}
