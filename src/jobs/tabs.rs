//! The browser, started on first need, and its three tabs, each loading its next chat while it is free.

use super::scheduler::MOST_TABS;
use crate::base::failure::{Result, internal};
use crate::base::home::Home;
use crate::base::lock;
use crate::browser::{Browser, BrowserError, Launch};
use crate::turn::{ChatTab, SCRIPTS, Site};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::sync::{OwnedMutexGuard, OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinHandle;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

/// A page's process keeps some memory from each load.
const LOADS_PER_TAB: usize = 20;
/// A ready page has come alive by then, and need not draw until it is used.
const DRAWS_FOR: Duration = Duration::from_secs(12);
/// Loading a page slows a turn that is being sent beside it. A tab that nobody wants yet gives way for this long.
const GIVES_WAY_FOR: Duration = Duration::from_millis(200);

type Running = Option<Arc<Browser>>;

pub struct Tabs {
    home: Home,
    launch: Mutex<Launch>,
    browser: Arc<tokio::sync::Mutex<Running>>,
    /// Fair: first come, first served.
    permits: Arc<Semaphore>,
    /// Free tabs, oldest first. With the leased ones they never number more than three.
    free: Mutex<Vec<Slot>>,
}

/// The page that a tab should have ready.
#[derive(Clone)]
pub struct Start {
    pub site: Site,
    pub address: String,
}

/// A tab in the care of a task, so that dropping a future never loses one.
struct Slot {
    address: Option<String>,
    wanted: CancellationToken,
    task: JoinHandle<Result<ChatTab>>,
}

pub struct Lease {
    tabs: Arc<Tabs>,
    slot: Option<Slot>,
    tab: Option<ChatTab>,
    /// What the tab loads when it is given back. Without it, the tab leaves the site.
    pub next: Option<Start>,
    pub is_broken: bool,
    _permit: OwnedSemaphorePermit,
}

/// While this lives, the profile is free and no browser starts.
pub struct Lent {
    _running: OwnedMutexGuard<Running>,
}

impl Tabs {
    pub fn new(home: Home, launch: Launch) -> Arc<Self> {
        let permits = Arc::new(Semaphore::new(MOST_TABS));
        Arc::new(Self { home, launch: launch.into(), browser: Arc::default(), permits, free: Mutex::default() })
    }

    /// Takes a client's settings for the next start. False if the browser that runs now was started with others.
    pub fn use_launch(&self, launch: Launch) -> bool {
        let is_same = self.running().is_none_or(|browser| browser.launch.starts_same_browser_as(&launch));
        *lock(&self.launch) = launch;
        is_same
    }

    pub async fn lease(self: &Arc<Self>, address: &str) -> Lease {
        let permit = self.permits.clone().acquire_owned().await.expect("a semaphore that is never closed");
        let mut free = lock(&self.free);
        let ready = free.iter().position(|slot| slot.address.as_deref() == Some(address));
        let parked = || free.iter().position(|slot| slot.address.is_none());
        let must_take_any = free.len() > self.permits.available_permits();
        let slot = ready.or_else(parked).or(must_take_any.then_some(0)).map(|at| free.remove(at));
        Lease { tabs: self.clone(), slot, tab: None, next: None, is_broken: false, _permit: permit }
    }

    /// Opens one more tab ahead of the next call, if there is room and none is ready.
    pub fn prepare_spare(self: &Arc<Self>, start: Start) {
        let mut free = lock(&self.free);
        let is_ready = free.iter().any(|slot| slot.address.as_ref() == Some(&start.address));
        if !is_ready && free.len() < self.permits.available_permits() {
            free.push(self.tend(None, Some(start), false));
        }
    }

    pub async fn show(&self) -> bool {
        match self.running() {
            Some(browser) => browser.show().await,
            None => false,
        }
    }

    fn running(&self) -> Running {
        self.browser.try_lock().ok()?.clone().filter(|browser| browser.is_running())
    }

    /// Closes the browser.
    pub async fn lend(&self) -> Lent {
        let mut running = self.browser.clone().lock_owned().await;
        if let Some(browser) = running.take() {
            browser.close().await;
        }
        Lent { _running: running }
    }

    /// `may_start` is false for a tab that nobody has asked for: a browser that the person closed stays closed.
    async fn open(&self, may_start: bool) -> Result<ChatTab> {
        let browser = {
            let mut running = if may_start {
                self.browser.lock().await
            } else {
                self.browser.try_lock().map_err(|_| BrowserError::Closed)?
            };
            match running.as_ref().filter(|browser| browser.is_running()) {
                Some(browser) => browser.clone(),
                None if may_start => {
                    *running = None;
                    let launch = lock(&self.launch).clone();
                    running.insert(Browser::start(&self.home, launch).await?).clone()
                }
                None => return Err(BrowserError::Closed.into()),
            }
        };
        browser.open_tab(SCRIPTS).await.map(ChatTab::new)
    }

    fn tend(self: &Arc<Self>, used: Option<(ChatTab, bool)>, start: Option<Start>, may_start: bool) -> Slot {
        let (tabs, wanted) = (self.clone(), CancellationToken::new());
        let (address, until_wanted) = (start.as_ref().map(|start| start.address.clone()), wanted.clone());
        let task = tokio::spawn(async move {
            if !may_start {
                until_wanted.run_until_cancelled(sleep(GIVES_WAY_FOR)).await;
            }
            let mut tab = match used {
                Some((tab, true)) => tab,
                Some((worn, false)) => {
                    worn.close().await;
                    tabs.open(may_start).await?
                }
                None => tabs.open(may_start).await?,
            };
            // A load that fails here is tried again, and reported, by the turn that takes the tab.
            let is_ready = match &start {
                Some(start) => tab.preload(&start.site, &start.address).await.is_ok(),
                None => false,
            };
            if is_ready {
                let rest = async {
                    sleep(DRAWS_FOR).await;
                    let _ = tab.page().keep_rendering(false).await;
                    sleep(ChatTab::FRESH_FOR).await;
                };
                if until_wanted.run_until_cancelled(rest).await.is_none() {
                    return Ok(tab);
                }
            }
            if tab.loads > 0 {
                let _ = tab.park().await;
            }
            Ok(tab)
        });
        Slot { address, wanted, task }
    }
}

impl Lease {
    pub async fn tab(&mut self) -> Result<&mut ChatTab> {
        let is_spare = self.slot.is_some();
        for is_last_try in [!is_spare, true] {
            if self.tab.is_some() {
                break;
            }
            let slot = self.slot.get_or_insert_with(|| self.tabs.tend(None, None, true));
            slot.wanted.cancel();
            let tab = (&mut slot.task).await.map_err(internal).flatten();
            self.slot = None;
            match tab {
                Ok(tab) if is_last_try || tab.page().is_open() => self.tab = Some(tab),
                Ok(crashed) => self.slot = Some(self.tabs.tend(Some((crashed, false)), None, true)),
                Err(failure) if is_last_try => return Err(failure),
                Err(_) => {}
            }
        }
        Ok(self.tab.as_mut().expect("a tab from the last try"))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // A tab whose page has crashed is still there, and must be closed.
        let returned = self.tab.take().map(|tab| {
            let is_good = !self.is_broken && tab.loads < LOADS_PER_TAB && tab.page().is_open();
            self.tabs.tend(Some((tab, is_good)), self.next.take(), false)
        });
        // The permit goes after this, so that the next holder finds the tab.
        lock(&self.tabs.free).extend(returned.or(self.slot.take()));
    }
}
