//! Makes a recording safe to post. It keeps what is known to be structure and masks all else, in any script.
//!
//! Every text keeps its length in bytes, characters and UTF-16 units, so the offsets that point into it still hold.

mod deltas;
mod frames;
mod html;
mod json;
mod prose;
#[cfg(test)]
mod tests;
mod words;

pub use words::Trust;

use crate::sites::profile::Profile;
use deltas::Streamed;
use regex::regex;
use serde_json::Value;
use words::Words;

pub struct Mask<'a> {
    profile: &'a Profile,
    /// The attributes that the profile's selectors test, each with the value that it looks for.
    selected: Vec<(String, String)>,
    words: Words,
    streamed: Streamed,
}

impl<'a> Mask<'a> {
    /// Runs `work` twice. The first run finds the person's words and joins streamed texts; the second gives the result.
    pub fn apply<T>(profile: &'a Profile, work: impl Fn(&mut Self) -> T) -> T {
        let selectors = format!("{:?} {:?}", profile.selectors, profile.markup);
        let tests = regex!(r"(?-u)\[([\w-]+)[\^$*~|]?='?([ -&(-\\^-~]+)'?\]").captures_iter(&selectors);
        let selected = tests.map(|test| (test[1].to_owned(), test[2].to_owned())).collect();
        let mut mask = Self { profile, selected, words: Words::new(&selectors), streamed: Streamed::default() };
        work(&mut mask);
        mask.join_streamed();
        work(&mut mask)
    }

    /// Masks a stream, a conversation, socket frames or a page, whichever it is.
    pub fn recording(&mut self, bytes: &[u8]) -> Vec<u8> {
        if frames::are_frames(bytes) {
            return self.frames(bytes);
        }
        let text = String::from_utf8_lossy(bytes);
        let text = text.trim_start_matches('\u{feff}').trim_start();
        let masked = match text.chars().next() {
            Some('<') => self.html(text),
            Some('{' | '[') => self.documents(text),
            _ => self.events(text),
        };
        masked.into_bytes()
    }

    /// Masks a name, an id or a path, word by word.
    pub fn name(&mut self, name: &str, trust: Trust) -> String {
        self.words.name(name, trust)
    }

    /// JSON values, one after another.
    fn documents(&mut self, text: &str) -> String {
        let (mut masked, mut values) = (String::new(), serde_json::Deserializer::from_str(text).into_iter::<Value>());
        while let Some(Ok(value)) = values.next() {
            masked += &format!("{}\n", self.json(&value, ""));
        }
        masked + &self.prose(text[values.byte_offset()..].trim_start())
    }

    /// Server-sent events. The data lines of one event become one line.
    fn events(&mut self, text: &str) -> String {
        let (mut masked, mut data) = (String::new(), None::<String>);
        for line in text.split_inclusive('\n').chain([""]) {
            if let Some(more) = line.strip_prefix("data:") {
                data.get_or_insert_default().push_str(more);
                continue;
            }
            if let Some(data) = data.take() {
                let event = match (data.trim(), serde_json::from_str(&data)) {
                    ("[DONE]", _) => "[DONE]".into(),
                    (_, Ok(event)) => self.event(&event).to_string(),
                    (broken, Err(_)) => self.prose(broken),
                };
                masked += &format!("data: {event}{}", if data.ends_with('\n') { "\n" } else { "" });
            }
            masked += &if line.starts_with("event:") { self.name(line, Trust::Site) } else { self.prose(line) };
        }
        masked
    }
}
