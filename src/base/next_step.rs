//! What a caller can do about a failure or an unfinished result. It names no tool, route or flag: a `Door` does.

use serde::{Deserialize, Serialize};

/// The journal stores these, so a variant keeps its name. A lone `String` is a job's id, unless it says otherwise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NextStep {
    /// The answer may still be at the site.
    Collect(String),
    /// Its chat showed no whole answer, but might at another look.
    LookAgain(String),
    /// The answer is kept, and its file could not be written.
    WriteAgain(String),
    ReadKept(String),
    AwaitResult(String),
    /// The call was cut short.
    Repeat,
    ListJobs,
    StartNewChat,
    /// The answer stopped short, in a chat that can go on.
    AskForRest(String),
    AnswerAboutImage(String),
    AnswerAboutResearch(String),
    AskForImage,
    CarryToOtherSite,
    ShortenChat,
    WaitForReset,
    AllowMoreTime,
    /// What only the person at the machine can do, as a clause such as "sign in".
    ByPerson(String),
}

impl NextStep {
    /// `deed` is what the person does in the window that opens.
    pub fn in_login_window(site: impl std::fmt::Display, deed: &str) -> Self {
        Self::ByPerson(format!("run `gpt-tools login {site}` and {deed}"))
    }
}
