//! A person's sheet with every cell as it was, whatever format it came in.

use super::cells::{Record, Records, separator, stated_separator};
use super::read::{invalid, is_json, json_lines, unfenced, unusable};
use super::{LARGEST_BATCH, workbook};
use crate::base::failure::Result;
use crate::base::files;
use crate::text::json::without_comments;
use indexmap::{IndexMap, IndexSet};
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::path::Path;

/// Blank ones count too, up to the last in each row.
pub const MOST_CELLS: usize = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Csv,
    Tsv,
    Json,
    JsonLines,
    Workbook,
}

#[derive(Default)]
pub struct Grid {
    pub rows: Vec<GridRow>,
    /// That of a table which has more than one column.
    pub separator: Option<char>,
    pub states_separator: bool,
}

#[derive(Clone)]
pub struct GridRow {
    pub line: usize,
    pub cells: Vec<Cell>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Cell {
    #[default]
    Empty,
    /// From a table, where a spreadsheet decides what it is.
    Typed(String),
    Text(String),
    /// JSON other than a string, as it was written.
    Json(String),
    /// A workbook's number or date, with its format and the text that stands for it.
    Formatted {
        value: f64,
        format: String,
        text: String,
    },
}

impl Format {
    pub fn of(file: &Path) -> Option<Self> {
        Some(match file.extension()?.to_string_lossy().to_lowercase().as_str() {
            "csv" => Self::Csv,
            "tsv" => Self::Tsv,
            "json" | "jsonc" => Self::Json,
            "jsonl" | "ndjson" => Self::JsonLines,
            "xlsx" => Self::Workbook,
            _ => return None,
        })
    }
}

impl Cell {
    pub fn of_json(value: &RawValue) -> Self {
        serde_json::from_str(value.get()).map_or_else(|_| Self::Json(on_one_line(value.get())), Self::Text)
    }

    pub fn text(&self) -> &str {
        match self {
            Self::Json(null) if null == "null" => "",
            Self::Typed(text) | Self::Text(text) | Self::Json(text) | Self::Formatted { text, .. } => text,
            Self::Empty => "",
        }
    }
}

/// No string in JSON spans lines.
fn on_one_line(json: &str) -> String {
    json.lines().map(str::trim).collect()
}

impl GridRow {
    pub fn record(&self) -> Record<'_> {
        Record { line: self.line, cells: self.cells.iter().map(|cell| Cow::from(cell.text())).collect() }
    }
}

/// `is_header` decides between separators, and between a workbook's sheets.
pub fn read(file: &Path, is_header: &dyn Fn(&Record) -> bool) -> Result<Grid> {
    if Format::of(file) == Some(Format::Workbook) {
        return workbook::read(file, is_header);
    }
    let text = files::read_text(file, LARGEST_BATCH)?;
    let text = unfenced(&text).unwrap_or(&text);
    let grid = if is_json(file, text) { of_json(&without_comments(text)) } else { of_table(text, is_header) };
    grid.map_err(|fault| unusable(file, fault))
}

pub fn check_size(cells: usize) -> Result<(), String> {
    if cells > MOST_CELLS {
        Err(format!("it has more than {MOST_CELLS} cells, which is the limit. Split it"))
    } else {
        Ok(())
    }
}

fn of_table(text: &str, is_header: &dyn Fn(&Record) -> bool) -> Result<Grid, String> {
    // Without a header, this reading serves only to say which columns there are.
    let separator =
        separator(text, is_header).or_else(|| separator(text, |record| record.filled().count() > 1)).unwrap_or(',');
    let (mut rows, mut count, states_separator) = (Vec::new(), 0, stated_separator(text).is_some());
    for record in Records::new(text, separator).skip(usize::from(states_separator)) {
        let Record { line, cells } = record?;
        count += cells.len();
        check_size(count)?;
        let cell = |text: Cow<str>| if text.is_empty() { Cell::Empty } else { Cell::Typed(text.into_owned()) };
        rows.push(GridRow { line, cells: cells.into_iter().map(cell).collect() });
    }
    Ok(Grid { rows, separator: Some(separator).filter(|separator| *separator != '\0'), states_separator })
}

/// Objects, one on each line or in a list. Their keys make a first row.
fn of_json(text: &str) -> Result<Grid, String> {
    let (mut line_of, mut keys, mut rows) = (json_lines(text)?, IndexSet::new(), Vec::new());
    for value in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        let value = value.map_err(invalid)?;
        for object in serde_json::from_str(value.get()).unwrap_or_else(|_| vec![value]) {
            let (line, mut cells) = (line_of(object), Vec::new());
            let fields: IndexMap<String, &RawValue> =
                serde_json::from_str(object.get()).map_err(|_| format!("the row at line {line} must be an object"))?;
            for (key, value) in fields {
                let (column, _) = keys.insert_full(key);
                cells.resize(keys.len(), Cell::Empty);
                cells[column] = Cell::of_json(value);
            }
            rows.push(GridRow { line, cells });
            check_size(rows.len() * keys.len())?;
        }
    }
    rows.insert(0, GridRow { line: 0, cells: keys.into_iter().map(Cell::Text).collect() });
    Ok(Grid { rows, ..Grid::default() })
}
