//! A reply's content blocks as one answer, and the stored conversation, which holds the same blocks.

use super::errors;
use crate::sites::{Answer, Asset, Reading, TurnIds, Witness, branch, encoded, filled, items};
use crate::text::cited::{Cited, is_in_spaced_word};
use serde_json::Value;
use std::collections::HashMap;

/// A citation, and how many characters of its block come before it.
pub type Source = (usize, String, String);

#[derive(Default)]
pub struct Assembly {
    answer: Answer,
    follows_text: bool,
}

impl Assembly {
    pub fn text(&mut self, text: &str, mut sources: Vec<Source>) {
        let markdown = &mut self.answer.markdown;
        // Neighbouring blocks can be parts of one sentence.
        let continues =
            markdown.text.ends_with(char::is_whitespace) || text.starts_with(|c| " \n.,;:?)。，、；：".contains(c));
        let starts_block = !(std::mem::replace(&mut self.follows_text, true) && continues);
        if starts_block && !markdown.text.is_empty() && !text.trim().is_empty() {
            markdown.trim_end();
            markdown.push_str("\n\n");
        }
        sources.sort_by_key(|(at, ..)| *at);
        let (mut rest, mut counted) = (text, 0);
        for (at, title, url) in sources {
            // The unit of the offsets is not established, so a citation never splits a word.
            let mut after = rest.char_indices().skip(at.saturating_sub(counted));
            let end = after.find(|(_, next)| !is_in_spaced_word(*next)).map_or(rest.len(), |(end, _)| end);
            let span = rest[..end].trim_end();
            counted += span.chars().count();
            markdown.push_str(span);
            markdown.cite(&title, &url);
            rest = &rest[span.len()..];
        }
        markdown.push_str(rest);
    }

    pub fn other_block(&mut self) {
        self.follows_text = false;
    }

    pub fn reasoning(&mut self, summaries: impl Iterator<Item = String>) {
        self.answer.reasoning.extend(summaries);
    }

    pub fn card(&mut self) {
        self.answer.warnings =
            vec!["The answer also has a card that is not in this text. Open the chat to see it.".into()];
    }

    pub fn file(&mut self, chat: Option<&str>, sandbox_path: &str) {
        let Some(chat) = chat.map(encoded) else { return };
        let path = format!(
            "/api/organizations/{{account}}/conversations/{chat}/wiggle/download-file?path={}",
            encoded(sandbox_path)
        );
        if self.answer.files.iter().all(|known| known.path != path) {
            self.answer.files.push(Asset {
                name: sandbox_path.rsplit('/').next().unwrap_or_default().into(),
                path,
                size: None,
            });
        }
    }

    pub fn finish(mut self, model: Option<String>, witness: Witness) -> Reading {
        let mut markdown = std::mem::take(&mut self.answer.markdown).trimmed();
        // Older streams open with a stray space.
        if markdown.text.starts_with(' ') && !markdown.text.starts_with("  ") {
            let mut unpadded = Cited { text: markdown.text[1..].to_owned(), citations: markdown.citations };
            unpadded.citations.iter_mut().for_each(|citation| citation.at = citation.at.saturating_sub(1));
            markdown = unpadded;
        }
        if markdown.text.is_empty() && self.answer.files.is_empty() {
            return Reading::Ended;
        }
        Reading::Finished(Answer { markdown, model, witness, ..self.answer })
    }
}

/// Reads the JSON blocks of a reply that ended for `reason`.
pub fn read(blocks: &[Value], reason: &str, chat: Option<&str>, model: Option<String>, witness: Witness) -> Reading {
    if let Some(failure) = errors::stopped_short(reason) {
        return Reading::Failed(failure);
    }
    if blocks.last().is_some_and(|last| last["name"].as_str().is_some_and(|name| name.starts_with("ask_user"))) {
        return Reading::Failed(errors::asks_user());
    }
    let mut assembly = Assembly::default();
    for block in blocks {
        if block["type"] == "text" {
            let source = |citation: &Value| {
                let at = citation["end_index"].as_u64().map_or(usize::MAX, |at| at as usize);
                Some((at, filled(&citation["title"]).unwrap_or_default(), filled(&citation["url"])?))
            };
            assembly.text(
                block["text"].as_str().unwrap_or_default(),
                items(&block["citations"]).filter_map(source).collect(),
            );
            continue;
        }
        assembly.other_block();
        assembly.reasoning(items(&block["summaries"]).filter_map(|summary| filled(&summary["summary"])));
        match block["name"].as_str().filter(|_| block["type"] == "tool_use") {
            Some("create_file") => {
                block["input"]["path"].as_str().into_iter().for_each(|path| assembly.file(chat, path))
            }
            Some("present_files") => {
                items(&block["input"]["filepaths"])
                    .filter_map(Value::as_str)
                    .for_each(|path| assembly.file(chat, path));
            }
            Some(name) if name == "artifacts" || name.contains("_display") || name.contains("_compose") => {
                assembly.card()
            }
            _ => {}
        }
    }
    assembly.finish(model, witness)
}

/// Our turn in a stored conversation, if it is there.
pub fn stored(document: &Value, ids: &TurnIds, is_last: bool) -> Option<Reading> {
    let all = document["chat_messages"].as_array()?;
    let is = |value: &Value, id: &Option<String>| id.as_ref().is_some_and(|id| value == id);
    let replies = || all.iter().filter(|message| message["sender"] == "assistant");
    let reply = if ids.answer.is_some() || ids.prompt.is_some() {
        let named = replies().find(|reply| is(&reply["uuid"], &ids.answer));
        named.or_else(|| replies().rfind(|reply| is(&reply["parent_message_uuid"], &ids.prompt)))
    } else {
        let by_id: HashMap<_, _> =
            all.iter().filter_map(|message| Some((message["uuid"].as_str()?, message))).collect();
        let node = |id: &str| by_id.get(id).map(|&found| (found, &found["parent_message_uuid"]));
        let mut thread = branch(&document["current_leaf_message_uuid"], node);
        if thread.is_empty() {
            thread = all.iter().collect();
        }
        let last_prompt = thread.iter().rposition(|message| message["sender"] == "human").filter(|_| is_last)?;
        Some(thread.get(last_prompt + 1).copied().unwrap_or(&Value::Null))
    };
    let Some(reply) = reply else { return all.iter().any(|m| is(&m["uuid"], &ids.prompt)).then_some(Reading::Cut) };
    let Some(reason) = reply["stop_reason"].as_str() else { return Some(Reading::Cut) };
    let model = filled(&reply["model"]).or_else(|| filled(&document["model"]));
    Some(read(items(&reply["content"]).as_slice(), reason, ids.chat.as_deref(), model, Witness::Stored))
}
