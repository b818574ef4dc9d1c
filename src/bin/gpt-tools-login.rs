//! `gpt-tools login`, under the name that the Python tool gave it.

use std::os::unix::process::CommandExt;
use std::process::Command;

fn main() -> std::io::Result<()> {
    let main_program = std::env::current_exe()?.canonicalize()?.with_file_name("gpt-tools");
    Err(Command::new(main_program).arg("login").args(std::env::args_os().skip(1)).exec())
}
