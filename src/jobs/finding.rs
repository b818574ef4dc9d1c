//! Finding earlier work in the journal: by a part of its id, by its chat's link, in a list, or by its words.

use super::{CallDetails, CallLine, Listing, Match, Queue, Summary};
use crate::base::failure::Result;
use crate::sites::ChatName;

impl Queue {
    /// The whole id of a job or a call, or the name of the chat that a link leads to.
    pub async fn resolve(&self, given: String) -> Result<String> {
        match ChatName::parse(&given) {
            Some(_) => Ok(given),
            None if given.contains('/') => self.sites.chat_at(&given).map(|chat| chat.to_string()),
            None => self.read(move |journal| journal.whole_id(&given)).await,
        }
    }

    pub async fn list(&self, listing: Listing) -> Result<Vec<Summary>> {
        self.ask(move |scheduler| scheduler.journal().list(&listing, &scheduler.running_calls())).await?
    }

    pub async fn call_lines(&self, before: Option<i64>, most: usize) -> Result<Vec<CallLine>> {
        self.ask(move |scheduler| scheduler.call_lines(before, most)).await?
    }

    pub async fn call_details(&self, id: String) -> Result<CallDetails> {
        self.ask(move |scheduler| scheduler.call_details(&id)).await?
    }

    pub async fn search(&self, query: String, skip: usize, most: usize) -> Result<Vec<Match>> {
        while !self.ask(|scheduler| scheduler.index_some()).await?? {}
        self.read(move |journal| journal.search(&query, skip, most)).await
    }

    /// For a moment with nothing else to do, so that a search finds little left to index.
    pub fn index_ahead(&self) {
        self.tell(|scheduler| _ = scheduler.index_some());
    }
}
