//! A job's turns: the first try, the one retry that is allowed, recovery after a crash, and a JSON correction.

use super::limits::Use;
use super::runner::{Job, Stage};
use super::tabs::Start;
use super::{Done, Form, Kept, Outcome, Output, Progress, Spec, output};
use crate::base::failure::{Code, Failure, Result, internal};
use crate::base::files;
use crate::turn::{MadeFile, Question, Remembered, Reply, Sent, Site, Supervisor, Turn};
use futures::future::BoxFuture;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use tokio::task::block_in_place;
use tokio::time::Instant;

const MOST_BROWSER_LOSSES: u32 = 6;

pub struct Attempts<'a> {
    job: &'a Job,
    spec: &'a Spec,
    question: &'a Question,
    is_correcting: AtomicBool,
    /// The failure came from a limit that was already known, not from the site.
    was_held_by_limits: AtomicBool,
}

impl<'a> Attempts<'a> {
    pub fn new(job: &'a Job, spec: &'a Spec, question: &'a Question) -> Self {
        Self { job, spec, question, is_correcting: false.into(), was_held_by_limits: false.into() }
    }

    pub async fn run(self) -> Outcome {
        let mut result = self.until_it_ends().await;
        let progress = self.job.progress();
        let chat =
            if let Sent::Yes(ids) = &progress.sent { ids.chat.as_ref().filter(|_| !self.spec.temporary) } else { None };
        let chat_url = chat.and_then(|chat| Some(self.job.queue.site(self.spec.site).ok()?.chat(chat)));
        if let Err(failure) = &mut result {
            *failure = failure.clone().and(match (&progress.sent, &chat_url) {
                (_, Some(url)) => format!("The chat: {url}"),
                (Sent::No, _) if progress.messages == 0 => "Nothing was sent.".into(),
                (Sent::Maybe, _) => {
                    "The prompt may have been sent; look in the site's history before asking again.".into()
                }
                _ => "The prompt was sent.".into(),
            });
        }
        Outcome { id: self.job.id.clone(), result, chat_url, output: self.spec.output.clone(), saved: None }
    }

    async fn until_it_ends(&self) -> Result<Done> {
        let (job, limits) = (self.job, &self.job.queue.limits);
        let mut browser_losses = 0;
        loop {
            self.was_held_by_limits.store(false, Relaxed);
            let was_unsent = job.progress().sent == Sent::No;
            let mut failure = match self.attempt().await {
                Ok(done) => {
                    limits.note_ending(self.spec.site, None);
                    job.queue.note_sign_in(self.spec.site, true);
                    return Ok(done);
                }
                Err(failure) => failure,
            };
            let progress = job.progress();
            let is_from_site = !self.was_held_by_limits.load(Relaxed);
            if is_from_site {
                job.queue.notice(&self.uses(), &mut failure);
            }
            let start_afresh = || job.set_progress(Progress { was_retried: true, ..progress.clone().afresh() });
            // An error met while reopening a chat says nothing of what became of its prompt.
            let is_first_try = was_unsent && !progress.was_retried && !self.is_correcting.load(Relaxed);
            let may_retry = is_first_try && (self.question.chat.is_none() || progress.sent == Sent::No);
            match failure.code {
                Code::BrowserLost if browser_losses < MOST_BROWSER_LOSSES => browser_losses += 1,
                Code::SiteError if may_retry => start_afresh()?,
                // The next try of an unsent prompt begins by waiting for the reset.
                Code::RateLimited if self.spec.wait_for_reset && !is_from_site && progress.sent == Sent::No => {}
                Code::RateLimited if self.spec.wait_for_reset && may_retry => start_afresh()?,
                Code::SiteChanged
                | Code::SignedOut
                | Code::NoBrowser
                | Code::NoDisplay
                | Code::NoNetwork
                | Code::NeedsHuman => {
                    let is_about_this_turn = failure.code == Code::NeedsHuman && progress.sent != Sent::No;
                    if is_from_site && !is_about_this_turn {
                        limits.note_ending(self.spec.site, Some(&failure));
                    }
                    return Err(failure);
                }
                _ => return Err(failure),
            }
            let cause = if failure.code == Code::BrowserLost { failure.message.as_str() } else { "" };
            tracing::info!("job {} goes on after {}. {cause}", job.id, failure.code);
        }
    }

    async fn attempt(&self) -> Result<Done> {
        let (job, queue) = (self.job, &self.job.queue);
        let site = queue.site(self.spec.site)?;
        let is_unsent = job.progress().sent == Sent::No;
        if is_unsent {
            job.unless_interrupted(self.wait_for_limits(self.spec.wait_for_reset)).await?;
        } else {
            self.check_recoverable()?;
        }
        let start = Start { address: site.fresh_chat(self.spec.temporary), site: site.clone() };
        job.set_stage(Stage::InLine(Instant::now()));
        let mut lease = job.unless_interrupted(async { Ok(queue.tabs.lease(&start.address).await) }).await?;
        if is_unsent {
            self.check_not_stopped()?;
        }
        self.step("starting the browser");
        let tab = job.unless_interrupted(lease.tab()).await?;
        let mut turn = Turn::new(&site, tab, self, queue.patience(self.spec.timeout_ms));
        let mut result = job.unless_interrupted(self.converse(&site, &mut turn)).await;
        let allowances = turn.allowances();
        if !allowances.is_empty() {
            let _ = queue.journal.set_note(&format!("allowances {}", site.id), &allowances);
        }
        match &mut result {
            Ok(_) => lease.next = Some(start),
            Err(failure) if failure.code == Code::BrowserLost => lease.is_broken = true,
            Err(failure) if failure.code == Code::Cancelled => {
                if job.progress().sent != Sent::No && !turn.stop().await {
                    *failure =
                        failure.clone().and("No Stop button was found, so the site may still finish the answer.");
                }
            }
            Err(_) if self.was_held_by_limits.load(Relaxed) => {}
            Err(failure) => turn.debrief(&queue.home.debug(), &job.id, failure).await,
        }
        result
    }

    fn check_recoverable(&self) -> Result<()> {
        let progress = self.job.progress();
        let cause = match (&progress.sent, &progress.correction) {
            (Sent::Maybe, _) | (_, Sent::Maybe) => "just as Send was pressed",
            _ if self.spec.temporary => "and a temporary chat cannot be reopened",
            (Sent::Yes(ids), _) if ids.chat.is_none() => "before the site had named the chat",
            _ => return Ok(()),
        };
        Err(Code::Unconfirmed.because(format!("The browser or its owner ended {cause}. Nothing was sent again.")))
    }

    async fn converse(&self, site: &Site, turn: &mut Turn<'_>) -> Result<Done> {
        let progress = self.job.progress();
        self.is_correcting.store(progress.correction != Sent::No, Relaxed);
        let reply = match (&progress.sent, &progress.correction) {
            (_, Sent::Yes(ids)) => turn.collect(&self.correction(ids.chat.clone(), ""), ids).await?,
            (Sent::Yes(ids), _) => turn.collect(self.question, ids).await?,
            _ => turn.ask(self.question).await?,
        };
        let unfit = match self.keep(reply) {
            Err(unfit) if unfit.code == Code::InvalidJson && !self.is_correcting.swap(true, Relaxed) => unfit,
            kept => return kept,
        };
        tracing::info!("job {} asks {} for a correction", self.job.id, site.id);
        let chat = if let Sent::Yes(ids) = self.job.progress().sent { ids.chat } else { None };
        let corrected = turn.ask_again(&self.correction(chat, &unfit.message)).await?;
        let mut done =
            self.keep(corrected).map_err(|still| still.and("One correction was asked for, and did not help."))?;
        done.warnings.push("The first answer did not fit the schema. This is its correction.".into());
        Ok(done)
    }

    fn correction(&self, chat: Option<String>, fault: &str) -> Question {
        let schema = match &self.spec.output {
            Output::Text { form: Form::Json { schema: Some(schema) }, .. } => schema.to_string(),
            _ => String::new(),
        };
        let prompt = format!(
            "Please correct your last answer. Reply with the whole JSON alone, in one code block, and make it fit this JSON Schema:\n\n{schema}\n\n{fault}"
        );
        Question { prompt, chat, ..Question::default() }
    }

    /// Shapes the answer, and stores what it made where it will outlive a failed write.
    fn keep(&self, reply: Reply) -> Result<Done> {
        let folder = self.job.queue.home.kept().join(&self.job.call);
        let mut number = 0;
        let mut store = |made: MadeFile| {
            number += 1;
            let extension = made
                .name
                .rsplit_once('.')
                .map(|(_, extension)| extension)
                .filter(|e| e.chars().all(char::is_alphanumeric));
            let path = folder.join(format!("{}.{number}.{}", self.job.id, extension.unwrap_or("bin")));
            files::write(&path, &made.bytes).map(|()| Kept { name: made.name, path }).map_err(internal)
        };
        block_in_place(|| {
            let mut done = output::shape(&reply.answer, &self.spec.output)?;
            done.images = reply.images.into_iter().map(&mut store).collect::<Result<_>>()?;
            done.files = reply.files.into_iter().map(&mut store).collect::<Result<_>>()?;
            Ok(done)
        })
    }

    fn uses(&self) -> Use {
        Use { site: self.spec.site, model: self.spec.model.clone(), images: self.question.wants_images }
    }

    fn check_not_stopped(&self) -> Result<()> {
        let stopped = self.job.queue.limits.check_not_stopped(self.spec.site, self.job.queued_at);
        stopped.inspect_err(|_| self.was_held_by_limits.store(true, Relaxed))
    }

    async fn wait_for_limits(&self, however_long: bool) -> Result<()> {
        self.check_not_stopped()?;
        let waited = self.job.queue.limits.wait_out(&self.uses(), however_long, |reason| self.step(reason)).await;
        waited.inspect_err(|_| self.was_held_by_limits.store(true, Relaxed))
    }
}

impl Supervisor for Attempts<'_> {
    fn step(&self, step: &str) {
        tracing::debug!("job {}: {step}", self.job.id);
        self.job.set_stage(Stage::Working(step.to_owned()));
    }

    fn wait_to_send(&self) -> BoxFuture<'_, Result<()>> {
        Box::pin(async {
            let queue = &self.job.queue;
            self.step("waiting for its turn to send");
            self.wait_for_limits(false).await?;
            queue.limits.space(self.spec.site, Duration::from_millis(self.spec.send_gap_ms)).await;
            let _ = queue.pauses.subscribe().wait_for(|pauses| *pauses == 0).await;
            // The send before this one may have met a limit meanwhile.
            self.wait_for_limits(false).await
        })
    }

    fn record(&self, sent: &Sent) -> Result<()> {
        let queue = &self.job.queue;
        let mut progress = self.job.progress();
        let slot = if self.is_correcting.load(Relaxed) { &mut progress.correction } else { &mut progress.sent };
        match (std::mem::replace(slot, sent.clone()), sent) {
            (Sent::No, _) => {
                self.job.check_orders()?;
                queue.check_daily_limit(self.spec.site, self.spec.daily_limits.get(&self.spec.site).copied(), 1)?;
                progress.messages += 1;
            }
            (_, Sent::No) => progress.messages -= 1,
            (Sent::Maybe, _) => {
                queue.limits.note_send(self.spec.site);
                if let Ok(site) = queue.site(self.spec.site) {
                    queue.tabs.prepare_spare(Start { address: site.fresh_chat(self.spec.temporary), site });
                }
            }
            _ => {}
        }
        self.job.set_progress(progress)
    }

    fn noticed(&self, notice: &Failure) {
        self.job.queue.notice(&self.uses(), &mut notice.clone());
    }

    fn remember(&self, choices: &Remembered) -> Result<()> {
        self.job.queue.remember(self.spec.site, choices)
    }
}
