//! What can be chosen in the menus.

use crate::sites::models::Effort;
use serde::{Deserialize, Serialize};

/// What it leaves out is not chosen one way or the other.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Choice {
    pub model: Option<String>,
    pub effort: Option<Effort>,
    pub search: Option<bool>,
    pub research: Option<bool>,
}

/// A tool that the tools menu turns on.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Switch {
    Search,
    Research,
}

impl Choice {
    pub fn uses_picker(&self) -> bool {
        self.model.is_some() || self.effort.is_some()
    }

    /// Research searches by itself.
    pub fn switch_to_turn_on(&self) -> Option<Switch> {
        [Switch::Research, Switch::Search].into_iter().find(|switch| switch.in_choice(self) == Some(true))
    }

    /// The model and effort of this choice, as far as `shown` has others.
    pub(in crate::turn) fn lacking_in(&self, shown: &Self) -> Self {
        Self {
            model: self.model.clone().filter(|_| self.model != shown.model),
            effort: self.effort.filter(|_| self.effort != shown.effort),
            ..Self::default()
        }
    }

    pub(in crate::turn) fn or(self, other: Self) -> Self {
        Self {
            model: self.model.or(other.model),
            effort: self.effort.or(other.effort),
            search: self.search.or(other.search),
            research: self.research.or(other.research),
        }
    }
}

impl Switch {
    pub(in crate::turn) const ALL: [Self; 2] = [Self::Search, Self::Research];

    pub(in crate::turn) fn name(self) -> &'static str {
        match self {
            Self::Search => "web search",
            Self::Research => "research",
        }
    }

    pub(in crate::turn) fn in_choice(self, choice: &Choice) -> Option<bool> {
        match self {
            Self::Search => choice.search,
            Self::Research => choice.research,
        }
    }

    pub(in crate::turn) fn as_choice(self, on: bool) -> Choice {
        match self {
            Self::Search => Choice { search: Some(on), ..Choice::default() },
            Self::Research => Choice { research: Some(on), ..Choice::default() },
        }
    }
}
