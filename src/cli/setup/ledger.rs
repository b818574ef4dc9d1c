//! A list, in a file of the home, of what setup has done and can take back.

use crate::base::failure::{Result, bad_input, internal};
use crate::base::files;
use crate::cli::places::cannot_write;
use crate::cli::print;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::path::PathBuf;

const LARGEST_LEDGER: u64 = 16 << 20;

pub struct Ledger<T> {
    file: PathBuf,
    /// Oldest first.
    pub entries: Vec<T>,
}

impl<T: Serialize + DeserializeOwned> Ledger<T> {
    pub fn open(file: PathBuf) -> Result<Self> {
        let bytes = if file.exists() { files::read(&file, LARGEST_LEDGER)? } else { b"[]".into() };
        let entries = serde_json::from_slice(&bytes).map_err(|error| {
            bad_input(format!("{} is damaged: {error}. Delete it; what it held cannot be undone.", file.display()))
        })?;
        Ok(Self { file, entries })
    }

    pub fn save(&self) -> Result<()> {
        let bytes = serde_json::to_vec_pretty(&self.entries).map_err(internal)?;
        files::write(&self.file, &bytes).map_err(cannot_write(&self.file))
    }

    /// `undo_one` gives the line to print. An entry that cannot be undone stays in the list, for the next try.
    pub fn undo(mut self, only_print: bool, undo_one: impl Fn(&T, bool) -> Result<String>) -> Result<()> {
        let mut outcome = Ok(());
        for at in (0..self.entries.len()).rev() {
            match undo_one(&self.entries[at], only_print) {
                Ok(report) => {
                    self.entries.remove(at);
                    print(&report)?;
                }
                Err(failure) => outcome = outcome.and(Err(failure)),
            }
        }
        if !only_print {
            self.save()?;
        }
        outcome
    }
}
