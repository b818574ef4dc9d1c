//! Placing hunks by their content, and only where there is exactly one place.

use super::{Hunk, Mark};
use crate::base::excerpt;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Debug, PartialEq)]
pub enum Placed {
    Changed(String),
    /// The text is already as the hunks would leave it.
    AlreadyThere,
}

/// Lines that stay keep their own ends, and new ones get the file's usual. The error is a sentence for the model.
pub fn apply(text: &str, hunks: &[Hunk]) -> Result<Placed, String> {
    let (mark, text) = text.strip_prefix('\u{feff}').map_or(("", text), |rest| ("\u{feff}", rest));
    let only_returns = text.contains('\r') && !text.contains('\n');
    let whole = Vec::from_iter(text.split_inclusive(if only_returns { '\r' } else { '\n' }));
    let lines = Vec::from_iter(whole.iter().map(|line| line.trim_end_matches(['\r', '\n'])));
    let (mut removed, mut added, mut present) = (BTreeSet::new(), BTreeMap::<usize, Vec<&str>>::new(), Vec::new());
    let changes = |hunk: &&Hunk| hunk.lines.iter().any(|(mark, _)| *mark != Mark::Kept);
    let mut ends_bare = !text.is_empty() && !text.ends_with(['\r', '\n']);
    for hunk in hunks.iter().filter(changes) {
        let Some(mut at) = place(&lines, hunk, ends_bare)? else {
            present.push(hunk);
            continue;
        };
        let mut own = BTreeMap::<usize, Vec<&str>>::new();
        for (mark, line) in &hunk.lines {
            match mark {
                Mark::Added => own.entry(at).or_default().push(line),
                Mark::Removed if !removed.insert(at) => {
                    return Err(fault(hunk, "changes lines that another hunk changes"));
                }
                _ => at += 1,
            }
        }
        if own.into_iter().any(|(at, lines)| added.insert(at, lines).is_some()) {
            return Err(fault(hunk, "adds lines where another hunk does"));
        }
        ends_bare = hunk.ends_bare.filter(|_| at == lines.len()).unwrap_or(ends_bare);
    }
    match present.first() {
        Some(_) if removed.is_empty() && added.is_empty() => return Ok(Placed::AlreadyThere),
        Some(hunk) => return Err(fault(hunk, "makes a change that the file already has")),
        None => {}
    }
    let has_pairs = text.matches("\r\n").count() * 2 > whole.len().saturating_sub(1) && text.contains("\r\n");
    let usual = if only_returns {
        "\r"
    } else if has_pairs {
        "\r\n"
    } else {
        "\n"
    };
    let mut result = Vec::new();
    let added_before = |at| added.get(&at).into_iter().flatten().map(|line| [*line, usual]);
    for (at, (line, whole)) in lines.iter().zip(&whole).enumerate() {
        let end = Some(&whole[line.len()..]).filter(|end| !end.is_empty()).unwrap_or(usual);
        result.extend(added_before(at).chain((!removed.contains(&at)).then_some([*line, end])));
    }
    result.extend(added_before(lines.len()));
    result.last_mut().into_iter().filter(|_| ends_bare).for_each(|[_, end]| *end = "");
    Ok(Placed::Changed(format!("{mark}{}", result.concat().concat())))
}

/// The line at which the hunk starts. `None` if the text already has its change.
fn place(lines: &[&str], hunk: &Hunk, ends_bare: bool) -> Result<Option<usize>, String> {
    let without =
        |left_out| Vec::from_iter(hunk.lines.iter().filter(|(mark, _)| *mark != left_out).map(|(_, line)| *line));
    let (old, new) = (without(Mark::Added), without(Mark::Removed));
    if old.is_empty() && lines.is_empty() {
        return Ok(Some(0));
    }
    let (before, after) = (places(lines, &old), places(lines, &new));
    // Lines that are added at the edge of a hunk leave its old lines standing.
    let is_inside_new = |at: usize| after.iter().any(|start| *start <= at && at + old.len() <= start + new.len());
    let only_ends_differ = old == new && hunk.ends_bare.is_some_and(|bare| bare != ends_bare);
    let has_context = hunk.lines.iter().any(|(mark, line)| *mark == Mark::Kept && !line.trim().is_empty());
    match before[..] {
        [at] if new.len() > old.len() && is_inside_new(at) => Ok(None),
        [_] if old == new && !only_ends_differ => Ok(None),
        [at] => Ok(Some(at)),
        [] if old.is_empty() => Err(fault(hunk, "has no unchanged line to place it by")),
        // A wrong removal would look the same as one that was made, unless its neighbours meet.
        [] if after.len() == 1 && (has_additions(hunk) || (has_context && is_enclosed(hunk))) => Ok(None),
        [] => {
            let absent = old.iter().find(|line| lines.iter().all(|known| known.trim_end() != line.trim_end()));
            Err(match absent {
                Some(line) => fault(hunk, &format!("has a line that the file lacks: \"{}\"", excerpt(line, 120))),
                None => fault(hunk, "has lines that are not together in the file, in that order"),
            })
        }
        _ => Err(fault(hunk, &format!("fits in {} places. Give it more unchanged lines", before.len()))),
    }
}

fn has_additions(hunk: &Hunk) -> bool {
    hunk.lines.iter().any(|(mark, line)| *mark == Mark::Added && line.contains(char::is_alphanumeric))
}

fn is_enclosed(hunk: &Hunk) -> bool {
    [hunk.lines.first(), hunk.lines.last()].iter().flatten().all(|(mark, _)| *mark == Mark::Kept)
}

/// White space at the ends of lines counts only to tell places apart, since pages and models drop it.
fn places(lines: &[&str], wanted: &[&str]) -> Vec<usize> {
    let starts = || lines.windows(wanted.len().max(1)).enumerate().filter(|_| !wanted.is_empty());
    let is_alike = |found: &[&str]| found.iter().zip(wanted).all(|(one, other)| one.trim_end() == other.trim_end());
    let alike = Vec::from_iter(starts().filter(|(_, found)| is_alike(found)).map(|(at, _)| at));
    let exact = Vec::from_iter(alike.iter().copied().filter(|at| lines[*at..].starts_with(wanted)));
    if exact.is_empty() { alike } else { exact }
}

fn fault(hunk: &Hunk, what: &str) -> String {
    let first = hunk.lines.iter().find(|(mark, line)| *mark != Mark::Kept && !line.trim().is_empty());
    format!("The hunk with \"{}\" {what}.", excerpt(first.map_or("", |(_, line)| line), 80))
}
