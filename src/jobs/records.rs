//! What fronts ask of the owner and get back. The journal stores these as JSON, so a new field needs a default.

use super::edit::{Edit, Workspace};
use crate::base::failure::{Failure, Result};
use crate::sites::models::{Effort, Model};
use crate::sites::{SiteId, Witness};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// One use of a tool.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub id: String,
    /// Why it may only join an identical call, and not start anew.
    pub refusal_if_new: Option<Failure>,
    pub plan: Plan,
    /// An item that was refused before it became a job keeps its place.
    pub jobs: Vec<Result<Spec>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Plan {
    pub tool: String,
    pub directory: PathBuf,
    pub size: usize,
    pub max_parallel: usize,
    pub pause_ms: u64,
    /// The id whose history this call goes on from, in fresh chats.
    pub follows: Option<String>,
    /// It has several jobs, and its caller goes on in the chat of the last.
    pub ends_in_chat: bool,
    /// Takes the result of the whole call, which only a caller can word.
    pub output_file: Option<PathBuf>,
    /// How the tool turns outcomes into its result. Only the tool reads it.
    pub layout: Value,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Spec {
    pub site: SiteId,
    pub model: Option<String>,
    pub effort: Option<Effort>,
    pub search: bool,
    /// `Some(false)` for a chat in which it may have been left on.
    pub research: Option<bool>,
    /// The name or the link of the project that a fresh chat starts in.
    pub project: Option<String>,
    /// What is sent is the prompt, the quotes and the closing, in that order.
    pub prompt: String,
    pub quotes: Vec<Quote>,
    pub closing: String,
    /// There is no point in asking if none of the quoted jobs has an answer.
    pub needs_quotes: bool,
    /// The caller's own part of the prompt, if that is not all of it.
    pub said: Option<String>,
    pub uploads: Vec<PathBuf>,
    pub continues: Option<Earlier>,
    /// The job whose images it changes.
    pub revises: Option<String>,
    pub message_budget: Option<usize>,
    pub temporary: bool,
    pub skip_existing: bool,
    pub output: Output,
    #[serde(flatten)]
    pub policy: Policy,
}

/// How a job is to be run. It makes no difference to what is asked, and a repeat of the call replaces it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Policy {
    pub fallback: Vec<Model>,
    pub daily_limits: BTreeMap<SiteId, u32>,
    pub timeout_ms: u64,
    pub send_gap_ms: u64,
    pub wait_for_reset: bool,
    /// For research, which any turn may start: how long it may take, and the time between two looks at it.
    pub research_timeout_ms: u64,
    pub research_look_ms: u64,
    /// From the settings, for a job that names none.
    pub projects: BTreeMap<SiteId, String>,
}

/// The answer of an earlier job of the same call.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Quote {
    pub position: usize,
    pub heading: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Earlier {
    Sibling(usize),
    Job(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Output {
    Text { form: Form, file: Option<PathBuf> },
    Images { folder: PathBuf, prefix: String, overwrite: bool },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    Markdown {
        links: bool,
    },
    Json {
        schema: Option<Value>,
    },
    /// The body of the only code block, or else the whole text.
    Raw,
    Verbatim,
    Edit(Workspace),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub id: String,
    pub result: Result<Done>,
    pub chat_url: Option<String>,
    pub output: Output,
    /// The files written for the caller. `None` for a job that has no answer.
    #[serde(default)]
    pub saved: Option<Result<Vec<PathBuf>>>,
    /// It failed, and its answer may still be at the site.
    #[serde(default)]
    pub is_pending: bool,
}

/// Whether a caller made a call or only asks after it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Submitter,
    Watcher,
}

/// The call that a caller now waits for.
#[derive(Debug, Serialize, Deserialize)]
pub struct Opened {
    pub call: String,
    pub plan: Plan,
    /// How many of its jobs are followed.
    pub count: usize,
    /// Asking has made the owner look at the site again.
    pub looks_again: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Done {
    pub text: String,
    /// The answer that JSON was taken from.
    pub raw: Option<String>,
    pub edit: Option<Edit>,
    pub sources: Vec<Source>,
    pub model: Option<String>,
    pub site: SiteId,
    pub fallback: Option<Model>,
    pub witness: Witness,
    pub searched: Option<bool>,
    pub reasoning: Vec<String>,
    pub warnings: Vec<String>,
    pub images: Vec<Kept>,
    pub files: Vec<Kept>,
    /// The reply to a request for research that started none. It is no report, so it goes to no file.
    pub is_question: bool,
    /// Its output was already there, so nothing was sent.
    pub skipped: bool,
    /// It was a temporary chat's, and has been delivered.
    pub erased: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Source {
    pub title: String,
    pub url: String,
}

/// Something that an answer made, in the home's own store.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kept {
    pub name: String,
    pub path: PathBuf,
}

/// What has happened to a call since its caller last asked.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Status {
    pub ended: Vec<(usize, Outcome)>,
    pub queued: usize,
    /// Not sent, and not queued either, because the call was cancelled.
    pub held: usize,
    /// The place of the call's first job that waits for a tab, counting from 1.
    pub place: Option<usize>,
    /// What each running job is doing.
    pub steps: Vec<String>,
    /// Jobs that cannot go on until the person has met `need`.
    pub blocked: usize,
    /// What a site last asked of the person, if a job of the call waits for that site.
    pub need: Option<Failure>,
}

/// One line of a list of calls.
#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Summary {
    pub id: String,
    pub tool: String,
    #[schemars(with = "String")]
    pub created: Timestamp,
    /// The start of its first prompt.
    pub subject: String,
    pub size: usize,
    pub ended: usize,
    pub failed: usize,
    pub running: bool,
    pub delivered: bool,
}

/// A job or a chat that a search found.
#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Match {
    /// A job's id, or the link of a chat that was found in the account's history.
    pub continuation_id: String,
    pub site: SiteId,
    pub chat_url: Option<String>,
    #[schemars(with = "Option<String>")]
    pub date: Option<Timestamp>,
    pub title: String,
    pub snippet: String,
}

/// What an account's own search found.
#[derive(Debug, Serialize, Deserialize)]
pub struct AccountMatches {
    pub chats: Vec<Match>,
    /// The site has more, or could not search everything.
    pub is_partial: bool,
}

impl Default for Output {
    fn default() -> Self {
        Self::Text { form: Form::Verbatim, file: None }
    }
}

impl Output {
    pub fn workspace(&self) -> Option<&Workspace> {
        if let Self::Text { form: Form::Edit(workspace), .. } = self { Some(workspace) } else { None }
    }

    pub fn applies_edit(&self) -> bool {
        self.workspace().is_some_and(|workspace| workspace.applies)
    }
}

impl Spec {
    pub fn on(self, model: Model) -> Self {
        Self { site: model.site, model: model.name, ..self }
    }

    pub fn own_model(&self) -> Model {
        Model { site: self.site, name: self.model.clone() }
    }
}

impl Outcome {
    /// With no chat and no files.
    pub fn new(id: String, result: Result<Done>) -> Self {
        Self { id, result, chat_url: None, output: Output::default(), saved: None, is_pending: false }
    }

    /// The answer, unless the job failed or its output could not be written.
    pub fn done(&self) -> Result<&Done, &Failure> {
        match &self.saved {
            Some(Err(unwritten)) => Err(unwritten),
            _ => self.result.as_ref(),
        }
    }

    pub fn failure(&self) -> Option<&Failure> {
        self.done().err()
    }

    /// It has an answer and an output file, and the file holds something else.
    pub fn is_displaced(&self) -> bool {
        matches!((&self.output, &self.saved), (Output::Text { file: Some(file), .. }, Some(Ok(files))) if !files.contains(file))
    }

    /// It has an answer, whose files could not be written.
    pub fn is_unwritten(&self) -> bool {
        matches!(self.saved, Some(Err(_)))
    }

    pub fn saved_files(&self) -> &[PathBuf] {
        self.saved.as_ref().and_then(|saved| saved.as_deref().ok()).unwrap_or_default()
    }
}

impl Status {
    pub fn is_at_rest(&self) -> bool {
        self.queued == 0 && self.steps.is_empty()
    }
}
