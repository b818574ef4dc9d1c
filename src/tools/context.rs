//! What a tool reads its arguments against: the caller's directory, the settings and earlier turns.

use crate::base::door::Door;
use crate::base::failure::{Result, bad_argument, bad_input};
use crate::base::home::Home;
use crate::base::settings::Settings;
use crate::base::{excerpt, files};
use crate::jobs::Exchange;
use crate::sites::models::{Effort, Model};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

pub const MOST_ITEMS: usize = 1_000;
pub const MOST_PROMPT_CHARACTERS: usize = 1_000_000;

pub struct Context<'a> {
    pub home: &'a Home,
    pub settings: &'a Settings,
    /// What relative paths resolve against.
    pub directory: &'a Path,
    pub door: Door,
    pub call_id: String,
    /// The earlier turns of the call's own `continuation_id`.
    pub history: &'a [Exchange],
    /// The same for every id that the call or an item of it names.
    pub histories: &'a HashMap<String, Vec<Exchange>>,
}

impl Context<'_> {
    pub fn path(&self, given: &str) -> Result<PathBuf> {
        if given.len() > files::LONGEST_PATH {
            return Err(bad_input(format!("`{}` is too long for a path.", excerpt(given, 60))));
        }
        let path = files::resolve(self.directory, given);
        if given.contains('\0') || path.to_str().is_none() {
            return Err(bad_input(format!("{given:?} is not a usable path.")));
        }
        self.home.guard(&path).map(|()| path)
    }

    pub fn output_path(&self, given: &str) -> Result<PathBuf> {
        let path = self.path(given)?;
        let checked = if given.ends_with('/') {
            Err(std::io::Error::other("it names a folder"))
        } else {
            files::check_writable(&path)
        };
        checked.map_err(|error| bad_input(format!("Cannot write {}: {error}.", path.display()))).map(|()| path)
    }

    pub fn prompt(&self, query: Option<String>, prompt_file: Option<&str>) -> Result<String> {
        match (query, prompt_file) {
            (Some(_), Some(_)) => Err(bad_input("Provide either query or prompt_file, not both.")),
            (None, None) => Err(bad_argument("Provide `query` or `prompt_file`; it must not be empty.")),
            (Some(query), None) => checked_prompt(&query, "The prompt"),
            (None, Some(file)) => {
                let path = self.path(file)?;
                checked_prompt(
                    &files::read_text(&path, MOST_PROMPT_CHARACTERS as u64 * 4)?,
                    &path.display().to_string(),
                )
            }
        }
    }

    /// The model that a call names beside `effort`, or else that of the settings.
    pub fn model(&self, given: Option<&str>, effort: Option<Effort>) -> Result<Model> {
        let usual = || self.settings.model.as_deref().map_or(Ok(Model::default()), str::parse);
        given.map_or_else(|| Ok(usual()?.yielding_to(effort)), str::parse)
    }
}

pub fn checked_prompt(text: &str, name: &str) -> Result<String> {
    excess_length(text).map_or(Ok(()), |excess| Err(bad_input(format!("{name} {excess}"))))?;
    match () {
        _ if text.trim().is_empty() => Err(bad_input(format!("{name} is empty."))),
        _ if text.contains('\0') => Err(bad_input(format!("{name} has a NUL character, which no editor takes."))),
        _ => Ok(files::unix_line_ends(text)),
    }
}

/// No text argument may be longer than a prompt, since several jobs may copy it.
pub fn excess_length(text: &str) -> Option<String> {
    let length = text.chars().count();
    (length > MOST_PROMPT_CHARACTERS)
        .then(|| format!("has {length} characters; the limit is {MOST_PROMPT_CHARACTERS}."))
}
