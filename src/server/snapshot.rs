//! What the status page and `gpt-tools status` show. Taking it delivers nothing.

use super::Front;
use super::api::LISTED_JOBS;
use super::protocol::Request;
use crate::base::failure::Result;
use crate::jobs::{Listing, Order, Overview, Summary};
use serde::Serialize;

const RECENT_CALLS: usize = 12;

#[derive(Serialize)]
pub struct Snapshot {
    #[serde(flatten)]
    pub overview: Overview,
    /// Newest first. A temporary chat has no subject.
    pub calls: Vec<Summary>,
}

impl Snapshot {
    pub async fn take(front: &Front) -> Result<Self> {
        let overview = front.ask(Request::Overview).await?;
        let mut calls: Vec<Summary> = front
            .ask(Request::List(Listing { directory: None, order: Order::Newest, skip: 0, most: LISTED_JOBS }))
            .await?;
        // A long batch stays in view, so that it can be cancelled.
        let older = calls.split_off(calls.len().min(RECENT_CALLS));
        calls.extend(older.into_iter().filter(|call| call.running));
        Ok(Self { overview, calls })
    }
}
