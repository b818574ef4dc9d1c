//! Finds the JSON in an answer and repairs it. `docs/json.md` has the rules.

mod comments;
mod find;
mod indent;
mod repair;
mod scan;
mod size;
#[cfg(test)]
mod tests;
mod tokens;

pub use comments::without_comments;
pub use size::{MOST_VALUES, Size};

use serde::de::IgnoredAny;

/// Well below serde_json's own limit of 128, so that what is this deep can still be wrapped in a record and read back.
pub const MAX_DEPTH: usize = 100;
/// Indenting makes deeply nested JSON up to a hundred times as long.
const MOST_INDENTED_BYTES: usize = 60_000_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Extracted {
    /// Indented by two spaces, with a final line end. Key order and numbers are as written.
    pub text: String,
    pub repaired: bool,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum JsonError {
    #[error("the answer holds no object or array")]
    NotFound,
    #[error("the value is cut off before its end")]
    Truncated,
    #[error("the value cannot be repaired without guessing ({0})")]
    Unrepairable(String),
    #[error("the value is nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
    #[error("the value would take more than {MOST_INDENTED_BYTES} bytes once indented")]
    TooLarge,
}

pub fn extract(raw: &str) -> Result<Extracted, JsonError> {
    let value = find::best(raw.trim_start_matches('\u{FEFF}'))?;
    if is_valid(value) {
        return Ok(Extracted { text: indent::indent(value)?, repaired: false });
    }
    let repaired = repair::repair(value);
    serde_json::from_str::<IgnoredAny>(&repaired).map_err(|error| JsonError::Unrepairable(error.to_string()))?;
    Ok(Extracted { text: indent::indent(&repaired)?, repaired: true })
}

fn is_valid(json: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(json).is_ok()
}
