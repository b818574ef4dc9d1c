//! A person's sheet with every cell as it was, whatever format it came in.

use super::cells::TableRow;
use serde_json::value::RawValue;
use std::borrow::Cow;

/// Blank ones count too, up to the last in each row.
pub const MOST_CELLS: usize = 1_000_000;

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
    pub fn record(&self) -> TableRow<'_> {
        TableRow { line: self.line, cells: self.cells.iter().map(|cell| Cow::from(cell.text())).collect() }
    }
}

pub fn check_size(cells: usize) -> Result<(), String> {
    if cells > MOST_CELLS {
        Err(format!("it has more than {MOST_CELLS} cells, which is the limit. Split it"))
    } else {
        Ok(())
    }
}
