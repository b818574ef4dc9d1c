//! Parses a page's HTML into the tree that the page had.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use scraper::{ElementRef, Html};

use super::{HtmlError, MAX_DEPTH};

/// The tag given to a `div` or `p` inside a paragraph.
pub const INLINE_BOX: &str = "inline-box";

/// A script can put a `div` or `p` inside a paragraph, as the sites do for pills. A parser ends the paragraph there,
/// which would cut the sentence in two and empty the pill, so those tags are renamed first.
pub fn parse(html: &str) -> Result<Html, HtmlError> {
    let (mut renamed, mut done) = (String::with_capacity(html.len()), 0);
    for name in boxes_in_paragraphs(html) {
        renamed += &html[done..name.start];
        renamed += INLINE_BOX;
        done = name.end;
    }
    let page = Html::parse_document(&(renamed + &html[done..]));
    check_depth(page.root_element())?;
    Ok(page)
}

/// Done first and without recursion, so that every later step may recurse, as the matching of selectors does.
fn check_depth(root: ElementRef) -> Result<(), HtmlError> {
    let mut pending = vec![(root, 0)];
    while let Some((element, depth)) = pending.pop() {
        if depth > MAX_DEPTH {
            return Err(HtmlError::TooDeep);
        }
        pending.extend(element.child_elements().map(|child| (child, depth + 1)));
    }
    Ok(())
}

/// Where their tags' names are. A paragraph whose tags do not pair up, or that holds a larger block, is left alone.
fn boxes_in_paragraphs(html: &str) -> Vec<Range<usize>> {
    static BLOCK_TAG: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"</?(?:p|div|[uod]l|li|pre|table|td|h[1-6r]|blockquote|section)[ \t\r\n>]").expect("valid pattern")
    });
    let (mut found, mut in_paragraph, mut open) = (Vec::new(), Vec::new(), Vec::new());
    for tag in BLOCK_TAG.find_iter(html) {
        let closes = tag.as_str().starts_with("</");
        let at = tag.start() + if closes { 2 } else { 1 }..tag.end() - 1;
        match &html[at.clone()] {
            "p" if !closes && open.is_empty() => open.push("p"),
            name @ ("p" | "div") if !closes && !open.is_empty() => {
                open.push(name);
                in_paragraph.push(at);
            }
            "p" if open == ["p"] => {
                open.clear();
                found.append(&mut in_paragraph);
            }
            name if open.last() == Some(&name) => {
                open.pop();
                in_paragraph.push(at);
            }
            _ => {
                open.clear();
                in_paragraph.clear();
            }
        }
    }
    found
}
