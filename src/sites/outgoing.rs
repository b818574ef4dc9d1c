//! What a request that the page is about to make says.

use super::TurnIds;

#[derive(Debug, PartialEq)]
pub enum Request {
    /// The same path carries other actions too.
    Other,
    Send(Outgoing),
}

/// What a send's body says. `None` means that it could not be told.
#[derive(Debug, Default, PartialEq)]
pub struct Outgoing {
    pub ids: TurnIds,
    pub text: Option<String>,
    pub temporary: Option<bool>,
    pub attachments: Option<usize>,
    pub searches: Option<bool>,
}
