//! Runs htmd on cleaned HTML, in the style that the models write.

use htmd::element_handler::{Context, HandlerResult, Handlers};
use htmd::node::Node;
use htmd::options::{NestingDepthLimit, Options};
use htmd::{Element, HtmlToMarkdown};

use super::{HtmlError, MAX_DEPTH};

pub fn to_markdown(html: &str) -> Result<String, HtmlError> {
    if html.is_empty() {
        return Ok(String::new());
    }
    // Cleaning can add a level for each that the page has.
    let options = Options { nesting_depth_limit: NestingDepthLimit::Error(2 * MAX_DEPTH), ..Options::default() };
    let converter = HtmlToMarkdown::builder()
        .options(options)
        .add_handler(vec!["hr"], |_: &dyn Handlers, _: &Element| block("---"))
        .add_handler(vec!["del"], strikethrough)
        .add_handler(vec!["ul", "ol"], list)
        .add_handler(vec!["table"], table)
        .build();
    // Depth is the only way in which converting a string fails.
    converter.convert(html).map_err(|_| HtmlError::TooDeep)
}

fn block(text: &str) -> Option<HandlerResult> {
    (!text.is_empty()).then(|| format!("\n\n{text}\n\n").into())
}

fn strikethrough(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let content = handlers.walk_children_content(element.node, Context::INLINE);
    let words = content.trim();
    Some(if words.is_empty() { content } else { content.replacen(words, &format!("~~{words}~~"), 1) }.into())
}

/// htmd's own lists are loose wherever the page wraps an item in a paragraph, and pad their numbers.
fn list(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let start: u64 = element.node.attr("start").and_then(|start| start.parse().ok()).unwrap_or(1);
    let mut items: Vec<String> = Vec::new();
    let mut is_loose = false;
    for child in element.node.children().iter() {
        let content = tighten(handlers.walk_children_content(&child, Context::BLOCK).trim());
        is_loose |= content.contains("\n\n");
        let marker = if element.tag == "ol" { format!("{}. ", start + items.len() as u64) } else { "- ".to_owned() };
        let margin = " ".repeat(marker.len());
        let mut lines = content.lines();
        let first = format!("{marker}{}", lines.next().unwrap_or_default());
        items.push(lines.fold(first, |item, line| item + "\n" + if line.is_empty() { "" } else { &margin } + line));
    }
    block(&items.join(if is_loose { "\n\n" } else { "\n" }))
}

/// Closes up a paragraph and the list under it. Only these two markers may interrupt a paragraph.
fn tighten(item: &str) -> String {
    match item.split_once("\n\n") {
        Some((text, list)) if !text.contains('\n') && (list.starts_with("- ") || list.starts_with("1. ")) => {
            format!("{text}\n{list}")
        }
        _ => item.to_owned(),
    }
}

/// htmd's own tables lose alignment and row headers, and need a header row.
fn table(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let mut rows: Vec<Vec<String>> = Vec::new();
    let mut rules = Vec::new();
    for section in element.node.children().iter() {
        for row in section.children().iter() {
            let mut cells = Vec::new();
            for cell in row.children().iter() {
                if rules.len() == cells.len() {
                    rules.push(rule(&cell));
                }
                cells.push(handlers.walk_children_content(&cell, Context::INLINE).trim().to_owned());
            }
            rows.push(cells);
        }
    }
    rows.retain(|row| !row.is_empty());
    rows.first_mut()?.resize(rules.len(), String::new());
    rows.insert(1, rules);
    block(&rows.iter().map(|row| format!("| {} |", row.join(" | "))).collect::<Vec<_>>().join("\n"))
}

fn rule(cell: &Node) -> String {
    match cell.attr("align").as_deref() {
        Some("left") => ":---",
        Some("center") => ":---:",
        Some("right") => "---:",
        _ => "---",
    }
    .to_owned()
}
