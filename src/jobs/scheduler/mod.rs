//! Decides for all jobs at once: who has a tab, who may send, and who owns an output.
//!
//! It never waits and starts nothing. It is told the time and what happened, steps each job's machine, writes the
//! journal, and gives effects only once what they rest on is durable.

mod advance;
mod callers;
mod limits;
mod messages;
mod obstacles;
mod outputs;
mod overview;
mod question;
mod research;
mod sites;
mod wording;

pub use callers::CallerId;
pub use limits::{Cooldown, Use};
pub use messages::*;
pub use outputs::Grant;
pub use sites::remembered_choices;

use super::identity::Origin;
use super::journal::{JobRow, Journal};
use super::machine::{Action, Event, Record, State, Terms, milliseconds};
use super::{Earlier, Output, Plan, Spec, unknown_id};
use crate::base::failure::{Code, Result, Scope, internal};
use crate::sites::models::Effort;
use crate::sites::{Glimpse, SiteId};
use callers::Caller;
use jiff::{SignedDuration, Timestamp};
use limits::Limits;
use sites::Standing;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub const MOST_TABS: usize = 3;

pub struct Scheduler {
    journal: Journal,
    surroundings: Box<dyn Surroundings>,
    now: Timestamp,
    /// The jobs that have not ended, of every call in `calls`.
    jobs: BTreeMap<JobNumber, Job>,
    /// The same jobs, by the first job of their chat.
    threads: BTreeMap<String, BTreeSet<JobNumber>>,
    /// The calls that have a caller, or a job that goes on without one.
    calls: BTreeMap<String, OpenCall>,
    callers: BTreeMap<CallerId, Caller>,
    last_caller: CallerId,
    /// When a look that was asked for failed, for jobs whose callers have yet to hear of it.
    unheard: BTreeMap<String, Timestamp>,
    limits: Limits,
    sites: BTreeMap<SiteId, Standing>,
    /// How many reasons there are to start and send nothing for now.
    pauses: usize,
    tabs_given: u64,
    changes: u64,
    /// When `advance` next has something to do, unless something happens first.
    due: Option<Timestamp>,
    effects: Vec<Effect>,
}

struct Job {
    id: String,
    call: String,
    thread: String,
    terms: Terms,
    record: Record,
    origin: Option<Origin>,
    /// The jobs whose answers or chat it needs.
    needs: Vec<JobNumber>,
    wants_images: bool,
    /// Of an answer that is not in the form that was asked for.
    unfit_code: Code,
    effort: Option<Effort>,
    forces_search: bool,
    /// What its tab last said that it is doing.
    step: String,
    /// What the model was doing during that step, when a caller last asked.
    glimpse: Option<Glimpse>,
    /// A notice on its page has made it wait once. The next page may show the same notice.
    has_heeded_notice: bool,
}

struct OpenCall {
    plan: Plan,
    numbers: Range<JobNumber>,
    submitters: usize,
    is_detached: bool,
    /// Each job that has ended keeps its place until then.
    pauses_until: Vec<Timestamp>,
    /// `tabs_given` when it last got one.
    served: u64,
}

impl Scheduler {
    /// Takes up what the last owner left. `throttle` is the cooldown for a limit that states no end.
    pub fn open(
        journal: Journal,
        surroundings: Box<dyn Surroundings>,
        throttle: SignedDuration,
        now: Timestamp,
    ) -> Result<Self> {
        let sites = SiteId::ALL.map(|site| Ok((site, Standing::load(&journal, site)?)));
        let mut scheduler = Self {
            limits: Limits::load(&journal, throttle)?,
            sites: sites.into_iter().collect::<Result<_>>()?,
            jobs: BTreeMap::new(),
            threads: BTreeMap::new(),
            calls: BTreeMap::new(),
            callers: BTreeMap::new(),
            last_caller: 0,
            unheard: BTreeMap::new(),
            pauses: 0,
            tabs_given: 0,
            changes: 0,
            due: Some(now),
            effects: Vec::new(),
            journal,
            surroundings,
            now,
        };
        for call in scheduler.journal.to_resume()? {
            scheduler.load(&call, |_| false)?;
        }
        scheduler.tell_all(|| Event::OwnerDied);
        scheduler.erase_temporary(None)?;
        Ok(scheduler)
    }

    /// Does one thing at the time `now`, with all that is due before it and all that follows from it.
    pub fn at<T>(&mut self, now: Timestamp, act: impl FnOnce(&mut Self) -> T) -> T {
        self.now = now;
        self.advance_if_due();
        let result = act(self);
        self.advance_if_due();
        result
    }

    /// Makes all that has happened durable, and gives what is to be done about it. After an error it is of no more use.
    pub fn commit(&mut self) -> Result<Vec<Effect>> {
        self.journal.commit().map(|()| std::mem::take(&mut self.effects))
    }

    pub fn due(&self) -> Option<Timestamp> {
        self.due
    }

    /// Goes up whenever a caller might find something new.
    pub fn changes(&self) -> u64 {
        self.changes
    }

    pub fn journal(&self) -> &Journal {
        &self.journal
    }

    pub fn index_some(&mut self) -> Result<bool> {
        self.journal.index_some()
    }

    #[cfg(test)]
    pub fn into_journal(self) -> Journal {
        self.journal
    }

    /// Starts nothing until `unpause`, and takes back the tabs of jobs that have sent nothing.
    pub fn pause(&mut self) {
        self.pauses += 1;
        self.hasten_put_back();
    }

    /// The person has had the browser, and may have signed in.
    pub fn unpause(&mut self) {
        self.pauses -= 1;
        SiteId::ALL.into_iter().for_each(|site| self.knock(site));
    }

    /// The owner ends in good order, and its tabs have gone. The next owner takes up the jobs.
    pub fn close(&mut self) {
        self.pauses += 1;
        self.tell_all(|| Event::OwnerStopped);
    }

    /// Forgets calls that nothing has touched for `retention`.
    pub fn prune(&mut self, retention: SignedDuration) -> Result<()> {
        let before = self.now.checked_sub(retention).unwrap_or(Timestamp::MIN);
        self.journal.prune(before, &self.calls.keys().collect::<Vec<_>>());
        self.erase_temporary(None)
    }

    /// Takes what a job's tab or its writer has to tell.
    pub fn report(&mut self, number: JobNumber, report: TabReport) {
        let Some(job) = self.jobs.get_mut(&number) else { return };
        let site = job.site();
        match report {
            TabReport::Step(step) => (job.step, job.glimpse) = (step, None),
            TabReport::Glimpse(glimpse) => job.glimpse = glimpse,
            TabReport::Admitted => self.note_admitted(site),
            TabReport::Noticed(notice) => self.take_notice(number, notice),
            TabReport::Written(written) => self.take_written(number, written),
            TabReport::Turn(mut event) => {
                self.learn_of_site(number, &mut event);
                self.apply(number, event);
            }
        }
    }

    fn tell_all(&mut self, event: impl Fn() -> Event) {
        for number in Vec::from_iter(self.jobs.keys().copied()) {
            self.apply(number, event());
        }
    }

    /// Steps one job, records it, and sets going what the step calls for.
    fn apply(&mut self, number: JobNumber, event: Event) {
        let Some(job) = self.jobs.get_mut(&number) else { return };
        let before = job.record.clone();
        let Ok(action) = job.record.step(&job.terms, event, self.now) else {
            debug_assert!(self.pauses > 0, "an unexpected event in {before:?}");
            return tracing::warn!("job {} ignored an event that it did not expect", job.id);
        };
        // A new owner makes the same of `Composed` and `Leaving` as of `Composing`.
        if job.record != before && !matches!(job.record.state, State::Composed | State::Leaving) {
            self.journal.set_record(&job.id, &job.record, self.now);
        }
        if before.state.has_tab() && !job.record.state.has_tab() {
            self.effects.push(Effect::Release(number));
        }
        self.stir();
        action.into_iter().for_each(|action| self.act(number, action));
        if self.jobs.get(&number).is_some_and(|job| job.record.state.has_ended()) {
            self.retire(number, &before);
        }
    }

    fn act(&mut self, number: JobNumber, action: Action) {
        let job = &self.jobs[&number];
        let effect = match action {
            Action::Ask => self.task(job, None).map(|task| Effect::Start(number, task)),
            Action::Look(ids) => self.task(job, Some(ids)).map(|task| Effect::Start(number, task)),
            Action::AskAgain => self.correction(job).map(|question| Effect::Order(number, Order::AskAgain(question))),
            Action::Press => Ok(Effect::Order(number, Order::Press)),
            Action::Interrupt => Ok(Effect::Order(number, Order::Interrupt)),
            Action::Write => return self.start_writing(number),
            Action::Keep(result) => return self.keep(number, result.map(|done| *done)),
        };
        match effect {
            Ok(effect) => {
                match &effect {
                    Effect::Start(_, task) if task.sent.is_none() => {
                        self.standing(task.site).started_at = Some(self.now)
                    }
                    Effect::Start(_, task) if task.is_run => self.space_looks(number),
                    _ => {}
                }
                self.effects.push(effect);
            }
            Err(failure) => self.apply(number, Event::Impossible(failure)),
        }
    }

    fn keep(&mut self, number: JobNumber, result: Result<super::Done>) {
        let job = &self.jobs[&number];
        let spec =
            self.journal.spec(&job.id).ok().flatten().filter(|_| !result.as_ref().is_ok_and(|done| done.is_question));
        let output = spec.map(|spec| spec.output).unwrap_or_default();
        let link = job.record.chat.as_ref().and_then(|chat| self.surroundings.chat_link(job.site(), chat));
        let outcome = wording::outcome(job, result, link, output);
        tracing::info!("job {} ended: {}", job.id, outcome.failure().map_or("answered".into(), |f| f.code.to_string()));
        self.journal.set_outcome(&outcome, self.now);
    }

    fn retire(&mut self, number: JobNumber, before: &Record) {
        let Some(job) = self.unload(number).filter(|_| !before.state.has_ended()) else { return };
        let call = self.calls.get_mut(&job.call).expect("the call of an open job");
        if call.plan.pause_ms > 0 && job.record.messages().next().is_some() {
            call.pauses_until.push(self.now + milliseconds(call.plan.pause_ms));
        }
        self.announce_run(&job);
        if job.record.turn.looks > 0 && matches!(job.record.state, State::Failed(_)) {
            self.unheard.insert(job.id, self.now);
        }
    }

    /// Brings a call into memory, with the jobs that have not ended and those failed ones that `is_wanted` picks.
    /// The caller must step each of those, which it is given.
    fn load(&mut self, call: &str, is_wanted: impl Fn(&JobRow) -> bool) -> Result<Vec<JobNumber>> {
        let is_open = self.calls.contains_key(call);
        let found = self.journal.call(call)?.ok_or_else(|| unknown_id(call))?;
        let (first, mut jobs) = (found.first_number, Vec::new());
        for row in self.journal.open_jobs(call)? {
            if if row.record.state.has_ended() { is_wanted(&row) } else { !is_open } {
                let spec = self.journal.spec(&row.id)?.ok_or_else(|| internal("A job has lost its prompt"))?;
                jobs.push((first + row.position as u64, Job::new(call, first, row, spec)));
            }
        }
        self.calls.entry(call.to_owned()).or_insert_with(|| OpenCall {
            numbers: first..first + found.plan.size as u64,
            plan: found.plan,
            submitters: 0,
            is_detached: found.is_detached,
            pauses_until: Vec::new(),
            served: 0,
        });
        let failed = jobs.iter().filter(|(_, job)| job.record.state.has_ended()).map(|(number, _)| *number).collect();
        for (number, job) in jobs {
            self.threads.entry(job.thread.clone()).or_default().insert(number);
            self.jobs.insert(number, job);
        }
        self.stir();
        Ok(failed)
    }

    fn unload(&mut self, number: JobNumber) -> Option<Job> {
        let job = self.jobs.remove(&number)?;
        if self.threads.get_mut(&job.thread).is_some_and(|thread| thread.remove(&number) && thread.is_empty()) {
            self.threads.remove(&job.thread);
        }
        Some(job)
    }

    fn jobs_of(&self, call: &OpenCall) -> impl Iterator<Item = (JobNumber, &Job)> + use<'_> {
        self.jobs.range(call.numbers.clone()).map(|(number, job)| (*number, job))
    }

    fn erase_temporary(&mut self, call: Option<&str>) -> Result<()> {
        let kept = self.journal.erase_temporary(call, self.now)?;
        self.effects.extend((!kept.is_empty()).then_some(Effect::Remove(kept)));
        Ok(())
    }

    /// Something has changed that may let a job go on.
    fn stir(&mut self) {
        self.due = Some(self.now);
    }
}

impl Job {
    fn new(call: &str, first_number: JobNumber, row: JobRow, spec: Spec) -> Self {
        let continued = if let Some(Earlier::Sibling(position)) = spec.continues { Some(position) } else { None };
        let needed = spec.quotes.iter().map(|quote| quote.position).chain(continued);
        Self {
            id: row.id,
            call: call.to_owned(),
            thread: row.thread,
            record: row.record,
            needs: needed.map(|position| first_number + position as u64).collect(),
            wants_images: matches!(spec.output, Output::Images { .. }),
            effort: spec.effort,
            forces_search: spec.search,
            unfit_code: if spec.output.workspace().is_some() { Code::InvalidPatch } else { Code::InvalidJson },
            step: String::new(),
            glimpse: None,
            has_heeded_notice: false,
            terms: Terms {
                model: spec.own_model(),
                is_temporary: spec.temporary,
                is_follow_up: spec.continues.is_some(),
                is_research: spec.research == Some(true),
                has_output_file: row.origin.is_some(),
                policy: spec.policy,
            },
            origin: row.origin,
        }
    }

    fn site(&self) -> SiteId {
        self.record.turn.model.site
    }

    fn uses(&self) -> Use {
        let ability = self.wants_images.then_some(Scope::Images).or(self.terms.is_research.then_some(Scope::Research));
        Use { model: self.record.turn.model.clone(), ability, extras: self.extras() }
    }

    /// The effort and the tool that its turn asks for, in words. The site then keeps them for the account.
    fn extras(&self) -> Option<String> {
        let effort = self.record.turn.model.in_picker(self.effort).1.map(|effort| format!("effort {effort}"));
        let extras = Vec::from_iter(effort.into_iter().chain(self.forces_search.then(|| "web search".into())));
        (!extras.is_empty()).then(|| extras.join(" with "))
    }
}
