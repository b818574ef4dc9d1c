//! Writes a value that `scan` has passed as strict JSON. Its structure is sound by then, so only spelling changes.

use super::tokens::{TokenKind, Tokens};

const ESCAPES: &str = "\"\\/nrtbf'";

pub fn repair(json: &str) -> String {
    let mut out = String::with_capacity(json.len());
    // The written commas are left out, and one is put wherever one belongs.
    let mut tokens = Tokens::new(json).filter(|(token, _)| *token != TokenKind::Comma).peekable();
    let mut follows_item = false;
    while let Some((token, text)) = tokens.next() {
        if follows_item && !matches!(token, TokenKind::Close | TokenKind::Colon) {
            out.push(',');
        }
        match token {
            TokenKind::Quoted => push_strict_string(text, &mut out),
            TokenKind::Word if matches!(tokens.peek(), Some((TokenKind::Colon, _))) => out.extend(["\"", text, "\""]),
            TokenKind::Word => push_strict_scalar(text, &mut out),
            _ => out += text,
        }
        follows_item = !matches!(token, TokenKind::Open | TokenKind::Colon);
    }
    out
}

fn push_strict_scalar(word: &str, out: &mut String) {
    let is_digit = |c: char| c.is_ascii_digit();
    match (word, word.split_once('.')) {
        ("True", _) => *out += "true",
        ("False", _) => *out += "false",
        ("None", _) => *out += "null",
        (_, Some((whole, fraction))) => {
            let zero_unless = |has_digit| if has_digit { "" } else { "0" };
            let (before, after) = (zero_unless(whole.ends_with(is_digit)), zero_unless(fraction.starts_with(is_digit)));
            out.extend([whole, before, ".", after, fraction]);
        }
        _ => *out += word,
    }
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
