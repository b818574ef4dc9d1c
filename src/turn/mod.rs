//! One prompt in one tab: open, compose, send, watch, read. The same flow serves every site.

mod assets;
mod bundle;
mod check;
mod compose;
mod confirm;
mod dialog;
mod extras;
mod eyes;
mod held;
mod menu;
mod open;
mod picker;
mod tab;
mod verdict;
mod watch;
mod wire;

pub use assets::MadeFile;
pub use bundle::prune as prune_bundles;
pub use check::{Checkup, Finding};
pub use eyes::SCRIPTS;
pub use picker::{Choice, Remembered};
pub use tab::{ChatTab, Site};

use crate::base::failure::{Code, Failure, Result};
use crate::browser::Traffic;
use crate::sites::{Allowance, Answer, TurnIds};
use eyes::Eyes;
use futures::future::BoxFuture;
use std::time::Duration;
use tokio::time::{Instant, timeout_at};
use wire::Wire;

/// How long a control gets to show that it was used.
const TIME_TO_REACT: Duration = Duration::from_secs(3);
const TIME_TO_STOP: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, Default)]
pub struct Question {
    pub prompt: String,
    /// The chat to continue. A fresh one if `None`.
    pub chat: Option<String>,
    pub temporary: bool,
    pub wants_images: bool,
    pub choice: Choice,
    pub uploads: Vec<std::path::PathBuf>,
}

pub struct Reply {
    pub answer: Answer,
    pub images: Vec<MadeFile>,
    pub files: Vec<MadeFile>,
}

/// How far a prompt is known to have gone.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sent {
    #[default]
    No,
    Maybe,
    Yes(TurnIds),
}

/// Whoever runs a turn. It paces sends and keeps the record that outlives a crash.
pub trait Supervisor: Sync {
    fn step(&self, step: &str);

    /// Resolves when Send may be pressed. This wait does not count against the turn's deadline.
    fn wait_to_send(&self) -> BoxFuture<'_, Result<()>>;

    /// Must be durable when it returns.
    fn record(&self, sent: &Sent) -> Result<()>;

    /// A limit or a need for the person, met while the turn goes on.
    fn noticed(&self, notice: &Failure);

    /// Must be durable when it returns.
    fn remember(&self, choices: &Remembered) -> Result<()>;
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
    /// What the turn ends as if the deadline passes now.
    unmet: Option<Failure>,
    steps: Vec<(Instant, String)>,
    warnings: Vec<String>,
    chosen: picker::Chosen,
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
            unmet: None,
            steps: Vec::new(),
            warnings: Vec::new(),
            chosen: picker::Chosen::default(),
            question: Question::default(),
            site,
            tab,
            supervisor,
            patience,
        }
    }

    pub async fn ask(&mut self, question: &Question) -> Result<Reply> {
        self.question = question.clone();
        let mut turned_away: Option<Failure> = None;
        loop {
            let person_came = timeout_at(self.deadline, self.open(question)).await.map_err(|_| self.overdue())??;
            // A check that the person was never shown has not been passed.
            if let Some(check) = turned_away.as_ref().filter(|f| f.code == Code::NeedsHuman && !person_came) {
                return Err(check.clone());
            }
            timeout_at(self.deadline, self.prepare(question)).await.map_err(|_| self.overdue())??;
            match self.ask_here(question).await {
                Err(failure) if self.sent == Sent::No && turned_away.is_none() && open::needs_person(&failure) => {
                    turned_away = Some(failure);
                }
                outcome => return outcome,
            }
        }
    }

    /// Asks a second question in the chat that the tab shows.
    pub async fn ask_again(&mut self, question: &Question) -> Result<Reply> {
        let is_writing = |look: &eyes::Look| look.stop || look.turn.as_ref().is_some_and(|turn| turn.streaming);
        self.eyes.wait_for(self.patience.quiet, |look| !is_writing(look)).await?;
        self.drain_traffic();
        self.wire.forget_turn();
        self.deadline = Instant::now() + self.patience.timeout;
        self.ask_here(question).await
    }

    async fn ask_here(&mut self, question: &Question) -> Result<Reply> {
        let _restored =
            if question.wants_images && cfg!(target_os = "macos") { self.tab.restore_window().await } else { None };
        self.sent = Sent::No;
        self.send(question).await?;
        timeout_at(self.deadline, self.finish(question)).await.map_err(|_| self.overdue())?
    }

    /// Reopens the chat of a prompt that was sent earlier, and waits for its answer. It sends nothing.
    pub async fn collect(&mut self, question: &Question, ids: &TurnIds) -> Result<Reply> {
        (self.question, self.sent) = (question.clone(), Sent::Yes(ids.clone()));
        let deadline = self.deadline;
        let work = async {
            self.reopen(question, ids).await?;
            self.finish(question).await
        };
        timeout_at(deadline, work).await.map_err(|_| self.overdue())?
    }

    async fn finish(&mut self, question: &Question) -> Result<Reply> {
        let answer = self.watch(question).await?;
        let mut reply = self.fetch_assets(question, answer).await?;
        reply.answer.warnings.append(&mut self.warnings);
        self.flag_other_model(&mut reply.answer);
        Ok(reply)
    }

    /// Presses Stop on the answer that is being written.
    pub async fn stop(&mut self) -> bool {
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

    fn record(&mut self, sent: Sent) -> Result<()> {
        if sent != self.sent {
            self.supervisor.record(&sent)?;
            self.sent = sent;
        }
        Ok(())
    }

    fn overdue(&mut self) -> Failure {
        let seconds = self.patience.timeout.as_secs_f32();
        if let Some(unmet) = self.unmet.take() {
            return unmet;
        }
        if self.sent != Sent::No && self.wire.reading() == crate::sites::Reading::Cut {
            return Code::Incomplete
                .because(format!("The answer was cut off, and was finished nowhere within {seconds} s."));
        }
        let step = self.steps.last().map_or("starting", |(_, step)| step);
        Code::TimedOut
            .because(format!("The deadline of {seconds} s passed while {step}. Raise timeout_ms for long answers."))
    }
}
