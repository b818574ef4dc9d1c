//! Picks the one value that an answer means, among its fences, prose and citation marks.

use crate::base::pattern;
use std::sync::LazyLock;

use regex::Regex;

use super::scan::{Soundness, scan};
use super::{JsonError, is_valid};

struct Candidate<'a> {
    text: &'a str,
    fault: Option<JsonError>,
    in_json_fence: bool,
}

/// Faulty candidates compete too: a small example must not stand in for an answer that is broken or cut off.
pub fn best(answer: &str) -> Result<&str, JsonError> {
    let mut found = Vec::new();
    search(answer, false, &mut found);
    let rank = |c: &Candidate| (c.in_json_fence, c.fault == Some(JsonError::Truncated), c.text.len());
    let best = found.into_iter().rev().max_by_key(rank).ok_or(JsonError::NotFound)?;
    best.fault.map_or(Ok(best.text), Err)
}

fn search<'a>(text: &'a str, in_json_fence: bool, found: &mut Vec<Candidate<'a>>) {
    let text = text.trim();
    if !text.starts_with(['{', '[']) && is_valid(text) {
        return found.push(Candidate { text, fault: None, in_json_fence });
    }
    // For each bracket that prose has open, how many candidates came before it.
    let mut open_brackets: Vec<usize> = Vec::new();
    let first = found.len();
    let mut at = 0;
    while let Some(offset) = text[at..].find(['{', '[', '}', ']', '`', '~']) {
        let (before, rest) = text.split_at(at + offset);
        at = before.len();
        if rest.starts_with(['}', ']']) {
            found.truncate(open_brackets.pop().unwrap_or(found.len()));
            at += 1;
        } else if rest.starts_with(['`', '~']) {
            let marker = &rest[..rest.len() - rest.trim_start_matches(&rest[..1]).len()];
            let fence = if in_json_fence { None } else { Fence::at(before, marker, &rest[marker.len()..]) };
            at += marker.len();
            if let Some(fence) = fence {
                open_brackets.clear();
                at += fence.len;
                fence.search(found);
            }
        } else {
            let scan = scan(rest);
            let (value, after) = rest.split_at(scan.len);
            at += scan.len;
            let fault = match scan.soundness {
                Soundness::Prose(open) => {
                    open_brackets.extend(std::iter::repeat_n(found.len(), open));
                    continue;
                }
                Soundness::Whole => None,
                Soundness::Faulty(fault) => Some(fault),
            };
            let around = AroundValue { before, after };
            if around.is_code() || !(scan.distinctive || around.presents(value, in_json_fence)) {
                continue;
            }
            // A json fence with two values, as in JSON Lines, has none that is the whole.
            let is_part = around.is_inside_value(!open_brackets.is_empty()) || (in_json_fence && found.len() > first);
            let fault = fault.or(is_part.then(|| JsonError::Unrepairable("it is one part of several".into())));
            if is_part && let Some(sibling) = found[first..].last_mut().filter(|c| c.in_json_fence == in_json_fence) {
                sibling.fault = sibling.fault.take().or(fault.clone());
            }
            found.push(Candidate { text: value, fault, in_json_fence });
        }
    }
}

/// Found here rather than by a Markdown parser, which would also see fences inside a JSON string with raw line ends.
struct Fence<'a> {
    language: String,
    body: &'a str,
    /// From the end of the opening marker to the end of the closing one.
    len: usize,
}

impl<'a> Fence<'a> {
    fn at(before: &str, marker: &str, after: &'a str) -> Option<Self> {
        if marker.len() < 3 {
            return None;
        }
        let label = after.trim_start_matches(' ');
        let content = label.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
        let language = label[..label.len() - content.len()].to_ascii_lowercase();
        let margin = before.trim_end_matches(|c: char| c.is_ascii_digit() || " \t-*.".contains(c));
        if !(margin.is_empty() || margin.ends_with('\n') || language == "json") {
            return None;
        }
        // A valid string holds no line end, so a marker beside one is outside it.
        let closing = content.match_indices(marker).map(|(at, _)| at).find(|&at| {
            let next = &content[at + marker.len()..];
            content[..at].trim_end_matches([' ', '\t']).ends_with('\n') || next.is_empty() || next.starts_with('\n')
        });
        let len = after.len() - content.len() + closing.map_or(content.len(), |at| at + marker.len());
        Some(Fence { language, body: content[..closing.unwrap_or(content.len())].trim(), len })
    }

    fn search(self, found: &mut Vec<Candidate<'a>>) {
        if self.language.starts_with("json") {
            return search(self.body, true, found);
        }
        if !self.body.starts_with(['{', '[']) {
            return;
        }
        // Any other fence may hold a program, so it counts only if the value is all of it.
        let is_plain = matches!(self.language.as_str(), "" | "text" | "txt" | "plaintext");
        let scan = scan(self.body);
        let fault = match scan.soundness {
            Soundness::Whole if scan.len == self.body.len() && (is_plain || is_valid(self.body)) => None,
            Soundness::Faulty(fault) if is_plain => Some(fault),
            _ => return,
        };
        found.push(Candidate { text: self.body, fault, in_json_fence: false });
    }
}

/// The text on both sides of a bracketed value.
struct AroundValue<'a> {
    before: &'a str,
    after: &'a str,
}

impl AroundValue<'_> {
    /// The last words before the value; few, so that many values on one long line cost no more than on many.
    fn lead(&self) -> &str {
        let before = self.before.trim_end();
        &before[before.char_indices().rev().take(80).last().map_or(0, |(at, _)| at)..]
    }

    fn starts_line(&self) -> bool {
        let before = self.before.trim_end_matches([' ', '\t']);
        before.is_empty() || before.ends_with('\n')
    }

    /// An index, an argument, an assignment or the text of a link.
    fn is_code(&self) -> bool {
        static LEAD: LazyLock<Regex> = LazyLock::new(|| pattern(r"([^=]=|=>|[A-Za-z0-9_]\(|(?m:^)\s*return)$"));
        let is_index = self.before.ends_with(|c: char| c.is_ascii_alphanumeric() || "_])$".contains(c));
        is_index || self.after.starts_with('(') || LEAD.is_match(self.lead())
    }

    /// Whether the answer sets apart a value that, in a sentence, would be a citation, a task box or a placeholder.
    fn presents(&self, value: &str, in_json_fence: bool) -> bool {
        static SOURCES: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\b(source|reference|citation|see)s?\W*$"));
        if self.before.is_empty() && self.after.is_empty() {
            return true;
        }
        let after = self.after.trim_start_matches([' ', '\t', '\r', '.']);
        if !(after.is_empty() || after.starts_with('\n')) || SOURCES.is_match(self.lead()) {
            return false;
        }
        let introduced = self.lead().trim_end_matches('*').ends_with([':', '：']);
        let inside = value.trim_matches(['[', ']']);
        let is_mark = !inside.is_empty() && inside.bytes().all(|b| b.is_ascii_digit() || b == b' ');
        in_json_fence || if is_mark { introduced && self.starts_line() } else { introduced || self.starts_line() }
    }

    /// Whether the punctuation around the value belongs to an outer one that lost a bracket.
    fn is_inside_value(&self, in_open_bracket: bool) -> bool {
        static KEY: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?m:^|,)\s*["'][^"'\n]*["']\s*:$|[}\]],$"#));
        static MORE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"^\s*([}\]]|,\s*(\{|\[\s*[\[{"]|$)|(,\s*)?["'][^"'\n]{0,80}["']\s*[:"}\]])"#));
        let lead = self.lead();
        (in_open_bracket && lead.ends_with([',', '[', '{'])) || KEY.is_match(lead) || MORE.is_match(self.after)
    }
}
