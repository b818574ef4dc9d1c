//! A prompt from an argument, a file or standard input.

use crate::base::failure::{Result, bad_input};
use crate::base::files::{self, Identity};
use crate::tools::replaces_input;
use std::fs::File;
use std::io::{IsTerminal, Read, stdin};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

/// Far more than any prompt may have, so the tool's own limit is the one that people meet.
const MOST_INPUT_BYTES: u64 = 16 << 20;

#[derive(clap::Args)]
pub struct Prompt {
    /// The prompt. If it is left out or is -, standard input is read
    prompt: Option<String>,
    /// Read the prompt from this file
    #[arg(long, value_name = "FILE", conflicts_with = "prompt")]
    prompt_file: Option<PathBuf>,
    /// Add standard input below the prompt
    #[arg(long)]
    stdin: bool,
}

impl Prompt {
    /// Refuses an output that is the file which the prompt is read from.
    pub fn check_output(&self, output: &Path) -> Result<()> {
        let is_given = self.prompt_file.is_some() || self.prompt.as_ref().is_some_and(|prompt| prompt != "-");
        let redirected = stdin().as_fd().try_clone_to_owned().and_then(|input| File::from(input).metadata());
        if (self.stdin || !is_given)
            && redirected.is_ok_and(|input| input.is_file() && Identity::of(output) == input.into())
        {
            return Err(replaces_input(output, "its standard input"));
        }
        self.prompt_file.iter().try_for_each(|file| check_differ(output, file))
    }

    pub fn read(self) -> Result<String> {
        let given = match (self.prompt, self.prompt_file) {
            (_, Some(file)) => Some(files::read_text(&file, MOST_INPUT_BYTES)?)
                .filter(|text| !text.trim().is_empty())
                .ok_or_else(|| bad_input(format!("{} is empty.", file.display())))?,
            (Some(prompt), _) if prompt != "-" => prompt,
            (None, _) if !self.stdin && stdin().is_terminal() => {
                return Err(bad_input("Give a prompt: as an argument, with --prompt-file or on standard input."));
            }
            _ => return standard_input(),
        };
        Ok(if self.stdin { format!("{given}\n\n{}", standard_input()?) } else { given })
    }
}

/// For the files that a command reads itself. The tool checks those that it reads.
pub fn check_differ(output: &Path, input: &Path) -> Result<()> {
    if Identity::of(output) == Identity::of(input) { Err(replaces_input(output, input.display())) } else { Ok(()) }
}

fn standard_input() -> Result<String> {
    let mut bytes = Vec::new();
    match stdin().take(MOST_INPUT_BYTES).read_to_end(&mut bytes) {
        Err(error) => Err(bad_input(format!("Cannot read standard input: {error}."))),
        Ok(length) if length as u64 == MOST_INPUT_BYTES => {
            Err(bad_input("Standard input is too long for a prompt. Save it, and attach it with --file."))
        }
        Ok(_) => match files::decode(&bytes) {
            None => Err(bad_input("Standard input is not UTF-8 or UTF-16 text. Save it, and attach it with --file.")),
            Some(text) if text.trim().is_empty() => {
                Err(bad_input("Standard input is empty. Pipe text to it, or give the prompt as an argument."))
            }
            Some(text) => Ok(text),
        },
    }
}
