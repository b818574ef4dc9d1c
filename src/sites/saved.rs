//! Finds what a site sent in the forms that people save: a stream's text, JSON Lines, a browser's HAR file, a copy of
//! its table of events, an account's export, or another program's wrapper around any of these.

use super::{Decoder, sse, text};
use base64::prelude::*;
use jiff::Timestamp;
use serde_json::Value;

/// How far into lists and wrappers a recording is looked for.
const DEEPEST_WRAPPER: usize = 12;

/// How to tell what a site sent among other JSON. Without these, only a stream's own bytes can be replayed.
pub trait SavedForms: Sync {
    fn is_chat(&self, _value: &Value) -> bool {
        false
    }

    fn is_event(&self, _value: &Value) -> bool {
        false
    }

    fn is_socket_frame(&self, _value: &Value) -> bool {
        false
    }

    /// A decoder that has followed the last turn to begin in these frames.
    fn after_frames(&self, _frames: &[Value]) -> Option<Box<dyn Decoder>> {
        None
    }

    fn changed_at(&self, _chat: &Value) -> Option<Timestamp> {
        None
    }

    /// Fills in the fields that an export leaves out. True if the last message did not say that it was finished.
    fn restore_export(&self, _chat: &mut Value) -> bool {
        false
    }
}

#[derive(Default)]
pub struct Recording {
    /// The bytes of each response, in order.
    pub streams: Vec<Vec<u8>>,
    pub frames: Vec<Value>,
    pub chats: Vec<Value>,
    /// The outermost values, for a file that holds none of the above.
    pub others: Vec<Value>,
    /// Why the file is not JSON to its end, if it starts as JSON.
    pub fault: Option<serde_json::Error>,
}

impl Recording {
    pub fn read(forms: &'static dyn SavedForms, saved: &str) -> Self {
        let mut finder = Finder {
            forms,
            found: Self::default(),
            streamed: String::new(),
            key_of_pieces: None,
            events: String::new(),
        };
        let mut rest = saved.trim_start();
        if rest.starts_with(['{', '[']) {
            let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
            let read_all = values.by_ref().try_for_each(|value| value.map(|value| finder.outermost(value)));
            finder.found.fault = read_all.err();
            rest = &rest[values.byte_offset()..];
        }
        rest.split_inclusive('\n').for_each(|line| finder.line(line));
        finder.finish()
    }
}

struct Finder {
    forms: &'static dyn SavedForms,
    found: Recording,
    /// Text that is in the form of server-sent events.
    streamed: String,
    /// The field that the last piece of that text was in, where the next will be too.
    key_of_pieces: Option<String>,
    /// Events that were saved without that form, given it again.
    events: String,
}

impl Finder {
    fn finish(mut self) -> Recording {
        // Beside a stream or a chat, what looks like an event is a part of their wrapper.
        let has_only_events = self.streamed.is_empty() && self.found.chats.is_empty();
        let mut response = String::new();
        for line in if has_only_events { &self.events } else { &self.streamed }.split_inclusive('\n') {
            let line = line.trim_start_matches([' ', '\t']);
            response += line;
            // Copying often loses the blank line after an event.
            response.extend(ends_event(line).then_some("\n\n"));
            // These close a response, or open the next.
            if line.strip_prefix("data:").is_some_and(|data| [sse::DONE, "\"v1\""].contains(&data.trim())) {
                self.found.streams.push(std::mem::take(&mut response).into());
            }
        }
        self.found.streams.extend((!response.trim().is_empty()).then(|| response.into()));
        self.found
    }

    fn line(&mut self, line: &str) {
        if line.trim_start().starts_with("data:") || (line.trim().is_empty() && !self.streamed.is_empty()) {
            return self.streamed.push_str(line);
        }
        let is_data = |cell: &&str| cell.starts_with(['{', '[']) || cell.starts_with("\"[");
        let Some(data) = line.split('\t').map(str::trim).find(is_data) else { return };
        match serde_json::from_str(data) {
            Ok(value) => self.outermost(value),
            // The decoder must hear of an event that is damaged.
            Err(_) if !self.events.is_empty() => self.event(data),
            Err(_) => {}
        }
    }

    fn event(&mut self, data: &str) {
        self.events += &format!("data: {data}\n\n");
    }

    fn outermost(&mut self, mut value: Value) {
        self.value(&mut value, "", 0);
        self.found.others.push(value);
    }

    /// `key` is the name of the field that `value` is in.
    fn value(&mut self, value: &mut Value, key: &str, depth: usize) {
        match value {
            _ if self.forms.is_chat(value) => self.found.chats.push(value.take()),
            _ if self.forms.is_event(value) && value.get("data").is_none() => self.event(&value.to_string()),
            _ if self.forms.is_socket_frame(value) => self.found.frames.push(value.take()),
            _ if depth == DEEPEST_WRAPPER => {}
            _ if value["mimeType"].is_string() && value["text"].is_string() => self.har_body(value, depth),
            Value::String(string) => self.string(string, key, depth),
            Value::Array(values) => values.iter_mut().for_each(|value| self.value(value, key, depth + 1)),
            Value::Object(fields) => fields.iter_mut().for_each(|(key, value)| self.value(value, key, depth + 1)),
            _ => {}
        }
    }

    fn har_body(&mut self, content: &Value, depth: usize) {
        let (written, is_encoded) = (text(&content["text"]), content["encoding"] == "base64");
        let bytes = if is_encoded { BASE64_STANDARD.decode(written).unwrap_or_default() } else { written.into() };
        if is_encoded && text(&content["mimeType"]).contains("connect+proto") {
            self.found.streams.push(bytes);
        } else {
            self.string(&String::from_utf8_lossy(&bytes), "text", depth);
            self.streamed.extend(self.key_of_pieces.take().map(|_| "\n\n"));
        }
    }

    fn string(&mut self, string: &str, key: &str, depth: usize) {
        let is_field = |line: &str| ["data: ", "data:{", "event: "].iter().any(|field| line.starts_with(field));
        let first_line = string.lines().find(|line| !line.trim().is_empty() && !line.starts_with(':'));
        let is_next_piece = self.key_of_pieces.as_deref() == Some(key);
        if is_next_piece || first_line.is_some_and(is_field) {
            // A piece may end anywhere, and one that is a whole line may lack its end.
            let last_line = self.streamed.rsplit('\n').next().unwrap_or_default();
            let starts_line = is_field(string) && (last_line.starts_with("event: ") || ends_event(last_line));
            self.streamed.extend([if starts_line || !is_next_piece { "\n" } else { "" }, string]);
            self.key_of_pieces = Some(key.to_owned());
        } else if string.trim() == sse::DONE {
            self.event(sse::DONE);
        } else if string.starts_with(['{', '['])
            && let Ok(mut inner) = serde_json::from_str(string)
        {
            self.value(&mut inner, key, depth + 1);
        }
    }
}

fn ends_event(line: &str) -> bool {
    line.strip_prefix("data:").is_some_and(|data| sse::is_whole(data.trim().as_bytes()))
}
