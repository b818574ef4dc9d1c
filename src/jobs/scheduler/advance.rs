//! Moves every job as far as it can go now: to a tab, to its send, to its file, or to its refusal.

use super::obstacles::Obstacle;
use super::{Job, JobNumber, MOST_TABS, OpenCall, Scheduler};
use crate::base::failure::Failure;
use crate::jobs::machine::{Event, State};
use crate::sites::SiteId;
use jiff::{SignedDuration, Timestamp};

/// A job whose turn to send is further off than this gives its tab back.
const LONGEST_WAIT_IN_TAB: SignedDuration = SignedDuration::from_secs(5);

enum Move {
    Now(Event),
    NotBefore(Option<Timestamp>),
}

impl Scheduler {
    pub(super) fn advance_if_due(&mut self) {
        if self.due.is_none_or(|due| due > self.now) {
            return;
        }
        while self.due.is_some_and(|due| due <= self.now) {
            (self.due, self.changes) = (None, self.changes + 1);
            let mut next = 0;
            while let Some((&number, job)) = self.jobs.range(next..).next() {
                match self.next_move(number, job) {
                    Move::Now(Event::MaySend) => self.let_send(number),
                    Move::Now(event) => self.apply(number, event),
                    Move::NotBefore(time) => self.come_back_at(time),
                }
                next = number + 1;
            }
            if self.due.is_none_or(|due| due > self.now) {
                self.give_out_tab();
            }
            for site in SiteId::ALL {
                let time = self.tend_picker(site);
                self.come_back_at(time);
            }
        }
        self.put_away_idle_calls();
    }

    fn come_back_at(&mut self, time: Option<Timestamp>) {
        self.due = self.due.into_iter().chain(time).min();
    }

    /// All but the giving of a tab.
    fn next_move(&self, number: JobNumber, job: &Job) -> Move {
        let state = &job.record.state;
        match state {
            State::Answered if !self.is_being_written(job) => return Move::Now(Event::MayWrite),
            State::Waiting | State::InFlight { .. } | State::Composing | State::Composed => {}
            _ => return Move::NotBefore(None),
        }
        match (self.obstacle(number, job), state.has_tab()) {
            (None, _) if *state == State::Composed => Move::Now(Event::MaySend),
            (None, _) => Move::NotBefore(None),
            (Some(Obstacle::Until(time)), true) => {
                let is_near = time <= self.now + LONGEST_WAIT_IN_TAB || *state == State::Composing;
                let has_only_its_tab = job.terms.is_temporary && job.record.is_correcting();
                if is_near || has_only_its_tab { Move::NotBefore(Some(time)) } else { Move::Now(Event::MustWait) }
            }
            (Some(_), true) => Move::Now(Event::MustWait),
            (Some(Obstacle::Until(time)), false) => Move::NotBefore(Some(time)),
            (Some(Obstacle::Limit(cooldown)), false) => match cooldown.end(self.now, job.terms.policy.wait_for_reset) {
                Ok(end) => Move::NotBefore(Some(end)),
                Err(failure) => Move::Now(Event::Refused(failure)),
            },
            // Whoever left with an id finds the job waiting. Whoever waits for it is told.
            (Some(Obstacle::Person(_, next_try)), false) if self.calls[&job.call].is_detached => {
                Move::NotBefore(next_try)
            }
            (Some(Obstacle::Person(need, _)), false) => Move::Now(Event::Refused(need.clone())),
            (Some(Obstacle::Caller | Obstacle::Pause | Obstacle::OtherJob), false) => Move::NotBefore(None),
        }
    }

    fn let_send(&mut self, number: JobNumber) {
        if self.check_fits_today(number).is_err() {
            return self.apply(number, Event::MustWait);
        }
        self.standing(self.jobs[&number].site()).sent_at = Some(self.now);
        self.apply(number, Event::MaySend);
    }

    fn check_fits_today(&mut self, number: JobNumber) -> Result<(), Failure> {
        let job = &self.jobs[&number];
        self.check_daily_limit(job.site(), job.terms.policy.daily_limits.get(&job.site()).copied(), 1)
    }

    /// To the call that has the fewest, or else has gone longest without, so that a batch starves no other call.
    fn give_out_tab(&mut self) {
        let now = self.now;
        self.calls.values_mut().for_each(|call| call.pauses_until.retain(|until| *until > now));
        self.come_back_at(self.calls.values().flat_map(|call| &call.pauses_until).copied().min());
        if self.jobs.values().filter(|job| job.record.state.has_tab()).count() >= MOST_TABS {
            return;
        }
        let candidates =
            self.calls.values().filter_map(|call| Some((self.tabs_of(call), call.served, self.next_of(call)?)));
        let Some((.., number)) = candidates.min() else { return };
        if self.jobs[&number].record.state == State::Waiting
            && let Err(failure) = self.check_fits_today(number)
        {
            return self.apply(number, Event::Refused(failure));
        }
        self.tabs_given += 1;
        let job = self.jobs.get_mut(&number).expect("a job that was just found");
        (job.step, job.glimpse) = ("starting the browser".into(), None);
        self.calls.get_mut(&job.call).expect("the call of an open job").served = self.tabs_given;
        self.apply(number, Event::GotTab);
    }

    fn tabs_of(&self, call: &OpenCall) -> usize {
        self.jobs_of(call).filter(|(_, job)| job.record.state.has_tab()).count()
    }

    /// The job of a call that could use a tab now. What was sent comes first.
    pub(super) fn next_of(&self, call: &OpenCall) -> Option<JobNumber> {
        let is_busy =
            |job: &Job| job.record.state.has_tab() || matches!(job.record.state, State::Answered | State::Writing);
        if self.jobs_of(call).filter(|(_, job)| is_busy(job)).count() + call.pauses_until.len()
            >= call.plan.max_parallel.max(1)
        {
            return None;
        }
        let is_free = |(number, job): &(JobNumber, &Job)| self.obstacle(*number, job).is_none();
        let due = |(number, job): (JobNumber, &Job)| match &job.record.state {
            State::InFlight { look_at, .. } if is_free(&(number, job)) => Some((*look_at, number)),
            _ => None,
        };
        let unsent = || self.jobs_of(call).filter(|(_, job)| job.record.state == State::Waiting).find(is_free);
        self.jobs_of(call).filter_map(due).min().map(|(_, number)| number).or_else(|| Some(unsent()?.0))
    }

    /// A call that nobody waits for, and whose jobs cannot go on without a caller, rests in the journal.
    fn put_away_idle_calls(&mut self) {
        let is_idle = |(id, call): &(&String, &OpenCall)| {
            let is_at_rest = |job: &Job| job.record.state == State::Waiting && self.is_held_back(job);
            self.jobs_of(call).all(|(_, job)| is_at_rest(job))
                && self.callers.values().all(|caller| caller.call != **id)
        };
        for id in Vec::from_iter(self.calls.iter().filter(is_idle).map(|(id, _)| id.clone())) {
            let numbers = Vec::from_iter(self.jobs_of(&self.calls[&id]).map(|(number, _)| number));
            numbers.into_iter().for_each(|number| drop(self.unload(number)));
            self.calls.remove(&id);
        }
    }

    /// False when nothing will happen until a caller or the person acts.
    pub fn is_busy(&self) -> bool {
        self.has_picker_to_put_back() || self.jobs.iter().any(|(number, job)| !self.is_stalled(*number, job))
    }

    fn is_stalled(&self, number: JobNumber, job: &Job) -> bool {
        matches!(job.record.state, State::Waiting | State::InFlight { .. })
            && matches!(self.obstacle(number, job), Some(Obstacle::Caller | Obstacle::Person(..)))
    }

    /// True while closing the browser or ending the owner would lose something.
    pub fn is_delicate(&self) -> bool {
        let is_delicate = |job: &Job| match &job.record.state {
            State::Following(ids) => !crate::jobs::machine::can_reopen(&job.terms, ids),
            State::Pressing | State::Stopping(_) | State::Answered | State::Writing => true,
            state => state.is_before_press(),
        };
        self.has_picker_to_put_back() || self.jobs.values().any(is_delicate)
    }
}
