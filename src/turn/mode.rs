//! Keeping a page in chat, and out of the site's other product.

use super::{TIME_TO_REACT, Turn};
use crate::base::failure::{Code, Result};
use serde_json::json;

impl Turn<'_> {
    pub(super) async fn leave_other_mode(&mut self) -> Result<()> {
        if !self.eyes.look.other_mode {
            return Ok(());
        }
        let mut remembered = self.site.remembered.lock().await;
        if !remembered.mode_resets_itself && !std::mem::replace(&mut remembered.left_other_mode, true) {
            self.supervisor.remember(&remembered)?;
        }
        self.eyes.call::<bool>("pressMode", json!({ "side": "chat" })).await?;
        match self.eyes.wait_for(TIME_TO_REACT, |look| look.editor && !look.other_mode).await? {
            true => Ok(()),
            false => Err(Code::NotSent.because("The page would not switch back to Chat mode.")),
        }
    }

    /// The switch can mount after the editor.
    pub(super) async fn wait_for_mode_switch(&mut self) -> Result<()> {
        self.eyes.wait_for(TIME_TO_REACT * 3, |look| look.has_mode_switch).await.map(drop)
    }

    /// For a person whose page was in the other mode. True if this one had to be switched.
    pub(super) async fn return_to_other_mode(&mut self) -> Result<bool> {
        if self.eyes.look.other_mode || !self.eyes.look.has_mode_switch {
            return Ok(false);
        }
        self.eyes.call::<bool>("pressMode", json!({ "side": "other" })).await?;
        self.eyes.wait_for(TIME_TO_REACT, |look| look.other_mode).await
    }
}
