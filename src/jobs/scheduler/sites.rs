//! What the scheduler has learned of each site: its pace, its need for the person, its faults and its picker.

use super::obstacles::Obstacle;
use super::research::Looks;
use super::{Effect, JobNumber, Scheduler, Use};
use crate::base::failure::{Code, Failure, Result};
use crate::jobs::journal::Journal;
use crate::jobs::machine::{Event, State};
use crate::sites::models::Effort;
use crate::sites::{Allowance, SiteId};
use crate::turn::{Disturbance, Fate, Remembered};
use jiff::{SignedDuration, Timestamp};

const FAILURES_TO_STOP: u32 = 3;
/// The gap doubles each time that the site still needs the person.
const FIRST_GAP_BETWEEN_TRIES: SignedDuration = SignedDuration::from_secs(15);
/// Long enough for the next call of a series to come.
const PUT_BACK_AFTER: SignedDuration = SignedDuration::from_secs(3);
/// That call cannot come before the answer. One that takes longer than this is not waited for.
const LONGEST_WAIT_FOR_ANSWER: SignedDuration = SignedDuration::from_secs(30);
const MOST_PUT_BACK_TRIES: u32 = 3;

#[derive(Default)]
pub struct Standing {
    pub sent_at: Option<Timestamp>,
    /// When a job last got a tab in order to send.
    pub started_at: Option<Timestamp>,
    pub looks: Looks,
    pub need: Option<Need>,
    /// How often it has needed the person since its last answer.
    needs_in_a_row: u32,
    failures_in_a_row: u32,
    disturbance: Option<Disturbance>,
    put_back: PutBackState,
    put_back_tries: u32,
}

/// What a site asks of the person.
pub struct Need {
    pub failure: Failure,
    /// From then on, one job at a time may see whether it still does. `None` if seeing would take another send.
    pub try_at: Option<Timestamp>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum PutBackState {
    #[default]
    NotDue,
    /// Until then at most, it waits for an answer that used our choices.
    AfterAnswer(Timestamp),
    At(Timestamp),
    Running,
}

impl Standing {
    pub fn load(journal: &Journal, site: SiteId) -> Result<Self> {
        Ok(Self { disturbance: remembered_choices(journal, site)?.disturbance(), ..Self::default() })
    }
}

impl Scheduler {
    pub(super) fn standing(&mut self, site: SiteId) -> &mut Standing {
        self.sites.entry(site).or_default()
    }

    /// Draws from one job's turn what holds for the others too.
    pub(super) fn learn_of_site(&mut self, number: JobNumber, event: &mut Event) {
        let (job, now) = (&self.jobs[&number], self.now);
        let site = job.site();
        match event {
            // The page takes a moment to send, so the gap starts again when it has.
            Event::Sent(_) if job.record.state == State::Pressing => self.standing(site).sent_at = Some(now),
            Event::Researching(_) if matches!(job.record.state, State::Looking(_)) => self.note_look(number, false),
            // A throttle on reading holds back no send.
            Event::Failed(Failure { code: Code::RateLimited, .. }, Fate::Unseen)
                if matches!(job.record.state, State::Looking(_)) && job.record.is_run(&job.terms) =>
            {
                self.note_look(number, true);
            }
            Event::Answered(_) | Event::Unfit(_) => {
                let standing = self.standing(site);
                (standing.failures_in_a_row, standing.needs_in_a_row) = (0, 0);
            }
            Event::Failed(failure, fate) => {
                self.impose(&job.uses(), failure);
                match (failure.code, *fate) {
                    (_, Fate::Unseen | Fate::TurnedAway) if failure.needs_person() => {
                        let standing = self.standing(site);
                        let gap = FIRST_GAP_BETWEEN_TRIES * (1 << standing.needs_in_a_row.min(10));
                        standing.needs_in_a_row += 1;
                        self.set_need(site, failure, (*fate == Fate::Unseen).then(|| now + gap));
                    }
                    (Code::SiteChanged | Code::NoBrowser | Code::NoDisplay | Code::NoNetwork, _) => {
                        self.count_failure(number, failure);
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }

    pub(super) fn take_notice(&mut self, number: JobNumber, mut notice: Failure) {
        let Some(job) = self.jobs.get_mut(&number) else { return };
        let (used, is_unsent) = (job.uses(), job.record.state.is_before_press());
        if !notice.needs_person() {
            if !(is_unsent && notice.code == Code::RateLimited && std::mem::replace(&mut job.has_heeded_notice, true)) {
                self.impose(&used, &mut notice);
            }
        } else if job.record.state != State::Leaving {
            // One tab is enough to see whether a check clears by itself.
            let site = used.model.site;
            self.standing(site).need = Some(Need { failure: notice, try_at: Some(self.now) });
            let is_beside = |other: JobNumber| other != number && self.jobs[&other].site() == site;
            let beside = self.numbers_where(|other, job| job.record.state == State::Composing && is_beside(other));
            beside.into_iter().for_each(|other| self.apply(other, Event::MustWait));
        }
    }

    fn set_need(&mut self, site: SiteId, failure: &Failure, try_at: Option<Timestamp>) {
        self.standing(site).need = Some(Need { failure: failure.clone(), try_at });
        self.effects.push(Effect::Notify(site, failure.clone()));
        if failure.code == Code::SignedOut {
            self.note_signed_out(site);
        }
        self.stir();
    }

    /// Lets the next job see whether the site still needs the person.
    pub(super) fn knock(&mut self, site: SiteId) {
        let now = self.now;
        self.standing(site).need.iter_mut().for_each(|need| need.try_at = Some(now));
        self.stir();
    }

    pub fn note_admitted(&mut self, site: SiteId) {
        self.journal.set_note(&sign_in_note(site), &true);
        if self.standing(site).need.take().is_some() {
            self.stir();
        }
    }

    pub fn note_signed_out(&mut self, site: SiteId) {
        self.journal.set_note(&sign_in_note(site), &false);
    }

    /// As last seen. `None` if no turn or check has told.
    pub fn is_signed_in(&self, site: SiteId) -> Result<Option<bool>> {
        self.journal.note(&sign_in_note(site))
    }

    pub fn need_of(&self, site: SiteId) -> Option<Failure> {
        self.sites[&site].need.as_ref().map(|need| super::wording::with_login(site, need.failure.clone()))
    }

    pub fn note_allowances(&mut self, site: SiteId, allowances: &[Allowance]) {
        let note = format!("allowances {site}");
        let mut known: Vec<Allowance> = self.journal.note(&note).unwrap_or_default();
        // A turn reports only some of them.
        known.retain(|old| allowances.iter().all(|new| new.name != old.name));
        self.journal.set_note(&note, &[&known, allowances].concat());
    }

    /// Counts a failure that the next job would meet too, and after a few fails the jobs that are next.
    fn count_failure(&mut self, number: JobNumber, failure: &Failure) {
        let site = self.jobs[&number].site();
        self.standing(site).failures_in_a_row += 1;
        if self.standing(site).failures_in_a_row < FAILURES_TO_STOP {
            return;
        }
        let cause =
            format!("Not tried, because {FAILURES_TO_STOP} jobs in a row failed like this: {}", failure.message);
        let queued = self.numbers_where(|other, job| {
            let is_queued = || matches!(self.obstacle(other, job), None | Some(Obstacle::Until(_)));
            job.record.state == State::Waiting && job.site() == site && is_queued()
        });
        let untried = Failure { next_steps: failure.next_steps.clone(), ..failure.code.because(cause) };
        queued.into_iter().for_each(|other| self.apply(other, Event::Refused(untried.clone())));
    }

    /// For a message that is no job's: when it may be sent, or why it may not.
    pub fn clear_message(&mut self, used: &Use, gap: SignedDuration) -> Result<Option<Timestamp>> {
        let (now, site) = (self.now, used.model.site);
        let limit = self.cooldown_on(|| used.clone()).map(|cooldown| cooldown.end(now, false)).transpose()?;
        let due = limit.max(self.sites[&site].sent_at.map(|sent| sent + gap)).filter(|due| *due > now);
        if due.is_none() {
            self.standing(site).sent_at = Some(now);
        }
        Ok(due)
    }

    pub fn note_choices(&mut self, site: SiteId, choices: &serde_json::Value, disturbance: Option<Disturbance>) {
        self.journal.set_note(&choices_note(site), choices);
        self.standing(site).disturbance = disturbance;
        self.stir();
    }

    pub fn note_put_back_ended(&mut self, site: SiteId) {
        self.standing(site).put_back = PutBackState::NotDue;
        self.stir();
    }

    /// Puts the person's choices back once no job needs ours. Gives when to look again.
    pub(super) fn tend_picker(&mut self, site: SiteId) -> Option<Timestamp> {
        let standing = &self.sites[&site];
        if standing.put_back == PutBackState::Running {
            return None;
        }
        let uses_ours = |job: &super::Job| {
            let chooses = job.extras().is_some() || job.terms.is_research || job.record.turn.model.name.is_some();
            job.site() == site && (chooses || standing.disturbance == Some(Disturbance::Mode))
        };
        // The highest effort is scarce, and its answers take minutes.
        let is_answering = self.jobs.values().any(|job| {
            let is_highest = || job.record.turn.model.in_picker(job.effort).1 == Some(Effort::Max);
            matches!(job.record.state, State::Following(_)) && uses_ours(job) && !is_highest()
        });
        let needs_ours = |(number, job): (&JobNumber, &super::Job)| {
            let is_next = || matches!(self.obstacle(*number, job), None | Some(Obstacle::Until(_)));
            let state = &job.record.state;
            uses_ours(job)
                && (state.is_before_press() || *state == State::Pressing || (*state == State::Waiting && is_next()))
        };
        let is_early = standing.disturbance.is_none() || self.jobs.iter().any(needs_ours);
        let (now, is_paused) = (self.now, self.pauses > 0);
        let standing = self.standing(site);
        if is_early {
            standing.put_back_tries = 0;
        }
        standing.put_back = match standing.put_back {
            _ if is_early || standing.need.is_some() || standing.put_back_tries >= MOST_PUT_BACK_TRIES => {
                PutBackState::NotDue
            }
            PutBackState::At(due) | PutBackState::AfterAnswer(due) if due <= now => PutBackState::Running,
            PutBackState::NotDue if is_answering && !is_paused => {
                PutBackState::AfterAnswer(now + LONGEST_WAIT_FOR_ANSWER)
            }
            PutBackState::AfterAnswer(_) if !is_answering => PutBackState::At(now + PUT_BACK_AFTER),
            PutBackState::NotDue if !is_paused => PutBackState::At(now + PUT_BACK_AFTER),
            same => same,
        };
        match standing.put_back {
            PutBackState::At(due) | PutBackState::AfterAnswer(due) => return Some(due),
            PutBackState::NotDue => {}
            PutBackState::Running => {
                standing.put_back_tries += 1;
                self.effects.push(Effect::PutBack(site));
            }
        }
        None
    }

    pub(super) fn has_picker_to_put_back(&self) -> bool {
        self.sites.values().any(|standing| standing.put_back != PutBackState::NotDue)
    }

    /// The browser is about to close, so no job will need our choices.
    pub(super) fn hasten_put_back(&mut self) {
        for standing in self.sites.values_mut() {
            if let PutBackState::At(due) | PutBackState::AfterAnswer(due) = &mut standing.put_back {
                *due = self.now;
            }
        }
        self.stir();
    }
}

pub fn remembered_choices(journal: &Journal, site: SiteId) -> Result<Remembered> {
    journal.note(&choices_note(site))
}

fn choices_note(site: SiteId) -> String {
    format!("choices {site}")
}

fn sign_in_note(site: SiteId) -> String {
    format!("signed in {site}")
}
