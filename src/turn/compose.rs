//! Putting the prompt in the editor and pressing Send.

use super::eyes::missing;
use super::{Question, Sent, TIME_TO_REACT, Turn};
use crate::base::failure::{Code, Failure, Result};
use crate::sites::TurnIds;
use crate::sites::profile::Meaning;
use serde::Deserialize;
use serde_json::json;
use std::time::Duration;
use tokio::time::{Instant, timeout_at};

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Entered {
    Exact,
    Close,
    Different,
}

#[derive(Deserialize)]
struct Press {
    found: bool,
    point: Option<[f64; 2]>,
}

impl Turn<'_> {
    /// All that comes before the prompt itself.
    pub(super) async fn prepare(&mut self, question: &Question) -> Result<()> {
        self.tidy_composer(0).await?;
        self.choose(&question.choice).await?;
        if question.uploads.is_empty() { Ok(()) } else { self.upload(&question.uploads).await }
    }

    /// Returns once Send has been pressed.
    pub(super) async fn send(&mut self, question: &Question) -> Result<()> {
        loop {
            timeout_at(self.deadline, self.compose(question)).await.map_err(|_| self.overdue())??;
            let waiting_since = Instant::now();
            self.supervisor.wait_to_send().await?;
            self.deadline += waiting_since.elapsed();

            self.step("sending");
            self.eyes.mark_earlier_turns().await?;
            self.drain_traffic();
            self.wire.expect(&TurnIds { chat: question.chat.clone(), ..TurnIds::default() }, question.chat.is_none());
            self.tab.page().hold_requests(true);
            // A held request goes out by itself if we die, so this is the last safe moment to say so.
            self.record(Sent::Maybe)?;
            if self.press_send(false).await? {
                return Ok(());
            }
            self.record(Sent::No)?;
        }
    }

    /// False if it certainly was not pressed.
    pub(super) async fn press_send(&mut self, by_mouse: bool) -> Result<bool> {
        self.wire.note_press();
        match self.eyes.call::<Press>("pressSend", json!({ "byMouse": by_mouse })).await {
            Ok(Press { point: Some(point), .. }) => Ok(self.tab.page().click(point).await.map(|()| true)?),
            Ok(press) => Ok(press.found),
            // The press itself may have made the page navigate.
            Err(crate::browser::BrowserError::Refused { .. }) => Ok(true),
            Err(error) => Err(error.into()),
        }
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
