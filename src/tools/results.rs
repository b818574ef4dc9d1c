//! A tool's result, in the three forms that callers take: blocks, a closing note and typed JSON.

use super::context::{Entry, Layout};
use super::{Ended, find};
use crate::base::failure::{Code, Failure};
use crate::jobs::{Match, Outcome, Source, Summary, Usage};
use crate::sites::Witness;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use std::path::PathBuf;

/// The closing note stays short, however long the batch.
const MOST_NOTE_BYTES: usize = 4_000;

#[derive(Clone, Debug)]
pub enum Block {
    Text(String),
    Image { bytes: Vec<u8>, mime: &'static str },
}

#[derive(Default)]
pub struct ToolResult {
    /// The first is the answer and nothing else.
    pub blocks: Vec<Block>,
    /// The id, the model, the chat's link and any warnings.
    pub note: Vec<String>,
    /// A script gets the one block as structured content too, and the note's facts in `_meta`.
    pub is_one_string: bool,
    pub report: Report,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    #[default]
    Done,
    Failed,
    Running,
    /// Its call was cancelled before everything was sent.
    Held,
}

#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct Report {
    pub status: State,
    /// For a call with one prompt, that prompt's result. Otherwise the call's id and, if every item failed, its error.
    #[serde(flatten)]
    pub whole: Item,
    /// One for each prompt of a batch, in request order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items: Option<Vec<Item>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jobs: Option<Vec<Summary>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chats: Option<Vec<Match>>,
    /// Of `jobs` or `chats`, if there are more.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_page: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exported_to: Option<PathBuf>,
}

#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct Item {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub continuation_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The JSON in the answer, with its numbers as written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub json: Option<Box<RawValue>>,
    #[serde(default)]
    pub sources: Vec<Source>,
    #[serde(default)]
    pub files: Vec<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chat_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub witness: Option<Witness>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub skipped: bool,
    /// Research was asked for, and `text` is a reply that started none.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_question: bool,
    #[serde(default)]
    pub warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
}

impl Ended<'_> {
    pub(super) fn layout(&self) -> Layout {
        Layout::deserialize(&self.plan.layout).unwrap_or_default()
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (Entry, &Outcome)> {
        let entries = self.layout().entries;
        self.outcomes.iter().map(move |(position, outcome)| {
            let entry = entries.get(*position).cloned().unwrap_or_default();
            (Entry { returns_text: entry.returns_text || outcome.is_displaced(), ..entry }, outcome)
        })
    }

    pub fn wants_export(&self) -> bool {
        self.layout().exports
    }

    pub fn result(&self) -> ToolResult {
        let tool = match find(&self.plan.tool) {
            Ok(tool) => tool,
            Err(failure) => return failure.into(),
        };
        let layout = self.layout();
        let mut items: Vec<_> = self.entries().map(|(entry, outcome)| Item::of(entry, outcome)).collect();
        let failures: Vec<_> = items.iter().filter_map(|item| item.error.as_ref()).collect();
        let error = failures.first().filter(|_| failures.len() == items.len()).map(|first| (*first).clone());

        let (whole, items) = match items.pop_if(|_| !layout.is_batch) {
            Some(only) => (only, None),
            None => (Item { continuation_id: Some(self.id.to_owned()), error, ..Item::default() }, Some(items)),
        };
        let status = if whole.error.is_some() { State::Failed } else { State::Done };
        let report = Report { status, whole, items, ..Report::default() };
        let is_erased = |(_, outcome): &(usize, Outcome)| outcome.done().is_ok_and(|done| done.erased);
        let blocks = match self.outcomes.iter().any(is_erased) && layout.provider.is_none() {
            true => vec![Block::Text("This was a temporary chat. Its text was erased when it was delivered.".into())],
            false => (tool.result)(self),
        };
        // Scripts and agents alike parse the provider summary as the whole result.
        let note = if layout.provider.is_some() { Vec::new() } else { report.note() };
        ToolResult { blocks, note, is_one_string: tool.is_one_string, report }
    }
}

impl Item {
    pub(super) fn of(entry: Entry, outcome: &Outcome) -> Self {
        let mut item = Self {
            continuation_id: Some(outcome.id.clone()),
            label: Some(entry.label).filter(|label| !label.is_empty()),
            files: outcome.saved_files().to_vec(),
            chat_url: outcome.chat_url.clone(),
            warnings: entry.warnings,
            error: outcome.failure().cloned(),
            ..Self::default()
        };
        let Ok(done) = &outcome.result else { return item };
        let shows_text = !done.erased && (entry.returns_text || done.is_question || !done.images.is_empty());
        item.is_question = done.is_question;
        item.text = shows_text.then(|| done.text.clone());
        item.json =
            done.raw.as_ref().filter(|_| shows_text).and_then(|_| RawValue::from_string(done.text.clone()).ok());
        (item.sources, item.model, item.skipped) = (done.sources.clone(), done.model.clone(), done.skipped);
        item.witness = Some(done.witness).filter(|_| !done.skipped);
        item.warnings.extend(done.warnings.iter().cloned());
        if entry.expects_search && done.searched == Some(false) {
            item.warnings.push("The site answered without searching the web.".into());
        }
        item
    }

    pub(super) fn facts(&self) -> Vec<String> {
        let witness = self.witness.and_then(|witness| serde_json::to_value(witness).ok()?.as_str().map(str::to_owned));
        let named = [("model", &self.model), ("chat", &self.chat_url), ("read from", &witness)];
        let facts = named.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}", value.as_ref()?)));
        facts.chain(self.warnings.iter().map(|warning| format!("warning: {warning}"))).collect()
    }
}

impl Report {
    pub(super) fn note(&self) -> Vec<String> {
        let mut lines: Vec<_> = self.whole.continuation_id.iter().map(|id| format!("continuation_id: {id}")).collect();
        lines.extend(self.whole.facts());
        lines.extend(self.whole.files.iter().map(|file| format!("file: {}", file.display())));
        let mut room = MOST_NOTE_BYTES;
        for (shown, item) in self.items.iter().flatten().enumerate() {
            let (label, id) =
                (item.label.as_deref().unwrap_or_default(), item.continuation_id.as_deref().unwrap_or_default());
            let line = format!("[{label}] {}", [vec![format!("id: {id}")], item.facts()].concat().join("; "));
            let Some(left) = room.checked_sub(line.len()) else {
                lines.push(format!(
                    "For each item after the first {shown}, call check_status with its id, such as {id}."
                ));
                break;
            };
            room = left;
            lines.push(line);
        }
        lines
    }

    /// For `_meta`, where the text would only be a second copy.
    pub fn without_text(mut self) -> Self {
        for item in self.items.iter_mut().flatten().chain([&mut self.whole]) {
            (item.text, item.json) = (None, None);
        }
        self
    }
}

impl ToolResult {
    pub fn text(text: String, report: Report) -> Self {
        let report = Report { whole: Item { text: Some(text.clone()), ..report.whole }, ..report };
        Self { blocks: vec![Block::Text(text)], report, ..Self::default() }
    }

    /// For a list that is one text.
    pub fn with_next_page(self, next_page: Option<usize>) -> Self {
        let (Some(page), Some(text)) = (next_page, &self.report.whole.text) else { return self };
        Self::text(format!("{text}\n\nThere are more on page {page}."), Report { next_page, ..self.report })
    }

    pub fn warn(&mut self, warning: &str) {
        self.report.whole.warnings.push(warning.to_owned());
        self.note.extend((!self.note.is_empty()).then(|| format!("warning: {warning}")));
    }

    pub fn error_code(&self) -> Option<Code> {
        self.report.whole.error.as_ref().map(|failure| failure.code)
    }
}

impl From<Failure> for ToolResult {
    fn from(failure: Failure) -> Self {
        let blocks = vec![Block::Text(failure.to_string())];
        let report = Report {
            status: State::Failed,
            whole: Item { error: Some(failure), ..Item::default() },
            ..Report::default()
        };
        Self { blocks, report, ..Self::default() }
    }
}
