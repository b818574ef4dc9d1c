//! Running text. Only the syntax in it stays: Markdown, markers, components, formulas' commands and JSON.

use super::json::Kind;
use super::words::{blank, is_format};
use super::{Mask, Trust};
use crate::sites::profile::Meaning;
use regex::{Captures, regex};

const LONGEST_NOTICE: usize = 400;

impl Mask<'_> {
    /// A whole text, which may be one of the site's own notices.
    pub fn text(&mut self, text: &str) -> String {
        let masked = self.prose(text);
        if text.len() > LONGEST_NOTICE { masked } else { self.notice(text).unwrap_or(masked) }
    }

    pub(super) fn prose(&mut self, text: &str) -> String {
        let syntax = regex!(
            r#"(?x)
            (?<key> "[^"\\[:space:]]{1,64}\\*"\x20*:\x20* | [[:space:]][[:alpha:]][[:word:]-]*= )
                (?<value> \\*"[^"\\[:space:]]{1,64}\\*" )?
            | (?<name> (?:\x{e200}|\\ue200)[a-z_]* | \\ue20[1-6] | turn[0-9]+[a-z]+[0-9]+ | L[0-9]+-L[0-9]+
                | </?[[:alpha:]][[:word:].-]*(?:/?>|(?-u:\b))
                | \{@body\x20[a-z]+\x20[[:word:]]+ | \{\#each\x20[[:word:].,\x20]+ | \{[@\#/:][a-z]+
                | \{[[:alpha:]][[:word:].\[\]]*\} | :::[a-z]+ | (?:```|~~~)[[:word:]+\#-]+
                | (?:true|false|null)\x20*[,\]}\n] | &(?:amp|lt|gt|quot|apos|nbsp|\#3[2-9]|\#x2[0-7]); )
            | (?<unit> \\u[[:xdigit:]]{4} )
            | \\ (?<command> [[:alpha:]]+ )
            | (?<address> (?: [a-z][a-z-]+:/ | /[[:word:].-]+/ ) [^[:space:]()<>"\\\]\x{e200}-\x{e206}]* )
            | \. (?<extension> [a-z]{1,4} ) (?-u:\b)"#
        );
        let (mut masked, mut done) = (String::new(), 0);
        for found in syntax.captures_iter(text) {
            masked += &self.words.blank(&text[done..found.get_match().start()]);
            masked += &self.syntax(&found);
            done = found.get_match().end();
        }
        masked + &self.words.blank(&text[done..])
    }

    fn syntax(&mut self, found: &Captures) -> String {
        let part = |name| found.name(name).map(|part| part.as_str());
        if let Some(key) = part("key") {
            let value = part("value").unwrap_or_default();
            let value = if Kind::of(key) == Kind::Text { self.prose(value) } else { self.name(value, Trust::Known) };
            return self.name(key, Trust::Known) + &value;
        }
        match (part("command"), part("extension")) {
            _ if part("name").is_some() => self.name(&found[0], Trust::Known),
            _ if part("unit").is_some() => r"\u4e00".into(),
            _ if part("address").is_some() => self.address(&found[0]),
            (Some(command), _) if self.words.is_known(command) => found[0].to_owned(),
            // An escape of JSON, and the word after it.
            (Some(word), _) if word.starts_with(['n', 'r', 't', 'b', 'f']) => {
                self.words.blank(word);
                format!(r"\{}{}", &word[..1], self.words.blank(&word[1..]))
            }
            (_, Some(extension)) if is_format(extension) => found[0].to_owned(),
            _ => self.words.blank(&found[0]),
        }
    }

    /// Addresses and paths that differed still do, because sources and files are told apart by them.
    fn address(&mut self, address: &str) -> String {
        let usual = regex!(r"^[a-z-]+:|/mnt/(?:user-)?data/|/?outputs/|[?&](?:amp;)?utm_source=[a-z.]+|\.[a-z]{1,4}$");
        let (mut masked, mut done) = (String::new(), 0);
        for part in usual.find_iter(address) {
            masked += &self.name(&address[done..part.start()], Trust::Nothing);
            masked += &self.name(part.as_str(), Trust::Known);
            done = part.end();
        }
        masked + &self.name(&address[done..], Trust::Nothing)
    }

    /// If the profile knows the notice, the letters that it knows it by stay.
    fn notice(&self, text: &str) -> Option<String> {
        let sense = |text: &str| match self.profile.meaning(text) {
            Meaning::Failure(failure) => Some((Some(failure.code), self.profile.is_error_answer(text))),
            Meaning::Harmless => Some((None, self.profile.is_error_answer(text))),
            Meaning::Unknown => self.profile.is_error_answer(text).then_some((None, true)),
        };
        let (meant, mut masked) = (sense(text)?, text.to_owned());
        for (at, character) in text.char_indices() {
            let mut tried = masked.clone();
            tried.replace_range(at..at + character.len_utf8(), &blank(character).to_string());
            if sense(&tried) == Some(meant) {
                masked = tried;
            }
        }
        Some(masked)
    }
}
