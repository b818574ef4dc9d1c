//! Writes delta encoding v1, and keeps the documents that the deltas describe.

use serde_json::{Map, Value, json};

pub const DONE: &str = "data: [DONE]\n\n";
pub const ENCODING: &str = "event: delta_encoding\ndata: \"v1\"\n\n";

/// One change to a message: a pointer below `/message`, an operation and a value.
pub struct Change(pub &'static str, pub &'static str, pub Value);

#[derive(Default)]
pub struct Deltas {
    pub conversation_id: String,
    /// By document number.
    pub messages: Vec<Value>,
    /// Server-sent events that nobody has taken yet.
    pub events: Vec<String>,
    previous: Map<String, Value>,
}

impl Deltas {
    pub fn typed(&mut self, mut event: Value) {
        event["conversation_id"] = json!(self.conversation_id);
        self.events.push(format!("data: {event}\n\n"));
    }

    pub fn add(&mut self, message: Value) -> usize {
        let number = self.messages.len();
        let document =
            json!({ "message": message, "conversation_id": self.conversation_id, "error": null, "error_code": null });
        self.messages.push(message);
        self.write(number, "", "add", document);
        number
    }

    pub fn change(&mut self, number: usize, changes: Vec<Change>) {
        for Change(path, operation, value) in &changes {
            let target = self.messages[number].pointer_mut(path).expect("changes name existing fields");
            match (*operation, target, value.clone()) {
                ("append", Value::String(text), Value::String(more)) => text.push_str(&more),
                ("append", Value::Array(items), Value::Array(more)) => items.extend(more),
                ("append", Value::Object(fields), Value::Object(more)) => fields.extend(more),
                (_, target, value) => *target = value,
            }
        }
        if let [Change(path, operation, value)] = &changes[..] {
            return self.write(number, &format!("/message{path}"), operation, value.clone());
        }
        let item =
            |Change(path, operation, value)| json!({ "p": format!("/message{path}"), "o": operation, "v": value });
        self.write(number, "", "patch", changes.into_iter().map(item).collect());
    }

    /// Leaves out whichever of `c`, `p` and `o` repeats the delta before.
    fn write(&mut self, number: usize, path: &str, operation: &str, value: Value) {
        let mut delta = Map::new();
        for (key, field) in [("p", json!(path)), ("o", json!(operation)), ("c", json!(number))] {
            if self.previous.insert(key.into(), field.clone()).as_ref() != Some(&field) {
                delta.insert(key.into(), field);
            }
        }
        delta.insert("v".into(), value);
        let padding = " ".repeat(number % 4);
        self.events.push(format!("event: delta\ndata: {}{padding}\n\n", Value::Object(delta)));
    }
}
