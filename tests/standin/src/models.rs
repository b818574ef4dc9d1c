//! The models and efforts that a picker offers, and which of them is chosen.

use serde::{Deserialize, Serialize};

use crate::setup::{Front, Setup};

/// ChatGPT's name for no choice at all.
const AUTO: &str = "auto";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Model {
    pub id: String,
    pub label: String,
    pub subtitle: String,
    pub locked: bool,
    /// It is listed under "Older models" or "More models".
    pub in_submenu: bool,
    /// Claude shows no effort menu while it is chosen.
    pub lacks_effort: bool,
}

impl Model {
    pub fn new(id: &str, label: &str) -> Self {
        Self { id: id.into(), label: label.into(), ..Self::default() }
    }

    pub fn subtitled(self, subtitle: &str) -> Self {
        Self { subtitle: subtitle.into(), ..self }
    }

    pub fn locked(self) -> Self {
        Self { locked: true, ..self }
    }

    pub fn in_submenu(self) -> Self {
        Self { in_submenu: true, ..self }
    }
}

/// Claude's levels. ChatGPT's five stops are Instant, Medium, High, Extra High and Pro.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effort {
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

impl Effort {
    const ALL: [Effort; 5] = [Effort::Low, Effort::Medium, Effort::High, Effort::Xhigh, Effort::Max];

    pub(crate) fn token(self) -> &'static str {
        ["low", "medium", "high", "xhigh", "max"][self as usize]
    }

    pub(crate) fn from_token(token: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|effort| effort.token() == token)
    }
}

impl Front {
    /// What the picker offers unless the setup has a list of its own.
    pub fn models(self) -> Vec<Model> {
        let sol = Model::new("gpt-5-6", "GPT-5.6 Sol");
        let older = Model::new("gpt-5-1", "GPT-5.1").in_submenu();
        let retiring = "Leaving on December 23";
        match self {
            Front::Shell => {
                vec![Model::new("gpt-6-2", "6.2"), Model::new("gpt-6", "6"), sol.subtitled(retiring), older]
            }
            Front::Classic => {
                vec![sol, Model::new("gpt-5-3", "GPT-5.3"), Model::new("gpt-5-2", "GPT-5.2").subtitled(retiring), older]
            }
            Front::ClaudeMerged | Front::ClaudeClassic => vec![
                Model::new("claude-fable-5-2", "Fable 5.2").subtitled("For the hardest problems").locked(),
                Model::new("claude-opus-5-5", "Opus 5.5").subtitled("For complex work"),
                Model::new("claude-sonnet-5-5", "Sonnet 5.5").subtitled("For everyday tasks"),
                Model {
                    lacks_effort: true,
                    ..Model::new("claude-haiku-5-5", "Haiku 5.5").subtitled("For quick answers")
                },
                Model::new("claude-opus-5", "Opus 5").in_submenu(),
                Model::new("claude-sonnet-4-6", "Sonnet 4.6").in_submenu(),
            ],
        }
    }

    fn default_effort(self) -> Effort {
        if self.is_claude() { Effort::Medium } else { Effort::Low }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Choice {
    pub model: String,
    pub effort: Effort,
}

impl Choice {
    /// ChatGPT spreads the effort over the slug's ending and `thinking_effort`.
    pub fn from_wire(front: Front, model: &str, effort: &str) -> Self {
        let (model, effort) = match (model.strip_suffix("-thinking"), model.strip_suffix("-pro")) {
            _ if front.is_claude() => (model, Effort::from_token(effort).unwrap_or(front.default_effort())),
            (Some(family), _) if effort == "max" => (family, Effort::Xhigh),
            (Some(family), _) if effort == "extended" => (family, Effort::High),
            (Some(family), _) => (family, Effort::Medium),
            (_, Some(family)) => (family, Effort::Max),
            _ => (model, Effort::Low),
        };
        Self { model: model.into(), effort }
    }
}

/// What the person's next chat by hand would start with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Account {
    pub model: String,
    pub effort: Effort,
    pub web_search: bool,
    pub research: bool,
}

/// One account's picker.
pub struct Offer<'a>(pub Front, pub &'a Setup);

impl Offer<'_> {
    pub fn models(&self) -> Vec<Model> {
        self.1.models.clone().unwrap_or_else(|| self.0.models())
    }

    pub fn default_model(&self) -> String {
        let (usual, models) = (self.0.default_model(), self.models());
        let open = || models.iter().filter(|model| !model.locked).map(|model| model.id.as_str());
        open().find(|&id| id == usual).or(open().next()).unwrap_or(usual).into()
    }

    /// The model that answers a send which asks for `asked`.
    pub fn resolve(&self, asked: &str) -> String {
        if asked.is_empty() || asked == AUTO { self.default_model() } else { asked.into() }
    }

    pub fn is_capped(&self, asked: &str) -> bool {
        let slug = self.resolve(asked);
        let family = Choice::from_wire(self.0, &slug, "").model;
        self.1.capped_model.as_ref().is_some_and(|capped| *capped == slug || *capped == family)
    }

    pub fn remembered(&self) -> Choice {
        let Self(front, setup) = self;
        let unchosen = || if front.is_claude() { self.default_model() } else { AUTO.into() };
        let effort = setup.effort.unwrap_or(front.default_effort());
        Choice { model: setup.model.clone().unwrap_or_else(unchosen), effort }
    }

    pub fn account(&self) -> Account {
        let Choice { model, effort } = self.remembered();
        Account { model: self.resolve(&model), effort, web_search: self.1.web_search, research: self.1.research }
    }

    /// What a new chat starts with. A `?model=` that the account cannot use is passed over.
    pub fn for_new_chat(&self, parameter: Option<&String>) -> Choice {
        let Self(front, setup) = self;
        let asked = parameter.filter(|_| !setup.ignores_model_parameter).map(|slug| match front.is_claude() {
            true => Choice { model: slug.clone(), ..self.remembered() },
            false => Choice::from_wire(*front, slug, ""),
        });
        let is_usable = |choice: &Choice| {
            let is_open = self.models().iter().any(|model| model.id == choice.model && !model.locked);
            match front.is_claude() {
                true => is_open,
                false => (is_open || choice.model == AUTO) && !setup.locked_efforts.contains(&choice.effort),
            }
        };
        asked.filter(is_usable).unwrap_or_else(|| self.remembered())
    }
}
