//! What a request that the page is about to make says.

use super::TurnIds;
use super::models::Effort;

#[derive(Debug, PartialEq)]
pub enum Request {
    /// The same path carries other actions too.
    Other,
    Send(Box<Outgoing>),
}

/// What a send's body says. `None` means that it could not be told.
#[derive(Debug, Default, PartialEq)]
pub struct Outgoing {
    pub ids: TurnIds,
    pub text: Option<String>,
    pub temporary: Option<bool>,
    pub place: Place,
    pub attachments: Option<usize>,
    pub searches: Option<bool>,
    pub researches: Option<bool>,
    /// Any other tool that it turns on.
    pub other_tool: Option<Tool>,
    pub model: Option<String>,
    /// The levels that it could stand for.
    pub efforts: Option<Vec<Effort>>,
    /// The name of the site's other product, if it goes there instead of to chat.
    pub other_mode: Option<&'static str>,
}

#[derive(Debug, PartialEq)]
pub enum Tool {
    Images,
    Other(String),
}

/// Where a fresh chat is to start.
#[derive(Debug, Default, PartialEq)]
pub enum Place {
    #[default]
    Unstated,
    OutsideProjects,
    Project(String),
}

impl Place {
    /// `would_state_it` is true for a form of send in which no project means none.
    pub(super) fn of(project: Option<String>, would_state_it: bool) -> Self {
        project.map_or(if would_state_it { Self::OutsideProjects } else { Self::Unstated }, Self::Project)
    }
}
