//! The record of calls and jobs, in SQLite. Each method is one durable step.

use super::{Call, Done, Earlier, Outcome, Output, Plan, Progress, Spec, Summary};
use crate::base::failure::{Code, Failure, Result};
use crate::base::{excerpt, lock};
use crate::sites::SiteId;
use crate::turn::Sent;
use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, OptionalExtension, Params, Row, params};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

const VERSION: i32 = 1;
const JOINS_WITHIN: SignedDuration = SignedDuration::from_hours(1);

pub struct Journal(Mutex<Connection>);

impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Self {
        Code::Internal
            .because(format!("The journal failed: {error}. Check the free space in the gpt-tools home folder."))
    }
}

impl Journal {
    pub fn open(path: &Path) -> Result<Self> {
        let connection = Connection::open(path)?;
        match connection.pragma_query_value(None, "user_version", |row| row.get(0))? {
            0 => {
                let schema = include_str!("journal.sql");
                connection.execute_batch(&format!(
                    "PRAGMA journal_mode = WAL; BEGIN; {schema} PRAGMA user_version = {VERSION}; COMMIT;"
                ))?;
            }
            VERSION => {}
            newer => {
                return Err(Code::OwnerConflict.because(format!(
                    "{} has format version {newer}, and this gpt-tools reads version {VERSION}. Update gpt-tools.",
                    path.display()
                )));
            }
        }
        connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;")?;
        Ok(Self(Mutex::new(connection)))
    }

    pub fn add(&self, call: &Call) -> Result<()> {
        self.write(|db| {
            db.execute(
                "INSERT INTO calls (id, fingerprint, directory, plan, created, touched) VALUES (?1, ?2, ?3, ?4, ?5, ?5)",
                params![call.id, call.fingerprint, call.plan.directory.to_string_lossy(), json(&call.plan), now()],
            )?;
            for (position, job) in call.jobs.iter().enumerate() {
                let (id, blank) = (call.plan.job_id(&call.id, position), Spec::default());
                let spec = job.as_ref().unwrap_or(&blank);
                let continued = spec.continues.as_ref().map(|earlier| match earlier { Earlier::Sibling(position) => call.plan.job_id(&call.id, *position), Earlier::Job(id) => id.clone() });
                db.prepare_cached(
                    "INSERT INTO jobs (id, call, position, thread, site, temporary, subject, stage) VALUES (?1, ?2, ?3, coalesce((SELECT thread FROM jobs WHERE id = ?7), ?7, ?1), ?4, ?5, ?6, 'queued')",
                )?
                .execute(params![id, call.id, position as i64, spec.site.to_string(), spec.temporary, excerpt(spec.said.as_ref().unwrap_or(&spec.prompt), 80), continued])?;
                match job {
                    Ok(spec) => _ = db.prepare_cached("INSERT INTO specs VALUES (?, ?)")?.execute([&id, &json(spec)])?,
                    Err(refusal) => {
                        let result = Err(refusal.clone());
                        put_outcome(db, &Outcome { id, result, chat_url: None, output: Output::default(), saved: None })?;
                    }
                }
            }
            Ok(())
        })
    }

    /// A call's plan, and whether its result has reached its caller.
    pub fn call(&self, id: &str) -> Result<Option<(Plan, bool)>> {
        self.one("SELECT plan, delivered FROM calls WHERE id = ?", [id], |row| Ok((parsed(row, 0)?, row.get(1)?)))
    }

    /// Recent identical calls whose results have reached nobody, oldest first.
    pub fn undelivered_twins(&self, fingerprint: &str) -> Result<Vec<String>> {
        self.all(
            "SELECT id FROM calls WHERE fingerprint = ?1 AND NOT delivered
             AND (touched > ?2 OR EXISTS (SELECT 1 FROM jobs WHERE call = calls.id AND stage = 'sent')
                  OR (detached AND EXISTS (SELECT 1 FROM jobs WHERE call = calls.id AND stage = 'queued')))
             ORDER BY created",
            params![fingerprint, (Timestamp::now() - JOINS_WITHIN).as_millisecond()],
            |row| row.get(0),
        )
    }

    /// Queues again what was cancelled, or failed before anything was sent.
    pub fn requeue_missing(&self, call: &str) -> Result<()> {
        self.write(|db| {
            db.execute(
                "UPDATE jobs SET stage = 'queued', code = NULL, progress = json_object('messages', messages)
                 WHERE call = ? AND stage = 'ended' AND id IN (SELECT job FROM specs)
                 AND (code = 'cancelled' OR (code IS NOT NULL AND coalesce(progress ->> 'sent', 'no') = 'no'))",
                [call],
            )
        })
        .map(drop)
    }

    pub fn set_detached(&self, call: &str, detached: bool) -> Result<()> {
        self.write(|db| {
            db.execute("UPDATE calls SET detached = ?, touched = ? WHERE id = ?", params![detached, now(), call])
        })
        .map(drop)
    }

    /// Also erases the text of the call's temporary chats, and gives the kept files that go with it.
    pub fn set_delivered(&self, call: &str) -> Result<Vec<PathBuf>> {
        let temporary: Vec<String> =
            self.all("SELECT id FROM jobs WHERE call = ? AND temporary", [call], |row| row.get(0))?;
        let mut outcomes: Vec<_> =
            temporary.iter().filter_map(|id| self.outcome(id).transpose()).collect::<Result<_>>()?;
        let mut kept = Vec::new();
        // An answer whose file could not be written exists nowhere else.
        outcomes.retain(|outcome| !matches!(outcome.saved, Some(Err(_))));
        self.write(|db| {
            for outcome in &mut outcomes {
                match &mut outcome.result {
                    Ok(done) => {
                        kept.extend(done.images.iter().chain(&done.files).map(|file| file.path.clone()));
                        *done = Done {
                            model: done.model.take(),
                            site: done.site,
                            witness: done.witness,
                            erased: true,
                            ..Done::default()
                        };
                    }
                    Err(failure) => {
                        failure.message = "This temporary chat failed. The details were erased on delivery.".into()
                    }
                }
                db.execute("UPDATE outcomes SET outcome = ? WHERE job = ?", [&json(outcome), &outcome.id])?;
                let spec = db.query_row("DELETE FROM specs WHERE job = ? RETURNING spec", [&outcome.id], |row| {
                    parsed::<Spec>(row, 0)
                });
                kept.extend(spec.optional()?.into_iter().flat_map(|spec| spec.uploads));
                db.execute("UPDATE jobs SET subject = '' WHERE id = ?", [&outcome.id])?;
            }
            db.execute("UPDATE calls SET delivered = 1 WHERE id = ?", [call])
        })?;
        if !outcomes.is_empty() {
            // The write-ahead log still holds the old pages.
            lock(&self.0).query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?;
        }
        Ok(kept)
    }

    /// The positions of a call's jobs that have not ended.
    pub fn unfinished(&self, call: &str) -> Result<Vec<usize>> {
        let sql = "SELECT position FROM jobs WHERE call = ? AND stage != 'ended' ORDER BY position";
        self.all(sql, [call], |row| row.get::<_, u32>(0).map(|position| position as usize))
    }

    /// What a new owner takes up, by call and position: all that was sent first, then what was to run unattended.
    pub fn to_resume(&self) -> Result<Vec<(String, usize)>> {
        self.all(
            "SELECT call, position FROM jobs JOIN calls ON calls.id = call
             WHERE stage != 'ended' AND (stage != 'queued' OR detached) ORDER BY stage = 'queued', jobs.rowid",
            [],
            |row| Ok((row.get(0)?, row.get::<_, u32>(1)? as usize)),
        )
    }

    pub fn spec(&self, job: &str) -> Result<Option<Spec>> {
        self.one("SELECT spec FROM specs WHERE job = ?", [job], |row| parsed(row, 0))
    }

    /// A job's progress, its thread and its site.
    pub fn standing(&self, job: &str) -> Result<(Progress, String, SiteId)> {
        let sql = "SELECT progress, thread, json_quote(site) FROM jobs WHERE id = ?";
        Ok(self.one(sql, [job], |row| Ok((parsed(row, 0)?, row.get(1)?, parsed(row, 2)?)))?.unwrap_or_default())
    }

    pub fn set_progress(&self, job: &str, progress: &Progress) -> Result<()> {
        let stage = if progress.sent == Sent::No { "queued" } else { "sent" };
        let sql =
            "UPDATE jobs SET stage = ?, progress = ?, messages = ?, used = ?, site = coalesce(?, site) WHERE id = ?";
        self.write(|db| {
            db.execute(
                sql,
                params![
                    stage,
                    json(progress),
                    progress.messages,
                    now(),
                    progress.site.map(|site| site.to_string()),
                    job
                ],
            )
        })
        .map(drop)
    }

    /// `None` until the job has its answer or its failure.
    pub fn outcome(&self, job: &str) -> Result<Option<Outcome>> {
        self.one(
            "SELECT outcome, coalesce(saved, 'null') FROM jobs JOIN outcomes ON job = id WHERE id = ? AND stage IN ('answered', 'ended')",
            [job],
            |row| Ok(Outcome { saved: parsed(row, 1)?, ..parsed(row, 0)? }),
        )
    }

    pub fn set_outcome(&self, outcome: &Outcome) -> Result<()> {
        self.write(|db| put_outcome(db, outcome))
    }

    /// Ends a job, and remembers which prompt its output came from.
    pub fn set_saved(&self, job: &str, saved: &Result<Vec<PathBuf>>, origin: Option<(PathBuf, String)>) -> Result<()> {
        self.write(|db| {
            if let (Some((target, digest)), Ok(files)) = (origin, saved) {
                db.execute(
                    "REPLACE INTO outputs VALUES (?, ?, ?)",
                    params![target.to_string_lossy(), digest, json(files)],
                )?;
            }
            db.execute("UPDATE jobs SET stage = 'ended', saved = ? WHERE id = ?", [&json(saved), job]).map(drop)
        })
    }

    pub fn files_from(&self, target: &Path, digest: &str) -> Result<Option<Vec<PathBuf>>> {
        let sql = "SELECT files FROM outputs WHERE target = ? AND digest = ?";
        self.one(sql, params![target.to_string_lossy(), digest], |row| parsed(row, 0))
    }

    /// The latest calls, of one directory or of all.
    pub fn recent(&self, directory: Option<&Path>, most: usize) -> Result<Vec<Summary>> {
        let latest = match directory {
            Some(_) => "SELECT * FROM calls WHERE directory = ?1 ORDER BY created DESC LIMIT ?2",
            None => "SELECT * FROM calls WHERE ?1 IS NULL ORDER BY rowid DESC LIMIT ?2",
        };
        let sql = format!(
            "SELECT latest.id, plan ->> 'tool', created, (SELECT subject FROM jobs WHERE call = latest.id AND position = 0),
                    count(*), sum(stage = 'ended'), count(code), delivered
             FROM ({latest}) AS latest JOIN jobs ON call = latest.id GROUP BY latest.id ORDER BY created DESC"
        );
        self.all(&sql, params![directory.map(Path::to_string_lossy), most as i64], |row| {
            let count = |column| row.get::<_, u32>(column).map(|count| count as usize);
            Ok(Summary {
                id: row.get(0)?,
                tool: row.get(1)?,
                created: Timestamp::from_millisecond(row.get(2)?).unwrap_or_default(),
                subject: row.get(3)?,
                size: count(4)?,
                ended: count(5)?,
                failed: count(6)?,
                running: false,
                delivered: row.get(7)?,
            })
        })
    }

    pub fn note<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T> {
        Ok(self.one("SELECT note FROM notes WHERE name = ?", [name], |row| parsed(row, 0))?.unwrap_or_default())
    }

    pub fn set_note(&self, name: &str, note: &impl Serialize) -> Result<()> {
        self.write(|db| db.execute("REPLACE INTO notes VALUES (?, ?)", [name, &json(note)])).map(drop)
    }

    /// Forgets calls that nothing has touched since `before`.
    pub fn prune(&self, before: Timestamp) -> Result<()> {
        self.write(|db| db.execute("DELETE FROM calls WHERE touched < ?", [before.as_millisecond()])).map(drop)
    }

    fn write<T>(&self, change: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let mut connection = lock(&self.0);
        let transaction = connection.transaction()?;
        let changed = change(&transaction)?;
        transaction.commit()?;
        Ok(changed)
    }

    pub(super) fn one<T>(
        &self,
        sql: &str,
        with: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(lock(&self.0).prepare_cached(sql)?.query_row(with, read).optional()?)
    }

    pub(super) fn all<T>(
        &self,
        sql: &str,
        with: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(lock(&self.0).prepare_cached(sql)?.query_map(with, read)?.collect::<rusqlite::Result<_>>()?)
    }
}

fn put_outcome(db: &Connection, outcome: &Outcome) -> rusqlite::Result<()> {
    let done = outcome.result.as_ref().ok();
    let stage = if done.is_some() && outcome.saved.is_none() { "answered" } else { "ended" };
    let code = outcome.result.as_ref().err().map(|failure| failure.code.to_string());
    let (model, images) = done.map_or((None, 0), |done| (done.model.as_ref(), done.images.len() as i64));
    db.execute("REPLACE INTO outcomes VALUES (?, ?)", [&outcome.id, &json(outcome)])?;
    db.execute(
        "UPDATE jobs SET stage = ?, saved = ?, code = ?, model = ?, images = ?, used = coalesce(used, ?) WHERE id = ?",
        params![stage, outcome.saved.as_ref().map(json), code, model, images, now(), outcome.id],
    )?;
    db.execute(
        "UPDATE calls SET touched = ? WHERE id = (SELECT call FROM jobs WHERE id = ?)",
        params![now(), outcome.id],
    )?;
    Ok(())
}

fn now() -> i64 {
    Timestamp::now().as_millisecond()
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("records that came to us as JSON")
}

pub(super) fn parsed<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?)
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Text, error.into()))
}
