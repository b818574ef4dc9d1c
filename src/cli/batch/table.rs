//! CSV and TSV as spreadsheets save them.

use super::read::{Row, add};
use crate::text::json::MOST_VALUES;
use csv::StringRecord;
use serde_json::Map;

/// A row that names one of these is the header.
const PROMPT_COLUMNS: [&str; 3] = ["query", "prompt", "prompt_file"];
/// The first is in no text. It reads a single column, whose cells may hold any of the others without quotes.
const SEPARATORS: [u8; 5] = [0x1f, b',', b';', b'\t', b'|'];
/// Follows the text as a row of its own, unless an open quote swallows it. The library accepts that silently.
const END: &str = "\0";

/// The library takes eight bytes for each cell of a row, empty ones too.
const MOST_SEPARATORS: usize = 10_000_000;

struct Record {
    line: usize,
    cells: StringRecord,
}

pub fn rows(text: &str) -> Result<Vec<Row>, String> {
    let stated = text.lines().next().and_then(|first| match first.trim_matches('"').as_bytes() {
        [name @ .., b'=', separator] if name.eq_ignore_ascii_case(b"sep") => Some(vec![*separator]),
        _ => None,
    });
    if text.bytes().filter(|byte| stated.as_deref().unwrap_or(&SEPARATORS).contains(byte)).count() > MOST_SEPARATORS {
        return Err(format!("it has more than {MOST_SEPARATORS} separators, which is the limit. Split it"));
    }
    let text = format!("{text}\n{END}");
    let from_header = |separator| {
        let is_prompt = |cell: &str| cell.trim().len() < 20 && PROMPT_COLUMNS.contains(&key(cell).as_str());
        let mut records = records(&text, separator);
        Some((records.find(|record| record.cells.iter().any(is_prompt))?, records))
    };
    let readings = stated.unwrap_or(SEPARATORS.into()).into_iter().filter_map(from_header);
    let (header, records) = readings
        .min_by_key(|(header, _)| header.line)
        .ok_or("no row names a `query`, `prompt_file` or `prompt` column. Add a header as line 1")?;
    let (mut rows, mut values, mut records) = (Vec::new(), 0, records.peekable());
    let mut last_line = header.line;
    while let Some(record) = records.next() {
        last_line = record.line;
        if record.cells == [END][..] {
            return Ok(rows);
        }
        // Joined files repeat their header.
        let is_header = record.cells.iter().map(str::trim).eq(header.cells.iter().map(str::trim));
        if is_header || records.peek().is_none() {
            continue;
        }
        values += record.cells.iter().filter(|cell| !cell.is_empty()).count();
        if values > MOST_VALUES {
            return Err(format!("it has more than {MOST_VALUES} values, which is the limit. Split it"));
        }
        add(&mut rows, row(&header.cells, record)?)?;
    }
    Err(format!("a quote in line {last_line} is never closed. Close it, or write it as two quotes"))
}

fn row(header: &StringRecord, Record { line, cells }: Record) -> Result<Row, String> {
    let mut item = Map::new();
    for (index, cell) in cells.iter().map(str::trim).enumerate().filter(|(_, cell)| !cell.is_empty()) {
        let key = match header.get(index).map(key) {
            // Row numbers, as data frames write them.
            Some(key) if key.is_empty() && index == 0 => continue,
            Some(key) if !key.is_empty() => key,
            _ => {
                let column = index + 1;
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

/// The rows that are not blank.
fn records(text: &str, separator: u8) -> impl Iterator<Item = Record> {
    let reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes());
    // Reading text from memory, with rows of any length, cannot fail.
    let filled = reader.into_records().flatten().filter(|cells| !cells.as_slice().trim().is_empty());
    filled.filter_map(|cells| {
        // A record's position is before the empty lines above it.
        let position = cells.position()?;
        let empty_lines = text.as_bytes()[position.byte() as usize..].iter().take_while(|byte| **byte == b'\n').count();
        Some(Record { line: position.line() as usize + empty_lines, cells })
    })
}

/// "Output File" and "output-file" are `output_file`.
fn key(header: &str) -> String {
    header.to_lowercase().replace('-', " ").split_whitespace().collect::<Vec<_>>().join("_")
}
