//! JSON. A value's key says whether it is an enumeration, an id or text.

use super::words::pieces;
use super::{Mask, Trust};
use regex::regex;
use serde_json::Value;

/// Below these keys, the model or a tool chose the keys too.
const FREE_FORM: [&str; 11] =
    ["input", "data", "args", "arguments", "params", "state", "constants", "result", "rows", "properties", "schema"];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// One of a set of names that the site adds to.
    Enumeration,
    /// An id, or one of a set of names that might also be the person's.
    Label,
    Text,
}

impl Kind {
    /// By the last word of a key or of an attribute's name.
    pub fn of(key: &str) -> Self {
        let words = Vec::from_iter(pieces(key).map(str::to_lowercase));
        match Vec::from_iter(words.iter().map(String::as_str))[..] {
            [.., "type" | "kind" | "status" | "reason" | "code" | "recipient" | "model" | "testid" | "component"]
            | [.., "cds" | "widget"]
            | [.., "model", "slug"] => Self::Enumeration,
            [.., "id" | "ids" | "uuid" | "key" | "parent" | "children" | "node" | "ref" | "refid" | "pointer"]
            | [.., "role" | "sender" | "channel" | "category" | "event" | "marker" | "command" | "variant" | "o"]
            | [.., "mode" | "effort" | "state" | "language" | "style" | "turn" | "row" | "copy" | "hints" | "pane"]
            | [.., "feature" | "component", "name"] => Self::Label,
            _ => Self::Text,
        }
    }
}

impl Mask<'_> {
    /// `path` is the value's JSON pointer.
    pub(super) fn json(&mut self, value: &Value, path: &str) -> Value {
        match value {
            Value::Object(fields) => {
                let names_tool = value["role"] == "tool"
                    || value["content_type"] == "system_error"
                    || value["type"].as_str().is_some_and(|kind| kind.contains("tool_"));
                let masked = fields.iter().map(|(key, value)| {
                    let value = match value.as_str() {
                        Some(tool) if names_tool && key == "name" => self.enumeration(tool, trust_at(path)).into(),
                        Some(events) if key == "encoded_item" => self.events(events).into(),
                        _ => self.json(value, &format!("{path}/{}", key.replace('/', "~1"))),
                    };
                    (self.key(key, path), value)
                });
                Value::Object(masked.collect())
            }
            Value::Array(items) => {
                items.iter().enumerate().map(|(at, item)| self.json(item, &format!("{path}/{at}"))).collect()
            }
            Value::String(text) => self.string(text, path).into(),
            Value::Number(number) if !is_count(path) => {
                let digits = number.to_string().replace(|c: char| c.is_ascii_digit(), "1");
                serde_json::from_str(&digits).unwrap_or_default()
            }
            _ => value.clone(),
        }
    }

    pub(super) fn key(&mut self, key: &str, parent: &str) -> String {
        let is_identifier = regex!("^[a-z_][[:word:]]*$").is_match(key);
        self.name(key, if is_identifier { trust_at(parent) } else { Trust::Known })
    }

    fn string(&mut self, text: &str, path: &str) -> String {
        match Kind::of(last_key(path)) {
            Kind::Enumeration if text.starts_with(char::is_lowercase) => self.enumeration(text, trust_at(path)),
            Kind::Enumeration | Kind::Label => self.enumeration(text, Trust::Known),
            Kind::Text if uuid::Uuid::try_parse(text).is_ok() || text == "v1" => self.name(text, Trust::Known),
            Kind::Text => self.start_of_text(text, path),
        }
    }

    /// What does not look like a name is text, whatever its key.
    pub(super) fn enumeration(&mut self, value: &str, trust: Trust) -> String {
        if regex!("^[[:word:].:/+#-]{0,200}$").is_match(value) { self.name(value, trust) } else { self.text(value) }
    }
}

fn trust_at(path: &str) -> Trust {
    if path.split('/').any(|key| FREE_FORM.contains(&key)) { Trust::Known } else { Trust::Site }
}

fn last_key(path: &str) -> &str {
    path.rsplit('/').find(|key| key.parse::<usize>().is_err()).unwrap_or_default()
}

/// Numbers that place or count something stay. Any other may be a time, a place or the person's data.
fn is_count(path: &str) -> bool {
    let counts =
        ["c", "index", "idx", "ix", "version", "status", "bytes", "remaining", "utilization", "width", "height"];
    trust_at(path) == Trust::Site && pieces(last_key(path)).any(|word| counts.contains(&word.to_lowercase().as_str()))
}
