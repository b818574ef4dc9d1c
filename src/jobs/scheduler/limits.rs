//! What holds sends back for all clients at once: cooldowns, account warnings and the person's daily limits.

use super::{Effect, Scheduler};
use crate::base::failure::{Code, Failure, Result, Scope};
use crate::base::next_step::NextStep;
use crate::jobs::journal::Journal;
use crate::sites::SiteId;
use crate::sites::models::Model;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

/// Jobs wait out a cooldown that ends within this, and fail at once on a longer one.
const SHORT_COOLDOWN: SignedDuration = SignedDuration::from_mins(5);
/// Runs are counted by the month, so a limit on them that states no end is not over in a moment.
const RESEARCH_COOLDOWN: SignedDuration = SignedDuration::from_hours(6);
const WHOLE_SITE: &str = "site";
const NOTE: &str = "cooldowns";

#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Cooldown {
    pub site: SiteId,
    /// `site`, `images`, `research`, or the model, effort or tool that was asked for.
    pub covers: String,
    /// `None` for an account warning, which lasts until the person resumes.
    #[schemars(with = "Option<String>")]
    pub until: Option<Timestamp>,
    pub reason: String,
}

/// What a message would use.
#[derive(Clone)]
pub struct Use {
    pub model: Model,
    /// One that has a limit of its own.
    pub ability: Option<Scope>,
    /// The effort and the tool that it asks for, in words.
    pub extras: Option<String>,
}

pub struct Limits {
    cooldowns: Vec<Cooldown>,
    throttle: SignedDuration,
}

impl Limits {
    pub fn load(journal: &Journal, throttle: SignedDuration) -> Result<Self> {
        Ok(Self { cooldowns: journal.note(NOTE)?, throttle })
    }
}

impl Scheduler {
    pub fn cooldowns(&self) -> impl Iterator<Item = &Cooldown> {
        self.limits.cooldowns.iter().filter(|cooldown| cooldown.until.is_none_or(|until| until > self.now))
    }

    /// The longest cooldown that covers `used`.
    pub(super) fn cooldown_on(&self, used: impl Fn() -> Use) -> Option<&Cooldown> {
        let covering = self.cooldowns().filter(|cooldown| used().is_under(cooldown));
        covering.max_by_key(|cooldown| cooldown.until.unwrap_or(Timestamp::MAX))
    }

    /// Fails while the site has warned about the account.
    pub fn check_warning(&self, site: SiteId) -> Result<()> {
        let warning = self.cooldowns().find(|cooldown| cooldown.site == site && cooldown.until.is_none());
        warning.map_or(Ok(()), |warning| Err(warning.failure()))
    }

    /// Starts the cooldown that a limit or a warning calls for, gives the failure its next step, and tells the person.
    pub fn impose(&mut self, used: &Use, failure: &mut Failure) {
        let site = used.model.site;
        let (covers, until) = match failure.code {
            Code::RateLimited => {
                let stated = failure.retry_at.filter(|time| *time > self.now);
                let usual = if failure.scope == Scope::Research { RESEARCH_COOLDOWN } else { self.limits.throttle };
                (used.name(failure.scope), Some(stated.unwrap_or(self.now + usual)))
            }
            Code::AccountWarning => (used.name(Scope::Site), None),
            _ => return,
        };
        let cooldown = Cooldown { site, covers, until, reason: failure.message.clone() };
        *failure = Failure { bundle: failure.bundle.take(), ..cooldown.failure() };
        let end = |cooldown: &Cooldown| cooldown.until.unwrap_or(Timestamp::MAX);
        let (same, mut all): (Vec<_>, Vec<_>) =
            self.cooldowns().cloned().partition(|known| (known.site, &known.covers) == (site, &cooldown.covers));
        all.extend(same.into_iter().chain([cooldown]).max_by_key(end));
        self.set_cooldowns(all);
        self.effects.push(Effect::Notify(site, failure.clone()));
    }

    /// Lifts the account warnings and cooldowns of one site or of all, and gives the sites that had any.
    pub fn resume(&mut self, site: Option<SiteId>) -> Vec<SiteId> {
        let (lifted, kept): (Vec<_>, _) =
            self.cooldowns().cloned().partition(|cooldown| site.is_none_or(|site| site == cooldown.site));
        self.set_cooldowns(kept);
        SiteId::ALL.into_iter().filter(|site| lifted.iter().any(|cooldown| cooldown.site == *site)).collect()
    }

    fn set_cooldowns(&mut self, all: Vec<Cooldown>) {
        self.journal.set_note(NOTE, &all);
        self.limits.cooldowns = all;
        self.stir();
    }

    /// Fails if `more` messages would take the site past the person's daily limit.
    pub(super) fn check_daily_limit(&mut self, site: SiteId, limit: Option<u32>, more: usize) -> Result<()> {
        let Some(limit) = limit else { return Ok(()) };
        let used = self.journal.messages_today(site, self.now)?;
        if used + more <= limit as usize {
            return Ok(());
        }
        let failure = Code::OverBudget.because(format!(
            "{used} messages went to {} today, and {more} more would pass the limit of {limit}.",
            site.title()
        ));
        let failure = failure
            .then(NextStep::ByPerson(format!("raise `{site}_daily_limit` in the settings, or wait until tomorrow")));
        self.effects.push(Effect::Notify(site, failure.clone()));
        Err(failure)
    }
}

impl Use {
    fn name(&self, scope: Scope) -> String {
        match scope {
            Scope::Site => WHOLE_SITE.into(),
            Scope::Images => "images".into(),
            Scope::Research => "research".into(),
            Scope::Extra => self.extras.clone().unwrap_or_else(|| "an effort or a tool".into()),
            Scope::Model => format!("model {}", self.model.name.as_deref().unwrap_or("default").to_lowercase()),
        }
    }

    fn is_under(&self, cooldown: &Cooldown) -> bool {
        let scopes = [Scope::Site, Scope::Model].into_iter().chain(self.ability);
        let scopes = scopes.chain(self.extras.is_some().then_some(Scope::Extra));
        cooldown.site == self.model.site && scopes.map(|scope| self.name(scope)).any(|name| name == cooldown.covers)
    }
}

impl Cooldown {
    /// What it covers, to follow "a limit on".
    pub fn covered(&self) -> String {
        match (self.covers.as_str(), self.covers.strip_prefix("model ")) {
            ("site", _) => "all messages".into(),
            (_, Some("default")) => "its default model".into(),
            (_, Some(model)) => format!("the model {model}"),
            (ability, None) => ability.into(),
        }
    }

    /// When it ends, or the failure of a job that will not wait that long.
    pub(super) fn end(&self, now: Timestamp, however_long: bool) -> Result<Timestamp> {
        self.until.filter(|until| however_long || *until <= now + SHORT_COOLDOWN).ok_or_else(|| self.failure())
    }

    pub fn covers_whole_site(&self) -> bool {
        self.covers == WHOLE_SITE
    }

    pub fn failure(&self) -> Failure {
        let (title, id, reason) = (self.site.title(), self.site, &self.reason);
        if self.until.is_none() {
            return Code::AccountWarning
                .because(format!("{title} warned about this account, so nothing more is sent to it. {reason}"))
                .then(NextStep::ByPerson(format!("look at the account, and then run `gpt-tools resume {id}`")));
        }
        let message = format!("{title} has a limit on {}. {reason}", self.covered());
        Failure { retry_at: self.until, ..Code::RateLimited.because(message).then(NextStep::WaitForReset) }
    }
}
