//! The one error type that reaches users: a stable code, the cause and the next step.

use super::door::Door;
use super::next_step::NextStep;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::PathBuf;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    BadInput,
    NoBrowser,
    NoDisplay,
    NoNetwork,
    BrowserLost,
    SignedOut,
    NeedsHuman,
    RateLimited,
    AccountWarning,
    SiteError,
    SiteChanged,
    NotSent,
    Unconfirmed,
    Refused,
    Incomplete,
    TimedOut,
    InvalidJson,
    InvalidPatch,
    ModelUnavailable,
    ChatGone,
    OverBudget,
    WriteFailed,
    Cancelled,
    OwnerConflict,
    Internal,
}

/// What a usage limit covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    #[default]
    Site,
    Model,
    Images,
    Research,
    /// The effort or the tool that was asked for. The same model still answers without it.
    Extra,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    pub code: Code,
    pub message: String,
    /// Empty once a door has worded them into the message.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(skip)]
    pub next_steps: Vec<NextStep>,
    /// How many bytes at the message's start name the call's arguments. Such a refusal never reaches the journal.
    #[serde(skip)]
    pub about_arguments: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub retry_at: Option<Timestamp>,
    /// The folder with what the page and the wire showed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bundle: Option<PathBuf>,
    #[serde(skip)]
    pub scope: Scope,
}

impl Code {
    pub fn because(self, message: impl Into<String>) -> Failure {
        Failure {
            code: self,
            message: message.into(),
            next_steps: Vec::new(),
            about_arguments: 0,
            retry_at: None,
            bundle: None,
            scope: Scope::Site,
        }
    }

    /// No argument of a call can mend it.
    fn takes_person(self) -> bool {
        use Code::*;
        matches!(self, NoBrowser | NoDisplay | SignedOut | NeedsHuman | AccountWarning | OwnerConflict)
    }
}

impl Failure {
    pub fn limit(scope: Scope, retry_at: Option<Timestamp>, message: impl Into<String>) -> Self {
        Self { scope, retry_at, ..Code::RateLimited.because(message) }
    }

    /// The site asks for a sign-in, a check or an answer to a dialog.
    pub fn needs_person(&self) -> bool {
        matches!(self.code, Code::SignedOut | Code::NeedsHuman)
    }

    /// Adds a sentence to the message.
    pub fn and(mut self, sentence: impl AsRef<str>) -> Self {
        self.message = format!("{} {}", self.message, sentence.as_ref());
        self
    }

    pub fn then(mut self, step: NextStep) -> Self {
        self.next_steps.push(step);
        self
    }

    /// As one caller is to read it. That is done once, on the way out: another caller may come through another door.
    pub fn worded(&self, door: Door) -> Self {
        let (ours, rest) = self.message.split_at_checked(self.about_arguments as usize).unwrap_or(("", &self.message));
        let plain = Self {
            message: door.naming_arguments(ours) + rest,
            next_steps: Vec::new(),
            about_arguments: 0,
            ..self.clone()
        };
        let worded = self.next_steps.iter().map(|step| door.sentence(step)).fold(plain, Self::and);
        let names_person = self.next_steps.iter().any(|step| matches!(step, NextStep::ByPerson(_)));
        match door == Door::Mcp && self.code.takes_person() && !names_person {
            true => worded.and("Only the user can mend this, so tell them."),
            false => worded,
        }
    }
}

pub fn bad_input(message: impl Into<String>) -> Failure {
    Code::BadInput.because(message)
}

/// In `words`, whatever is between backticks is an argument's name. Add the caller's own text with `and`.
pub fn bad_argument(words: impl Into<String>) -> Failure {
    let failure = bad_input(words);
    Failure { about_arguments: failure.message.len() as u32, ..failure }
}

pub fn internal(error: impl fmt::Display) -> Failure {
    Code::Internal.because(format!("{error}. See debug/owner.log in the gpt-tools home folder."))
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// For a person, unless another door has worded it.
impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.code, self.worded(Door::CommandLine).message)?;
        self.retry_at.iter().try_for_each(|time| write!(formatter, "\nretry_at: {time:.0}"))?;
        self.bundle.iter().try_for_each(|folder| write!(formatter, "\ndebug: {}", folder.display()))
    }
}

impl std::error::Error for Failure {}
