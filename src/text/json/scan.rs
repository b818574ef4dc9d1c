//! Follows one bracket to its end and judges whether what it holds is JSON that can be repaired without guessing.

use std::sync::LazyLock;

use regex::Regex;

use super::tokens::{Token, Tokens};
use super::{JsonError, MAX_DEPTH};

pub struct Scan {
    /// How far the text was read. Nothing is read twice, which keeps the search linear.
    pub len: usize,
    pub verdict: Verdict,
    /// Whether it has quoted strings or rows, which brackets in prose seldom do.
    pub distinctive: bool,
}

pub enum Verdict {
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
    let mut previous = Token::Open;
    let (mut is_json, mut distinctive, mut mismatched) = (false, false, false);
    let mut fault = None;
    let verdict = loop {
        let Some((token, word)) = tokens.next() else {
            break Verdict::Faulty(fault.filter(|_| mismatched).unwrap_or(JsonError::Truncated));
        };
        let mut next = step(expect, closers.last() == Some(&"}"), token, word);
        match token {
            Token::Open if closers.len() == MAX_DEPTH => {
                return Scan { len: text.len(), verdict: Verdict::Faulty(JsonError::TooDeep), distinctive: true };
            }
            Token::Open => closers.push(if word == "{" { "}" } else { "]" }),
            Token::Close if closers.pop() != Some(word) => (next, mismatched) = (None, true),
            _ => {}
        }
        if let Some(next) = next {
            let separates = matches!(token, Token::Colon | Token::Comma);
            is_json |= (separates && previous == Token::Quoted) || previous == Token::Colon;
            distinctive |= token == Token::Quoted || (token == Token::Comma && closers.len() > 1);
            (expect, previous) = (next, token);
        } else if !is_json {
            break Verdict::Prose(closers.len());
        } else if fault.is_none() {
            // Reading goes on to the closing bracket, so that no inner piece is taken for a value of its own.
            let shown: String = word.chars().take(30).collect();
            fault = Some(JsonError::Unrepairable(format!("unexpected `{}`", shown.replace('\n', " "))));
        }
        if closers.is_empty() {
            break fault.map_or(Verdict::Whole, Verdict::Faulty);
        }
    };
    Scan { len: text.len() - tokens.rest.len(), verdict, distinctive }
}

/// What may follow `token`, if it may stand here.
fn step(expect: Expect, in_object: bool, token: Token, word: &str) -> Option<Expect> {
    match (expect, token) {
        (Expect::Colon, Token::Colon) => Some(Expect::Value),
        (Expect::Colon, _) => None,
        (Expect::CommaOrItem, Token::Comma) => Some(Expect::Item),
        (Expect::Item | Expect::CommaOrItem, Token::Close) => Some(Expect::CommaOrItem),
        (Expect::Item | Expect::CommaOrItem, _) if in_object => {
            let is_name = token == Token::Word && word.chars().all(|c| c.is_alphanumeric() || "_$-.".contains(c));
            (is_name || token == Token::Quoted).then_some(Expect::Colon)
        }
        (_, Token::Open) => Some(Expect::Item),
        (_, Token::Quoted) => Some(Expect::CommaOrItem),
        (_, Token::Word) if is_scalar(word) => Some(Expect::CommaOrItem),
        _ => None,
    }
}

fn is_scalar(word: &str) -> bool {
    // No leading zeros: `1,000` must not become two numbers.
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^-?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?$").expect("valid pattern")
    });
    matches!(word, "true" | "false" | "null" | "True" | "False" | "None") || NUMBER.is_match(word)
}
