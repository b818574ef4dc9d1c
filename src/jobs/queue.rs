//! The running scheduler: a thread of its own, so that no sync holds up the browser, and the carrying out of its effects.

use super::errand::{self, Orders};
use super::journal::Journal;
use super::notices::{Notices, tell_of_research};
use super::scheduler::{Effect, JobNumber, Scheduler, TabReport, remembered_choices};
use super::sites::Sites;
use super::tabs::{Lent, Tabs};
use super::{Overview, Period, Usage, awake, output};
use crate::base::failure::{Failure, Result, internal};
use crate::base::home::Home;
use crate::base::settings::Settings;
use crate::browser::Launch;
use crate::sites::SiteId;
use crate::turn::{TimeLimits, prune_bundles};
use jiff::{SignedDuration, Timestamp};
use std::collections::HashMap;
use std::sync::{Arc, OnceLock, mpsc};
use std::time::Duration;
use tokio::sync::{oneshot, watch};
use tokio::task::spawn_blocking;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

/// Timers stand still while the machine sleeps, and reset times do not.
const CHECK_CLOCK_EVERY: Duration = Duration::from_secs(20);
/// A front puts a call's uploads in the home's store before it submits the call.
const TIME_TO_SUBMIT: Duration = Duration::from_secs(3_600);

/// Does its part in the scheduler, and gives what is to be done once that is durable.
type Message = Box<dyn FnOnce(&mut Scheduler) -> Box<dyn FnOnce()> + Send>;

pub struct Queue {
    pub(super) home: Home,
    pub(super) settings: Settings,
    pub(super) sites: Arc<Sites>,
    pub(super) tabs: Arc<Tabs>,
    /// Ticks when a job's state may have changed, or a caller has left.
    pub(super) changed: watch::Sender<()>,
    /// Tabs stop without a report, and the next owner takes up their jobs.
    pub(super) closing: CancellationToken,
    inbox: mpsc::Sender<Message>,
    notices: Notices,
    busy: watch::Sender<bool>,
    /// Why the scheduler has stopped.
    fault: OnceLock<Failure>,
    has_failed: CancellationToken,
}

/// While this lives nothing is sent, and the browser is closed.
pub struct Pause {
    queue: Arc<Queue>,
    lent: Option<Lent>,
}

impl Queue {
    /// Opens the journal and takes up what the last owner left.
    pub async fn open(home: Home, settings: Settings) -> Result<Arc<Self>> {
        let journal = Journal::open(&home.journal())?;
        let sites = Arc::new(Sites::new(home.clone(), settings.clone(), |site| remembered_choices(&journal, site))?);
        let throttle = SignedDuration::from_millis(settings.throttle_ms.min(u32::MAX.into()) as i64);
        let scheduler = Scheduler::open(journal, Box::new(sites.clone()), throttle, Timestamp::now())?;
        let (inbox, messages) = mpsc::channel();
        let queue = Arc::new(Self {
            tabs: Tabs::new(home.clone(), Launch::new(&home, &settings)),
            changed: watch::Sender::new(()),
            closing: CancellationToken::new(),
            notices: Notices::default(),
            busy: watch::Sender::new(false),
            fault: OnceLock::new(),
            has_failed: CancellationToken::new(),
            home,
            settings,
            sites,
            inbox,
        });
        tokio::spawn(awake::while_busy(queue.busy.subscribe()));
        let (running, runtime) = (queue.clone(), tokio::runtime::Handle::current());
        std::thread::spawn(move || {
            let (_runtime, _failed) = (runtime.enter(), running.has_failed.clone().drop_guard());
            let fault = running.run(scheduler, &messages);
            tracing::error!("{fault}");
            let _ = running.fault.set(fault);
        });
        queue.prune().await.map(|()| queue)
    }

    /// Returns only if the journal cannot be written. All that has come in shares one sync.
    fn run(self: &Arc<Self>, mut scheduler: Scheduler, messages: &mpsc::Receiver<Message>) -> Failure {
        let mut errands = HashMap::new();
        loop {
            let left = |due: Timestamp| due.duration_since(Timestamp::now()).try_into().unwrap_or(Duration::ZERO);
            let first = messages.recv_timeout(scheduler.due().map_or(Duration::MAX, left).min(CHECK_CLOCK_EVERY));
            let changes = scheduler.changes();
            let replies: Vec<_> = first
                .into_iter()
                .chain(messages.try_iter())
                .map(|message| scheduler.at(Timestamp::now(), message))
                .collect();
            scheduler.at(Timestamp::now(), |_| {});
            match scheduler.commit() {
                Ok(effects) => effects.into_iter().for_each(|effect| self.perform(effect, &mut errands)),
                Err(fault) => return self.fault.get_or_init(|| fault).clone(),
            }
            if scheduler.changes() != changes {
                let is_busy = scheduler.is_busy();
                self.busy.send_if_modified(|busy| std::mem::replace(busy, is_busy) != is_busy);
                self.changed.send_replace(());
            }
            replies.into_iter().for_each(|reply| reply());
        }
    }

    fn perform(self: &Arc<Self>, effect: Effect, errands: &mut HashMap<JobNumber, Orders>) {
        let queue = self.clone();
        match effect {
            Effect::Start(job, task) => _ = errands.insert(job, errand::start(queue, job, *task)),
            Effect::Order(job, order) => errands.get(&job).into_iter().for_each(|orders| orders.give(order.clone())),
            Effect::Release(job) => _ = errands.remove(&job),
            Effect::Write(job, outcome, permit) => drop(spawn_blocking(move || {
                queue.report(job, TabReport::Written(output::write(&outcome, permit, &queue.home.output())));
            })),
            Effect::Remove(files) => {
                drop(spawn_blocking(|| files.into_iter().for_each(|file| _ = std::fs::remove_file(file))))
            }
            Effect::PutBack(site) => drop(tokio::spawn(queue.put_back(site))),
            Effect::Announce { site, job, has_report } => tell_of_research(&self.settings, site, &job, has_report),
            Effect::Notify(site, failure) => self.notices.tell(&self.settings, site, &failure),
        }
    }

    /// Resolves once all that `act` has changed is durable.
    pub(super) async fn ask<T: Send + 'static>(
        &self,
        act: impl FnOnce(&mut Scheduler) -> T + Send + 'static,
    ) -> Result<T> {
        let (reply, replied) = oneshot::channel();
        let _ = self.inbox.send(Box::new(|scheduler| {
            let result = act(scheduler);
            Box::new(|| _ = reply.send(result))
        }));
        replied.await.map_err(|_| self.fault())
    }

    pub(super) fn tell(&self, act: impl FnOnce(&mut Scheduler) + Send + 'static) {
        let _ = self.inbox.send(Box::new(|scheduler| {
            act(scheduler);
            Box::new(|| {})
        }));
    }

    pub(super) fn report(&self, job: JobNumber, report: TabReport) {
        self.tell(move |scheduler| scheduler.report(job, report));
    }

    /// Asks until there is an answer, each time that something has changed.
    pub(super) async fn until<T: Send + 'static>(
        &self,
        look: impl Fn(&mut Scheduler) -> Option<T> + Clone + Send + 'static,
    ) -> Result<T> {
        let mut changes = self.changed.subscribe();
        loop {
            if let Some(found) = self.ask(look.clone()).await? {
                return Ok(found);
            }
            self.has_failed.run_until_cancelled(changes.changed()).await;
        }
    }

    /// Reads the journal.
    pub async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Journal) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.ask(|scheduler| read(scheduler.journal())).await?
    }

    fn fault(&self) -> Failure {
        self.fault.get().cloned().unwrap_or_else(|| internal("The scheduler has crashed"))
    }

    /// Resolves when the queue can do no more.
    pub async fn failure(&self) -> Failure {
        self.has_failed.cancelled().await;
        self.fault()
    }

    /// Forgets what is past its retention.
    pub async fn prune(&self) -> Result<()> {
        let retention = SignedDuration::from_hours(24 * i64::from(self.settings.retention_days.max(1)));
        let is_old = |entry: &std::fs::DirEntry| {
            let written = entry.metadata().and_then(|folder| folder.modified());
            written.is_ok_and(|at| at.elapsed().unwrap_or_default() > TIME_TO_SUBMIT)
        };
        let mut folders: Vec<_> =
            std::fs::read_dir(self.home.kept()).into_iter().flatten().flatten().filter(is_old).collect();
        let unused = self.ask(move |scheduler| {
            scheduler.prune(retention)?;
            folders
                .retain(|folder| matches!(scheduler.journal().call(&folder.file_name().to_string_lossy()), Ok(None)));
            Result::<_>::Ok(folders)
        });
        unused.await??.into_iter().for_each(|folder| _ = std::fs::remove_dir_all(folder.path()));
        prune_bundles(&self.home.debug());
        Ok(())
    }

    pub async fn usage(&self, period: Period) -> Result<Usage> {
        self.ask(move |scheduler| scheduler.usage(period)).await?
    }

    pub async fn overview(&self) -> Result<Overview> {
        self.ask(|scheduler| scheduler.overview()).await?
    }

    pub async fn resume(&self, site: Option<SiteId>) -> Result<Vec<SiteId>> {
        self.ask(move |scheduler| scheduler.resume(site)).await
    }

    pub async fn show_browser(&self) -> bool {
        self.tabs.show().await
    }

    pub fn is_busy(&self) -> bool {
        *self.busy.borrow()
    }

    pub fn use_launch(&self, launch: Launch) -> bool {
        self.tabs.use_launch(launch)
    }

    /// Closes the browser, once that would lose nothing, or after `most`.
    pub async fn pause(self: &Arc<Self>, most: Duration) -> Pause {
        let mut pause = self.come_to_rest(most).await;
        pause.lent = Some(self.tabs.lend().await);
        pause
    }

    /// Like `pause`, for good.
    pub async fn close(self: &Arc<Self>, most: Duration) -> Pause {
        let mut pause = self.come_to_rest(most).await;
        self.closing.cancel();
        let _ = self.ask(Scheduler::close).await;
        pause.lent = Some(self.tabs.lend().await);
        pause
    }

    async fn come_to_rest(self: &Arc<Self>, most: Duration) -> Pause {
        self.tell(Scheduler::pause);
        let pause = Pause { queue: self.clone(), lent: None };
        let _ = timeout(most, self.until(|scheduler| (!scheduler.is_delicate()).then_some(()))).await;
        pause
    }

    pub(super) fn time_limits(&self, timeout: Duration) -> TimeLimits {
        TimeLimits { timeout, quiet: Duration::from_millis(self.settings.quiet_ms) }
    }
}

impl Drop for Pause {
    fn drop(&mut self) {
        self.queue.tell(Scheduler::unpause);
    }
}
