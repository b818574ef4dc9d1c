//! Finds the JSON in an answer and repairs it. `docs/json.md` has the rules.

mod find;
mod indent;
mod scan;
#[cfg(test)]
mod tests;
mod tokens;

use serde::de::IgnoredAny;

/// Below serde_json's own limit, so that every result can be read into a `Value`.
pub const MAX_DEPTH: usize = 100;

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
}

pub fn extract(raw: &str) -> Result<Extracted, JsonError> {
    let value = find::best(raw.trim_start_matches('\u{FEFF}'))?;
    if is_valid(value) {
        return Ok(Extracted { text: indent::indent(value), repaired: false });
    }
    // jsonrepair-rs makes JSON of anything and drops unknown escapes, so it gets only what `scan` has passed,
    // with the strings already mended. It sees to commas, keys, literals and numbers.
    let repaired = jsonrepair_rs::jsonrepair(&tokens::with_strict_strings(value))
        .map_err(|error| JsonError::Unrepairable(error.to_string()))?;
    serde_json::from_str::<IgnoredAny>(&repaired).map_err(|error| JsonError::Unrepairable(error.to_string()))?;
    Ok(Extracted { text: indent::indent(&repaired), repaired: true })
}

fn is_valid(json: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(json).is_ok()
}
