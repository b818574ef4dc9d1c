//! Unknown parts: naming them, and filling their places from another witness of the same answer.

use super::{Form, Part, apart, written};
use crate::base::failure::{Code, Result};
use crate::sites::Answer;
use crate::text::cited::Cited;
use std::ops::Range;

const MOST_NAMES: usize = 8;
/// Each gap costs a search of the whole text.
const MOST_GAPS_FILLED: usize = 100;
/// How many letters on each side of a gap are looked for in the other witness.
const ANCHOR: usize = 24;

const FROM_PAGE: &str = "Part of the answer was read from the page, so it may not be exact.";

impl Answer {
    pub fn unknown_parts(&self) -> usize {
        self.parts.iter().filter(|part| part.is_unknown()).count()
    }

    /// Whether anything but unknown parts is left.
    pub fn has_content(&self) -> bool {
        !self.raw_text().trim().is_empty() || !self.files.is_empty() || !self.images.is_empty()
    }

    /// Fails if unknown parts are all that there is.
    pub fn unless_all_missing(self) -> Result<Self> {
        match names(&self.parts).filter(|_| !self.has_content()) {
            Some(names) => Err(Code::Incomplete
                .because(format!("No part of the answer could be read: {names}. Open the chat to see it."))),
            None => Ok(self),
        }
    }

    /// Takes from `page` only what it has in the places of unknown parts. The rest stays as the wire gave it.
    pub fn fill_from_page(&mut self, page: &Answer) {
        // The page may have only a marker of its own there.
        let is_whole = page.warnings.is_empty();
        let parts = filled(&self.parts, page, is_whole);
        if parts != self.parts {
            let outdated = warning(&self.parts);
            self.warnings.retain(|warning| Some(warning) != outdated.as_ref());
            self.warnings.push(FROM_PAGE.into());
            self.write(parts);
        }
    }
}

impl Part {
    /// `parts`, with what the same text in another form has in the places of the unknown ones.
    pub fn filled_from(parts: &[Part], other: &Answer) -> Vec<Part> {
        filled(parts, other, other.unknown_parts() == 0)
    }
}

pub fn warning(parts: &[Part]) -> Option<String> {
    Some(format!("Part of the answer could not be read: {}. Open the chat to see it.", names(parts)?))
}

fn names(parts: &[Part]) -> Option<String> {
    let mut names = Vec::new();
    for part in parts {
        match part {
            Part::Unknown(name) if !names.contains(&name.as_str()) && names.len() < MOST_NAMES => names.push(name),
            _ => {}
        }
    }
    (!names.is_empty()).then(|| names.join("; "))
}

fn filled(parts: &[Part], other: &Answer, is_whole: bool) -> Vec<Part> {
    let gaps = gaps(parts);
    if gaps.len() > MOST_GAPS_FILLED {
        return parts.to_vec();
    }
    let starts = [0].into_iter().chain(gaps.iter().map(|gap| gap.end));
    let ends = gaps.iter().map(|gap| gap.start).chain([parts.len()]);
    let known: Vec<&[Part]> = starts.zip(ends).map(|(start, end)| &parts[start..end]).collect();
    let found = |form, text| between(&Vec::from_iter(known.iter().map(|parts| written(parts, form).text)), text);
    let places = found(Form::Markdown, &other.markdown.text).into_iter().zip(found(Form::Raw, other.raw_text()));
    let mut result = known[0].to_vec();
    for ((gap, (place, raw_place)), next) in gaps.into_iter().zip(places).zip(&known[1..]) {
        let unknown = &parts[gap];
        // Where several parts share a place, nothing tells that each of them is there.
        let is_given = place.is_some() && is_whole && unknown.iter().filter(|part| part.is_unknown()).count() == 1;
        if let Some(place) = place {
            let markdown: Cited = other.markdown.slice(place);
            let raw = raw_place.map_or(markdown.text.as_str(), |place| &other.raw_text()[place]).to_owned();
            let is_block = !is_given || markdown.text.contains("\n\n") || markdown.text.starts_with("```");
            let borrowed = Part::Borrowed { markdown, raw };
            result.extend(if is_block { apart([borrowed]) } else { vec![borrowed] });
        }
        result.extend(unknown.iter().filter(|part| !(is_given && part.is_unknown())).cloned());
        result.extend_from_slice(next);
    }
    result
}

/// Each run of unknown parts with no word between them.
fn gaps(parts: &[Part]) -> Vec<Range<usize>> {
    let mut gaps: Vec<Range<usize>> = Vec::new();
    for at in (0..parts.len()).filter(|at| parts[*at].is_unknown()) {
        match gaps.last_mut() {
            Some(last) if letters(&written(&parts[last.end..at], Form::Raw).text).next().is_none() => last.end = at + 1,
            _ => gaps.push(at..at + 1),
        }
    }
    gaps
}

fn letters(text: &str) -> impl Iterator<Item = (usize, char)> {
    text.char_indices().filter(|(_, c)| c.is_alphanumeric())
}

/// Where `other` has words between each two of the `known` texts. Only letters are compared, as marks differ.
fn between(known: &[String], other: &str) -> Vec<Option<Range<usize>>> {
    let (offsets, theirs): (Vec<usize>, Vec<char>) = letters(other).unzip();
    let ours: Vec<char> = known.iter().flat_map(|text| letters(text)).map(|(_, letter)| letter).collect();
    // The same words may come more than once, so they must come equally often in both.
    let find = |anchor: Range<usize>| {
        let places = |text: &[char]| {
            let windows = text.windows(anchor.len()).enumerate();
            Vec::from_iter(windows.filter(|(_, window)| *window == &ours[anchor.clone()]).map(|(at, _)| at))
        };
        let (in_ours, in_theirs) = (places(&ours), places(&theirs));
        let nth = in_ours.iter().position(|at| *at == anchor.start).filter(|_| in_ours.len() == in_theirs.len())?;
        Some(in_theirs[nth])
    };
    let mut at = 0;
    let gap = |pair: &[String]| {
        let [before, after] = [&pair[0], &pair[1]].map(|text| letters(text).count());
        at += before;
        let [before, after] = [before.min(ANCHOR), after.min(ANCHOR)];
        let first = match theirs.starts_with(&ours[..at]) {
            true => at,
            false => find(Some(at - before..at).filter(|_| before > 0)?)? + before,
        };
        let end = match theirs.ends_with(&ours[at..]) {
            true => theirs.len() - (ours.len() - at),
            false => find(Some(at..at + after).filter(|_| after > 0)?)?,
        };
        (first < end).then_some(())?;
        let start = first.checked_sub(1).map_or(0, |last| offsets[last] + theirs[last].len_utf8());
        Some(without_shared_marks(other, start..offsets.get(end).copied().unwrap_or(other.len()), pair))
    };
    known.windows(2).map(gap).collect()
}

/// Leaves out the punctuation and markup that end the known text before the place, or begin the one after it.
fn without_shared_marks(other: &str, place: Range<usize>, known: &[String]) -> Range<usize> {
    let is_mark = |c: char| !c.is_alphanumeric() && !c.is_whitespace();
    let mut closing = &known[0][known[0].trim_end_matches(|c: char| !c.is_alphanumeric()).len()..];
    let mut opening = known[1].split(char::is_alphanumeric).next().unwrap_or_default();
    let mut rest = &other[place.clone()];
    // Marks that cling to a known word are that word's, however each witness writes them.
    if place.start > 0 && rest.trim_start_matches(is_mark).starts_with(char::is_whitespace) {
        [rest, closing] = [rest, closing].map(|text| text.trim_start_matches(is_mark));
    }
    rest = closing.chars().fold(rest.trim_start(), |rest, mark| rest.strip_prefix(mark).unwrap_or(rest).trim_start());
    let start = place.end - rest.len();
    if place.end < other.len() && rest.trim_end_matches(is_mark).ends_with(char::is_whitespace) {
        [rest, opening] = [rest, opening].map(|text| text.trim_end_matches(is_mark));
    }
    let kept = opening.chars().rfold(rest.trim_end(), |rest, mark| rest.strip_suffix(mark).unwrap_or(rest).trim_end());
    start..start + kept.len()
}
