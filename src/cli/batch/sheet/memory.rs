//! What has been asked and answered for an output sheet, kept in a hidden file beside it.

use crate::base::failure::{Code, Result, bad_input};
use crate::base::{files, sha1_hex};
use crate::jobs::Outcome;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

/// A digest of a question, its schema and its files. The model is no part of it.
pub type Key = String;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    pub answers: BTreeMap<Key, RowAnswer>,
    /// Calls that may still have something for us, with the key of each of their jobs.
    pub open_calls: BTreeMap<String, Vec<Key>>,
    /// The digests of the output as it may be on the disk. Anything else there is the person's.
    written: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct RowAnswer {
    pub id: String,
    pub text: String,
    pub sources: Vec<String>,
    pub model: String,
}

/// Lets one run at a time write an output and its memory.
pub struct Store {
    out: PathBuf,
    _lock: File,
}

impl RowAnswer {
    pub fn of(outcome: &Outcome) -> Option<Self> {
        let done = outcome.result.as_ref().ok().filter(|done| !done.erased)?;
        Some(Self {
            id: outcome.id.clone(),
            text: done.text.clone(),
            sources: done.sources.iter().map(|source| source.url.clone()).collect(),
            model: done.model.clone().unwrap_or_else(|| done.site.to_string()),
        })
    }
}

impl Memory {
    pub fn beside(out: &Path) -> Result<Self> {
        let file = file_of(out);
        if !file.exists() {
            return Ok(Self::default());
        }
        serde_json::from_slice(&files::read(&file, u64::MAX)?).map_err(|error| {
            bad_input(format!("{} is damaged ({error}). Remove it to ask every row again.", file.display()))
        })
    }
}

impl Store {
    /// `locks` is a folder in the home.
    pub fn open(out: &Path, locks: &Path) -> Result<Self> {
        let lock = fs::create_dir_all(locks)
            .and_then(|()| File::create(locks.join(sha1_hex(out.to_string_lossy().as_bytes()))));
        let lock = lock.map_err(|error| cannot_write(locks, error))?;
        lock.try_lock()
            .map_err(|_| bad_input(format!("Another run is filling {}. Wait for it, or end it.", out.display())))?;
        Ok(Self { out: out.to_owned(), _lock: lock })
    }

    /// Gives the name that an output of someone else's, or one that was edited, has been moved to.
    pub fn save(&self, memory: &mut Memory, sheet: &[u8]) -> Result<Option<PathBuf>> {
        let there = fs::read(&self.out).ok();
        let digest = there.as_ref().map(sha1_hex);
        let is_theirs = |bytes: &Vec<u8>| {
            !bytes.is_empty() && digest.as_ref().is_some_and(|digest| !memory.written.contains(digest))
        };
        let moved = there.filter(is_theirs).map(|bytes| files::write_to_free_name(&self.out, &bytes));
        let moved = moved.transpose().map_err(|error| cannot_write(&self.out, error))?;
        memory.written = digest.into_iter().chain([sha1_hex(sheet)]).collect();
        let file = file_of(&self.out);
        files::write(&file, &serde_json::to_vec(memory).unwrap_or_default())
            .map_err(|error| cannot_write(&file, error))?;
        files::write(&self.out, sheet).map_err(|error| cannot_write(&self.out, error))?;
        Ok(moved)
    }
}

fn file_of(out: &Path) -> PathBuf {
    out.with_file_name(format!(".{}.gpt-tools.json", out.file_name().unwrap_or_default().display()))
}

fn cannot_write(path: &Path, error: std::io::Error) -> crate::base::failure::Failure {
    Code::WriteFailed.because(format!(
        "Could not write {}: {error}. No answer is lost: mend that, and run the command again.",
        path.display()
    ))
}
