//! The one error type that reaches users: a stable code, the cause and the next step.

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
        Failure { code: self, message: message.into(), retry_at: None, bundle: None, scope: Scope::Site }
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
}

pub fn bad_input(message: impl Into<String>) -> Failure {
    Code::BadInput.because(message)
}

pub fn internal(error: impl fmt::Display) -> Failure {
    Code::Internal.because(format!("{error}. See debug/owner.log in the gpt-tools home folder."))
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.code, self.message)?;
        self.retry_at.iter().try_for_each(|time| write!(formatter, "\nretry_at: {time:.0}"))?;
        self.bundle.iter().try_for_each(|folder| write!(formatter, "\ndebug: {}", folder.display()))
    }
}

impl std::error::Error for Failure {}
