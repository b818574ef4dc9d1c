//! The running browser: its process, its tabs and its window.

use super::launch::{Launch, no_display};
use super::page::Page;
use super::pipe::Session;
use super::programs::INSTALL_CHROME;
use super::{BrowserError, Traffic, private_cache, remote, tap};
use crate::base::failure::{Code, Failure, Result, internal};
use crate::base::home::Home;
use crate::base::{excerpt, lock};
use chromiumoxide::cdp::browser_protocol::browser::{
    Bounds, CloseParams, GetVersionParams, GetWindowForTargetParams, SetWindowBoundsParams, WindowId, WindowState,
};
use chromiumoxide::cdp::browser_protocol::network::ClearBrowserCacheParams;
use chromiumoxide::cdp::browser_protocol::target::{
    self, ActivateTargetParams, AttachToTargetParams, AttachToTargetReturns, CloseTargetParams, CreateTargetParams,
    CreateTargetReturns, GetTargetsParams, TargetId,
};
use command_fds::{CommandFdExt, FdMapping};
use serde::Deserialize;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::net::unix::pipe;
use tokio::process::Child;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::timeout;

const TIME_TO_CLOSE: Duration = Duration::from_secs(5);

pub struct Browser {
    pub launch: Launch,
    home: Home,
    session: Session,
    /// `None` for the person's own Chrome, whose windows and other tabs are not ours to touch.
    child: Option<tokio::sync::Mutex<Child>>,
    /// The sessions of our tabs. Locked while one opens, so that all share the first one's window.
    tabs: tokio::sync::Mutex<Vec<(TargetId, Session)>>,
    reasons_to_show: Mutex<usize>,
}

pub struct Tab {
    pub page: Page,
    pub traffic: UnboundedReceiver<Traffic>,
    browser: Arc<Browser>,
    target: TargetId,
    session: Session,
}

/// One of the browser's tabs, ours or not.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    target_id: TargetId,
    #[serde(rename = "type")]
    kind: String,
    url: String,
    browser_context_id: Option<String>,
    opener_id: Option<String>,
}

/// Keeps the window restored. When the last one is dropped, the window is minimised again.
pub struct Shown {
    browser: Arc<Browser>,
    window: WindowId,
}

impl Browser {
    pub async fn start(home: &Home, launch: Launch) -> Result<Arc<Self>> {
        let (session, child) = match &launch.attach {
            Some(target) => (remote::connect(target).await?, None),
            None => Self::spawn(home, &launch).await.map(|(session, child)| (session, Some(child.into())))?,
        };
        Ok(Arc::new(Self {
            launch,
            home: home.clone(),
            session,
            child,
            tabs: Default::default(),
            reasons_to_show: 0.into(),
        }))
    }

    async fn spawn(home: &Home, launch: &Launch) -> Result<(Session, Child)> {
        let mut command = launch.command(home)?;
        launch.wait_for_profile(home).await?;
        let (browser_reads, we_write) = std::io::pipe().map_err(internal)?;
        let (we_read, browser_writes) = std::io::pipe().map_err(internal)?;
        let pipes = vec![
            FdMapping { parent_fd: browser_reads.into(), child_fd: 3 },
            FdMapping { parent_fd: browser_writes.into(), child_fd: 4 },
        ];
        // Unnamed, because a browser may print addresses and headers.
        let complaints = tempfile::tempfile().map_err(internal)?;
        command.args(["--remote-debugging-pipe", "--no-startup-window", "--disable-back-forward-cache"]);
        command.stderr(complaints.try_clone().map_err(internal)?).kill_on_drop(true);
        let child = command.fd_mappings(pipes).map_err(internal)?.spawn().map_err(|error| {
            Code::NoBrowser.because(format!("The browser did not start: {error}. Check GPT_TOOLS_BROWSER."))
        })?;
        // Our copies of the browser's ends would hide its exit.
        drop(command);
        let _ = std::fs::write(home.browser_pid(), child.id().unwrap_or_default().to_string());
        let session = Session::connect(
            pipe::Receiver::from_owned_fd(we_read.into()).map_err(internal)?,
            pipe::Sender::from_owned_fd(we_write.into()).map_err(internal)?,
        );
        if session.run(GetVersionParams::default()).await.is_err() {
            return Err(failure_to_start(complaints));
        }
        launch.bind(home)?;
        Ok((session, child))
    }

    pub fn is_running(&self) -> bool {
        self.session.is_open()
    }

    /// Opens a blank tab in the background. `scripts` are what [`Page::call`] can call.
    pub async fn open_tab(self: &Arc<Self>, scripts: &'static str) -> Result<Tab> {
        let opened = self.try_open_tab(scripts).await;
        if matches!(opened, Err(BrowserError::Unresponsive(_))) {
            self.close().await;
        }
        let tab = opened?;
        // A tab opens in whichever profile the person used last, and so perhaps in another account.
        if self.child.is_none() && !self.has_one_profile().await {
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

    async fn pages(&self) -> Vec<Listed> {
        let listed: serde_json::Value = self.session.ask(GetTargetsParams::default()).await.unwrap_or_default();
        let all = Vec::<Listed>::deserialize(&listed["targetInfos"]).unwrap_or_default();
        all.into_iter().filter(|target| target.kind == "page").collect()
    }

    /// macOS takes our browser for the person's own, and can hand it the links that they click.
    async fn stray_links(&self) -> Vec<String> {
        let (pages, ours) = (self.pages().await, self.tabs.lock().await);
        let is_stray = |page: &Listed| page.opener_id.is_none() && ours.iter().all(|(id, _)| *id != page.target_id);
        pages.into_iter().filter(is_stray).map(|page| page.url).filter(|url| url.starts_with("http")).collect()
    }

    async fn try_open_tab(self: &Arc<Self>, scripts: &'static str) -> super::Result<Tab> {
        let mut tabs = self.tabs.lock().await;
        tabs.retain(|(_, session)| session.is_open());
        let mut create = CreateTargetParams { background: Some(true), ..CreateTargetParams::new("about:blank") };
        let opens_window = tabs.is_empty() && self.has_own_window();
        if opens_window {
            create.new_window = Some(true);
            create.window_state = Some(target::WindowState::Minimized);
        }
        let target = self.session.ask::<CreateTargetReturns>(create).await?.target_id;
        let attach = AttachToTargetParams { target_id: target.clone(), flatten: Some(true) };
        let attached: AttachToTargetReturns = self.session.ask(attach).await?;
        let (session, events) = self.session.for_tab(attached.session_id.into());
        tabs.push((target.clone(), session.clone()));
        drop(tabs);
        let (rules, traffic) = tap::start(session.clone(), events);
        let page = Page::new(session.clone(), rules, target.as_ref(), scripts);
        let tab = Tab { page, traffic, browser: self.clone(), target, session };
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
                let _ = timeout(TIME_TO_CLOSE, self.session.run(CloseTargetParams::new(target))).await;
            }
            return;
        };
        let mut child = child.lock().await;
        let mut links = Vec::new();
        let quit = async {
            if cfg!(target_os = "macos") {
                links = self.stray_links().await;
            }
            let _ = self.session.run(CloseParams::default()).await;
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

    fn has_own_window(&self) -> bool {
        self.child.is_some() && !self.launch.headless
    }

    /// Brings one of our tabs to the front, for as long as the person leaves it there. False if there is none to see.
    pub async fn show(&self) -> bool {
        let open =
            self.tabs.lock().await.iter().find(|(_, session)| session.is_open()).map(|(target, _)| target.clone());
        let Some(target) = open.filter(|_| !self.launch.headless) else { return false };
        if let Some(window) = self.window_of(&target).await {
            self.set_window(window, WindowState::Normal).await;
        }
        self.session.run(ActivateTargetParams::new(target)).await.is_ok()
    }

    /// `None` if there is no window that is ours to move.
    async fn window_of(&self, target: &TargetId) -> Option<WindowId> {
        let find = self.has_own_window().then(|| GetWindowForTargetParams { target_id: Some(target.clone()) })?;
        WindowId::deserialize(&self.session.ask::<serde_json::Value>(find).await.ok()?["windowId"]).ok()
    }

    async fn set_window(&self, window: WindowId, state: WindowState) {
        let bounds = Bounds { window_state: Some(state), ..Bounds::default() };
        let _ = self.session.run(SetWindowBoundsParams::new(window, bounds)).await;
    }
}

impl Tab {
    pub async fn close(mut self) {
        let gone = async {
            let _ = self.browser.session.run(CloseTargetParams::new(self.target)).await;
            while self.traffic.recv().await.is_some() {}
        };
        let _ = timeout(TIME_TO_CLOSE, gone).await;
    }

    /// Comes before a page is loaded that must leave nothing on the disk. The person's own Chrome keeps its cache.
    pub fn begin_private_page(&self) {
        if self.browser.child.is_some() {
            private_cache::mark(&self.browser.home);
        }
    }

    pub async fn end_private_page(&self) {
        if self.browser.child.is_some() {
            let _ = self.session.run(ClearBrowserCacheParams::default()).await;
        }
    }

    /// Restores the window without asking for focus.
    pub async fn restore_window(&self) -> Option<Shown> {
        let window = self.browser.window_of(&self.target).await?;
        *lock(&self.browser.reasons_to_show) += 1;
        let shown = Shown { browser: self.browser.clone(), window };
        self.browser.set_window(window, WindowState::Normal).await;
        Some(shown)
    }
}

impl Drop for Shown {
    fn drop(&mut self) {
        let mut reasons = lock(&self.browser.reasons_to_show);
        *reasons -= 1;
        if *reasons == 0 {
            let (browser, window) = (self.browser.clone(), self.window);
            tokio::spawn(async move { browser.set_window(window, WindowState::Minimized).await });
        }
    }
}

fn failure_to_start(mut complaints: std::fs::File) -> Failure {
    use std::io::Seek;
    let said = complaints.rewind().and_then(|()| std::io::read_to_string(complaints)).unwrap_or_default();
    if ["Missing X server", "platform failed to initialize", "cannot open display"].iter().any(|s| said.contains(s)) {
        return no_display("The browser could not open the display.");
    }
    if said.contains("No usable sandbox") {
        return Code::NoBrowser
            .because(format!("The system does not allow this browser its sandbox. {INSTALL_CHROME}."));
    }
    Code::NoBrowser.because(format!(
        "The browser quit as it started, saying \"{}\". Check GPT_TOOLS_BROWSER and GPT_TOOLS_BROWSER_ARGS.",
        excerpt(said.lines().next_back().unwrap_or_default(), 300)
    ))
}
