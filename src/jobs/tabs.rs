//! The browser, started on first need, and its three tabs. A free tab has a fresh chat ready, or keeps its last one.

mod spending;

use super::scheduler::{MOST_TABS, Sequel};
use crate::base::failure::{Result, internal};
use crate::base::home::Home;
use crate::base::lock;
use crate::browser::{Browser, BrowserError, Launch};
use crate::turn::{ChatTab, SCRIPTS, Site};
use spending::{Shelf, Spend, Stock};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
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
    /// Calls are coming faster than pages come alive.
    is_behind: AtomicBool,
}

/// The page that a tab should have ready.
#[derive(Clone)]
pub struct Start {
    pub site: Site,
    pub address: String,
}

/// A tab in the care of a task, so that dropping a future never loses one.
struct Slot {
    stock: Stock,
    is_alive: Arc<AtomicBool>,
    wanted: CancellationToken,
    task: JoinHandle<Result<ChatTab>>,
}

/// Where a slot's tab comes from.
enum TabSource {
    /// A tab that somebody waits for. Only that may start the browser: one that the person closed stays closed.
    Demanded,
    Spare,
    Returned(ChatTab),
    Broken(ChatTab),
    Slot(Slot),
}

/// What a slot's tab does until it is wanted.
enum Duty {
    Leave,
    Load(Start),
    Keep { address: String, is_due: bool },
}

/// What a lease was asked for, and found.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    FreshChat,
    /// A fresh chat, in whose place a spare has been loaded since.
    ReplacedChat,
    KeptChat,
    ChatToLoad,
}

pub struct Lease {
    tabs: Arc<Tabs>,
    slot: Option<Slot>,
    tab: Option<ChatTab>,
    purpose: Purpose,
    /// The page to have ready once the tab is given back. Without it, the tab leaves the site.
    pub next: Option<Start>,
    /// Says whether a chat that the tab keeps is worth the tab.
    pub sequel: Sequel,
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
        Arc::new(Self {
            home,
            launch: launch.into(),
            browser: Arc::default(),
            permits,
            free: Mutex::default(),
            is_behind: false.into(),
        })
    }

    /// Takes a client's settings for the next start. False if the browser that runs now was started with others.
    pub fn use_launch(&self, launch: Launch) -> bool {
        let is_same = self.running().is_none_or(|browser| browser.launch.starts_same_browser_as(&launch));
        *lock(&self.launch) = launch;
        is_same
    }

    /// For work that begins on a fresh chat.
    pub async fn lease(self: &Arc<Self>, address: &str) -> Lease {
        self.lease_for(address, Purpose::FreshChat).await
    }

    pub async fn lease_for_chat(self: &Arc<Self>, address: String) -> Lease {
        self.lease_for(&address, Purpose::ChatToLoad).await
    }

    async fn lease_for(self: &Arc<Self>, address: &str, mut purpose: Purpose) -> Lease {
        let permit = self.permits.clone().acquire_owned().await.expect("a semaphore that is never closed");
        let mut free = lock(&self.free);
        let shelf = self.shelf(&free, 1);
        let found = shelf.place_of(address);
        match (found, purpose) {
            (None, _) => {}
            (Some(at), Purpose::FreshChat) => {
                // Once behind, it takes every copy being alive to have caught up.
                let is_behind = self.is_behind.load(Relaxed);
                let counts = |place: usize| place == at || (is_behind && free[place].stock == free[at].stock);
                let is_late = |place: usize| counts(place) && !free[place].is_alive.load(Relaxed);
                self.is_behind.store((0..free.len()).any(is_late), Relaxed);
            }
            (Some(_), _) => purpose = Purpose::KeptChat,
        }
        let slot = match found.map_or_else(|| shelf.for_job(purpose == Purpose::ChatToLoad), Spend::Free) {
            Spend::Free(at) => Some(free.remove(at)),
            Spend::NewTab => None,
        };
        let (tabs, sequel) = (self.clone(), Sequel::Unlikely);
        Lease { tabs, slot, tab: None, purpose, next: None, sequel, is_broken: false, _permit: permit }
    }

    /// Loads a fresh chat ahead of the next call. False if none is needed, or no tab is worth spending on it.
    pub fn prepare_spare(self: &Arc<Self>, start: &Start) -> bool {
        let (mut free, most) = (lock(&self.free), if self.is_behind.load(Relaxed) { 2 } else { 1 });
        let mut has_loaded = false;
        while let Some(spend) = self.shelf(&free, 0).for_spare(&start.address, most) {
            self.load_spare(&mut free, spend, start.clone());
            has_loaded = true;
        }
        has_loaded
    }

    fn load_spare(self: &Arc<Self>, free: &mut Vec<Slot>, spend: Spend, start: Start) {
        let source = match spend {
            Spend::NewTab => TabSource::Spare,
            Spend::Free(at) => TabSource::Slot(free.remove(at)),
        };
        free.push(self.tend(source, Duty::Load(start)));
    }

    /// `tabless` is how many permits are out with no tab to go with them.
    fn shelf(&self, free: &[Slot], tabless: usize) -> Shelf {
        // A task that has ended has left the site.
        let stock = |slot: &Slot| if slot.task.is_finished() { Stock::Nothing } else { slot.stock.clone() };
        let has_room = free.len() < self.permits.available_permits() + tabless;
        Shelf { free: free.iter().map(stock).collect(), has_room }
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

    fn tend(self: &Arc<Self>, source: TabSource, duty: Duty) -> Slot {
        let stock = match &duty {
            Duty::Leave => Stock::Nothing,
            Duty::Load(start) => Stock::Ready(start.address.clone()),
            Duty::Keep { address, is_due } => Stock::Chat { address: address.clone(), is_due: *is_due },
        };
        let (wanted, is_alive) = (CancellationToken::new(), Arc::<AtomicBool>::default());
        let task = tokio::spawn(self.clone().look_after(source, duty, wanted.clone(), is_alive.clone()));
        Slot { stock, is_alive, wanted, task }
    }

    async fn look_after(
        self: Arc<Self>,
        source: TabSource,
        duty: Duty,
        wanted: CancellationToken,
        is_alive: Arc<AtomicBool>,
    ) -> Result<ChatTab> {
        let keeps_chat = matches!(duty, Duty::Keep { .. });
        if !keeps_chat && !matches!(source, TabSource::Demanded) {
            wanted.run_until_cancelled(sleep(GIVES_WAY_FOR)).await;
        }
        let mut tab = self.tab_from(source, keeps_chat).await?;
        // A load that fails here is tried again, and reported, by the turn that takes the tab.
        let has_page = match &duty {
            Duty::Load(start) => tab.preload(&start.site, &start.address).await.is_ok(),
            _ => keeps_chat,
        };
        let rest = async {
            if !has_page {
                return;
            }
            if let Duty::Load(start) = &duty {
                tab.wait_for_editor(&start.site, DRAWS_FOR).await;
                is_alive.store(true, Relaxed);
            }
            tab.rest(DRAWS_FOR).await;
            let _ = tab.page().keep_rendering(false).await;
            tab.rest(ChatTab::FRESH_FOR).await;
        };
        let is_wanted = wanted.run_until_cancelled(rest).await.is_none() && has_page;
        if !is_wanted && tab.loads > 0 {
            let _ = tab.park().await;
        }
        Ok(tab)
    }

    async fn tab_from(&self, source: TabSource, keeps_chat: bool) -> Result<ChatTab> {
        let is_good = |tab: &ChatTab| (keeps_chat || tab.loads < LOADS_PER_TAB) && tab.page().is_open();
        let (used, is_broken) = match source {
            TabSource::Demanded => return self.open(true).await,
            TabSource::Spare => (None, false),
            TabSource::Returned(tab) => (Some(tab), false),
            TabSource::Broken(tab) => (Some(tab), true),
            TabSource::Slot(mut slot) => (slot.take().await.ok(), false),
        };
        match used {
            Some(tab) if !is_broken && is_good(&tab) => return Ok(tab),
            // A tab whose page has crashed is still there, and must be closed.
            Some(worn) => worn.close().await,
            None => {}
        }
        self.open(false).await
    }
}

impl Slot {
    async fn take(&mut self) -> Result<ChatTab> {
        self.wanted.cancel();
        (&mut self.task).await.map_err(internal).flatten()
    }
}

impl Lease {
    pub async fn tab(&mut self) -> Result<&mut ChatTab> {
        // A free tab may have crashed or lost its browser since.
        while self.tab.is_none() {
            let is_new = self.slot.is_none();
            let slot = self.slot.get_or_insert_with(|| self.tabs.tend(TabSource::Demanded, Duty::Leave));
            let tab = slot.take().await;
            self.slot = None;
            match tab {
                Ok(tab) if is_new || tab.page().is_open() => self.tab = Some(tab),
                Ok(crashed) => self.slot = Some(self.tabs.tend(TabSource::Broken(crashed), Duty::Leave)),
                Err(failure) if is_new => return Err(failure),
                Err(_) => {}
            }
        }
        Ok(self.tab.as_mut().expect("the tab that ended the loop"))
    }

    /// For a job whose send has set a spare loading.
    pub fn note_spare(&mut self) {
        self.purpose = Purpose::ReplacedChat;
    }

    fn give_back(&mut self, tab: ChatTab, free: &mut Vec<Slot>) {
        let (tabs, next) = (&self.tabs, self.next.take());
        let kept = tab.kept_chat().filter(|_| next.is_some() && self.sequel != Sequel::Unlikely).map(str::to_owned);
        let source = if self.is_broken { TabSource::Broken(tab) } else { TabSource::Returned(tab) };
        let lacks = |start: &Start| tabs.shelf(free, 0).copies_of(&start.address) == 0;
        // One page is loaded for each that is used up.
        let next = next.filter(|start| self.purpose == Purpose::FreshChat || lacks(start));
        let Some(address) = kept else { return free.push(tabs.tend(source, next.map_or(Duty::Leave, Duty::Load))) };
        free.push(tabs.tend(source, Duty::Keep { address, is_due: self.sequel == Sequel::Due }));
        if let Some(start) = next {
            let shelf = tabs.shelf(free, 1);
            let spend = match self.purpose {
                Purpose::FreshChat | Purpose::ReplacedChat => shelf.for_spare(&start.address, 1),
                Purpose::ChatToLoad => shelf.unused(),
                Purpose::KeptChat => None,
            };
            spend.into_iter().for_each(|spend| tabs.load_spare(free, spend, start.clone()));
        }
    }
}

impl Drop for Lease {
    /// The permit goes after this, so that the next holder finds the tab.
    fn drop(&mut self) {
        let tabs = self.tabs.clone();
        let mut free = lock(&tabs.free);
        match self.tab.take() {
            Some(tab) => self.give_back(tab, &mut free),
            None => free.extend(self.slot.take()),
        }
    }
}
