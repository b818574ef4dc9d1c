//! Which app a site serves, and the state that its pages and account are in.

use serde::{Deserialize, Serialize};

use crate::models::{Effort, Model};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Front {
    Shell,
    Classic,
    ClaudeMerged,
    ClaudeClassic,
}

impl Front {
    pub const ALL: [Front; 4] = [Front::Shell, Front::Classic, Front::ClaudeMerged, Front::ClaudeClassic];
    pub const CHATGPT: [Front; 2] = [Front::Shell, Front::Classic];
    pub const CLAUDE: [Front; 2] = [Front::ClaudeMerged, Front::ClaudeClassic];

    pub fn is_claude(self) -> bool {
        Self::CLAUDE.contains(&self)
    }

    /// The model that answers when neither the picker nor the reply names one.
    pub fn default_model(self) -> &'static str {
        match self {
            Front::Shell => "gpt-6",
            Front::Classic => "gpt-5-3",
            Front::ClaudeMerged | Front::ClaudeClassic => "claude-sonnet-5-5",
        }
    }
}

/// Pages read this as they load; the server reads it at each request.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Setup {
    pub hydrate_ms: u64,
    pub session: Session,
    pub human_check: bool,
    pub draft: Option<String>,
    pub restored_attachment: bool,
    pub work_mode: bool,
    pub language: Language,
    pub renamed: bool,
    pub unknown_wire: bool,
    pub dead_send: bool,
    pub ignores_temporary: bool,
    pub tampers: bool,
    pub ignores_first_click: bool,
    pub throttle_dialog: bool,
    pub stored: Stored,
    /// `Front::models` unless given.
    pub models: Option<Vec<Model>>,
    /// The account's last choices, which its pages overwrite.
    pub model: Option<String>,
    pub effort: Option<Effort>,
    pub web_search: bool,
    pub locked_efforts: Vec<Effort>,
    pub picker_ms: u64,
    pub stuck_picker: bool,
    pub ignores_model_parameter: bool,
    pub capped_model: Option<String>,
    pub upload_ms: u64,
    pub progress_ms: u64,
    pub upload_gate: Option<String>,
    pub failing_uploads: Vec<String>,
    pub ignores_click_after_attaching: bool,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            hydrate_ms: 100,
            session: Session::SignedIn,
            human_check: false,
            draft: None,
            restored_attachment: false,
            work_mode: false,
            language: Language::English,
            renamed: false,
            unknown_wire: false,
            dead_send: false,
            ignores_temporary: false,
            tampers: false,
            ignores_first_click: false,
            throttle_dialog: false,
            stored: Stored::Available,
            models: None,
            model: None,
            effort: None,
            web_search: false,
            locked_efforts: vec![Effort::Max],
            picker_ms: 0,
            stuck_picker: false,
            ignores_model_parameter: false,
            capped_model: None,
            upload_ms: 100,
            progress_ms: 400,
            upload_gate: None,
            failing_uploads: Vec::new(),
            ignores_click_after_attaching: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Session {
    SignedIn,
    SignedOut,
    /// Everything looks signed in until the send.
    GuestAtSend,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Language {
    English,
    Portuguese,
}

/// How the stored-conversation endpoints answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stored {
    Available,
    Missing,
    Throttled,
}
