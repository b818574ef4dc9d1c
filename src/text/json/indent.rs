//! Lays out valid JSON token by token, because a parsed `Value` would round numbers and merge repeated keys.

use super::tokens::{TokenKind, Tokens};
use super::{JsonError, MOST_INDENTED_BYTES};

pub fn indent(json: &str) -> Result<String, JsonError> {
    let mut out = String::with_capacity(json.len());
    let mut depth = 0;
    let new_line = |out: &mut String, depth| {
        out.push('\n');
        out.extend(std::iter::repeat_n("  ", depth));
    };
    let mut tokens = Tokens::new(json).peekable();
    while let Some((token, text)) = tokens.next() {
        match token {
            TokenKind::Open => {
                out += text;
                if let Some((_, close)) = tokens.next_if(|(next, _)| *next == TokenKind::Close) {
                    out += close;
                } else {
                    depth += 1;
                    new_line(&mut out, depth);
                }
            }
            TokenKind::Close => {
                depth -= 1;
                new_line(&mut out, depth);
                out += text;
            }
            TokenKind::Comma => {
                out += text;
                new_line(&mut out, depth);
            }
            TokenKind::Colon => out += ": ",
            // Writes `\u00e9` as `é`. A lone surrogate has no such form, so its string stays as it is.
            TokenKind::Quoted if text.contains('\\') => {
                let plain = serde_json::from_str::<String>(text).and_then(|string| serde_json::to_string(&string));
                out += plain.as_deref().unwrap_or(text);
            }
            TokenKind::Quoted | TokenKind::Word => out += text,
        }
        if out.len() > MOST_INDENTED_BYTES {
            return Err(JsonError::TooLarge);
        }
    }
    Ok(out + "\n")
}
