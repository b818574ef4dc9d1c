//! One item of a batch, with the line of the file that it is on.

use crate::tools::MOST_ITEMS;
use serde_json::{Map, Value};

#[derive(Debug)]
pub struct LineItem {
    pub line: usize,
    pub item: Map<String, Value>,
}

impl LineItem {
    /// A value that the tool would take as text.
    pub fn text(&self, key: &str) -> Option<String> {
        match self.item.get(key)? {
            Value::Number(number) => Some(number.to_string()),
            other => other.as_str().filter(|text| !text.is_empty()).map(str::to_owned),
        }
    }
}

/// Stops at the limit, so that no more of a huge file is kept.
pub fn add(rows: &mut Vec<LineItem>, row: LineItem) -> Result<(), String> {
    if rows.len() == MOST_ITEMS {
        return Err(format!(
            "from line {} it has more than {MOST_ITEMS} items, which is the limit. Split it",
            row.line
        ));
    }
    rows.push(row);
    Ok(())
}
