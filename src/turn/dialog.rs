//! What a site says beside its chat: the dialogs over its page, and why a control is disabled.

use super::probe::PageProbe;
use super::site::Site;
use super::supervisor::Supervisor;
use crate::base::excerpt;
use crate::base::failure::{Code, Failure, Result, Scope};
use crate::base::next_step::NextStep;
use crate::browser::Page;
use crate::sites::profile::{Meaning, quoted, reset_time};
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Control {
    Send,
    /// By its place in the open menu.
    Item(usize),
    /// Of the effort slider.
    Stop(usize),
}

#[derive(Default, Deserialize)]
struct Explanation {
    tooltip: String,
    beside: Vec<String>,
}

pub(super) struct Dialogs<'a> {
    pub site: &'a Site,
    pub page: &'a Page,
    pub probe: &'a PageProbe,
    pub supervisor: &'a dyn Supervisor,
    pub has_pressed_send: bool,
}

impl Dialogs<'_> {
    /// A dialog that we do not know gets Escape and nothing else: any of its buttons might buy or agree to something.
    pub(super) async fn close(&self, words: &str, is_marked_throttle: bool) -> Result<bool> {
        let (profile, limit) = (&self.site.profile, self.limit_in(words, is_marked_throttle));
        limit.iter().for_each(|notice| self.supervisor.noticed(notice));
        let is_throttle =
            limit.as_ref().is_some_and(|limit| (limit.code, limit.scope) == (Code::RateLimited, Scope::Site));
        let request = json!({ "said": words, "dismissLabel": profile.dismiss_label, "isThrottle": is_throttle });
        let is_known = limit.is_some() || !matches!(profile.meaning(words), Meaning::Unknown);
        if !(is_known && self.probe.call("pressDismiss", request.clone()).await.unwrap_or(false)) {
            // Escape also stops an answer that is being written.
            if self.probe.look.stop || self.has_pressed_send {
                return Ok(false);
            }
            self.page.press_key("Escape").await?;
        }
        Ok(self.probe.call("isDialogGone", request).await.unwrap_or(false))
    }

    pub(super) fn in_the_way(&self, words: &str) -> Failure {
        let (words, id) = (excerpt(words, 200), self.site.id);
        Code::NeedsHuman
            .because(format!("A dialog is in the way: \"{words}\"."))
            .then(NextStep::in_login_window(id, "answer it"))
    }

    pub(super) fn limit_in(&self, dialog: &str, is_marked_throttle: bool) -> Option<Failure> {
        let stated = self.site.profile.meaning(dialog).failure();
        let stated = stated.filter(|failure| matches!(failure.code, Code::RateLimited | Code::AccountWarning));
        stated.or_else(|| is_marked_throttle.then(|| quoted(Code::RateLimited, dialog)))
    }

    /// The limit that the site names on or beside a disabled control, or else `plain` with the site's words.
    pub(super) async fn why_disabled(&self, control: Control, scope: Scope, plain: Failure) -> Failure {
        let Explanation { tooltip, beside } =
            self.probe.call("explainDisabled", json!({ "control": control })).await.unwrap_or_default();
        let is_limit = |words: &&String| {
            self.site.profile.meaning(words).failure().is_some_and(|failure| failure.code == Code::RateLimited)
        };
        // In any language, a time in the tooltip is when the control comes back.
        let retry_at = reset_time(&tooltip);
        let limit = Some(&tooltip).filter(|words| retry_at.is_some() || is_limit(words));
        match limit.or_else(|| beside.iter().find(is_limit)) {
            Some(words) => {
                Failure { scope, retry_at: retry_at.or_else(|| reset_time(words)), ..quoted(Code::RateLimited, words) }
            }
            None if tooltip.is_empty() => plain,
            None => plain.and(quoted(Code::NotSent, &tooltip).message),
        }
    }
}
