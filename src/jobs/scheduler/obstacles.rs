//! Why a job cannot go on just now.

use super::{Cooldown, Job, JobNumber, Scheduler, milliseconds};
use crate::base::failure::Failure;
use crate::jobs::machine::State;
use jiff::Timestamp;

/// A job that has been through this many deaths of the owner takes no other such job down with it.
const SUSPECT_AFTER_DEATHS: u32 = 2;

pub enum Obstacle<'a> {
    /// Its caller left before it was sent.
    Caller,
    /// The browser is lent to the person, or is closing.
    Pause,
    /// An earlier turn of its chat, an answer that it quotes, or a job that is trying the site for it.
    OtherJob,
    /// With the time of the next try.
    Person(&'a Failure, Option<Timestamp>),
    Limit(&'a Cooldown),
    /// The gap between sends, or its next look.
    Until(Timestamp),
}

impl Scheduler {
    /// For a job that waits for a tab, or has one and has not pressed Send.
    pub(super) fn obstacle(&self, number: JobNumber, job: &Job) -> Option<Obstacle<'_>> {
        let (state, standing) = (&job.record.state, &self.sites[&job.site()]);
        if self.is_held_back(job) {
            return Some(Obstacle::Caller);
        }
        // Only its open tab has a temporary chat.
        if self.pauses > 0 && !(state.has_tab() && job.record.is_correcting()) {
            return Some(Obstacle::Pause);
        }
        if *state == State::Waiting
            && let Some((number, ahead)) = self.job_ahead(number, job)
        {
            let is_stuck = self.sites.values().any(|standing| standing.need.is_some()) && !ahead.record.state.has_tab();
            let inherited = is_stuck.then(|| self.obstacle(number, ahead)).flatten();
            return inherited.filter(|obstacle| matches!(obstacle, Obstacle::Person(..))).or(Some(Obstacle::OtherJob));
        }
        if let Some(need) = &standing.need {
            if need.try_at.is_none_or(|at| at > self.now) {
                return Some(Obstacle::Person(&need.failure, need.try_at));
            }
            let is_trying = |other: &Job| matches!(other.record.state, State::Composing | State::Looking(_));
            if !state.has_tab() && self.jobs.values().any(|other| other.site() == job.site() && is_trying(other)) {
                return Some(Obstacle::OtherJob);
            }
        }
        let is_suspect = |job: &Job| job.record.deaths >= SUSPECT_AFTER_DEATHS;
        if !state.has_tab()
            && is_suspect(job)
            && self.jobs.values().any(|other| is_suspect(other) && other.record.state.has_tab())
        {
            return Some(Obstacle::OtherJob);
        }
        let last = match state {
            State::InFlight { look_at, .. } => {
                let paced = standing.looks.next_at.filter(|_| job.record.is_run(&job.terms));
                return paced.max(Some(*look_at)).filter(|due| *due > self.now).map(Obstacle::Until);
            }
            State::Waiting => standing.sent_at.max(standing.started_at),
            _ => standing.sent_at,
        };
        if let Some(cooldown) = self.cooldown_on(|| job.uses()) {
            return Some(Obstacle::Limit(cooldown));
        }
        // A time that lies ahead was taken before the clock was set back.
        let due = last.filter(|last| *last <= self.now)? + milliseconds(job.terms.policy.send_gap_ms);
        (due > self.now).then_some(Obstacle::Until(due))
    }

    pub(super) fn is_held_back(&self, job: &Job) -> bool {
        let call = &self.calls[&job.call];
        call.submitters == 0 && !call.is_detached && !job.record.is_under_way()
    }

    /// A job waits only for one that is older or already under way, so no two wait for each other.
    fn job_ahead(&self, number: JobNumber, job: &Job) -> Option<(JobNumber, &Job)> {
        let is_ahead_in_chat = |other: &JobNumber| {
            let ahead = &self.jobs[other];
            match &ahead.record.state {
                _ if *other == number => false,
                State::Waiting if job.record.is_correcting() => false,
                State::Waiting if !ahead.record.is_correcting() => *other < number && !self.is_held_back(ahead),
                _ => true,
            }
        };
        let shares_chat = job.terms.is_follow_up || job.record.is_correcting();
        let in_chat = self.threads.get(&job.thread).filter(|_| shares_chat).into_iter().flatten().copied();
        let needed = job.needs.iter().copied().filter(|_| !job.record.is_correcting());
        let mut ahead = needed.filter(|needed| self.jobs.contains_key(needed)).chain(in_chat.filter(is_ahead_in_chat));
        ahead.next().map(|number| (number, &self.jobs[&number]))
    }

    pub(super) fn numbers_where(&self, holds: impl Fn(JobNumber, &Job) -> bool) -> Vec<JobNumber> {
        self.jobs.iter().filter(|(number, job)| holds(**number, job)).map(|(number, _)| *number).collect()
    }
}
