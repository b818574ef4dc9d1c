//! The owner's queue: takes calls, starts a task for each job, and holds, cancels and resumes them.

use super::journal::Journal;
use super::limits::{Limits, Use};
use super::notices::Notices;
use super::runner::{Job, Order};
use super::tabs::{Lent, MOST_TABS, Tabs};
use super::{Call, Plan, Spec, Summary, Ticket, awake, unknown_id};
use crate::base::failure::{Code, Failure, Result};
use crate::base::home::Home;
use crate::base::lock;
use crate::base::settings::Settings;
use crate::browser::Launch;
use crate::sites::SiteId;
use crate::sites::profile::Profile;
use crate::turn::{Patience, Remembered, Sent, Site, prune_bundles};
use jiff::Timestamp;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};
use tokio::sync::{Semaphore, watch};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

/// A client's cancellation and its repeat of the call can arrive in either order.
const TIME_TO_HANG_UP: Duration = Duration::from_millis(250);
const TIME_TO_CANCEL: Duration = Duration::from_secs(10);

pub struct Queue {
    pub(super) home: Home,
    pub(super) settings: Settings,
    pub(super) journal: Arc<Journal>,
    pub(super) limits: Limits,
    pub(super) notices: Notices,
    pub(super) tabs: Arc<Tabs>,
    pub(super) state: Mutex<State>,
    /// Ticks when a job ends or gets its chat's id, and when a caller leaves.
    pub(super) changed: watch::Sender<()>,
    /// How many reasons there are to send nothing for now.
    pub(super) pauses: watch::Sender<usize>,
    /// Jobs end without a record, and the next owner takes them up.
    pub(super) closing: CancellationToken,
    busy: watch::Sender<bool>,
    profiles: Mutex<HashMap<SiteId, LoadedProfile>>,
    remembered: HashMap<SiteId, Arc<tokio::sync::Mutex<Remembered>>>,
}

/// With the time of the override file that it was loaded from.
type LoadedProfile = (Option<SystemTime>, Arc<Profile>);

#[derive(Default)]
pub(super) struct State {
    pub running: HashMap<String, RunningCall>,
    pub waiters: HashMap<String, usize>,
    started: u64,
}

impl State {
    pub fn jobs(&self) -> impl Iterator<Item = &Arc<Job>> {
        self.running.values().flat_map(|call| call.jobs.values())
    }
}

pub(super) struct RunningCall {
    pub jobs: BTreeMap<usize, Arc<Job>>,
    /// Only this many of a call's jobs queue for a tab at once, so a batch cannot starve another call.
    gate: Arc<Semaphore>,
}

/// While this lives nothing is sent, and the browser is closed.
pub struct Pause {
    queue: Arc<Queue>,
    _lent: Option<Lent>,
}

impl Queue {
    /// Opens the journal and takes up what the last owner left.
    pub fn open(home: Home, settings: Settings) -> Result<Arc<Self>> {
        let journal = Arc::new(Journal::open(&home.journal())?);
        let remembered = SiteId::ALL
            .map(|site| Ok((site, Arc::new(journal.note::<Remembered>(&format!("choices {site}"))?.into()))))
            .into_iter();
        let queue = Arc::new(Self {
            limits: Limits::new(journal.clone(), Duration::from_millis(settings.throttle_ms))?,
            tabs: Tabs::new(home.clone(), Launch::new(&home, &settings)),
            notices: Notices::default(),
            remembered: remembered.collect::<Result<_>>()?,
            state: Mutex::default(),
            changed: watch::Sender::new(()),
            pauses: watch::Sender::new(0),
            closing: CancellationToken::new(),
            busy: watch::Sender::new(false),
            profiles: Mutex::default(),
            home,
            settings,
            journal,
        });
        queue.prune()?;
        tokio::spawn(awake::while_busy(queue.busy.subscribe()));
        let mut plans = HashMap::new();
        for (call, position) in queue.journal.to_resume()? {
            if !plans.contains_key(&call) {
                plans.insert(call.clone(), queue.plan(&call)?.0);
            }
            queue.start(&mut lock(&queue.state), &call, &plans[&call], position)?;
        }
        Ok(queue)
    }

    /// Forgets what is past its retention.
    pub fn prune(&self) -> Result<()> {
        let retention = Duration::from_secs(u64::from(self.settings.retention_days.max(1)) * 86_400);
        self.journal.prune(Timestamp::now().checked_sub(retention).unwrap_or(Timestamp::MIN))?;
        for entry in std::fs::read_dir(self.home.kept()).into_iter().flatten().flatten() {
            // A front puts a call's uploads here before it submits the call.
            let is_new = entry
                .metadata()
                .and_then(|folder| folder.modified())
                .is_ok_and(|at| at.elapsed().unwrap_or_default().as_secs() < 3_600);
            if !is_new && self.journal.call(&entry.file_name().to_string_lossy())?.is_none() {
                let _ = std::fs::remove_dir_all(entry.path());
            }
        }
        prune_bundles(&self.home.debug());
        Ok(())
    }

    /// Records a call and starts its jobs, or joins the identical call that nobody collected. Safe to repeat.
    pub async fn submit(self: &Arc<Self>, call: &Call) -> Result<Ticket> {
        let mut changes = self.changed.subscribe();
        let twin_is_left = async {
            while self.twins(&lock(&self.state), call).is_ok_and(|(left, awaited)| left.is_none() && awaited) {
                let _ = changes.changed().await;
            }
        };
        let _ = timeout(TIME_TO_HANG_UP, twin_is_left).await;

        let mut state = lock(&self.state);
        let id = match (self.journal.call(&call.id)?, self.twins(&state, call)?.0) {
            (Some(_), _) => call.id.clone(),
            (None, Some(twin)) => {
                self.journal.requeue_missing(&twin)?;
                self.journal.set_detached(&twin, false)?;
                twin
            }
            (None, None) => {
                call.refusal_if_new.clone().map_or(Ok(()), Err)?;
                self.check_call_fits(call, |site| {
                    state.jobs().filter(|job| job.site == site && job.progress().sent == Sent::No).count()
                })?;
                self.journal.add(call).map(|()| call.id.clone())?
            }
        };
        for position in self.journal.unfinished(&id)? {
            self.start(&mut state, &id, &call.plan, position)?;
        }
        Ticket::new(self, &mut state, &id, true)
    }

    /// The first identical call that nobody waits for, and whether there are any at all.
    fn twins(&self, state: &State, call: &Call) -> Result<(Option<String>, bool)> {
        let twins = self.journal.undelivered_twins(&call.fingerprint)?;
        Ok((twins.iter().find(|twin| !state.waiters.contains_key(*twin)).cloned(), !twins.is_empty()))
    }

    /// Follows a call, or one job of it, without changing what runs.
    pub fn follow(self: &Arc<Self>, id: &str) -> Result<Ticket> {
        Ticket::new(self, &mut lock(&self.state), id, false)
    }

    fn start(self: &Arc<Self>, state: &mut State, call: &str, plan: &Plan, position: usize) -> Result<()> {
        if let Some(job) = state.running.get(call).and_then(|running| running.jobs.get(&position)) {
            job.order(Order::Run);
            return Ok(());
        }
        state.started += 1;
        let job = Arc::new(Job::new(self.clone(), call, plan, position, state.started)?);
        let gate = || Arc::new(Semaphore::new(plan.max_parallel.clamp(1, MOST_TABS)));
        let running =
            state.running.entry(call.to_owned()).or_insert_with(|| RunningCall { jobs: BTreeMap::new(), gate: gate() });

        running.jobs.insert(position, job.clone());
        job.spawn(running.gate.clone());
        self.busy.send_replace(true);
        Ok(())
    }

    /// Takes a job off the queue, unless it was held back and has been asked for again.
    pub(super) fn retire(&self, job: &Job, was_held: bool) -> bool {
        let mut state = lock(&self.state);
        if was_held && job.current_order() != Order::Hold {
            return false;
        }
        state.running.get_mut(&job.call).map(|running| running.jobs.remove(&job.position));
        state.running.retain(|_, running| !running.jobs.is_empty());
        self.busy.send_replace(!state.running.is_empty());
        self.changed.send_replace(());
        true
    }

    /// Drops what is queued or held and presses Stop on what runs. Gives how many jobs had not ended.
    pub async fn cancel(self: &Arc<Self>, id: &str) -> Result<usize> {
        let mut ticket = self.follow(id)?;
        let mut unfinished = self.journal.unfinished(&ticket.call)?;
        unfinished.retain(|position| ticket.positions.contains(position));
        {
            let state = lock(&self.state);
            for position in &unfinished {
                match state.running.get(&ticket.call).and_then(|running| running.jobs.get(position)) {
                    Some(job) => job.order(Order::Cancel),
                    None => self.journal.set_outcome(&Job::never_sent(ticket.plan.job_id(&ticket.call, *position)))?,
                }
            }
        }
        let _ = timeout(TIME_TO_CANCEL, async {
            while !ticket.next(TIME_TO_CANCEL).await?.is_at_rest() {}
            Result::<()>::Ok(())
        })
        .await;
        Ok(unfinished.len())
    }

    pub(super) fn plan(&self, call: &str) -> Result<(Plan, bool)> {
        self.journal.call(call)?.ok_or_else(|| unknown_id(call))
    }

    pub fn recent(&self, directory: Option<&Path>, most: usize) -> Result<Vec<Summary>> {
        let mut calls = self.journal.recent(directory, most)?;
        let state = lock(&self.state);
        calls.iter_mut().for_each(|call| call.running = state.running.contains_key(&call.id));
        Ok(calls)
    }

    /// Notes the files of a job, whether the owner or a front wrote them.
    pub fn note_saved(&self, job: &str, saved: &Result<Vec<PathBuf>>) -> Result<()> {
        self.journal.set_saved(job, saved, self.journal.spec(job)?.as_ref().and_then(super::runner::origin))
    }

    pub(super) fn files_already_made(&self, spec: &Spec) -> Result<Option<Vec<PathBuf>>> {
        let Some((target, digest)) = spec.skip_existing.then(|| super::runner::origin(spec)).flatten() else {
            return Ok(None);
        };
        Ok(self.journal.files_from(&target, &digest)?.filter(|files| files.iter().all(|file| file.is_file())))
    }

    /// Acts on a limit or on a need for the person.
    pub(super) fn notice(&self, used: &Use, failure: &mut Failure) {
        self.limits.impose(used, failure);
        self.notices.tell(&self.settings, used.site, failure);
        if failure.code == Code::SignedOut {
            self.note_sign_in(used.site, false);
        }
    }

    pub(super) fn remember(&self, site: SiteId, choices: &Remembered) -> Result<()> {
        self.journal.set_note(&format!("choices {site}"), choices)
    }

    pub async fn show_browser(&self) -> bool {
        self.tabs.show().await
    }

    pub fn resume(&self, site: Option<SiteId>) -> Vec<SiteId> {
        self.limits.resume(site)
    }

    pub fn busy(&self) -> watch::Receiver<bool> {
        self.busy.subscribe()
    }

    pub fn use_launch(&self, launch: Launch) -> bool {
        self.tabs.use_launch(launch)
    }

    /// Closes the browser, once no turn is running that could not be collected afterwards, or after `most`.
    pub async fn pause(self: &Arc<Self>, most: Duration, for_good: bool) -> Pause {
        self.pauses.send_modify(|pauses| *pauses += 1);
        let mut pause = Pause { queue: self.clone(), _lent: None };
        let mut changes = self.changed.subscribe();
        let needs_its_tab = || lock(&self.state).jobs().any(|job| job.needs_its_tab());
        let _ = timeout(most, async { while needs_its_tab() && changes.changed().await.is_ok() {} }).await;
        if for_good {
            self.closing.cancel();
        }
        pause._lent = Some(self.tabs.lend().await);
        pause
    }

    /// A site with its profile as the home folder has it now.
    pub(super) fn site(&self, id: SiteId) -> Result<Site> {
        let folder = self.home.site_overrides();
        let edited = Profile::override_path(id, &folder).metadata().and_then(|file| file.modified()).ok();
        let mut profiles = lock(&self.profiles);
        if profiles.get(&id).is_none_or(|(loaded, _)| *loaded != edited) {
            profiles.insert(id, (edited, Arc::new(Profile::load(id, &folder)?)));
        }
        Ok(Site {
            id,
            base: id.base_url(&self.settings).clone(),
            profile: profiles[&id].1.clone(),
            remembered: self.remembered[&id].clone(),
        })
    }

    pub(super) fn patience(&self, timeout_ms: u64) -> Patience {
        Patience { timeout: Duration::from_millis(timeout_ms), quiet: Duration::from_millis(self.settings.quiet_ms) }
    }
}

impl Drop for Pause {
    fn drop(&mut self) {
        self.queue.pauses.send_modify(|pauses| *pauses -= 1);
    }
}
