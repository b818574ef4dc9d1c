//! What a turn is given, and what it gives back.

use super::choices::Choice;
use crate::sites::{Answer, TurnIds};
use std::time::Duration;

#[derive(Clone, Debug, Default)]
pub struct Question {
    pub prompt: String,
    /// The chat to continue. A fresh one if `None`.
    pub chat: Option<String>,
    pub temporary: bool,
    pub wants_images: bool,
    /// The name or the link of the project that a fresh chat starts in.
    pub project: Option<String>,
    pub choice: Choice,
    pub uploads: Vec<std::path::PathBuf>,
}

impl Question {
    pub fn wants_research(&self) -> bool {
        self.choice.research == Some(true)
    }
}

/// How a turn that did not fail has left things.
pub enum Heard<T = FetchedAnswer> {
    Answer(Box<T>),
    /// The site is at work on a report, and has come this far. That needs no tab.
    Researching(String),
}

/// An answer with the bytes of all that it made.
pub struct FetchedAnswer {
    pub answer: Answer,
    pub images: Vec<MadeFile>,
    pub files: Vec<MadeFile>,
}

/// How far a prompt is known to have gone.
#[derive(Clone, Debug, PartialEq)]
pub enum Sent {
    No,
    Maybe,
    Yes(TurnIds),
}

/// What a turn's failure says of a prompt that was sent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    /// Nothing: we failed to look.
    Unseen,
    /// The site refused the send at its door, so no model saw it.
    TurnedAway,
    /// The site itself said that the turn is over, with no answer.
    Failed,
    /// The site shows neither an end nor any more work.
    Unfinished,
    /// Its chat was read and does not hold it.
    Absent,
}

pub struct MadeFile {
    /// For an image, only the extension means anything.
    pub name: String,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy)]
pub struct TimeLimits {
    pub timeout: Duration,
    /// How long page and network may both be still before the turn is given up.
    pub quiet: Duration,
}
