//! An answer's Markdown with its citations kept beside it, so that it can be given with or without them.

use std::collections::HashSet;
use std::ops::Range;

use pulldown_cmark::{Event, Tag};
use serde::{Deserialize, Serialize};
use url::Url;

use super::markdown::{events, opens_fence};
use super::urls::destination;
pub use super::urls::without_tracking;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cited {
    pub text: String,
    pub citations: Vec<Citation>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Citation {
    /// Byte offset in the text. Citations are in ascending order.
    pub at: usize,
    pub title: String,
    pub url: String,
}

/// Scripts from here on are written without spaces.
const FIRST_UNSPACED: char = '\u{2E80}';

pub fn is_in_spaced_word(character: char) -> bool {
    character.is_alphanumeric() && character < FIRST_UNSPACED
}

impl Cited {
    pub fn push_str(&mut self, text: &str) {
        // `cite` took the space that parted two words.
        let follows_citation = self.citations.last().is_some_and(|last| last.at == self.text.len());
        if follows_citation
            && text.starts_with(is_in_spaced_word)
            && self.text.ends_with(|c: char| !c.is_whitespace() && c < FIRST_UNSPACED)
        {
            self.text.push(' ');
        }
        self.text.push_str(text);
    }

    /// Cites at the current end, and removes the spaces before the mark so that the text reads clean without it.
    /// A URL that is not http(s), or is already cited at this place, adds no citation.
    pub fn cite(&mut self, title: &str, url: &str) {
        self.trim_spaces();
        let url = without_tracking(url.trim());
        let Some(parsed) = Url::parse(&url).ok().filter(|url| matches!(url.scheme(), "http" | "https")) else { return };
        let at = self.text.len();
        if self.citations.iter().rev().take_while(|other| other.at == at).any(|other| other.url == url) {
            return;
        }
        let title = if title.trim().is_empty() { parsed.host_str().unwrap_or_default() } else { title.trim() };
        self.citations.push(Citation { at, title: title.to_owned(), url });
    }

    /// Appends `other` as a new paragraph, unless it is empty.
    pub fn push_block(&mut self, other: Cited) {
        let other = other.trimmed();
        if other.text.is_empty() {
            return;
        }
        self.trim_end();
        if !self.text.is_empty() {
            self.text.push_str("\n\n");
        }
        let offset = self.text.len();
        self.text.push_str(&other.text);
        self.citations.extend(other.citations.into_iter().map(|cited| Citation { at: cited.at + offset, ..cited }));
    }

    /// Removes the spaces after the last word of a line.
    pub fn trim_spaces(&mut self) {
        let words = self.text.trim_end_matches([' ', '\t', '\u{A0}']);
        let is_indentation = words.is_empty() || words.ends_with('\n');
        if !is_indentation {
            self.truncate(words.len());
        }
    }

    /// A part of the text, with the citations that follow any of it.
    pub fn slice(&self, range: Range<usize>) -> Cited {
        let within = self.citations.iter().filter(|citation| range.start < citation.at && citation.at <= range.end);
        let citations = within.map(|citation| Citation { at: citation.at - range.start, ..citation.clone() }).collect();
        Cited { text: self.text[range].to_owned(), citations }
    }

    /// The text cut at its citations, each piece with the citation that follows it.
    pub fn pieces(&self) -> impl Iterator<Item = (&str, Option<&Citation>)> {
        let mut done = 0;
        self.citations.iter().map(Some).chain([None]).map(move |citation| {
            let end = citation.map_or(self.text.len(), |citation| citation.at);
            (&self.text[std::mem::replace(&mut done, end)..end], citation)
        })
    }

    pub fn trim_end(&mut self) {
        self.truncate(self.text.trim_end().len());
    }

    /// Removes outer blank lines and trailing space. The first line keeps its indentation.
    pub fn trimmed(mut self) -> Cited {
        self.trim_end();
        let start = line_start(&self.text, self.text.len() - self.text.trim_start().len());
        self.text.drain(..start);
        for citation in &mut self.citations {
            citation.at = citation.at.saturating_sub(start);
        }
        self
    }

    /// The text with its citations as links: `fact ([Title](url), [Other](url))`.
    pub fn with_links(&self) -> String {
        if self.citations.is_empty() {
            return self.text.clone();
        }
        let layout = Layout::of(&self.text);
        let mut placed: Vec<(Place, &Citation)> = Vec::new();
        for group in self.citations.chunk_by(|a, b| a.at == b.at) {
            let place = layout.place(group[0].at);
            placed.extend(group.iter().map(|citation| (place, citation)));
        }
        placed.sort_by_key(|(place, _)| place.at);

        let mut linked = String::new();
        let mut done = 0;
        for group in placed.chunk_by(|a, b| a.0.at == b.0.at) {
            let place = group[0].0;
            let mut seen = HashSet::new();
            let links: Vec<String> =
                group.iter().filter(|(_, c)| seen.insert(&c.url)).map(|(_, c)| link(&c.title, &c.url)).collect();
            let links = format!("({})", links.join(", "));
            linked += &self.text[done..place.at];
            done = place.at;
            if let Some(block) = place.after_block {
                linked += &paragraph_after(block, &links, &self.text[done..]);
            } else {
                linked += if linked.is_empty() || linked.ends_with(char::is_whitespace) { "" } else { " " };
                linked += &links;
            }
        }
        linked + &self.text[done..]
    }

    fn truncate(&mut self, len: usize) {
        self.text.truncate(len);
        self.citations.iter_mut().rev().take_while(|citation| citation.at > len).for_each(|citation| citation.at = len);
    }
}

/// A Markdown link, whatever marks its words and address hold.
pub fn link(words: &str, url: &str) -> String {
    let mut title = String::new();
    for c in words.split_whitespace().collect::<Vec<_>>().join(" ").chars() {
        if "\\[]|*_`<~".contains(c) {
            title.push('\\');
        }
        title.push(c);
    }
    format!("[{title}]({})", destination(url))
}

fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |end| end + 1)
}

/// `links` as a paragraph between a code block or rule and the `rest`, inside the same list item or quote.
fn paragraph_after(block: &str, links: &str, rest: &str) -> String {
    let last_line = &block[line_start(block, block.len())..];
    let content = last_line.trim_start_matches([' ', '\t', '>']);
    let margin = &last_line[..last_line.len() - content.len()];
    let fence = block.chars().next().filter(|c| "`~".contains(*c));
    let fence = &block[..block.len() - block.trim_start_matches(|c| Some(c) == fence).len()];
    let is_closed = fence.is_empty() || (block.contains('\n') && content.starts_with(fence));
    let (closing, margin) = if is_closed { (String::new(), margin) } else { (format!("\n{fence}"), "") };
    let blank = format!("\n{}", margin.trim_end());
    let text_follows = rest.lines().nth(1).is_some_and(|line| !line.trim().is_empty());
    format!("{closing}{blank}\n{margin}{links}{}", if text_follows { &blank } else { "" })
}

#[derive(Clone, Copy)]
struct Place<'a> {
    at: usize,
    after_block: Option<&'a str>,
}

/// The parts of a text that a link must not be put into, each list in order.
#[derive(Default)]
struct Layout<'a> {
    text: &'a str,
    blocks: Vec<Range<usize>>,
    tables: Vec<Range<usize>>,
    cells: Vec<Range<usize>>,
    spans: Vec<Range<usize>>,
}

impl<'a> Layout<'a> {
    fn of(text: &'a str) -> Self {
        let mut layout = Layout { text, ..Layout::default() };
        for (event, range) in events(text) {
            let list = match event {
                _ if opens_fence(&event) => &mut layout.blocks,
                Event::Rule => &mut layout.blocks,
                Event::Start(Tag::Table(_)) => &mut layout.tables,
                // The parser pads short rows with cells that are not in the text.
                Event::Start(Tag::TableCell) if !range.is_empty() => &mut layout.cells,
                Event::Code(_) | Event::Start(Tag::Link { .. } | Tag::Image { .. }) => &mut layout.spans,
                _ => continue,
            };
            if list.last().is_none_or(|outer| outer.end <= range.start) {
                list.push(range.start..range.start + text[range].trim_end().len());
            }
        }
        layout
    }

    /// The nearest place to `wanted` where links change nothing around them.
    fn place(&self, wanted: usize) -> Place<'a> {
        let text = self.text;
        let wanted = (0..=wanted.min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
        let (before, after) = text.split_at(wanted);
        let words = before.trim_end();
        let line_ends = before[words.len()..].matches('\n').count();
        let stands_alone = line_ends > 1 && (after.is_empty() || after.starts_with("\n\n"));
        let mut at = match words.len() {
            0 => text.len() - text.trim_start().trim_start_matches(|c| c != '\n').len(),
            _ if stands_alone => wanted,
            end => end,
        };
        let last_before =
            |ranges: &[Range<usize>], at| ranges[..ranges.partition_point(|r| r.start <= at)].last().cloned();
        if let Some(block) = last_before(&self.blocks, at).filter(|block| at <= block.end) {
            return Place { at: block.end, after_block: Some(&text[block]) };
        }
        if let Some(table) = last_before(&self.tables, at).filter(|table| at <= table.end) {
            let cell = last_before(&self.cells, at).filter(|cell| cell.start >= table.start);
            at = cell.map_or(at + usize::from(text[at..].starts_with('|')), |cell| at.min(cell.end));
        }
        if let Some(span) = last_before(&self.spans, at).filter(|span| span.start < at) {
            at = at.max(span.end);
        }
        Place { at, after_block: None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Cites one source at each `@`.
    fn cited(marked: &str) -> Cited {
        let mut cited = Cited::default();
        for (index, part) in marked.split('@').enumerate() {
            if index > 0 {
                cited.cite("T", "https://a.test/");
            }
            cited.push_str(part);
        }
        cited
    }

    #[test]
    fn reads_clean_with_and_without_links() {
        let mut answer = Cited::default();
        answer.push_str("Tides follow the moon ");
        answer.cite("A [b] |\nc", "https://a.test/x)?utm_source=s");
        answer.cite("Again", "https://a.test/x)");
        answer.cite("Script", "javascript:void(0)");
        answer.cite(" ", "https://b.test/");
        answer.push_str(".");
        assert_eq!(answer.text, "Tides follow the moon.");
        let linked = r"Tides follow the moon ([A \[b\] \| c](https://a.test/x%29), [b.test](https://b.test/)).";
        assert_eq!(answer.with_links(), linked);
        assert_eq!(cited("one @two").text, "one two");
    }

    #[test]
    fn links_break_no_structure() {
        for (marked, expected) in [
            ("```\na@\nb\n```@\nnext", "```\na\nb\n```\n\n@\n\nnext"),
            ("- x\n  ```\n  a\n  ```\n@", "- x\n  ```\n  a\n  ```\n\n  @\n"),
            ("```\nopen@", "```\nopen\n```\n\n@"),
            ("see\n@```\na\n```", "see @\n```\na\n```"),
            ("| a | b |\n|---|---|\n| 1 @ | 2 |@", "| a | b |\n|---|---|\n| 1 @ | 2 @ |"),
            ("| a |\n|---|@\n| 1 |\n@", "| a @ |\n|---|\n| 1 @ |\n"),
            ("`a@.b` and [c@.d](e)", "`a.b` @ and [c.d](e) @"),
            ("@# Title\n\ntext\n\n@", "# Title @\n\ntext\n\n@"),
        ] {
            assert_eq!(cited(marked).with_links().replace("([T](https://a.test/))", "@"), expected);
        }
    }

    #[test]
    fn offsets_follow_trimming_and_joining() {
        let mut answer = cited("\n \n  é@ \n\n@").trimmed();
        answer.push_block(cited(" \n"));
        answer.push_block(cited("\nb@."));
        assert_eq!(answer.text, "  é\n\nb.");
        assert_eq!(answer.citations.iter().map(|citation| citation.at).collect::<Vec<_>>(), [4, 4, 7]);
    }

    #[test]
    fn any_offset_gives_a_link() {
        let parts = ["```", "\n", "\n\n", "|", "|-|", "é", " ", "> ", "- ", "`", "[a](b)", "---", "\r\n", "\t"];
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let text: String = (0..rng.usize(..12)).map(|_| parts[rng.usize(..parts.len())]).collect();
            let citations = vec![Citation { at: rng.usize(..30), title: "T".into(), url: "u".into() }];
            assert!(Cited { text, citations }.with_links().contains("([T](u))"));
        }
    }
}
