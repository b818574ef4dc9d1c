//! Splits a table's text into rows and cells.
//!
//! The `csv` crate would change a prompt in silence: it takes the quotes off `"Moby Dick" in one line`, splits a quoted
//! cell that follows a space, and lets a quote that is left open swallow the rows below.

use crate::text::json::MOST_VALUES;
use std::borrow::Cow;

pub struct TableRow<'a> {
    pub line: usize,
    pub cells: Vec<Cow<'a, str>>,
}

impl TableRow<'_> {
    /// The cells that are not blank, trimmed, each with its column's number from 1.
    pub fn filled(&self) -> impl Iterator<Item = (usize, &str)> {
        (1..).zip(self.cells.iter().map(|cell| cell.trim())).filter(|(_, cell)| !cell.is_empty())
    }
}

/// Ends after its first fault.
pub struct TableRows<'a> {
    rest: &'a str,
    line: usize,
    separator: char,
}

/// The first is in no text. It reads a single column, whose cells may hold any of the others without quotes.
const SEPARATORS: [char; 5] = ['\0', ',', ';', '\t', '|'];

/// The separator that a first line such as `sep=;` states.
pub fn stated_separator(text: &str) -> Option<char> {
    match text.lines().next()?.trim_matches('"').as_bytes() {
        [name @ .., b'=', separator] if name.eq_ignore_ascii_case(b"sep") => Some(char::from(*separator)),
        _ => None,
    }
}

/// The separator with which a header comes earliest.
pub fn separator(text: &str, is_header: impl Fn(&TableRow) -> bool) -> Option<char> {
    let header_line =
        |separator| Some((TableRows::new(text, separator).map_while(Result::ok).find(&is_header)?.line, separator));
    let candidates = stated_separator(text).map_or(SEPARATORS.into(), |stated| vec![stated]);
    candidates.into_iter().filter_map(header_line).min_by_key(|(line, _)| *line).map(|(_, separator)| separator)
}

impl<'a> TableRows<'a> {
    pub fn new(text: &'a str, separator: char) -> Self {
        Self { rest: text, line: 1, separator }
    }

    fn record(&mut self) -> Result<TableRow<'a>, String> {
        let mut record = TableRow { line: self.line, cells: Vec::new() };
        loop {
            record.cells.push(self.cell()?);
            if record.cells.len() > MOST_VALUES {
                return Err(format!("line {} has more than {MOST_VALUES} values, which is the limit", record.line));
            }
            let has_more = self.rest.starts_with(self.separator);
            self.rest = self.rest.get(1..).unwrap_or_default();
            if !has_more {
                break;
            }
        }
        self.line += 1;
        Ok(record)
    }

    /// Stops at the separator or the line end after it.
    fn cell(&mut self) -> Result<Cow<'a, str>, String> {
        let text = self.rest.trim_start_matches(|character| character == ' ' && self.separator != ' ');
        let unclosed = || format!("a quote in line {} is never closed. Close it, or write it as two quotes", self.line);
        let (quoted, after) = text.split_at(quoted_length(text).ok_or_else(unclosed)?);
        let (trailing, rest) = after.split_at(after.find([self.separator, '\n']).unwrap_or(after.len()));
        let line_ends = quoted.matches('\n').count();
        let cell = match quoted.is_empty() || !trailing.trim().is_empty() {
            true if line_ends > 0 => return Err(unclosed()),
            // Quotes around a part of a cell are its own.
            true => self.rest[..self.rest.len() - rest.len()].into(),
            false => quoted[1..quoted.len() - 1].replace("\"\"", "\"").into(),
        };
        (self.rest, self.line) = (rest, self.line + line_ends);
        Ok(cell)
    }
}

impl<'a> Iterator for TableRows<'a> {
    type Item = Result<TableRow<'a>, String>;

    fn next(&mut self) -> Option<Self::Item> {
        (!self.rest.is_empty()).then(|| self.record().inspect_err(|_| self.rest = ""))
    }
}

/// Of the quotation that `text` starts with, if any, with both its quotes. `None` if it has no end.
fn quoted_length(text: &str) -> Option<usize> {
    let mut length = 0;
    while let Some(inside) = text[length..].strip_prefix('"') {
        length += inside.find('"')? + 2;
    }
    Some(length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_library_writes_is_read_back() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut cell = || {
                (0..random.usize(..5)).filter_map(|_| random.choice("é\", \n;".chars().collect::<Vec<_>>())).collect()
            };
            let table: [[String; 3]; 3] = std::array::from_fn(|_| std::array::from_fn(|_| cell()));
            let mut writer = csv::Writer::from_writer(Vec::new());
            table.iter().for_each(|row| writer.write_record(row).unwrap());
            let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
            let read = TableRows::new(&text, ',').map(|record| record.unwrap().cells);
            assert_eq!(Vec::from_iter(read), table, "{text}");
        }
    }
}
