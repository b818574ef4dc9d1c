//! Calls in the journal: adding, finding again, delivering and forgetting them.

use super::{Journal, json, parsed};
use crate::base::excerpt;
use crate::base::failure::Result;
use crate::jobs::identity::origins;
use crate::jobs::machine::{Delivery, Record, State};
use crate::jobs::{Call, Done, Earlier, Outcome, Plan, Spec, job_id};
use jiff::{SignedDuration, Timestamp};
use rusqlite::params;
use std::path::PathBuf;

const JOINS_WITHIN: SignedDuration = SignedDuration::from_hours(1);
/// For an answer that is still at the site, or a report that cost a run of research. Long enough for a night, and too short for a call that is made once a day.
const COLLECTS_WITHIN: SignedDuration = SignedDuration::from_hours(20);

pub struct CallRow {
    pub plan: Plan,
    pub is_detached: bool,
    pub was_delivered: bool,
    /// Jobs are numbered in the order in which they were added.
    pub first_number: u64,
}

impl Journal {
    pub fn add(&mut self, call: &Call, fingerprint: &str, now: Timestamp) {
        self.write(
            "INSERT INTO calls (id, fingerprint, directory, plan, created, touched) VALUES (?1, ?2, ?3, ?4, ?5, ?5)",
            params![
                call.id,
                fingerprint,
                call.plan.directory.to_string_lossy(),
                json(&call.plan),
                now.as_millisecond()
            ],
        );
        let (id_at, blank) = (|position| job_id(&call.id, call.jobs.len(), position), Spec::default());
        for (position, (job, origin)) in call.jobs.iter().zip(origins(&call.jobs)).enumerate() {
            let (id, spec) = (id_at(position), job.as_ref().unwrap_or(&blank));
            let continued = spec.continues.as_ref().map(|earlier| match earlier {
                Earlier::Sibling(position) => id_at(*position),
                Earlier::Job(id) => id.clone(),
            });
            let subject = if spec.temporary { "" } else { spec.said.as_ref().unwrap_or(&spec.prompt) };
            let mut record = Record::new(spec.own_model());
            let (target, digest) = origin.map(|origin| (origin.target.display().to_string(), origin.digest)).unzip();
            self.write(
                "INSERT INTO jobs (id, call, position, thread, site, temporary, subject, stage, record, target, digest)
                 VALUES (?1, ?2, ?3, coalesce((SELECT thread FROM jobs WHERE id = ?4), ?4, ?1), ?5, ?6, ?7, 'waiting', ?8, ?9, ?10)",
                params![id, call.id, position as i64, continued, spec.site.to_string(), spec.temporary, excerpt(subject, 80), json(&record), target, digest],
            );
            match job {
                Ok(spec) => self.set_spec(&id, spec),
                Err(refusal) => {
                    record.state = State::Failed(Delivery::NotSent);
                    self.set_record(&id, &record, now);
                    let result = Err(refusal.clone());
                    self.set_outcome(&Outcome::new(id, result), now);
                }
            }
        }
    }

    pub fn call(&self, id: &str) -> Result<Option<CallRow>> {
        let sql = "SELECT plan, detached, delivered, (SELECT rowid FROM jobs WHERE call = ?1 AND position = 0) FROM calls WHERE id = ?1";
        self.one(sql, [id], |row| {
            let first_number = row.get::<_, i64>(3)? as u64;
            Ok(CallRow { plan: parsed(row, 0)?, is_detached: row.get(1)?, was_delivered: row.get(2)?, first_number })
        })
    }

    /// Identical calls that still have something for their caller, oldest first.
    pub fn open_twins(&self, fingerprint: &str, now: Timestamp) -> Result<Vec<String>> {
        self.all(
            "SELECT id FROM calls WHERE fingerprint = ?1 AND ((NOT delivered AND touched > ?2) OR EXISTS (
               SELECT 1 FROM jobs WHERE call = calls.id
               AND (stage = 'running' OR (stage = 'waiting' AND detached) 
               OR ((stage = 'collectable' OR (NOT delivered AND record ->> 'run' IS NOT NULL)) AND touched > ?3))))
             ORDER BY created",
            params![fingerprint, (now - JOINS_WITHIN).as_millisecond(), (now - COLLECTS_WITHIN).as_millisecond()],
            |row| row.get(0),
        )
    }

    /// The calls that a new owner takes up: those with something under way, and those that run unattended.
    pub fn to_resume(&self) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT call FROM jobs JOIN calls ON calls.id = call
                   WHERE stage != 'ended' AND (stage = 'running' OR (stage = 'waiting' AND detached))";
        self.all(sql, [], |row| row.get(0))
    }

    /// For a repeat of the call, whose way of waiting and of wording the result now holds.
    pub fn rejoin(&mut self, call: &str, plan: &Plan, now: Timestamp) {
        let sql = "UPDATE calls SET plan = ?, touched = ?, detached = 0, delivered = 0 WHERE id = ?";
        self.write(sql, params![json(plan), now.as_millisecond(), call]);
    }

    pub fn detach(&mut self, call: &str, now: Timestamp) {
        self.write("UPDATE calls SET detached = 1, touched = ? WHERE id = ?", params![now.as_millisecond(), call]);
    }

    pub fn set_delivered(&mut self, call: &str, delivered: bool) {
        self.write("UPDATE calls SET delivered = ?1 WHERE id = ?2 AND delivered != ?1", params![delivered, call]);
    }

    /// Erases the words of delivered temporary chats, and gives the kept files that go with them.
    /// While a repeat could still collect something of a call, all of that call stays.
    pub fn erase_temporary(&mut self, call: Option<&str>, now: Timestamp) -> Result<Vec<PathBuf>> {
        let sql = format!(
            "SELECT jobs.id, record, spec FROM jobs JOIN calls ON calls.id = call JOIN specs ON job = jobs.id
             WHERE temporary AND {} AND delivered AND stage = 'ended'
             AND (touched <= ?2 OR NOT EXISTS (SELECT 1 FROM jobs AS other WHERE other.call = calls.id AND other.stage != 'ended'))",
            if call.is_some() { "call = ?1" } else { "?1 IS NULL" }
        );
        let due: Vec<(String, Record, Spec)> =
            self.all(&sql, params![call, (now - COLLECTS_WITHIN).as_millisecond()], |row| {
                Ok((row.get(0)?, parsed(row, 1)?, parsed(row, 2)?))
            })?;
        let mut kept = Vec::new();
        for (id, mut record, spec) in due {
            let Some(mut outcome) = self.outcome(&id)? else { continue };
            match &mut outcome.result {
                Ok(done) => {
                    kept.extend(done.images.iter().chain(&done.files).map(|file| file.path.clone()));
                    let (model, site, witness) = (done.model.take(), done.site, done.witness);
                    *done = Done { model, site, witness, erased: true, ..Done::default() };
                }
                Err(failure) => {
                    failure.message = "This temporary chat failed. The details were erased on delivery.".into()
                }
            }
            record.erase();
            kept.extend(spec.uploads);
            self.write("UPDATE outcomes SET outcome = ? WHERE job = ?", [&json(&outcome), &id]);
            self.write("UPDATE jobs SET record = ? WHERE id = ?", [&json(&record), &id]);
            self.write("DELETE FROM specs WHERE job = ?", [&id]);
            self.has_erased = true;
        }
        Ok(kept)
    }

    /// Forgets calls that nothing has touched since `before`, but for those in use.
    pub fn prune(&mut self, before: Timestamp, in_use: &[&String]) {
        let sql = "DELETE FROM calls WHERE touched < ? AND id NOT IN (SELECT value FROM json_each(?))";
        self.write(sql, params![before.as_millisecond(), json(&in_use)]);
    }
}
