//! The site's own Markdown version of a tagged text. It has a backslash before most punctuation, which would spoil
//! JSON and `argv[1]`.

use crate::base::pattern;
use crate::text::markdown::{code_ranges, is_within};
use regex::Regex;
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

/// Innermost pairs, each kind on its own, because escaped brackets of the prose can enclose a formula.
static MATHS: LazyLock<[Regex; 2]> =
    LazyLock::new(|| [r"\\\((?:[^\\]|\\[^()])*\\\)", r"\\\[(?:[^\\]|\\[^\[\]])*\\\]"].map(pattern));

/// `own` is our Markdown of the same text, which has only the backslashes that the model wrote.
pub fn without_added_escapes(fallback: &str, own: &str) -> String {
    let bare = |line: &str| line.trim().replace('\\', "");
    let own_lines: HashMap<_, _> = own.lines().map(|line| (bare(line), line.trim())).collect();
    let code = code_ranges(fallback);
    let maths = MATHS.each_ref().map(|kind| {
        let unspaced = |formula: regex::Match| formula.as_str().split_whitespace().collect::<String>();
        let written: HashSet<_> = kind.find_iter(own).map(unspaced).collect();
        let formulas = kind.find_iter(fallback).filter(|formula| written.contains(&unspaced(*formula)));
        formulas.map(|formula| formula.range()).collect::<Vec<_>>()
    });
    let is_exact = |at| is_within(&code, at) || maths.iter().any(|kind| is_within(kind, at));
    let escaped_by_model: Vec<char> = "*_`#<>~$".chars().filter(|mark| own.contains(&format!("\\{mark}"))).collect();

    let (mut plain, mut start) = (String::with_capacity(fallback.len()), 0);
    for line in fallback.split_inclusive('\n') {
        let mut escapes = line.match_indices('\\').map(|(at, _)| start + at);
        if let Some(written) = own_lines.get(&bare(line)).filter(|_| !escapes.all(is_exact)) {
            plain += &line.replacen(line.trim(), written, 1);
        } else {
            let (mut characters, mut is_in_marker) = (line.char_indices().peekable(), false);
            while let Some((at, character)) = characters.next() {
                is_in_marker = character == '\u{e200}' || (is_in_marker && character != '\u{e201}');
                let is_escape = character == '\\' && !is_in_marker && !is_exact(start + at);
                match characters.next_if(|(_, next)| is_escape && next.is_ascii_punctuation()) {
                    Some((_, mark)) if mark == '|' || escaped_by_model.contains(&mark) => plain.extend(['\\', mark]),
                    Some((_, mark)) => plain.push(mark),
                    None => plain.push(character),
                }
            }
        }
        start += line.len();
    }
    plain
}
