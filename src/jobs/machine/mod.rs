//! What a job may do next. It does no I/O, and it is the only place that allows a send.

mod record;
#[cfg(test)]
mod tests;

pub use record::*;

use super::{Done, Policy};
use crate::base::failure::{Code, Failure, Result};
use crate::sites::TurnIds;
use crate::sites::models::Model;
use crate::turn::Fate;
use jiff::{SignedDuration, Timestamp};
use std::path::PathBuf;

const MOST_SETBACKS: u32 = 6;
/// A machine that has just woken has no network yet.
const BETWEEN_LOOKS: SignedDuration = SignedDuration::from_secs(10);
/// For a death while the owner did nothing for the job but judge or write its answer.
const MOST_OWN_DEATHS: u32 = 2;
/// For a death at any other moment, which may as well be a kill from outside.
const MOST_DEATHS: u32 = 6;

/// After one of these, the next look at a run of research may well succeed.
const MAY_PASS: [Code; 5] = [Code::BrowserLost, Code::NoNetwork, Code::SiteError, Code::RateLimited, Code::TimedOut];

/// What the machine must know of a job's spec.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    pub model: Model,
    pub is_temporary: bool,
    pub is_follow_up: bool,
    pub is_research: bool,
    pub has_output_file: bool,
    pub policy: Policy,
}

#[derive(Debug)]
pub enum Event {
    GotTab,
    MaySend,
    /// Something came up while it had a tab and had sent nothing.
    MustWait,
    /// It cannot be given a tab.
    Refused(Failure),
    /// What it would say in its tab cannot be put together.
    Impossible(Failure),
    AlreadyThere(Box<Done>, Vec<PathBuf>),
    MayWrite,
    Written(Result<Vec<PathBuf>>),

    /// The identical call came.
    Repeated,
    /// A caller asked for it by its id.
    Checked,
    Cancelled,

    Composed,
    Sent(TurnIds),
    /// The press had no effect, or its request was dropped while it was held.
    NothingLeft,
    Found,
    /// The site is at work on a report, and has come this far. That needs no tab.
    Researching(String),
    Answered(Box<Done>),
    /// The answer does not fit the schema.
    Unfit(Failure),
    Failed(Failure, Fate),

    OwnerStopped,
    OwnerDied,
}

#[derive(Debug)]
pub enum Action {
    Ask,
    /// In the tab that the job has.
    AskAgain,
    Press,
    Look(TurnIds),
    /// Its tab is to stop what it does, press Stop on an answer, and report.
    Interrupt,
    Keep(Result<Box<Done>>),
    Write,
}

/// An event that the job's state does not expect. It has changed nothing.
#[derive(Debug)]
pub struct Unexpected;

type Next = (State, Option<Action>);

impl Record {
    pub fn step(&mut self, terms: &Terms, event: Event, now: Timestamp) -> Result<Option<Action>, Unexpected> {
        use {Delivery::*, State::*};
        let (state, action) = match (self.state.clone(), event) {
            (Waiting, Event::GotTab) => (Composing, Some(Action::Ask)),
            (Waiting, Event::AlreadyThere(done, files)) => (Skipped(files), Some(Action::Keep(Ok(done)))),
            (Waiting, Event::Refused(failure)) => self.fall_back(terms, failure, NotSent),
            (Composing, Event::Impossible(failure)) => failed(failure, NotSent),
            (Composing, Event::Composed) => (Composed, None),
            (Composing | Composed, Event::MustWait) => (Leaving, Some(Action::Interrupt)),
            (Composed, Event::MaySend) => (Pressing, Some(Action::Press)),
            (Composing | Composed, Event::Failed(failure, _)) => self.after_unsent(terms, failure),
            (Leaving, Event::Composed) => (Leaving, None),
            (Leaving, Event::Failed(..)) => (Waiting, None),

            (Pressing | Following(_), Event::Sent(ids)) => (Following(self.learn(terms, ids)), None),
            (Pressing | Following(_), Event::NothingLeft) => {
                self.forget_chat();
                (Composing, None)
            }
            (Pressing, Event::Failed(failure, fate)) => self.after_sent(terms, failure, fate, None, now),
            (Following(ids) | Looking(ids) | Judging(ids), Event::Failed(failure, fate)) => {
                self.after_sent(terms, failure, fate, Some(ids), now)
            }

            (InFlight { ids, .. }, Event::GotTab) => (Looking(ids.clone()), Some(Action::Look(ids))),
            (InFlight { ids, .. }, Event::Refused(failure)) | (Looking(ids), Event::Impossible(failure)) => {
                failed(failure, Pending(ids))
            }
            (Looking(_), Event::Sent(ids)) => (Looking(ids), None),
            (Looking(ids), Event::Found) => (Judging(ids), None),
            (Following(ids) | Looking(ids), Event::Researching(progress)) if can_reopen(terms, &ids) => {
                self.await_report(terms, ids, Some(progress), now)
            }
            (Pressing | Following(_), Event::Researching(_)) => {
                let cause =
                    "The site began research in a chat that cannot be reopened, so its report cannot be fetched.";
                failed(Code::Incomplete.because(cause), Spent)
            }

            // An answer that has come is kept, though a cancellation crossed it.
            (Pressing | Following(_) | Judging(_) | Stopping(Dropped), Event::Answered(done)) => {
                let has_files = (terms.has_output_file && !done.is_question)
                    || !done.files.is_empty()
                    || !done.images.is_empty()
                    || done.edit.is_some();
                (if has_files { Answered } else { Saved(Vec::new()) }, Some(Action::Keep(Ok(done))))
            }
            (Pressing | Following(_) | Judging(_), Event::Unfit(failure)) if self.is_correcting() => {
                failed(failure.and("One correction was asked for, and did not help."), Spent)
            }
            (Pressing | Following(_) | Judging(_), Event::Unfit(failure)) => {
                let words = Words::Correction(failure.message);
                self.begin(self.turn.model.clone(), words, Cause::UnfitAnswer, failure.code, true);
                (Composing, Some(Action::AskAgain))
            }
            (Answered, Event::MayWrite) => (Writing, Some(Action::Write)),
            (Answered | Writing | Saved(_) | Unwritten(_), Event::Written(written)) => {
                (written.map_or_else(Unwritten, Saved), None)
            }

            (Failed(Pending(ids) | Doubtful(ids)), Event::Repeated | Event::Checked) => {
                (self.turn.looks, self.setbacks, self.deaths) = (self.turn.looks + 1, 0, self.deaths.min(1));
                self.run.iter_mut().for_each(|run| run.since = now);
                (InFlight { ids, look_at: now }, None)
            }
            (Failed(delivery @ (NotSent | Dropped)), Event::Repeated) => {
                // A correction that never left is all that is missing.
                let (model, words) = match delivery == NotSent && self.is_correcting() && !terms.is_temporary {
                    true => (self.turn.model.clone(), self.turn.words.clone()),
                    false => (terms.model.clone(), Words::Prompt),
                };
                self.begin(model, words, Cause::Call, Code::Cancelled, delivery == Dropped);
                (self.setbacks, self.deaths) = (0, self.deaths.min(1));
                (Waiting, None)
            }
            (same, Event::Repeated | Event::Checked) => (same, None),

            (Waiting, Event::Cancelled) => failed(cancelled(), NotSent),
            (Composing | Composed | Leaving, Event::Cancelled) => (Stopping(NotSent), Some(Action::Interrupt)),
            (Pressing | Following(_) | Looking(_) | Judging(_), Event::Cancelled) => {
                (Stopping(Dropped), Some(Action::Interrupt))
            }
            (Stopping(delivery), Event::Researching(_)) => failed(cancelled(), delivery),
            (InFlight { .. } | Failed(Pending(_)), Event::Cancelled) => failed(cancelled(), Dropped),
            (same, Event::Cancelled) => (same, None),
            (same @ Stopping(_), Event::Composed | Event::Found) => (same, None),
            (same @ Stopping(_), Event::Sent(ids)) => {
                self.learn(terms, ids);
                (same, None)
            }
            (Stopping(_), Event::NothingLeft) => (Stopping(NotSent), None),
            (Stopping(delivery), Event::Failed(failure, _) | Event::Unfit(failure)) => {
                failed(if failure.code == Code::Cancelled { failure } else { cancelled() }, delivery)
            }

            (state, Event::OwnerDied) if state.has_tab() || state == Writing => self.after_death(terms, state, now),
            (state, Event::OwnerStopped | Event::OwnerDied) => self.without_owner(terms, state, now),
            _ => return Err(Unexpected),
        };
        self.state = state;
        Ok(action)
    }

    fn after_unsent(&mut self, terms: &Terms, failure: Failure) -> Next {
        if failure.needs_person() || (failure.code == Code::BrowserLost && self.take_setback()) {
            return (State::Waiting, None);
        }
        self.retry(terms, failure, Delivery::NotSent)
    }

    fn after_sent(
        &mut self,
        terms: &Terms,
        failure: Failure,
        fate: Fate,
        ids: Option<TurnIds>,
        now: Timestamp,
    ) -> Next {
        let is_look = matches!(self.state, State::Looking(_));
        // A caller who asks for an answer does not ask for a send, and waits to hear how the look went.
        let is_unasked = self.turn.looks == 0;
        let delivery = if ids.is_some() { Delivery::Spent } else { Delivery::Unknown };
        match (fate, ids.filter(|ids| can_reopen(terms, ids)), failure.code) {
            (Fate::TurnedAway, ..) if !is_look => {
                self.forget_chat();
                self.after_unsent(terms, failure)
            }
            (Fate::Failed, ..) if is_unasked => self.retry(terms, failure, Delivery::Spent),
            (Fate::Failed, ..) => failed(failure, Delivery::Spent),
            (_, None, Code::BrowserLost) => unconfirmed(terms, delivery),
            (_, None, _) => failed(failure, delivery),
            (Fate::Unseen, Some(ids), _) if failure.needs_person() => (State::InFlight { ids, look_at: now }, None),
            (Fate::Unseen, Some(ids), code) if self.is_run(terms) && MAY_PASS.contains(&code) => {
                self.await_report(terms, ids, None, now)
            }
            (Fate::Unseen, Some(ids), Code::BrowserLost) if self.take_setback() => {
                (State::InFlight { ids, look_at: now }, None)
            }
            (Fate::Unseen, Some(ids), Code::NoNetwork | Code::SiteError | Code::RateLimited)
                if is_look && is_unasked && self.take_setback() =>
            {
                (State::InFlight { ids, look_at: now + BETWEEN_LOOKS }, None)
            }
            (Fate::Unseen | Fate::TurnedAway, Some(ids), _) => failed(failure, Delivery::Pending(ids)),
            (Fate::Unfinished, Some(ids), _) if is_unasked => failed(failure, Delivery::Pending(ids)),
            // A page can name its chat before the prompt has left.
            (Fate::Absent, Some(ids), Code::ChatGone) if !terms.is_follow_up && !self.has_seen_run() => {
                let cause = "The turn was interrupted, and the site has no such chat. It was not sent again.";
                failed(Code::Unconfirmed.because(cause), Delivery::Doubtful(ids))
            }
            (Fate::Unfinished | Fate::Absent, Some(ids), _) => failed(failure, Delivery::Doubtful(ids)),
        }
    }

    pub fn is_run(&self, terms: &Terms) -> bool {
        self.run.is_some() || terms.is_research
    }

    fn has_seen_run(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.progress.is_some())
    }

    /// `progress` is `None` after a look that saw nothing.
    fn await_report(&mut self, terms: &Terms, ids: TurnIds, progress: Option<String>, now: Timestamp) -> Next {
        let gap = milliseconds(terms.policy.research_look_ms) / if self.run.is_some() { 1 } else { 4 };
        let run = self.run.get_or_insert(Run { since: now, progress: None });
        run.progress = progress.or(run.progress.take());
        let deadline = run.since + milliseconds(terms.policy.research_timeout_ms);
        if now < deadline {
            return (State::InFlight { ids, look_at: deadline.min(now + gap) }, None);
        }
        let seconds = terms.policy.research_timeout_ms as f64 / 1e3;
        let cause = format!("No report came within {seconds} s. It was last seen {}.", run.progress_in_words());
        failed(Code::TimedOut.because(cause), Delivery::Pending(ids))
    }

    /// Only for a turn that never left, or that the site itself said has failed.
    fn retry(&mut self, terms: &Terms, failure: Failure, delivery: Delivery) -> Next {
        let was_sent = delivery != Delivery::NotSent;
        // A chat that goes on would show the message twice, and runs of research are scarce.
        let is_clean = !was_sent || !(terms.is_follow_up || self.is_correcting() || self.is_run(terms));
        let is_first = self.changes().all(|(_, next)| next.cause != Cause::Retry);
        let may_pass = match failure.code {
            Code::SiteError => true,
            Code::RateLimited => terms.policy.wait_for_reset,
            _ => false,
        };
        if !(is_clean && is_first && may_pass) {
            return self.fall_back(terms, failure, delivery);
        }
        self.begin(self.turn.model.clone(), self.turn.words.clone(), Cause::Retry, failure.code, was_sent);
        (State::Waiting, None)
    }

    fn fall_back(&mut self, terms: &Terms, failure: Failure, delivery: Delivery) -> Next {
        let was_tried =
            |model: &Model| *model == self.turn.model || self.changes().any(|(past, _)| past.turn.model == *model);
        let next = terms.policy.fallback.iter().find(|model| !was_tried(model));
        let Some(next) = next.filter(|_| matches!(failure.code, Code::RateLimited | Code::ModelUnavailable)) else {
            return failed(failure, delivery);
        };
        // Another model of the same site can make the correction in the same chat.
        let is_same_chat = next.site == self.turn.model.site && !terms.is_temporary;
        let words = if is_same_chat { self.turn.words.clone() } else { Words::Prompt };
        self.begin(next.clone(), words, Cause::Fallback, failure.code, delivery != Delivery::NotSent);
        (State::Waiting, None)
    }

    fn after_death(&mut self, terms: &Terms, state: State, now: Timestamp) -> Next {
        self.deaths += 1;
        let most = if matches!(state, State::Judging(_) | State::Writing) { MOST_OWN_DEATHS } else { MOST_DEATHS };
        let set_aside = Code::Internal.because(format!(
            "The background process of gpt-tools died {} times while it worked on this job, so the job is set aside. See debug/owner.log in the gpt-tools home folder.",
            self.deaths
        ));
        match self.without_owner(terms, state, now) {
            next if self.deaths < most => next,
            (State::Waiting, _) => failed(set_aside, Delivery::NotSent),
            (State::InFlight { ids, .. }, _) => failed(set_aside, Delivery::Pending(ids)),
            (State::Answered, _) => (State::Unwritten(set_aside), None),
            ended => ended,
        }
    }

    fn without_owner(&self, terms: &Terms, state: State, now: Timestamp) -> Next {
        match state {
            State::Composing | State::Composed | State::Leaving => (State::Waiting, None),
            State::Pressing => unconfirmed(terms, Delivery::Unknown),
            State::Following(ids) | State::Looking(ids) | State::Judging(ids) => match can_reopen(terms, &ids) {
                true => (State::InFlight { ids, look_at: now }, None),
                false => unconfirmed(terms, Delivery::Spent),
            },
            State::Stopping(delivery) => failed(cancelled(), delivery),
            State::Writing => (State::Answered, None),
            same => (same, None),
        }
    }

    fn begin(&mut self, model: Model, words: Words, cause: Cause, ended_as: Code, was_sent: bool) {
        let turn = std::mem::replace(&mut self.turn, JobTurn { model, words, cause, looks: 0 });
        self.earlier.push(PastTurn { turn, ended_as, was_sent });
        self.run = None;
        self.forget_chat();
    }

    fn learn(&mut self, terms: &Terms, ids: TurnIds) -> TurnIds {
        self.chat = ids.chat.clone().or(self.chat.take()).filter(|_| !terms.is_temporary);
        ids
    }

    /// A correction still belongs to the chat of its prompt.
    fn forget_chat(&mut self) {
        self.chat = self.chat.take().filter(|_| self.is_correcting());
    }

    fn take_setback(&mut self) -> bool {
        self.setbacks += 1;
        self.setbacks <= MOST_SETBACKS
    }
}

pub fn can_reopen(terms: &Terms, ids: &TurnIds) -> bool {
    !terms.is_temporary && ids.chat.is_some()
}

pub fn milliseconds(count: u64) -> SignedDuration {
    // A year, which no time that we add it to can overflow with.
    SignedDuration::from_millis(count.min(365 * 86_400_000) as i64)
}

pub fn cancelled() -> Failure {
    Code::Cancelled.because("The job was cancelled.")
}

fn failed(failure: Failure, delivery: Delivery) -> Next {
    (State::Failed(delivery), Some(Action::Keep(Err(failure))))
}

fn unconfirmed(terms: &Terms, delivery: Delivery) -> Next {
    let moment = match delivery {
        Delivery::Unknown => "just as Send was pressed",
        _ if terms.is_temporary => "and a temporary chat cannot be reopened",
        _ => "before the site had named the chat",
    };
    failed(
        Code::Unconfirmed.because(format!("The browser or gpt-tools ended {moment}. Nothing was sent again.")),
        delivery,
    )
}
