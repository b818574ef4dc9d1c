//! Stand-ins that carry text through htmd untouched, which would otherwise escape it and fold its white space.
//!
//! They are private-use characters. A page uses those only for icons, which are dropped, and in code, which is kept
//! apart in a `Piece`.

use std::cell::LazyCell;
use std::sync::LazyLock;

use crate::base::pattern;
use regex::Regex;

use crate::text::cited::Cited;

/// Added to an ASCII punctuation character.
const PUNCTUATION: u32 = 0xE000;
/// Around the index of a piece.
const PIECE_START: char = '\u{E100}';
const PIECE_END: char = '\u{E101}';

pub fn is_private(c: char) -> bool {
    ('\u{E000}'..='\u{F8FF}').contains(&c)
}

/// The stand-in for a character of prose.
pub fn mask(c: char) -> char {
    if c.is_ascii_punctuation() { char::from_u32(PUNCTUATION + c as u32).unwrap_or(c) } else { c }
}

pub fn piece_mark(index: usize) -> String {
    format!("{PIECE_START}{index}{PIECE_END}")
}

pub enum Piece {
    Text {
        markdown: String,
        raw: String,
    },
    Math {
        markdown: String,
        raw: String,
    },
    Citation {
        title: String,
        url: String,
    },
    /// Around words that the model did not write, which the raw form leaves out.
    RemarkStart,
    RemarkEnd,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Markdown,
    /// Markdown for a parser that knows no TeX and would find emphasis in it.
    WithoutMath,
    Raw,
}

/// Markdown with the marks still in it.
pub struct Draft {
    pub text: String,
    pub pieces: Vec<Piece>,
}

impl Draft {
    /// Fills in the marks. `escaped` says which punctuation of the prose, counted from the start, gets a backslash;
    /// the offset of each comes back beside the text.
    pub fn fill(&self, form: Form, escaped: &[bool]) -> (Cited, Vec<usize>) {
        let mut out = Cited::default();
        let mut offsets = Vec::new();
        let mut remark_start = 0;
        for line in self.text.split_inclusive('\n') {
            let margin = LazyCell::new(|| continuation_margin(line));
            let mut rest = line;
            while let Some((at, mark)) = rest.char_indices().find(|(_, c)| is_private(*c)) {
                out.push_str(&rest[..at]);
                rest = &rest[at + mark.len_utf8()..];
                if mark != PIECE_START {
                    if escaped.get(offsets.len()) == Some(&true) {
                        out.text.push('\\');
                    }
                    offsets.push(out.text.len());
                    out.text.extend(char::from_u32(mark as u32 - PUNCTUATION));
                    continue;
                }
                let (index, after) = rest.split_once(PIECE_END).unwrap_or_default();
                rest = after;
                let text = match (index.parse().ok().and_then(|index: usize| self.pieces.get(index)), form) {
                    (Some(Piece::Text { raw, .. } | Piece::Math { raw, .. }), Form::Raw) => raw,
                    (Some(Piece::Math { .. }), Form::WithoutMath) => "(x)",
                    (Some(Piece::Text { markdown, .. } | Piece::Math { markdown, .. }), _) => markdown,
                    (Some(Piece::Citation { title, url }), Form::Markdown | Form::WithoutMath) => {
                        // Spaces in the prose come after a pill, so one before it belongs to a list or heading marker.
                        let follows_marker = out.text.ends_with(' ');
                        out.cite(title, url);
                        out.text.extend((follows_marker && !out.text.ends_with(' ')).then_some(' '));
                        continue;
                    }
                    (Some(Piece::RemarkStart), Form::Raw) => {
                        remark_start = out.text.len();
                        continue;
                    }
                    (Some(Piece::RemarkEnd), Form::Raw) => {
                        out.text.truncate(remark_start);
                        continue;
                    }
                    _ => continue,
                };
                let mut lines = text.split('\n').peekable();
                out.text += lines.next().unwrap_or_default();
                while let Some(line) = lines.next() {
                    out.text.push('\n');
                    out.text += if line.is_empty() && lines.peek().is_some() { margin.trim_end() } else { &margin };
                    out.text += line;
                }
            }
            out.push_str(rest);
        }
        (out, offsets)
    }
}

/// What keeps a further line inside the quotes and list items of `line`.
fn continuation_margin(line: &str) -> String {
    static MARGIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(> |- |[0-9]+\. | )*"));
    MARGIN.find(line).map_or("", |margin| margin.as_str()).replace(|c| c != '>', " ")
}
