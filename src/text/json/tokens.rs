//! Splits nearly-JSON into tokens. Valid JSON splits as a strict parser would split it.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TokenKind {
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
    type Item = (TokenKind, &'a str);

    fn next(&mut self) -> Option<Self::Item> {
        self.skip_space_and_comments();
        let (token, len) = match self.rest.chars().next()? {
            '{' | '[' => (TokenKind::Open, Some(1)),
            '}' | ']' => (TokenKind::Close, Some(1)),
            ',' => (TokenKind::Comma, Some(1)),
            ':' => (TokenKind::Colon, Some(1)),
            '"' | '“' | '”' | '\'' | '‘' | '’' => (TokenKind::Quoted, string_len(self.rest)),
            '`' if self.rest.starts_with("```") => return None,
            _ => (TokenKind::Word, Some(word_len(self.rest))),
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
