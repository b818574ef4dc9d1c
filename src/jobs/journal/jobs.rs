//! Jobs in the journal: their specs, records and outcomes.

use super::{Journal, json, parsed};
use crate::base::failure::Result;
use crate::jobs::identity::Origin;
use crate::jobs::machine::{Delivery, Record, State};
use crate::jobs::{Outcome, Spec, unknown_id};
use crate::sites::{ChatName, SiteId};
use jiff::Timestamp;
use rusqlite::{Row, params};

pub struct JobRow {
    pub id: String,
    pub position: usize,
    pub thread: String,
    pub record: Record,
    pub origin: Option<Origin>,
}

const JOB_ROWS: &str = "SELECT id, position, thread, record, target, digest FROM jobs";

impl Journal {
    /// The jobs of a call that have not ended, or that have failed and could be taken up again.
    pub fn open_jobs(&self, call: &str) -> Result<Vec<JobRow>> {
        let open =
            "(stage IN ('waiting', 'running') OR code IS NOT NULL) AND id IN (SELECT job FROM specs WHERE job = id)";
        self.all(&format!("{JOB_ROWS} WHERE call = ? AND {open} ORDER BY position"), [call], job_row)
    }

    pub fn job(&self, id: &str) -> Result<JobRow> {
        self.one(&format!("{JOB_ROWS} WHERE id = ?"), [id], job_row)?.ok_or_else(|| unknown_id(id))
    }

    /// `None` for an item that was refused, and for a temporary chat that was erased.
    pub fn spec(&self, job: &str) -> Result<Option<Spec>> {
        self.one("SELECT spec FROM specs WHERE job = ?", [job], |row| parsed(row, 0))
    }

    pub fn set_spec(&mut self, job: &str, spec: &Spec) {
        self.write("REPLACE INTO specs VALUES (?, ?)", [job, &json(spec)]);
    }

    pub fn set_record(&mut self, job: &str, record: &Record, now: Timestamp) {
        let stage = match &record.state {
            State::Waiting if !record.is_under_way() => "waiting",
            state if state.is_collectable() => "collectable",
            state if state.has_ended() => "ended",
            _ => "running",
        };
        let site = record.turn.model.site;
        let (here, elsewhere): (Vec<_>, Vec<_>) = record.messages().map(|model| model.site).partition(|to| *to == site);
        let sent_at = (record.state == State::Pressing).then(|| now.as_millisecond());
        self.write(
            "UPDATE jobs SET stage = ?, record = ?, site = ?, messages = ?, used = coalesce(?, used), code = iif(?, code, NULL) WHERE id = ?",
            params![stage, json(record), site.to_string(), here.len() as i64, sent_at, record.state.has_ended(), job],
        );
        if !record.earlier.is_empty() {
            self.write("DELETE FROM messages_elsewhere WHERE job = ?", [job]);
        }
        for site in elsewhere {
            self.write("INSERT INTO messages_elsewhere VALUES (?, ?)", [job, &site.to_string()]);
        }
    }

    /// `None` until the job has its answer or its failure.
    pub fn outcome(&self, job: &str) -> Result<Option<Outcome>> {
        let sql = "SELECT record, outcome FROM jobs JOIN outcomes ON job = id WHERE id = ?";
        let found = self.one(sql, [job], |row| {
            let state = parsed::<Record>(row, 0)?.state;
            let is_pending = matches!(state, State::Failed(Delivery::Pending(_)));
            let saved = match state {
                State::Saved(files) | State::Skipped(files) => Some(Ok(files)),
                State::Unwritten(failure) => Some(Err(failure)),
                State::Answered | State::Writing | State::Failed(_) => None,
                _ => return Ok(None),
            };
            Ok(Some(Outcome { saved, is_pending, ..parsed(row, 1)? }))
        });
        Ok(found?.flatten())
    }

    pub fn set_outcome(&mut self, outcome: &Outcome, now: Timestamp) {
        let code = outcome.result.as_ref().err().map(|failure| failure.code.to_string());
        let (model, images) =
            outcome.result.as_ref().map_or((None, 0), |done| (done.model.as_ref(), done.images.len()));
        let (id, now) = (&outcome.id, now.as_millisecond());
        self.write("REPLACE INTO outcomes VALUES (?, ?)", [id, &json(outcome)]);
        self.write(
            "UPDATE jobs SET code = ?, model = ?, images = ?, used = coalesce(used, ?) WHERE id = ?",
            params![code, model, images as i64, now, id],
        );
        self.write("UPDATE calls SET touched = ? WHERE id = (SELECT call FROM jobs WHERE id = ?)", params![now, id]);
    }

    /// The site and the id of the chat that a thread began.
    pub fn chat_of(&self, thread: &str) -> Result<Option<(SiteId, String)>> {
        if let Some(ChatName { site, chat }) = ChatName::parse(thread) {
            return Ok(Some((site, chat)));
        }
        let sql = "SELECT json_quote(site), record ->> 'chat' AS chat FROM jobs WHERE thread = ? AND chat IS NOT NULL ORDER BY rowid";
        self.one(sql, [thread], |row| Ok((parsed(row, 0)?, row.get(1)?)))
    }

    /// The thread of a job or of a chat. That of a chat which no job began is the chat's name.
    pub fn thread_of(&self, id: &str) -> Result<Option<String>> {
        let Some(ChatName { site, chat }) = ChatName::parse(id) else {
            return self.one("SELECT thread FROM jobs WHERE id = ?", [id], |row| row.get(0));
        };
        let sql = "SELECT thread FROM jobs WHERE record ->> 'chat' = ? AND site = ? ORDER BY rowid";
        Ok(self.one(sql, [chat, site.to_string()], |row| row.get(0))?.or_else(|| Some(id.to_owned())))
    }

    /// The newest job in a chat that still has something for its caller.
    pub fn open_job_in(&self, chat: &ChatName) -> Result<Option<String>> {
        let sql = "SELECT jobs.id FROM jobs JOIN calls ON calls.id = call
                   WHERE thread = ? AND (stage != 'ended' OR NOT delivered) ORDER BY jobs.rowid DESC";
        self.one(sql, [self.thread_of(&chat.to_string())?], |row| row.get(0))
    }

    /// Whether another job has sent to a job's chat since it did.
    pub fn was_followed(&self, job: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM jobs AS own JOIN jobs AS other USING (thread)
                   WHERE own.id = ? AND other.id != own.id AND other.messages > 0 AND other.used >= own.used";
        Ok(self.one(sql, [job], |_| Ok(()))?.is_some())
    }

    /// The saved chat that a site last answered in, even if the answer could not be read.
    pub fn latest_chat(&self, site: SiteId) -> Result<Option<String>> {
        let sql = "SELECT record ->> 'chat' AS chat FROM jobs
                   WHERE site = ? AND chat IS NOT NULL AND (code = 'site_changed' OR stage = 'ended' AND code IS NULL)
                   ORDER BY used DESC";
        self.one(sql, [site.to_string()], |row| row.get(0))
    }
}

fn job_row(row: &Row) -> rusqlite::Result<JobRow> {
    let origin = row.get::<_, Option<String>>(4)?.zip(row.get(5)?);
    Ok(JobRow {
        id: row.get(0)?,
        position: row.get::<_, u32>(1)? as usize,
        thread: row.get(2)?,
        record: parsed(row, 3)?,
        origin: origin.map(|(target, digest)| Origin { target: target.into(), digest }),
    })
}
