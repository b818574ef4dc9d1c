//! One prompt in one tab: open, compose, send, watch, read. The same flow serves every site.

mod account;
mod assets;
mod bundle;
mod check;
mod choosing;
mod compose;
mod confirm;
mod dialog;
mod entry;
mod eyes;
mod fidelity;
mod held;
mod menus;
mod open;
mod project;
mod research;
mod tab;
mod uploads;
mod verdict;
mod watch;
mod wire;

pub use account::StoredTurn;
pub use assets::MadeFile;
pub use bundle::prune as prune_bundles;
pub use check::{Checkup, Finding, Proof};
pub use eyes::SCRIPTS;
pub use menus::{Choice, Disturbance, Remembered};
pub use project::KnownProjects;
pub use tab::{ChatTab, Site};

use crate::base::failure::{Code, Failure, Result};
use crate::browser::Traffic;
use crate::sites::{Allowance, Answer, Glimpse, TurnIds};
use eyes::Eyes;
use futures::future::BoxFuture;
use std::time::Duration;
use tokio::sync::watch as watch_channel;
use tokio::time::{Instant, sleep_until, timeout_at};
use wire::Wire;

/// How long a control gets to show that it was used.
const TIME_TO_REACT: Duration = Duration::from_secs(3);
const MOST_WAYS_TO_ENTER: usize = 4;
const TIME_TO_STOP: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, Default)]
pub struct Question {
    pub prompt: String,
    /// The chat to continue. A fresh one if `None`.
    pub chat: Option<String>,
    pub temporary: bool,
    pub wants_images: bool,
    /// The name or the link of the project that a fresh chat starts in.
    pub project: Option<String>,
    pub choice: Choice,
    pub uploads: Vec<std::path::PathBuf>,
}

impl Question {
    pub fn wants_research(&self) -> bool {
        self.choice.research == Some(true)
    }
}

/// How a turn that did not fail has left things.
pub enum Heard<T = Reply> {
    Answer(Box<T>),
    /// The site is at work on a report, and has come this far. That needs no tab.
    Researching(String),
}

pub struct Reply {
    pub answer: Answer,
    pub images: Vec<MadeFile>,
    pub files: Vec<MadeFile>,
}

/// How far a prompt is known to have gone.
#[derive(Clone, Debug, PartialEq)]
pub enum Sent {
    No,
    Maybe,
    Yes(TurnIds),
}

/// What a turn's failure says of a prompt that was sent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    /// Nothing: we failed to look.
    Unseen,
    /// The site refused the send at its door, so no model saw it.
    TurnedAway,
    /// The site itself said that the turn is over, with no answer.
    Failed,
    /// The site shows neither an end nor any more work.
    Unfinished,
    /// Its chat was read and does not hold it.
    Absent,
}

/// Whoever runs a turn. It paces sends and keeps the record that outlives a crash.
pub trait Supervisor: Sync {
    fn step(&self, step: &str);

    /// The page is signed in and shows no check.
    fn admitted(&self);

    /// Resolves when Send may be pressed, and it is on record that it may have been.
    /// This wait does not count against the turn's deadline.
    fn clear_to_press(&self) -> BoxFuture<'_, Result<()>>;

    /// What came of the press. It is durable when this resolves.
    fn record(&self, sent: &Sent) -> BoxFuture<'_, Result<()>>;

    /// A limit or a need for the person, met while the turn goes on.
    fn noticed(&self, notice: &Failure);

    /// Must be durable when it returns.
    fn remember(&self, choices: &Remembered) -> Result<()>;

    /// Calls `look` only if somebody has asked what the model is doing.
    fn offer_glimpse(&self, _look: &dyn Fn() -> Option<Glimpse>) {}

    /// The turn's timeout, if that can change while it runs.
    fn timeout(&self) -> Option<watch_channel::Receiver<Duration>> {
        None
    }
}

#[derive(Clone, Copy)]
pub struct Patience {
    pub timeout: Duration,
    /// How long page and network may both be still before the turn is given up.
    pub quiet: Duration,
}

pub struct Turn<'a> {
    site: &'a Site,
    tab: &'a mut ChatTab,
    supervisor: &'a dyn Supervisor,
    patience: Patience,
    deadline: Instant,
    eyes: Eyes,
    wire: Wire,
    sent: Sent,
    fate: Fate,
    /// For a turn that is collected: whether the last turn on the page is known to be it.
    is_on_page: bool,
    steps: Vec<(Instant, String)>,
    warnings: Vec<String>,
    chosen: menus::Chosen,
    entry: entry::Entry,
    /// What the turn was last asked.
    question: Question,
}

impl<'a> Turn<'a> {
    pub fn new(site: &'a Site, tab: &'a mut ChatTab, supervisor: &'a dyn Supervisor, patience: Patience) -> Self {
        Self {
            eyes: Eyes::new(site, tab.page().clone()),
            wire: Wire::new(site),
            deadline: Instant::now() + patience.timeout,
            sent: Sent::No,
            fate: Fate::Unseen,
            is_on_page: true,
            steps: Vec::new(),
            warnings: Vec::new(),
            chosen: menus::Chosen::default(),
            entry: entry::Entry::default(),
            question: Question::default(),
            site,
            tab,
            supervisor,
            patience,
        }
    }

    pub async fn ask(&mut self, question: &Question) -> Result<Heard> {
        self.question = question.clone();
        let mut ways = 1;
        loop {
            let question = &self.chosen.sparing_scarce_effort(&self.site.profile.models, question);
            timeout_at(self.deadline, self.open(question)).await.map_err(|_| self.overdue())??;
            timeout_at(self.deadline, self.prepare(question)).await.map_err(|_| self.overdue())??;
            match self.ask_here(question).await {
                Err(failure) if self.may_enter_another_way(&failure) && ways < MOST_WAYS_TO_ENTER => ways += 1,
                outcome => return outcome,
            }
        }
    }

    fn may_enter_another_way(&self, failure: &Failure) -> bool {
        failure.code == Code::NotSent && self.sent == Sent::No && self.entry.has_another_way()
    }

    /// Asks a second question in the chat that the tab shows.
    pub async fn ask_again(&mut self, question: &Question) -> Result<Heard> {
        self.sent = Sent::No;
        self.eyes.wait_for(self.patience.quiet, |look| !look.is_writing()).await?;
        self.drain_traffic();
        self.wire.forget_turn();
        self.deadline = Instant::now() + self.patience.timeout;
        match self.ask_here(question).await {
            Err(failure) if self.may_enter_another_way(&failure) && question.chat.is_some() => self.ask(question).await,
            outcome => outcome,
        }
    }

    async fn ask_here(&mut self, question: &Question) -> Result<Heard> {
        let _restored =
            if question.wants_images && cfg!(target_os = "macos") { self.tab.restore_window().await } else { None };
        (self.sent, self.fate, self.is_on_page) = (Sent::No, Fate::Unseen, true);
        self.send(question).await?;
        self.finish(question).await
    }

    /// Reopens the chat of a prompt that was sent earlier, and waits for its answer. It sends nothing.
    pub async fn collect(&mut self, question: &Question, ids: &TurnIds) -> Result<Heard> {
        (self.question, self.sent) = (question.clone(), Sent::Yes(ids.clone()));
        (self.fate, self.is_on_page) = (Fate::Unseen, false);
        timeout_at(self.deadline, self.reopen(question, ids)).await.map_err(|_| self.overdue())??;
        self.finish(question).await
    }

    async fn finish(&mut self, question: &Question) -> Result<Heard> {
        let time_is_up =
            time_is_up(self.deadline - self.patience.timeout, self.patience.timeout, self.supervisor.timeout());
        let work = async {
            match self.watch(question).await? {
                Heard::Answer(answer) if question.wants_research() && !answer.is_report => {
                    self.doubt_reply(question, *answer).await
                }
                Heard::Answer(answer) => self.complete(question, *answer).await,
                Heard::Researching(progress) => Ok(Heard::Researching(progress)),
            }
        };
        tokio::select! {
            heard = work => heard,
            timeout = time_is_up => {
                self.patience.timeout = timeout;
                Err(self.overdue())
            }
        }
    }

    /// Adds to an answer what it made, and what there is to warn of.
    async fn complete(&mut self, question: &Question, answer: Answer) -> Result<Heard> {
        let mut reply = self.fetch_assets(question, answer).await.inspect_err(|failure| {
            self.fate = match failure.code {
                Code::Refused | Code::RateLimited => Fate::Failed,
                Code::Incomplete => Fate::Unfinished,
                _ => Fate::Unseen,
            }
        })?;
        reply.answer.warnings.append(&mut self.warnings);
        if !reply.answer.is_report {
            self.chosen.flag_other_model(&self.site.profile.models, &mut reply.answer);
        }
        if reply.answer.witness == crate::sites::Witness::Page {
            reply.answer.warnings.extend(verdict::unknown_banner(&self.site.profile, &self.eyes.look));
        }
        Ok(Heard::Answer(Box::new(reply)))
    }

    /// Leaves the chat in the tab for a follow-up, after a turn that was answered.
    pub fn keep_chat(mut self) {
        let (chat, replies) = (self.wire.decoder.ids().chat, self.wire.decoder.reply_ids());
        let is_ordinary = !(self.question.temporary || self.question.wants_research());
        if let Some(chat) = chat.filter(|_| is_ordinary && self.wire.recognised_send && !replies.is_empty()) {
            self.drain_traffic();
            self.wire.forget_turn();
            let (address, profile) = (self.site.chat(&chat), self.site.profile.clone());
            self.tab.keep_chat(tab::KeptChat { address, profile, replies, wire: self.wire });
        }
    }

    /// What the last failure says of the prompt.
    pub fn fate(&self) -> Fate {
        self.fate
    }

    /// Presses Stop on the answer that is being written. False if that may go on.
    pub async fn stop(&mut self) -> bool {
        if self.sent == Sent::No || !self.is_on_page {
            return self.sent == Sent::No;
        }
        self.tab.page().hold_requests(false);
        self.drain_traffic();
        let pressed = self.eyes.call("pressStop", serde_json::json!({})).await.unwrap_or(false);
        // Leaving the page would abort its request to stop.
        let traffic = self.tab.traffic();
        let answered = async {
            let mut asked = None;
            while let Some(traffic) = traffic.recv().await {
                match traffic {
                    Traffic::Request { id, writes: true, .. } => _ = asked.get_or_insert(id),
                    Traffic::Response { id, .. } if asked.as_ref() == Some(&id) => break,
                    _ => {}
                }
            }
        };
        let _ = timeout_at(Instant::now() + TIME_TO_STOP, answered).await;
        pressed
    }

    pub fn allowances(&self) -> Vec<Allowance> {
        self.wire.decoder.allowances()
    }

    fn step(&mut self, step: &str) {
        if self.steps.last().is_none_or(|(_, last)| last != step) {
            self.steps.push((Instant::now(), step.to_owned()));
            self.supervisor.step(step);
        }
    }

    async fn record(&mut self, sent: Sent) -> Result<()> {
        if sent != self.sent {
            self.supervisor.record(&sent).await?;
            self.sent = sent;
        }
        Ok(())
    }

    fn overdue(&self) -> Failure {
        let seconds = self.patience.timeout.as_secs_f32();
        if self.sent != Sent::No && self.wire.reading() == crate::sites::Reading::Cut {
            return Code::Incomplete
                .because(format!("The answer was cut off, and was finished nowhere within {seconds} s."));
        }
        let step = self.steps.last().map_or("starting", |(_, step)| step);
        Code::TimedOut.because(format!("The deadline of {seconds} s passed while {step}."))
    }
}

/// Resolves, with the timeout, once that has passed since `started`.
async fn time_is_up(started: Instant, first: Duration, changes: Option<watch_channel::Receiver<Duration>>) -> Duration {
    let mut changes = changes.unwrap_or_else(|| watch_channel::channel(first).1);
    loop {
        let timeout = *changes.borrow_and_update();
        tokio::select! {
            () = sleep_until(started + timeout) => return timeout,
            Ok(()) = changes.changed() => {}
        }
    }
}
