//! Brings a journal of an earlier format up to date, inside the transaction that also raises its version.

use super::{Journal, parsed};
use crate::base::failure::{Code, Failure, Result};
use crate::jobs::identity::{fingerprint, origins};
use crate::jobs::machine::{Cause, Delivery, JobTurn, PastTurn, Record, State, Words};
use crate::jobs::{Outcome, Plan, Spec};
use crate::sites::models::Model;
use crate::sites::{SiteId, TurnIds};
use jiff::Timestamp;
use rusqlite::params;
use serde::Deserialize;
use std::path::PathBuf;

const NEW_SHAPE: &str = "BEGIN;
    DROP INDEX calls_by_fingerprint;
    CREATE INDEX calls_by_fingerprint ON calls (fingerprint, touched);
    ALTER TABLE jobs RENAME COLUMN progress TO record;
    ALTER TABLE jobs ADD COLUMN target TEXT;
    ALTER TABLE jobs ADD COLUMN digest TEXT;
    CREATE INDEX jobs_temporary ON jobs (call) WHERE temporary;
    UPDATE jobs SET subject = '' WHERE temporary;
    CREATE TABLE messages_elsewhere (job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE, site TEXT NOT NULL);
    CREATE INDEX messages_elsewhere_by_job ON messages_elsewhere (job);
    CREATE TABLE claims (target TEXT PRIMARY KEY, job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE);
    CREATE INDEX claims_by_job ON claims (job);
    ALTER TABLE outputs RENAME TO old_outputs;
    CREATE TABLE outputs (target TEXT NOT NULL, digest TEXT NOT NULL, files TEXT NOT NULL, PRIMARY KEY (target, digest));
    INSERT INTO outputs SELECT * FROM old_outputs;
    DROP TABLE old_outputs;";

/// A job as version 1 kept it.
struct OldJob {
    id: String,
    site: SiteId,
    temporary: bool,
    stage: String,
    progress: Progress,
    saved: Option<Result<Vec<PathBuf>>>,
    used: Option<i64>,
    /// The failure of a job that has one.
    failure: Option<Failure>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Progress {
    sent: OldSent,
    correction: OldSent,
    messages: usize,
    was_retried: bool,
    /// Such as `chatgpt:6 (rate_limited)`.
    given_up: Vec<String>,
}

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum OldSent {
    #[default]
    No,
    Maybe,
    Yes(TurnIds),
}

pub fn from_version_1(journal: &mut Journal) -> Result<()> {
    journal.db.execute_batch(NEW_SHAPE)?;
    let calls: Vec<(String, Plan)> =
        journal.all("SELECT id, plan FROM calls ORDER BY rowid", [], |row| Ok((row.get(0)?, parsed(row, 1)?)))?;
    for (call, plan) in calls {
        let sql = "SELECT id, json_quote(site), temporary, stage, record, coalesce(saved, 'null'), used,
                          iif(code IS NULL, 'null', (SELECT outcome FROM outcomes WHERE job = id))
                   FROM jobs WHERE call = ? ORDER BY position";
        let jobs = journal.all(sql, [&call], |row| {
            Ok(OldJob {
                id: row.get(0)?,
                site: parsed(row, 1)?,
                temporary: row.get(2)?,
                stage: row.get(3)?,
                progress: parsed(row, 4)?,
                saved: parsed(row, 5)?,
                used: row.get(6)?,
                failure: parsed::<Option<Outcome>>(row, 7)?.and_then(|outcome| outcome.result.err()),
            })
        })?;
        let mut specs = Vec::new();
        for job in &jobs {
            let gone = || job.failure.clone().unwrap_or_else(|| Code::ChatGone.because(&job.id));
            specs.push(journal.spec(&job.id)?.ok_or_else(gone));
        }
        for ((job, spec), origin) in jobs.iter().zip(&specs).zip(origins(&specs)) {
            let used = job.used.and_then(|used| Timestamp::from_millisecond(used).ok()).unwrap_or_default();
            journal.set_record(&job.id, &job.record(spec.as_ref().ok()), used);
            let (target, digest) = origin.map(|origin| (origin.target.display().to_string(), origin.digest)).unzip();
            journal.write("UPDATE jobs SET target = ?, digest = ? WHERE id = ?", params![target, digest, job.id]);
        }
        journal.write("UPDATE calls SET fingerprint = ? WHERE id = ?", [&fingerprint(&plan, &specs), &call]);
        journal.claim_outputs(&call);
    }
    journal.write("ALTER TABLE jobs DROP COLUMN saved", []);
    Ok(())
}

impl OldJob {
    fn record(&self, spec: Option<&Spec>) -> Record {
        let progress = &self.progress;
        let unnamed = Model { site: self.site, name: None };
        let models: Vec<_> =
            spec.iter().flat_map(|spec| [vec![spec.own_model()], spec.policy.fallback.clone()]).flatten().collect();
        let model = |at: usize| models.get(at).unwrap_or(&unnamed).clone();
        let mut record = Record::new(model(0));
        let mut go_on = |model, words, cause, ended_as| {
            let turn = std::mem::replace(&mut record.turn, JobTurn { model, words, cause, looks: 0 });
            record.earlier.push(PastTurn { turn, ended_as, was_sent: false });
        };
        for (at, cause) in progress.given_up.iter().enumerate() {
            let code = if cause.ends_with("(model_unavailable)") { Code::ModelUnavailable } else { Code::RateLimited };
            go_on(model(at + 1), Words::Prompt, Cause::Fallback, code);
        }
        let present = model(progress.given_up.len());
        if progress.was_retried {
            go_on(present.clone(), Words::Prompt, Cause::Retry, Code::SiteError);
        }
        if progress.correction != OldSent::No {
            go_on(present.clone(), Words::Correction(String::new()), Cause::UnfitAnswer, Code::InvalidJson);
        }
        record.state = self.state();
        record.chat =
            if let (OldSent::Yes(ids), false) = (&progress.sent, self.temporary) { ids.chat.clone() } else { None };

        // Version 1 counted a job's messages, and all of them for the site that it was on last.
        let mut uncounted = progress.messages.saturating_sub(record.messages().count());
        for past in record.earlier.iter_mut().rev().filter(|past| past.turn.model.site == self.site).take(uncounted) {
            (past.was_sent, uncounted) = (true, uncounted - 1);
        }
        let cancelled = PastTurn {
            turn: JobTurn { model: present, ..JobTurn::default() },
            ended_as: Code::Cancelled,
            was_sent: true,
        };
        record.earlier.splice(..0, vec![cancelled; uncounted]);
        record
    }

    fn state(&self) -> State {
        let progress = &self.progress;
        let sent = if progress.correction == OldSent::No { &progress.sent } else { &progress.correction };
        match (self.stage.as_str(), self.failure.as_ref().map(|failure| failure.code), sent.clone()) {
            ("answered", ..) => State::Answered,
            ("ended", None, _) => match self.saved.clone().unwrap_or(Ok(Vec::new())) {
                Ok(files) if progress.sent == OldSent::No => State::Skipped(files),
                saved => saved.map_or_else(State::Unwritten, State::Saved),
            },
            ("ended", Some(code), sent) => State::Failed(match (code, sent) {
                (_, OldSent::No) => Delivery::NotSent,
                (Code::Cancelled, _) => Delivery::Dropped,
                (_, OldSent::Maybe) => Delivery::Unknown,
                (_, OldSent::Yes(ids)) if self.temporary || ids.chat.is_none() => Delivery::Spent,
                (Code::Unconfirmed | Code::Incomplete | Code::SiteChanged, OldSent::Yes(ids)) => {
                    Delivery::Doubtful(ids)
                }
                (
                    Code::TimedOut
                    | Code::NoNetwork
                    | Code::NoDisplay
                    | Code::NoBrowser
                    | Code::BrowserLost
                    | Code::SignedOut
                    | Code::NeedsHuman
                    | Code::Internal,
                    OldSent::Yes(ids),
                ) => Delivery::Pending(ids),
                _ => Delivery::Spent,
            }),
            (_, _, OldSent::No) => State::Waiting,
            (_, _, OldSent::Maybe) => State::Pressing,
            (_, _, OldSent::Yes(ids)) => State::Following(ids),
        }
    }
}
