//! What an account holds, as its site lists it: chats, projects and the matches of a search.

use super::{SiteId, TurnIds};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::fmt;

/// Both sites are known to give this many in one reply.
pub const MOST_MATCHES: usize = 25;

/// Reads a site's replies. It does no I/O, and gives `None` for a reply that it does not understand.
pub trait Account: Sync {
    /// The prompts on the branch that a stored chat shows, oldest first.
    fn prompts(&self, _chat: &Value) -> Option<Vec<StoredPrompt>> {
        None
    }

    /// Whether a stored chat says that it leaves turns out.
    fn is_partial(&self, _chat: &Value) -> bool {
        false
    }

    /// The id of the message that a stored chat ends in. Without it, every follow-up loads its chat again.
    fn last_message(&self, _chat: &Value) -> Option<String> {
        None
    }

    fn project_of(&self, _chat: &Value) -> Option<String> {
        None
    }

    /// `seen` is how many came before this page.
    fn projects(&self, _page: &Value, _seen: usize) -> Option<ProjectPage> {
        None
    }

    fn search_request(&self, _query: &str) -> Value {
        Value::Null
    }

    fn matches(&self, _reply: &Value) -> Option<Matches> {
        None
    }
}

/// One chat of one account. Written as `site:id`, it can stand wherever a job's id can.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChatName {
    pub site: SiteId,
    pub chat: String,
}

pub struct StoredPrompt {
    pub ids: TurnIds,
    pub text: String,
    /// The names of what was attached to it.
    pub attachments: Vec<String>,
    /// The bare words of its reply, for when that cannot be read as a finished answer.
    pub reply: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Project {
    pub id: String,
    pub name: String,
    /// `None` where the site does not say.
    pub has_own_memory: Option<bool>,
}

pub struct ProjectPage {
    pub projects: Vec<Project>,
    /// How many it listed, archived ones too.
    pub count: usize,
    /// The parameter that asks for the next page.
    pub next: Option<String>,
}

pub struct Matches {
    pub chats: Vec<ChatMatch>,
    /// The site has more, or could not search everything.
    pub is_partial: bool,
}

pub struct ChatMatch {
    pub chat: String,
    pub title: String,
    pub snippet: String,
    pub updated: Option<Timestamp>,
}

impl ChatName {
    pub fn parse(name: &str) -> Option<Self> {
        let (site, chat) = name.split_once(':')?;
        let site = SiteId::ALL.into_iter().find(|known| known.to_string() == site)?;
        let is_id = !chat.is_empty() && chat.chars().all(|c| c.is_ascii_alphanumeric() || "-_.~".contains(c));
        is_id.then(|| Self { site, chat: chat.to_owned() })
    }
}

impl fmt::Display for ChatName {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.site, self.chat)
    }
}
