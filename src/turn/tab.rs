//! A tab that knows which page it has ready, or which chat it keeps.

use super::probe::PageProbe;
use super::site::Site;
use super::wire::Wire;
use crate::base::failure::{Code, Result};
use crate::browser::{Page, Shown, Tab, Traffic};
use crate::sites::profile::{Paths, Profile};
use jiff::Timestamp;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::timeout;

const TIME_TO_RESPOND: Duration = Duration::from_secs(20);

pub struct ChatTab {
    tab: Tab,
    /// The page that is loaded and untouched.
    ready: Option<Ready>,
    /// The chat that the page shows since a turn that ended well.
    kept: Option<Box<KeptChat>>,
    /// The page that is loaded is a temporary chat.
    is_private: bool,
    pub loads: usize,
    /// By the wall clock, which runs on while the machine sleeps.
    pub(super) loaded_at: Timestamp,
}

struct Ready {
    address: String,
    profile: Arc<Profile>,
    /// It knows of the streams that the page has opened already.
    wire: Box<Wire>,
}

pub(super) struct KeptChat {
    pub address: String,
    pub profile: Arc<Profile>,
    /// The ids of the messages that answered our prompt.
    pub replies: Vec<String>,
    pub wire: Wire,
}

impl ChatTab {
    /// After this a ready page is loaded again rather than used.
    pub const FRESH_FOR: Duration = Duration::from_secs(300);

    pub fn new(tab: Tab) -> Self {
        Self { tab, ready: None, kept: None, is_private: false, loads: 0, loaded_at: Timestamp::now() }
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

    pub(super) fn keep_chat(&mut self, kept: KeptChat) {
        self.page().intercept_requests(false);
        self.kept = Some(Box::new(kept));
    }

    /// The address of the chat that the tab keeps for a follow-up.
    pub fn kept_chat(&self) -> Option<&str> {
        self.kept.as_ref().map(|kept| kept.address.as_str())
    }

    pub(super) fn take_chat(&mut self, site: &Site, address: &str) -> Option<Box<KeptChat>> {
        self.kept.take().filter(|kept| kept.address == address && Arc::ptr_eq(&kept.profile, &site.profile))
    }

    /// Lets time pass. A kept chat's traffic is followed meanwhile, so that it does not pile up.
    pub async fn rest(&mut self, duration: Duration) {
        let follow = async {
            while let Some(kept) = &mut self.kept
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
        self.ready = Some(Ready { address: address.to_owned(), profile: site.profile.clone(), wire: wire.into() });
    }

    /// Gives its wire, once, if the tab has this page fresh and untouched.
    pub(super) fn take_ready(&mut self, site: &Site, address: &str) -> Option<Wire> {
        let has_ready = self.has_ready(site, address);
        self.ready.take().filter(|_| has_ready).map(|ready| *ready.wire)
    }

    fn has_ready(&self, site: &Site, address: &str) -> bool {
        self.ready.as_ref().is_some_and(|ready| {
            let is_fresh = self.loaded_at.duration_until(Timestamp::now()).unsigned_abs() < Self::FRESH_FOR;
            is_fresh && ready.address == address && Arc::ptr_eq(&ready.profile, &site.profile)
        })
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
        let was_used = self.ready.take().is_none();
        self.kept = None;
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

    pub(super) async fn restore_window(&self) -> Option<Shown> {
        self.tab.restore_window().await
    }

    pub async fn close(mut self) {
        if self.is_private {
            let _ = timeout(TIME_TO_RESPOND, self.leave()).await;
        }
        self.tab.close().await;
    }
}
