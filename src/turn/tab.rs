//! A tab that knows which page it has ready, or which chat it keeps.

use super::probe::PageProbe;
use super::site::Site;
use super::wire::Wire;
use crate::base::failure::{Code, Result};
use crate::browser::{Page, RestoredWindow, Tab, Traffic};
use crate::sites::profile::{Paths, Profile};
use jiff::Timestamp;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::timeout;

const TIME_TO_RESPOND: Duration = Duration::from_secs(20);

pub struct ChatTab {
    tab: Tab,
    /// `None` while a turn uses the page, and after one that left it fit for nothing.
    idle: Option<Box<IdlePage>>,
    /// The page that is loaded is a temporary chat.
    is_private: bool,
    pub loads: usize,
    /// By the wall clock, which runs on while the machine sleeps.
    pub(super) loaded_at: Timestamp,
}

/// A page that a later turn can use without loading it.
struct IdlePage {
    address: String,
    profile: Arc<Profile>,
    /// It knows of the streams that the page has opened already.
    wire: Wire,
    /// By the wall clock, like `loaded_at`.
    since: Timestamp,
    content: IdleContent,
}

#[derive(PartialEq)]
enum IdleContent {
    FreshChat,
    /// A chat whose last turn ended well, with the ids of the messages that answered our prompt.
    AnsweredChat(Vec<String>),
}

impl IdlePage {
    fn serves(&self, site: &Site, address: &str) -> bool {
        let is_fresh = self.since.duration_until(Timestamp::now()).unsigned_abs() < ChatTab::FRESH_FOR;
        is_fresh && self.address == address && Arc::ptr_eq(&self.profile, &site.profile)
    }

    fn is_ready(&self) -> bool {
        self.content == IdleContent::FreshChat
    }
}

impl ChatTab {
    /// After this an idle page is loaded again rather than used.
    pub const FRESH_FOR: Duration = Duration::from_secs(300);

    pub fn new(tab: Tab) -> Self {
        Self { tab, idle: None, is_private: false, loads: 0, loaded_at: Timestamp::now() }
    }

    pub fn page(&self) -> &Page {
        &self.tab.page
    }

    pub(super) fn traffic(&mut self) -> &mut UnboundedReceiver<Traffic> {
        &mut self.tab.traffic
    }

    /// Starts loading a page for a later turn.
    pub async fn preload(&mut self, site: &Site, address: &str) -> Result<()> {
        if !self.has_ready(site, address) {
            self.load(site, address).await?;
            self.keep_ready(site, address, Wire::new(site));
        }
        Ok(())
    }

    /// A page whose editor does not come is left to the turn that takes it.
    pub async fn wait_for_editor(&self, site: &Site, most: Duration) {
        let _ = PageProbe::new(site, self.page().clone()).wait_for(most, |look| look.editor).await;
    }

    pub(super) fn keep_chat(&mut self, site: &Site, address: String, wire: Wire, replies: Vec<String>) {
        self.page().intercept_requests(false);
        let (profile, content) = (site.profile.clone(), IdleContent::AnsweredChat(replies));
        self.idle = Some(Box::new(IdlePage { address, profile, wire, since: Timestamp::now(), content }));
    }

    /// The address of the chat that the tab keeps for a follow-up.
    pub fn kept_chat(&self) -> Option<&str> {
        self.idle.as_ref().filter(|idle| !idle.is_ready()).map(|kept| kept.address.as_str())
    }

    /// Gives its wire and the ids of its last replies, once, if the tab has kept this chat since not long ago.
    pub(super) fn take_chat(&mut self, site: &Site, address: &str) -> Option<(Wire, Vec<String>)> {
        let kept = self.idle.take_if(|idle| !idle.is_ready() && idle.serves(site, address))?;
        let IdleContent::AnsweredChat(replies) = kept.content else { return None };
        Some((kept.wire, replies))
    }

    /// Lets time pass. A kept chat's traffic is followed meanwhile, so that it does not pile up.
    pub async fn rest(&mut self, duration: Duration) {
        let follow = async {
            while let Some(kept) = self.idle.as_mut().filter(|idle| !idle.is_ready())
                && let Some(traffic) = self.tab.traffic.recv().await
            {
                let has_closed = matches!(traffic, Traffic::Closed { .. });
                kept.wire.take(traffic);
                if has_closed {
                    kept.wire.forget_turn();
                }
            }
            std::future::pending::<()>().await
        };
        let _ = timeout(duration, follow).await;
    }

    /// For a page that nothing has been done to.
    pub(super) fn keep_ready(&mut self, site: &Site, address: &str, wire: Wire) {
        let (address, profile, content) = (address.to_owned(), site.profile.clone(), IdleContent::FreshChat);
        self.idle = Some(Box::new(IdlePage { address, profile, wire, since: self.loaded_at, content }));
    }

    /// Gives its wire, once, if the tab has this page fresh and untouched.
    pub(super) fn take_ready(&mut self, site: &Site, address: &str) -> Option<Wire> {
        let has_ready = self.has_ready(site, address);
        self.idle.take().filter(|_| has_ready).map(|ready| ready.wire)
    }

    fn has_ready(&self, site: &Site, address: &str) -> bool {
        self.idle.as_ref().is_some_and(|idle| idle.is_ready() && idle.serves(site, address))
    }

    pub(super) async fn load(&mut self, site: &Site, address: &str) -> Result<()> {
        self.leave().await;
        if address == site.fresh_chat(true) || address == site.accounts_chat(true) {
            self.is_private = true;
            self.tab.begin_private_page();
        }
        let (page, wire) = (&self.tab.page, &site.profile.wire);
        let captured = Paths::union(&[&wire.send, &wire.streams, &wire.documents]);
        let interceptable = wire.send.patterns.iter().chain(&wire.guest_send.patterns);
        tokio::try_join!(page.listen(captured, interceptable), page.keep_rendering(true))?;
        (self.loads, self.loaded_at) = (self.loads + 1, Timestamp::now());
        let error = timeout(TIME_TO_RESPOND, page.navigate(address))
            .await
            .unwrap_or_else(|_| Ok(Some("no response".into())))?;
        match error.as_deref() {
            // The page went elsewhere by itself, or has an error status that it will show.
            None | Some("net::ERR_ABORTED" | "net::ERR_HTTP_RESPONSE_CODE_FAILURE") => Ok(()),
            Some(error) => Err(Code::NoNetwork.because(format!(
                "{} could not be reached ({error}). Check the network and the site's address, then try again.",
                site.base
            ))),
        }
    }

    /// Leaves the site, so that the tab costs nothing.
    pub async fn park(&mut self) -> Result<()> {
        self.leave().await;
        self.tab.page.navigate("about:blank").await?;
        Ok(self.tab.page.keep_rendering(false).await?)
    }

    /// Drops all that the last page left. A send that it makes from here on is never released.
    async fn leave(&mut self) {
        let was_used = self.idle.take().is_none_or(|idle| !idle.is_ready());
        if self.loads > 0 {
            let _ = timeout(Duration::from_secs(2), self.tab.page.call::<bool>("forgetTab", ())).await;
        }
        if std::mem::take(&mut self.is_private) && was_used {
            // The page goes first, or it could write to the cache again.
            let _ = self.tab.page.navigate("about:blank").await;
            self.tab.end_private_page().await;
        }
        while let Ok(traffic) = self.tab.traffic.try_recv() {
            if let Traffic::Intercepted(late) = traffic {
                let _ = late.block().await;
            }
        }
    }

    pub(super) async fn restore_window(&self) -> Option<RestoredWindow> {
        self.tab.restore_window().await
    }

    pub async fn close(mut self) {
        if self.is_private {
            let _ = timeout(TIME_TO_RESPOND, self.leave()).await;
        }
        self.tab.close().await;
    }
}
