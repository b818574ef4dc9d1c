//! A batch file's items, each with its line. Their values are left for the tool to check.

use super::table;
use crate::base::failure::{Result, bad_input};
use crate::text::json::Size;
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

pub fn parse(file: &Path, text: &str) -> Result<Batch> {
    let text = unfenced(text).unwrap_or(text);
    let is_json = match file.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        "json" | "jsonl" | "ndjson" => true,
        "csv" | "tsv" => false,
        _ => text.trim_start().starts_with(['[', '{']),
    };
    let batch = if is_json { json(text) } else { table::rows(text).map(|rows| Batch { rows, ..Batch::default() }) };
    batch
        .and_then(|batch| if batch.rows.is_empty() { Err("it has no items. Add one".into()) } else { Ok(batch) })
        .map_err(|fault| bad_input(format!("Cannot use {}: {fault}.", file.display())))
}

/// Models write batches inside a code fence. The first line end stays, so lines keep their numbers.
fn unfenced(text: &str) -> Option<&str> {
    let inside = text.strip_prefix("```")?.trim_end().strip_suffix("```")?;
    Some(&inside[inside.find('\n')?..])
}

/// Any run of items, lists of items and whole arguments, which covers JSON Lines too.
fn json(text: &str) -> Result<Batch, String> {
    Size::of(text).within_limits().map_err(|excess| format!("it {excess}"))?;
    let invalid = |error| format!("{error}. Mend the JSON there");
    // Items come in order, so each line end is counted once.
    let (mut counted, mut line) = (0, 1);
    let mut line_of = |part: &RawValue| {
        let start = part.get().as_ptr().addr() - text.as_ptr().addr();
        line += text[std::mem::replace(&mut counted, start)..start].matches('\n').count();
        line
    };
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
