//! Follows one bracket to its end and judges whether what it holds is JSON that can be repaired without guessing.

use crate::base::pattern;
use std::sync::LazyLock;

use regex::Regex;

use super::tokens::{TokenKind, Tokens};
use super::{JsonError, MAX_DEPTH};

pub struct Scan {
    /// How far the text was read. Nothing is read twice, which keeps the search linear.
    pub len: usize,
    pub soundness: Soundness,
    /// Whether it has quoted strings or rows, which brackets in prose seldom do.
    pub distinctive: bool,
}

pub enum Soundness {
    Whole,
    Faulty(JsonError),
    /// It stopped making sense before it looked like JSON, with this many brackets open.
    Prose(usize),
}

#[derive(Clone, Copy, PartialEq)]
enum Expect {
    /// An array's element or an object's key, or the end.
    Item,
    /// The same, or a comma first.
    CommaOrItem,
    Colon,
    Value,
}

/// Scans the object or array that `text` starts with.
pub fn scan(text: &str) -> Scan {
    let mut tokens = Tokens::new(text);
    let mut closers = Vec::new();
    let mut expect = Expect::Value;
    let mut previous = TokenKind::Open;
    let (mut is_json, mut distinctive, mut mismatched) = (false, false, false);
    let mut fault = None;
    let soundness = loop {
        let Some((token, word)) = tokens.next() else {
            break Soundness::Faulty(fault.filter(|_| mismatched).unwrap_or(JsonError::Truncated));
        };
        let mut next = step(expect, closers.last() == Some(&"}"), token, word);
        match token {
            TokenKind::Open if closers.len() == MAX_DEPTH => {
                return Scan { len: text.len(), soundness: Soundness::Faulty(JsonError::TooDeep), distinctive: true };
            }
            TokenKind::Open => closers.push(if word == "{" { "}" } else { "]" }),
            TokenKind::Close if closers.pop() != Some(word) => (next, mismatched) = (None, true),
            _ => {}
        }
        if let Some(next) = next {
            let separates = matches!(token, TokenKind::Colon | TokenKind::Comma);
            is_json |= (separates && previous == TokenKind::Quoted) || previous == TokenKind::Colon;
            distinctive |= token == TokenKind::Quoted || (token == TokenKind::Comma && closers.len() > 1);
            (expect, previous) = (next, token);
        } else if !is_json {
            break Soundness::Prose(closers.len());
        } else if fault.is_none() {
            // Reading goes on to the closing bracket, so that no inner piece is taken for a value of its own.
            let shown: String = word.chars().take(30).collect();
            fault = Some(JsonError::Unrepairable(format!("unexpected `{}`", shown.replace('\n', " "))));
        }
        if closers.is_empty() {
            break fault.map_or(Soundness::Whole, Soundness::Faulty);
        }
    };
    Scan { len: text.len() - tokens.rest.len(), soundness, distinctive }
}

/// What may follow `token`, if it may stand here.
fn step(expect: Expect, in_object: bool, token: TokenKind, word: &str) -> Option<Expect> {
    match (expect, token) {
        (Expect::Colon, TokenKind::Colon) => Some(Expect::Value),
        (Expect::Colon, _) => None,
        (Expect::CommaOrItem, TokenKind::Comma) => Some(Expect::Item),
        (Expect::Item | Expect::CommaOrItem, TokenKind::Close) => Some(Expect::CommaOrItem),
        (Expect::Item | Expect::CommaOrItem, _) if in_object => {
            ((token == TokenKind::Word && is_name(word)) || token == TokenKind::Quoted).then_some(Expect::Colon)
        }
        (_, TokenKind::Open) => Some(Expect::Item),
        (_, TokenKind::Quoted) => Some(Expect::CommaOrItem),
        (_, TokenKind::Word) if is_scalar(word) => Some(Expect::CommaOrItem),
        _ => None,
    }
}

/// Three dots stand for members that were left out.
fn is_name(word: &str) -> bool {
    word.chars().all(|c| c.is_alphanumeric() || "_$-.".contains(c)) && !word.contains("...")
}

fn is_scalar(word: &str) -> bool {
    // No leading zeros: `1,000` must not become two numbers.
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^-?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?$"));
    matches!(word, "true" | "false" | "null" | "True" | "False" | "None") || NUMBER.is_match(word)
}
