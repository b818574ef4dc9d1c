//! `GET /v1/health`: whether a prompt to each site could be sent now, from what is already known.

use super::Front;
use super::protocol::Request;
use crate::base::VERSION;
use crate::base::door::Door;
use crate::base::failure::{Code, Failure, Result};
use crate::base::next_step::NextStep;
use crate::browser::Launch;
use crate::jobs::{Cooldown, Overview, SignIn};
use crate::sites::SiteId;
use schemars::JsonSchema;
use serde::Serialize;
use std::collections::BTreeMap;
use tokio::task::block_in_place;

#[derive(Serialize, JsonSchema)]
pub struct Health {
    version: &'static str,
    /// How many prompts have a tab.
    working: usize,
    /// How many prompts wait for one.
    queued: usize,
    sites: BTreeMap<SiteId, SiteHealth>,
}

#[derive(Serialize, JsonSchema)]
struct SiteHealth {
    /// Nothing is known that would stop a prompt. The site itself is not asked.
    ready: bool,
    /// As last seen, or null if the site has never been opened.
    signed_in: Option<bool>,
    /// Why it is not ready.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Failure>,
    /// The limits that are in force, with those that cover only one model or tool.
    limits: Vec<Cooldown>,
}

impl Health {
    pub async fn of(front: &Front) -> Result<Self> {
        let overview: Overview = front.ask(Request::Overview).await?;
        let machine = block_in_place(|| machine_fault(front));
        let sites = overview.sites.iter().map(|known| (known.site, SiteHealth::of(known, &overview, machine.clone())));
        Ok(Self { version: VERSION, working: overview.working.len(), queued: overview.queued, sites: sites.collect() })
    }
}

impl SiteHealth {
    fn of(known: &SignIn, overview: &Overview, machine_fault: Option<Failure>) -> Self {
        let site = known.site;
        let limits = Vec::from_iter(overview.cooldowns.iter().filter(|limit| limit.site == site).cloned());
        let signed_out = || {
            let failure = Code::SignedOut.because(format!("{} was signed out when it was last opened.", site.title()));
            failure.then(NextStep::ByPerson(format!("run `gpt-tools login {site}`")))
        };
        let error = machine_fault
            .or_else(|| known.need.clone())
            .or_else(|| (known.signed_in == Some(false)).then(signed_out))
            .or_else(|| limits.iter().find(|limit| limit.covers_whole_site()).map(Cooldown::failure));
        let error = error.map(|failure| failure.worded(Door::Http));
        Self { ready: error.is_none(), signed_in: known.signed_in, error, limits }
    }
}

fn machine_fault(front: &Front) -> Option<Failure> {
    let launch = Launch::new(&front.home, &front.settings);
    if launch.attach.is_some() { None } else { launch.program_for(&front.home).and(launch.check_display()).err() }
}
