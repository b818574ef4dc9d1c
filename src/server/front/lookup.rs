//! Looking up earlier work for a client: ids and links, a chat's turns, listings and searches. It sends no prompt.

use super::Front;
use crate::base::door::Door;
use crate::base::failure::{Result, bad_input};
use crate::jobs::{Exchange, ListOrder, Listing, Summary};
use crate::server::protocol::Request;
use crate::sites::ChatName;
use crate::tools::find_chats::{self, ChatSearch};
use crate::tools::{ListPage, ToolResult, status};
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
        let listing = Listing { directory: Some(self.directory.clone()), order: ListOrder::Newest, skip: 0, most: 1 };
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
    pub async fn list(&self, directory: Option<PathBuf>, page: ListPage, door: Door) -> Result<ToolResult> {
        let listing = Listing { directory, order: ListOrder::OpenFirst, skip: page.skip(), most: page.most() };
        Ok(status::listing(self.ask(Request::List(listing)).await?, page, door))
    }

    pub(super) async fn find(
        &self,
        ChatSearch { query, page, accounts }: ChatSearch,
        door: Door,
    ) -> Result<ToolResult> {
        let own = self.ask(Request::Search { query: query.clone(), skip: page.skip(), most: page.most() }).await?;
        let in_account =
            async |site| (site, self.ask_site(Request::SearchAccount { site, query: query.clone() }).await);
        Ok(find_chats::result(own, join_all(accounts.into_iter().map(in_account)).await, page, door))
    }

    /// One question that needs the browser. The owner keeps its deadline.
    pub async fn ask_site<T: DeserializeOwned>(&self, request: Request<'_>) -> Result<T> {
        self.link(true).await?.ask(&request).await
    }
}
