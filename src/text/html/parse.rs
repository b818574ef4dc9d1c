//! Parses a page's HTML into the tree that the page had.

use std::ops::Range;
use std::sync::LazyLock;

use crate::base::pattern;
use regex::Regex;
use scraper::{ElementRef, Html};

use super::{HtmlError, MAX_DEPTH};

/// The tag given to a `div` or `p` inside a paragraph.
pub const INLINE_BOX: &str = "inline-box";
/// Blocks that stay open until their end tag.
const CONTAINERS: [&str; 8] = ["div", "ul", "ol", "dl", "pre", "table", "blockquote", "section"];
const OTHER_BLOCKS: [&str; 10] = ["p", "li", "td", "hr", "h1", "h2", "h3", "h4", "h5", "h6"];

/// A script can put a `div` or `p` inside a paragraph, as the sites do for pills. A parser ends the paragraph there,
/// which would cut the sentence in two and empty the pill, so those tags are renamed first.
pub fn parse(html: &str) -> Result<Html, HtmlError> {
    let tags = block_tags(html);
    check_open_containers(&tags)?;
    let (mut renamed, mut done) = (String::with_capacity(html.len()), 0);
    for name in boxes_in_paragraphs(tags) {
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

struct BlockTag<'a> {
    name: &'a str,
    /// Where the name is.
    at: Range<usize>,
    closes: bool,
}

/// Every tag is stepped over whole, because an attribute can hold code that has tags of its own.
fn block_tags(html: &str) -> Vec<BlockTag<'_>> {
    static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r#"</?[a-z](?:="[^"]*"|='[^']*'|[^>])*>"#));
    let tags = TAG.find_iter(html).filter_map(|tag| {
        let closes = tag.as_str().starts_with("</");
        let start = tag.start() + if closes { 2 } else { 1 };
        let name = html[start..].split(|c: char| c == '>' || c.is_ascii_whitespace()).next()?;
        let is_block = CONTAINERS.contains(&name) || OTHER_BLOCKS.contains(&name);
        is_block.then(|| BlockTag { name, at: start..start + name.len(), closes })
    });
    tags.collect()
}

/// The parser's time grows with the square of the depth, so what is far too deep is refused before it runs.
fn check_open_containers(tags: &[BlockTag]) -> Result<(), HtmlError> {
    let mut open = 0_usize;
    for tag in tags.iter().filter(|tag| CONTAINERS.contains(&tag.name)) {
        open = if tag.closes { open.saturating_sub(1) } else { open + 1 };
        if open > 5 * MAX_DEPTH {
            return Err(HtmlError::TooDeep);
        }
    }
    Ok(())
}

/// Where their tags' names are. A paragraph whose tags do not pair up, or that holds a larger block, is left alone.
fn boxes_in_paragraphs(tags: Vec<BlockTag>) -> Vec<Range<usize>> {
    let (mut found, mut in_paragraph, mut open) = (Vec::new(), Vec::new(), Vec::new());
    for BlockTag { name, at, closes } in tags {
        match name {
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
