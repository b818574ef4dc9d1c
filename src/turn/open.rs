//! Getting a tab to a signed-in chat with a working editor, or naming what only the person can do about it.

use super::eyes::{Eyes, Look, missing};
use super::wire::Wire;
use super::{Question, Site, Turn};
use crate::base::failure::{Code, Failure, Result, Scope};
use crate::base::next_step::NextStep;
use crate::sites::TurnIds;
use serde::Deserialize;
use std::time::Duration;
use tokio::time::Instant;
use url::Url;

const LOOK_EVERY: Duration = Duration::from_millis(500);
/// A human check that clears by itself does so within about this long.
const TIME_TO_CLEAR: Duration = Duration::from_secs(30);
/// The page draws the end of an answer a little after the wire has had it.
const TIME_TO_CATCH_UP: Duration = Duration::from_secs(3);
const ASK_SESSION_EVERY: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Session {
    SignedIn,
    SignedOut,
    /// Not the same as signed out.
    Unknown,
    Unreachable,
}

pub(super) fn signed_out(site: &Site) -> Failure {
    Code::SignedOut
        .because(format!("{} is signed out.", site.id.title()))
        .then(NextStep::in_login_window(site.id, "sign in"))
}

pub(super) fn human_check(site: &Site) -> Failure {
    let (title, id) = (site.id.title(), site.id);
    Code::NeedsHuman
        .because(format!("{title} wants a person to pass a check."))
        .then(NextStep::in_login_window(id, "pass it"))
}

impl Turn<'_> {
    /// Leaves the tab ready to take the prompt.
    pub(super) async fn open(&mut self, question: &Question) -> Result<()> {
        match (&question.chat, &question.project) {
            (Some(chat), _) => self.open_chat(chat).await,
            (None, Some(project)) => self.open_project(project).await,
            (None, None) => self.arrive(&self.chosen.fresh_chat(self.site, question), false).await,
        }
    }

    async fn open_chat(&mut self, chat: &str) -> Result<()> {
        if self.resume(chat).await? {
            return Ok(());
        }
        self.arrive(&self.site.chat(chat), true).await?;
        match self.wait_for_history(chat).await {
            Err(gone) if gone.code == Code::ChatGone => {
                // It is not established that a project's chat opens without its project.
                let address = self.address_in_project(chat).await.ok_or(gone)?;
                self.arrive(&address, true).await?;
                self.wait_for_history(chat).await
            }
            outcome => outcome,
        }
    }

    /// Goes on in the page that gave the chat's last answer. False unless that is as good as the chat loaded afresh.
    async fn resume(&mut self, chat: &str) -> Result<bool> {
        let Some(kept) = self.tab.take_chat(self.site, &self.site.chat(chat)) else { return Ok(false) };
        self.step("opening the chat");
        self.wire = kept.wire;
        self.tab.page().keep_rendering(true).await?;
        // The page does not hear of a turn that was added elsewhere, and would start a branch before it.
        let (session, stored) = tokio::join!(self.session(), self.stored_chat(chat, ["latest_turns", "stored_chat"]));
        let last = stored.ok().and_then(|stored| self.site.id.account().last_message(&stored));
        if session != Session::SignedIn || last.is_none_or(|last| !kept.replies.contains(&last)) {
            return Ok(false);
        }
        let site = self.site;
        let has_ended =
            |look: &Look| look.editor && !look.is_writing() && site.chat_at(&look.url).as_deref() == Some(chat);
        if !self.eyes.wait_for(TIME_TO_CATCH_UP, has_ended).await? || !is_untroubled(site, &self.eyes.look) {
            return Ok(false);
        }
        self.drain_traffic();
        self.wire.forget_turn();
        self.supervisor.admitted();
        Ok(true)
    }

    pub(super) async fn reopen(&mut self, question: &Question, ids: &TurnIds) -> Result<()> {
        self.arrive(&self.site.chat(ids.chat.as_deref().unwrap_or_default()), true).await?;
        self.wire.expect(ids, question.chat.is_none());
        self.wire.is_recovering = true;
        Ok(())
    }

    /// Loads the page, unless the tab has it ready, and waits for its editor.
    pub(super) async fn arrive(&mut self, address: &str, may_be_gone: bool) -> Result<()> {
        self.step("opening the chat");
        self.load_editor(address, may_be_gone).await.inspect(|()| self.supervisor.admitted())
    }

    async fn load_editor(&mut self, address: &str, may_be_gone: bool) -> Result<()> {
        if self.tab.take_ready(self.site, address) {
            self.tab.page().keep_rendering(true).await?;
            // Whatever is wrong with a page from earlier may be its age.
            if self.wait_for_editor(may_be_gone).await.is_ok() {
                return Ok(());
            }
        }
        self.tab.load(self.site, address).await?;
        (self.eyes, self.wire) = (Eyes::new(self.site, self.tab.page().clone()), Wire::new(self.site));
        match self.wait_for_editor(may_be_gone).await {
            Err(check) if check == human_check(self.site) => {
                self.wait_for_check_to_clear(check).await?;
                self.wait_for_editor(may_be_gone).await
            }
            // With a fresh page that shows an account, the session's word is only one signal of two.
            Err(failure)
                if failure.code == Code::SignedOut && self.eyes.look.signed_in && !self.eyes.look.signed_out =>
            {
                Ok(())
            }
            outcome => outcome,
        }
    }

    async fn wait_for_editor(&mut self, may_be_gone: bool) -> Result<()> {
        let mut asked_at = Instant::now();
        loop {
            self.eyes.next(LOOK_EVERY).await?;
            if let Some(obstacle) = self.obstacle().await? {
                return Err(obstacle);
            }
            let look = &self.eyes.look;
            match look.status {
                _ if look.editor => break,
                404 | 410 if may_be_gone => return Ok(()),
                429 => return Err(Failure::limit(Scope::Site, None, "The site answered HTTP 429 for its page.")),
                status @ 500.. => {
                    return Err(Code::SiteError.because(format!("The site answered HTTP {status} for its page.")));
                }
                // A signed-out app may show nothing at all.
                _ if asked_at.elapsed() > ASK_SESSION_EVERY => {
                    asked_at = Instant::now();
                    if self.session().await == Session::SignedOut {
                        return Err(signed_out(self.site));
                    }
                }
                _ if self.eyes.changed_at.elapsed() < self.patience.quiet => {}
                // An answer can be collected without an editor.
                _ if may_be_gone => return Ok(()),
                _ => return Err(self.blocking_notice().unwrap_or_else(|| missing(self.site, "editor"))),
            }
        }
        match self.session().await {
            Session::SignedOut => Err(signed_out(self.site)),
            Session::Unreachable if !self.tab.page().is_open() => Err(crate::browser::BrowserError::Closed.into()),
            Session::Unreachable => {
                Err(Code::NoNetwork.because("The site stopped responding. Check the network, then try again."))
            }
            Session::SignedIn | Session::Unknown => Ok(()),
        }
    }

    pub(super) async fn session(&self) -> Session {
        self.tab.page().call("sessionState", &self.site.profile.api).await.unwrap_or(Session::Unknown)
    }

    /// What stands between the page as last seen and a prompt.
    async fn obstacle(&mut self) -> Result<Option<Failure>> {
        self.drain_traffic();
        if let Some(wanted) = wants_person(self.site, &self.eyes.look) {
            return Ok(Some(wanted));
        }
        if Url::parse(&self.eyes.look.url).is_ok_and(|url| self.site.profile.pages.restricted.has(url.path())) {
            return Ok(Some(Code::AccountWarning.because("The site says that this account is restricted.")));
        }
        let is_dismissed = self.dismiss_dialog().await?;
        let blocking = self.eyes.look.dialog.as_ref().filter(|_| self.eyes.look.blocked && !is_dismissed);
        Ok(blocking.map(|words| self.dialogs().in_the_way(words)))
    }

    /// It touches nothing. The person passes a check in a plain browser, since they may be unable to in this one.
    async fn wait_for_check_to_clear(&mut self, check: Failure) -> Result<()> {
        self.step("waiting for the site's check to clear by itself");
        self.supervisor.noticed(&check);
        let site = self.site;
        let has_cleared = |look: &Look| wants_person(site, look).map_or(look.editor, |other| other != check);
        let most =
            TIME_TO_CLEAR.min(self.deadline.saturating_duration_since(Instant::now()).saturating_sub(LOOK_EVERY));
        if self.eyes.wait_for(most, has_cleared).await? { Ok(()) } else { Err(check) }
    }

    /// A prompt typed before the history is there would start a branch, or a new chat.
    async fn wait_for_history(&mut self, chat: &str) -> Result<()> {
        let gone = || Code::ChatGone.because("The chat is no longer there.").then(NextStep::StartNewChat);
        let has_left = |look: &Look| !look.url.is_empty() && !look.url.contains(chat);
        let is_decided = |look: &Look| has_left(look) || look.turn.is_some();
        if !self.eyes.wait_for(Duration::from_secs(2), is_decided).await? {
            match self.read_stored(chat).await {
                (404 | 410, _) => return Err(gone()),
                // Its markup may be one that we do not know. The held send must still name this chat.
                _ => _ = self.eyes.wait_for(self.patience.quiet / 6, is_decided).await?,
            }
        }
        if has_left(&self.eyes.look) || matches!(self.eyes.look.status, 404 | 410) {
            return Err(gone());
        }
        if self.eyes.look.stop {
            // Words sent now would steer that answer instead of getting their own.
            self.step("waiting for the chat's last answer to end");
            self.eyes.wait_for(self.patience.timeout, |look| !look.stop).await?;
        }
        Ok(())
    }
}

/// A notice from an earlier turn may no longer hold, and would be taken for one about the next.
fn is_untroubled(site: &Site, look: &Look) -> bool {
    let mut said = look.said_by_composer().chain(look.said_of_turn()).chain(&look.dialog);
    let has_failure = said.any(|words| site.profile.meaning(words).failure().is_some());
    !(has_failure || look.blocked || look.asks_user || look.research_on) && wants_person(site, look).is_none()
}

pub(super) fn wants_person(site: &Site, look: &Look) -> Option<Failure> {
    let url = Url::parse(&look.url).ok().filter(|url| url.scheme().starts_with("http"))?;
    let pages = &site.profile.pages;
    let has_title =
        look.title.as_ref().zip(pages.human_check_title.as_ref()).is_some_and(|(title, of)| of.is_match(title));
    if look.human_check || has_title || pages.human_check.has(url.path()) || (look.status == 403 && !look.editor) {
        return Some(human_check(site));
    }
    // Signing in passes through other hosts.
    (look.signed_out || pages.sign_in.has(url.path()) || url.origin() != site.base.origin()).then(|| signed_out(site))
}
