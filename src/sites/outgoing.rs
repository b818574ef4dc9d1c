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
    pub attachments: Option<usize>,
    pub searches: Option<bool>,
    /// A tool other than search that it turns on.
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
