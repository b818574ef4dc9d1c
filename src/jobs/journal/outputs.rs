//! Outputs in the journal: which job owns each, and which prompt its files came from.

use super::{Journal, json, parsed};
use crate::base::failure::Result;
use crate::jobs::identity::Origin;
use crate::jobs::output::Written;
use rusqlite::params;
use std::path::{Path, PathBuf};

/// The usual disk of a Mac takes two spellings for one file.
const CLAIMED: &str = if cfg!(target_os = "macos") { "lower" } else { "" };

impl Journal {
    /// Makes each job of a call the owner of its output.
    pub fn claim_outputs(&mut self, call: &str) {
        let sql = format!(
            "REPLACE INTO claims SELECT {CLAIMED}(target), id FROM jobs WHERE call = ? AND target IS NOT NULL ORDER BY position"
        );
        self.write(&sql, [call]);
    }

    pub fn claim(&mut self, target: &Path, job: &str) {
        self.write(&format!("REPLACE INTO claims VALUES ({CLAIMED}(?), ?)"), params![target.to_string_lossy(), job]);
    }

    pub fn owner_of(&self, target: &Path) -> Result<Option<String>> {
        let sql = format!("SELECT job FROM claims WHERE target = {CLAIMED}(?)");
        self.one(&sql, [target.to_string_lossy()], |row| row.get(0))
    }

    pub fn files_from(&self, origin: &Origin) -> Result<Option<Vec<PathBuf>>> {
        let sql = "SELECT files FROM outputs WHERE target = ? AND digest = ?";
        self.one(sql, params![origin.target.to_string_lossy(), origin.digest], |row| parsed(row, 0))
    }

    /// For a file that is about to be replaced.
    pub fn forget_origin(&mut self, target: &Path) {
        self.write(&format!("DELETE FROM outputs WHERE {CLAIMED}(target) = {CLAIMED}(?)"), [target.to_string_lossy()]);
    }

    pub fn note_origin(&mut self, origin: &Origin, written: &Written) {
        let target = origin.target.to_string_lossy();
        for (from, to) in &written.moved {
            let sql = "UPDATE outputs SET files = replace(files, ?, ?) WHERE target = ?";
            self.write(sql, params![json(from), json(to), target]);
        }
        if !written.lacks_json {
            self.write("REPLACE INTO outputs VALUES (?, ?, ?)", params![target, origin.digest, json(&written.files)]);
        }
    }
}
