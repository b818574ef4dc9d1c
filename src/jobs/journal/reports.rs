//! What the journal can tell: one job in full, a chat's history, and usage.

use super::{Journal, parsed};
use crate::base::failure::Result;
use crate::jobs::{Cooldown, Outcome, Plan, Spec, split_id, unknown_id};
use crate::sites::{Allowance, ChatName, SiteId};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan, ZonedDateTime};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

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

/// All that a person may read of one job.
#[derive(Debug, Serialize, Deserialize)]
pub struct JobDetails {
    pub plan: Plan,
    pub position: usize,
    /// `None` for an item that was refused before it became a job.
    pub spec: Option<Spec>,
    pub outcome: Option<Outcome>,
    /// Where its files are now, if a newer call has moved them aside.
    pub moved_files: Vec<PathBuf>,
    /// The jobs before and after it in its chat.
    pub earlier: Option<String>,
    pub later: Option<String>,
}

impl Exchange {
    /// Stands for the turns of a chat as the site has them.
    pub fn at_site(chat: &ChatName, thread: String) -> Self {
        // Research may have been left on in it.
        let spec = Spec { site: chat.site, research: Some(false), ..Spec::default() };
        Self {
            id: chat.to_string(),
            site: chat.site,
            temporary: false,
            prompt: String::new(),
            spec,
            thread,
            outcome: None,
        }
    }

    pub fn chat_at_site(&self) -> Option<ChatName> {
        ChatName::parse(&self.id)
    }
}

impl Period {
    /// A week is the last 7 days and a month the last 30, from local midnight.
    fn start(self, now: Timestamp) -> i64 {
        let days_before = [0, 6, 29][self as usize];
        let start = ZonedDateTime::new(now, TimeZone::system())
            .start_of_day()
            .and_then(|today| today.checked_sub(days_before.days()));
        start.map_or(now, |start| start.timestamp()).as_millisecond()
    }
}

impl Journal {
    /// `None` for a temporary chat, which only its caller may read.
    pub fn job_details(&self, id: &str) -> Result<Option<JobDetails>> {
        if self.job_line(id)?.is_temporary {
            return Ok(None);
        }
        let (row, call) = (self.job(id)?, self.call(split_id(id).0)?.ok_or_else(|| unknown_id(id))?);
        let neighbour = |side: &str, order: &str| {
            let sql = format!(
                "SELECT id FROM jobs WHERE thread = ? AND rowid {side} (SELECT rowid FROM jobs WHERE id = ?) ORDER BY rowid {order}"
            );
            self.one(&sql, [&row.thread, id], |row| row.get(0))
        };
        Ok(Some(JobDetails {
            plan: call.plan,
            position: row.position,
            spec: self.spec(id)?,
            outcome: self.outcome(id)?,
            moved_files: row.origin.as_ref().map_or(Ok(None), |origin| self.files_from(origin))?.unwrap_or_default(),
            earlier: neighbour("<", "DESC")?,
            later: neighbour(">", "ASC")?,
        }))
    }

    /// The whole chat of a job, or every job of a call and of the calls that it follows, oldest first.
    /// A chat that is named as such, or that began at the site, starts with a turn that stands for what only the site has.
    pub fn history(&self, id: &str) -> Result<Vec<Exchange>> {
        let (mut all, mut next) = (Vec::new(), Some(id.to_owned()));
        while let Some(id) = next.take() {
            let plan = self.call(&id)?.map(|call| call.plan);
            let (filter, key, at_site) = match plan.filter(|plan| plan.size > 1 || plan.follows.is_some()) {
                Some(plan) => {
                    next = plan.follows;
                    ("call = ?1", id, None)
                }
                None => {
                    let thread = self.thread_of(&id)?.unwrap_or_default();
                    let chat = ChatName::parse(&id).or_else(|| ChatName::parse(&thread));
                    ("thread = ?1", thread.clone(), chat.map(|chat| Exchange::at_site(&chat, thread)))
                }
            };
            let sql =
                format!("SELECT id, json_quote(site), temporary, thread FROM jobs WHERE {filter} ORDER BY rowid DESC");
            for (id, site, temporary, thread) in
                self.all(&sql, [key], |row| Ok((row.get::<_, String>(0)?, parsed(row, 1)?, row.get(2)?, row.get(3)?)))?
            {
                let mut spec = self.spec(&id)?.unwrap_or_default();
                let whole = std::mem::take(&mut spec.prompt);
                all.push(Exchange {
                    prompt: spec.said.take().unwrap_or(whole),
                    outcome: self.outcome(&id)?,
                    id,
                    site,
                    temporary,
                    thread,
                    spec,
                });
            }
            all.extend(at_site);
        }
        all.reverse();
        if all.is_empty() { Err(unknown_id(id)) } else { Ok(all) }
    }

    /// Without the cooldowns.
    pub fn usage(&self, period: Period, now: Timestamp) -> Result<Usage> {
        let rows = self.all(
            "SELECT json_quote(site), coalesce(model, 'unknown'), sum(messages), sum(images), sum(coalesce(code, 'cancelled') != 'cancelled') FROM (
               SELECT site, model, messages, images, code FROM jobs WHERE used >= ?1 AND messages > 0
               UNION ALL SELECT other.site, NULL, 1, 0, NULL FROM messages_elsewhere AS other CROSS JOIN jobs ON id = job WHERE used >= ?1)
             GROUP BY 1, 2 ORDER BY 1, 2",
            [period.start(now)],
            |row| Ok(UsageRow { site: parsed(row, 0)?, model: row.get(1)?, messages: row.get(2)?, images: row.get(3)?, failures: row.get(4)? }),
        )?;
        let mut allowances = Vec::new();
        for site in SiteId::ALL {
            let reported: Vec<Allowance> = self.note(&format!("allowances {site}"))?;
            allowances.extend(reported.into_iter().map(|allowance| (site, allowance)));
        }
        Ok(Usage { rows, allowances, cooldowns: Vec::new() })
    }

    pub fn messages_today(&self, site: SiteId, now: Timestamp) -> Result<usize> {
        let sql = "SELECT (SELECT coalesce(sum(messages), 0) FROM jobs WHERE used >= ?1 AND site = ?2)
                        + (SELECT count(*) FROM messages_elsewhere AS other CROSS JOIN jobs ON id = job WHERE used >= ?1 AND other.site = ?2)";
        let count = self.one(sql, (Period::Today.start(now), site.to_string()), |row| row.get::<_, u32>(0))?;
        Ok(count.unwrap_or_default() as usize)
    }
}
