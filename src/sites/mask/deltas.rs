//! Texts that a stream sends in pieces. A piece can end inside a tag or a key, so each text is masked whole and cut again.

use super::Mask;
use serde_json::Value;
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub struct Streamed {
    /// The texts so far, by JSON pointer.
    texts: HashMap<String, String>,
    appended: HashSet<String>,
    /// Each text that came in pieces, as it ended: plain and masked.
    wholes: HashMap<String, (String, String)>,
    /// A delta repeats the document, path and operation that it leaves out.
    last: (u64, String, String),
    /// Each message numbers its blocks from the start.
    messages: usize,
}

impl Mask<'_> {
    pub(super) fn event(&mut self, event: &Value) -> Value {
        let Streamed { last: (document, path, operation), messages, .. } = &mut self.streamed;
        *messages += usize::from(event["type"] == "message_start");
        if event["type"].is_null() && (event.get("v").is_some() || event.get("o").is_some()) {
            *document = event["c"].as_u64().unwrap_or(*document);
            *path = event["p"].as_str().unwrap_or(path).to_owned();
            *operation = event["o"].as_str().unwrap_or(operation).to_owned();
            let (path, operation) = (format!("/{document}{path}"), operation.clone());
            return self.delta(event, &path, &operation);
        }
        let block = format!("/{messages}/{}", event["index"].as_u64().unwrap_or_default());
        let mut masked = self.json(event, "");
        for key in ["text", "partial_json"] {
            if let (Some(piece), Some(slot)) =
                (event["delta"][key].as_str(), masked.pointer_mut(&format!("/delta/{key}")))
            {
                *slot = self.piece(piece, &block).into();
            }
        }
        masked
    }

    fn delta(&mut self, delta: &Value, path: &str, operation: &str) -> Value {
        let Some(fields) = delta.as_object() else { return self.json(delta, path) };
        let masked = fields.iter().map(|(key, value)| {
            let value = match (key.as_str(), operation, value) {
                ("p", _, Value::String(own)) => self.pointer(own, path.strip_suffix(own).unwrap_or(path)).into(),
                ("v", "patch", Value::Array(steps)) => Value::from_iter(steps.iter().map(|step| {
                    let [inner, operation] = ["p", "o"].map(|key| step[key].as_str().unwrap_or_default());
                    self.delta(step, &format!("{path}{inner}"), operation)
                })),
                ("v", "append", Value::String(piece)) => self.piece(piece, path).into(),
                ("v", "truncate", Value::Number(units)) => {
                    self.streamed.truncate(path, units.as_u64().unwrap_or_default() as usize);
                    value.clone()
                }
                ("v", ..) => self.json(value, path),
                _ => self.json(value, &format!("/{key}")),
            };
            (self.key(key, ""), value)
        });
        Value::Object(masked.collect())
    }

    fn pointer(&mut self, pointer: &str, parent: &str) -> String {
        let mut path = parent.to_owned();
        let masked = pointer.split('/').map(|key| {
            let masked = self.key(key, &path);
            path += &format!("/{key}");
            masked
        });
        Vec::from_iter(masked).join("/")
    }

    /// A text that later pieces may go on from.
    pub(super) fn start_of_text(&mut self, text: &str, path: &str) -> String {
        self.streamed.texts.insert(path.to_owned(), text.to_owned());
        match self.streamed.wholes.get(path).filter(|(plain, _)| plain.starts_with(text)) {
            Some((_, masked)) => masked[..text.len()].to_owned(),
            None => self.text(text),
        }
    }

    fn piece(&mut self, piece: &str, path: &str) -> String {
        let Streamed { texts, appended, wholes, .. } = &mut self.streamed;
        appended.insert(path.to_owned());
        let text = texts.entry(path.to_owned()).or_default();
        let at = text.len();
        text.push_str(piece);
        let whole = wholes.get(path).and_then(|(plain, masked)| plain.get(at..).zip(masked.get(at..)));
        let (plain, masked) = whole.unwrap_or_default();
        // The rest of the piece was cut off again later.
        let lasting = piece.chars().zip(plain.chars()).take_while(|(ours, final_one)| ours == final_one);
        let length = lasting.map(|(character, _)| character.len_utf8()).sum();
        masked[..length].to_owned() + &String::from_iter(piece[length..].chars().map(super::words::blank))
    }

    /// Ends the first run.
    pub(super) fn join_streamed(&mut self) {
        let Streamed { mut texts, appended, .. } = std::mem::take(&mut self.streamed);
        for (path, plain) in appended.iter().filter_map(|path| texts.remove_entry(path)) {
            let masked = self.text(&plain);
            self.streamed.wholes.insert(path, (plain, masked));
        }
    }
}

impl Streamed {
    fn truncate(&mut self, path: &str, utf16_units: usize) {
        if let Some(text) = self.texts.get_mut(path) {
            *text = String::from_utf16_lossy(&Vec::from_iter(text.encode_utf16().take(utf16_units)));
        }
    }
}
