//! Reads code exactly from the page, and writes it as Markdown.

use std::collections::HashSet;

use scraper::ElementRef;

use super::visible::{is_furniture, labels, labels_without, pixels, style};
use super::{HtmlError, Rules, drawing, tag};
use crate::text::markdown::ticks_around;

/// How many elements into a code block its language may be declared, for a header outside the block to be known by it.
const LANGUAGE_REACH: usize = 12;

pub struct CodeBlock {
    pub language: String,
    pub text: String,
    /// The block's words that are neither code nor the name of its language.
    pub other_words: String,
}

impl CodeBlock {
    /// Reads a `pre` or a site's wrapper of a code block. `None` if it holds a picture of its code, or nothing yet.
    pub fn read(block: ElementRef, rules: &Rules) -> Result<Option<CodeBlock>, HtmlError> {
        let whole = whole_code(block, rules);
        let marked = marked_bodies(block, rules);
        let is_unmarked = marked.is_none();
        let bodies = marked.or_else(|| below_header(block)).unwrap_or_else(|| vec![block]);
        let text = match whole {
            Some(code) => code.to_owned(),
            None if is_unmarked && is_preview(block) => return Ok(None),
            None if has_gap(block, &bodies, rules) => return Err(HtmlError::PartialCode),
            None => bodies.iter().map(|body| text(*body, rules)).collect::<Vec<_>>().join("\n"),
        };
        if is_unmarked && text.is_empty() && tag(block) != "pre" {
            return Ok(None);
        }
        let language = block.descendent_elements().find_map(declared_language).or_else(|| {
            let first = labels(block).next()?;
            let is_in_body = labels(*bodies.first()?).next().is_some_and(|label| std::ptr::eq(label, first));
            let is_code = is_in_body && text.trim_start().starts_with(first);
            (!is_code && is_language(first)).then_some(first)
        });
        let language = language.unwrap_or_default().to_lowercase();
        let other_words = other_words(block, &bodies, &language, rules);
        Ok(Some(CodeBlock { language, text, other_words }))
    }

    pub fn fenced(&self) -> String {
        let fence = ticks_around(&self.text, 3);
        let line_end = if self.text.is_empty() { "" } else { "\n" };
        format!("{fence}{}\n{}{line_end}{fence}", self.language, self.text)
    }
}

pub fn inline(code: &str) -> String {
    let ticks = ticks_around(code, 1);
    // A reader strips one space from each end, if both ends have one.
    let is_spaced = code.starts_with(' ') && code.ends_with(' ') && !code.trim().is_empty();
    let pad = if is_spaced || code.starts_with('`') || code.ends_with('`') { " " } else { "" };
    format!("{ticks}{pad}{code}{pad}{ticks}")
}

/// Whether `element` only names the language of the code block after it.
pub fn is_header(element: ElementRef, rules: &Rules) -> bool {
    let Some(next) = element.next_siblings().find_map(ElementRef::wrap) else { return false };
    let language = next.descendent_elements().take(LANGUAGE_REACH).find_map(declared_language);
    language.is_some_and(|language| {
        let skip = |inner: ElementRef| rules.silences(inner);
        let mut labels = labels_without(element, &skip);
        labels.next().is_some_and(|label| label.eq_ignore_ascii_case(language)) && labels.next().is_none()
    })
}

fn whole_code<'a>(block: ElementRef<'a>, rules: &Rules) -> Option<&'a str> {
    let stated = |element: ElementRef<'a>| rules.code_attributes.iter().find_map(|name| element.attr(name));
    block.descendent_elements().find_map(stated).map(|code| code.trim_matches('\n')).filter(|code| !code.is_empty())
}

fn is_preview(block: ElementRef) -> bool {
    block.descendent_elements().any(|element| drawing::kind(element).is_some() && tag(element) != "img")
}

fn has_gap(block: ElementRef, bodies: &[ElementRef], rules: &Rules) -> bool {
    block.descendent_elements().any(|element| rules.code_gap.matches(element))
        || bodies.iter().flat_map(|body| body.descendent_elements()).any(is_spacer)
}

fn other_words(block: ElementRef, bodies: &[ElementRef], language: &str, rules: &Rules) -> String {
    let bodies: HashSet<_> = bodies.iter().map(|body| body.id()).collect();
    if bodies.contains(&block.id()) {
        return String::new();
    }
    let skip = |element: ElementRef| bodies.contains(&element.id()) || rules.silences(element);
    let labels = labels_without(block, &skip).filter(|label| !label.eq_ignore_ascii_case(language));
    labels.collect::<Vec<_>>().join(" ")
}

fn declared_language(element: ElementRef<'_>) -> Option<&str> {
    let class = || element.value().classes().find_map(|class| class.strip_prefix("language-"));
    element.attr("data-language").or_else(class).filter(|name| is_language(name))
}

fn is_language(name: &str) -> bool {
    (1..=24).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || "+#-_.".contains(c))
}

/// An empty box of a set height among the lines: how an editor holds the place of those it has not drawn.
fn is_spacer(element: ElementRef) -> bool {
    tag(element) == "div" && !element.has_children() && style(element, "height").and_then(pixels) > Some(30.0)
}

/// The nodes that say they hold the code itself, nearly always one.
fn marked_bodies<'a>(block: ElementRef<'a>, rules: &Rules) -> Option<Vec<ElementRef<'a>>> {
    if rules.code_body.matches(block) || tag(block) == "code" {
        return Some(vec![block]);
    }
    let tests: [&dyn Fn(ElementRef) -> bool; 3] =
        [&|element| rules.code_body.matches(element), &|element| tag(element) == "code", &|element| {
            tag(element) == "pre"
        }];
    tests.iter().map(|test| outermost(block, test)).find(|found| !found.is_empty())
}

pub fn outermost<'a>(parent: ElementRef<'a>, test: &dyn Fn(ElementRef) -> bool) -> Vec<ElementRef<'a>> {
    let children = parent.child_elements().filter(|child| !is_furniture(*child));
    children.flat_map(|child| if test(child) { vec![child] } else { outermost(child, test) }).collect()
}

/// Goes down through nested boxes to where the text divides, and gives what follows the header, if there is one.
fn below_header(parent: ElementRef<'_>) -> Option<Vec<ElementRef<'_>>> {
    let parts: Vec<ElementRef> =
        parent.child_elements().filter(|child| !is_furniture(*child) && labels(*child).next().is_some()).collect();
    let has_own_text = parent.children().any(|node| node.value().as_text().is_some_and(|text| !text.trim().is_empty()));
    let (&first, rest) = parts.split_first().filter(|(first, _)| tag(**first) == "div" && !has_own_text)?;
    let Some(&second) = rest.first() else { return below_header(first) };
    let has_controls = first.descendent_elements().any(|element| matches!(tag(element), "button" | "svg"));
    // Two lines of code look alike; a header and a body do not.
    let differs =
        first.attr("class") != second.attr("class") || second.child_elements().any(|child| tag(child) == "div");
    let is_name = rest.len() == 1 && differs && labels(first).count() == 1 && labels(first).all(is_language);
    (has_controls || is_name).then(|| rest.to_vec())
}

/// The code in `body`, without its final line end.
pub fn text(body: ElementRef, rules: &Rules) -> String {
    let mut code = String::new();
    push_text(body, rules, &mut code);
    if code.ends_with('\n') {
        code.pop();
    }
    code
}

fn push_text(parent: ElementRef, rules: &Rules, code: &mut String) {
    let is_box = |element| tag(element) == "div" || rules.code_line.matches(element);
    let has_boxes = parent.child_elements().any(is_box);
    let end_line = |code: &mut String| code.extend((!code.is_empty() && !code.ends_with('\n')).then_some('\n'));
    for node in parent.children() {
        match ElementRef::wrap(node) {
            None => code.extend(node.value().as_text().map(|t| &**t).filter(|t| !has_boxes || !t.trim().is_empty())),
            Some(child) if rules.silences(child) => {}
            Some(child) if tag(child) == "br" => code.push('\n'),
            Some(child) if rules.code_line.matches(child) => {
                end_line(code);
                *code += &text(child, rules);
                code.push('\n');
            }
            Some(child) if is_box(child) => {
                end_line(code);
                push_text(child, rules, code);
                end_line(code);
            }
            Some(child) => push_text(child, rules, code),
        }
    }
}
