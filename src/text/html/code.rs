//! Reads code exactly from the page, and writes it as Markdown.

use scraper::ElementRef;

use super::{HtmlError, Rules, is_furniture, labels, tag};

pub struct Code {
    pub language: String,
    pub text: String,
}

impl Code {
    /// Reads a `pre` or a site's wrapper of a code block.
    pub fn read(block: ElementRef, rules: &Rules) -> Result<Code, HtmlError> {
        let bodies = bodies(block, rules);
        let mut inside_bodies = bodies.iter().flat_map(|body| body.descendent_elements());
        if block.descendent_elements().any(|element| rules.code_gap.matches(element)) || inside_bodies.any(is_spacer) {
            return Err(HtmlError::PartialCode);
        }
        let language = block.descendent_elements().find_map(declared_language).or_else(|| {
            let first = labels(block).next()?;
            let is_code =
                bodies.first().and_then(|body| labels(*body).next()).is_some_and(|code| std::ptr::eq(code, first));
            (!is_code && is_language(first)).then_some(first)
        });
        let lines: Vec<String> = bodies.iter().map(|body| text(*body, rules)).collect();
        Ok(Code { language: language.unwrap_or_default().to_lowercase(), text: lines.join("\n") })
    }

    pub fn fenced(&self) -> String {
        let fence = "`".repeat(longest_backtick_run(&self.text).max(2) + 1);
        let line_end = if self.text.is_empty() { "" } else { "\n" };
        format!("{fence}{}\n{}{line_end}{fence}", self.language, self.text)
    }
}

pub fn inline(code: &str) -> String {
    let ticks = "`".repeat(longest_backtick_run(code) + 1);
    // A reader strips one space from each end, if both ends have one.
    let is_spaced = code.starts_with(' ') && code.ends_with(' ') && !code.trim().is_empty();
    let pad = if is_spaced || code.starts_with('`') || code.ends_with('`') { " " } else { "" };
    format!("{ticks}{pad}{code}{pad}{ticks}")
}

/// Whether `element` only names the language of the code block after it.
pub fn is_header(element: ElementRef) -> bool {
    let Some(next) = element.next_siblings().find_map(ElementRef::wrap) else { return false };
    let language = next.descendent_elements().take(5).find_map(declared_language);
    language.is_some_and(|language| {
        let mut labels = labels(element);
        labels.next().is_some_and(|label| label.eq_ignore_ascii_case(language)) && labels.next().is_none()
    })
}

fn longest_backtick_run(code: &str) -> usize {
    code.split(|c| c != '`').map(str::len).max().unwrap_or(0)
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
    let style = element.attr("style").unwrap_or_default();
    let height = style.split(';').find_map(|rule| rule.trim().strip_prefix("height:")?.trim().strip_suffix("px"));
    tag(element) == "div" && !element.has_children() && height.and_then(|px| px.parse::<f32>().ok()) > Some(30.0)
}

/// The nodes that hold the code itself, nearly always one.
fn bodies<'a>(block: ElementRef<'a>, rules: &Rules) -> Vec<ElementRef<'a>> {
    let tests: [&dyn Fn(ElementRef) -> bool; 3] =
        [&|element| rules.code_body.matches(element), &|element| tag(element) == "code", &|element| {
            tag(element) == "pre"
        }];
    let found = tests.iter().map(|test| outermost(block, test)).find(|found| !found.is_empty());
    found.or_else(|| below_header(block)).unwrap_or_else(|| vec![block])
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
            Some(child) if is_furniture(child) || rules.drop.matches(child) => {}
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
