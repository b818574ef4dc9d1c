//! CSV and TSV as spreadsheets save them.

use super::read::Row;
use serde_json::Map;

/// A row that names one of these is the header.
const PROMPT_COLUMNS: [&str; 3] = ["query", "prompt", "prompt_file"];
/// The first is in no text. It reads a single column, whose cells may hold any of the others without quotes.
const SEPARATORS: [u8; 5] = [0x1f, b',', b';', b'\t', b'|'];
/// Follows the text as a row of its own, unless an open quote swallows it. The library accepts that silently.
const END: &str = "\0";

struct Record {
    line: usize,
    cells: Vec<String>,
}

pub fn rows(text: &str) -> Result<Vec<Row>, String> {
    let stated = text.lines().next().and_then(|first| match first.trim_matches('"').as_bytes() {
        [name @ .., b'=', separator] if name.eq_ignore_ascii_case(b"sep") => Some(vec![*separator]),
        _ => None,
    });
    let text = format!("{text}\n{END}");
    let from_header = |separator| {
        let records = records(&text, separator);
        let is_header = |record: &Record| record.cells.iter().any(|cell| PROMPT_COLUMNS.contains(&key(cell).as_str()));
        let mut records = records.into_iter().skip_while(|record| !is_header(record));
        Some((records.next()?, records.collect::<Vec<_>>()))
    };
    let readings = stated.unwrap_or(SEPARATORS.into()).into_iter().filter_map(from_header);
    let (header, mut records) = readings
        .min_by_key(|(header, _)| header.line)
        .ok_or("no row names a `query`, `prompt_file` or `prompt` column. Add a header as line 1")?;
    if records.pop_if(|last| last.cells == [END]).is_none() {
        let line = records.last().unwrap_or(&header).line;
        return Err(format!("a quote in line {line} is never closed. Close it, or write it as two quotes"));
    }
    let keys: Vec<_> = header.cells.iter().map(|cell| key(cell)).collect();
    // Joined files repeat their header.
    records.retain(|record| record.cells != header.cells);
    records.into_iter().map(|record| row(&keys, record)).collect()
}

fn row(keys: &[String], Record { line, cells }: Record) -> Result<Row, String> {
    let mut item = Map::new();
    for (index, cell) in cells.into_iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
        let key = match keys.get(index) {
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
fn records(text: &str, separator: u8) -> Vec<Record> {
    let reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes());
    // Reading text from memory, with rows of any length, cannot fail.
    let records = reader.into_records().flatten().filter_map(|record| {
        // A record's position is before the empty lines above it.
        let position = record.position()?;
        let empty_lines = text.bytes().skip(position.byte() as usize).take_while(|byte| *byte == b'\n').count();
        let cells = record.iter().map(|cell| cell.trim().to_owned()).collect();
        Some(Record { line: position.line() as usize + empty_lines, cells })
    });
    records.filter(|record| record.cells.iter().any(|cell| !cell.is_empty())).collect()
}

/// "Output File" and "output-file" are `output_file`.
fn key(header: &str) -> String {
    header.to_lowercase().replace('-', " ").split_whitespace().collect::<Vec<_>>().join("_")
}
