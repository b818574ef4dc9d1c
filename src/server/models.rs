//! What each account's picker offers, for the command line and for HTTP.

use super::Front;
use super::protocol::Request;
use crate::base::door::Door;
use crate::base::failure::Failure;
use crate::sites::SiteId;
use crate::turn::Lineup;
use futures::future::join_all;
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Serialize, JsonSchema)]
pub struct ModelList {
    pub sites: Vec<SiteModels>,
}

#[derive(Serialize, JsonSchema)]
pub struct SiteModels {
    pub site: SiteId,
    #[serde(flatten)]
    pub lineup: Lineup,
    /// Why the picker could not be read. Null if it was.
    pub error: Option<Failure>,
}

impl ModelList {
    /// Reads the pickers side by side. One site's failure says nothing of another.
    pub async fn read(front: &Front, only: Option<SiteId>, door: Door) -> Self {
        let sites = SiteId::ALL.into_iter().filter(|site| only.is_none_or(|only| only == *site));
        let read = async |site| match front.ask_site(Request::Models(site)).await {
            Ok(lineup) => SiteModels { site, lineup, error: None },
            Err(failure) => SiteModels { site, lineup: Lineup::default(), error: Some(failure.worded(door)) },
        };
        Self { sites: join_all(sites.map(read)).await }
    }

    /// The first site's failure, if no site could be read.
    pub fn failure(&self) -> Option<&Failure> {
        self.sites.first()?.error.as_ref().filter(|_| self.sites.iter().all(|site| site.error.is_some()))
    }
}
