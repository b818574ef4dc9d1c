//! Runs a tool for one client: reads its files, submits its jobs to the owner, waits, and words the result.

use super::Link;
use super::protocol::{Opened, Request};
use crate::base::failure::{Code, Result, internal};
use crate::base::home::Home;
use crate::base::settings::Settings;
use crate::jobs::{Call, Exchange, Outcome, Status, new_call_id, output};
use crate::tools::clients::Client;
use crate::tools::{self, Action, Context, Ended, ToolResult, history, status, usage};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio::task::block_in_place;
use tokio::time::{Instant, timeout};

/// The owner may die this often during one call, with no job ending in between.
const MOST_RECONNECTS: usize = 20;
/// Beyond the wait that it was asked for.
const TIME_TO_ANSWER: Duration = Duration::from_secs(60);

pub struct Front {
    pub home: Home,
    pub settings: Settings,
    /// What the caller's relative paths resolve against.
    pub directory: PathBuf,
    pub update_every: Duration,
}

/// How far a call has come.
pub struct Update {
    pub id: String,
    pub ended: usize,
    pub total: usize,
    pub message: String,
}

/// Confirm it once the result has reached the caller. Until then, a repeat of the call collects the same answers.
#[derive(Default)]
pub struct Receipt(Option<Link>);

enum Subject {
    Submitted(Call),
    Followed(String),
}

/// One call's wait, which outlives any one owner.
struct Wait<'a> {
    front: &'a Front,
    subject: Subject,
    client: Client,
    end: Option<Instant>,
    page: Option<usize>,
    outcomes: BTreeMap<usize, Outcome>,
    on_update: &'a (dyn Fn(Update) + Sync),
}

impl Front {
    pub fn new(home: Home, settings: Settings) -> Self {
        // Some clients and launchd start us in `/`.
        let directory = std::env::current_dir()
            .ok()
            .filter(|directory| directory != Path::new("/"))
            .unwrap_or_else(|| home.output());
        Self { home, settings, directory, update_every: Duration::from_secs(5) }
    }

    /// Dropping this future is how a call is cancelled: what was sent runs on, and the rest is held back.
    pub async fn call(
        &self,
        tool: &str,
        arguments: Map<String, Value>,
        client: Client,
        on_update: &(dyn Fn(Update) + Sync),
    ) -> (ToolResult, Receipt) {
        self.try_call(tool, arguments, client, on_update)
            .await
            .unwrap_or_else(|failure| (failure.into(), Receipt::default()))
    }

    async fn try_call(
        &self,
        tool: &str,
        arguments: Map<String, Value>,
        client: Client,
        on_update: &(dyn Fn(Update) + Sync),
    ) -> Result<(ToolResult, Receipt)> {
        let started = Instant::now();
        let (tool, mut histories) = (tools::find(tool)?, HashMap::new());
        let own_id = arguments.get("continuation_id").and_then(Value::as_str).map(str::trim);
        for id in tools::continued_ids(tool, &arguments) {
            match self.history(&id).await {
                // An item's unknown id fails that item alone.
                Err(unknown) if unknown.code == Code::BadInput && own_id != Some(&id) => {}
                history => _ = histories.insert(id, history?),
            }
        }
        let history = own_id.and_then(|id| histories.get(id)).map_or(&[][..], Vec::as_slice);
        let context = Context {
            home: &self.home,
            settings: &self.settings,
            directory: &self.directory,
            call_id: new_call_id(),
            history,
            histories: &histories,
        };
        let plain = |result| Ok((result, Receipt::default()));
        let (subject, wait_seconds, page) = match block_in_place(|| tool.action(arguments, &context))? {
            Action::Submit { call, .. } if call.jobs.is_empty() => {
                return plain(
                    Ended { id: &call.id, plan: &call.plan, outcomes: &[], is_for_agent: client.is_agent }.result(),
                );
            }
            Action::Submit { call, wait_seconds } => (Subject::Submitted(call), wait_seconds, None),
            Action::Cancel { id } => {
                return plain(status::cancelled(&id, self.ask(Request::Cancel { id: id.trim().into() }).await?));
            }
            Action::Usage(period) => return plain(usage::report(self.ask(Request::Usage { period }).await?)),
            Action::Status(asked) => match asked.continuation_id {
                Some(id) if asked.full_history == Some(true) || asked.export == Some(true) => {
                    let (id, history) = (id.trim(), self.history(id.trim()).await?);
                    let mut result = history::shown(id, &history);
                    if asked.export == Some(true) {
                        history::export(&mut result, &history, &self.home.exports());
                    }
                    let whole = self.home.long_results().join(format!("{id}-history.md"));
                    let call = format!("continuation_id=\"{id}\", full_history=true");
                    tools::fit(&mut result, &call, &whole, client.most_bytes, asked.page)?;
                    return plain(result);
                }
                Some(id) => (Subject::Followed(id.trim().into()), asked.wait_seconds.or(Some(0.0)), asked.page),
                None => {
                    let recent =
                        Request::Recent { directory: Some(self.directory.clone()), most: status::LISTED_CALLS };
                    return plain(status::listing(self.ask(recent).await?));
                }
            },
        };
        let end = client
            .patience(wait_seconds)
            .and_then(|seconds| started.checked_add(Duration::try_from_secs_f64(seconds).ok()?));
        Wait { front: self, subject, client, end, page, outcomes: BTreeMap::new(), on_update }.run().await
    }

    async fn history(&self, id: &str) -> Result<Vec<Exchange>> {
        self.ask(Request::History { id: id.to_owned() }).await
    }

    pub async fn link(&self, needs_browser: bool) -> Result<Link> {
        Link::open(&self.home, &self.settings, needs_browser).await
    }

    /// One question that needs no browser.
    pub async fn ask<T: DeserializeOwned>(&self, request: Request<'_>) -> Result<T> {
        timeout(TIME_TO_ANSWER, self.link(false).await?.ask(&request))
            .await
            .map_err(|_| internal("The gpt-tools owner does not answer"))?
    }
}

impl Wait<'_> {
    async fn run(mut self) -> Result<(ToolResult, Receipt)> {
        let mut reconnects = 0;
        while reconnects < MOST_RECONNECTS {
            let (known, link) =
                (self.outcomes.len(), self.front.link(matches!(self.subject, Subject::Submitted(_))).await?);
            match self.follow(link).await {
                Ok(finished) => return finished,
                Err(error) => tracing::warn!("the owner has gone ({error}); reconnecting"),
            }
            reconnects = if self.outcomes.len() > known { 0 } else { reconnects + 1 };
        }
        Err(internal("The gpt-tools owner keeps ending. Repeat the call to collect what was sent"))
    }

    /// The outer error means that the owner has gone.
    async fn follow(&mut self, mut link: Link) -> io::Result<Result<(ToolResult, Receipt)>> {
        let opening = match &self.subject {
            Subject::Submitted(call) => Request::Submit(Cow::Borrowed(call)),
            Subject::Followed(id) => Request::Follow { id: id.clone() },
        };
        let opened: Opened = match timeout(TIME_TO_ANSWER, link.try_ask(&opening)).await?? {
            Ok(opened) => opened,
            Err(failure) => return Ok(Err(failure)),
        };
        let id = match &mut self.subject {
            Subject::Submitted(call) => {
                call.id.clone_from(&opened.call);
                opened.call.clone()
            }
            Subject::Followed(id) => id.clone(),
        };
        let mut most = Duration::ZERO;
        loop {
            let next = Request::Next { most_ms: most.as_millis() as u64 };
            let mut status: Status = match timeout(most + TIME_TO_ANSWER, link.try_ask(&next)).await?? {
                Ok(status) => status,
                Err(failure) => return Ok(Err(failure)),
            };
            for (position, mut outcome) in std::mem::take(&mut status.ended) {
                if self.write_if_missing(&mut outcome, opened.was_delivered) {
                    let saved = Request::Saved { job: outcome.id.clone(), files: outcome.saved_files().to_vec() };
                    link.try_ask::<()>(&saved).await?.ok();
                }
                self.outcomes.insert(position, outcome);
            }
            if self.outcomes.len() == opened.count {
                return Ok(self.conclude(&id, &opened, link).await);
            }
            let message = status::progress(&status, self.outcomes.len(), opened.count);
            let left = self.end.map(|end| end.saturating_duration_since(Instant::now()));
            if status.is_at_rest() || left.is_some_and(|left| left < Duration::from_millis(1)) {
                let result = status::unfinished(&id, &opened.plan, &status, &message, &self.client);
                return Ok(link.try_ask::<()>(&Request::Detach).await?.map(|()| (result, Receipt::default())));
            }
            (self.on_update)(Update { id: id.clone(), ended: self.outcomes.len(), total: opened.count, message });
            most = left.unwrap_or(Duration::MAX).min(self.front.update_every);
        }
    }

    /// Writes what the owner was not allowed to, or what has gone before anyone collected it. True if it wrote.
    fn write_if_missing(&self, outcome: &mut Outcome, was_delivered: bool) -> bool {
        let is_missing = match &outcome.saved {
            Some(Ok(files)) => !was_delivered && !files.is_empty() && !files.iter().any(|file| file.exists()),
            _ => true,
        };
        if is_missing && outcome.result.as_ref().is_ok_and(|done| !done.erased && !done.skipped) {
            block_in_place(|| output::save(outcome, &self.front.home.output()));
            return outcome.failure().is_none();
        }
        false
    }

    async fn conclude(&mut self, id: &str, opened: &Opened, link: Link) -> Result<(ToolResult, Receipt)> {
        let outcomes: Vec<_> = std::mem::take(&mut self.outcomes).into_iter().collect();
        let ended = Ended { id, plan: &opened.plan, outcomes: &outcomes, is_for_agent: self.client.is_agent };
        let mut result = block_in_place(|| ended.result());
        if ended.wants_export() {
            history::export(&mut result, &self.front.history(id).await?, &self.front.home.exports());
        }
        if !link.same_browser {
            result.warn(
                "The browser was already running with other settings than this client's. `gpt-tools stop` ends it.",
            );
        }
        let whole = self.front.home.long_results().join(format!("{id}.md"));
        tools::fit(&mut result, &format!("continuation_id=\"{id}\""), &whole, self.client.most_bytes, self.page)?;
        Ok((result, Receipt(Some(link))))
    }
}

impl Receipt {
    pub async fn confirm(self) {
        if let Some(mut link) = self.0 {
            let _ = timeout(TIME_TO_ANSWER, link.try_ask::<()>(&Request::Delivered)).await;
        }
    }
}
