//! Reduces a page's tree to the few elements that Markdown has, with marks in place of all that must survive exactly.

use std::sync::LazyLock;

use regex::Regex;
use scraper::ElementRef;

use super::code::{self, Code};
use super::marks::{Piece, is_private, mask, piece_mark};
use super::{HtmlError, Rules, is_furniture, labels, tag};
use crate::text::urls::{destination, is_balanced, without_stamp, without_tracking};

const BLOCKS: [&str; 16] = [
    "p",
    "div",
    "li",
    "tr",
    "section",
    "article",
    "aside",
    "header",
    "footer",
    "figure",
    "figcaption",
    "caption",
    "details",
    "summary",
    "dt",
    "dd",
];

pub fn clean(body: ElementRef, rules: &Rules) -> Result<(String, Vec<Piece>), HtmlError> {
    let mut cleaner =
        Cleaner { rules, html: String::new(), pieces: Vec::new(), space: String::new(), last: Last::Edge };
    cleaner.children(body, Within::default())?;
    Ok((cleaner.html, cleaner.pieces))
}

struct Cleaner<'a> {
    rules: &'a Rules,
    html: String,
    pieces: Vec<Piece>,
    /// White space that is written only if more follows on the same line.
    space: String,
    last: Last,
}

#[derive(Clone, Copy, PartialEq)]
enum Last {
    /// The start of a block.
    Edge,
    /// A `br`, which counts only if more follows in the same block.
    Breaks(usize),
    OpeningTag,
    Citation,
    Content,
}

#[derive(Clone, Copy, Default)]
struct Within {
    /// Markdown allows no blocks here.
    span: bool,
    /// Nor line ends.
    line: bool,
    cell: bool,
    /// A link whose text has unpaired brackets.
    fragile_link: bool,
}

type Outcome = Result<(), HtmlError>;

impl Cleaner<'_> {
    fn children(&mut self, parent: ElementRef, within: Within) -> Outcome {
        for node in parent.children() {
            if let Some(element) = ElementRef::wrap(node) {
                self.element(element, within)?;
            } else if let Some(text) = node.value().as_text() {
                self.prose(text, within);
            }
        }
        Ok(())
    }

    fn element(&mut self, element: ElementRef, within: Within) -> Outcome {
        let rules = self.rules;
        let span = Within { span: true, ..within };
        let holds_citation = || element.descendent_elements().any(|inner| rules.citation.matches(inner));
        match tag(element) {
            _ if rules.code_gap.matches(element) => return Err(HtmlError::PartialCode),
            _ if rules.drop.matches(element) || element.attr("hidden").is_some() => {}
            _ if rules.citation.matches(element) => self.citation(element),
            _ if is_furniture(element) => {}
            name if name == "pre" || rules.code_block.matches(element) => self.code_block(element, within)?,
            name if name == "code" || rules.inline_code.matches(element) => {
                self.inline_code(&code::text(element, rules).replace('\n', " "), within);
            }
            _ if is_math(element) => self.math(element, within),
            "div" if code::is_header(element) => {}
            name @ ("h1" | "h2" | "h3" | "h4" | "h5" | "h6") => self.heading(name, element, within)?,
            _ if rules.heading.matches(element) => {
                let level = element.attr("aria-level").and_then(|level| level.parse::<u8>().ok()).unwrap_or(2);
                self.heading(&format!("h{}", level.clamp(1, 6)), element, within)?;
            }
            "ul" | "ol" if !within.span => self.list(element)?,
            "table" if !within.span => self.table(element)?,
            "blockquote" => self.block("blockquote", within, |this| this.children(element, within))?,
            "hr" if !within.span => self.edge("<hr>"),
            "br" => self.line_break(),
            "strong" | "b" => self.emphasis("strong", element, span)?,
            "em" | "i" => self.emphasis("em", element, span)?,
            "del" | "s" | "strike" => self.emphasis("del", element, span)?,
            "a" => self.link(element, span)?,
            "img" => self.image(element, within),
            "input" if element.attr("type") == Some("checkbox") => {
                let task_box = if element.attr("checked").is_some() { "[x]" } else { "[ ]" };
                self.exact(task_box, within);
                self.space.push(' ');
            }
            // Without its tag, 10<sup>3</sup> would read as 103.
            name @ ("sup" | "sub") if labels(element).next().is_some() && !holds_citation() => {
                self.exact(&format!("<{name}>"), within);
                self.children(element, span)?;
                self.exact(&format!("</{name}>"), within);
            }
            name if BLOCKS.contains(&name) || rules.block.matches(element) => {
                self.block("div", within, |this| this.children(element, within))?;
            }
            _ => self.children(element, within)?,
        }
        Ok(())
    }

    fn prose(&mut self, text: &str, within: Within) {
        for c in text.chars().filter(|&c| !is_private(c)) {
            if c.is_ascii_whitespace() {
                self.space.push(c);
                continue;
            }
            if self.last == Last::Citation && ".,;:!?)。，".contains(c) {
                self.space.clear();
            }
            if (within.cell && c == '|') || (within.fragile_link && "[]".contains(c)) {
                self.piece(Piece::Text { markdown: format!("\\{c}"), raw: c.into() }, within);
            } else {
                self.start_content(within);
                self.html.push(mask(c));
            }
        }
    }

    /// Writes the white space or line breaks that were waiting.
    fn start_content(&mut self, within: Within) {
        let last = std::mem::replace(&mut self.last, Last::Content);
        let space = std::mem::take(&mut self.space);
        let (markdown, raw) = match last {
            Last::Edge => return,
            Last::Breaks(_) if within.line => (if within.cell { "<br>" } else { " " }, " ".to_owned()),
            Last::Breaks(1) => ("  \n", format!("\n{}", space.trim_start_matches('\n'))),
            Last::Breaks(count) => ("\n\n", "\n".repeat(count)),
            _ if space.is_empty() => return,
            _ if space == " " || within.line || last != Last::Content => return self.html.push(' '),
            // A line end that the model wrote has no indentation after it; one that formats the HTML has.
            _ => (if space.ends_with('\n') { "\n" } else { " " }, space),
        };
        self.mark(Piece::Text { markdown: markdown.into(), raw });
    }

    fn mark(&mut self, piece: Piece) {
        self.html += &piece_mark(self.pieces.len());
        self.pieces.push(piece);
    }

    fn piece(&mut self, piece: Piece, within: Within) {
        self.start_content(within);
        self.mark(piece);
    }

    fn exact(&mut self, text: &str, within: Within) {
        self.piece(Piece::Text { markdown: cell_safe(text, within), raw: text.into() }, within);
    }

    fn line_break(&mut self) {
        self.space.clear();
        self.last = match self.last {
            Last::Edge => Last::Edge,
            Last::Breaks(count) => Last::Breaks(count + 1),
            _ => Last::Breaks(1),
        };
    }

    /// Writes tags at which a block starts or ends.
    fn edge(&mut self, tags: &str) {
        // Empty paragraphs must not pile up: `citation` steps back over them.
        match self.html.strip_suffix("</div><div>").filter(|_| tags == "</div>") {
            Some(text) => self.html.truncate(text.len() + tags.len()),
            None => self.html += tags,
        }
        self.space.clear();
        self.last = Last::Edge;
    }

    fn block(&mut self, name: &str, within: Within, content: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let boundary = |this: &mut Self, tag: String| match within {
            Within { span: false, .. } => this.edge(&tag),
            Within { cell: true, .. } => this.line_break(),
            _ => this.space = " ".into(),
        };
        boundary(self, format!("<{name}>"));
        content(self)?;
        boundary(self, format!("</{name}>"));
        Ok(())
    }

    fn heading(&mut self, name: &str, element: ElementRef, within: Within) -> Outcome {
        self.block(name, within, |this| this.children(element, Within { span: true, line: true, ..within }))
    }

    fn emphasis(&mut self, name: &str, element: ElementRef, within: Within) -> Outcome {
        if labels(element).next().is_none() {
            return self.children(element, within);
        }
        self.start_content(within);
        self.html += &format!("<{name}>");
        self.last = Last::OpeningTag;
        self.children(element, within)?;
        self.html += &format!("</{name}>");
        Ok(())
    }

    fn list(&mut self, list: ElementRef) -> Outcome {
        let start: u32 = list.attr("start").and_then(|start| start.parse().ok()).unwrap_or(1);
        self.edge(&format!("<{} start={start}>", tag(list)));
        for child in list.child_elements() {
            if is_furniture(child) || self.rules.drop.matches(child) {
                continue;
            }
            // A list directly in a list belongs to the item before it, which is still open.
            if !matches!(tag(child), "ul" | "ol") || child.prev_siblings().all(|node| !node.value().is_element()) {
                self.edge("<li>");
            }
            match tag(child) {
                "li" => self.children(child, Within::default())?,
                _ => self.element(child, Within::default())?,
            }
        }
        self.edge(&format!("</{}>", tag(list)));
        Ok(())
    }

    fn table(&mut self, table: ElementRef) -> Outcome {
        for caption in table.child_elements().filter(|child| tag(*child) == "caption") {
            self.element(caption, Within::default())?;
        }
        self.edge("<table>");
        let rules = self.rules;
        let is_shown = |element: &ElementRef| !is_furniture(*element) && !rules.drop.matches(*element);
        for row in code::outermost(table, &|element| tag(element) == "tr").into_iter().filter(is_shown) {
            self.edge("<tr>");
            for cell in row.child_elements().filter(is_shown) {
                self.edge(&format!("<td align='{}'>", alignment(cell)));
                self.children(cell, Within { span: true, line: true, cell: true, fragile_link: false })?;
                let columns: usize = cell.attr("colspan").and_then(|span| span.parse().ok()).unwrap_or(1);
                self.edge(&"<td>".repeat(columns.clamp(1, 50) - 1));
            }
        }
        self.edge("</table>");
        Ok(())
    }

    fn code_block(&mut self, element: ElementRef, within: Within) -> Outcome {
        let code = Code::read(element, self.rules)?;
        self.block("div", within, |this| {
            if !within.span {
                this.exact(&code.fenced(), within);
                return Ok(());
            }
            for line in code.text.lines() {
                this.inline_code(line, within);
                this.line_break();
            }
            Ok(())
        })
    }

    fn inline_code(&mut self, text: &str, within: Within) {
        if !text.is_empty() {
            self.exact(&code::inline(text), within);
        }
    }

    fn math(&mut self, element: ElementRef, within: Within) {
        let find = |name| element.descendent_elements().find(|inner| tag(*inner) == name);
        let tex = match element.attr("data-math-source") {
            Some(source) => source.to_owned(),
            None => find("annotation").or_else(|| find("math")).unwrap_or(element).text().collect(),
        };
        let tex = if within.line { tex.replace('\n', " ") } else { tex };
        let is_display = element.descendent_elements().any(|inner| {
            has_class(inner, "katex-display")
                || inner.attr("data-math-display") == Some("true")
                || inner.attr("display") == Some("block")
        });
        let raw = if is_display { format!("\\[{tex}\\]") } else { format!("\\({tex}\\)") };
        let stands_alone = is_display && !within.span;
        if stands_alone {
            self.edge("<div>");
        }
        self.piece(Piece::Math { markdown: cell_safe(&raw, within), raw }, within);
        if stands_alone {
            self.edge("</div>");
        }
    }

    fn link(&mut self, element: ElementRef, within: Within) -> Outcome {
        let href = element.attr("href").unwrap_or_default().trim();
        let text: String = element.text().collect();
        let is_empty = labels(element).next().is_none() && !element.descendent_elements().any(|e| tag(e) == "img");
        if is_empty || href.is_empty() || href.starts_with('#') || href.to_ascii_lowercase().starts_with("javascript:")
        {
            return self.children(element, within);
        }
        if is_autolink(&text, href) {
            self.piece(Piece::Text { markdown: cell_safe(&without_stamp(&text), within), raw: text }, within);
            return Ok(());
        }
        self.exact("[", within);
        self.last = Last::Edge;
        self.children(element, Within { fragile_link: !is_balanced(&text, '[', ']'), ..within })?;
        let end = format!("]({})", destination(&without_stamp(href)));
        self.mark(Piece::Text { markdown: end.clone(), raw: end });
        self.last = Last::Content;
        Ok(())
    }

    /// `blob:` and `data:` images mean nothing outside the page.
    fn image(&mut self, element: ElementRef, within: Within) {
        if let Some(source) = element.attr("src").filter(|source| source.starts_with("http")) {
            self.exact("![", within);
            self.prose(
                element.attr("alt").unwrap_or_default().trim(),
                Within { fragile_link: true, line: true, ..within },
            );
            self.exact(&format!("]({})", destination(&without_stamp(source))), within);
        }
    }

    /// White space before the pill stays waiting: punctuation after the pill discards it.
    fn citation(&mut self, pill: ElementRef) {
        static COUNT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(^|[^+])\+[0-9]+$").expect("valid pattern"));
        // Pills with a paragraph to themselves join the text before, so that dropping them leaves no hole.
        let mut text = self.html.as_str();
        while let Some(shorter) = text.strip_suffix("<div>").or_else(|| text.strip_suffix("</div>")) {
            text = shorter;
        }
        let paragraph_tags = self.html.split_off(text.len());
        for link in pill.descendent_elements() {
            if let Some(url) = link.attr("href").filter(|_| tag(link) == "a") {
                // The first label only: a pill may hold those of its other sources too, out of sight.
                let title = COUNT.replace(labels(link).next().unwrap_or_default(), "$1");
                self.mark(Piece::Citation { title: title.into_owned(), url: url.to_owned() });
            }
        }
        self.html += &paragraph_tags;
        if self.last == Last::Content {
            self.last = Last::Citation;
        }
    }
}

fn cell_safe(text: &str, within: Within) -> String {
    if within.cell { text.replace('|', "\\|") } else { text.to_owned() }
}

fn has_class(element: ElementRef, name: &str) -> bool {
    element.value().classes().any(|class| class == name)
}

fn is_math(element: ElementRef) -> bool {
    tag(element) == "math"
        || element.attr("data-math-source").is_some()
        || has_class(element, "katex")
        || has_class(element, "katex-display")
}

fn alignment(cell: ElementRef) -> &'static str {
    let style = cell.attr("style").unwrap_or_default();
    let styled = style.split(';').find_map(|rule| rule.trim().strip_prefix("text-align:"));
    let wanted = cell.attr("align").or(styled).unwrap_or_default().trim();
    ["left", "center", "right"].into_iter().find(|side| *side == wanted).unwrap_or_default()
}

/// Whether the page made this link from bare text, adding at most a scheme, percent-encoding and tracking.
fn is_autolink(text: &str, href: &str) -> bool {
    static NOISE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^https?://|^mailto:|%[0-9A-Fa-f]{2}|[^A-Za-z0-9]").expect("valid pattern"));
    let essence = |url: &str| NOISE.replace_all(&without_tracking(url), "").into_owned();
    let looks_like_address = text.starts_with("http") || text.starts_with("www.") || text.contains('@');
    looks_like_address && !text.contains(char::is_whitespace) && essence(text) == essence(href)
}
