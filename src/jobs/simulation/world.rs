//! One history: an owner that can die at any moment, and all that happens around it.

use super::callers::{Caller, Script};
use super::rules::Ledger;
use super::site::{Disk, Message, SimulatedSite};
use super::tabs::SimulatedTab;
use crate::base::failure::Code;
use crate::base::lock;
use crate::jobs::Outcome;
use crate::jobs::journal::Journal;
use crate::jobs::output::{Permit, Written};
use crate::jobs::scheduler::{Effect, JobNumber, Scheduler, TabReport};
use crate::sites::SiteId;
use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use std::collections::BTreeMap;

const THROTTLE: SignedDuration = SignedDuration::from_secs(30);
/// No history that is going anywhere takes this many steps to settle.
const MOST_STEPS_TO_SETTLE: usize = 5_000;

pub struct World {
    pub random: Rng,
    pub now: Timestamp,
    /// Of a hundred chances for a fault, how many are taken.
    pub faultiness: u8,
    scheduler: Option<Scheduler>,
    pub tabs: BTreeMap<JobNumber, SimulatedTab>,
    pub writes: Vec<(JobNumber, Box<Outcome>, Permit)>,
    pub callers: Vec<Caller>,
    pub scripts: Vec<Script>,
    pub sites: BTreeMap<SiteId, SimulatedSite>,
    pub messages: Vec<Message>,
    pub chats: usize,
    pub disk: Disk,
    pub ledger: Ledger,
    is_paused: bool,
    pub tally: BTreeMap<&'static str, u64>,
    story: Vec<String>,
}

/// The owner died, and all that it was doing has gone with it.
pub struct Died;

pub fn empty_journal() -> Journal {
    Journal::open(":memory:".as_ref()).unwrap()
}

impl World {
    pub fn new(seed: u64, journal: Journal) -> Self {
        let mut world = Self {
            random: Rng::with_seed(seed),
            now: "2027-01-04T12:00:00Z".parse().unwrap(),
            faultiness: 0,
            scheduler: None,
            tabs: BTreeMap::new(),
            writes: Vec::new(),
            callers: Vec::new(),
            scripts: Vec::new(),
            sites: SiteId::ALL.map(|site| (site, SimulatedSite::default())).into(),
            messages: Vec::new(),
            chats: 0,
            disk: Disk::default(),
            ledger: Ledger::default(),
            is_paused: false,
            tally: BTreeMap::new(),
            story: Vec::new(),
        };
        world.start_owner(journal);
        world
    }

    pub fn live_a_history(&mut self) {
        self.faultiness = self.random.choice([2, 6, 15]).unwrap();
        let _ = self.let_someone_call();
        for _ in 0..self.random.usize(10..120) {
            let _ = match self.random.u8(..100) {
                0..4 => self.let_someone_call(),
                4..9 => self.disturb(),
                9..11 => self.let_time_pass().map(drop),
                _ => self.keep_going(),
            };
            self.check_tabs();
        }
        self.calm_down();
        self.settle();
        self.collect_everything();
    }

    fn keep_going(&mut self) -> Result<(), Died> {
        if self.let_something_work()? || self.let_time_pass()? { Ok(()) } else { self.let_someone_call() }
    }

    fn disturb(&mut self) -> Result<(), Died> {
        let (id, now) = (self.random.choice(SiteId::ALL).unwrap(), self.now);
        let site = self.sites.get_mut(&id).unwrap();
        match self.random.u8(..14) {
            0 => site.is_signed_out = true,
            1 | 2 => {
                site.capped_until = Some(now + SignedDuration::from_secs(self.random.choice([60, 7_200]).unwrap()))
            }
            3 => site.warns = self.random.u8(..3) == 0,
            4 => return self.resume(id),
            5 | 6 => return self.lend_or_take_back(),
            7 => return Err(self.crash()),
            8 => {
                self.with_owner(Scheduler::pause)?;
                self.lose_tabs();
                self.with_owner(Scheduler::close)?;
                return Err(self.crash());
            }
            9 => self.meddle_with_a_file(),
            10 => return self.let_someone_cancel(),
            _ => return self.let_someone_leave(),
        }
        Ok(())
    }

    pub fn resume(&mut self, site: SiteId) -> Result<(), Died> {
        self.ledger.warned.remove(&site);
        self.sites
            .insert(site, SimulatedSite { is_signed_out: self.sites[&site].is_signed_out, ..SimulatedSite::default() });
        self.with_owner(|scheduler| scheduler.resume(Some(site))).map(drop)
    }

    /// The person takes the browser to sign in, and gives it back.
    pub fn lend_or_take_back(&mut self) -> Result<(), Died> {
        self.is_paused = !self.is_paused;
        if self.is_paused {
            return self.with_owner(Scheduler::pause);
        }
        self.sites.values_mut().for_each(|site| site.is_signed_out = false);
        self.with_owner(Scheduler::unpause)
    }

    fn meddle_with_a_file(&mut self) {
        let Some(path) = self.random.choice(Vec::from_iter(lock(&self.disk.0).keys().cloned())) else { return };
        self.tell(|| format!("the person meddles with {}", path.display()));
        self.ledger.holders.remove(&path);
        self.ledger.meddled.insert(path.clone());
        lock(&self.disk.0).remove(&path);
        lock(&self.disk.0).extend(self.random.bool().then(|| (path, "edited".into())));
    }

    pub fn calm_down(&mut self) {
        self.faultiness = 0;
        self.tell(|| "faults stop".into());
        SiteId::ALL.into_iter().for_each(|site| _ = self.resume(site));
        (0..2 - usize::from(self.is_paused)).for_each(|_| _ = self.lend_or_take_back());
    }

    /// Runs until nothing is left to happen.
    pub fn settle(&mut self) {
        self.run_until(|_| false);
        self.check_all_has_ended();
    }

    /// False if nothing was left to happen first.
    pub fn run_until(&mut self, holds: impl Fn(&Self) -> bool) -> bool {
        for _ in 0..MOST_STEPS_TO_SETTLE {
            if holds(self) {
                return true;
            }
            if matches!(self.let_something_work(), Ok(false)) && matches!(self.let_time_pass(), Ok(false)) {
                return false;
            }
            self.check_tabs();
        }
        panic!("Rule 5: the history does not settle");
    }

    /// False if nothing can work until time has passed.
    fn let_something_work(&mut self) -> Result<bool, Died> {
        let tabs = Vec::from_iter(self.tabs.keys().copied().filter(|job| self.can_work(*job)));
        let callers = Vec::from_iter((0..self.callers.len()).filter(|at| self.callers[*at].has_news));
        let count = tabs.len() + self.writes.len() + callers.len();
        if count == 0 {
            return Ok(false);
        }
        self.now += SignedDuration::from_millis(1);
        match self.random.usize(..count) {
            at if at < tabs.len() => self.work_tab(tabs[at])?,
            at if at < tabs.len() + callers.len() => self.work_caller(callers[at - tabs.len()])?,
            at => {
                let (job, outcome, permit) = self.writes.remove(at - tabs.len() - callers.len());
                let written = self.write(&outcome, permit);
                self.report(job, TabReport::Written(written))?;
            }
        }
        Ok(true)
    }

    /// Jumps to the next moment that anything waits for. False if there is none.
    fn let_time_pass(&mut self) -> Result<bool, Died> {
        let due = self.owner().due();
        let Some(next) = self.tabs.keys().filter_map(|job| self.tab_due(*job)).chain(due).min() else {
            return Ok(false);
        };
        self.now = self.now.max(next);
        self.with_owner(|_| true)
    }

    pub fn write(&mut self, outcome: &Outcome, permit: Permit) -> crate::base::failure::Result<Written> {
        if self.is_unlucky(2) {
            self.count("failed write");
            return Err(Code::WriteFailed.because("The disk is full."));
        }
        let written = self.disk.write(outcome, permit);
        self.tell(|| format!("{} is written to {written:?}", outcome.id));
        self.check_write(outcome, &written);
        Ok(written)
    }

    pub fn report(&mut self, job: JobNumber, report: TabReport) -> Result<(), Died> {
        self.tell(|| format!("job {job} reports {report:?}"));
        self.with_owner(|scheduler| scheduler.report(job, report))
    }

    pub fn owner(&self) -> &Scheduler {
        self.scheduler.as_ref().unwrap()
    }

    /// The owner can die before it commits, and after that between any two effects.
    pub fn with_owner<T>(&mut self, act: impl FnOnce(&mut Scheduler) -> T) -> Result<T, Died> {
        let changes = self.owner().changes();
        let result = self.scheduler.as_mut().unwrap().at(self.now, act);
        self.may_crash()?;
        for effect in self.scheduler.as_mut().unwrap().commit().unwrap() {
            self.may_crash()?;
            self.perform(effect);
        }
        if self.owner().changes() != changes {
            self.callers.iter_mut().for_each(|caller| caller.has_news = true);
        }
        self.may_crash().map(|()| result)
    }

    fn perform(&mut self, effect: Effect) {
        self.tell(|| format!("{effect:?}"));
        match effect {
            Effect::Start(job, task) => self.open_tab(job, *task),
            Effect::Order(job, order) => self.take_order(job, order),
            Effect::Release(job) => self.close_tab(job),
            Effect::Write(job, outcome, permit) => self.writes.push((job, outcome, permit)),
            Effect::Remove(_) | Effect::Notify(..) => {}
            Effect::PutBack(_) => self.count("put back"),
            Effect::Announce { .. } => self.count("notice of research"),
        }
    }

    fn may_crash(&mut self) -> Result<(), Died> {
        if self.faultiness > 0 && self.random.u16(..2_000) < self.faultiness.into() {
            Err(self.crash())
        } else {
            Ok(())
        }
    }

    pub fn crash(&mut self) -> Died {
        self.count("crash");
        self.tell(|| "the owner dies".into());
        self.lose_tabs();
        (self.writes, self.is_paused, self.ledger.looked_at) = Default::default();
        self.callers.iter_mut().for_each(Caller::lose_owner);
        let journal = self.scheduler.take().unwrap().into_journal().after_crash();
        self.start_owner(journal);
        Died
    }

    fn lose_tabs(&mut self) {
        Vec::from_iter(self.tabs.keys().copied()).into_iter().for_each(|job| self.lose_tab(job));
        self.tabs.clear();
    }

    fn start_owner(&mut self, journal: Journal) {
        self.scheduler = Some(Scheduler::open(journal, Box::new(self.disk.clone()), THROTTLE, self.now).unwrap());
    }

    pub fn into_empty_journal(self) -> Journal {
        let mut journal = self.scheduler.unwrap().into_journal().after_crash();
        journal.clear();
        journal
    }

    /// `weight` makes one kind of fault more likely than another.
    pub fn is_unlucky(&mut self, weight: u8) -> bool {
        self.random.u8(..100) < self.faultiness * weight
    }

    pub fn count(&mut self, what: &'static str) {
        *self.tally.entry(what).or_default() += 1;
    }

    /// Only a history that is repeated alone has its story written, since that takes most of its time.
    pub fn tell(&mut self, line: impl FnOnce() -> String) {
        static IS_ALONE: std::sync::LazyLock<bool> =
            std::sync::LazyLock::new(|| std::env::var("GPT_TOOLS_HISTORIES").is_ok_and(|count| count == "1"));
        if *IS_ALONE {
            self.story.push(format!("{:.3} {}", self.now, line()));
        }
    }

    pub fn story(&self) -> String {
        self.story.join("\n")
    }
}
