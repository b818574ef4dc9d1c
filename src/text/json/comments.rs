//! JSON as people write it by hand.

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};

/// The text with spaces in the place of comments and trailing commas, so that every line and column stays where it was.
/// From its first other fault on, it is left for the parser to name.
pub fn without_comments(text: &str) -> String {
    let (mut scanner, mut bytes) = (Scanner::new(text, &ScannerOptions::default()), text.as_bytes().to_vec());
    let (mut comma, mut is_after_value) = (None, false);
    while let Ok(Some(token)) = scanner.scan() {
        let place = scanner.token_start()..scanner.token_end();
        let blanked = match token {
            Token::CommentLine(_) | Token::CommentBlock(_) => Some(place),
            other => {
                let trailing = comma.take().filter(|_| matches!(other, Token::CloseBrace | Token::CloseBracket));
                comma = (other == Token::Comma && is_after_value).then_some(place);
                is_after_value = !matches!(other, Token::Comma | Token::Colon | Token::OpenBrace | Token::OpenBracket);
                trailing
            }
        };
        bytes[blanked.unwrap_or_default()].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    String::from_utf8(bytes).expect("whole characters replaced by spaces")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_comments_and_trailing_commas_go() {
        let text = "// é\n{\"a//\": [1.10, /* ,\n*/ ], \"b\": \",]\",}\n[,]";
        assert_eq!(without_comments(text), "     \n{\"a//\": [1.10      \n   ], \"b\": \",]\" }\n[,]");
    }
}
