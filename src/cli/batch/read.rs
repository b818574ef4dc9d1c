//! A batch file's items, each with its line. Their values are left for the tool to check.

use super::grid::Format;
use super::{LARGEST_BATCH, table, workbook};
use crate::base::failure::{Failure, Result, bad_input};
use crate::base::files;
use crate::text::json::{Size, without_comments};
use crate::tools::MOST_ITEMS;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Deserializer, Map, Value};
use std::path::Path;

#[derive(Debug, Default)]
pub struct Batch {
    /// The tool's arguments other than `requests`.
    pub arguments: Map<String, Value>,
    pub rows: Vec<Row>,
}

#[derive(Debug)]
pub struct Row {
    pub line: usize,
    pub item: Map<String, Value>,
}

#[derive(Deserialize)]
struct WholeArguments<'a> {
    #[serde(borrow)]
    requests: Vec<&'a RawValue>,
}

impl Row {
    /// A value that the tool would take as text.
    pub fn text(&self, key: &str) -> Option<String> {
        match self.item.get(key)? {
            Value::Number(number) => Some(number.to_string()),
            other => other.as_str().filter(|text| !text.is_empty()).map(str::to_owned),
        }
    }
}

/// Stops at the limit, so that no more of a huge file is kept.
pub fn add(rows: &mut Vec<Row>, row: Row) -> Result<(), String> {
    if rows.len() == MOST_ITEMS {
        return Err(format!(
            "from line {} it has more than {MOST_ITEMS} items, which is the limit. Split it",
            row.line
        ));
    }
    rows.push(row);
    Ok(())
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

pub fn unusable(file: &Path, fault: impl std::fmt::Display) -> Failure {
    bad_input(format!("Cannot use {}: {fault}.", file.display()))
}

pub fn is_json(file: &Path, text: &str) -> bool {
    let by_start = || ["[", "{", "//", "/*"].iter().any(|start| text.trim_start().starts_with(start));
    Format::of(file).map_or_else(by_start, |format| matches!(format, Format::Json | Format::JsonLines))
}

/// Models write batches inside a code fence. The first line end stays, so lines keep their numbers.
pub fn unfenced(text: &str) -> Option<&str> {
    let inside = text.strip_prefix("```")?.trim_end().strip_suffix("```")?;
    Some(&inside[inside.find('\n')?..])
}

pub fn invalid(error: serde_json::Error) -> String {
    format!("{error}. Mend the JSON there")
}

/// Checks the size of a JSON text, and gives the line of each part of it that it is asked for, in order.
pub fn json_lines(text: &str) -> Result<impl FnMut(&RawValue) -> usize, String> {
    Size::of(text).within_limits().map_err(|excess| format!("it {excess}"))?;
    let (mut counted, mut line) = (0, 1);
    Ok(move |part: &RawValue| {
        let start = part.get().as_ptr().addr() - text.as_ptr().addr();
        line += text[std::mem::replace(&mut counted, start)..start].matches('\n').count();
        line
    })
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
            add(&mut batch.rows, Row { line, item })?;
        }
    }
    Ok(batch)
}
