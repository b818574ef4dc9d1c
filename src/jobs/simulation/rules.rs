//! The five rules of docs/how-jobs-work.md, judged by what the sites, the disk and the callers saw, never by a job's record.

use super::site::{Message, Reply};
use super::tabs::Stage;
use super::world::World;
use crate::base::failure::Code;
use crate::jobs::output::Written;
use crate::jobs::scheduler::Task;
use crate::jobs::{Call, Outcome, Output, Role, job_id, split_id};
use crate::sites::SiteId;
use jiff::{SignedDuration, Timestamp};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

/// Three tabs may each be due to send within five seconds.
const LONGEST_IDLE_TAB: SignedDuration = SignedDuration::from_secs(16);

#[derive(Default)]
pub struct Ledger {
    pub calls_made: usize,
    pub message_ids: BTreeMap<String, usize>,
    /// Jobs whose answer the owner has taken.
    pub taken: BTreeSet<String>,
    pub warned: BTreeSet<SiteId>,
    /// Jobs whose present turn the owner has looked at as research.
    runs: BTreeSet<String>,
    /// When this owner last looked at a run on each site.
    pub looked_at: BTreeMap<SiteId, Timestamp>,
    /// For each file, the place in `namings` that its content was written for.
    pub holders: BTreeMap<PathBuf, usize>,
    pub meddled: BTreeSet<PathBuf>,
    /// The call of each submission, in order.
    namings: Vec<String>,
    /// Until when each call owes its caller something.
    owed_until: BTreeMap<String, Timestamp>,
    cancelled: BTreeSet<String>,
    /// For each call, the messages before this one were given up by a caller who then asked again.
    given_up_before: BTreeMap<String, usize>,
}

impl World {
    /// Rule 1, for a job.
    pub fn check_send(&mut self, new: &Message) {
        let was_run = self.ledger.runs.remove(&new.job);
        let given_up = self.ledger.given_up_before.get(split_id(&new.job).0).copied().unwrap_or(0);
        let own = Vec::from_iter(self.messages[given_up..].iter().filter(|message| message.job == new.job));
        let last_in_chat = self.messages.iter().rfind(|message| message.chat == new.chat);
        assert!(last_in_chat.is_none_or(|last| last.site == new.site), "a chat was continued on another site");
        let kind = match (own.last(), new.is_correction()) {
            (None, false) => return,
            (_, true) => {
                let answered =
                    self.messages.iter().rfind(|message| message.chat == new.chat && message.reply != Reply::Cap);
                assert!(answered.is_some_and(|last| last.job == new.job), "Rule 2: a correction of another's answer");
                assert!(
                    answered.is_some_and(|last| last.reply == Reply::Unfit && !last.is_correction()),
                    "Rule 1: a second correction"
                );
                "correction"
            }
            (Some(last), false) if last.reply == Reply::Error => {
                assert!(!was_run, "Rule 1: a run of research was retried");
                assert!(
                    own.iter().filter(|message| message.reply == Reply::Error).count() <= self.submissions(&new.job),
                    "Rule 1: retried twice"
                );
                "retry"
            }
            (Some(last), false) if last.reply == Reply::Cap => "fallback",
            (Some(last), false) => {
                // Only a correction that could not be sent lets an answered prompt be asked again, and then in another chat.
                assert!(
                    last.reply == Reply::Unfit && !last.is_correction() && last.chat != new.chat,
                    "Rule 1: {new:?} was sent twice"
                );
                "fallback"
            }
        };
        self.count(kind);
    }

    /// The sites throttle reads of stored chats.
    pub fn check_look(&mut self, task: &Task) {
        self.ledger.runs.insert(task.id.clone());
        let last = self.ledger.looked_at.insert(task.site, self.now);
        assert!(last.is_none_or(|last| self.now >= last + SignedDuration::from_secs(20)), "too many looks at research");
    }

    fn submissions(&self, job: &str) -> usize {
        self.ledger.namings.iter().filter(|call| *call == split_id(job).0).count()
    }

    /// A call of the script that owes something and that no submitter waits for.
    pub fn call_to_join(&self, script: usize) -> Option<String> {
        let is_awaited = |id: &String| {
            self.callers.iter().any(|caller| {
                caller.role == Role::Submitter && caller.caller_id.is_some() && caller.opened.as_ref() == Some(id)
            })
        };
        let is_owed = |id: &String| self.ledger.owed_until.get(id).is_some_and(|until| *until > self.now);
        self.scripts[script].ids.iter().find(|id| is_owed(id) && !is_awaited(id)).cloned()
    }

    /// Rule 1, for a call: its repeat must join it.
    pub fn check_submission(&mut self, script: usize, id: &str, due: Option<String>) {
        let (ids, id) = (&mut self.scripts[script].ids, id.to_owned());
        if ids.contains(&id) {
            self.count("join");
        } else {
            assert_eq!(due, None, "Rule 1: a repeat did not join");
            ids.push(id.clone());
        }
        if self.ledger.cancelled.contains(&id) {
            self.ledger.given_up_before.insert(id.clone(), self.messages.len());
        }
        self.ledger.owed_until.insert(id.clone(), self.now + SignedDuration::from_mins(59));
        self.ledger.namings.push(id);
    }

    pub fn note_cancel(&mut self, id: &str) {
        self.ledger.cancelled.insert(id.to_owned());
        self.ledger.owed_until.remove(id);
    }

    pub fn note_result(&mut self, id: &str, outcomes: &[Outcome], confirms: bool) {
        let says_collectable = |outcome: &Outcome| {
            outcome.failure().is_some_and(|failure| failure.message.contains("can still be collected"))
        };
        if confirms && !outcomes.iter().any(says_collectable) {
            self.ledger.owed_until.remove(id);
        }
    }

    /// Rule 2, and rule 3 for what a result says.
    pub fn check_result(&mut self, call: &Call, outcomes: &[Outcome]) {
        assert_eq!(outcomes.len(), call.jobs.len());
        for (outcome, job) in outcomes.iter().zip(&call.jobs) {
            let (Ok(done), Ok(spec)) = (&outcome.result, job) else {
                let is_cancelled = outcome.failure().is_some_and(|failure| failure.code == Code::Cancelled);
                assert!(
                    !(is_cancelled && self.ledger.taken.contains(&outcome.id)),
                    "a cancellation replaced an answer"
                );
                continue;
            };
            if done.skipped {
                self.count("skip");
            } else {
                self.ledger.taken.insert(outcome.id.clone());
            }
            if done.erased
                || (done.skipped && outcome.saved_files().iter().any(|file| self.ledger.meddled.contains(file)))
            {
                continue;
            }
            let Ok(number) = done.text.parse::<usize>() else { continue };
            let message = &self.messages[number];
            let asked = self.messages[..=number]
                .iter()
                .rfind(|earlier| earlier.chat == message.chat && !earlier.is_correction())
                .unwrap();
            assert!(
                asked.words.split_whitespace().any(|word| word == spec.prompt),
                "Rule 2: {outcome:?} answers {asked:?}"
            );
            if !done.skipped {
                assert_eq!(message.job, outcome.id, "Rule 2: the answer is another job's");
                let was_asked_again =
                    self.messages.iter().any(|earlier| earlier.job == outcome.id && earlier.chat != message.chat);
                let is_stated =
                    done.warnings.iter().any(|warning| warning.contains("fallback") || warning.contains("once more"));
                assert!(
                    !was_asked_again || is_stated || self.submissions(&outcome.id) > 1,
                    "a second send was not stated"
                );
                assert!(
                    outcome.saved_files().iter().all(|file| self.disk.get(file).as_ref() == Some(&done.text)),
                    "Rule 3: not saved"
                );
                self.count(if message.is_run { "report" } else { "answer" });
            }
        }
    }

    /// Rule 3: no answer replaces that of a call which named the file later.
    pub fn check_write(&mut self, outcome: &Outcome, written: &Written) {
        let Output::Text { .. } = outcome.output else { return };
        let named = self.ledger.namings.iter().rposition(|call| call == split_id(&outcome.id).0).unwrap();
        let replaced = self.ledger.holders.insert(written.files[0].clone(), named);
        assert!(
            replaced.is_none_or(|replaced| replaced <= named),
            "Rule 3: {} replaced a newer call's answer",
            outcome.id
        );
    }

    /// Rule 4.
    pub fn check_tabs(&self) {
        assert!(self.tabs.len() <= 3, "Rule 4: more than three tabs");
        for (job, tab) in &self.tabs {
            // Only its open tab has a temporary chat, so its correction waits there for its turn to send.
            let has_only_its_tab =
                tab.task.question.temporary && tab.task.question.prompt.starts_with("Please correct");
            let is_idle = matches!(tab.stage, Stage::AwaitingPress(since) if self.now > since + LONGEST_IDLE_TAB);
            assert!(
                !is_idle || has_only_its_tab || self.can_work(*job),
                "Rule 4: {} holds a tab while it waits",
                tab.task.id
            );
        }
    }

    /// Rule 5: every job ends.
    pub fn check_all_has_ended(&self) {
        let crate::jobs::Overview { working, queued, .. } = self.owner().overview().unwrap();
        assert!(self.callers.is_empty() && self.tabs.is_empty(), "Rule 5: somebody waits for good");
        assert!(working.is_empty() && queued == 0 && !self.owner().is_busy(), "Rule 5: a job never ends");
    }

    /// Rule 5: every answer that a site kept can be collected.
    pub fn collect_everything(&mut self) {
        self.now += SignedDuration::from_mins(6);
        for (script, id) in Vec::from_iter(
            self.scripts.iter().enumerate().flat_map(|(at, script)| script.ids.iter().map(move |id| (at, id.clone()))),
        ) {
            let call = self.scripts[script].call.clone();
            let is_kept = |position: usize| {
                let job = job_id(&id, call.jobs.len(), position);
                let last = self.messages.iter().rfind(|message| message.job == job);
                let can_be_reopened = call.jobs[position].as_ref().is_ok_and(|spec| !spec.temporary);
                last.is_some_and(|last| last.reply == Reply::Answer && last.is_traceable && can_be_reopened)
                    .then_some(job)
            };
            let kept = Vec::from_iter(
                (0..call.jobs.len()).filter_map(is_kept).filter(|_| !self.ledger.cancelled.contains(&id)),
            );
            let was_late = kept.iter().any(|job| !self.ledger.taken.contains(job));
            // A look can time out, and another then finds the answer.
            for round in 0..5 {
                if kept.iter().any(|job| !self.ledger.taken.contains(job)) {
                    // A call that has jobs held back gives its answers once those are dropped.
                    let _ = (round == 4).then(|| self.cancel(id.clone()));
                    let _ = self.watch(script, id.clone());
                    self.settle();
                }
            }
            assert!(
                kept.iter().all(|job| self.ledger.taken.contains(job)),
                "Rule 5: an answer of {id} cannot be collected"
            );
            if was_late {
                self.count("late answer");
            }
        }
    }
}
