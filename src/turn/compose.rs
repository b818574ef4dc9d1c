//! Putting the prompt in the editor and pressing Send.

use super::eyes::missing;
use super::{Question, TIME_TO_REACT, Turn};
use crate::base::failure::{Code, Failure, Result};
use crate::sites::profile::Meaning;
use serde::Deserialize;
use serde_json::json;
use std::time::Duration;
use tokio::time::Instant;

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Entered {
    Exact,
    Close,
    Different,
}

impl Turn<'_> {
    /// All that comes before the prompt itself.
    pub(super) async fn prepare(&mut self, question: &Question) -> Result<()> {
        self.tidy_composer(0).await?;
        self.choose(&question.choice).await?;
        if question.uploads.is_empty() { Ok(()) } else { self.upload(&question.uploads).await }
    }

    /// An app that is still starting can show its editor and then drop what was put in it.
    pub(super) async fn compose(&mut self, question: &Question) -> Result<()> {
        self.step("entering the prompt");
        self.tab.page().hold_requests(false);
        let started = Instant::now();
        loop {
            self.tidy_composer(question.uploads.len()).await?;
            let entered = self.enter(&question.prompt).await?;
            if entered && question.choice.search == Some(true) {
                self.turn_search_on().await?;
            }
            if entered && self.eyes.wait_for(TIME_TO_REACT, |look| look.can_send || !look.has_draft).await? {
                let look = &self.eyes.look;
                if look.can_send
                    && look.has_draft
                    && (look.attachments == 0 || !question.uploads.is_empty())
                    && !look.other_mode
                {
                    return Ok(());
                }
            }
            if let Some(notice) = self.blocking_notice() {
                return Err(notice);
            }
            if started.elapsed() > self.patience.quiet {
                return Err(match (self.eyes.look.editor, entered) {
                    (false, _) => missing(self.site, "editor"),
                    (_, true) => missing(self.site, "send"),
                    (_, false) => Code::NotSent
                        .because("The editor would not hold the prompt as written. It may be too long for the site."),
                });
            }
            self.eyes.next(Duration::from_millis(250)).await?;
            self.dismiss_dialog().await?;
        }
    }

    pub(super) async fn enter(&mut self, text: &str) -> Result<bool> {
        let entered: Entered =
            self.eyes.call("enterText", json!({ "ways": self.site.profile.entry, "text": text })).await?;
        self.wire.entered_exactly = entered == Entered::Exact;
        Ok(entered != Entered::Different)
    }

    /// Leaves the site's other mode, and removes attachments that came back with a draft.
    async fn tidy_composer(&mut self, uploaded: usize) -> Result<()> {
        if self.eyes.look.other_mode {
            self.eyes.call::<bool>("leaveOtherMode", json!({})).await?;
            if !self.eyes.wait_for(TIME_TO_REACT, |look| look.editor && !look.other_mode).await? {
                return Err(Code::NotSent.because("The page would not switch back to Chat mode."));
            }
        }
        while let (0, before @ 1..) = (uploaded, self.eyes.look.attachments) {
            self.eyes.call::<bool>("removeAttachment", json!({})).await?;
            if !self.eyes.wait_for(TIME_TO_REACT, |look| look.attachments < before).await? {
                return Err(Code::NotSent.because("An attachment from an earlier draft could not be removed."));
            }
        }
        Ok(())
    }

    /// A notice by the composer that explains why nothing can be sent.
    pub(super) fn blocking_notice(&self) -> Option<Failure> {
        let look = &self.eyes.look;
        look.notices.iter().chain(&look.banner).find_map(|notice| match self.site.profile.meaning(notice) {
            Meaning::Failure(failure) => Some(failure),
            _ => None,
        })
    }
}
