//! Getting the composer ready to send: empty of what was there, and holding the prompt and all that goes with it.

use super::dialog::Control;
use super::entry::{PROMPT_FILE, Way};
use super::eyes::missing;
use super::{Question, TIME_TO_REACT, Turn};
use crate::base::failure::{Code, Failure, Result, Scope};
use serde::Deserialize;
use serde_json::json;
use std::time::Duration;
use tokio::time::Instant;

const BETWEEN_TRIES: Duration = Duration::from_millis(250);

/// What the editor made of a text, with the place of the way that it took among those on offer.
#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub(super) enum Entered {
    Exact(usize),
    Respaced(usize),
    Damaged,
    Different,
}

impl Turn<'_> {
    /// All that comes before the prompt itself.
    pub(super) async fn prepare(&mut self, question: &Question) -> Result<()> {
        self.entry.note_fresh_page();
        self.choose(question).await?;
        self.tidy_composer(0).await?;
        if question.uploads.is_empty() { Ok(()) } else { self.upload(&question.uploads).await }
    }

    /// An app that is still starting can show its editor and then drop what was put in it.
    pub(super) async fn compose(&mut self, question: &Question) -> Result<()> {
        self.tab.page().hold_requests(false);
        self.entry.begin(&question.prompt);
        let (mut started, mut closed_dialog, mut why_send_is_disabled) = (Instant::now(), None, None);
        loop {
            if self.entry.way == Way::FileToUpload {
                self.upload_prompt(question).await?;
                started = Instant::now();
            }
            self.step("entering the prompt");
            let files = question.uploads.len() + self.entry.files();
            self.tidy_composer(files).await?;
            let entered = self.enter_prompt().await?;
            if self.entry.way == Way::FileToUpload {
                continue;
            }
            if entered {
                self.set_switches(question).await?;
            }
            let is_decided =
                entered && self.eyes.wait_for(TIME_TO_REACT, |look| look.can_send || !look.has_draft).await?;
            let look = &self.eyes.look;
            if is_decided && look.can_send && look.has_draft && (look.attachments == 0 || files > 0) && !look.other_mode
            {
                return Ok(());
            }
            if let Some(notice) = self.blocking_notice() {
                return Err(notice);
            }
            let why = match (look.editor, entered, &look.dialog) {
                (false, ..) => missing(self.site, "editor"),
                (_, true, _) => {
                    if !is_decided && why_send_is_disabled.is_none() {
                        let unexplained = missing(self.site, "send");
                        why_send_is_disabled =
                            Some(self.dialogs().why_disabled(Control::Send, Scope::Model, unexplained).await);
                    }
                    why_send_is_disabled.clone().unwrap_or_else(|| missing(self.site, "send"))
                }
                (_, false, Some(words)) => self.dialogs().in_the_way(words),
                (_, false, None) => Code::NotSent
                    .because("The editor would not hold the prompt as written. It may be too long for the site."),
            };
            if why.code == Code::RateLimited || started.elapsed() > self.patience.quiet {
                return Err(why);
            }
            // A dialog can keep the focus to itself with nothing in the markup to say so.
            let look = self.eyes.next(BETWEEN_TRIES).await?.clone();
            if let Some(words) = look.dialog.filter(|words| closed_dialog.as_ref() != Some(words)) {
                self.dialogs().close(&words, look.throttled).await?;
                closed_dialog = Some(words);
            }
        }
    }

    /// False if the editor does not hold it. One that would damage it makes the next way the file.
    async fn enter_prompt(&mut self) -> Result<bool> {
        let first = if let Way::Editor(first) = self.entry.way { first } else { 0 };
        let entered = self.enter_by(first, self.entry.words()).await?;
        self.entry.is_respaced = matches!(entered, Entered::Respaced(_));
        self.entry.way = match (self.entry.way, &entered) {
            (Way::Editor(_), Entered::Exact(way) | Entered::Respaced(way)) => Way::Editor(first + way),
            (Way::Editor(_), Entered::Damaged) => Way::FileToUpload,
            // The ways before these are known to damage it.
            (Way::Editor(1..), Entered::Different) if self.entry.was_dropped() => Way::FileToUpload,
            (same, _) => same,
        };
        Ok(matches!(entered, Entered::Exact(_) | Entered::Respaced(_)))
    }

    pub(super) async fn enter(&self, text: &str) -> Result<Entered> {
        self.enter_by(0, text).await
    }

    async fn enter_by(&self, first_way: usize, text: &str) -> Result<Entered> {
        let ways = self.site.profile.entry.get(first_way..).unwrap_or_default();
        Ok(self
            .eyes
            .call("enterText", json!({ "ways": ways, "text": text, "longestPaste": self.site.profile.longest_paste }))
            .await?)
    }

    async fn upload_prompt(&mut self, question: &Question) -> Result<()> {
        const CAUSE: &str = "The site's editor would have changed the prompt's indentation or backslashes";
        self.eyes.next(Duration::ZERO).await?;
        self.tidy_composer(question.uploads.len()).await?;
        let uploaded = self.upload_text(PROMPT_FILE, &question.prompt, &question.uploads).await;
        uploaded.map_err(|failure| failure.and(format!("{CAUSE}, so it had to go as a file.")))?;
        self.entry.way = Way::FileUploaded;
        self.warn(&format!("{CAUSE}, so it was uploaded as {PROMPT_FILE}."));
        Ok(())
    }

    /// Leaves the site's other mode, and removes attachments that came back with a draft.
    async fn tidy_composer(&mut self, uploaded: usize) -> Result<()> {
        self.leave_other_mode().await?;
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
        self.eyes.look.said_by_composer().find_map(|notice| self.site.profile.meaning(notice).failure())
    }

    /// Says it once, however often the prompt is composed.
    pub(super) fn warn(&mut self, warning: &str) {
        if !self.warnings.iter().any(|known| known == warning) {
            self.warnings.push(warning.to_owned());
        }
    }
}
