//! Gathers a reply's parts, from either transport.

use crate::base::pattern;
use crate::sites::parts::documents::Documents;
use crate::sites::parts::{self, Part, apart};
use crate::sites::{Answer, Reading, Witness, first_text, items, text};
use crate::text::cited::is_in_spaced_word;
use regex::Regex;
use serde_json::Value;
use std::sync::LazyLock;

/// What stands for a tool's block in a chat that was fetched or exported as plain text.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let sentences = "This block is not supported on your current device yet|Viewing artifacts created via .* on mobile";
    pattern(&format!("```\n(?:{sentences})\\.\n```"))
});

/// A citation's place, as the number of characters before it, and its title and address.
pub type Source<'a> = (usize, &'a str, &'a str);

#[derive(Default)]
pub struct Assembly {
    pub chat: String,
    pub parts: Vec<Part>,
    pub documents: Documents,
    pub reasoning: Vec<String>,
    pub research: Research,
    last: Last,
}

#[derive(Default, PartialEq)]
pub enum Research {
    #[default]
    NotBegun,
    Running,
    /// It is said to be done, and its report has not been seen.
    Reported,
    /// With what the site said of it.
    Failed(String),
}

#[derive(Default, PartialEq)]
enum Last {
    #[default]
    Nothing,
    /// Text that the next block goes on from, whatever that starts with.
    OpenText,
    Text,
    Other,
}

impl Assembly {
    pub fn new(chat: Option<&str>) -> Self {
        Self { chat: chat.unwrap_or_default().to_owned(), ..Self::default() }
    }

    /// What was gathered so far belongs to earlier turns, which leave only their documents.
    pub fn begin_turn(self) -> Self {
        let Self { chat, mut documents, .. } = self;
        documents.begin_turn();
        Self { chat, documents, ..Self::default() }
    }

    pub fn text(&mut self, text: &str, sources: Vec<Source>) {
        if text.is_empty() && sources.is_empty() {
            return;
        }
        // Neighbouring blocks can be parts of one sentence.
        let goes_on = self.last == Last::OpenText || text.starts_with(|c| " \n.,;:?)。，、；：".contains(c));
        self.parts.extend((!goes_on && !text.is_empty()).then_some(Part::Break));
        let mut parts = cited(text, sources);
        // Older streams open with a stray space.
        if let (Last::Nothing, Some(Part::Text(first))) = (&self.last, parts.first_mut())
            && first.starts_with(' ')
            && !first.starts_with("  ")
        {
            first.remove(0);
        }
        self.parts.extend(parts);
        self.last = if text.ends_with(char::is_whitespace) { Last::OpenText } else { Last::Text };
    }

    /// The length limit can fall inside a word or a fence.
    pub fn continue_text(&mut self) {
        self.last = Last::OpenText;
    }

    /// Takes what a block other than text shows, which may be nothing.
    pub fn other(&mut self, parts: impl IntoIterator<Item = Part>) {
        self.parts.extend(apart(parts));
        if self.last != Last::Nothing {
            self.last = Last::Other;
        }
    }

    /// Comes before a document or a file. If that is a report, all before it only said that research had begun.
    pub fn make_way_for_report(&mut self) {
        if self.research == Research::Running {
            self.parts.clear();
            self.documents.begin_turn();
            self.research = Research::Reported;
        }
    }

    pub fn finish(mut self, model: Option<String>, witness: Witness) -> Reading {
        match &self.research {
            Research::Running => return researching(),
            Research::Failed(words) => return Reading::Failed(super::errors::of_research(words)),
            Research::NotBegun | Research::Reported => {}
        }
        self.documents.place(&mut self.parts, |prose, citations| cited(prose, sources(citations)));
        let is_report = self.research != Research::NotBegun;
        let answer = Answer { model, witness, is_report, reasoning: self.reasoning, ..parts::render(self.parts) };
        if answer.markdown.text.is_empty() && answer.files.is_empty() {
            Reading::Ended
        } else {
            Reading::Finished(answer)
        }
    }
}

/// Claude states no plan and no step.
pub fn researching() -> Reading {
    Reading::Researching("researching".into())
}

pub fn sources(citations: &Value) -> Vec<Source<'_>> {
    let all = items(citations).flat_map(|citation| {
        let at = citation["end_index"].as_u64().map_or(usize::MAX, |at| at as usize);
        [citation].into_iter().chain(items(&citation["sources"])).map(move |source| {
            let page_title = Some(text(&source["metadata"]["preview_title"])).filter(|title| !title.is_empty());
            let source = source.get("details").filter(|details| details["url"].is_string()).unwrap_or(source);
            (at, page_title.unwrap_or(first_text(source, &["title", "source"])), text(&source["url"]))
        })
    });
    all.filter(|(_, _, url)| !url.is_empty()).collect()
}

fn cited(text: &str, mut sources: Vec<Source>) -> Vec<Part> {
    let mut parts = Vec::new();
    let push_text = |parts: &mut Vec<Part>, text: &str| {
        for (at, piece) in PLACEHOLDER.split(text).enumerate() {
            parts.extend((at > 0).then(|| Part::unknown("a tool's block")));
            parts.push(Part::Text(piece.to_owned()));
        }
    };
    sources.sort_by_key(|(at, ..)| *at);
    let (mut rest, mut counted) = (text, 0);
    for (at, title, url) in sources {
        // The unit of the offsets is not established, so a citation never splits a word.
        let mut after = rest.char_indices().skip(at.saturating_sub(counted));
        let end = after.find(|(_, next)| !is_in_spaced_word(*next)).map_or(rest.len(), |(end, _)| end);
        let span = rest[..end].trim_end();
        counted += span.chars().count();
        push_text(&mut parts, span);
        parts.push(Part::source(title, url));
        rest = &rest[span.len()..];
    }
    push_text(&mut parts, rest);
    parts
}
