//! Answers in the tagged format, whose text mixes Markdown with interface components and a small program.
//! The site adds a Markdown version, the fallback, which serves only where it has lost nothing.

mod brackets;
mod components;
mod expression;
mod fallback;
mod parse;
mod scope;
mod script;
mod write;

use super::markers::References;
use crate::base::pattern;
use crate::sites::parts::{Part, render};
use crate::sites::{items, text};
use crate::text::cited::is_in_spaced_word;
use crate::text::markdown::{code_ranges, is_within};
use parse::Node;
use regex::Regex;
use serde::de::IgnoredAny;
use serde_json::Value;
use std::collections::HashMap;
use std::sync::LazyLock;

const INTERACTIVE: &str =
    "The answer is interactive, and its values are those that it starts with. Open the chat to use it.";

/// The parts of the text that `messages` make up together. `None` if it is too intricate to read.
pub fn parts(written: &str, messages: &[&Value], references: &References) -> Option<Vec<Part>> {
    let formats: Vec<_> = messages.iter().map(|message| &message["metadata"]["model_dil_v2"]).collect();
    let is_tagged = || formats.iter().any(|format| !format.is_null()) || has_signature(written);
    // Tags in the strings of a JSON answer are its data.
    if !written.contains(['<', '{']) || !is_tagged() || serde_json::from_str::<IgnoredAny>(written).is_ok() {
        return Some(references.parts(written));
    }
    let fallback: String = formats.iter().map(|format| text(&format["fallbackMarkdown"])).collect();
    let (in_written, in_fallback) = (tag_counts(written), tag_counts(&fallback));
    let required: Vec<_> = formats.iter().flat_map(|format| items(&format["requiredComponents"])).collect();
    // A tag that the fallback repeats is one that the text only mentions. It repeats a drawing too, in a fence.
    let is_component = |name: &str| match name.trim_start_matches(['#', '@', ':', '/']) {
        "svg" if fallback.matches("```svg").count() > written.matches("```svg").count() => true,
        name => in_fallback.get(name) < in_written.get(name) || required.iter().any(|required| *required == name),
    };
    let nodes = parse::parse(written, &is_component)?;
    if !nodes.iter().any(|node| matches!(node, Node::Element(_))) && !written.contains("{turn") {
        return Some(references.parts(written));
    }
    let mut writer = write::Writer::new(written.len());
    let own = writer.markdown(&nodes)?;
    let theirs = references.parts(&fallback::without_added_escapes(&fallback, &own));
    let ours = references.parts(&own);
    let [our_answer, their_answer] = [&ours, &theirs].map(|parts| render(parts.clone()));
    let keeps_every_word = || {
        let kept = word_counts(&their_answer.markdown.with_links());
        word_counts(&our_answer.markdown.with_links()).iter().all(|(word, count)| kept.get(word) >= Some(count))
    };
    let mut parts = match our_answer.unknown_parts() {
        0 if keeps_every_word() => theirs,
        _ if writer.needs_program => ours,
        _ => Part::filled_from(&ours, &their_answer),
    };
    parts.extend(writer.scope.has_choices().then(|| Part::Caveat(INTERACTIVE.into())));
    Some(parts)
}

/// Exports leave out the metadata that marks the format. Outside code, these are found in no other text.
fn has_signature(written: &str) -> bool {
    let signs = [
        "<WritingBlock id=",
        "<Cite ref=\"turn",
        "<Cite refs={[\"turn",
        "<Entity category=",
        "{@body const ",
        "<box gap={",
    ];
    let mut places = signs.iter().flat_map(|sign| written.match_indices(sign)).map(|(at, _)| at).peekable();
    let code = if places.peek().is_some() { code_ranges(written) } else { Vec::new() };
    places.any(|at| !is_within(&code, at))
}

fn tag_counts(text: &str) -> HashMap<&str, usize> {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:<|&lt;|\{\\?[#@:])([A-Za-z][A-Za-z0-9-]*)"));
    let mut counts = HashMap::new();
    OPENING.captures_iter(text).for_each(|opening| *counts.entry(opening.extract::<1>().1[0]).or_default() += 1);
    counts
}

/// In a script that has no spaces, each character counts as a word.
fn word_counts(text: &str) -> HashMap<String, usize> {
    let spaced = text.split(|c| !is_in_spaced_word(c)).filter(|word| !word.is_empty());
    let mut counts = HashMap::new();
    for word in spaced.chain(text.matches(|c: char| c.is_alphanumeric() && !is_in_spaced_word(c))) {
        *counts.entry(word.to_owned()).or_default() += 1;
    }
    counts
}
