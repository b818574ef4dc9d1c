//! Looking up earlier work for a client: ids and links, a chat's turns, listings and searches. It sends no prompt.

use super::Front;
use crate::base::door::Door;
use crate::base::failure::{Result, bad_argument, bad_input};
use crate::jobs::{AccountMatches, Exchange, Listing, Match, Order, Summary};
use crate::server::protocol::Request;
use crate::sites::{ChatName, SiteId};
use crate::tools::find_chats::{self, MATCHES_ON_PAGE};
use crate::tools::{ToolResult, status};
use futures::future::join_all;
use serde::de::DeserializeOwned;
use std::path::PathBuf;

impl Front {
    /// The whole of an id, or the name of the chat that a link leads to.
    pub async fn resolve(&self, given: &str) -> Result<String> {
        self.ask(Request::Resolve { given: given.trim().to_owned() }).await
    }

    /// The id of this directory's newest call.
    pub async fn last_id(&self) -> Result<String> {
        let listing = Listing { directory: Some(self.directory.clone()), order: Order::Newest, skip: 0, most: 1 };
        let newest = self.ask::<Vec<Summary>>(Request::List(listing)).await?.pop().map(|call| call.id);
        newest
            .ok_or_else(|| bad_input("No job was started in this directory. `gpt-tools jobs --all` lists the others."))
    }

    /// What to watch or cancel for an id. A chat has none once its jobs have been collected.
    pub(super) async fn job_for(&self, id: &str) -> Result<Option<String>> {
        match ChatName::parse(id) {
            Some(chat) => self.ask(Request::OpenJobIn(chat)).await,
            None => Ok(Some(id.to_owned())),
        }
    }

    /// `with_words` reads from the site what the journal does not have.
    pub(super) async fn history(&self, given: &str, with_words: bool) -> Result<Vec<Exchange>> {
        let known: Vec<Exchange> = self.ask(Request::History { id: self.resolve(given).await? }).await?;
        let (mut all, mut read_threads) = (Vec::new(), Vec::new());
        for turn in known {
            match turn.chat_at_site().filter(|_| with_words) {
                Some(chat) => {
                    all.extend(self.ask_site::<Vec<Exchange>>(Request::ReadChat(chat)).await?);
                    read_threads.push(turn.thread);
                }
                None if read_threads.contains(&turn.thread) => {}
                None => all.push(turn),
            }
        }
        Ok(all)
    }

    /// One page of the calls of a directory and those below it, or of all.
    pub async fn list(
        &self,
        directory: Option<PathBuf>,
        size: usize,
        page: Option<usize>,
        door: Door,
    ) -> Result<ToolResult> {
        let listing = Listing { directory, order: Order::OpenFirst, skip: skipped(page, size)?, most: size + 1 };
        let mut calls: Vec<Summary> = self.ask(Request::List(listing)).await?;
        let has_more = calls.len() > size;
        calls.truncate(size);
        Ok(status::listing(calls).with_next_page(has_more.then(|| page.unwrap_or(1) + 1), door))
    }

    pub(super) async fn find(&self, query: String, page: Option<usize>, door: Door) -> Result<ToolResult> {
        let skip = skipped(page, MATCHES_ON_PAGE)?;
        let own: Vec<Match> =
            self.ask(Request::Search { query: query.clone(), skip, most: MATCHES_ON_PAGE + 1 }).await?;
        // Read afresh, so that the person's no holds from the moment they set it.
        let may_search_accounts = self.settings.read_again(&self.home)?.account_history;
        let in_account = async |site| {
            (site, self.ask_site::<AccountMatches>(Request::SearchAccount { site, query: query.clone() }).await)
        };
        let sites = SiteId::ALL.into_iter().filter(|_| may_search_accounts);
        Ok(find_chats::result(own, join_all(sites.map(in_account)).await, page.unwrap_or(1), door))
    }

    /// One question that needs the browser. The owner keeps its deadline.
    pub async fn ask_site<T: DeserializeOwned>(&self, request: Request<'_>) -> Result<T> {
        self.link(true).await?.ask(&request).await
    }
}

fn skipped(page: Option<usize>, size: usize) -> Result<usize> {
    let before = page.unwrap_or(1).checked_sub(1).ok_or_else(|| bad_argument("`page` counts from 1."))?;
    Ok(before.saturating_mul(size))
}
