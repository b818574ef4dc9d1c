//! Converts an answer as the page shows it back into the Markdown that the model wrote.
//!
//! `clean` reduces the tree to plain HTML, with marks in place of all that must survive exactly; `layout` has htmd
//! arrange it; `marks` fills the marks in; `escape` decides which punctuation needs a backslash.

mod clean;
mod code;
mod escape;
mod layout;
mod marks;
#[cfg(test)]
mod tests;

use scraper::{ElementRef, Selector};
use serde::Deserialize;

use super::cited::Cited;

const MAX_DEPTH: usize = 200;

/// How a site marks up its answers. Each field is a list of CSS selectors.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Markup {
    /// Never part of the answer: toolbars, thinking rows, text for screen readers.
    pub drop: Vec<String>,
    /// Wrappers of a code block, header included. A bare `pre` always counts.
    pub code_block: Vec<String>,
    /// The node in a code block that holds the code; else `code`, else `pre`.
    pub code_body: Vec<String>,
    /// One line of code.
    pub code_line: Vec<String>,
    /// Stands for lines of code that are not on the page.
    pub code_gap: Vec<String>,
    pub inline_code: Vec<String>,
    /// A citation pill: a link, or a node that holds one.
    pub citation: Vec<String>,
    /// Non-standard elements that are paragraphs of their own.
    pub block: Vec<String>,
    /// Non-standard headings.
    pub heading: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Converted {
    pub markdown: Cited,
    /// The same without escapes or citations, and with the text's own white space: the place to look for JSON.
    pub raw: String,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum HtmlError {
    #[error("the page shows only part of a code block")]
    PartialCode,
    #[error("the answer is nested more than {MAX_DEPTH} elements deep")]
    TooDeep,
    #[error("`{0}` is not a valid CSS selector")]
    BadSelector(String),
}

/// Converts what is inside `body`.
pub fn convert(body: ElementRef, markup: &Markup) -> Result<Converted, HtmlError> {
    let rules = Rules::new(markup)?;
    check_depth(body)?;
    let (html, pieces) = clean::clean(body, &rules)?;
    let draft = marks::Draft { text: layout::to_markdown(&html)?, pieces };
    let markdown = draft.fill(marks::Form::Markdown, &escape::needed(&draft)).0.trimmed();
    Ok(Converted { markdown, raw: draft.fill(marks::Form::Raw, &[]).0.trimmed().text })
}

/// Done first and without recursion, so that every later step may recurse.
fn check_depth(body: ElementRef) -> Result<(), HtmlError> {
    let mut pending = vec![(body, 0)];
    while let Some((element, depth)) = pending.pop() {
        if depth > MAX_DEPTH {
            return Err(HtmlError::TooDeep);
        }
        pending.extend(element.child_elements().map(|child| (child, depth + 1)));
    }
    Ok(())
}

struct AnyOf(Vec<Selector>);

impl AnyOf {
    fn new(selectors: &[String]) -> Result<Self, HtmlError> {
        let parse = |selector: &String| Selector::parse(selector).map_err(|_| HtmlError::BadSelector(selector.clone()));
        selectors.iter().map(parse).collect::<Result<_, _>>().map(AnyOf)
    }

    fn matches(&self, element: ElementRef) -> bool {
        self.0.iter().any(|selector| selector.matches(&element))
    }
}

/// A `Markup`, compiled.
struct Rules {
    drop: AnyOf,
    code_block: AnyOf,
    code_body: AnyOf,
    code_line: AnyOf,
    code_gap: AnyOf,
    inline_code: AnyOf,
    citation: AnyOf,
    block: AnyOf,
    heading: AnyOf,
}

impl Rules {
    fn new(markup: &Markup) -> Result<Self, HtmlError> {
        Ok(Rules {
            drop: AnyOf::new(&markup.drop)?,
            code_block: AnyOf::new(&markup.code_block)?,
            code_body: AnyOf::new(&markup.code_body)?,
            code_line: AnyOf::new(&markup.code_line)?,
            code_gap: AnyOf::new(&markup.code_gap)?,
            inline_code: AnyOf::new(&markup.inline_code)?,
            citation: AnyOf::new(&markup.citation)?,
            block: AnyOf::new(&markup.block)?,
            heading: AnyOf::new(&markup.heading)?,
        })
    }
}

fn tag(element: ElementRef<'_>) -> &str {
    element.value().name()
}

/// Whether the element is part of the page's machinery on any site.
fn is_furniture(element: ElementRef) -> bool {
    element.attr("hidden").is_some()
        || matches!(tag(element), "button" | "svg" | "script" | "style" | "template" | "noscript" | "iframe" | "select")
}

/// The texts in `element` that are neither blank nor furniture, trimmed.
fn labels(element: ElementRef<'_>) -> Box<dyn Iterator<Item = &str> + '_> {
    Box::new(element.children().flat_map(|node| match ElementRef::wrap(node) {
        Some(child) if !is_furniture(child) => labels(child),
        _ => {
            let text = node
                .value()
                .as_text()
                .map(|text| text.trim_matches(|c: char| c.is_whitespace() || marks::is_private(c)));
            Box::new(text.filter(|text| !text.is_empty()).into_iter())
        }
    }))
}
