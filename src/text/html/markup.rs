//! A site's rules for reading its markup. `docs/reading-the-page.md` describes each.

use std::collections::BTreeMap;

use scraper::{ElementRef, Selector};
use serde::Deserialize;

use super::{HtmlError, is_hidden, tag};

/// The tags that only change how words look. One element can stand for several.
pub const STYLES: [&str; 3] = ["strong", "em", "del"];

/// The lists hold CSS selectors, unless they say otherwise.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Markup {
    /// Never part of the answer: toolbars, thinking rows, text for screen readers.
    pub drop: Vec<String>,
    /// Its label is dropped, but not a picture or card in it.
    pub control: Vec<String>,
    /// Probably not the model's words, so they are reported apart from the answer.
    pub aside: Vec<String>,
    /// Wrappers of a code block, header included. A bare `pre` always counts.
    pub code_block: Vec<String>,
    /// The node that holds the code, with or without a wrapper; else `code`, else `pre`.
    pub code_body: Vec<String>,
    /// One line of code.
    pub code_line: Vec<String>,
    /// Stands for lines of code that are not on the page.
    pub code_gap: Vec<String>,
    /// Names of attributes that hold a block's whole code, even where only some lines are drawn.
    pub code_attributes: Vec<String>,
    pub inline_code: Vec<String>,
    /// A citation pill, with or without a link.
    pub citation: Vec<String>,
    /// Non-standard elements that are paragraphs of their own.
    pub block: Vec<String>,
    /// Its words never run into those beside it.
    pub apart: Vec<String>,
    /// Non-standard headings.
    pub heading: Vec<String>,
    /// For an HTML tag, the other elements that mean the same.
    pub stands_for: BTreeMap<String, Vec<String>>,
    pub chart: Vec<String>,
    /// Holds something for the reader, which is named as missing if none of it can be read.
    pub embed: Vec<String>,
}

/// A list of selectors, compiled.
pub struct AnyOf(Option<Selector>);

impl AnyOf {
    pub fn new(selectors: &[String]) -> Result<Self, HtmlError> {
        let list = selectors.join(", ");
        let parsed = (!list.is_empty()).then(|| Selector::parse(&list)).transpose();
        parsed.map(Self).map_err(|_| {
            let bad = selectors.iter().find(|selector| Selector::parse(selector).is_err());
            HtmlError::BadSelector(bad.unwrap_or(&list).clone())
        })
    }

    pub fn matches(&self, element: ElementRef) -> bool {
        self.0.as_ref().is_some_and(|selector| selector.matches(&element))
    }
}

/// A `Markup`, compiled.
pub struct Rules {
    pub card: AnyOf,
    pub drop: AnyOf,
    pub control: AnyOf,
    pub aside: AnyOf,
    pub code_block: AnyOf,
    pub code_body: AnyOf,
    pub code_line: AnyOf,
    pub code_gap: AnyOf,
    pub code_attributes: Vec<String>,
    pub inline_code: AnyOf,
    pub citation: AnyOf,
    pub block: AnyOf,
    pub apart: AnyOf,
    pub heading: AnyOf,
    pub chart: AnyOf,
    pub embed: AnyOf,
    stands_for: BTreeMap<String, AnyOf>,
}

impl Rules {
    /// A `card` stands for a file or document whose content is elsewhere.
    pub fn new(markup: &Markup, card: &[String]) -> Result<Self, HtmlError> {
        let stands_for = markup.stands_for.iter().map(|(tag, selectors)| Ok((tag.clone(), AnyOf::new(selectors)?)));
        Ok(Rules {
            card: AnyOf::new(card)?,
            drop: AnyOf::new(&markup.drop)?,
            control: AnyOf::new(&markup.control)?,
            aside: AnyOf::new(&markup.aside)?,
            code_block: AnyOf::new(&markup.code_block)?,
            code_body: AnyOf::new(&markup.code_body)?,
            code_line: AnyOf::new(&markup.code_line)?,
            code_gap: AnyOf::new(&markup.code_gap)?,
            code_attributes: markup.code_attributes.clone(),
            inline_code: AnyOf::new(&markup.inline_code)?,
            citation: AnyOf::new(&markup.citation)?,
            block: AnyOf::new(&markup.block)?,
            apart: AnyOf::new(&markup.apart)?,
            heading: AnyOf::new(&markup.heading)?,
            chart: AnyOf::new(&markup.chart)?,
            embed: AnyOf::new(&markup.embed)?,
            stands_for: stands_for.collect::<Result<_, _>>()?,
        })
    }

    /// Whether none of the element's words count.
    pub(super) fn silences(&self, element: ElementRef) -> bool {
        is_hidden(element) || self.drop.matches(element) || self.control.matches(element)
    }

    /// The tag that `element` stands for, styles aside, or else its own.
    pub(super) fn tag<'a>(&'a self, element: ElementRef<'a>) -> &'a str {
        let mut structures = self.stands_for.iter().filter(|(name, _)| !STYLES.contains(&name.as_str()));
        structures.find(|(_, others)| others.matches(element)).map_or(tag(element), |(name, _)| name)
    }

    pub(super) fn has_style(&self, element: ElementRef, style: &str) -> bool {
        let own = match tag(element) {
            "b" => "strong",
            "i" => "em",
            "s" | "strike" => "del",
            name => name,
        };
        own == style || self.stands_for.get(style).is_some_and(|others| others.matches(element))
    }
}
