//! Reading an account's chats and projects. Each read borrows a tab, is no job, and leaves nothing in the journal.

use super::tabs::Start;
use super::{AccountMatches, Done, Exchange, Form, Match, Outcome, Output, Queue, form};
use crate::base::failure::{Code, Result};
use crate::base::next_step::NextStep;
use crate::sites::{Answer, ChatName, Project, SiteId};
use crate::turn::{AccountReader, Site, StoredTurn};
use futures::future::BoxFuture;

impl Queue {
    /// Every turn of a chat as the site has it.
    pub async fn read_chat(&self, name: ChatName) -> Result<Vec<Exchange>> {
        let id = name.to_string();
        let thread = self.read(move |journal| journal.thread_of(&id)).await?.unwrap_or_default();
        let chat = name.chat.clone();
        let (site, turns) =
            self.on_site(name.site, |account| Box::pin(async move { account.read_chat(&chat).await })).await?;
        let exchange = |StoredTurn { prompt, answer }| {
            let outcome = answer.map(|answer| Outcome {
                chat_url: Some(site.chat(&name.chat)),
                ..Outcome::new(thread.clone(), answer.and_then(|answer| as_done(&answer, name.site)))
            });
            Exchange { id: thread.clone(), prompt, outcome, ..Exchange::at_site(&name, thread.clone()) }
        };
        Ok(turns.into_iter().map(exchange).collect())
    }

    pub async fn projects(&self, site: SiteId) -> Result<Vec<Project>> {
        Ok(self.on_site(site, |account| Box::pin(account.projects())).await?.1)
    }

    pub async fn search_account(&self, id: SiteId, query: String) -> Result<AccountMatches> {
        // Many people use one site, and should not wait for the other's sign-in page at every search.
        if self.ask(move |scheduler| scheduler.is_signed_in(id)).await?? == Some(false) {
            return Err(Code::SignedOut
                .because("It was signed out when last seen.")
                .then(NextStep::in_login_window(id, "sign in")));
        }
        let (site, found) =
            self.on_site(id, |account| Box::pin(async move { account.search_history(&query).await })).await?;
        let chats = found.chats.into_iter().map(|chat| Match {
            continuation_id: site.chat(&chat.chat),
            site: id,
            chat_url: Some(site.chat(&chat.chat)),
            date: chat.updated,
            title: chat.title,
            snippet: chat.snippet,
        });
        Ok(AccountMatches { chats: chats.collect(), is_partial: found.is_partial })
    }

    async fn on_site<T>(
        &self,
        id: SiteId,
        read: impl for<'a> FnOnce(&'a AccountReader<'a>) -> BoxFuture<'a, Result<T>> + Send + 'static,
    ) -> Result<(Site, T)> {
        let site = self.sites.get(id)?;
        let start = Start { address: site.fresh_chat(false), site: site.clone() };
        let found = self.borrow_tab(start, |turn| Box::pin(async { read(&turn.account().await?).await })).await?;
        Ok((site, found))
    }
}

fn as_done(answer: &Answer, site: SiteId) -> Result<Done> {
    let mut done = form::as_asked(answer, &Output::Text { form: Form::Markdown { links: true }, file: None })?;
    let images = answer.images.iter().map(|_| "an image");
    let made = Vec::from_iter(answer.files.iter().map(|file| file.name.as_str()).chain(images)).join(", ");
    if !made.is_empty() {
        done.text = format!("{}\n\n[Made, and kept in the chat: {made}]", done.text).trim_start().to_owned();
    }
    Ok(Done { site, ..done })
}
