//! The running browser: its tabs and its window.

use super::channel::Channel;
use super::launch::Launch;
use super::page::Page;
use super::{BrowserError, Traffic, private_cache, process, remote, tap};
use crate::base::failure::Result;
use crate::base::home::Home;
use crate::base::lock;
use chromiumoxide_cdp::cdp::browser_protocol::browser::{
    Bounds, CloseParams, GetWindowForTargetParams, SetWindowBoundsParams, WindowId, WindowState,
};
use chromiumoxide_cdp::cdp::browser_protocol::network::ClearBrowserCacheParams;
use chromiumoxide_cdp::cdp::browser_protocol::target::{
    self, ActivateTargetParams, AttachToTargetParams, AttachToTargetReturns, CloseTargetParams, CreateTargetParams,
    CreateTargetReturns, GetTargetsParams, TargetId,
};
use serde::Deserialize;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::process::Child;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::timeout;

const TIME_TO_CLOSE: Duration = Duration::from_secs(5);

pub struct Browser {
    pub launch: Launch,
    home: Home,
    channel: Channel,
    /// `None` for the person's own Chrome, whose windows and other tabs are not ours to touch.
    child: Option<tokio::sync::Mutex<Child>>,
    /// The channels of our tabs. Locked while one opens, so that all share the first one's window.
    tabs: tokio::sync::Mutex<Vec<(TargetId, Channel)>>,
    reasons_to_show: Mutex<usize>,
}

pub struct Tab {
    pub page: Page,
    pub traffic: UnboundedReceiver<Traffic>,
    browser: Arc<Browser>,
    target: TargetId,
    channel: Channel,
}

/// One of the browser's tabs, ours or not.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ListedTarget {
    target_id: TargetId,
    #[serde(rename = "type")]
    kind: String,
    url: String,
    browser_context_id: Option<String>,
    opener_id: Option<String>,
}

/// Keeps the window restored. When the last one is dropped, the window is minimised again.
pub struct RestoredWindow {
    browser: Arc<Browser>,
    window: WindowId,
}

impl Browser {
    pub async fn start(home: &Home, launch: Launch) -> Result<Arc<Self>> {
        let (channel, child) = match &launch.attach {
            Some(target) => (remote::connect(target).await?, None),
            None => process::spawn(home, &launch).await.map(|(channel, child)| (channel, Some(child.into())))?,
        };
        Ok(Arc::new(Self {
            launch,
            home: home.clone(),
            channel,
            child,
            tabs: Default::default(),
            reasons_to_show: 0.into(),
        }))
    }

    pub fn is_running(&self) -> bool {
        self.channel.is_open()
    }

    /// Opens a blank tab in the background. `scripts` are what [`Page::call`] can call.
    pub async fn open_tab(self: &Arc<Self>, scripts: &'static str) -> Result<Tab> {
        let opened = self.try_open_tab(scripts).await;
        if matches!(opened, Err(BrowserError::Unresponsive(_))) {
            self.close().await;
        }
        let tab = opened?;
        // A tab opens in whichever profile the person used last, and so perhaps in another account.
        if !self.is_ours() && !self.has_one_profile().await {
            tab.close().await;
            return Err(remote::several_profiles(
                "Your Chrome has windows of more than one profile open, or a private one.",
            ));
        }
        Ok(tab)
    }

    async fn has_one_profile(&self) -> bool {
        let pages = self.pages().await;
        pages.first().is_some_and(|first| pages.iter().all(|page| page.browser_context_id == first.browser_context_id))
    }

    async fn pages(&self) -> Vec<ListedTarget> {
        let listed: serde_json::Value = self.channel.ask(GetTargetsParams::default()).await.unwrap_or_default();
        let all = Vec::<ListedTarget>::deserialize(&listed["targetInfos"]).unwrap_or_default();
        all.into_iter().filter(|target| target.kind == "page").collect()
    }

    /// macOS takes our browser for the person's own, and can hand it the links that they click.
    async fn stray_links(&self) -> Vec<String> {
        let (pages, ours) = (self.pages().await, self.tabs.lock().await);
        let is_stray =
            |page: &ListedTarget| page.opener_id.is_none() && ours.iter().all(|(id, _)| *id != page.target_id);
        pages.into_iter().filter(is_stray).map(|page| page.url).filter(|url| url.starts_with("http")).collect()
    }

    async fn try_open_tab(self: &Arc<Self>, scripts: &'static str) -> super::Result<Tab> {
        let mut tabs = self.tabs.lock().await;
        tabs.retain(|(_, channel)| channel.is_open());
        let mut create = CreateTargetParams { background: Some(true), ..CreateTargetParams::new("about:blank") };
        let opens_window = tabs.is_empty() && self.has_own_window();
        if opens_window {
            create.new_window = Some(true);
            create.window_state = Some(target::WindowState::Minimized);
        }
        let target = self.channel.ask::<CreateTargetReturns>(create).await?.target_id;
        let attach = AttachToTargetParams { target_id: target.clone(), flatten: Some(true) };
        let attached: AttachToTargetReturns = self.channel.ask(attach).await?;
        let (channel, events) = self.channel.for_tab(attached.session_id.into());
        tabs.push((target.clone(), channel.clone()));
        drop(tabs);
        let (tap_state, traffic) = tap::start(channel.clone(), events);
        let page = Page::new(channel.clone(), tap_state, target.as_ref(), scripts);
        let tab = Tab { page, traffic, browser: self.clone(), target, channel };
        if let Err(error) = tab.page.prepare().await {
            tab.close().await;
            return Err(error);
        }
        // Wayland ignores the order to minimise until the window has been laid out.
        if opens_window
            && self.launch.uses_wayland()
            && let Some(window) = self.window_of(&tab.target).await
        {
            self.set_window(window, WindowState::Minimized).await;
        }
        Ok(tab)
    }

    /// Asks the browser to quit, so that it saves its cookies, and kills it if it will not.
    pub async fn close(&self) {
        let Some(child) = &self.child else {
            for (target, _) in self.tabs.lock().await.drain(..) {
                let _ = timeout(TIME_TO_CLOSE, self.channel.run(CloseTargetParams::new(target))).await;
            }
            return;
        };
        let mut child = child.lock().await;
        let mut links = Vec::new();
        let quit = async {
            if cfg!(target_os = "macos") {
                links = self.stray_links().await;
            }
            let _ = self.channel.run(CloseParams::default()).await;
            child.wait().await
        };
        if timeout(TIME_TO_CLOSE, quit).await.is_err() {
            let _ = child.kill().await;
        }
        private_cache::erase(&self.home);
        if !links.is_empty() {
            let _ = tokio::process::Command::new("open").arg("-g").args(links).spawn();
        }
    }

    fn is_ours(&self) -> bool {
        self.child.is_some()
    }

    fn has_own_window(&self) -> bool {
        self.is_ours() && !self.launch.headless
    }

    /// Brings one of our tabs to the front, for as long as the person leaves it there. False if there is none to see.
    pub async fn show(&self) -> bool {
        let open =
            self.tabs.lock().await.iter().find(|(_, channel)| channel.is_open()).map(|(target, _)| target.clone());
        let Some(target) = open.filter(|_| !self.launch.headless) else { return false };
        if let Some(window) = self.window_of(&target).await {
            self.set_window(window, WindowState::Normal).await;
        }
        self.channel.run(ActivateTargetParams::new(target)).await.is_ok()
    }

    /// `None` if there is no window that is ours to move.
    async fn window_of(&self, target: &TargetId) -> Option<WindowId> {
        let find = self.has_own_window().then(|| GetWindowForTargetParams { target_id: Some(target.clone()) })?;
        WindowId::deserialize(&self.channel.ask::<serde_json::Value>(find).await.ok()?["windowId"]).ok()
    }

    async fn set_window(&self, window: WindowId, state: WindowState) {
        let bounds = Bounds { window_state: Some(state), ..Bounds::default() };
        let _ = self.channel.run(SetWindowBoundsParams::new(window, bounds)).await;
    }
}

impl Tab {
    pub async fn close(mut self) {
        let gone = async {
            let _ = self.browser.channel.run(CloseTargetParams::new(self.target)).await;
            while self.traffic.recv().await.is_some() {}
        };
        let _ = timeout(TIME_TO_CLOSE, gone).await;
    }

    /// Comes before a page is loaded that must leave nothing on the disk. The person's own Chrome keeps its cache.
    pub fn begin_private_page(&self) {
        if self.browser.is_ours() {
            private_cache::mark(&self.browser.home);
        }
    }

    pub async fn end_private_page(&self) {
        if self.browser.is_ours() {
            let _ = self.channel.run(ClearBrowserCacheParams::default()).await;
        }
    }

    /// Restores the window without asking for focus.
    pub async fn restore_window(&self) -> Option<RestoredWindow> {
        let window = self.browser.window_of(&self.target).await?;
        *lock(&self.browser.reasons_to_show) += 1;
        let shown = RestoredWindow { browser: self.browser.clone(), window };
        self.browser.set_window(window, WindowState::Normal).await;
        Some(shown)
    }
}

impl Drop for RestoredWindow {
    fn drop(&mut self) {
        let mut reasons = lock(&self.browser.reasons_to_show);
        *reasons -= 1;
        if *reasons == 0 {
            let (browser, window) = (self.browser.clone(), self.window);
            tokio::spawn(async move {
                // Another tab may have come to need the window since.
                if *lock(&browser.reasons_to_show) == 0 {
                    browser.set_window(window, WindowState::Minimized).await;
                }
            });
        }
    }
}
