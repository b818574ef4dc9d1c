//! Standard output and standard error.

use crate::base::failure::{Code, Result};
use std::io::Write;

/// Prints a line to standard output. A reader that has gone is no error.
pub fn print(text: &str) -> Result<()> {
    write_line(text).map(drop)
}

/// False if the reader has gone.
pub fn write_line(text: &str) -> Result<bool> {
    match writeln!(std::io::stdout(), "{}", text.strip_suffix('\n').unwrap_or(text)) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Code::WriteFailed.because(format!("Cannot print: {error}.")))
        }
        written => Ok(written.is_ok()),
    }
}

/// Prints a line to standard error.
pub fn remark(text: &str) {
    let _ = writeln!(std::io::stderr(), "{text}");
}
