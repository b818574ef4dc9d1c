//! Reduces a page's tree to the few elements that Markdown has, and accounts for each of the others.

use scraper::ElementRef;

use super::code::{self, CodeBlock};
use super::marks::Piece;
use super::markup::STYLES;
use super::parse::INLINE_BOX;
use super::table::{self, Table};
use super::visible::{field_value, is_hidden, labels_without, tick, trimmed};
use super::writer::{Within, Writer, cell_safe};
use super::{Child, HtmlError, Rules, Words, children, drawing, spans, tag};
use crate::text::urls::{destination, is_balanced, without_stamp};

#[rustfmt::skip]
const BLOCKS: [&str; 27] = [
    "p", "div", "ul", "ol", "li", "table", "tr", "caption", "dl", "dt", "dd", "section", "article", "aside", "header",
    "footer", "main", "nav", "address", "figure", "figcaption", "details", "summary", "form", "fieldset", "legend",
    "textarea",
];
/// Boxes in a line.
const APART: [&str; 6] = ["label", "input", "option", "td", "th", INLINE_BOX];

pub struct Cleaned {
    pub out: Writer,
    pub missing: Vec<String>,
    pub asides: Vec<String>,
}

pub fn clean(element: ElementRef, words: Words, rules: &Rules) -> Result<Cleaned, HtmlError> {
    let mut cleaner = Cleaner { rules, out: Writer::default(), missing: Vec::new(), asides: Vec::new() };
    match words {
        Words::Answer => cleaner.element(element, Within::default())?,
        Words::Aside => cleaner.aside(element, Within::default()),
    }
    Ok(Cleaned { out: cleaner.out, missing: cleaner.missing, asides: cleaner.asides })
}

struct Cleaner<'a> {
    rules: &'a Rules,
    out: Writer,
    missing: Vec<String>,
    asides: Vec<String>,
}

type Outcome = Result<(), HtmlError>;

impl Cleaner<'_> {
    fn child(&mut self, child: Child, within: Within) -> Outcome {
        match child {
            Child::Text(text) => self.out.prose(text, within),
            Child::Element(element) => self.element(element, within)?,
        }
        Ok(())
    }

    fn element(&mut self, element: ElementRef, within: Within) -> Outcome {
        let rules = self.rules;
        if rules.code_gap.matches(element) {
            return Err(HtmlError::PartialCode);
        }
        if self.drop_or_name(element, within) {
            return Ok(());
        }
        let progress = self.progress();
        let is_apart = APART.contains(&tag(element)) || rules.apart.matches(element);
        if is_apart {
            self.out.part();
        }
        self.render(element, within)?;
        if is_apart {
            self.out.part();
        }
        let is_blank = progress == self.progress();
        if is_blank && rules.embed.matches(element) {
            self.name_missing(drawing::described("an embedded widget", element), within);
        }
        if !is_blank && spans::is_link_without_address(element) && !rules.citation.matches(element) {
            self.missing.push("the addresses of some links".into());
        }
        Ok(())
    }

    fn progress(&self) -> usize {
        self.out.progress() + self.asides.len()
    }

    /// Deals with an element whose content is not to be read. False for any other.
    fn drop_or_name(&mut self, element: ElementRef, within: Within) -> bool {
        if is_hidden(element) {
            return true;
        }
        if self.rules.card.matches(element) {
            self.name_missing(drawing::card(element), within);
            return true;
        }
        if self.rules.drop.matches(element) {
            self.name_made_things(element, within);
            return true;
        }
        let Some(kind) = drawing::kind(element) else { return false };
        if !within.chart {
            self.name_missing(drawing::described(kind, element), within);
        }
        let labels = if tag(element) == "svg" { drawing::svg_labels(element, self.rules) } else { Vec::new() };
        if !labels.is_empty() {
            self.out.boundary("<div>", within);
            self.out.prose(&format!("Labels: {}", labels.join("; ")), Within { line: true, ..within });
            self.out.boundary("</div>", within);
        }
        true
    }

    /// A tool's step is dropped, but a frame or card in it is what the tool made for the reader.
    fn name_made_things(&mut self, step: ElementRef, within: Within) {
        for child in step.child_elements().filter(|child| !is_hidden(*child)) {
            let is_frame = !matches!(tag(child), "svg" | "img") && drawing::kind(child).is_some();
            if is_frame || self.rules.card.matches(child) {
                self.drop_or_name(child, within);
            } else {
                self.name_made_things(child, within);
            }
        }
    }

    fn name_missing(&mut self, what: String, within: Within) {
        self.out.boundary("<div>", within);
        self.out.remark(&format!("[Missing here: {what}]"), within);
        self.out.boundary("</div>", within);
        self.missing.push(what);
    }

    fn render(&mut self, element: ElementRef, within: Within) -> Outcome {
        let rules = self.rules;
        if let Some(is_on) = tick(element) {
            self.out.tick(is_on, within);
            let has_label = element.text().any(|text| text.contains(char::is_alphanumeric));
            return if has_label { self.content(element, within) } else { Ok(()) };
        }
        let holds_citation = || element.descendent_elements().any(|inner| rules.citation.matches(inner));
        match rules.tag(element) {
            _ if rules.citation.matches(element) => {
                if !spans::write_pill(&mut self.out, element, rules, within) {
                    self.missing.push("the addresses of some sources".into());
                }
            }
            _ if rules.control.matches(element) => self.control(element, within),
            _ if rules.aside.matches(element) => self.aside(element, within),
            _ if !within.chart && rules.chart.matches(element) => {
                self.name_missing("a chart".into(), within);
                self.block("div", element, Within { chart: true, ..within }, within)?;
            }
            name if name == "pre" || rules.code_block.matches(element) || rules.code_body.matches(element) => {
                self.code_block(element, within)?;
            }
            name if name == "code" || rules.inline_code.matches(element) => {
                self.inline_code(&code::text(element, rules).replace('\n', " "), within);
            }
            name if name == "math" || spans::is_math(element) => {
                if !spans::write_math(&mut self.out, element, rules, within) {
                    self.missing.push("the layout of a formula".into());
                }
            }
            "div" if code::is_header(element, rules) => {}
            name @ ("h1" | "h2" | "h3" | "h4" | "h5" | "h6") => self.heading(name, element, within)?,
            _ if rules.heading.matches(element) => {
                let level = element.attr("aria-level").and_then(|level| level.parse::<u8>().ok()).unwrap_or(2);
                self.heading(&format!("h{}", level.clamp(1, 6)), element, within)?;
            }
            name @ ("ul" | "ol") if !within.span => self.list(name, element, within)?,
            "table" if !within.span => self.table(element, within)?,
            "blockquote" => self.block("blockquote", element, within, within)?,
            "hr" => {
                self.out.boundary("<hr>", within);
                self.block("div", element, within, within)?;
            }
            "br" => self.out.line_break(),
            "a" => self.link(element, Within { span: true, ..within })?,
            "img" => spans::write_image(&mut self.out, element, within),
            "input" => self.out.prose(field_value(element).unwrap_or_default(), within),
            // Without its tag, 10<sup>3</sup> would read as 103.
            name @ ("sup" | "sub") if self.has_words(element) && !holds_citation() => {
                self.out.exact(&format!("<{name}>"), within);
                self.content(element, Within { span: true, ..within })?;
                self.out.exact(&format!("</{name}>"), within);
            }
            name if BLOCKS.contains(&name) || rules.block.matches(element) => {
                self.block("div", element, within, within)?
            }
            _ => self.content(element, within)?,
        }
        Ok(())
    }

    fn has_words(&self, element: ElementRef) -> bool {
        labels_without(element, &|inner| self.rules.silences(inner)).next().is_some()
    }

    /// The children, in each style that the element adds.
    fn content(&mut self, element: ElementRef, mut within: Within) -> Outcome {
        let added = (0..STYLES.len()).find(|&at| !within.styles[at] && self.rules.has_style(element, STYLES[at]));
        if let Some(at) = added.filter(|_| self.has_words(element)) {
            (within.styles[at], within.span) = (true, true);
            self.out.open_style(STYLES[at], within);
            self.content(element, within)?;
            self.out.close_style(STYLES[at]);
            return Ok(());
        }
        let written = self.out.written();
        children(element).try_for_each(|child| self.child(child, within))?;
        // A box that follows its label must not pass to the next one.
        if self.out.written() > written {
            self.out.write_tick(within);
        }
        Ok(())
    }

    fn block(&mut self, name: &str, element: ElementRef, inside: Within, within: Within) -> Outcome {
        self.out.boundary(&format!("<{name}>"), within);
        self.content(element, inside)?;
        self.out.boundary(&format!("</{name}>"), within);
        Ok(())
    }

    fn heading(&mut self, name: &str, element: ElementRef, within: Within) -> Outcome {
        self.block(name, element, Within { span: true, line: true, ..within }, within)
    }

    fn control(&mut self, control: ElementRef, within: Within) {
        self.set_aside(control, within, &mut Vec::new());
        for image in code::outermost(control, &|inner| tag(inner) == "img" || self.rules.drop.matches(inner)) {
            if !self.rules.drop.matches(image) {
                spans::write_image(&mut self.out, image, within);
            }
        }
    }

    fn aside(&mut self, element: ElementRef, within: Within) {
        let mut words = Vec::new();
        self.set_aside(element, within, &mut words);
        self.note_aside(words.join(" "));
    }

    fn note_aside(&mut self, words: String) {
        self.asides.extend(Some(words).filter(|words| !words.is_empty()));
    }

    /// Moves the words to `words`, and writes only what is drawn among them.
    fn set_aside<'a>(&mut self, element: ElementRef<'a>, within: Within, words: &mut Vec<&'a str>) {
        if self.drop_or_name(element, within) {
            return;
        }
        let words = if self.rules.control.matches(element) { &mut Vec::new() } else { words };
        words.extend(field_value(element));
        for child in children(element) {
            match child {
                Child::Text(text) => words.extend(trimmed(text).split_whitespace()),
                Child::Element(child) => self.set_aside(child, within, words),
            }
        }
    }

    fn list(&mut self, name: &str, list: ElementRef, within: Within) -> Outcome {
        let start: u32 = list.attr("start").and_then(|start| start.parse().ok()).unwrap_or(1);
        self.out.edge(&format!("<{name} start={start}>"));
        for (index, item) in table::shown(list, self.rules).enumerate() {
            // A list directly in a list belongs to the item before it, which is still open.
            if index == 0 || !matches!(item, Child::Element(inner) if matches!(self.rules.tag(inner), "ul" | "ol")) {
                self.out.edge("<li>");
            }
            self.child(item, within)?;
            self.out.write_tick(within);
        }
        self.out.edge(&format!("</{name}>"));
        Ok(())
    }

    fn table(&mut self, table: ElementRef, within: Within) -> Outcome {
        let table = Table::read(table, self.rules);
        self.out.edge("<div>");
        table.captions.iter().try_for_each(|caption| self.child(*caption, within))?;
        self.out.edge("</div>");
        self.out.edge("<table>");
        let in_cell = Within { span: true, line: true, cell: true, ..within };
        for row in table.rows {
            self.out.edge("<tr>");
            for cell in row {
                self.out.edge(&format!("<td align='{}'>", table::alignment(cell)));
                cell.into_iter().try_for_each(|cell| self.child(cell, in_cell))?;
                self.out.write_tick(in_cell);
            }
        }
        self.out.edge("</table>");
        Ok(())
    }

    fn code_block(&mut self, element: ElementRef, within: Within) -> Outcome {
        let Some(code) = CodeBlock::read(element, self.rules)? else {
            let progress = self.progress();
            self.block("div", element, within, within)?;
            if progress == self.progress() {
                self.name_missing("a code block".into(), within);
            }
            return Ok(());
        };
        self.out.write_tick(within);
        self.out.boundary("<div>", within);
        if within.span {
            for line in code.text.lines() {
                self.inline_code(line, within);
                self.out.line_break();
            }
            self.note_aside(code.language.clone());
        } else {
            self.out.exact(&code.fenced(), within);
        }
        self.out.boundary("</div>", within);
        self.note_aside(code.other_words);
        Ok(())
    }

    fn inline_code(&mut self, text: &str, within: Within) {
        if !text.is_empty() {
            self.out.exact(&code::inline(text), within);
        }
    }

    fn link(&mut self, link: ElementRef, within: Within) -> Outcome {
        let is_picture = |inner| tag(inner) == "img" && !self.rules.drop.matches(inner);
        let has_content = self.has_words(link) || link.descendent_elements().any(is_picture);
        let label = link.attr("aria-label").filter(|_| !has_content);
        let href = spans::address(link).filter(|_| has_content || label.is_some());
        let Some(href) = href else { return self.content(link, within) };
        let text = link.text().chain(label).collect::<String>().trim_end_matches('\u{A0}').to_owned();
        if spans::is_autolink(&text, href) {
            self.out.piece(Piece::Text { markdown: cell_safe(&without_stamp(&text), within), raw: text }, within);
            return Ok(());
        }
        let within = Within { fragile_link: !is_balanced(&text, '[', ']'), ..within };
        self.out.open_link(within);
        self.out.prose(label.unwrap_or_default(), within);
        self.content(link, within)?;
        self.out.close_link(&destination(&without_stamp(href)));
        Ok(())
    }
}
