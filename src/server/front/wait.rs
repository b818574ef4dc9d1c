//! One call's wait for its jobs, which outlives any one owner, and the last look at their files.

use super::{CallNews, Front, TIME_TO_ANSWER, Update};
use crate::base::door::Door;
use crate::base::failure::{Code, Failure, Result, internal};
use crate::base::next_step::NextStep;
use crate::jobs::output::{self, Mending, Permit};
use crate::jobs::{Call, Opened, Outcome, Status};
use crate::server::Link;
use crate::server::protocol::Request;
use crate::tools::clients::Client;
use crate::tools::{self, Ended, ToolResult, history, status};
use serde::de::DeserializeOwned;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::Duration;
use tokio::task::block_in_place;
use tokio::time::{Instant, timeout};

/// The owner may die this often during one call, with no job ending in between.
const MOST_RECONNECTS: usize = 20;
/// How long a watcher that named no wait stays for a look that its asking has started.
const SECONDS_TO_LOOK: f64 = 30.0;

/// Confirm it once the result has reached the caller. Until then, a repeat of the call collects the same answers.
#[derive(Default)]
pub struct Receipt(Option<Link>);

pub enum Subject {
    Submitted(Box<Call>),
    Watched(String),
}

pub struct Wait<'a> {
    front: &'a Front,
    subject: Subject,
    client: Client,
    started: Instant,
    wait_seconds: Option<f64>,
    page: Option<usize>,
    on_update: &'a (dyn Fn(Update) + Sync),
    /// As the first owner opened it.
    opened: Option<Opened>,
    outcomes: BTreeMap<usize, Outcome>,
}

enum Break {
    OwnerGone(std::io::Error),
    Failed(Failure),
}

impl<'a> Wait<'a> {
    pub fn new(
        front: &'a Front,
        subject: Subject,
        client: Client,
        started: Instant,
        wait_seconds: Option<f64>,
        page: Option<usize>,
        on_update: &'a (dyn Fn(Update) + Sync),
    ) -> Self {
        Self { front, subject, client, started, wait_seconds, page, on_update, opened: None, outcomes: BTreeMap::new() }
    }

    pub async fn run(mut self) -> Result<(ToolResult, Receipt)> {
        let mut reconnects = 0;
        while reconnects < MOST_RECONNECTS {
            let (known, link) =
                (self.outcomes.len(), self.front.link(matches!(self.subject, Subject::Submitted(_))).await?);
            match self.follow(link).await {
                Ok(finished) => return Ok(finished),
                Err(Break::Failed(failure)) => return Err(failure),
                Err(Break::OwnerGone(error)) => tracing::warn!("the owner has gone ({error}); reconnecting"),
            }
            reconnects = if self.outcomes.len() > known { 0 } else { reconnects + 1 };
        }
        Err(internal("The background process of gpt-tools keeps ending").then(NextStep::Repeat))
    }

    async fn follow(&mut self, mut link: Link) -> Result<(ToolResult, Receipt), Break> {
        let (id, count, end) = self.open(&mut link).await?;
        self.tell(|| CallNews::Opened(id.clone()));
        let mut most = Duration::ZERO;
        loop {
            let mut status: Status = ask(&mut link, &Request::Next { most_ms: most.as_millis() as u64 }, most).await?;
            for (position, mut outcome) in std::mem::take(&mut status.ended) {
                self.mend_files(&mut link, &mut outcome, Mending::AsItEnds).await?;
                self.tell(|| CallNews::Ended(position, Box::new(outcome.clone())));
                self.outcomes.insert(position, outcome);
            }
            if self.outcomes.len() == count && status.is_at_rest() && status.held + status.blocked == 0 {
                return self.conclude(&id, link).await;
            }
            let failures = self.outcomes.values().filter_map(Outcome::failure);
            status.need = status.need.or_else(|| failures.into_iter().find(|failure| failure.needs_person()).cloned());
            let message = status::progress(&status, self.outcomes.len(), count, self.client.door);
            let left = end.map(|end| end.saturating_duration_since(Instant::now()));
            if status.is_at_rest() || left.is_some_and(|left| left < Duration::from_millis(1)) {
                ask::<()>(&mut link, &Request::Detach, Duration::ZERO).await?;
                let mut result = status::unfinished(&id, &self.opened().plan, &status, &message, &self.client);
                if self.client.door == Door::Http {
                    let outcomes = self.take_outcomes(&mut link).await?;
                    let ended = Ended { id: &id, plan: &self.opened().plan, outcomes: &outcomes, client: self.client };
                    result.report.items = block_in_place(|| ended.items_so_far());
                }
                // Nothing counts as collected before the whole call has ended.
                return Ok((result, Receipt::default()));
            }
            let glimpses = match self.front.wants_glimpses {
                true => ask(&mut link, &Request::Glimpses, Duration::ZERO).await?,
                false => Vec::new(),
            };
            (self.on_update)(Update { id: id.clone(), ended: self.outcomes.len(), total: count, message, glimpses });
            most = left.unwrap_or(Duration::MAX).min(self.front.update_every);
        }
    }

    /// Gives the id that is waited for, its number of jobs, and when the wait ends.
    async fn open(&mut self, link: &mut Link) -> Result<(String, usize, Option<Instant>), Break> {
        let opening = match &self.subject {
            Subject::Submitted(call) => Request::Submit(Box::new(Cow::Borrowed(call))),
            // Asking a new owner again is no second request to look.
            Subject::Watched(id) => Request::Watch { id: id.clone(), collects: self.opened.is_none() },
        };
        let opened = ask(link, &opening, Duration::ZERO).await?;
        let opened: &Opened = self.opened.get_or_insert(opened);
        let (id, usual_wait) = match &mut self.subject {
            Subject::Submitted(call) => {
                call.id.clone_from(&opened.call);
                call.refusal_if_new = Some(Code::Unconfirmed.because(
                    "The journal has lost this call, whose prompts may have been sent. Look in the site's history before asking again.",
                ));
                (call.id.clone(), None)
            }
            Subject::Watched(id) => (id.clone(), Some(if opened.looks_again { SECONDS_TO_LOOK } else { 0.0 })),
        };
        let seconds = self.client.longest_wait(self.wait_seconds.or(usual_wait));
        Ok((
            id,
            opened.count,
            seconds.and_then(|seconds| self.started.checked_add(Duration::try_from_secs_f64(seconds).ok()?)),
        ))
    }

    fn tell(&self, sighting: impl FnOnce() -> CallNews) {
        self.front.onlooker.as_ref().map(|onlooker| onlooker.send(sighting()));
    }

    fn opened(&self) -> &Opened {
        self.opened.as_ref().expect("a call that has been opened")
    }

    /// Leaves the outcome true of the disk: by writing what is missing if the owner allows that, or else by saying less.
    async fn mend_files(&self, link: &mut Link, outcome: &mut Outcome, when: Mending) -> Result<(), Break> {
        let flaw = when.is_due(outcome).then(|| block_in_place(|| output::flaw(outcome)));
        let Some(flaw) = flaw.flatten() else { return Ok(()) };
        let job = outcome.id.clone();
        match ask::<Option<Permit>>(link, &Request::MayWrite { job: job.clone(), flaw }, Duration::ZERO).await {
            Ok(Some(permit)) => {
                let written = block_in_place(|| output::write(outcome, permit, &self.front.home.output()));
                outcome.saved = Some(written.clone().map(|written| written.files));
                ask::<()>(link, &Request::Written { job, written }, Duration::ZERO).await?;
            }
            Ok(None) => block_in_place(|| output::disown(outcome)),
            Err(Break::Failed(refusal)) if refusal.code == Code::WriteFailed => outcome.saved = Some(Err(refusal)),
            Err(other) => return Err(other),
        }
        Ok(())
    }

    /// The outcomes so far, ready to go out.
    async fn take_outcomes(&mut self, link: &mut Link) -> Result<Vec<(usize, Outcome)>, Break> {
        let mut outcomes: Vec<_> = std::mem::take(&mut self.outcomes).into_iter().collect();
        for (_, outcome) in &mut outcomes {
            self.mend_files(link, outcome, Mending::BeforeResult).await?;
            tools::word_failures(outcome, self.client.door);
        }
        Ok(outcomes)
    }

    async fn conclude(&mut self, id: &str, mut link: Link) -> Result<(ToolResult, Receipt), Break> {
        let (door, outcomes) = (self.client.door, self.take_outcomes(&mut link).await?);
        let ended = Ended { id, plan: &self.opened().plan, outcomes: &outcomes, client: self.client };
        let mut result = block_in_place(|| ended.result());
        if let Some(file) = ended.whole_file(&result) {
            let may_write = ask(&mut link, &Request::MayWriteWhole, Duration::ZERO).await?;
            block_in_place(|| ended.save_whole(&mut result, file, may_write));
        }
        if ended.wants_export() {
            match self.front.history(id, true).await {
                Ok(turns) => history::export(&mut result, &turns, &self.front.home.exports()),
                Err(failure) => result.warn(&format!("The chat was not exported. {}", failure.worded(door))),
            }
        }
        if !link.same_browser {
            let stop = door.sentence(&NextStep::ByPerson("run `gpt-tools stop` if those are wanted".into()));
            result.warn(&format!("The browser was already running with other settings than this client's. {stop}"));
        }
        let is_whole = ended.fit(&mut result, &self.front.home, self.page)?;
        // An answer that is in no file has not reached a caller who asked for the file.
        let is_unwritten = outcomes.iter().any(|(_, outcome)| outcome.is_unwritten());
        Ok((result, Receipt((is_whole && !is_unwritten).then_some(link))))
    }
}

/// `wait` is how long the owner was asked to take.
async fn ask<T: DeserializeOwned>(link: &mut Link, request: &Request<'_>, wait: Duration) -> Result<T, Break> {
    let reply = timeout(wait + TIME_TO_ANSWER, link.try_ask(request)).await.map_err(std::io::Error::from).flatten();
    Ok(reply.map_err(Break::OwnerGone)??)
}

impl From<Failure> for Break {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl Receipt {
    pub async fn confirm(self) {
        if let Some(mut link) = self.0 {
            let _ = ask::<()>(&mut link, &Request::Delivered, Duration::ZERO).await;
        }
    }
}
