//! Getting the composer ready to send: empty of what was there, and holding the prompt and all that goes with it.

use super::choosing::MenuWork;
use super::entry::{PROMPT_FILE, PromptEntry, Way};
use super::uploads::Uploader;
use crate::base::failure::{Code, Result, Scope};
use crate::turn::TIME_TO_REACT;
use crate::turn::dialog::Control;
use crate::turn::menus::Chosen;
use crate::turn::probe::missing;
use crate::turn::terms::Question;
use crate::turn::visit::Visit;
use serde::Deserialize;
use serde_json::json;
use std::time::Duration;
use tokio::time::Instant;

const BETWEEN_TRIES: Duration = Duration::from_millis(250);

/// What the editor made of a text, with the place of the way that it took among those on offer.
#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Entered {
    Exact(usize),
    Respaced(usize),
    Damaged,
    Different,
}

pub struct Composer<'v, 'a> {
    pub visit: &'v mut Visit<'a>,
    pub chosen: &'v mut Chosen,
    pub entry: &'v mut PromptEntry,
}

impl<'a> Composer<'_, 'a> {
    /// All that comes before the prompt itself.
    pub async fn prepare(&mut self, question: &Question) -> Result<()> {
        self.entry.note_fresh_page();
        self.menu_work().choose(question).await?;
        self.tidy_composer(0).await?;
        if question.uploads.is_empty() { Ok(()) } else { self.uploader().upload(&question.uploads).await }
    }

    /// An app that is still starting can show its editor and then drop what was put in it.
    pub async fn compose(&mut self, question: &Question) -> Result<()> {
        self.visit.tab.page().intercept_requests(false);
        self.entry.begin(&question.prompt);
        let (mut started, mut closed_dialog, mut why_send_is_disabled) = (Instant::now(), None, None);
        loop {
            if self.entry.way == Way::FileToUpload {
                self.upload_prompt(question).await?;
                started = Instant::now();
            }
            self.visit.step("entering the prompt");
            let files = question.uploads.len() + self.entry.files();
            self.tidy_composer(files).await?;
            let entered = self.enter_prompt().await?;
            if self.entry.way == Way::FileToUpload {
                continue;
            }
            if entered {
                self.menu_work().set_switches(question).await?;
            }
            let is_decided =
                entered && self.visit.probe.wait_for(TIME_TO_REACT, |look| look.can_send || !look.has_draft).await?;
            let look = &self.visit.probe.look;
            if is_decided && look.can_send && look.has_draft && (look.attachments == 0 || files > 0) && !look.other_mode
            {
                return Ok(());
            }
            if let Some(notice) = self.visit.blocking_notice() {
                return Err(notice);
            }
            let why = match (look.editor, entered, &look.dialog) {
                (false, ..) => missing(self.visit.site, "editor"),
                (_, true, _) => {
                    if !is_decided && why_send_is_disabled.is_none() {
                        let unexplained = missing(self.visit.site, "send");
                        why_send_is_disabled =
                            Some(self.visit.dialogs().why_disabled(Control::Send, Scope::Model, unexplained).await);
                    }
                    why_send_is_disabled.clone().unwrap_or_else(|| missing(self.visit.site, "send"))
                }
                (_, false, Some(words)) => self.visit.dialogs().in_the_way(words),
                (_, false, None) => Code::NotSent
                    .because("The editor would not hold the prompt as written. It may be too long for the site."),
            };
            if why.code == Code::RateLimited || started.elapsed() > self.visit.limits.quiet {
                return Err(why);
            }
            // A dialog can keep the focus to itself with nothing in the markup to say so.
            let look = self.visit.probe.next(BETWEEN_TRIES).await?.clone();
            if let Some(words) = look.dialog.filter(|words| closed_dialog.as_ref() != Some(words)) {
                self.visit.dialogs().close(&words, look.throttled).await?;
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

    pub async fn empty_editor(&self) -> Result<()> {
        self.enter_by(0, "").await.map(drop)
    }

    async fn enter_by(&self, first_way: usize, text: &str) -> Result<Entered> {
        let ways = self.visit.site.profile.entry.get(first_way..).unwrap_or_default();
        Ok(self
            .visit
            .probe
            .call(
                "enterText",
                json!({ "ways": ways, "text": text, "longestPaste": self.visit.site.profile.longest_paste }),
            )
            .await?)
    }

    async fn upload_prompt(&mut self, question: &Question) -> Result<()> {
        const CAUSE: &str = "The site's editor would have changed the prompt's indentation or backslashes";
        self.visit.probe.next(Duration::ZERO).await?;
        self.tidy_composer(question.uploads.len()).await?;
        let uploaded = self.uploader().upload_text(PROMPT_FILE, &question.prompt, &question.uploads).await;
        uploaded.map_err(|failure| failure.and(format!("{CAUSE}, so it had to go as a file.")))?;
        self.entry.way = Way::FileUploaded;
        self.visit.warn(&format!("{CAUSE}, so it was uploaded as {PROMPT_FILE}."));
        Ok(())
    }

    /// Leaves the site's other mode, and removes attachments that came back with a draft.
    async fn tidy_composer(&mut self, uploaded: usize) -> Result<()> {
        self.menu_work().leave_other_mode().await?;
        while let (0, before @ 1..) = (uploaded, self.visit.probe.look.attachments) {
            self.visit.probe.call::<bool>("removeAttachment", json!({})).await?;
            if !self.visit.probe.wait_for(TIME_TO_REACT, |look| look.attachments < before).await? {
                return Err(Code::NotSent.because("An attachment from an earlier draft could not be removed."));
            }
        }
        Ok(())
    }

    fn menu_work(&mut self) -> MenuWork<'_, 'a> {
        MenuWork { visit: self.visit, chosen: self.chosen, entry: self.entry }
    }

    fn uploader(&mut self) -> Uploader<'_, 'a> {
        Uploader { visit: self.visit, has_lacked_files: self.entry.lacked_files }
    }
}
