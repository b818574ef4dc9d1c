//! Which words may stay, and what stands in for the others.

use regex::{Captures, regex};
use std::collections::{HashMap, HashSet};

/// Words of protocols, markup and programming. They stay in names, and never in running text.
const VOCABULARY: &str = include_str!("vocabulary.txt");
/// Languages and file extensions.
const FORMATS: &str = "bash c cpp cs csharp css csv diff docx gif go html ini java javascript jpeg jpg js json jsx \
    kotlin latex markdown md mermaid pdf php plaintext png pptx py python r rb rs ruby rust sh shell sql svg swift \
    text toml ts tsv tsx txt typescript webp xlsx xml yaml yml zip";
/// Punctuation that decoders read.
const MARKS: &str = "【】†’。，、；：\u{e200}\u{e201}\u{e202}\u{e203}\u{e204}\u{e205}\u{e206}";

/// Who wrote a name, which decides the words of it that stay.
#[derive(Clone, Copy, PartialEq)]
pub enum Trust {
    /// The site's programmers. New words stay too, unless they look like an id or are masked anywhere else.
    Site,
    /// Perhaps the person or the model. Only the vocabulary stays.
    Known,
    Nothing,
}

pub struct Words {
    known: HashSet<String>,
    /// Every word that has been masked, in lower case.
    masked: HashSet<String>,
    /// Names get numbered stand-ins, so that ids which were equal, and no others, are still equal.
    stand_ins: HashMap<String, String>,
    counts: HashMap<String, usize>,
}

impl Words {
    pub fn new(also_known: &str) -> Self {
        let known = [VOCABULARY, FORMATS, also_known].into_iter().flat_map(pieces).map(str::to_lowercase).collect();
        Self { known, masked: HashSet::new(), stand_ins: HashMap::new(), counts: HashMap::new() }
    }

    pub fn is_known(&self, word: &str) -> bool {
        self.known.contains(&word.to_lowercase())
    }

    /// Masks every letter and digit alike, so that nothing but lengths and punctuation is left.
    pub fn blank(&mut self, text: &str) -> String {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric()).chain(pieces(text));
        self.masked.extend(words.map(str::to_lowercase));
        text.chars().map(blank).collect()
    }

    pub fn name(&mut self, name: &str, trust: Trust) -> String {
        let parts = regex!(
            r"(?x) (\\ue20[0-6] | %20) | ([[:xdigit:]]{8} (?:-[[:xdigit:]]{4}){3} -[[:xdigit:]]{12})
            | %[[:xdigit:]]{2} | ([[:alnum:]\x{80}-\x{e1ff}\x{e207}-\x{10ffff}]+)"
        );
        let masked = parts.replace_all(name, |part: &Captures| match (part.get(1), part.get(2), part.get(3)) {
            (Some(_), ..) => part[0].to_owned(),
            (_, Some(_), _) => {
                self.numbered(&part[0], "uuid", |number| format!("11111111-1111-4111-8111-{number:012}"))
            }
            (.., Some(_)) if self.stays(&part[0], trust) => part[0].to_owned(),
            (.., Some(_)) => {
                let shape = self.blank(&part[0]);
                let shape = if shape.bytes().all(|byte| byte == b'1') { shape } else { shape.replace('1', "x") };
                self.numbered(&part[0], &shape, |number| {
                    spelled(&shape, number, part[0].starts_with(char::is_uppercase))
                })
            }
            _ => "%11".into(),
        });
        masked.into_owned()
    }

    fn stays(&self, word: &str, trust: Trust) -> bool {
        let is_number = |piece: &str, most| piece.len() <= most && piece.bytes().all(|byte| byte.is_ascii_digit());
        let is_known = |piece: &str| self.is_known(piece) || is_number(piece, 3);
        let is_new = |piece: &str| {
            let is_word = piece.len() <= 20 && piece[1..].bytes().all(|byte| byte.is_ascii_lowercase());
            is_number(piece, 4) || (is_word && !self.masked.contains(&piece.to_lowercase()))
        };
        let has_digits = word.bytes().any(|byte| byte.is_ascii_digit());
        let is_short = |piece: &&str| piece.len() <= 2;
        let looks_random = pieces(word).filter(is_short).count() > 3 || (has_digits && pieces(word).count() > 4);
        match trust {
            _ if looks_random || !word.is_ascii() => false,
            Trust::Nothing => false,
            _ if pieces(word).all(is_known) => true,
            Trust::Known => false,
            Trust::Site => {
                !self.masked.contains(&word.to_lowercase())
                    && pieces(word).all(|piece| is_known(piece) || is_new(piece))
            }
        }
    }

    fn numbered(&mut self, word: &str, shape: &str, spell: impl Fn(usize) -> String) -> String {
        let next = || spell(*self.counts.entry(shape.to_owned()).and_modify(|count| *count += 1).or_insert(1));
        self.stand_ins.entry(word.to_owned()).or_insert_with(next).clone()
    }
}

pub fn is_format(word: &str) -> bool {
    FORMATS.split(' ').any(|format| format.eq_ignore_ascii_case(word))
}

/// The words and numbers in names such as `turn0search3`, `content_type` and `chartType`.
pub fn pieces(text: &str) -> impl Iterator<Item = &str> {
    regex!("[A-Z]?[a-z]+|[A-Z]+|[0-9]+").find_iter(text).map(|piece| piece.as_str())
}

/// A character of the same kind and width.
pub fn blank(character: char) -> char {
    match character {
        // Not 0, which cannot start a JSON number or interrupt a paragraph as a list item.
        '0'..='9' => '1',
        'a'..='z' | 'A'..='Z' => 'x',
        _ if character.is_ascii() || character.is_whitespace() || MARKS.contains(character) => character,
        _ if character.is_alphanumeric() => ['а', '一', '𠀀'][character.len_utf8() - 2],
        _ => ['·', '…', '🙂'][character.len_utf8() - 2],
    }
}

/// `number`, written in the alphabets of a blanked word.
fn spelled(shape: &str, mut number: usize, has_capital: bool) -> String {
    let mut letters = Vec::from_iter(shape.chars());
    for letter in letters.iter_mut().rev() {
        let (first, size) = match *letter {
            '1' => ('0', 10),
            'x' => ('a', 26),
            'а' | '一' | '𠀀' => (*letter, 32),
            _ => continue,
        };
        let place = (*letter as usize - first as usize + number) % size;
        *letter = char::from_u32(first as u32 + place as u32).unwrap_or(first);
        number /= size;
    }
    letters.iter_mut().take(has_capital.into()).for_each(char::make_ascii_uppercase);
    letters.into_iter().collect()
}
