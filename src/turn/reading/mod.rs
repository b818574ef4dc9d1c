//! From the press of Send, or a reopened chat, to the answer with all that it made.

mod assets;
mod missing;
mod page;
mod research;
mod verdict;
mod watch;

pub use page::PageReader;

use super::menus::Chosen;
use super::sending::{PromptEntry, Sender};
use super::terms::{Fate, Heard, Question};
use super::visit::Visit;
use crate::base::failure::{Code, Result};
use crate::sites::{Answer, TurnIds, Witness};
use assets::Assets;
use missing::MissingParts;
use research::ResearchRun;
use std::time::Duration;
use tokio::sync::watch as watch_channel;
use tokio::time::{Instant, sleep_until};
use watch::Watcher;

pub struct Reader<'v, 'a> {
    pub visit: &'v mut Visit<'a>,
    pub chosen: &'v mut Chosen,
    pub entry: &'v mut PromptEntry,
}

impl Reader<'_, '_> {
    pub async fn read(&mut self, question: &Question) -> Result<Heard> {
        let timeout = self.visit.limits.timeout;
        let time_is_up = time_is_up(self.visit.deadline - timeout, timeout, self.visit.supervisor.timeout());
        let work = async {
            let sender = Sender { visit: self.visit, chosen: self.chosen, entry: self.entry };
            let heard = match Watcher::new(sender, question).watch().await? {
                Heard::Answer(reply) if question.wants_research() && !reply.is_report => {
                    ResearchRun { visit: self.visit }.doubt_reply(question, *reply).await?
                }
                heard => heard,
            };
            self.complete(question, heard).await
        };
        tokio::select! {
            heard = work => heard,
            timeout = time_is_up => {
                self.visit.limits.timeout = timeout;
                Err(self.visit.overdue())
            }
        }
    }

    /// From any page of the site.
    pub async fn look_at_research(&mut self, question: &Question, ids: &TurnIds) -> Result<Heard> {
        self.visit.step("looking at the research");
        let heard = ResearchRun { visit: self.visit }.look(question, ids).await?;
        self.complete(question, heard).await
    }

    /// Adds to an answer what it made, and what there is to warn of.
    async fn complete(&mut self, question: &Question, heard: Heard<Answer>) -> Result<Heard> {
        let answer = match heard {
            Heard::Answer(answer) => *answer,
            Heard::Researching(progress) => return Ok(Heard::Researching(progress)),
        };
        let fetch = async {
            let answer = MissingParts { visit: self.visit }.fill(question, answer).await?;
            Assets { visit: self.visit }.fetch(question, answer).await
        };
        let mut reply = fetch.await.inspect_err(|failure| {
            self.visit.fate = match failure.code {
                Code::Refused | Code::RateLimited => Fate::Failed,
                Code::Incomplete => Fate::Unfinished,
                _ => Fate::Unseen,
            }
        })?;
        reply.answer.warnings.append(&mut self.visit.warnings);
        if !reply.answer.is_report {
            self.chosen.flag_other_model(&self.visit.site.profile.models, &mut reply.answer);
        }
        if reply.answer.witness == Witness::Page {
            reply.answer.warnings.extend(verdict::unknown_banner(&self.visit.site.profile, &self.visit.probe.look));
        }
        Ok(Heard::Answer(Box::new(reply)))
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
