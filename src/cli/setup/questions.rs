//! Questions with a yes or a no for an answer.

use crate::base::failure::{Code, Result};
use crate::cli::print;
use std::io::{IsTerminal, Write, stdin, stdout};

pub struct Questions {
    pub takes_defaults: bool,
}

impl Questions {
    pub fn ask(&self, question: &str, default: bool) -> Result<bool> {
        if self.takes_defaults {
            return Ok(default);
        }
        loop {
            let _ = write!(stdout(), "{question} [{}] ", if default { "Y/n" } else { "y/N" });
            let _ = stdout().flush();
            let line = stdin().lines().next().and_then(Result::ok);
            if line.is_none() || !stdin().is_terminal() {
                print("")?;
            }
            let Some(line) = line else {
                return Err(Code::Cancelled
                    .because("The input ended, so nothing was changed. To be asked nothing, pass --yes."));
            };
            match line.trim().to_lowercase().as_str() {
                "" => return Ok(default),
                "y" | "yes" => return Ok(true),
                "n" | "no" => return Ok(false),
                _ => print("Answer y or n.")?,
            }
        }
    }
}
