//! Finds a table's rows, and the column of each cell.

use scraper::ElementRef;

use super::visible::{is_hidden, style, trimmed};
use super::{Child, Rules, children};

const MOST_SPANNED: usize = 50;

#[derive(Default)]
pub struct Table<'a> {
    /// What is in no row, such as a caption.
    pub captions: Vec<Child<'a>>,
    /// `None` is a place that a cell above or to the left covers.
    pub rows: Vec<Vec<Option<Child<'a>>>>,
    /// For each column, how many more rows a cell above covers.
    covered: Vec<usize>,
}

impl<'a> Table<'a> {
    pub fn read(table: ElementRef<'a>, rules: &Rules) -> Self {
        let mut read = Self::default();
        read.add_section(table, rules);
        read
    }

    fn add_section(&mut self, section: ElementRef<'a>, rules: &Rules) {
        let is_row = |element| rules.tag(element) == "tr";
        for child in shown(section, rules) {
            match child {
                Child::Element(row) if is_row(row) => self.add_row(row, rules),
                Child::Element(inner) if inner.descendent_elements().any(is_row) => self.add_section(inner, rules),
                _ => self.captions.push(child),
            }
        }
    }

    fn add_row(&mut self, row: ElementRef<'a>, rules: &Rules) {
        let mut cells = Vec::new();
        let mut covers_below = Vec::new();
        for cell in shown(row, rules) {
            while self.covered.get(cells.len()).is_some_and(|rows| *rows > 0) {
                cells.push(None);
            }
            for column in 0..spanned(cell, "colspan") {
                covers_below.push((cells.len(), spanned(cell, "rowspan") - 1));
                cells.push((column == 0).then_some(cell));
            }
        }
        self.covered.iter_mut().for_each(|rows| *rows = rows.saturating_sub(1));
        self.covered.resize(self.covered.len().max(cells.len()), 0);
        covers_below.into_iter().for_each(|(column, rows)| self.covered[column] = rows);
        while self.covered.pop_if(|rows| *rows == 0).is_some() {}
        self.rows.push(cells);
    }
}

/// The children that are not blank, hidden or dropped.
pub fn shown<'a>(parent: ElementRef<'a>, rules: &Rules) -> impl Iterator<Item = Child<'a>> {
    children(parent).filter(|child| match *child {
        Child::Text(text) => !trimmed(text).is_empty(),
        Child::Element(element) => !is_hidden(element) && (rules.card.matches(element) || !rules.drop.matches(element)),
    })
}

fn spanned(cell: Child, direction: &str) -> usize {
    let Child::Element(cell) = cell else { return 1 };
    cell.attr(direction).and_then(|span| span.parse().ok()).unwrap_or(1).clamp(1, MOST_SPANNED)
}

pub fn alignment(cell: Option<Child>) -> &'static str {
    let Some(Child::Element(cell)) = cell else { return "" };
    let stated = cell.value().attrs().find(|(name, _)| *name == "align" || name.ends_with("-align"));
    match stated.map(|(_, side)| side).or(style(cell, "text-align")).unwrap_or_default().trim() {
        "left" => "left",
        "center" => "center",
        "right" | "end" => "right",
        _ => "",
    }
}
