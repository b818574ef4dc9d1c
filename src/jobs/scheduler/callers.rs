//! Those who wait for a call. How its submitters leave decides what happens to the jobs that are not yet sent.

use super::obstacles::Obstacle;
use super::{Effect, Job, JobNumber, Order, Scheduler};
use crate::base::failure::{Result, internal};
use crate::jobs::machine::{Delivery, Event, State};
use crate::jobs::{Call, Opened, Role, Spec, Status, job_id, split_id, unknown_id};
use crate::sites::{Glimpse, SiteId};
use jiff::SignedDuration;
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

/// A caller that comes this soon after a failed look is told of it, and starts no other.
const STILL_NEWS_FOR: SignedDuration = SignedDuration::from_mins(5);

pub type CallerId = u64;

pub(super) struct Caller {
    pub call: String,
    pub role: Role,
    /// The output that it has been allowed to write.
    pub writes: Option<PathBuf>,
    /// The whole call, or one job of it.
    pub positions: Range<usize>,
    untold: BTreeSet<usize>,
}

impl Scheduler {
    /// Whether the only identical calls are ones that their submitters still wait for.
    pub fn has_only_awaited_twins(&self, fingerprint: &str) -> bool {
        let twins = self.journal.open_twins(fingerprint, self.now).unwrap_or_default();
        !twins.is_empty() && twins.iter().all(|twin| self.is_awaited(twin))
    }

    fn is_awaited(&self, call: &str) -> bool {
        self.calls.get(call).is_some_and(|call| call.submitters > 0)
    }

    /// Records a call, or joins the identical one that nobody has collected. Safe to repeat with the id that it gave.
    pub fn submit(&mut self, call: &Call, fingerprint: &str) -> Result<(CallerId, Opened)> {
        let twins = self.journal.open_twins(fingerprint, self.now)?;
        let id = match (
            self.journal.call(&call.id)?,
            twins.into_iter().find(|twin| !self.is_awaited(twin) && self.has_same_files(twin, call)),
        ) {
            (Some(_), _) => {
                self.load(&call.id, |_| false)?;
                // A repeat may have collected it while this caller was reconnecting.
                self.journal.set_delivered(&call.id, false);
                call.id.clone()
            }
            (None, Some(twin)) => self.join(&twin, call).map(|()| twin)?,
            (None, None) => self.add(call, fingerprint).map(|()| call.id.clone())?,
        };
        for spec in call.jobs.iter().flatten() {
            spec.policy.fallback.iter().map(|model| model.site).chain([spec.site]).for_each(|site| self.knock(site));
        }
        self.calls.get_mut(&id).expect("a call that was just loaded").submitters += 1;
        Ok(self.attend(id, Role::Submitter, 0..call.jobs.len(), false))
    }

    /// For a call that changes files: whether they differ from its twin's by nothing but that twin's change.
    fn has_same_files(&self, twin: &str, call: &Call) -> bool {
        let Some(now) = call.jobs.iter().flatten().find_map(|spec| spec.output.workspace()) else { return true };
        let (spec, outcome) = (self.journal.spec(twin).ok().flatten(), self.journal.outcome(twin).ok().flatten());
        let edit = outcome.and_then(|outcome| outcome.result.ok()?.edit);
        spec.is_some_and(|spec| spec.output.workspace().is_some_and(|then| now.goes_on_from(then, edit.as_ref())))
    }

    fn add(&mut self, call: &Call, fingerprint: &str) -> Result<()> {
        call.refusal_if_new.clone().map_or(Ok(()), Err)?;
        let existing = self.existing_outputs(call)?;
        self.check_call_fits(call, |position| existing.iter().any(|(skipped, _)| *skipped == position))?;
        self.journal.add(call, fingerprint, self.now);
        self.claim_outputs(&call.id, &call.plan);
        self.load(&call.id, |_| false)?;
        self.skip(&call.id, existing);
        Ok(())
    }

    /// Refuses a whole call that would pass a daily limit, counting what is already queued.
    fn check_call_fits(&mut self, call: &Call, is_skipped: impl Fn(usize) -> bool) -> Result<()> {
        for site in SiteId::ALL {
            let to_send = call.jobs.iter().enumerate().filter(|(position, _)| !is_skipped(*position));
            let specs: Vec<_> = to_send.flat_map(|(_, job)| job).filter(|spec| spec.site == site).collect();
            let limit = specs.first().and_then(|spec| spec.policy.daily_limits.get(&site)).copied();
            let is_queued =
                |job: &&Job| job.site() == site && !job.record.state.may_have_sent() && !self.is_held_back(job);
            self.check_daily_limit(site, limit, self.jobs.values().filter(is_queued).count() + specs.len())?;
        }
        Ok(())
    }

    /// The repeat is now the newest call for its outputs, and its policy holds.
    fn join(&mut self, twin: &str, repeat: &Call) -> Result<()> {
        let existing = self.existing_outputs(repeat)?;
        let failed =
            self.load(twin, |row| !matches!(row.record.state, State::Failed(Delivery::Spent | Delivery::Unknown)))?;
        self.journal.rejoin(twin, &repeat.plan, self.now);
        self.claim_outputs(twin, &repeat.plan);
        let call = self.calls.get_mut(twin).expect("a call that was just loaded");
        (call.plan, call.is_detached) = (repeat.plan.clone(), false);
        for (number, spec) in call.numbers.clone().zip(&repeat.jobs) {
            spec.iter().for_each(|spec| self.take_policy(number, spec));
        }
        failed.into_iter().for_each(|number| self.take_up(number, Event::Repeated));
        self.skip(twin, existing);
        // The twin has its own copies of the uploads.
        let copies = repeat.jobs.iter().flatten().flat_map(|spec| &spec.uploads).cloned();
        self.effects.extend(Some(Vec::from_iter(copies)).filter(|copies| !copies.is_empty()).map(Effect::Remove));
        Ok(())
    }

    fn take_policy(&mut self, number: JobNumber, repeat: &Spec) {
        let Some(job) = self.jobs.get_mut(&number).filter(|job| job.terms.policy != repeat.policy) else { return };
        job.terms.policy = repeat.policy.clone();
        if let Ok(Some(spec)) = self.journal.spec(&job.id) {
            self.journal.set_spec(&job.id, &Spec { policy: repeat.policy.clone(), ..spec });
        }
        if job.record.state.has_tab() {
            self.effects
                .push(Effect::Order(number, Order::SetTimeout(Duration::from_millis(repeat.policy.timeout_ms))));
        }
    }

    /// Steps a job that had ended. Whoever was told of that end has yet to hear the next.
    fn take_up(&mut self, number: JobNumber, event: Event) {
        let call = self.jobs[&number].call.clone();
        let position = (number - self.calls[&call].numbers.start) as usize;
        for caller in
            self.callers.values_mut().filter(|caller| caller.call == call && caller.positions.contains(&position))
        {
            caller.untold.insert(position);
        }
        self.journal.set_delivered(&call, false);
        self.apply(number, event);
    }

    /// Follows a call, or one job of it. With `collects`, an answer that could not be seen is looked for again.
    pub fn watch(&mut self, id: &str, collects: bool) -> Result<(CallerId, Opened)> {
        let (call, positions) = self.find(id)?;
        self.unheard.retain(|_, at| self.now < *at + STILL_NEWS_FOR);
        let unheard = self.unheard.clone();
        let failed = self.load(&call, |row| {
            let may_be_there = matches!(row.record.state, State::Failed(Delivery::Pending(_) | Delivery::Doubtful(_)));
            collects && may_be_there && positions.contains(&row.position) && !unheard.contains_key(&row.id)
        })?;
        let mut looks_again = !failed.is_empty();
        failed.into_iter().for_each(|number| self.take_up(number, Event::Checked));
        for site in SiteId::ALL {
            let can_be_tried = self.sites[&site].need.as_ref().is_some_and(|need| need.try_at.is_some());
            if collects && can_be_tried && self.jobs_of(&self.calls[&call]).any(|(_, job)| job.site() == site) {
                self.knock(site);
                looks_again = true;
            }
        }
        Ok(self.attend(call, Role::Watcher, positions, looks_again))
    }

    fn find(&self, id: &str) -> Result<(String, Range<usize>)> {
        let (call, position) = split_id(id);
        let size = self.journal.call(call)?.ok_or_else(|| unknown_id(id))?.plan.size;
        match position {
            None => Ok((call.to_owned(), 0..size)),
            Some(position) if position < size => Ok((call.to_owned(), position..position + 1)),
            Some(_) => Err(unknown_id(id)),
        }
    }

    fn attend(&mut self, call: String, role: Role, positions: Range<usize>, looks_again: bool) -> (CallerId, Opened) {
        let opened =
            Opened { plan: self.calls[&call].plan.clone(), call: call.clone(), count: positions.len(), looks_again };
        self.last_caller += 1;
        self.callers.insert(
            self.last_caller,
            Caller { call, role, writes: None, untold: positions.clone().collect(), positions },
        );
        self.stir();
        (self.last_caller, opened)
    }

    pub(super) fn caller(&self, caller: CallerId) -> Result<&Caller> {
        self.callers.get(&caller).ok_or_else(|| internal("No call is open on this connection"))
    }

    /// Gives each outcome once.
    pub fn status(&mut self, id: CallerId) -> Result<Status> {
        let (caller, mut status) = (self.caller(id)?, Status::default());
        let call = &self.calls[&caller.call];
        for &position in &caller.untold {
            let number = call.numbers.start + position as u64;
            let Some(job) = self.jobs.get(&number) else {
                let job = job_id(&caller.call, call.plan.size, position);
                status.ended.push((position, self.journal.outcome(&job)?.ok_or_else(|| unknown_id(&job))?));
                continue;
            };
            status.need = status.need.or_else(|| self.need_of(job.site()));
            match self.step_of(job).ok_or_else(|| self.obstacle(number, job)) {
                Ok(step) => status.steps.push(step),
                Err(Some(Obstacle::Caller)) => status.held += 1,
                Err(Some(Obstacle::Person(need, _))) => {
                    (status.blocked, status.need) = (status.blocked + 1, Some(need.clone()))
                }
                Err(Some(Obstacle::Limit(cooldown))) => status.steps.push(format!(
                    "waiting until {:.0} for {}'s limit on {}. {}",
                    cooldown.until.unwrap_or(self.now),
                    cooldown.site.title(),
                    cooldown.covered(),
                    cooldown.reason
                )),
                Err(_) => status.queued += 1,
            }
        }
        if status.queued > 0 && self.next_of(call).is_some() {
            let is_ahead = |other: &&super::OpenCall| {
                (other.served, other.numbers.start) < (call.served, call.numbers.start) && self.next_of(other).is_some()
            };
            status.place = Some(1 + self.calls.values().filter(is_ahead).count());
        }
        for (position, outcome) in &status.ended {
            self.callers.get_mut(&id).map(|caller| caller.untold.remove(position));
            self.unheard.remove(&outcome.id);
        }
        Ok(status)
    }

    /// The last glimpse of each of the caller's jobs that has a tab. Asking has those tabs take the next.
    pub fn glimpses(&mut self, id: CallerId) -> Result<Vec<(SiteId, Glimpse)>> {
        let (caller, mut glimpses) = (self.caller(id)?, Vec::new());
        let first = self.calls[&caller.call].numbers.start;
        let followed = self.jobs.range(first + caller.positions.start as u64..first + caller.positions.end as u64);
        for (number, job) in followed.filter(|(_, job)| job.record.state.has_tab()) {
            self.effects.push(Effect::Order(*number, Order::Glimpse));
            glimpses.extend(job.glimpse.clone().map(|glimpse| (job.site(), glimpse)));
        }
        Ok(glimpses)
    }

    /// What a job is doing, unless it waits.
    pub(super) fn step_of(&self, job: &Job) -> Option<String> {
        match &job.record.state {
            State::Answered | State::Writing => Some("writing its files".into()),
            State::InFlight { .. } if self.sites[&job.site()].need.is_some() => None,
            state => {
                let progress = job.record.run.as_ref().map(|run| run.progress_in_words().to_owned());
                progress.or_else(|| state.has_tab().then(|| job.step.clone()))
            }
        }
    }

    pub fn running_calls(&self) -> Vec<String> {
        self.calls.keys().filter(|call| self.is_running(call)).cloned().collect()
    }

    pub fn is_running(&self, call: &str) -> bool {
        self.calls.get(call).is_some_and(|call| self.jobs_of(call).any(|(_, job)| !self.is_held_back(job)))
    }

    /// The caller has the id and will come back, so the jobs run on.
    pub fn detach(&mut self, id: CallerId) {
        let Some(caller) = self.callers.get_mut(&id).filter(|caller| caller.role == Role::Submitter) else { return };
        let call = self.calls.get_mut(&caller.call).expect("the call of a caller");
        (caller.role, call.is_detached, call.submitters) = (Role::Watcher, true, call.submitters - 1);
        self.journal.detach(&caller.call, self.now);
        self.stir();
    }

    /// The whole result has reached the caller.
    pub fn delivered(&mut self, id: CallerId) {
        let is_whole =
            |caller: &&Caller| caller.untold.is_empty() && caller.positions.len() == self.calls[&caller.call].plan.size;
        if let Some(caller) = self.callers.get(&id).filter(is_whole) {
            self.journal.set_delivered(&caller.call, true);
        }
    }

    pub fn leave(&mut self, id: CallerId) {
        let Some(caller) = self.callers.remove(&id) else { return };
        self.calls.get_mut(&caller.call).expect("the call of a caller").submitters -=
            usize::from(caller.role == Role::Submitter);
        if self.callers.values().all(|other| other.call != caller.call)
            && let Err(failure) = self.erase_temporary(Some(&caller.call))
        {
            tracing::error!("call {} was not erased: {failure}", caller.call);
        }
        self.stir();
    }

    /// Drops what waits, presses Stop on what runs, and gives up what is still to be collected. Gives how many that were.
    pub fn cancel(&mut self, id: &str) -> Result<usize> {
        let (call, positions) = self.find(id)?;
        let failed = self.load(&call, |row| row.record.state.is_collectable() && positions.contains(&row.position))?;
        let first = self.calls[&call].numbers.start;
        let open = self.numbers_where(|number, job| {
            let has_answer = matches!(job.record.state, State::Answered | State::Writing);
            job.call == call && positions.contains(&((number - first) as usize)) && !has_answer
        });
        for number in &open {
            if failed.contains(number) {
                self.take_up(*number, Event::Cancelled)
            } else {
                self.apply(*number, Event::Cancelled)
            }
        }
        Ok(open.len())
    }
}
