//! Who may write an output: the newest call that named it, and one job at a time.

use super::{CallerId, Effect, Job, JobNumber, Scheduler};
use crate::base::failure::{Code, Result};
use crate::base::next_step::NextStep;
use crate::jobs::identity::{Origin, origins};
use crate::jobs::machine::{Event, State, Terms};
use crate::jobs::output::{Flaw, Permit, Written};
use crate::jobs::{Call, Done, Outcome, Output, Plan, Role, job_id, unknown_id};
use std::path::{Path, PathBuf};

/// An item's position, and the files and the text that it need not be asked for.
type Existing = (usize, (Vec<PathBuf>, String));

/// What a caller is to do about files that are not as they should be.
pub enum Grant {
    Write(Permit),
    /// Another is writing there.
    Wait,
    Leave,
}

impl Scheduler {
    /// The items with `skip_existing` whose outputs are there from the same prompt.
    pub(super) fn existing_outputs(&self, call: &Call) -> Result<Vec<Existing>> {
        let mut existing = Vec::new();
        if !call.jobs.iter().flatten().any(|spec| spec.skip_existing) {
            return Ok(existing);
        }
        for (position, (job, origin)) in call.jobs.iter().zip(origins(&call.jobs)).enumerate() {
            let (Ok(spec), Some(origin)) = (job, origin) else { continue };
            let files = self.journal.files_from(&origin)?.filter(|_| spec.skip_existing);
            let Some(files) = files.filter(|files| files.iter().all(|file| self.surroundings.has_file(file))) else {
                continue;
            };
            let is_text = matches!(spec.output, Output::Text { .. });
            existing.push((
                position,
                (files, if is_text { self.surroundings.text_of(&origin.target) } else { String::new() }),
            ));
        }
        Ok(existing)
    }

    pub(super) fn skip(&mut self, call: &str, existing: Vec<Existing>) {
        for (position, (files, text)) in existing {
            let number = self.calls[call].numbers.start + position as u64;
            if self
                .jobs
                .get(&number)
                .is_some_and(|job| job.record.state == State::Waiting && !job.record.is_under_way())
            {
                self.apply(
                    number,
                    Event::AlreadyThere(Box::new(Done { text, skipped: true, ..Done::default() }), files),
                );
            }
        }
    }

    /// The output of a whole call is claimed in the name of its first job.
    pub(super) fn claim_outputs(&mut self, call: &str, plan: &Plan) {
        self.journal.claim_outputs(call);
        plan.output_file.iter().for_each(|file| self.journal.claim(file, &job_id(call, plan.size, 0)));
    }

    /// Whether a caller may write the result of its whole call.
    pub fn let_caller_write_whole(&mut self, id: CallerId) -> Result<bool> {
        let caller = self.caller(id)?;
        let call = self.journal.call(&caller.call)?.ok_or_else(|| unknown_id(&caller.call))?;
        let Some(file) = call.plan.output_file else { return Ok(false) };
        let is_newest = self.journal.owner_of(&file)? == Some(job_id(&caller.call, call.plan.size, 0));
        let may = is_newest && !call.was_delivered && caller.positions.len() == call.plan.size;
        if may {
            self.journal.forget_origin(&file);
        }
        Ok(may)
    }

    /// Whether another job is writing to this job's output.
    pub(super) fn is_being_written(&self, job: &Job) -> bool {
        job.origin.as_ref().is_some_and(|origin| self.has_writer(&origin.target))
    }

    fn has_writer(&self, target: &Path) -> bool {
        let writes_there = |job: &Job| job.origin.as_ref().is_some_and(|origin| origin.target == target);
        self.jobs.values().any(|job| job.record.state == State::Writing && writes_there(job))
            || self.callers.values().any(|caller| caller.writes.as_deref() == Some(target))
    }

    pub(super) fn start_writing(&mut self, number: JobNumber) {
        let (id, origin) = (self.jobs[&number].id.clone(), self.jobs[&number].origin.clone());
        let outcome = self.journal.outcome(&id).and_then(|outcome| outcome.ok_or_else(|| unknown_id(&id)));
        match outcome.and_then(|outcome| Ok((self.permit(&outcome, origin.as_ref())?, outcome))) {
            Ok((permit, outcome)) => self.effects.push(Effect::Write(number, Box::new(outcome), permit)),
            Err(failure) => self.apply(number, Event::Written(Err(failure))),
        }
    }

    fn permit(&mut self, outcome: &Outcome, origin: Option<&Origin>) -> Result<Permit> {
        let Some(Origin { target, .. }) = origin else { return Ok(Permit::Add) };
        match (self.journal.owner_of(target)?.is_some_and(|owner| owner == outcome.id), &outcome.output) {
            (true, Output::Images { .. }) => Ok(Permit::Replace),
            (false, Output::Images { .. }) => Ok(Permit::Add),
            (true, Output::Text { .. }) => {
                self.journal.forget_origin(target);
                Ok(Permit::Replace)
            }
            (false, Output::Text { .. }) => Err(Code::WriteFailed
                .because(format!("A newer call has named {}, so this answer is not in it.", target.display()))
                .then(NextStep::ReadKept(outcome.id.clone()))),
        }
    }

    pub(super) fn take_written(&mut self, number: JobNumber, written: Result<Written>) {
        if let (Some(origin), Ok(written)) = (&self.jobs[&number].origin, &written) {
            self.journal.note_origin(origin, written);
        }
        self.apply(number, Event::Written(written.map(|written| written.files)));
    }

    /// Whether a caller may write the files of a job that has ended. It may be allowed where the owner is not, and it
    /// sees them last before it says that they are saved.
    pub fn let_caller_write(&mut self, id: CallerId, job: &str, flaw: Flaw) -> Result<Grant> {
        let caller = self.caller(id)?;
        let (is_watcher, was_delivered) =
            (caller.role == Role::Watcher, self.journal.call(&caller.call)?.is_some_and(|call| call.was_delivered));
        // Whoever changed the file, or removed it once they had it, meant to.
        if is_watcher && (flaw == Flaw::Changed || (flaw == Flaw::Missing && was_delivered)) {
            return Ok(Grant::Leave);
        }
        let (row, outcome) = (self.journal.job(job)?, self.journal.outcome(job)?.ok_or_else(|| unknown_id(job))?);
        if row.origin.as_ref().is_some_and(|origin| self.has_writer(&origin.target)) {
            return Ok(Grant::Wait);
        }
        let permit = match self.permit(&outcome, row.origin.as_ref()) {
            Err(newer) if is_watcher && newer.code == Code::WriteFailed => return Ok(Grant::Leave),
            // Writing an image again must not move another answer's aside.
            Ok(_) if flaw != Flaw::Unwritten => Permit::Add,
            permit => permit?,
        };
        self.set_writes(id, row.origin.map(|origin| origin.target));
        Ok(Grant::Write(permit))
    }

    fn set_writes(&mut self, id: CallerId, target: Option<PathBuf>) {
        self.callers.get_mut(&id).into_iter().for_each(|caller| caller.writes.clone_from(&target));
        self.stir();
    }

    /// Notes how a caller's write went.
    pub fn note_written(&mut self, id: CallerId, job: &str, written: Result<Written>) -> Result<()> {
        self.set_writes(id, None);
        let mut row = self.journal.job(job)?;
        if let (Some(origin), Ok(written)) = (&row.origin, &written) {
            self.journal.note_origin(origin, written);
        }
        let event = Event::Written(written.map(|written| written.files));
        if row.record.state.has_ended() && row.record.step(&Terms::default(), event, self.now).is_ok() {
            self.journal.set_record(job, &row.record, self.now);
        }
        Ok(())
    }
}
