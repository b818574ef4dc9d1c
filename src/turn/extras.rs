//! What can go with a prompt: the site's web search, and uploaded files.

use super::eyes::missing;
use super::menu::{Item, Menu};
use super::{Choice, TIME_TO_REACT, Turn};
use crate::base::failure::{Code, Result};
use serde::Deserialize;
use serde_json::json;
use std::path::PathBuf;
use std::time::Duration;
use tokio::time::Instant;

/// A page starts an upload's next request, or drops a failed file, within this.
const BETWEEN_REQUESTS: Duration = Duration::from_millis(300);
/// Without requests that we know, only the progress bar tells, and it can be this late.
const LATE_PROGRESS_BAR: Duration = Duration::from_secs(3);

#[derive(Deserialize)]
struct Attached {
    named: usize,
    busy: bool,
}

impl Turn<'_> {
    /// Comes after the prompt is entered, because replacing the editor's content removes a chosen tool.
    pub(super) async fn turn_search_on(&mut self) -> Result<()> {
        let mut remembered = self.site.remembered.clone().lock_owned().await;
        let mut about_to_change = |was| {
            remembered.note_change(was);
            self.supervisor.remember(&remembered)
        };
        match self.set_search(true, &mut about_to_change).await {
            Err(absent) if absent.code == Code::NotSent && self.site.profile.search.is_on_without_switch => {
                self.warnings
                    .push("This account has no switch for web search; the model decides whether to search.".into());
            }
            outcome => outcome?,
        }
        self.close_menus().await?;
        Ok(self.eyes.call::<bool>("noteEntered", json!({})).await.map(drop)?)
    }

    pub(super) async fn set_search(
        &self,
        on: bool,
        about_to_change: &mut impl FnMut(Choice) -> Result<()>,
    ) -> Result<()> {
        let is_search = |item: &Item| item.reachable && self.site.profile.search.label.is_match(&item.label);
        let place = |menu: &Menu| menu.items.iter().position(is_search);
        self.close_menus().await?;
        self.open_menu("tools_menu").await?;
        // The menu fills in late.
        let menu = self.menu_when(TIME_TO_REACT / 2, |menu| place(menu).is_some()).await?;
        let menu = self.explore(menu, |menu| place(menu).is_some()).await?.pop().unwrap_or_default();
        let Some(at) = place(&menu) else {
            let labels: Vec<_> = menu.items.iter().map(|item| item.label.as_str()).collect();
            return Err(
                Code::NotSent.because(format!("The tools menu has no web search. It has: {}.", labels.join(", ")))
            );
        };
        match menu.items[at].checked {
            Some(was) if was == on => return Ok(()),
            Some(was) => about_to_change(Choice { search: Some(was), ..Choice::default() })?,
            None if !on => return Ok(()),
            None => {}
        }
        let is_set =
            |now: &Menu| now.has_tool_pill || now.items.iter().any(|item| is_search(item) && item.checked == Some(on));
        self.press_item(&menu, at).await?;
        // A menu that closed has taken the press, and the held send shows the rest.
        match self.menu_when(TIME_TO_REACT, |now| is_set(now) || !now.open).await? {
            now if is_set(&now) || !now.open => Ok(()),
            _ => Err(Code::SiteChanged.because("Web search was pressed, but the menu does not show it as set.")),
        }
    }

    /// Returns once every file is confirmed. The sites enable Send long before that.
    pub(super) async fn upload(&mut self, files: &[PathBuf]) -> Result<()> {
        self.step("uploading the files");
        // The browser reports success for a path that is not there.
        if let Some(gone) = files.iter().find(|file| !file.is_file()) {
            return Err(Code::NotSent.because(format!("The copy of a file to upload has gone: {}.", gone.display())));
        }
        self.drain_traffic();
        self.wire.begin_uploads();
        if !self.eyes.set_files("fileInput", files).await? {
            return Err(missing(self.site, "file_input"));
        }
        let stems: Vec<_> = files.iter().map(|file| file.file_stem().unwrap_or_default().to_string_lossy()).collect();
        let is_inline = |file: &&PathBuf| {
            self.site.profile.uploads.text_is_inline && crate::base::files::read_text(file, u64::MAX).is_ok()
        };
        let requests_due = files.len() - files.iter().filter(is_inline).count();
        let (mut most_shown, mut calm_since) = (0, Instant::now());
        loop {
            let chips = self.eyes.next(BETWEEN_REQUESTS / 6).await?.attachments;
            let attached: Attached = self.eyes.call("attachedFiles", json!({ "stems": stems })).await?;
            self.drain_traffic();
            let (Some(uploads), shown) = (self.wire.uploads(), if chips > 0 { chips } else { attached.named }) else {
                return Err(crate::base::failure::internal("The uploads were lost track of"));
            };
            if attached.busy || uploads.open > 0 || shown > most_shown {
                calm_since = Instant::now();
            }
            most_shown = most_shown.max(shown);
            let calm_for = calm_since.max(uploads.changed_at).elapsed();
            let is_lost = shown < files.len()
                && calm_for
                    > if shown < most_shown || uploads.confirmed > 0 {
                        LATE_PROGRESS_BAR / 3
                    } else {
                        self.patience.quiet
                    };
            if uploads.failed || is_lost {
                let look = &self.eyes.look;
                let said = look.notices.iter().chain(&look.banner).map(|words| format!(" The site said: \"{words}\""));
                return Err(Code::NotSent.because(format!(
                    "An upload failed: the page holds {shown} of {} files.{}",
                    files.len(),
                    said.collect::<String>()
                )));
            }
            if shown >= files.len()
                && calm_for > if uploads.confirmed >= requests_due { BETWEEN_REQUESTS } else { LATE_PROGRESS_BAR }
            {
                self.wire.end_uploads();
                return Ok(());
            }
        }
    }
}
