//! Reads the values in DevTools messages. A field that is missing reads as empty.

use crate::base::pattern;
use base64::prelude::*;
use regex::{Captures, Regex};
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;
use std::sync::LazyLock;

/// Parses a message. A page's string that was cut inside an emoji would otherwise spoil all of it.
pub fn parse<T: DeserializeOwned>(raw: &RawValue) -> serde_json::Result<T> {
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)\\ud[89ab]..\\ud[c-f]..|(?<lone>\\ud[89a-f]..)|\\."));
    serde_json::from_str(raw.get()).or_else(|_| {
        let mend = |escape: &Captures| escape.name("lone").map_or(&escape[0], |_| "\u{fffd}").to_owned();
        serde_json::from_str(&ESCAPE.replace_all(raw.get(), mend))
    })
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub fn binary(value: &Value) -> Vec<u8> {
    BASE64_STANDARD.decode(value.as_str().unwrap_or_default()).unwrap_or_default()
}

/// The bytes of a reply that says whether its `field` is base64.
pub fn content(reply: &Value, field: &str) -> Vec<u8> {
    if reply["base64Encoded"] == true { binary(&reply[field]) } else { text(&reply[field]).into_bytes() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lone_surrogate_spoils_only_itself() {
        let raw = RawValue::from_string(r#""\ud83d\ude00 \\ud83d \ud83d""#.into()).unwrap();
        assert_eq!(parse::<String>(&raw).unwrap(), "😀 \\ud83d \u{fffd}");
    }
}
