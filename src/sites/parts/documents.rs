//! Documents that the model writes and edits through tools: canvases, artifacts and files.

use super::{Part, apart};
use serde_json::Value;
use std::collections::HashMap;

/// A few edits could otherwise multiply a document's size without end.
pub const LARGEST_DOCUMENT: usize = 8 << 20;

#[derive(Clone, Default)]
pub struct Document {
    pub title: String,
    /// `None` for prose, which is Markdown.
    pub language: Option<String>,
    /// `None` if an edit could not be followed, as when the turn that wrote the document was not seen.
    pub text: Option<String>,
    /// What the edits put in, since the text was last known.
    pub new_passages: Vec<String>,
    /// Citations of the text, in the site's own form.
    pub citations: Value,
}

impl Document {
    pub fn rewrite(&mut self, text: Option<&str>) {
        (self.text, self.new_passages, self.citations) = (text.map(str::to_owned), Vec::new(), Value::Null);
    }

    /// `change` gives the text with `passage` in it, or `None` if it does not apply.
    pub fn edit(&mut self, passage: &str, change: impl FnOnce(&str) -> Option<String>) {
        self.text = self.text.as_deref().and_then(change);
        self.new_passages.extend(self.text.is_none().then(|| passage.to_owned()));
        // Their offsets no longer fit, so they go to the end.
        for citation in self.citations.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
            citation.shift_remove("end_index");
        }
    }

    fn parts(&self, prose: &impl Fn(&str, &Value) -> Vec<Part>) -> Vec<Part> {
        let body = |text: &String| match &self.language {
            Some(language) => vec![Part::Code { language: language.clone(), source: text.clone() }],
            None => apart(prose(text, &self.citations)),
        };
        let heading = self.text.as_deref().and_then(|text| text.trim_start().lines().next());
        let names_itself = self.language.is_none() && heading.is_some_and(|line| line.contains(&self.title));
        let mut parts = Vec::from_iter((!names_itself).then(|| Part::Title(self.title.clone())));
        parts.extend(self.text.iter().chain(&self.new_passages).flat_map(body));
        if self.text.is_none() {
            let name = if self.new_passages.is_empty() { "a document" } else { "the rest of an edited document" };
            parts.extend(apart([Part::unknown(name)]));
        }
        parts
    }
}

/// A chat's documents by id, and where in our turn each first appears.
#[derive(Default)]
pub struct Documents {
    all: HashMap<String, Document>,
    shown: Vec<(usize, String)>,
}

impl Documents {
    pub fn get(&mut self, id: &str) -> &mut Document {
        self.all.entry(id.to_owned()).or_default()
    }

    /// Has the document appear after `parts`, unless it already appears among them.
    pub fn show(&mut self, id: &str, parts: &[Part]) {
        if self.shown.iter().all(|(_, shown)| shown != id) {
            self.shown.push((parts.len(), id.to_owned()));
        }
    }

    /// What was shown so far belongs to earlier turns.
    pub fn begin_turn(&mut self) {
        self.shown.clear();
    }

    /// Puts each document that was shown among `parts` once, as it stands after its last edit.
    pub fn place(mut self, parts: &mut Vec<Part>, prose: impl Fn(&str, &Value) -> Vec<Part>) {
        for (at, id) in std::mem::take(&mut self.shown).into_iter().rev() {
            parts.splice(at..at, self.get(&id).parts(&prose));
        }
    }
}
