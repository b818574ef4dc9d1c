//! One job from the queue to its outcome: its orders, its record, and what is written when it ends.

use super::attempt::Attempts;
use super::{Done, Outcome, Output, Plan, Progress, Queue, Spec, output, prepare, unknown_id};
use crate::base::failure::{Code, Failure, Result, internal};
use crate::base::{files, lock, sha1_hex};
use crate::sites::SiteId;
use crate::sites::models::Model;
use crate::turn::Sent;
use futures::FutureExt;
use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::sync::{Semaphore, watch};
use tokio::task::block_in_place;
use tokio::time::Instant;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    Run,
    /// Go on if the prompt is out, and otherwise wait in the journal until asked for again.
    Hold,
    Cancel,
}

#[derive(Clone)]
pub enum Stage {
    BehindItsCall,
    /// Waiting for a tab, since then.
    InLine(Instant),
    Working(String),
}

pub struct Job {
    pub id: String,
    pub call: String,
    pub position: usize,
    /// Jobs that started earlier have lower numbers.
    pub number: u64,
    pub thread: String,
    pub site: SiteId,
    pub queued_at: Instant,
    pub queue: Arc<Queue>,
    pause: Duration,
    order: watch::Sender<Order>,
    live: Mutex<Live>,
}

struct Live {
    stage: Stage,
    progress: Progress,
    is_temporary: bool,
}

impl Job {
    pub fn new(queue: Arc<Queue>, call: &str, plan: &Plan, position: usize, number: u64) -> Result<Self> {
        let id = plan.job_id(call, position);
        let (progress, thread, site) = queue.journal.standing(&id)?;
        Ok(Self {
            id,
            number,
            thread,
            site,
            call: call.to_owned(),
            queued_at: Instant::now(),
            pause: Duration::from_millis(plan.pause_ms),
            order: watch::Sender::new(Order::Run),
            live: Mutex::new(Live { stage: Stage::BehindItsCall, progress, is_temporary: false }),
            position,
            queue,
        })
    }

    /// The id of another job of its call.
    pub fn sibling(&self, position: usize) -> String {
        format!("{}-{}", self.call, position + 1)
    }

    pub fn never_sent(id: String) -> Outcome {
        let result = Err(cancelled().and("Nothing was sent."));
        Outcome { id, result, chat_url: None, output: Output::default(), saved: None }
    }

    pub fn spawn(self: Arc<Self>, gate: Arc<Semaphore>) {
        // Taking a place in line now, not in the task, keeps a batch in its order.
        let mut turn = Box::pin(gate.clone().acquire_owned().map(Result::ok));
        let permit = tokio::task::unconstrained(&mut turn).now_or_never();
        tokio::spawn(async move {
            let mut turn = permit.map_or(turn.boxed(), |permit| std::future::ready(permit).boxed());
            loop {
                let permit = self.unless_interrupted(turn.map(Ok)).await;
                let run = AssertUnwindSafe(Box::pin(self.run(permit.as_ref().err()))).catch_unwind();
                let Some(ran) = self.queue.closing.run_until_cancelled(run).await else { return };
                let was_held = ran.unwrap_or_else(|_| Err(internal("The job crashed"))).unwrap_or_else(|failure| {
                    tracing::error!("job {}: {failure}", self.id);
                    let outcome = Outcome { result: Err(failure), ..Self::never_sent(self.id.clone()) };
                    let _ = self
                        .queue
                        .journal
                        .outcome(&self.id)
                        .map(|known| known.is_none().then(|| self.queue.journal.set_outcome(&outcome)));
                    false
                });
                if self.queue.retire(&self, was_held) {
                    return tokio::time::sleep(self.pause).map(|()| drop(permit)).await;
                }
                drop(permit);
                turn = gate.clone().acquire_owned().map(Result::ok).boxed();
            }
        });
    }

    /// True if the job was held back and has no outcome.
    async fn run(&self, interrupted: Option<&Failure>) -> Result<bool> {
        let queue = &self.queue;
        let mut outcome = match queue.journal.outcome(&self.id)? {
            Some(answered) => answered,
            None if interrupted.is_some() && self.current_order() != Order::Cancel => return Ok(true),
            None => {
                let spec = queue.journal.spec(&self.id)?.ok_or_else(|| unknown_id(&self.id))?;
                lock(&self.live).is_temporary = spec.temporary;
                let outcome = match self.already_there(&spec)? {
                    Some(skipped) => skipped,
                    None => self.ask_each_model(spec).await?,
                };
                if outcome.failure().is_some_and(|failure| failure.code == Code::Cancelled)
                    && self.current_order() != Order::Cancel
                {
                    return Ok(true);
                }
                tracing::info!(
                    "job {} ended: {}",
                    self.id,
                    outcome.failure().map_or("answered".into(), |f| f.code.to_string())
                );
                block_in_place(|| queue.journal.set_outcome(&outcome))?;
                outcome
            }
        };
        if outcome.saved.is_none() {
            block_in_place(|| output::save(&mut outcome, &queue.home.output()));
            outcome.saved.iter().try_for_each(|saved| queue.note_saved(&self.id, saved))?;
        }
        Ok(false)
    }

    /// Asks the job's model, and its fallbacks for as long as each is capped or unavailable.
    async fn ask_each_model(&self, mut spec: Spec) -> Result<Outcome> {
        let mut question = match self.unless_interrupted(prepare::question(self, &spec)).await {
            Ok(question) => question,
            Err(failure) => return Ok(Outcome { result: Err(failure), ..Self::never_sent(self.id.clone()) }),
        };
        loop {
            let given_up = self.progress().given_up;
            let fallback = given_up.len().checked_sub(1).and_then(|at| spec.fallback.get(at)).cloned();
            if let Some(model) = &fallback {
                question.choice.model.clone_from(&model.name);
                spec = spec.on(model.clone());
            }
            let mut outcome = Attempts::new(self, &spec, &question).run().await;
            match (&mut outcome.result, spec.fallback.get(given_up.len())) {
                (Err(failure), Some(next)) if matches!(failure.code, Code::RateLimited | Code::ModelUnavailable) => {
                    let cause = format!("{} ({})", Model { site: spec.site, name: spec.model.clone() }, failure.code);
                    self.set_progress(Progress {
                        given_up: [given_up, vec![cause]].concat(),
                        site: Some(next.site),
                        ..self.progress().afresh()
                    })?;
                    continue;
                }
                (Ok(done), _) => {
                    done.warnings.extend(fallback.as_ref().map(|model| {
                        format!("The fallback {model} answered, in place of {}.", given_up.join(" and "))
                    }));
                    (done.site, done.fallback) = (spec.site, fallback);
                }
                (Err(_), _) => {}
            }
            return Ok(outcome);
        }
    }

    /// The outcome of a job whose output is there from the same prompt.
    fn already_there(&self, spec: &Spec) -> Result<Option<Outcome>> {
        let files = self.queue.files_already_made(spec)?.filter(|_| self.progress().sent == Sent::No);
        Ok(files.map(|files| {
            let is_text = matches!(spec.output, Output::Text { .. });
            let text = is_text.then(|| files::read_text(files.first()?, u64::MAX).ok()).flatten().unwrap_or_default();
            let result = Ok(Done { text, skipped: true, ..Done::default() });
            Outcome { id: self.id.clone(), result, chat_url: None, output: spec.output.clone(), saved: Some(Ok(files)) }
        }))
    }

    pub fn order(&self, order: Order) {
        self.order.send_modify(|current| *current = if *current == Order::Cancel { Order::Cancel } else { order });
    }

    pub fn current_order(&self) -> Order {
        *self.order.borrow()
    }

    /// Fails if the job may not go on.
    pub fn check_orders(&self) -> Result<()> {
        match self.current_order() {
            Order::Cancel => Err(cancelled()),
            Order::Hold if self.progress().sent == Sent::No => Err(cancelled()),
            _ => Ok(()),
        }
    }

    pub async fn unless_interrupted<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let mut orders = self.order.subscribe();
        let mut work = std::pin::pin!(work);
        loop {
            self.check_orders()?;
            tokio::select! {
                biased;
                _ = orders.changed() => {}
                done = &mut work => return done,
            }
        }
    }

    pub fn stage(&self) -> Stage {
        lock(&self.live).stage.clone()
    }

    pub fn set_stage(&self, stage: Stage) {
        lock(&self.live).stage = stage;
    }

    pub fn progress(&self) -> Progress {
        lock(&self.live).progress.clone()
    }

    pub fn set_progress(&self, progress: Progress) -> Result<()> {
        self.queue.journal.set_progress(&self.id, &progress)?;
        lock(&self.live).progress = progress;
        self.queue.changed.send_replace(());
        Ok(())
    }

    /// True while closing the browser would lose the answer.
    pub fn needs_its_tab(&self) -> bool {
        let live = lock(&self.live);
        [&live.progress.sent, &live.progress.correction].iter().any(|sent| match sent {
            Sent::No => false,
            Sent::Maybe => true,
            Sent::Yes(ids) => live.is_temporary || ids.chat.is_none(),
        })
    }
}

pub fn cancelled() -> Failure {
    Code::Cancelled.because("The job was cancelled.")
}

/// Where a job's output goes, and a digest of what it asked.
pub fn origin(spec: &Spec) -> Option<(PathBuf, String)> {
    // An upload's folder is named after its content.
    let uploads: Vec<_> = spec.uploads.iter().filter_map(|file| file.parent()?.file_name()?.to_str()).collect();
    let form = if let Output::Text { form, .. } = &spec.output { Some(form) } else { None };
    let asked = serde_json::json!([spec.site, spec.model, form, uploads, spec.prompt]);
    Some((output::target(&spec.output)?, sha1_hex(asked.to_string())))
}
