//! Getting a tab to the page on which a question is asked or collected.

mod arrival;
pub mod kept;
mod project;

pub use arrival::{Absence, Arrival};

use super::menus::Chosen;
use super::probe::Look;
use super::site::Site;
use super::terms::Question;
use super::visit::Visit;
use crate::base::failure::{Code, Result};
use crate::base::next_step::NextStep;
use crate::sites::{TurnIds, encoded};
use project::ProjectHome;
use std::time::Duration;

/// The page that a tab should have ready for the next question like this one.
pub fn start_page(site: &Site, question: &Question) -> String {
    let in_project = question.project.as_ref().and_then(|given| site.likely_project_home(given));
    in_project.unwrap_or_else(|| Chosen::default().fresh_chat(site, question))
}

pub struct Opening<'v, 'a> {
    pub visit: &'v mut Visit<'a>,
    pub chosen: &'v mut Chosen,
}

impl Opening<'_, '_> {
    /// Leaves the tab ready to take the prompt.
    pub async fn open(&mut self, question: &Question) -> Result<()> {
        match (&question.chat, &question.project) {
            (Some(chat), _) => self.open_chat(chat).await,
            (None, Some(project)) => {
                self.chosen.project = Some(ProjectHome { visit: self.visit }.open(project).await?);
                Ok(())
            }
            (None, None) => self.arrive(&self.chosen.fresh_chat(self.visit.site, question), Absence::Impossible).await,
        }
    }

    async fn open_chat(&mut self, chat: &str) -> Result<()> {
        if kept::resume(self.visit, chat).await? {
            return Ok(());
        }
        self.arrive(&self.visit.site.chat(chat), Absence::Possible).await?;
        match self.wait_for_history(chat).await {
            Err(gone) if gone.code == Code::ChatGone => {
                // It is not established that a project's chat opens without its project.
                let address = self.address_in_project(chat).await.ok_or(gone)?;
                self.arrive(&address, Absence::Possible).await?;
                self.wait_for_history(chat).await
            }
            outcome => outcome,
        }
    }

    pub async fn reopen(&mut self, question: &Question, ids: &TurnIds) -> Result<()> {
        self.arrive(&self.visit.site.chat(ids.chat.as_deref().unwrap_or_default()), Absence::Possible).await?;
        self.visit.wire.follow_earlier(ids, question.chat.is_none());
        Ok(())
    }

    /// A prompt typed before the history is there would start a branch, or a new chat.
    async fn wait_for_history(&mut self, chat: &str) -> Result<()> {
        let gone = || Code::ChatGone.because("The chat is no longer there.").then(NextStep::StartNewChat);
        let has_left = |look: &Look| !look.url.is_empty() && !look.url.contains(chat);
        let is_decided = |look: &Look| has_left(look) || look.turn.is_some();
        if !self.visit.probe.wait_for(Duration::from_secs(2), is_decided).await? {
            match self.visit.account().read_stored(chat).await {
                (404 | 410, _) => return Err(gone()),
                // Its markup may be one that we do not know. The intercepted send must still name this chat.
                _ => _ = self.visit.probe.wait_for(self.visit.limits.quiet / 6, is_decided).await?,
            }
        }
        if has_left(&self.visit.probe.look) || matches!(self.visit.probe.look.status, 404 | 410) {
            return Err(gone());
        }
        if self.visit.probe.look.stop {
            // Words sent now would steer that answer instead of getting their own.
            self.visit.step("waiting for the chat's last answer to end");
            self.visit.probe.wait_for(self.visit.limits.timeout, |look| !look.stop).await?;
        }
        Ok(())
    }

    pub async fn load_accounts_chat(&mut self) -> Result<()> {
        let address = self.visit.site.accounts_chat(false);
        // A page that was loaded ahead shows what the account held then.
        self.visit.tab.take_ready(self.visit.site, &address);
        self.arrive(&address, Absence::Impossible).await
    }

    /// Where a chat is, if it is in a project and the site keeps those under the project's address.
    async fn address_in_project(&self, chat: &str) -> Option<String> {
        let address = self.visit.site.profile.pages.project_chat.as_ref()?;
        let project = self.visit.site.id.account().project_of(&self.visit.account().read_stored(chat).await.1)?;
        Some(
            self.visit
                .site
                .address(&address.replace("{project}", &encoded(&project)).replace("{chat}", &encoded(chat))),
        )
    }

    async fn arrive(&mut self, address: &str, absence: Absence) -> Result<()> {
        Arrival { visit: self.visit }.at(address, absence).await
    }
}
