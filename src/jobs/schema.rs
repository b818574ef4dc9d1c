//! The caller's JSON Schema: whether it is usable, and whether an answer fits it.

use crate::base::excerpt;
use crate::base::failure::{Code, Result, bad_input};
use serde_json::Value;

const MOST_SCHEMA_ERRORS: usize = 8;

/// Remote references are never fetched: the library is built without that.
pub fn validator(schema: &Value) -> Result<jsonschema::Validator> {
    jsonschema::validator_for(schema)
        .map_err(|error| bad_input(format!("`json_schema` is not a valid JSON Schema: {error}.")))
}

pub fn check_fit(schema: &Value, text: &str) -> Result<()> {
    let value: Value =
        serde_json::from_str(text).map_err(|error| Code::InvalidJson.because(format!("No JSON: {error}.")))?;
    let describe = |error: jsonschema::ValidationError| {
        format!("at `{}`, {}", error.instance_path(), excerpt(&error.to_string(), 200))
    };
    let faults: Vec<_> = validator(schema)?.iter_errors(&value).take(MOST_SCHEMA_ERRORS).map(describe).collect();
    if faults.is_empty() {
        return Ok(());
    }
    Err(Code::InvalidJson.because(format!("The JSON does not fit the schema: {}.", faults.join("; "))))
}
