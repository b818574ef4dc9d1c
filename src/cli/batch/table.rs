//! CSV and TSV as spreadsheets save them, and as people type them.

use super::cells::{Record, Records};
use super::read::{Row, add};
use crate::text::json::MOST_VALUES;
use serde_json::Map;
use std::collections::HashMap;

/// A row that names one of these is the header.
const PROMPT_COLUMNS: [&str; 3] = ["query", "prompt", "prompt_file"];
/// The first is in no text. It reads a single column, whose cells may hold any of the others without quotes.
const SEPARATORS: [char; 5] = ['\0', ',', ';', '\t', '|'];
/// Each row repeats its columns' names.
const LONGEST_HEADER: usize = 100;

pub fn rows(text: &str) -> Result<Vec<Row>, String> {
    let stated = text.lines().next().and_then(|first| match first.trim_matches('"').as_bytes() {
        [name @ .., b'=', separator] if name.eq_ignore_ascii_case(b"sep") => Some(vec![char::from(*separator)]),
        _ => None,
    });
    let from_header = |separator| {
        let names_prompt = |record: &Record| record.cells.iter().any(|(_, cell)| PROMPT_COLUMNS.contains(&&*key(cell)));
        let mut records = Records::new(text, separator);
        Some((records.by_ref().map_while(Result::ok).find(names_prompt)?, records))
    };
    let readings = stated.unwrap_or(SEPARATORS.into()).into_iter().filter_map(from_header);
    let (header, records) = readings
        .min_by_key(|(header, _)| header.line)
        .ok_or("no row names a `query`, `prompt_file` or `prompt` column. Add a header as line 1")?;
    let keys: HashMap<_, _> = header.cells.iter().map(|(column, cell)| (*column, key(cell))).collect();
    let (mut rows, mut values) = (Vec::new(), 0);
    for record in records {
        let record = record?;
        // Joined files repeat their header.
        if record.cells == header.cells {
            continue;
        }
        values += record.cells.len();
        if values > MOST_VALUES {
            return Err(format!("it has more than {MOST_VALUES} values, which is the limit. Split it"));
        }
        add(&mut rows, row(&keys, record)?)?;
    }
    Ok(rows)
}

fn row(keys: &HashMap<usize, String>, Record { line, cells }: Record) -> Result<Row, String> {
    let mut item = Map::new();
    for (column, cell) in cells {
        let key = match keys.get(&column) {
            Some(key) => key,
            // Row numbers, as data frames write them.
            None if column == 1 => continue,
            None => {
                return Err(format!(
                    "line {line} has a value in column {column}, which has no header. \
                     Name the column, or put quotes around a cell that holds the separator"
                ));
            }
        };
        if item.insert(key.clone(), cell.into()).is_some() {
            return Err(format!("line {line} has two values for `{key}`. Rename one of the columns"));
        }
    }
    Ok(Row { line, item })
}

/// "Output File" and "output-file" are `output_file`.
fn key(header: &str) -> String {
    let start = &header[..header.floor_char_boundary(LONGEST_HEADER)];
    start.to_lowercase().replace('-', " ").split_whitespace().collect::<Vec<_>>().join("_")
}
