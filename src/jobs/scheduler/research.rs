//! Runs of research: pacing the looks at them, which the sites throttle, and telling the person of their ends.

use super::{Effect, Job, JobNumber, Scheduler, milliseconds};
use crate::jobs::machine::State;
use jiff::Timestamp;

/// ChatGPT has throttled six reads of stored chats a minute. So however many runs there are, a site gets this many
/// looks in the time that one run gets one.
const LOOKS_IN_ONE_GAP: i32 = 3;
const MOST_DOUBLINGS: u32 = 4;

#[derive(Default)]
pub struct Looks {
    pub next_at: Option<Timestamp>,
    throttled_in_a_row: u32,
}

impl Scheduler {
    /// A look at this job's run is starting.
    pub(super) fn space_looks(&mut self, number: JobNumber) {
        let job = &self.jobs[&number];
        let next_at = self.now + milliseconds(job.terms.policy.research_look_ms) / LOOKS_IN_ONE_GAP;
        self.standing(job.site()).looks.next_at = Some(next_at);
    }

    pub(super) fn note_look(&mut self, number: JobNumber, was_throttled: bool) {
        let (job, now) = (&self.jobs[&number], self.now);
        let gap = milliseconds(job.terms.policy.research_look_ms);
        let looks = &mut self.standing(job.site()).looks;
        looks.throttled_in_a_row = if was_throttled { MOST_DOUBLINGS.min(looks.throttled_in_a_row + 1) } else { 0 };
        if was_throttled {
            looks.next_at = Some(now + gap * (1 << looks.throttled_in_a_row));
        }
    }

    /// For a job that has just ended.
    pub(super) fn announce_run(&mut self, job: &Job) {
        if job.record.run.is_some() && self.callers.values().all(|caller| caller.call != job.call) {
            let has_report = !matches!(job.record.state, State::Failed(_));
            self.effects.push(Effect::Announce { site: job.site(), job: job.id.clone(), has_report });
        }
    }
}
