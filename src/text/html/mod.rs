//! Converts an answer as the page shows it back into the Markdown that the model wrote. Every visible word is kept,
//! unless a rule of the site's `Markup` says otherwise, and what Markdown cannot hold is named.
//!
//! `clean` reduces the tree to plain HTML, with marks in place of all that must survive exactly; `layout` has htmd
//! arrange it; `marks` fills the marks in; `escape` decides which punctuation needs a backslash.

mod clean;
mod code;
mod drawing;
mod escape;
mod layout;
mod marks;
mod markup;
mod parse;
mod spans;
mod table;
#[cfg(test)]
mod tests;
mod visible;
mod writer;

use scraper::ElementRef;

use super::cited::Cited;
pub use markup::{AnyOf, Markup, Rules};
pub use parse::parse;
pub use visible::is_hidden;

/// Many steps look up or down the tree from each element, so this also keeps the work linear.
const MAX_DEPTH: usize = 200;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Converted {
    pub markdown: Cited,
    /// The same without escapes, citations or markers, and with the text's own white space: the place to look for JSON.
    pub raw: String,
    /// Whether the Markdown holds more than markers and rules.
    pub has_text: bool,
    /// What the page shows and the Markdown lacks, such as "a chart".
    pub missing: Vec<String>,
    /// Words that are left out because they are probably not the model's.
    pub asides: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum HtmlError {
    #[error("the page shows only part of a code block")]
    PartialCode,
    #[error("the markup is nested more than {MAX_DEPTH} elements deep")]
    TooDeep,
    #[error("`{0}` is not a valid CSS selector")]
    BadSelector(String),
}

/// What an element's words are taken for.
#[derive(Clone, Copy, PartialEq)]
pub enum Words {
    Answer,
    Aside,
}

/// The `element` comes from `parse`, which has limited its depth.
pub fn convert(element: ElementRef, words: Words, rules: &Rules) -> Result<Converted, HtmlError> {
    let clean::Cleaned { out, missing, asides } = clean::clean(element, words, rules)?;
    let has_text = out.written() > 0;
    let (html, pieces) = out.finish();
    let draft = marks::Draft { text: layout::to_markdown(&html)?, pieces };
    let markdown = draft.fill(marks::Form::Markdown, &escape::needed(&draft)).0.trimmed();
    Ok(Converted { markdown, raw: draft.fill(marks::Form::Raw, &[]).0.trimmed().text, has_text, missing, asides })
}

#[derive(Clone, Copy)]
pub enum Child<'a> {
    Text(&'a str),
    Element(ElementRef<'a>),
}

pub fn children(parent: ElementRef<'_>) -> impl DoubleEndedIterator<Item = Child<'_>> {
    parent.children().filter_map(|node| {
        ElementRef::wrap(node).map(Child::Element).or_else(|| node.value().as_text().map(|text| Child::Text(text)))
    })
}

fn tag(element: ElementRef<'_>) -> &str {
    element.value().name()
}

fn has_class(element: ElementRef, name: &str) -> bool {
    element.value().classes().any(|class| class == name)
}
