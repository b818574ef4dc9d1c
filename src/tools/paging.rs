//! A result that is too long for its client goes whole to a file, and can be read page by page.

use super::{Block, Ended, ToolResult};
use crate::base::failure::{Result, bad_argument};
use crate::base::home::Home;
use crate::base::{excerpt, files};
use crate::text::markdown::headings;
use std::path::Path;

/// For a script that asks for pages.
const USUAL_BYTES: usize = 30_000;
const LEAST_BYTES: usize = 2_000;

impl Ended<'_> {
    /// False if the caller cannot have all of the result without asking again.
    pub fn fit(&self, result: &mut ToolResult, home: &Home, page: Option<usize>) -> Result<bool> {
        let whole = home.long_results().join(format!("{}.md", self.id));
        fit(result, &format!("continuation_id=\"{}\"", self.id), &whole, self.client.most_bytes, page)
    }
}

/// Fits the result's text in `most_bytes`, or cuts out the page that was asked for. `file` takes the whole text,
/// and `subject` is the arguments with which `check_status` gives this result. False if the caller cannot
/// have all of it without asking again.
pub fn fit(
    result: &mut ToolResult,
    subject: &str,
    file: &Path,
    most_bytes: Option<usize>,
    page: Option<usize>,
) -> Result<bool> {
    let texts =
        result.blocks.iter().filter_map(|block| if let Block::Text(text) = block { Some(text.as_str()) } else { None });
    let length = texts.clone().map(str::len).sum::<usize>() + result.note.iter().map(String::len).sum::<usize>();
    if page.is_none() && most_bytes.is_none_or(|most| length <= most) {
        return Ok(true);
    }
    let room = most_bytes.unwrap_or(USUAL_BYTES).max(LEAST_BYTES) * 3 / 4;
    let whole = texts.collect::<Vec<_>>().join("\n\n");
    let next_call = |page| format!("check_status({subject}, page={page})");
    if let Some(page) = page {
        // A temporary chat's text is left only in the file.
        let whole = std::fs::read_to_string(file).ok().filter(|kept| kept.len() > whole.len()).unwrap_or(whole);
        let pages = pages(&whole, room);
        let text = pages
            .get(page.wrapping_sub(1))
            .ok_or_else(|| bad_argument(format!("`page` must be from 1 to {}.", pages.len())))?;
        result.blocks = vec![Block::Text((*text).to_owned())];
        result.note.truncate(1);
        result.note.push(format!("page {page} of {}", pages.len()));
        result.note.extend((page < pages.len()).then(|| format!("Next: {}", next_call(page + 1))));
        return Ok(false);
    }
    let pages = pages(&whole, room);
    let written = files::write(file, whole.as_bytes());
    let place = match &written {
        Ok(()) => format!("All of it is in {}", file.display()),
        Err(error) => format!("It could not be saved ({error})"),
    };
    let ends: Vec<_> = pages.iter().scan(0, |end, page| Some(*end + page.len()).inspect(|next| *end = *next)).collect();
    let outline = headings(&whole)
        .into_iter()
        .map(|(at, title)| format!("\n{} (page {})", excerpt(&title, 80), 1 + ends.partition_point(|end| *end <= at)));
    let outline: String = outline.collect();
    let outline =
        if outline.is_empty() { outline } else { format!("\n\nOutline:{}", opening(&outline, room / 4).trim_end()) };
    let share = room / 2 / result.highlights.len().max(1);
    let shown = match Vec::from_iter(result.highlights.iter().map(|part| opening(part, share).trim_end())) {
        parts if parts.len() > 1 => parts.join("\n\n[…]\n\n"),
        _ => opening(&whole, room / 3).trim_end().to_owned(),
    };
    let text = format!(
        "{shown}\n\n[This is only the opening of {} bytes. {place}. Read its {} pages with {}.]{outline}",
        whole.len(),
        pages.len(),
        next_call(1)
    );
    result.blocks.retain(|block| !matches!(block, Block::Text(_)));
    result.blocks.insert(0, Block::Text(text));
    Ok(written.is_ok())
}

/// Pieces that join to the whole text.
fn pages(mut text: &str, most_bytes: usize) -> Vec<&str> {
    let mut pages = Vec::new();
    while !text.is_empty() || pages.is_empty() {
        let page = opening(text, most_bytes);
        text = &text[page.len()..];
        pages.push(page);
    }
    pages
}

/// Ends at a line's end, if there is one in its second half.
fn opening(text: &str, most_bytes: usize) -> &str {
    let fitting = &text[..text.floor_char_boundary(most_bytes)];
    let line_end = fitting.rfind('\n').filter(|at| fitting.len() < text.len() && *at > most_bytes / 2);
    line_end.map_or(fitting, |at| &fitting[..=at])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_fit_and_join_to_the_whole() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let text: String =
                (0..random.usize(..300)).map(|_| random.choice(['a', 'é', '😀', '\n']).unwrap()).collect();
            let pages = pages(&text, 40);
            assert!(pages.iter().all(|page| page.len() <= 40));
            assert_eq!(pages.concat(), text);
        }
    }
}
