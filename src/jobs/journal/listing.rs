//! Listing calls, and finding one by the start of its id.

use super::{Journal, json};
use crate::base::failure::{Result, bad_input};
use crate::jobs::{Summary, unknown_id};
use jiff::Timestamp;
use rusqlite::params;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::path::PathBuf;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Listing {
    /// With its subdirectories. `None` for all.
    pub directory: Option<PathBuf>,
    pub order: ListOrder,
    pub skip: usize,
    pub most: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ListOrder {
    Newest,
    /// Running calls, then those with an answer that nobody has collected, then the rest. Each group has its newest first.
    OpenFirst,
}

/// `0` comes right after `/`.
const IS_BELOW: &str = "directory > ?1 || '/' AND directory < ?1 || '0'";

impl Journal {
    pub fn list(&self, listing: &Listing, running: &[String]) -> Result<Vec<Summary>> {
        let directory = listing.directory.as_ref().map(|directory| directory.to_string_lossy());
        let mut ids: Vec<String> = Vec::new();
        if listing.order == ListOrder::OpenFirst {
            let open = format!(
                "SELECT id FROM (
                   SELECT value AS id FROM json_each(?2)
                   UNION ALL SELECT call FROM jobs INDEXED BY jobs_unfinished WHERE stage != 'ended' AND stage = 'collectable'
                   UNION ALL SELECT id FROM calls AS own INDEXED BY calls_uncollected WHERE NOT delivered AND EXISTS (
                     SELECT 1 FROM jobs WHERE call = own.id AND messages > 0 AND code IS NOT 'cancelled'))
                 CROSS JOIN calls USING (id) WHERE ?1 IS NULL OR directory = ?1 OR {IS_BELOW}
                 ORDER BY id IN (SELECT value FROM json_each(?2)) DESC, created DESC"
            );
            ids = self.all(&open, params![directory, json(&running)], |row| row.get(0))?;
        }
        let newest = match directory {
            Some(_) => &format!(
                "SELECT id FROM (
                   SELECT * FROM (SELECT id, created FROM calls WHERE directory = ?1 ORDER BY created DESC LIMIT ?2)
                   UNION ALL SELECT id, created FROM calls WHERE {IS_BELOW}) ORDER BY created DESC LIMIT ?2"
            ),
            None => "SELECT id FROM calls WHERE ?1 IS NULL ORDER BY rowid DESC LIMIT ?2",
        };
        let end = listing.skip.saturating_add(listing.most).min(i32::MAX as usize);
        ids.extend(self.all(newest, params![directory, end as i64], |row| row.get(0))?);
        let mut seen = HashSet::new();
        let shown = ids.iter().filter(|id| seen.insert(*id)).skip(listing.skip).take(listing.most);
        shown.map(|id| self.summary(id, running.contains(id))).collect()
    }

    fn summary(&self, call: &str, running: bool) -> Result<Summary> {
        let sql = "SELECT plan ->> 'tool', created, (SELECT subject FROM jobs WHERE call = ?1 AND position = 0),
                          count(*), sum(stage IN ('collectable', 'ended')), sum(code IS NOT NULL OR stage = 'collectable'), delivered
                   FROM calls JOIN jobs ON call = calls.id WHERE calls.id = ?1 GROUP BY calls.id";
        let found = self.one(sql, [call], |row| {
            let count = |column| row.get::<_, u32>(column).map(|count| count as usize);
            Ok(Summary {
                id: call.to_owned(),
                tool: row.get(0)?,
                created: Timestamp::from_millisecond(row.get(1)?).unwrap_or_default(),
                subject: row.get(2)?,
                size: count(3)?,
                ended: count(4)?,
                failed: count(5)?,
                running,
                delivered: row.get(6)?,
            })
        });
        found?.ok_or_else(|| unknown_id(call))
    }

    /// The whole of an id whose call is given by its first characters.
    pub fn whole_id(&self, given: &str) -> Result<String> {
        let (start, item) = given.split_at(given.find('-').unwrap_or(given.len()));
        let sql = "SELECT id FROM calls WHERE id >= ?1 AND id < ?1 || char(1114111) AND ?1 != '' ORDER BY id LIMIT 5";
        match &self.all(sql, [start], |row| row.get::<_, String>(0))?[..] {
            [] => Err(unknown_id(given)),
            [first, rest @ ..] if rest.is_empty() || first == start => Ok(format!("{first}{item}")),
            several => Err(bad_input(format!("Several ids start with `{start}`, such as {}.", several.join(", ")))),
        }
    }
}
