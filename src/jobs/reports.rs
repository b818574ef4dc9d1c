//! What the journal and the queue can tell: a chat's history, usage, pictures and the present state.

use super::journal::parsed;
use super::limits::Cooldown;
use super::runner::Stage;
use super::{Call, Kept, Outcome, Output, Queue, Spec, unknown_id};
use crate::base::failure::{Code, Result};
use crate::base::lock;
use crate::sites::{Allowance, SiteId};
use crate::turn::Sent;
use jiff::{Timestamp, ToSpan, ZonedDateTime};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One prompt and what came of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exchange {
    pub id: String,
    pub site: SiteId,
    pub temporary: bool,
    /// The caller's own words. Empty where the tool wrote all of the prompt, or the text was erased.
    pub prompt: String,
    /// Without its prompt.
    pub spec: Spec,
    pub thread: String,
    pub outcome: Option<Outcome>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Period {
    #[default]
    Today,
    Week,
    Month,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    pub rows: Vec<UsageRow>,
    /// As each site last reported them.
    pub allowances: Vec<(SiteId, Allowance)>,
    pub cooldowns: Vec<Cooldown>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct UsageRow {
    pub site: SiteId,
    pub model: String,
    pub messages: u32,
    pub images: u32,
    pub failures: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Overview {
    pub sites: Vec<SiteState>,
    pub cooldowns: Vec<Cooldown>,
    pub working: Vec<Working>,
    pub queued: usize,
    pub usage: Usage,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct SiteState {
    pub site: SiteId,
    /// As last seen. `None` if no turn or check has told.
    pub signed_in: Option<bool>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Working {
    pub id: String,
    pub step: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Picture {
    pub job: String,
    /// Versions of one image share it.
    pub group: String,
    pub subject: String,
    pub images: Vec<Kept>,
}

impl Period {
    /// A week is the last 7 days and a month the last 30, from local midnight.
    fn start(self) -> i64 {
        let days_before = [0, 6, 29][self as usize];
        let start = ZonedDateTime::now().start_of_day().and_then(|today| today.checked_sub(days_before.days()));
        start.map_or(Timestamp::now(), |start| start.timestamp()).as_millisecond()
    }
}

impl Queue {
    /// The whole chat of a job, or every job of a call and of the calls that it follows, oldest first.
    pub fn history(&self, id: &str) -> Result<Vec<Exchange>> {
        let (mut all, mut next) = (Vec::new(), Some(id.to_owned()));
        while let Some(id) = next.take() {
            let plan = self.journal.call(&id)?.map(|(plan, _)| plan);
            let filter = match plan.filter(|plan| plan.size > 1 || plan.follows.is_some()) {
                Some(plan) => {
                    next = plan.follows;
                    "call = ?1"
                }
                None => "thread = (SELECT thread FROM jobs WHERE id = ?1)",
            };
            let sql =
                format!("SELECT id, json_quote(site), temporary, thread FROM jobs WHERE {filter} ORDER BY rowid DESC");
            for (id, site, temporary, thread) in self
                .journal
                .all(&sql, [id], |row| Ok((row.get::<_, String>(0)?, parsed(row, 1)?, row.get(2)?, row.get(3)?)))?
            {
                let mut spec = self.journal.spec(&id)?.unwrap_or_default();
                let whole = std::mem::take(&mut spec.prompt);
                all.push(Exchange {
                    prompt: spec.said.take().unwrap_or(whole),
                    outcome: self.journal.outcome(&id)?,
                    id,
                    site,
                    temporary,
                    thread,
                    spec,
                });
            }
        }
        all.reverse();
        if all.is_empty() { Err(unknown_id(id)) } else { Ok(all) }
    }

    pub fn usage(&self, period: Period) -> Result<Usage> {
        let rows = self.journal.all(
            "SELECT json_quote(site), coalesce(model, 'unknown'), sum(messages), sum(images), sum(coalesce(code, 'cancelled') != 'cancelled')
             FROM jobs WHERE used >= ? AND (messages > 0 OR code NOT IN ('bad_input', 'cancelled')) GROUP BY 1, 2 ORDER BY 1, 2",
            [period.start()],
            |row| Ok(UsageRow { site: parsed(row, 0)?, model: row.get(1)?, messages: row.get(2)?, images: row.get(3)?, failures: row.get(4)? }),
        )?;
        let mut allowances = Vec::new();
        for site in SiteId::ALL {
            let reported: Vec<Allowance> = self.journal.note(&format!("allowances {site}"))?;
            allowances.extend(reported.into_iter().map(|allowance| (site, allowance)));
        }
        Ok(Usage { rows, allowances, cooldowns: self.limits.cooldowns() })
    }

    /// Fails if `more` messages would take the site past the person's daily limit.
    pub(super) fn check_daily_limit(&self, site: SiteId, limit: Option<u32>, more: usize) -> Result<()> {
        let Some(limit) = limit else { return Ok(()) };
        let sql = "SELECT coalesce(sum(messages), 0) FROM jobs WHERE used >= ? AND site = ?";
        let used: u32 =
            self.journal.one(sql, (Period::Today.start(), site.to_string()), |row| row.get(0))?.unwrap_or_default();
        if used as usize + more <= limit as usize {
            return Ok(());
        }
        let failure = Code::OverBudget.because(format!(
            "{used} messages went to {} today, and {more} more would pass the limit of {limit}. Only the person can raise `{site}_daily_limit` in the settings.",
            site.title()
        ));
        self.notices.tell(&self.settings, site, &failure);
        Err(failure)
    }

    /// Refuses a whole call that would pass a daily limit, counting what is already queued.
    pub(super) fn check_call_fits(&self, call: &Call, queued: impl Fn(SiteId) -> usize) -> Result<()> {
        for site in SiteId::ALL {
            let mut specs: Vec<_> = call
                .jobs
                .iter()
                .flatten()
                .filter(|spec| spec.site == site && spec.daily_limits.contains_key(&site))
                .collect();
            specs.retain(|spec| !self.files_already_made(spec).is_ok_and(|files| files.is_some()));
            if let Some(spec) = specs.first() {
                self.check_daily_limit(site, spec.daily_limits.get(&site).copied(), queued(site) + specs.len())?;
            }
        }
        Ok(())
    }

    pub fn pictures(&self, most: usize) -> Result<Vec<Picture>> {
        let sql = "SELECT id, thread, subject FROM jobs WHERE images > 0 ORDER BY used DESC LIMIT ?";
        let jobs: Vec<(String, String, String)> = self.journal.all(sql, [most as i64], |row| row.try_into())?;
        let mut pictures: Vec<(Picture, String, Option<std::path::PathBuf>)> = Vec::new();
        for (job, thread, subject) in jobs.into_iter().rev() {
            let Some(Outcome { result: Ok(done), output: output @ Output::Images { .. }, .. }) =
                self.journal.outcome(&job)?
            else {
                continue;
            };
            // A version continues the chat, or takes the same name.
            let target = super::output::target(&output);
            let earlier = pictures
                .iter()
                .find(|(_, known_thread, known_target)| *known_thread == thread || *known_target == target);
            let group = earlier.map_or(&job, |(picture, ..)| &picture.group).clone();
            pictures.push((Picture { job, group, subject, images: done.images }, thread, target));
        }
        Ok(pictures.into_iter().map(|(picture, ..)| picture).collect())
    }

    pub fn overview(&self) -> Result<Overview> {
        let (mut working, mut queued) = (Vec::new(), 0);
        for job in lock(&self.state).jobs() {
            match job.stage() {
                Stage::Working(step) => working.push(Working { id: job.id.clone(), step }),
                _ => queued += 1,
            }
        }
        let state = |site| Ok(SiteState { site, signed_in: self.journal.note(&format!("signed in {site}"))? });
        let (sites, usage) = (SiteId::ALL.into_iter().map(state).collect::<Result<_>>()?, self.usage(Period::Today)?);
        Ok(Overview { cooldowns: usage.cooldowns.clone(), sites, working, queued, usage })
    }

    pub(super) fn note_sign_in(&self, site: SiteId, signed_in: bool) {
        let name = format!("signed in {site}");
        if self.journal.note::<Option<bool>>(&name).ok().flatten() != Some(signed_in) {
            let _ = self.journal.set_note(&name, &signed_in);
        }
    }

    /// The site's id for the chat that a job is part of.
    pub(super) fn chat_of(&self, job: &str) -> Result<Option<String>> {
        let sql = "SELECT progress FROM jobs WHERE thread = (SELECT thread FROM jobs WHERE id = ?) ORDER BY rowid";
        let turns: Vec<super::Progress> = self.journal.all(sql, [job], |row| parsed(row, 0))?;
        Ok(turns.into_iter().find_map(|turn| if let Sent::Yes(ids) = turn.sent { ids.chat } else { None }))
    }
}
