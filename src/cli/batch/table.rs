//! CSV and TSV as spreadsheets save them, and as people type them.

use super::cells::{TableRow, TableRows, separator};
use super::item::{LineItem, add};
use crate::text::json::MOST_VALUES;
use serde_json::Map;
use std::collections::HashMap;

/// A row that names one of these is the header.
const PROMPT_COLUMNS: [&str; 3] = ["query", "prompt", "prompt_file"];
/// Each row repeats its columns' names.
const LONGEST_HEADER: usize = 100;

const NO_HEADER: &str =
    "no row names a `query`, `prompt_file` or `prompt` column. Add a header as line 1, or give a --template";

pub fn rows_of_text(text: &str) -> Result<Vec<LineItem>, String> {
    rows(TableRows::new(text, separator(text, names_prompt).ok_or(NO_HEADER)?))
}

pub fn names_prompt(record: &TableRow) -> bool {
    record.filled().any(|(_, cell)| PROMPT_COLUMNS.contains(&&*key(cell)))
}

pub fn rows<'a>(mut records: impl Iterator<Item = Result<TableRow<'a>, String>>) -> Result<Vec<LineItem>, String> {
    let header = records.by_ref().map_while(Result::ok).find(names_prompt).ok_or(NO_HEADER)?;
    let keys: HashMap<_, _> = header.filled().map(|(column, cell)| (column, key(cell))).collect();
    let (mut rows, mut values) = (Vec::new(), 0);
    for record in records {
        let record = record?;
        // Joined files repeat their header.
        if record.filled().next().is_none() || record.filled().eq(header.filled()) {
            continue;
        }
        values += record.filled().count();
        if values > MOST_VALUES {
            return Err(format!("it has more than {MOST_VALUES} values, which is the limit. Split it"));
        }
        add(&mut rows, row(&keys, record)?)?;
    }
    Ok(rows)
}

fn row(keys: &HashMap<usize, String>, record: TableRow) -> Result<LineItem, String> {
    let (mut item, line) = (Map::new(), record.line);
    for (column, cell) in record.filled() {
        let key = match keys.get(&column) {
            Some(key) => key,
            // Row numbers, as data frames write them.
            None if column == 1 => continue,
            None => return Err(lacks_header(line, column)),
        };
        if item.insert(key.clone(), cell.into()).is_some() {
            return Err(format!("line {line} has two values for `{key}`. Rename one of the columns"));
        }
    }
    Ok(LineItem { line, item })
}

pub fn lacks_header(line: usize, column: usize) -> String {
    format!(
        "line {line} has a value in column {column}, which has no header. Name the column, or put quotes around a cell that holds the separator"
    )
}

/// "Output File" and "output-file" are `output_file`.
pub fn key(header: &str) -> String {
    let start = &header[..header.floor_char_boundary(LONGEST_HEADER)];
    start.to_lowercase().replace('-', " ").split_whitespace().collect::<Vec<_>>().join("_")
}
