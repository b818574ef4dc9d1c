//! Where this program and the user's own files are.

use crate::base::failure::{Code, Failure, Result, bad_input};
use crate::base::files;
use std::io;
use std::path::{Path, PathBuf};

pub fn own_program() -> Result<PathBuf> {
    std::env::current_exe().ok().filter(|program| program.to_str().is_some()).ok_or_else(|| {
        bad_input("The path of this program cannot be read as text. Install it in a folder with a plainer name.")
    })
}

pub fn in_user_folder(name: &str) -> PathBuf {
    files::resolve("/".as_ref(), "~").join(name)
}

pub fn folder_in(variable: &str) -> Option<PathBuf> {
    std::path::absolute(std::env::var_os(variable)?).ok()
}

pub fn config_folder() -> PathBuf {
    folder_in("XDG_CONFIG_HOME").unwrap_or_else(|| in_user_folder(".config"))
}

pub fn cannot_write(file: &Path) -> impl Fn(io::Error) -> Failure {
    move |error| Code::WriteFailed.because(format!("Cannot write {}: {error}. Check its permissions.", file.display()))
}
