//! The caller's JSON Schema: whether it is usable, and whether an answer fits it.
//!
//! A few lines of schema can ask for endless work, and the library sets no limit. So it runs on a thread of its own,
//! with a keyword of ours in every subschema that counts its steps and stops it.

mod meter;
#[cfg(test)]
mod tests;

use crate::base::failure::{Code, Failure, Result, bad_argument};
use crate::text::json::Size;
use meter::{Checker, Metered};
use serde_json::{Value, json};

pub const LARGEST_SCHEMA: usize = 1 << 20;
const MOST_SCHEMA_VALUES: usize = 50_000;
const MOST_SCHEMA_ERRORS: usize = 8;
const TOO_COMPLEX: &str = "takes too much work to check. Simplify its references, alternatives or patterns.";

/// Refuses a schema that is not valid, or is past a limit. Remote references are never fetched: the library is built
/// without that.
pub fn check_usable(schema: &Value) -> Result<()> {
    let text = schema.to_string();
    let size = Size::of(&text).within_limits().map_err(|excess| bad_argument(format!("`json_schema` {excess}.")))?;
    if text.len() > LARGEST_SCHEMA || size.values > MOST_SCHEMA_VALUES {
        return Err(bad_argument(format!(
            "`json_schema` has {} bytes and {} values; the limits are {LARGEST_SCHEMA} and {MOST_SCHEMA_VALUES}.",
            text.len(),
            size.values
        )));
    }
    // What cannot be done for the smallest answers is refused before quota is spent.
    let try_out = |checker: &Checker| {
        let smallest = [json!(null), json!(0), json!(""), json!([]), json!({})];
        smallest.iter().all(|answer| checker.faults(answer, 1).is_some())
    };
    match Metered::new(schema).run(1, try_out) {
        Some(Ok(true)) => Ok(()),
        Some(Err(fault)) => Err(invalid_schema(&fault)),
        Some(Ok(false)) | None => Err(bad_argument(format!("`json_schema` {TOO_COMPLEX}"))),
    }
}

pub fn check_fit(schema: &Value, text: &str) -> Result<()> {
    let invalid = |message: String| Code::InvalidJson.because(message);
    let size =
        Size::of(text).within_limits().map_err(|excess| invalid(format!("The answer {excess} with a schema.")))?;
    let answer: Value = serde_json::from_str(text).map_err(|error| invalid(format!("No JSON: {error}.")))?;
    let check = move |checker: &Checker| {
        (!checker.fits(&answer)).then(|| checker.faults(&answer, MOST_SCHEMA_ERRORS).unwrap_or_default())
    };
    match Metered::new(schema).run(size.depth, check) {
        Some(Ok(None)) => Ok(()),
        Some(Ok(Some(faults))) if faults.is_empty() => Err(invalid("The JSON does not fit the schema.".into())),
        Some(Ok(Some(faults))) => Err(invalid(format!("The JSON does not fit the schema: {}.", faults.join("; ")))),
        Some(Err(fault)) => Err(invalid_schema(&fault)),
        None => Err(invalid(format!("For this answer, the schema {TOO_COMPLEX}"))),
    }
}

fn invalid_schema(fault: &str) -> Failure {
    bad_argument("`json_schema` is not a valid JSON Schema:").and(format!("{fault}."))
}
