//! Reads a person's sheet from any format into a grid.

use crate::base::failure::Result;
use crate::base::files;
use crate::cli::batch::cells::{TableRow, TableRows, separator, stated_separator};
use crate::cli::batch::file::{Format, LARGEST_BATCH, invalid, is_json, json_lines, unfenced, unusable};
use crate::cli::batch::grid::{Cell, Grid, GridRow, check_size};
use crate::cli::batch::workbook;
use crate::text::json::without_comments;
use indexmap::{IndexMap, IndexSet};
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::path::Path;

/// `is_header` decides between separators, and between a workbook's sheets.
pub fn read(file: &Path, is_header: &dyn Fn(&TableRow) -> bool) -> Result<Grid> {
    if Format::of(file) == Some(Format::Workbook) {
        return workbook::read(file, is_header);
    }
    let text = files::read_text(file, LARGEST_BATCH)?;
    let text = unfenced(&text).unwrap_or(&text);
    let grid = if is_json(file, text) { of_json(&without_comments(text)) } else { of_table(text, is_header) };
    grid.map_err(|fault| unusable(file, fault))
}

fn of_table(text: &str, is_header: &dyn Fn(&TableRow) -> bool) -> Result<Grid, String> {
    // Without a header, this reading serves only to say which columns there are.
    let separator =
        separator(text, is_header).or_else(|| separator(text, |record| record.filled().count() > 1)).unwrap_or(',');
    let (mut rows, mut count, states_separator) = (Vec::new(), 0, stated_separator(text).is_some());
    for record in TableRows::new(text, separator).skip(usize::from(states_separator)) {
        let TableRow { line, cells } = record?;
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
