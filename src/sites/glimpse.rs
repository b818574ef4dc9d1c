//! What a model is doing in the middle of a turn, for a person who waits. It is never an answer, and is never stored.

use super::parts::one_line;
use serde::{Deserialize, Serialize};

/// More than a line of any terminal.
const MOST_BYTES: usize = 1_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Glimpse {
    pub activity: Activity,
    /// The end of what it has written, or the summary of its thoughts, on one line. It may be empty.
    pub words: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    Thinking,
    Searching,
    UsingTool,
    Drawing,
    Writing,
}

impl Glimpse {
    pub fn new(activity: Activity, text: &str) -> Self {
        Self { activity, words: one_line(tail(text, MOST_BYTES)) }
    }
}

pub(super) fn tail(text: &str, most_bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(most_bytes))..]
}
