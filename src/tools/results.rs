//! A tool's result, in the three forms that callers take: blocks, a closing note and typed JSON.

use super::draft::{Entry, Layout};
use super::shape::Shape;
use super::{Causes, Ended, ResultForm, find};
use crate::base::door::Door;
use crate::base::failure::{Code, Failure};
use crate::base::files;
use crate::base::home::Bundle;
use crate::jobs::{Match, Outcome, Output, Source, Summary, Usage};
use crate::sites::Witness;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use std::path::{Path, PathBuf};

/// The closing note stays short, however long the batch.
const MOST_NOTE_BYTES: usize = 4_000;
const ERASED: &str = "This was a temporary chat. Its text was erased when it was delivered.";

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
    /// The parts whose openings a preview shows.
    pub highlights: Vec<String>,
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
    /// One for each prompt of a batch, in request order. Until the batch ends, only those that have ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items: Option<Vec<Item>>,
    /// Of those items.
    #[serde(default, skip_serializing_if = "Causes::is_empty")]
    pub failures: Causes,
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
    /// Its place among the requests, from 0. Only the items of a batch that has not ended have it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub continuation_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The JSON in the answer, with its numbers as written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub json: Option<Box<RawValue>>,
    /// The change that an edit proposes or has made, for `git apply`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch: Option<String>,
    /// One for each image, in the order of `files`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Shape>,
    /// The files that went with the prompt, in one line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sent: Option<String>,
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

/// Puts an outcome's failures in the words of the door that it is about to go out by.
pub fn word_failures(outcome: &mut Outcome, door: Door) {
    let unwritten = outcome.saved.as_mut().and_then(|saved| saved.as_mut().err());
    for failure in outcome.result.as_mut().err().into_iter().chain(unwritten) {
        // Looked for now, since old bundles are removed.
        let fragment = failure.bundle.as_ref().map(|folder| folder.join(Bundle::FRAGMENT));
        let fragment = fragment.filter(|file| failure.code == Code::Incomplete && file.is_file());
        let place = fragment.map(|file| format!("The part that came is in {}.", file.display()));
        *failure = place.into_iter().fold(failure.clone(), Failure::and).worded(door);
    }
}

pub fn not_saved(path: impl std::fmt::Display) -> String {
    format!("Not saved: {path} was changed, removed or named by a newer call")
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

    /// The file for the result of a whole call. Neither a failure nor the result of one item goes there.
    pub fn whole_file(&self, result: &ToolResult) -> Option<&Path> {
        let is_whole = result.error_code().is_none() && self.outcomes.len() == self.plan.size;
        self.plan.output_file.as_deref().filter(|_| is_whole)
    }

    /// Writes the text of a whole call's result, if `may_write`, and has the result say what is true of the file.
    pub fn save_whole(&self, result: &mut ToolResult, file: &Path, may_write: bool) {
        let Some(Block::Text(text)) = result.blocks.first() else { return };
        let written = may_write.then(|| files::write(file, text.as_bytes()));
        if files::read(file, text.len() as u64).is_ok_and(|found| found == text.as_bytes()) {
            result.report.whole.files.push(file.to_owned());
            match self.layout().returns_whole {
                true => result.note.push(format!("file: {}", file.display())),
                false => result.blocks = vec![Block::Text(format!("Saved the answers to {}", file.display()))],
            }
        } else if let Some(Err(error)) = written {
            result.warn(&format!("Could not write {}: {error}. The answers are given here.", file.display()));
        } else {
            result.warn(&format!("{}.", not_saved(file.display())));
        }
    }

    /// For a batch that has not ended. `outcomes` are those of the jobs that have.
    pub fn items_so_far(&self) -> Option<Vec<Item>> {
        let items = self.entries().zip(self.outcomes);
        let items =
            items.map(|((entry, outcome), (index, _))| Item { index: Some(*index), ..Item::of(entry, outcome) });
        self.layout().is_batch.then(|| items.collect())
    }

    pub fn wants_export(&self) -> bool {
        self.layout().exports
    }

    pub fn result(&self) -> ToolResult {
        let tool = match find(&self.plan.tool) {
            Ok(tool) => tool,
            Err(failure) => return ToolResult::failed(&failure, self.client.door),
        };
        let layout = self.layout();
        let mut items: Vec<_> = self.entries().map(|(entry, outcome)| Item::of(entry, outcome)).collect();
        let failures: Vec<_> = items.iter().filter_map(|item| item.error.as_ref()).collect();
        let causes = Causes::of(failures.iter().copied());
        let commonest = failures.iter().find(|failure| Some(failure.code) == causes.commonest());
        let error = commonest.filter(|_| failures.len() == items.len()).map(|failure| (*failure).clone());

        let (whole, items) = match items.pop_if(|_| !layout.is_batch) {
            Some(last) => ((tool.reported)(self, last), None),
            None => (Item { continuation_id: Some(self.id.to_owned()), error, ..Item::default() }, Some(items)),
        };
        let status = if whole.error.is_some() { State::Failed } else { State::Done };
        let mut report = Report {
            status,
            whole,
            failures: if layout.is_batch { causes } else { Causes::default() },
            items,
            ..Report::default()
        };
        let is_erased = |(_, outcome): &(usize, Outcome)| outcome.done().is_ok_and(|done| done.erased);
        let was_erased = self.outcomes.iter().any(is_erased);
        let blocks = match was_erased && tool.form != ResultForm::Parsed {
            true => vec![Block::Text(ERASED.into())],
            false => (tool.result)(self),
        };
        let note =
            if tool.form == ResultForm::Parsed { Vec::new() } else { report.note_beside(&blocks, self.client.door) };
        // For a caller who reads the report, and not the blocks.
        report.whole.warnings.extend(was_erased.then(|| ERASED.into()));
        ToolResult {
            blocks,
            note,
            is_one_string: tool.form != ResultForm::Blocks,
            report,
            highlights: (tool.highlights)(self),
        }
    }
}

impl Item {
    pub fn of(entry: Entry, outcome: &Outcome) -> Self {
        let mut item = Self {
            continuation_id: Some(outcome.id.clone()),
            label: Some(entry.label).filter(|label| !label.is_empty()),
            files: outcome.saved_files().to_vec(),
            chat_url: outcome.chat_url.clone(),
            sent: entry.sent.filter(|_| outcome.result.as_ref().is_ok_and(|done| !done.skipped)),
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
        item.patch = done.edit.as_ref().map(|edit| edit.patch.clone());
        let skipped =
            outcome.saved_files().iter().filter(|_| done.skipped && matches!(outcome.output, Output::Images { .. }));
        item.images =
            done.images.iter().map(|image| &image.path).chain(skipped).filter_map(|path| Shape::of(path)).collect();
        item.warnings
            .extend(item.images.iter().zip(1..).flat_map(|(shape, number)| entry.picture.misses(number, shape)));
        if entry.expects_search && done.searched == Some(false) {
            item.warnings.push("The site answered without searching the web.".into());
        }
        item
    }

    pub(super) fn facts(&self) -> Vec<String> {
        let named = [("model", &self.model), ("chat", &self.chat_url), ("sent", &self.sent)];
        let facts = named.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}", value.as_ref()?)));
        let images = self.images.iter().zip(1..).map(|(shape, number)| format!("image {number}: {shape}"));
        facts.chain(images).chain(self.warnings.iter().map(|warning| format!("warning: {warning}"))).collect()
    }
}

impl Report {
    /// It leaves out the paths that `blocks` have given.
    pub(super) fn note_beside(&self, blocks: &[Block], door: Door) -> Vec<String> {
        let mut lines: Vec<_> = self.whole.continuation_id.iter().map(|id| format!("continuation_id: {id}")).collect();
        lines.extend(self.whole.facts());
        let is_given =
            |path: &str| blocks.iter().any(|block| matches!(block, Block::Text(text) if text.contains(path)));
        let paths = self.whole.files.iter().map(|file| file.to_string_lossy()).filter(|path| !is_given(path));
        lines.extend(paths.map(|path| format!("file: {path}")));
        lines.extend((!self.failures.is_empty()).then(|| format!("failed: {}", self.failures)));
        let mut room = MOST_NOTE_BYTES;
        // An item that failed without a chat has nothing to follow up.
        let is_of_use = |(_, item): &(usize, &Item)| item.error.is_none() || !item.facts().is_empty();
        for (shown, item) in self.items.iter().flatten().enumerate().filter(is_of_use) {
            let (label, id) =
                (item.label.as_deref().unwrap_or_default(), item.continuation_id.as_deref().unwrap_or_default());
            let line = format!("[{label}] {}", [vec![format!("id: {id}")], item.facts()].concat().join("; "));
            let Some(left) = room.checked_sub(line.len()) else {
                lines.push(format!(
                    "Only the first {shown} items are listed. For the next, {}, and so on.",
                    door.getting(id)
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

    pub fn warn(&mut self, warning: &str) {
        self.report.whole.warnings.push(warning.to_owned());
        self.note.extend((!self.note.is_empty()).then(|| format!("warning: {warning}")));
    }

    pub fn error_code(&self) -> Option<Code> {
        self.report.whole.error.as_ref().map(|failure| failure.code)
    }

    pub fn failed(failure: &Failure, door: Door) -> Self {
        let failure = failure.worded(door);
        let blocks = vec![Block::Text(failure.to_string())];
        let report = Report {
            status: State::Failed,
            whole: Item { error: Some(failure), ..Item::default() },
            ..Report::default()
        };
        Self { blocks, report, ..Self::default() }
    }
}
