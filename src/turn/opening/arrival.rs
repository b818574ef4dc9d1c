//! Getting a tab to a signed-in page with a working editor, or naming what only the person can do about it.

use crate::base::failure::{Code, Failure, Result, Scope};
use crate::turn::account::SignInState;
use crate::turn::probe::{Look, PageProbe, missing};
use crate::turn::visit::Visit;
use crate::turn::wire::Wire;
use std::time::Duration;
use tokio::time::Instant;
use url::Url;

const LOOK_EVERY: Duration = Duration::from_millis(500);
/// A human check that clears by itself does so within about this long.
const TIME_TO_CLEAR: Duration = Duration::from_secs(30);
const ASK_SESSION_EVERY: Duration = Duration::from_secs(3);

/// Whether the page may turn out not to exist, as a chat or a project may. Then it need not have an editor.
#[derive(Clone, Copy, PartialEq)]
pub enum Absence {
    Possible,
    Impossible,
}

pub struct Arrival<'v, 'a> {
    pub visit: &'v mut Visit<'a>,
}

impl Arrival<'_, '_> {
    /// Gets the tab to a fresh chat, and leaves that ready for another turn.
    pub async fn stand_by(&mut self) -> Result<()> {
        let address = self.visit.site.fresh_chat(false);
        self.at(&address, Absence::Impossible).await?;
        self.visit.leave_ready(&address);
        Ok(())
    }

    /// Loads the page, unless the tab has it ready, and waits for its editor.
    pub async fn at(&mut self, address: &str, absence: Absence) -> Result<()> {
        self.visit.step("opening the chat");
        self.load_editor(address, absence).await.inspect(|()| self.visit.supervisor.admitted())
    }

    async fn load_editor(&mut self, address: &str, absence: Absence) -> Result<()> {
        if let Some(wire) = self.visit.tab.take_ready(self.visit.site, address) {
            self.visit.wire = wire;
            self.visit.tab.page().keep_rendering(true).await?;
            // Whatever is wrong with a page from earlier may be its age.
            if self.wait_for_editor(absence).await.is_ok() {
                return Ok(());
            }
        }
        self.visit.tab.load(self.visit.site, address).await?;
        (self.visit.probe, self.visit.wire) =
            (PageProbe::new(self.visit.site, self.visit.tab.page().clone()), Wire::new(self.visit.site));
        match self.wait_for_editor(absence).await {
            Err(check) if check == self.visit.site.human_check() => {
                self.wait_for_check_to_clear(check).await?;
                self.wait_for_editor(absence).await
            }
            // With a fresh page that shows an account, the session's word is only one signal of two.
            Err(failure)
                if failure.code == Code::SignedOut
                    && self.visit.probe.look.signed_in
                    && !self.visit.probe.look.signed_out =>
            {
                Ok(())
            }
            outcome => outcome,
        }
    }

    async fn wait_for_editor(&mut self, absence: Absence) -> Result<()> {
        let mut asked_at = Instant::now();
        loop {
            self.visit.probe.next(LOOK_EVERY).await?;
            if let Some(obstacle) = self.obstacle().await? {
                return Err(obstacle);
            }
            let look = &self.visit.probe.look;
            match look.status {
                _ if look.editor => break,
                404 | 410 if absence == Absence::Possible => return Ok(()),
                429 => return Err(Failure::limit(Scope::Site, None, "The site answered HTTP 429 for its page.")),
                status @ 500.. => {
                    return Err(Code::SiteError.because(format!("The site answered HTTP {status} for its page.")));
                }
                // A signed-out app may show nothing at all.
                _ if asked_at.elapsed() > ASK_SESSION_EVERY => {
                    asked_at = Instant::now();
                    if self.visit.account().sign_in().await == SignInState::SignedOut {
                        return Err(self.visit.site.signed_out());
                    }
                }
                _ if self.visit.probe.changed_at.elapsed() < self.visit.limits.quiet => {}
                // An answer can be collected without an editor.
                _ if absence == Absence::Possible => return Ok(()),
                _ => return Err(self.visit.blocking_notice().unwrap_or_else(|| missing(self.visit.site, "editor"))),
            }
        }
        match self.visit.account().sign_in().await {
            SignInState::SignedOut => Err(self.visit.site.signed_out()),
            SignInState::Unreachable if !self.visit.tab.page().is_open() => {
                Err(crate::browser::BrowserError::Closed.into())
            }
            SignInState::Unreachable => {
                Err(Code::NoNetwork.because("The site stopped responding. Check the network, then try again."))
            }
            SignInState::SignedIn | SignInState::Unknown => Ok(()),
        }
    }

    /// What stands between the page as last seen and a prompt.
    async fn obstacle(&mut self) -> Result<Option<Failure>> {
        self.visit.drain_traffic();
        if let Some(wanted) = self.visit.probe.look.wants_person(self.visit.site) {
            return Ok(Some(wanted));
        }
        if Url::parse(&self.visit.probe.look.url)
            .is_ok_and(|url| self.visit.site.profile.pages.restricted.has(url.path()))
        {
            return Ok(Some(Code::AccountWarning.because("The site says that this account is restricted.")));
        }
        let is_dismissed = self.visit.dismiss_dialog().await?;
        let blocking = self.visit.probe.look.dialog.as_ref().filter(|_| self.visit.probe.look.blocked && !is_dismissed);
        Ok(blocking.map(|words| self.visit.dialogs().in_the_way(words)))
    }

    /// It touches nothing. The person passes a check in a plain browser, since they may be unable to in this one.
    async fn wait_for_check_to_clear(&mut self, check: Failure) -> Result<()> {
        self.visit.step("waiting for the site's check to clear by itself");
        self.visit.supervisor.noticed(&check);
        let site = self.visit.site;
        let has_cleared = |look: &Look| look.wants_person(site).map_or(look.editor, |other| other != check);
        let most =
            TIME_TO_CLEAR.min(self.visit.deadline.saturating_duration_since(Instant::now()).saturating_sub(LOOK_EVERY));
        if self.visit.probe.wait_for(most, has_cleared).await? { Ok(()) } else { Err(check) }
    }
}
