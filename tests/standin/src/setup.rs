//! Which app a site serves, and the state that its pages and account are in.

use serde::{Deserialize, Serialize};

use crate::{
    models::{Effort, Model},
    projects::Project,
};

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
    pub research: bool,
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
    pub failing_telemetry: bool,
    /// `After` on the shell and `Before` on classic, unless given.
    pub pill: Option<Pill>,
    /// Only on classic, unless given.
    pub pill_offsets: Option<bool>,
    pub writes_links: bool,
    pub mangles: Mangles,
    pub stale_send: bool,
    pub mode_switch_ms: u64,
    pub mode_sticks: bool,
    pub bare_plus_menu: bool,
    /// The tooltip of a Send button that stays disabled.
    pub disabled_send: Option<String>,
    pub save_ms: u64,
    /// A date and time such as `2026-11-18T00:00`.
    pub efforts_limited_until: Option<String>,
    pub older_models: OlderModels,
    pub effort_ids: bool,
    pub throttled_history: bool,
    pub consent_dialog: Option<Consent>,
    pub banner: Option<String>,
    pub banner_has_button: bool,
    pub projects: Vec<Project>,
    pub ignores_project: bool,
    pub lacks_research: bool,
    pub ignores_research: bool,
    /// What ChatGPT's `system_hints` calls research. Unless given, classic has a `plugin:` hint and the shell none.
    pub research_hint: Option<String>,
    pub most_stored_reads: Option<usize>,
    /// The most matches on a page of a search, whatever was asked for.
    pub search_page: Option<usize>,
    pub lacks_organization_cookie: bool,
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
            research: false,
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
            failing_telemetry: true,
            pill: None,
            pill_offsets: None,
            writes_links: true,
            mangles: Mangles::Nothing,
            stale_send: false,
            mode_switch_ms: 0,
            mode_sticks: false,
            bare_plus_menu: false,
            disabled_send: None,
            save_ms: 0,
            efforts_limited_until: None,
            older_models: OlderModels::Submenu,
            effort_ids: true,
            throttled_history: true,
            consent_dialog: None,
            banner: None,
            banner_has_button: false,
            projects: Vec::new(),
            ignores_project: false,
            lacks_research: false,
            ignores_research: false,
            research_hint: None,
            most_stored_reads: None,
            search_page: None,
            lacks_organization_cookie: false,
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
    German,
    Portuguese,
    Chinese,
    Japanese,
}

impl Language {
    pub const ALL: [Self; 5] = [Self::English, Self::German, Self::Portuguese, Self::Chinese, Self::Japanese];

    pub(crate) fn tag(self) -> &'static str {
        ["en-US", "de-DE", "pt-BR", "zh-CN", "ja-JP"][self as usize]
    }
}

/// Where a tool's pill is written into the message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pill {
    Before,
    After,
    Nowhere,
}

/// Which text loses its indentation and its backslashes on the way from the editor to the send.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mangles {
    Nothing,
    AllButPastes,
    Everything,
    /// The editor itself drops indentation, and shows that.
    InEditor,
}

/// How ChatGPT's picker shows its older models.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OlderModels {
    Submenu,
    /// A row with nothing to say that it opens, which puts them in its own place.
    PlainRow,
}

/// A dialog about cookies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Consent {
    /// In a corner, with the page usable.
    Aside,
    /// Over the page, until Escape.
    Modal,
    /// Over the page, until it is answered.
    Insistent,
}

/// How the stored-conversation endpoints answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stored {
    Available,
    Missing,
    Throttled,
}
