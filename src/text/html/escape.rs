//! Finds the punctuation of the prose that a Markdown parser takes for syntax, by asking one.

use pulldown_cmark::{Event, Tag, TagEnd};

use super::marks::{Draft, Form};
use crate::text::markdown::events;

/// One escape can uncover the need for another. Ordinary text settles in two or three rounds.
const ROUNDS: usize = 8;

/// For each punctuation character of the prose, whether it needs a backslash.
pub fn needed(draft: &Draft) -> Vec<bool> {
    let mut escaped = Vec::new();
    for _ in 0..ROUNDS {
        let (filled, offsets) = draft.fill(Form::WithoutMath, &escaped);
        escaped.resize(offsets.len(), false);
        let (text, shown) = (filled.text.as_bytes(), shown_as_text(&filled.text));
        let lost: Vec<usize> = (0..offsets.len()).filter(|&index| !shown[offsets[index]] && !escaped[index]).collect();
        if lost.is_empty() {
            return escaped;
        }
        let same_construct =
            |a: &usize, b: &usize| (offsets[*a]..offsets[*b]).all(|at| !shown[at] && text[at] != b'\n');
        for construct in lost.chunk_by(same_construct) {
            let start = offsets[construct[0]];
            match text[start] {
                // A link is undone at its `]` alone, because `\[..\]` would read as maths.
                b'[' | b'!' if construct.len() <= 2 && opens_link(&text[start..], &shown[start..], construct.len()) => {
                }
                // The rest of the construct is harmless once its delimiters are text.
                delimiter @ (b'*' | b'_' | b'~' | b'`' | b'<' | b'&' | b'\\') => {
                    construct.iter().for_each(|&index| escaped[index] |= text[offsets[index]] == delimiter);
                }
                _ => escaped[construct[0]] = true,
            }
        }
    }
    vec![true; escaped.len()]
}

/// Whether the first `len` bytes end in a bracket that visible text follows.
fn opens_link(text: &[u8], shown: &[bool], len: usize) -> bool {
    text[len - 1] == b'[' && shown.get(len) == Some(&true)
}

/// For each byte, whether a reader sees it as it stands.
fn shown_as_text(markdown: &str) -> Vec<bool> {
    let mut shown = vec![false; markdown.len()];
    let mut in_code = false;
    for (event, range) in events(markdown) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Text(text) if !in_code && *text == markdown[range.clone()] => shown[range].fill(true),
            _ => {}
        }
    }
    shown
}
