//! Calls a tool for a person or a shell: progress on the terminal, Ctrl-C, and the answer alone on standard output.

use super::progress::ProgressDisplay;
use super::{login, remark, write_line};
use crate::base::failure::{Code, Failure, Result};
use crate::jobs::Overview;
use crate::server::protocol::Request;
use crate::server::{Front, Receipt, asked_to_end};
use crate::sites::SiteId;
use crate::tools::clients::Client;
use crate::tools::{Block, State, ToolEffect, ToolResult, find};
use serde_json::{Map, Value};
use std::io::{IsTerminal, stderr, stdin};

/// A call that has ended, whose result nobody has seen yet.
pub struct CallResult {
    pub result: ToolResult,
    pub receipt: Receipt,
}

/// Fails if the call is interrupted or has not ended. The tool's own failure is in the reply.
pub async fn call(front: Front, tool: &str, arguments: Value) -> Result<CallResult> {
    let Value::Object(mut arguments) = arguments else { unreachable!("arguments are an object") };
    if let Some(Value::String(id)) = arguments.get_mut("continuation_id") {
        *id = whole_id(&front, id).await?;
    }
    loop {
        let reply = call_once(&front, tool, arguments.clone()).await?;
        let Some(site) = reply.accepted_login(&front).await? else { return Ok(reply) };
        // With its result unconfirmed, the same call sends only what is missing.
        drop(reply);
        let aside = |text: &str| {
            remark(text);
            Ok(())
        };
        login::run(&front, site, aside).await?;
    }
}

/// What a person may type for an id: its start, a chat's link, or `last`.
pub async fn whole_id(front: &Front, typed: &str) -> Result<String> {
    if typed.trim() == "last" { front.last_id().await } else { front.resolve(typed).await }
}

async fn call_once(front: &Front, tool: &str, arguments: Map<String, Value>) -> Result<CallResult> {
    let reply = attend(front, tool, arguments).await?;
    let progress = reply.text().lines().next().unwrap_or_default().to_owned();
    let id = reply.result.report.whole.continuation_id.as_deref().unwrap_or_default();
    match reply.result.report.status {
        State::Running => Err(Code::TimedOut.because(progress).and(format!("Run `gpt-tools jobs {id} --wait`."))),
        State::Held => Err(Code::Cancelled.because(progress).and("Run its command again to send what is missing.")),
        State::Done | State::Failed => Ok(reply),
    }
}

/// Fails only if it is interrupted.
pub async fn attend(front: &Front, tool: &str, arguments: Map<String, Value>) -> Result<CallResult> {
    let progress = ProgressDisplay::start();
    let (front, on_update) = (progress.informed_by(front), |update| progress.show(&update));
    let ended = tokio::select! {
        () = asked_to_end() => None,
        ended = front.call(tool, arguments, Client::default(), &on_update) => Some(ended),
    };
    let Some((result, receipt)) = ended else {
        return Err(Code::Cancelled.because(match find(tool)?.effect {
            ToolEffect::Sends => {
                "Interrupted. What was sent runs on, and the rest is held back. Run the same command again to collect the rest."
            }
            _ => "Interrupted. Run the same command again to go on.",
        }));
    };
    Ok(CallResult { result, receipt })
}

impl CallResult {
    /// Offers the sign-in window to a person at a terminal, if a site's need for them made the call fail.
    async fn accepted_login(&self, front: &Front) -> Result<Option<SiteId>> {
        let report = &self.result.report;
        let errors = report.items.iter().flatten().chain([&report.whole]).filter_map(|item| item.error.as_ref());
        let needs: Vec<_> = errors.filter(|error| error.needs_person()).collect();
        if needs.is_empty() || !stdin().is_terminal() || !stderr().is_terminal() {
            return Ok(None);
        }
        let was_met = |need: &Failure| needs.iter().any(|error| error.message.contains(&need.message));
        let sites = front.ask::<Overview>(Request::Overview).await?.sites.into_iter();
        let Some((site, need)) = sites.filter_map(|known| Some((known.site, known.need.filter(was_met)?))).next()
        else {
            return Ok(None);
        };
        remark(&format!("{need}\nOpen {} now, and go on afterwards? [Y/n]", site.title()));
        let line = tokio::select! {
            () = asked_to_end() => None,
            line = tokio::task::spawn_blocking(|| stdin().lines().next()?.ok()) => line.ok().flatten(),
        };
        Ok(line.filter(|line| matches!(line.trim().to_lowercase().as_str(), "" | "y" | "yes")).map(|_| site))
    }

    /// What the tool says, unless that is only its failure.
    pub fn text(&self) -> String {
        let report = &self.result.report;
        let texts = self.result.blocks.iter().filter_map(|block| match block {
            Block::Text(text) if report.whole.error.is_none() || report.items.is_some() => Some(text.as_str()),
            _ => None,
        });
        texts.collect::<Vec<_>>().join("\n\n")
    }

    /// The files that the call wrote, one on each line.
    pub fn paths(&self) -> String {
        let report = &self.result.report;
        let files = report.items.iter().flatten().chain([&report.whole]).flat_map(|item| &item.files);
        files.map(|file| format!("{}\n", file.display())).collect()
    }

    /// Prints `answer` and the tool's note. Fails if the call did, or any item of it.
    pub async fn deliver(self, answer: &str) -> Result<()> {
        let was_read = answer.is_empty() || write_line(answer)?;
        self.result.note.iter().for_each(|line| remark(line));
        if was_read {
            self.receipt.confirm().await;
        }
        let report = self.result.report;
        let Some(items) = report.items else { return report.whole.error.map_or(Ok(()), Err) };
        report.failures.failure(items.len()).map_or(Ok(()), Err)
    }

    pub async fn deliver_text(self) -> Result<()> {
        let text = self.text();
        self.deliver(&text).await
    }

    pub async fn deliver_paths(self) -> Result<()> {
        let paths = self.paths();
        self.deliver(&paths).await
    }
}
