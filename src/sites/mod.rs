//! Each site is a profile (data) and a decoder (bytes in, a reading out). Nothing here waits or knows of jobs.

mod account;
mod chatgpt;
mod claude;
mod decoder;
pub mod models;
mod outgoing;
mod parts;
pub mod profile;
pub mod rendered;
pub mod replay;
mod saved;
mod sse;
#[cfg(test)]
mod testing;

pub use account::*;
pub use decoder::*;
pub use outgoing::*;

use crate::base::settings::Settings;
use serde::{Deserialize, Serialize};
use std::fmt;
use url::Url;

const TWO_ANSWERS: &str = "The site offered two answers to choose from. This is the first.";

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum SiteId {
    #[default]
    Chatgpt,
    Claude,
}

impl SiteId {
    pub const ALL: [Self; 2] = [Self::Chatgpt, Self::Claude];

    /// The name that people know. `Display` gives the one that they type.
    pub fn title(self) -> &'static str {
        match self {
            Self::Chatgpt => "ChatGPT",
            Self::Claude => "Claude",
        }
    }

    pub fn base_url(self, settings: &Settings) -> &Url {
        match self {
            Self::Chatgpt => &settings.chatgpt_url,
            Self::Claude => &settings.claude_url,
        }
    }

    /// The most messages that the person allows in a day.
    pub fn daily_limit(self, settings: &Settings) -> Option<u32> {
        let limit = match self {
            Self::Chatgpt => settings.chatgpt_daily_limit,
            Self::Claude => settings.claude_daily_limit,
        };
        (limit > 0).then_some(limit)
    }

    /// The project that the person has set for fresh chats.
    pub fn project(self, settings: &Settings) -> Option<String> {
        let project = match self {
            Self::Chatgpt => &settings.chatgpt_project,
            Self::Claude => &settings.claude_project,
        };
        project.clone().filter(|project| !project.trim().is_empty())
    }

    pub fn account(self) -> &'static dyn Account {
        match self {
            Self::Chatgpt => &chatgpt::ChatGptAccount,
            Self::Claude => &claude::ClaudeAccount,
        }
    }

    pub fn decoder(self) -> Box<dyn Decoder> {
        match self {
            Self::Chatgpt => Box::<chatgpt::ChatGpt>::default(),
            Self::Claude => Box::<claude::Claude>::default(),
        }
    }

    fn built_in_profile(self) -> [&'static str; 2] {
        match self {
            Self::Chatgpt => [include_str!("chatgpt/profile.json5"), include_str!("chatgpt/answer.json5")],
            Self::Claude => [include_str!("claude/profile.json5"), include_str!("claude/answer.json5")],
        }
    }
}

impl fmt::Display for SiteId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}
