//! Standard output and standard error. No text steers a terminal, and pipes and files get it exactly.

use crate::base::failure::{Code, Result};
use std::io::{self, IsTerminal, Write};

/// Prints a line to standard output. A reader that has gone is no error.
pub fn print(text: &str) -> Result<()> {
    write_line(text).map(drop)
}

/// False if the reader has gone.
pub fn write_line(text: &str) -> Result<bool> {
    match write_to(io::stdout(), text.strip_suffix('\n').unwrap_or(text)) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Code::WriteFailed.because(format!("Cannot print: {error}.")))
        }
        written => Ok(written.is_ok()),
    }
}

/// Prints a line to standard error.
pub fn remark(text: &str) {
    let _ = write_to(io::stderr(), text);
}

/// For text that must stay on its line of a terminal, such as a progress message.
pub fn one_line(text: &str) -> String {
    harmless(text).replace(['\n', '\t'], " ")
}

fn write_to(mut stream: impl Write + IsTerminal, text: &str) -> io::Result<()> {
    if stream.is_terminal() { writeln!(stream, "{}", harmless(text)) } else { writeln!(stream, "{text}") }
}

/// Shows each control character as a symbol, so that no sequence begins and nothing is hidden.
fn harmless(text: &str) -> String {
    let shown = |character: char| match character {
        '\n' | '\t' => Some(character),
        '\0'..' ' => char::from_u32(0x2400 + u32::from(character)),
        '\u{7f}'..='\u{9f}' => Some(char::REPLACEMENT_CHARACTER),
        // These reorder what follows. Right-to-left text reads well without them.
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => None,
        _ => Some(character),
    };
    text.strip_suffix('\r').unwrap_or(text).replace("\r\n", "\n").chars().filter_map(shown).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_line_ends_and_tabs_reach_a_terminal() {
        assert_eq!(harmless("a\x1b]52;c;eA==\x07\rb\r\n\té\u{9b}2J\u{202e}שלום"), "a␛]52;c;eA==␇␍b\n\té\u{fffd}2Jשלום");
        assert!(!one_line(&('\0'..='\u{ff}').collect::<String>()).contains(char::is_control));
    }
}
