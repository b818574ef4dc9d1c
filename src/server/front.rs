//! Runs a tool for one client: reads its files, submits its jobs to the owner, waits, and words the result.

mod lookup;
mod wait;

pub use wait::Receipt;

use super::Link;
use super::protocol::Request;
use crate::base::door::Door;
use crate::base::failure::{Code, Result, internal};
use crate::base::home::Home;
use crate::base::settings::Settings;
use crate::jobs::{Outcome, new_call_id};
use crate::sites::{Glimpse, SiteId};
use crate::tools::clients::Client;
use crate::tools::{self, Action, Context, Ended, ToolResult, history, status, usage};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use tokio::sync::mpsc::UnboundedSender;
use tokio::task::block_in_place;
use tokio::time::{Instant, timeout};
use wait::{Subject, Wait};

/// Beyond the wait that it was asked for.
pub(super) const TIME_TO_ANSWER: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Front {
    pub home: Home,
    pub settings: Settings,
    /// What the caller's relative paths resolve against.
    pub directory: PathBuf,
    pub update_every: Duration,
    /// Whether updates say what each model is doing.
    pub wants_glimpses: bool,
    /// Hears of each job as it ends, before the call does.
    pub onlooker: Option<UnboundedSender<CallNews>>,
}

pub enum CallNews {
    /// With the id of the call that is waited for.
    Opened(String),
    /// With the job's position in that call.
    Ended(usize, Box<Outcome>),
}

/// How far a call has come.
pub struct Update {
    pub id: String,
    pub ended: usize,
    pub total: usize,
    pub message: String,
    pub glimpses: Vec<(SiteId, Glimpse)>,
}

impl Front {
    pub fn new(home: Home, settings: Settings) -> Self {
        // Some clients and launchd start us in `/`.
        let directory = std::env::current_dir()
            .ok()
            .filter(|directory| directory != Path::new("/"))
            .unwrap_or_else(|| home.output());
        Self { home, settings, directory, update_every: Duration::from_secs(5), wants_glimpses: false, onlooker: None }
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
            .unwrap_or_else(|failure| (ToolResult::failed(&failure, client.door), Receipt::default()))
    }

    /// Checks a call's arguments and reads its files. It sends nothing.
    pub async fn prepare(&self, tool: &str, mut arguments: Map<String, Value>, door: Door) -> Result<Action> {
        let (tool, mut histories) = (tools::find(tool)?, HashMap::new());
        let mut own_id = None;
        if let Some(id) = tool.own_continued_id(&mut arguments) {
            *id = self.resolve(id).await?;
            own_id = Some(id.clone());
        }
        for id in tools::continued_ids(tool, &arguments) {
            match self.history(&id, tool.quotes_history).await {
                // An item's unknown id fails that item alone.
                Err(unknown) if unknown.code == Code::BadInput && own_id.as_ref() != Some(&id) => {}
                history => _ = histories.insert(id, history?),
            }
        }
        let history = own_id.and_then(|id| histories.get(&id)).map_or(&[][..], Vec::as_slice);
        let context = Context {
            home: &self.home,
            settings: &self.settings,
            directory: &self.directory,
            door,
            call_id: new_call_id(),
            history,
            histories: &histories,
        };
        block_in_place(|| tool.action(arguments, &context))
    }

    async fn try_call(
        &self,
        tool: &str,
        arguments: Map<String, Value>,
        client: Client,
        on_update: &(dyn Fn(Update) + Sync),
    ) -> Result<(ToolResult, Receipt)> {
        let started = Instant::now();
        let plain = |result| Ok((result, Receipt::default()));
        let (subject, wait_seconds, page) = match self.prepare(tool, arguments, client.door).await? {
            Action::Submit { call, .. } if call.jobs.is_empty() => {
                return plain(Ended { id: &call.id, plan: &call.plan, outcomes: &[], client }.result());
            }
            Action::Submit { call, wait_seconds } => (Subject::Submitted(call), wait_seconds, None),
            Action::Cancel { id } => {
                let id = self.resolve(&id).await?;
                let count = match self.job_for(&id).await? {
                    Some(job) => self.ask(Request::Cancel { id: job }).await?,
                    None => 0,
                };
                return plain(status::cancelled(&id, count, client.door));
            }
            Action::Usage(period) => return plain(usage::report(self.ask(Request::Usage { period }).await?)),
            Action::Find(search) => return plain(self.find(search, client.door).await?),
            Action::List(page) => return plain(self.list(Some(self.directory.clone()), page, client.door).await?),
            Action::Inquire(mut asked) => {
                asked.id = self.resolve(&asked.id).await?;
                let Some(job) = self.job_for(&asked.id).await?.filter(|_| !asked.wants_history) else {
                    let turns = self.history(&asked.id, true).await?;
                    return plain(history::chat_result(&asked, turns, &self.home, client)?);
                };
                (Subject::Watched(job), asked.wait_seconds, asked.page)
            }
        };
        Wait::new(self, subject, client, started, wait_seconds, page, on_update).run().await
    }

    pub async fn link(&self, needs_browser: bool) -> Result<Link> {
        Link::open(&self.home, &self.settings, needs_browser).await
    }

    /// One question that needs no browser.
    pub async fn ask<T: DeserializeOwned>(&self, request: Request<'_>) -> Result<T> {
        timeout(TIME_TO_ANSWER, self.link(false).await?.ask(&request))
            .await
            .map_err(|_| internal("The background process of gpt-tools does not answer"))?
    }
}
