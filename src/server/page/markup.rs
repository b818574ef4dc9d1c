//! From an answer's Markdown to a tree of text and a few fixed elements. No word of the answer can become an element.

use crate::base::pattern;
use crate::text::markdown;
use pulldown_cmark::{Alignment, CodeBlockKind, Event, Tag};
use regex::Regex;
use serde::Serialize;
use std::sync::LazyLock;

/// A browser takes seconds to lay out more, so a larger answer is shown as it was written.
const LARGEST_RENDERED: usize = 1_000_000;
/// What lies deeper keeps its text, and loses its elements.
const MOST_DEPTH: usize = 40;

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum ShownNode {
    Text(String),
    Element(ShownElement),
}

#[derive(Debug, Default, Serialize)]
pub struct ShownElement {
    tag: &'static str,
    /// A link's address, a code block's language, a list's first number or a cell's alignment.
    #[serde(skip_serializing_if = "String::is_empty")]
    detail: String,
    children: Vec<ShownNode>,
}

#[derive(Default)]
struct Builder {
    /// Innermost last, after the root.
    open: Vec<ShownElement>,
    /// How many elements are open beyond `MOST_DEPTH`.
    flattened: usize,
    columns: Vec<Alignment>,
}

pub fn of_code(text: &str) -> Vec<ShownNode> {
    let block = ShownElement { children: vec![ShownNode::Text(text.into())], ..ShownElement::new("pre", "") };
    Vec::from_iter((!text.is_empty()).then_some(ShownNode::Element(block)))
}

pub fn of_markdown(text: &str) -> Vec<ShownNode> {
    if text.len() > LARGEST_RENDERED {
        return of_code(text);
    }
    let mut builder = Builder { open: vec![ShownElement::default()], ..Builder::default() };
    markdown::events(&with_literal_formulas(text)).for_each(|(event, _)| builder.take(event));
    builder.open.swap_remove(0).children
}

/// Markdown would take a formula's backslashes and underscores for its own.
fn with_literal_formulas(text: &str) -> String {
    static FORMULA: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"\\\([^`\n]+?\\\)|\\\[\s(?:[^`\n]|\n[^`\n])+?\s*\\\]|\$\$(?:[^`\n]|\n[^`\n])+?\s*\$\$")
    });
    static MARK: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\\*_\[\]<&~=+#-]"));
    let code = markdown::code_ranges(text);
    let literal = FORMULA.replace_all(text, |found: &regex::Captures| {
        let formula = found.get_match();
        match markdown::is_within(&code, formula.start()) {
            true => formula.as_str().to_owned(),
            false => MARK.replace_all(formula.as_str(), r"\$0").into_owned(),
        }
    });
    literal.into_owned()
}

impl ShownElement {
    fn new(tag: &'static str, detail: impl ToString) -> Self {
        Self { tag, detail: detail.to_string(), children: Vec::new() }
    }
}

impl Builder {
    fn take(&mut self, event: Event) {
        match event {
            Event::Start(_) if self.open.len() > MOST_DEPTH => self.flattened += 1,
            Event::End(_) if self.flattened > 0 => self.flattened -= 1,
            Event::Start(tag) => {
                let element = self.element_for(tag);
                self.open.push(element);
            }
            Event::End(_) => self.open.pop().into_iter().for_each(|element| self.add(element)),
            Event::Code(code) => self.add(ShownElement {
                children: vec![ShownNode::Text(code.to_string())],
                ..ShownElement::new("code", "")
            }),
            // A table's cell has no other way to break a line.
            Event::InlineHtml(html) if ["<br>", "<br/>", "<br />"].contains(&&*html) && self.is_in("table") => {
                self.add(ShownElement::new("br", ""))
            }
            Event::SoftBreak | Event::HardBreak => self.add(ShownElement::new("br", "")),
            Event::Rule => self.add(ShownElement::new("hr", "")),
            Event::TaskListMarker(is_done) => self.add_text(if is_done { "☑ " } else { "☐ " }),
            Event::Text(text)
            | Event::Html(text)
            | Event::InlineHtml(text)
            | Event::InlineMath(text)
            | Event::DisplayMath(text)
            | Event::FootnoteReference(text) => self.add_text(&text),
        }
    }

    fn element_for(&mut self, tag: Tag) -> ShownElement {
        let plain = match tag {
            Tag::Link { link_type: pulldown_cmark::LinkType::Email, dest_url, .. } => {
                return ShownElement::new("a", format!("mailto:{dest_url}"));
            }
            Tag::Link { dest_url, .. } => return ShownElement::new("a", dest_url),
            // An image is a link, so that nothing loads until the person asks.
            Tag::Image { dest_url, .. } => {
                return ShownElement {
                    children: vec![ShownNode::Text("Image: ".into())],
                    ..ShownElement::new("a", dest_url)
                };
            }
            Tag::CodeBlock(CodeBlockKind::Fenced(about)) => {
                return ShownElement::new("pre", about.split_whitespace().next().unwrap_or_default());
            }
            Tag::List(Some(first)) => return ShownElement::new("ol", first),
            Tag::TableCell => return self.cell(),
            Tag::Table(columns) => {
                self.columns = columns;
                "table"
            }
            // The page's own headings take the first two levels.
            Tag::Heading { level, .. } => ["h3", "h4", "h5", "h6"][(level as usize).min(4) - 1],
            Tag::CodeBlock(CodeBlockKind::Indented) | Tag::HtmlBlock => "pre",
            Tag::Paragraph => "p",
            Tag::BlockQuote(_) => "blockquote",
            Tag::List(None) => "ul",
            Tag::Item => "li",
            Tag::TableHead | Tag::TableRow => "tr",
            Tag::Emphasis => "em",
            Tag::Strong => "strong",
            Tag::Strikethrough => "del",
            _ => "span",
        };
        ShownElement::new(plain, "")
    }

    fn cell(&self) -> ShownElement {
        let [.., table, row] = &self.open[..] else { return ShownElement::new("td", "") };
        let alignment = match self.columns.get(row.children.len()) {
            Some(Alignment::Center) => "center",
            Some(Alignment::Right) => "right",
            _ => "",
        };
        ShownElement::new(if table.children.is_empty() { "th" } else { "td" }, alignment)
    }

    fn is_in(&self, tag: &str) -> bool {
        self.open.iter().any(|element| element.tag == tag)
    }

    fn children(&mut self) -> &mut Vec<ShownNode> {
        &mut self.open.last_mut().expect("the root, which no event closes").children
    }

    fn add(&mut self, element: ShownElement) {
        self.children().push(ShownNode::Element(element));
    }

    fn add_text(&mut self, text: &str) {
        match self.children().last_mut() {
            Some(ShownNode::Text(before)) => before.push_str(text),
            _ => self.children().push(ShownNode::Text(text.into())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Elements as `tag:detail{children}`.
    fn outline(nodes: &[ShownNode]) -> String {
        let one = |node: &ShownNode| match node {
            ShownNode::Text(text) => text.clone(),
            ShownNode::Element(ShownElement { tag, detail, children }) => {
                format!("{tag}{}{detail}{{{}}}", if detail.is_empty() { "" } else { ":" }, outline(children))
            }
        };
        nodes.iter().map(one).collect()
    }

    fn depth(nodes: &[ShownNode]) -> usize {
        let of =
            |node: &ShownNode| if let ShownNode::Element(element) = node { 1 + depth(&element.children) } else { 0 };
        nodes.iter().map(of).max().unwrap_or_default()
    }

    #[test]
    fn markdown_becomes_elements_and_everything_else_stays_text() {
        for (markdown, expected) in [
            ("# A\n\n*b* **c** ~~d~~ `e`\nf", "h3{A}p{em{b} strong{c} del{d} code{e}br{}f}"),
            ("3. a\n   - [x] b", "ol:3{li{aul{li{☑ b}}}}"),
            ("```rust ignore\nfn a() {}\n```", "pre:rust{fn a() {}\n}"),
            ("|a|b|\n|-|-:|\n|1<br>2|3|", "table{tr{th{a}th:right{b}}tr{td{1br{}2}td:right{3}}}"),
            ("a <b onclick=x>b</b><br>", "p{a <b onclick=x>b</b><br>}"),
            ("<script>\nalert(1)\n</script>", "pre{<script>\nalert(1)\n</script>}"),
            (
                "![cat](https://a.test/c.png) <me@a.test>",
                "p{a:https://a.test/c.png{Image: cat} a:mailto:me@a.test{me@a.test}}",
            ),
            (r"\(a_1 * b_2 * \{c\}\), $5 or **$6**, \[1\]", r"p{\(a_1 * b_2 * \{c\}\), $5 or strong{$6}, [1]}"),
            ("\\[\nx\n=\n- y \\\\\n\\]", r"p{\[br{}xbr{}=br{}- y \\br{}\]}"),
            ("$$a*b*c$$ `\\(a_b\\)`\n```\n$$ - $$\n```", "p{$$a*b*c$$ code{\\(a_b\\)}}pre{$$ - $$\n}"),
        ] {
            assert_eq!(outline(&of_markdown(markdown)), expected);
        }
    }

    #[test]
    fn no_answer_is_too_deep_or_too_large_to_show() {
        let nested = of_markdown(&format!("{}deep\n\nafter", "> ".repeat(50_000)));
        assert_eq!(depth(&nested), MOST_DEPTH);
        assert!(outline(&nested).contains("{deep}") && outline(&nested).ends_with("}p{after}"));
        let large = "*a* ".repeat(LARGEST_RENDERED / 2);
        assert_eq!(outline(&of_markdown(&large)), format!("pre{{{large}}}"));
    }

    #[test]
    fn no_word_is_lost() {
        let marks =
            ["\n", "\n\n", "> ", "- ", "**", "`", "|", "\n|-|\n", "<p>", "<!--", "$$", r"\(", r"\)", "# ", "![", "]"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2_000 {
            let text = String::from_iter((0..12).map(|at| format!("{} w{at}w ", random.choice(marks).unwrap())));
            let shown = outline(&of_markdown(&text));
            // Markdown itself drops the cells that a table has no column for.
            let may_drop = shown.contains("table{");
            assert!(may_drop || (0..12).all(|at| shown.contains(&format!("w{at}w"))), "{text:?} gave {shown:?}");
        }
    }
}
