//! Keeping a page in chat, and out of the site's other product.

use super::controls::Menus;
use crate::base::failure::{Code, Result};
use crate::turn::TIME_TO_REACT;
use serde_json::json;

pub struct ModeSwitch<'a, 'page> {
    pub menus: &'a mut Menus<'page>,
}

impl ModeSwitch<'_, '_> {
    pub async fn leave_other_mode(&mut self) -> Result<()> {
        if !self.menus.probe.look.other_mode {
            return Ok(());
        }
        let mut remembered = self.menus.site.remembered.lock().await;
        if !remembered.mode_resets_itself && !std::mem::replace(&mut remembered.left_other_mode, true) {
            self.menus.supervisor.remember(&remembered)?;
        }
        self.menus.probe.call::<bool>("pressMode", json!({ "side": "chat" })).await?;
        match self.menus.probe.wait_for(TIME_TO_REACT, |look| look.editor && !look.other_mode).await? {
            true => Ok(()),
            false => Err(Code::NotSent.because("The page would not switch back to Chat mode.")),
        }
    }

    /// The switch can mount after the editor.
    pub async fn wait_until_shown(&mut self) -> Result<()> {
        self.menus.probe.wait_for(TIME_TO_REACT * 3, |look| look.has_mode_switch).await.map(drop)
    }

    /// For a person whose page was in the other mode. True if this one had to be switched.
    pub(super) async fn return_to_other_mode(&mut self) -> Result<bool> {
        if self.menus.probe.look.other_mode || !self.menus.probe.look.has_mode_switch {
            return Ok(false);
        }
        self.menus.probe.call::<bool>("pressMode", json!({ "side": "other" })).await?;
        self.menus.probe.wait_for(TIME_TO_REACT, |look| look.other_mode).await
    }
}
