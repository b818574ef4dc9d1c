//! Finding the diff in an answer. It goes by lines, because a fence inside a diff would end the block for a Markdown parser.

use super::{FileDiff, Hunk, Mark, Parsed};
use crate::base::excerpt;

const PASSED_OVER: [&str; 3] = ["index ", "similarity index ", "dissimilarity index "];

/// The error is a sentence for the model, which is asked to correct it.
pub fn parse(answer: &str) -> Result<Parsed<'_>, String> {
    let lines = Vec::from_iter(answer.lines());
    let (mut parsed, mut at, mut has_diff) = (Parsed::default(), 0, false);
    while let Some(line) = lines.get(at) {
        let (length, diff) = match fence_of(line) {
            Some((indent, fence, language)) => {
                let closes =
                    |line: &&str| line.strip_prefix(indent).is_some_and(|rest| is_fence(rest.trim_end(), fence));
                let length = lines[at + 1..].iter().position(closes);
                let inside = &lines[at + 1..length.map_or(lines.len(), |length| at + 1 + length)];
                let inside = Vec::from_iter(inside.iter().map(|line| line.strip_prefix(indent).unwrap_or(line)));
                let is_diff = matches!(language, "diff" | "patch" | "udiff")
                    || (0..inside.len()).any(|at| starts_file(&inside[at..]));
                if is_diff && length.is_none() {
                    return Err("The diff's code block is never closed.".into());
                }
                (inside.len() + 2, is_diff.then_some(inside))
            }
            None if starts_file(&lines[at..]) => {
                let length = unfenced_length(&lines[at..]);
                (length, Some(lines[at..at + length].to_vec()))
            }
            None if has_diff && (line.starts_with("@@ ") || line.starts_with('+')) => {
                return Err(format!("The line \"{}\" is outside the diff.", excerpt(line, 80)));
            }
            None => (1, None),
        };
        match diff {
            Some(diff) => has_diff = read_files(&diff, &mut parsed.files).map(|()| true)?,
            None => lines[at..].iter().take(length).for_each(|line| parsed.explanation.extend([line, "\n"])),
        }
        at += length;
    }
    parsed.explanation = parsed.explanation.trim().to_owned();
    if has_diff { Ok(parsed) } else { Err("The answer has no unified diff.".into()) }
}

/// The indentation, the fence and the language of a line that opens a code block.
fn fence_of(line: &str) -> Option<(&str, &str, &str)> {
    let (indent, rest) = line.split_at(line.len() - line.trim_start().len());
    let mark = rest.chars().next().filter(|mark| "`~".contains(*mark))?;
    let (fence, info) = rest.split_at(rest.len() - rest.trim_start_matches(mark).len());
    (fence.len() >= 3 && !info.contains('`'))
        .then(|| (indent, fence, info.split_whitespace().next().unwrap_or_default()))
}

fn is_fence(line: &str, opening: &str) -> bool {
    line.starts_with(opening) && line.trim_start_matches(&opening[..1]).is_empty()
}

fn starts_file(lines: &[&str]) -> bool {
    lines.first().is_some_and(|line| line.starts_with("diff --git ")) || names_files(lines)
}

/// A removed and an added line can start the same way, but no hunk follows them.
fn names_files(lines: &[&str]) -> bool {
    let is_next = |line: &&str| line.starts_with("@@") || line.starts_with("diff --git ");
    matches!(lines, [old, new, rest @ ..] if old.starts_with("--- ") && new.starts_with("+++ ")
        && (rest.first().is_none_or(is_next) || old.ends_with("/dev/null") || new.ends_with("/dev/null")))
}

fn unfenced_length(lines: &[&str]) -> usize {
    let headers = ["diff --git ", "new file ", "deleted file ", "rename ", "old mode ", "new mode "];
    let belongs = |line: &&&str| {
        line.is_empty()
            || line.starts_with([' ', '+', '-', '@', '\\'])
            || headers.iter().chain(&PASSED_OVER).any(|header| line.starts_with(header))
    };
    lines.iter().take_while(belongs).count()
}

fn read_files<'a>(lines: &[&'a str], files: &mut Vec<FileDiff<'a>>) -> Result<(), String> {
    let (mut at, mut is_in_hunk) = (0, false);
    // Git's own header is followed by the usual two lines, for the same file.
    let mut awaits_names = false;
    while let Some(&line) = lines.get(at) {
        at += 1;
        if let Some(names) = line.strip_prefix("diff --git ") {
            let (old, new) = names.split_at(names.rfind(" b/").or_else(|| names.rfind(' ')).unwrap_or_default());
            files.push(FileDiff { old_name: name(old), new_name: name(new), ..FileDiff::default() });
            (is_in_hunk, awaits_names) = (false, true);
            continue;
        }
        let is_named = names_files(&lines[at - 1..]);
        if (is_named && !awaits_names) || (files.is_empty() && line.starts_with("@@")) {
            files.push(FileDiff::default());
        }
        let unknown = || format!("The diff's line \"{}\" starts with no space, `+` or `-`.", excerpt(line, 80));
        // Blank lines that part a hunk from what follows are no context.
        let next = lines[at - 1..].iter().position(|line| !line.is_empty()).map(|ahead| &lines[at - 1 + ahead..]);
        if line.is_empty() && (!is_in_hunk || next.is_none_or(|next| next[0].starts_with("@@") || starts_file(next))) {
            at = lines.len() - next.map_or(0, <[_]>::len);
            continue;
        }
        let file = files.last_mut().ok_or_else(unknown)?;
        match file.hunks.last_mut().filter(|_| is_in_hunk) {
            _ if is_named => {
                (file.old_name, file.new_name) = (name(&line[4..]), name(&lines[at][4..]));
                (at, is_in_hunk, awaits_names) = (at + 1, false, false);
            }
            _ if line.starts_with("@@") => {
                file.hunks.push(Hunk::default());
                (is_in_hunk, awaits_names) = (true, false);
            }
            Some(hunk) => add_line(hunk, line).ok_or_else(unknown)?,
            None => read_header(file, line)?,
        }
    }
    Ok(())
}

fn add_line<'a>(hunk: &mut Hunk<'a>, line: &'a str) -> Option<()> {
    let mark = match line.chars().next() {
        None | Some(' ') => Mark::Kept,
        Some('-') => Mark::Removed,
        Some('+') => Mark::Added,
        Some('\\') if line.starts_with("\\ ") => {
            hunk.ends_bare = Some(hunk.lines.last()?.0 != Mark::Removed);
            return Some(());
        }
        Some(_) => return None,
    };
    hunk.lines.push((mark, line.get(1..).unwrap_or_default()));
    Some(())
}

fn read_header(file: &mut FileDiff, line: &str) -> Result<(), String> {
    match line.trim_end() {
        "new file mode 100644" => file.old_name = None,
        "new file mode 100755" => (file.old_name, file.is_executable) = (None, true),
        "deleted file mode 100644" | "deleted file mode 100755" => file.new_name = None,
        known if ["rename from ", "rename to "].iter().chain(&PASSED_OVER).any(|start| known.starts_with(start)) => {}
        other => {
            let other = excerpt(other, 80);
            return Err(format!(
                "The diff's line \"{other}\" cannot be carried out. Only the text of files can change, in hunks that start with `@@`."
            ));
        }
    }
    Ok(())
}

/// A tab sets off a time, and git quotes some names as C does.
fn name(written: &str) -> Option<String> {
    let name = written.split('\t').next().unwrap_or_default().trim();
    (name != "/dev/null").then(|| serde_json::from_str(name).unwrap_or_else(|_| name.to_owned()))
}
