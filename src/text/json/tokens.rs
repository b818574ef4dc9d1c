//! Splits nearly-JSON into tokens and mends its strings. Valid JSON splits as a strict parser would split it.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token {
    Open,
    Close,
    Comma,
    Colon,
    Quoted,
    Word,
}

/// Skips comments. Ends at a code fence, and inside a string or comment that is never closed.
pub struct Tokens<'a> {
    pub rest: &'a str,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Tokens { rest: text }
    }

    fn skip_space_and_comments(&mut self) {
        loop {
            self.rest = self.rest.trim_start();
            let (body, end) = match self.rest.as_bytes() {
                [b'/', b'/', ..] | [b'#', b' ', ..] => (&self.rest[2..], "\n"),
                [b'/', b'*', ..] => (&self.rest[2..], "*/"),
                _ => return,
            };
            self.rest = body.split_once(end).map_or("", |(_, rest)| rest);
        }
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = (Token, &'a str);

    fn next(&mut self) -> Option<Self::Item> {
        self.skip_space_and_comments();
        let (token, len) = match self.rest.chars().next()? {
            '{' | '[' => (Token::Open, Some(1)),
            '}' | ']' => (Token::Close, Some(1)),
            ',' => (Token::Comma, Some(1)),
            ':' => (Token::Colon, Some(1)),
            '"' | '“' | '”' | '\'' | '‘' | '’' => (Token::Quoted, string_len(self.rest)),
            '`' if self.rest.starts_with("```") => return None,
            _ => (Token::Word, Some(word_len(self.rest))),
        };
        let (text, rest) = self.rest.split_at(len.unwrap_or(self.rest.len()));
        self.rest = rest;
        len.map(|_| (token, text))
    }
}

fn word_len(text: &str) -> usize {
    let opens_comment = |at: usize| text[at..].starts_with("//") || text[at..].starts_with("/*");
    let mut chars = text.char_indices().skip(1);
    chars
        .find(|&(at, c)| c.is_whitespace() || "{}[],:".contains(c) || opens_comment(at))
        .map_or(text.len(), |(at, _)| at)
}

/// The length of the string that `text` starts with, quotes included.
fn string_len(text: &str) -> Option<usize> {
    let mut chars = text.char_indices();
    let (_, opening) = chars.next()?;
    let mut inner_end = 0;
    while let Some((at, c)) = chars.next() {
        let end = at + c.len_utf8();
        let closes = match (opening, c) {
            (_, '\\') => {
                chars.next();
                false
            }
            ('"', '"') | ('“' | '”', '“' | '”') => true,
            ('“' | '”', '"') => text[end..].starts_with([',', ':', '}', ']', '\n']),
            // Before a letter it is an apostrophe.
            ('\'', '\'') | ('‘' | '’', '’' | '\'') => !text[end..].starts_with(char::is_alphanumeric),
            _ => false,
        };
        if closes && end > inner_end {
            match inner_quotation_len(&text[..at], &text[end..]) {
                Some(len) => inner_end = end + len,
                None => return Some(end),
            }
        }
    }
    None
}

/// If the quote between `before` and `after` opens a short quotation, as in `"a "b" c"`, the length of its remainder.
fn inner_quotation_len(before: &str, after: &str) -> Option<usize> {
    let starts_word = before.ends_with([' ', '(', '=']) && after.starts_with(char::is_alphanumeric);
    // After a comma, or before a colon, it is as likely the next item of a string that lost its closing quote.
    if !starts_word || before.ends_with(", ") {
        return None;
    }
    let (at, c) = after.char_indices().take(200).find(|(_, c)| "\"”\n\\{}[]".contains(*c))?;
    let end = at + c.len_utf8();
    ("\"”".contains(c) && !after[end..].starts_with(':')).then_some(end)
}

/// The tokens of `json`, one a line, with every string in strict form.
pub fn with_strict_strings(json: &str) -> String {
    let mut out = String::with_capacity(json.len());
    for (token, text) in Tokens::new(json) {
        match token {
            Token::Quoted => push_strict_string(text, &mut out),
            _ => out += text,
        }
        out.push('\n');
    }
    out
}

fn push_strict_string(quoted: &str, out: &mut String) {
    let mut chars = quoted.chars();
    chars.next();
    chars.next_back();
    let body = chars.as_str();
    // One unknown escape shows that the writer did not double backslashes. Then the `\n` of `C:\dir\new` is no line
    // end, and the `\f` of `\frac` no form feed.
    let escapes = match body.as_bytes() {
        _ if !has_unknown_escape(body) => ESCAPES,
        [drive, b':', b'\\', ..] if drive.is_ascii_alphabetic() => "\"\\",
        _ => "\"\\/nrt",
    };
    out.push('"');
    while let Some(c) = chars.next() {
        match c {
            '\\' if chars.as_str().starts_with('\'') => {}
            '\\' if starts_escape(chars.as_str(), escapes) => out.extend(std::iter::once(c).chain(chars.next())),
            '\\' | '"' => out.extend(['\\', c]),
            '\0'..='\x1f' => out.push_str(&format!("\\u{:04x}", c as u8)),
            _ => out.push(c),
        }
    }
    out.push('"');
}

const ESCAPES: &str = "\"\\/nrtbf'";

fn starts_escape(text: &str, escapes: &str) -> bool {
    let hex = text.strip_prefix('u').and_then(|digits| digits.get(..4));
    text.starts_with(|c| escapes.contains(c)) || hex.is_some_and(|hex| hex.bytes().all(|b| b.is_ascii_hexdigit()))
}

fn has_unknown_escape(body: &str) -> bool {
    let mut chars = body.chars();
    while chars.any(|c| c == '\\') {
        if !starts_escape(chars.as_str(), ESCAPES) {
            return true;
        }
        chars.next();
    }
    false
}
