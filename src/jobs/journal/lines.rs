//! Calls and jobs as a person sees them listed. None of it reads a prompt or an answer.

use super::{Journal, parsed};
use crate::base::failure::{Code, Result};
use crate::jobs::{CallHead, JobLine, Phase, Plan, unknown_id};
use jiff::Timestamp;
use rusqlite::{Row, params};

const CALL_HEAD: &str = "id, rowid, plan ->> 'tool', created, delivered";
const JOB_LINES: &str = "SELECT id, subject, temporary, stage, json_quote(code), used,
                                json_quote(iif(subject != '' OR temporary OR id IN (SELECT job FROM specs WHERE job = id), site, NULL)),
                                messages = 0 AND record ->> '$.state.skipped' IS NOT NULL
                         FROM jobs";

impl Journal {
    /// Goes up with every write since the journal was opened.
    pub fn writes(&self) -> u64 {
        self.db.total_changes()
    }

    pub fn call_heads(&self, before: Option<i64>, most: usize) -> Result<Vec<CallHead>> {
        let sql = format!("SELECT {CALL_HEAD} FROM calls WHERE rowid < ? ORDER BY rowid DESC LIMIT ?");
        self.all(&sql, params![before.unwrap_or(i64::MAX), most as i64], call_head)
    }

    /// With its plan and its fingerprint.
    pub fn call_in_full(&self, id: &str) -> Result<(CallHead, Plan, String)> {
        let sql = format!("SELECT {CALL_HEAD}, plan, fingerprint FROM calls WHERE id = ?");
        self.one(&sql, [id], |row| Ok((call_head(row)?, parsed(row, 5)?, row.get(6)?)))?.ok_or_else(|| unknown_id(id))
    }

    pub fn job_lines(&self, call: &str) -> Result<Vec<JobLine>> {
        self.all(&format!("{JOB_LINES} WHERE call = ? ORDER BY position"), [call], job_line)
    }

    pub fn job_line(&self, id: &str) -> Result<JobLine> {
        self.one(&format!("{JOB_LINES} WHERE id = ?"), [id], job_line)?.ok_or_else(|| unknown_id(id))
    }
}

fn call_head(row: &Row) -> rusqlite::Result<CallHead> {
    Ok(CallHead {
        id: row.get(0)?,
        number: row.get(1)?,
        tool: row.get(2)?,
        created: Timestamp::from_millisecond(row.get(3)?).unwrap_or_default(),
        is_collected: row.get(4)?,
    })
}

fn job_line(row: &Row) -> rusqlite::Result<JobLine> {
    let code: Option<Code> = parsed(row, 4)?;
    let phase = match (row.get_ref(3)?.as_str()?, code) {
        ("collectable", None) => Phase::Unsaved,
        ("collectable", Some(_)) => Phase::Unfetched,
        ("ended", None) if row.get(7)? => Phase::Skipped,
        ("ended", None) => Phase::Answered,
        ("ended", Some(Code::Cancelled)) => Phase::Cancelled,
        ("ended", Some(_)) => Phase::Failed,
        // Any other job that has not ended is in the scheduler, which knows better.
        _ => Phase::HeldBack,
    };
    Ok(JobLine {
        id: row.get(0)?,
        subject: row.get(1)?,
        is_temporary: row.get(2)?,
        used: row.get::<_, Option<i64>>(5)?.and_then(|time| Timestamp::from_millisecond(time).ok()),
        site: parsed(row, 6)?,
        step: None,
        until: None,
        phase,
        code,
    })
}
