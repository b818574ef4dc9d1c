//! Where calls and jobs stand, for a person who looks on. Looking changes nothing, and collects nothing.

use super::{Cooldown, Plan, Usage};
use crate::base::failure::{Code, Failure};
use crate::sites::SiteId;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The present moment. Its size does not grow with the journal or the queue.
#[derive(Debug, Serialize, Deserialize)]
pub struct Overview {
    pub sites: Vec<SignIn>,
    pub cooldowns: Vec<Cooldown>,
    /// The jobs that have a tab.
    pub working: Vec<JobLine>,
    /// The runs of research that need none just now.
    pub researching: Vec<JobLine>,
    /// The oldest of the jobs that wait for one.
    pub queue: Vec<JobLine>,
    /// How many wait for one.
    pub queued: usize,
    pub usage: Usage,
    /// While it stays the same, so does every call, but for the steps in `working`.
    pub revision: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct SignIn {
    pub site: SiteId,
    /// As last seen. `None` if no turn or check has told.
    pub signed_in: Option<bool>,
    /// What the site asks of the person.
    pub need: Option<Failure>,
}

/// In the order in which they matter to a person. A call is in the first phase that any of its jobs is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Working,
    Researching,
    AwaitsPerson,
    AwaitsLimit,
    Queued,
    /// Its caller left before it was sent.
    HeldBack,
    /// It has an answer, and its files could not be written.
    Unsaved,
    /// It was sent, and its answer may still be at the site.
    Unfetched,
    Failed,
    Cancelled,
    Answered,
    /// Its output was already there.
    Skipped,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JobLine {
    pub id: String,
    /// `None` for an item that was refused before it became a job.
    pub site: Option<SiteId>,
    /// The start of the caller's own words. Empty for a temporary chat.
    pub subject: String,
    pub is_temporary: bool,
    pub phase: Phase,
    /// What it is doing.
    pub step: Option<String>,
    /// When the limit that it waits out ends.
    pub until: Option<Timestamp>,
    /// Why it has no answer.
    pub code: Option<Code>,
    /// When its last message was sent, or else when it ended.
    pub used: Option<Timestamp>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct CallHead {
    pub id: String,
    /// Older calls have lower numbers.
    pub number: i64,
    pub tool: String,
    pub created: Timestamp,
    pub is_collected: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct CallLine {
    #[serde(flatten)]
    pub head: CallHead,
    /// That of its first job that has one.
    pub subject: String,
    pub is_temporary: bool,
    pub sites: BTreeSet<SiteId>,
    pub tally: Tally,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct CallDetails {
    pub line: CallLine,
    pub plan: Plan,
    pub jobs: Vec<JobLine>,
    /// An identical call would join it, and not start anew.
    pub is_joinable: bool,
}

/// How many jobs are in each phase.
pub type Tally = BTreeMap<Phase, usize>;

impl CallLine {
    pub fn new(head: CallHead, jobs: &[JobLine]) -> Self {
        let mut tally = Tally::new();
        jobs.iter().for_each(|job| *tally.entry(job.phase).or_default() += 1);
        Self {
            subject: jobs
                .iter()
                .map(|job| &job.subject)
                .find(|subject| !subject.is_empty())
                .cloned()
                .unwrap_or_default(),
            is_temporary: jobs.iter().any(|job| job.is_temporary),
            sites: jobs.iter().filter_map(|job| job.site).collect(),
            head,
            tally,
        }
    }
}
