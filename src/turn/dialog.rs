//! The dialogs that a site puts over its page.

use super::Turn;
use crate::base::failure::{Code, Result};
use crate::sites::profile::{Meaning, quoted};
use serde_json::json;

impl Turn<'_> {
    /// Reports a throttle notice and closes it. Other dialogs are closed only if they block the editor.
    pub(super) async fn dismiss_dialog(&mut self) -> Result<bool> {
        let look = &self.eyes.look;
        let Some(words) = &look.dialog else { return Ok(false) };
        let throttle = match self.site.profile.meaning(words) {
            Meaning::Failure(failure) if matches!(failure.code, Code::RateLimited | Code::AccountWarning) => {
                Some(failure)
            }
            _ if look.throttled || self.wire.saw_throttling => Some(quoted(Code::RateLimited, words)),
            _ => None,
        };
        if throttle.is_none() && !look.blocked {
            return Ok(false);
        }
        throttle.iter().for_each(|notice| self.supervisor.noticed(notice));
        Ok(self.eyes.call("dismissDialog", json!({ "isThrottle": throttle.is_some() })).await.unwrap_or(false))
    }
}
