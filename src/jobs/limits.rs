//! What holds sends back for all clients at once: spacing, cooldowns, account warnings and repeated failure.

use super::journal::Journal;
use crate::base::failure::{Code, Failure, Result, Scope};
use crate::base::lock;
use crate::sites::SiteId;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until, timeout};

/// Jobs wait out a cooldown that ends within this, and fail at once on a longer one.
const SHORT_COOLDOWN: Duration = Duration::from_secs(300);
/// Timers stand still while the machine sleeps, and reset times do not.
const CHECK_CLOCK_EVERY: Duration = Duration::from_secs(20);
const FAILURES_TO_STOP: u32 = 3;
const NOTE: &str = "cooldowns";

#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Cooldown {
    pub site: SiteId,
    /// `site`, `images`, or the model that was asked for.
    pub covers: String,
    /// `None` for an account warning, which lasts until the person resumes.
    #[schemars(with = "Option<String>")]
    pub until: Option<Timestamp>,
    pub reason: String,
}

/// What a job would use.
#[derive(Clone)]
pub struct Use {
    pub site: SiteId,
    pub model: Option<String>,
    pub images: bool,
}

pub struct Limits {
    journal: Arc<Journal>,
    cooldowns: watch::Sender<Vec<Cooldown>>,
    sites: Mutex<HashMap<SiteId, SiteState>>,
    throttle: Duration,
}

#[derive(Default)]
struct SiteState {
    last_send: Option<Instant>,
    failures_in_a_row: u32,
    /// Jobs that were queued before this moment fail with this.
    stopped: Option<(Instant, Failure)>,
}

impl Use {
    fn name(&self, scope: Scope) -> String {
        match scope {
            Scope::Site => "site".into(),
            Scope::Images => "images".into(),
            Scope::Model => format!("model {}", self.model.as_deref().unwrap_or("default").to_lowercase()),
        }
    }

    fn is_under(&self, cooldown: &Cooldown) -> bool {
        let scopes = [Scope::Site, Scope::Model].into_iter().chain(self.images.then_some(Scope::Images));
        cooldown.site == self.site && scopes.map(|scope| self.name(scope)).any(|name| name == cooldown.covers)
    }
}

impl Limits {
    pub fn new(journal: Arc<Journal>, throttle: Duration) -> Result<Self> {
        Ok(Self { cooldowns: watch::Sender::new(journal.note(NOTE)?), sites: Mutex::default(), journal, throttle })
    }

    pub fn cooldowns(&self) -> Vec<Cooldown> {
        let is_on = |cooldown: &&Cooldown| cooldown.until.is_none_or(|until| until > Timestamp::now());
        self.cooldowns.borrow().iter().filter(is_on).cloned().collect()
    }

    /// Starts the cooldown that a limit or a warning calls for, and gives the failure its next step.
    pub fn impose(&self, used: &Use, failure: &mut Failure) {
        let (covers, until) = match failure.code {
            Code::RateLimited => {
                let stated = failure.retry_at.filter(|time| *time > Timestamp::now());
                failure.retry_at = stated.or(Timestamp::now().checked_add(self.throttle).ok());
                (used.name(failure.scope), failure.retry_at)
            }
            Code::AccountWarning => (used.name(Scope::Site), None),
            _ => return,
        };
        let cooldown = Cooldown { site: used.site, covers, until, reason: failure.message.clone() };
        *failure = Failure { bundle: failure.bundle.take(), ..cooldown.failure() };
        let mut all = self.cooldowns();
        let is_outlasted = |known: &Cooldown| {
            (known.site, &known.covers) == (cooldown.site, &cooldown.covers)
                && known.until.is_some()
                && known.until <= until
        };
        all.retain(|known| !is_outlasted(known));
        all.push(cooldown);
        self.replace(all);
    }

    /// Lifts account warnings, and gives the sites that had one.
    pub fn resume(&self, site: Option<SiteId>) -> Vec<SiteId> {
        let is_lifted = |cooldown: &Cooldown| cooldown.until.is_none() && site.is_none_or(|site| site == cooldown.site);
        let (lifted, kept): (Vec<_>, _) = self.cooldowns().into_iter().partition(is_lifted);
        self.replace(kept);
        SiteId::ALL.into_iter().filter(|site| lifted.iter().any(|cooldown| cooldown.site == *site)).collect()
    }

    fn replace(&self, all: Vec<Cooldown>) {
        if let Err(error) = self.journal.set_note(NOTE, &all) {
            tracing::warn!("cooldowns will not outlive this process: {error}");
        }
        self.cooldowns.send_replace(all);
    }

    /// Waits until no cooldown covers `used`. One that is too long to wait for is an error.
    pub async fn wait_out(&self, used: &Use, however_long: bool, say: impl Fn(&str)) -> Result<()> {
        let mut changes = self.cooldowns.subscribe();
        loop {
            let covering = self.cooldowns().into_iter().filter(|cooldown| used.is_under(cooldown));
            let Some(longest) = covering.max_by_key(|cooldown| cooldown.until.unwrap_or(Timestamp::MAX)) else {
                return Ok(());
            };
            let left = longest.until.map(|until| until.duration_since(Timestamp::now()).unsigned_abs());
            let (Some(until), Some(left)) =
                (longest.until, left.filter(|left| however_long || *left <= SHORT_COOLDOWN))
            else {
                return Err(longest.failure());
            };
            say(&format!(
                "waiting until {until:.0} for {}'s limit on {}. {}",
                used.site.title(),
                longest.covers,
                longest.reason
            ));
            let _ = timeout(left.min(CHECK_CLOCK_EVERY), changes.changed()).await;
        }
    }

    /// Waits until `gap` has passed since the last send to `site`, and takes the turn.
    pub async fn space(&self, site: SiteId, gap: Duration) {
        loop {
            let due = {
                let mut sites = lock(&self.sites);
                let last = &mut sites.entry(site).or_default().last_send;
                match last.map(|last| last + gap).filter(|due| *due > Instant::now()) {
                    Some(due) => due,
                    None => return *last = Some(Instant::now()),
                }
            };
            sleep_until(due).await;
        }
    }

    /// The page takes a moment to send, so the gap starts again when it has.
    pub fn note_send(&self, site: SiteId) {
        lock(&self.sites).entry(site).or_default().last_send = Some(Instant::now());
    }

    /// Counts a failure that the next job would meet too. Any answer ends the run of them.
    pub fn note_ending(&self, site: SiteId, failure: Option<&Failure>) {
        let mut sites = lock(&self.sites);
        let state = sites.entry(site).or_default();
        let Some(failure) = failure else { return state.failures_in_a_row = 0 };
        state.failures_in_a_row += 1;
        if state.failures_in_a_row >= FAILURES_TO_STOP {
            let cause =
                format!("Not tried, because {FAILURES_TO_STOP} jobs in a row failed like this: {}", failure.message);
            state.stopped = Some((Instant::now(), failure.code.because(cause)));
        }
    }

    pub fn check_not_stopped(&self, site: SiteId, queued_at: Instant) -> Result<()> {
        match lock(&self.sites).get(&site).and_then(|state| state.stopped.as_ref()) {
            Some((at, failure)) if *at > queued_at => Err(failure.clone()),
            _ => Ok(()),
        }
    }
}

impl Cooldown {
    fn failure(&self) -> Failure {
        let (title, id, reason) = (self.site.title(), self.site, &self.reason);
        match self.until {
            None => Code::AccountWarning.because(format!(
                "{title} warned about this account, so nothing more is sent to it. {reason} Look at the account, then run `gpt-tools resume {id}`."
            )),
            until => {
                let scope = [("site", Scope::Site), ("images", Scope::Images)].into_iter().find(|(name, _)| *name == self.covers);
                let message = format!("{title} has a limit on {}. {reason} Ask again after retry_at, or pass wait_for_reset: true.", self.covers);
                Failure::limit(scope.map_or(Scope::Model, |(_, scope)| scope), until, message)
            }
        }
    }
}
