//! The record of calls and jobs, in SQLite. Writes gather in one transaction until `commit`.

mod calls;
mod jobs;
mod lines;
mod listing;
mod migration;
mod outputs;
mod reports;
mod search;
mod series;

pub use jobs::JobRow;
pub use listing::{ListOrder, Listing};
pub use reports::*;
pub use series::Series;

use crate::base::failure::{Code, Failure, Result};
use crate::base::next_step::NextStep;
use rusqlite::{Connection, ErrorCode, OptionalExtension, Params, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::path::Path;

const VERSION: i32 = 2;

pub struct Journal {
    db: Connection,
    /// The first write that failed. Nothing is committed after it.
    fault: Option<Failure>,
    /// Words were erased, and the write-ahead log still holds the old pages.
    has_erased: bool,
}

impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Self {
        let is_damaged = matches!(error, rusqlite::Error::FromSqlConversionFailure(..));
        let failure = Code::Internal.because(format!("The journal failed: {error}."));
        let advice = match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => "Free some space on the disk of the gpt-tools home folder.",
            Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly | ErrorCode::PermissionDenied) => {
                "Check that journal.db in the gpt-tools home folder is a file that you may read and write."
            }
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
                "Another program has journal.db in the gpt-tools home folder open. Close it."
            }
            Some(ErrorCode::SystemIoFailure) => "The disk of the gpt-tools home folder is full or failing.",
            code if is_damaged || matches!(code, Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)) => {
                let start_afresh = "run `gpt-tools stop`, then move journal.db, journal.db-wal and journal.db-shm out of the \
                    gpt-tools home folder, which forgets earlier jobs but keeps the sign-in and all other files";
                return failure.and("It is damaged.").then(NextStep::ByPerson(start_afresh.into()));
            }
            _ => "See debug/owner.log in the gpt-tools home folder.",
        };
        failure.and(advice)
    }
}

impl Journal {
    pub fn open(path: &Path) -> Result<Self> {
        let mut journal = Self { db: Connection::open(path)?, fault: None, has_erased: false };
        journal.db.set_prepared_statement_cache_capacity(64);
        // Without `fullfsync`, macOS leaves a sync in the disk's cache.
        journal.db.execute_batch(
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;",
        )?;
        match journal.db.pragma_query_value(None, "user_version", |row| row.get(0))? {
            VERSION => return Ok(journal),
            0 => journal.db.execute_batch(concat!("PRAGMA journal_mode = WAL; BEGIN;", include_str!("schema.sql")))?,
            1 => migration::from_version_1(&mut journal)?,
            newer => {
                return Err(Code::OwnerConflict.because(format!(
                    "{} has format version {newer}, and this gpt-tools reads version {VERSION}. Update gpt-tools.",
                    path.display()
                )));
            }
        }
        journal.db.execute_batch(include_str!("finding.sql"))?;
        journal.db.pragma_update(None, "user_version", VERSION)?;
        journal.commit().map(|()| journal)
    }

    /// Makes all writes since the last commit durable, or fails if any of them did.
    pub fn commit(&mut self) -> Result<()> {
        self.fault.clone().map_or(Ok(()), Err)?;
        if !self.db.is_autocommit() {
            self.db.prepare_cached("COMMIT")?.execute([])?;
        }
        if std::mem::take(&mut self.has_erased) {
            self.db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?;
        }
        Ok(())
    }

    /// The journal as a new owner would find it if this one died now.
    #[cfg(test)]
    pub fn after_crash(self) -> Self {
        if !self.db.is_autocommit() {
            self.db.execute_batch("ROLLBACK").unwrap();
        }
        self
    }

    #[cfg(test)]
    pub fn clear(&mut self) {
        self.db.execute_batch("DELETE FROM calls; DELETE FROM outputs; DELETE FROM notes;").unwrap();
    }

    pub fn note<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T> {
        Ok(self.one("SELECT note FROM notes WHERE name = ?", [name], |row| parsed(row, 0))?.unwrap_or_default())
    }

    /// A note that is as it was costs no sync.
    pub fn set_note(&mut self, name: &str, note: &impl Serialize) {
        let (sql, note) = ("SELECT 1 FROM notes WHERE name = ? AND note = ?", json(note));
        if self.one(sql, [name, &note], |_| Ok(())) != Ok(Some(())) {
            self.write("REPLACE INTO notes VALUES (?, ?)", [name, &note]);
        }
    }

    fn write(&mut self, sql: &str, with: impl Params) {
        let write = || {
            if self.db.is_autocommit() {
                self.db.prepare_cached("BEGIN")?.execute([])?;
            }
            self.db.prepare_cached(sql)?.execute(with)
        };
        if self.fault.is_none() {
            self.fault = write().err().map(Failure::from);
        }
    }

    fn one<T>(
        &self,
        sql: &str,
        with: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.db.prepare_cached(sql)?.query_row(with, read).optional()?)
    }

    fn all<T>(&self, sql: &str, with: impl Params, read: impl FnMut(&Row) -> rusqlite::Result<T>) -> Result<Vec<T>> {
        Ok(self.db.prepare_cached(sql)?.query_map(with, read)?.collect::<rusqlite::Result<_>>()?)
    }
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("records that came to us as JSON")
}

fn parsed<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?)
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Text, error.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_newer_format_and_a_damaged_file_name_their_own_way_out() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal.db");
        Journal::open(&path).unwrap().db.pragma_update(None, "user_version", VERSION + 1).unwrap();
        assert!(Journal::open(&path).err().unwrap().message.contains("Update gpt-tools"));

        std::fs::write(&path, "not a database, ".repeat(500)).unwrap();
        assert!(Journal::open(&path).err().unwrap().message.contains("It is damaged"));
    }

    #[test]
    fn nothing_is_committed_after_a_write_that_failed() {
        let mut journal = Journal::open(":memory:".as_ref()).unwrap();
        journal.set_note("before", &1);
        journal.db.pragma_update(None, "max_page_count", 1).unwrap();
        journal.set_note("large", &"x".repeat(100_000));
        journal.set_note("after", &1);
        assert!(journal.commit().unwrap_err().message.contains("Free some space"));
        let journal = journal.after_crash();
        assert_eq!(["before", "after"].map(|name| journal.note::<u8>(name).unwrap()), [0, 0]);
    }
}
