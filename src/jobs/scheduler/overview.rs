//! Where each job stands: the journal's word for it, or the scheduler's while it has not ended.

use super::obstacles::Obstacle;
use super::{Job, JobNumber, Scheduler};
use crate::base::failure::Result;
use crate::jobs::machine::State;
use crate::jobs::{CallDetails, CallLine, JobLine, Overview, Period, Phase, SignIn, Usage, split_id};
use crate::sites::SiteId;

const MOST_QUEUE_LINES: usize = 10;

impl Scheduler {
    pub fn overview(&self) -> Result<Overview> {
        let sign_in = |site| Ok(SignIn { site, signed_in: self.is_signed_in(site)?, need: self.need_of(site) });
        let line = |(number, job): (&JobNumber, &Job)| Ok(self.at_present(self.journal.job_line(&job.id)?, *number));
        let without_tab = self.jobs.iter().filter(|(_, job)| {
            matches!(job.record.state, State::Waiting | State::InFlight { .. }) && !self.is_held_back(job)
        });
        let (queue, researching): (Vec<_>, Vec<_>) = without_tab.partition(|(_, job)| self.step_of(job).is_none());
        Ok(Overview {
            sites: SiteId::ALL.into_iter().map(sign_in).collect::<Result<_>>()?,
            cooldowns: self.cooldowns().cloned().collect(),
            working: self.jobs.iter().filter(|(_, job)| job.record.state.has_tab()).map(line).collect::<Result<_>>()?,
            researching: researching.into_iter().map(line).collect::<Result<_>>()?,
            queued: queue.len(),
            queue: queue.into_iter().take(MOST_QUEUE_LINES).map(line).collect::<Result<_>>()?,
            usage: self.journal.usage(Period::Today, self.now)?,
            revision: format!("{}.{}.{}", std::process::id(), self.journal.writes(), self.changes),
        })
    }

    pub fn usage(&self, period: Period) -> Result<Usage> {
        Ok(Usage { cooldowns: self.cooldowns().cloned().collect(), ..self.journal.usage(period, self.now)? })
    }

    /// Newest first, from the one below the number `before`.
    pub fn call_lines(&self, before: Option<i64>, most: usize) -> Result<Vec<CallLine>> {
        let heads = self.journal.call_heads(before, most)?.into_iter();
        heads.map(|head| self.job_lines(&head.id).map(|jobs| CallLine::new(head, &jobs))).collect()
    }

    /// `id` is the call's, or that of one of its jobs.
    pub fn call_details(&self, id: &str) -> Result<CallDetails> {
        let (call, _) = split_id(id);
        let ((head, plan, fingerprint), jobs) = (self.journal.call_in_full(call)?, self.job_lines(call)?);
        let is_joinable = self.journal.open_twins(&fingerprint, self.now)?.contains(&head.id);
        Ok(CallDetails { line: CallLine::new(head, &jobs), plan, jobs, is_joinable })
    }

    fn job_lines(&self, call: &str) -> Result<Vec<JobLine>> {
        let recorded = self.journal.job_lines(call)?;
        let Some(call) = self.calls.get(call) else { return Ok(recorded) };
        Ok(recorded.into_iter().zip(call.numbers.clone()).map(|(line, number)| self.at_present(line, number)).collect())
    }

    fn at_present(&self, recorded: JobLine, number: JobNumber) -> JobLine {
        let Some(job) = self.jobs.get(&number) else { return recorded };
        let step = if let State::Stopping(_) = job.record.state { Some("stopping".into()) } else { self.step_of(job) };
        let (phase, until) = match step {
            Some(_) if job.record.run.is_some() => (Phase::Researching, None),
            Some(_) => (Phase::Working, None),
            None => match self.obstacle(number, job) {
                Some(Obstacle::Caller) => (Phase::HeldBack, None),
                Some(Obstacle::Person(..)) => (Phase::AwaitsPerson, None),
                Some(Obstacle::Limit(cooldown)) => (Phase::AwaitsLimit, cooldown.until),
                Some(Obstacle::Pause | Obstacle::OtherJob | Obstacle::Until(_)) | None => (Phase::Queued, None),
            },
        };
        JobLine { phase, step, until, ..recorded }
    }
}
