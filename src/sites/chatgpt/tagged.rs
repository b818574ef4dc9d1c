//! Answers in the tagged format, whose text mixes Markdown with interface components.

use crate::text::markdown::code_ranges;
use regex::Regex;
use serde_json::Value;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

pub const PARTS_MISSING: &str =
    "The answer has interactive parts that Markdown cannot hold. Open the chat to see them.";

static TAG: LazyLock<Regex> = LazyLock::new(|| {
    let known =
        "box|row|col|grid|text|title|caption|card|list|badge|divider|escape|Cite|Link|Entity|Chart|WritingBlock";
    // A component that we do not know still has a capital and properties.
    Regex::new(&format!(r#"<(?:{known})(?:\s[^<>]*|/)?>|<[A-Z][A-Za-z]*\s+[a-zA-Z]+=[{{"]|\{{(?:@body|#if|#each)\s"#))
        .expect("a literal pattern")
});

/// Innermost pairs, each kind on its own, because escaped brackets of the prose can enclose a formula.
static MATHS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [r"\\\((?:[^\\]|\\[^()])*\\\)", r"\\\[(?:[^\\]|\\[^\[\]])*\\\]"]
        .map(|pair| Regex::new(pair).expect("a literal pattern"))
});

/// The text as the model wrote it, unless that has tags. Then the server's Markdown version, if it made one.
pub fn markdown(written: String, format: &Value, warnings: &mut Vec<String>) -> Option<String> {
    if format.is_null() || !TAG.is_match(&written) {
        return Some(written);
    }
    let code = code_ranges(&written);
    if TAG.find_iter(&written).all(|tag| is_within(&code, tag.start())) {
        return Some(written);
    }
    let fallback = format["fallbackMarkdown"].as_str().filter(|fallback| !fallback.trim().is_empty())?;
    if fallback.len() * 3 < written.len() && written.len() > 1_000 {
        warnings.push(PARTS_MISSING.into());
    }
    Some(without_added_escapes(fallback, &written))
}

/// The server puts a backslash before most punctuation, which would spoil JSON and `argv[1]`.
fn without_added_escapes(fallback: &str, written: &str) -> String {
    let code = code_ranges(fallback);
    let maths = MATHS.each_ref().map(|kind| {
        let formulas: HashSet<_> = kind.find_iter(written).map(|formula| formula.as_str()).collect();
        kind.find_iter(fallback).filter(|m| formulas.contains(m.as_str())).map(|m| m.range()).collect::<Vec<_>>()
    });
    let escaped_by_model: Vec<char> =
        "*_`#<>~$".chars().filter(|mark| written.contains(&format!("\\{mark}"))).collect();
    let mut plain = String::with_capacity(fallback.len());
    let mut characters = fallback.char_indices().peekable();
    while let Some((at, character)) = characters.next() {
        let is_escape = character == '\\' && !is_within(&code, at) && !maths.iter().any(|kind| is_within(kind, at));
        match characters.next_if(|(_, next)| is_escape && next.is_ascii_punctuation()) {
            Some((_, mark)) if mark == '|' || escaped_by_model.contains(&mark) => plain.extend(['\\', mark]),
            Some((_, mark)) => plain.push(mark),
            None => plain.push(character),
        }
    }
    plain
}

pub fn is_within(sorted: &[Range<usize>], at: usize) -> bool {
    sorted.get(sorted.partition_point(|range| range.end <= at)).is_some_and(|range| range.contains(&at))
}
