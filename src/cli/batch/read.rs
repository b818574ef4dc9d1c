//! A batch file's items, each with its line. Their values are left for the tool to check.

use super::file::{Format, LARGEST_BATCH, invalid, is_json, json_lines, unfenced, unusable};
use super::item::{LineItem, add};
use super::{table, workbook};
use crate::base::failure::Result;
use crate::base::files;
use crate::text::json::without_comments;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Deserializer, Map, Value};
use std::path::Path;

#[derive(Debug, Default)]
pub struct Batch {
    /// The tool's arguments other than `requests`.
    pub arguments: Map<String, Value>,
    pub rows: Vec<LineItem>,
}

#[derive(Deserialize)]
struct WholeArguments<'a> {
    #[serde(borrow)]
    requests: Vec<&'a RawValue>,
}

pub fn load(file: &Path) -> Result<Batch> {
    if Format::of(file) != Some(Format::Workbook) {
        return parse(file, &files::read_text(file, LARGEST_BATCH)?);
    }
    let grid = workbook::read(file, &table::names_prompt)?;
    with_items(
        file,
        table::rows(grid.rows.iter().map(|row| Ok(row.record()))).map(|rows| Batch { rows, ..Batch::default() }),
    )
}

pub fn parse(file: &Path, text: &str) -> Result<Batch> {
    let text = unfenced(text).unwrap_or(text);
    let as_table = || table::rows_of_text(text).map(|rows| Batch { rows, ..Batch::default() });
    with_items(file, if is_json(file, text) { json(&without_comments(text)) } else { as_table() })
}

fn with_items(file: &Path, batch: Result<Batch, String>) -> Result<Batch> {
    batch
        .and_then(|batch| if batch.rows.is_empty() { Err("it has no items. Add one".into()) } else { Ok(batch) })
        .map_err(|fault| unusable(file, fault))
}

/// Any run of items, lists of items and whole arguments, which covers JSON Lines too.
fn json(text: &str) -> Result<Batch, String> {
    let mut line_of = json_lines(text)?;
    let mut batch = Batch::default();
    for value in Deserializer::from_str(text).into_iter::<&RawValue>() {
        let value = value.map_err(invalid)?;
        let items = match serde_json::from_str(value.get()) {
            Ok(Value::Array(_)) => serde_json::from_str(value.get()).map_err(invalid)?,
            Ok(Value::Object(mut arguments)) if arguments.contains_key("requests") => {
                arguments.retain(|key, value| key != "requests" && !value.is_null());
                if !batch.rows.is_empty() && arguments != batch.arguments {
                    let line = line_of(value);
                    return Err(format!(
                        "the arguments at line {line} differ from those of the items above. Split the file"
                    ));
                }
                batch.arguments = arguments;
                let whole = serde_json::from_str::<WholeArguments>(value.get());
                whole
                    .map_err(|_| format!("`requests` in the object at line {} must be a list", line_of(value)))?
                    .requests
            }
            _ => vec![value],
        };
        for item in items {
            let line = line_of(item);
            let item = serde_json::from_str(item.get())
                .map_err(|_| format!("the item at line {line} must be an object, such as {{\"query\": \"…\"}}"))?;
            add(&mut batch.rows, LineItem { line, item })?;
        }
    }
    Ok(batch)
}
