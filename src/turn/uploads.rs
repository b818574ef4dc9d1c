//! Putting files in the composer, and waiting until the site has them.

use super::Turn;
use super::eyes::missing;
use crate::base::failure::{Code, Result, internal};
use serde::Deserialize;
use serde_json::json;
use std::path::PathBuf;
use std::time::Duration;
use tokio::time::Instant;

/// After an upload's last request, a page takes the file in, or drops a failed one, within this.
const TIME_TO_TAKE_IN: Duration = Duration::from_millis(180);
/// Where a send that lacks a file is dropped, less will do, and a page that needs more gets another try.
const TIME_TO_TAKE_IN_IF_COUNTED: Duration = Duration::from_millis(80);
const LOOK_EVERY: Duration = Duration::from_millis(20);
/// Without requests that we know, only the progress bar tells, and it can be this late.
const LATE_PROGRESS_BAR: Duration = Duration::from_secs(3);

#[derive(Deserialize)]
struct Attached {
    named: usize,
    busy: bool,
}

impl Turn<'_> {
    pub(super) async fn upload(&mut self, files: &[PathBuf]) -> Result<()> {
        // The browser reports success for a path that is not there.
        if let Some(gone) = files.iter().find(|file| !file.is_file()) {
            return Err(Code::NotSent.because(format!("The copy of a file to upload has gone: {}.", gone.display())));
        }
        self.begin_uploads();
        if !self.eyes.set_files("fileInput", files).await? {
            return Err(missing(self.site, "file_input"));
        }
        let is_inline = |file: &&PathBuf| {
            self.site.profile.uploads.text_is_inline && crate::base::files::read_text(file, u64::MAX).is_ok()
        };
        self.wait_for_uploads(&stems(files), files.len() - files.iter().filter(is_inline).count()).await
    }

    /// Adds a text file to the `earlier` ones, which the composer holds already.
    pub(super) async fn upload_text(&mut self, name: &str, text: &str, earlier: &[PathBuf]) -> Result<()> {
        self.begin_uploads();
        if !self.eyes.call::<bool>("attachText", json!({ "name": name, "text": text })).await? {
            return Err(Code::NotSent.because("The page takes no files."));
        }
        let all = [stems(earlier), vec![name.to_owned()]].concat();
        self.wait_for_uploads(&all, usize::from(!self.site.profile.uploads.text_is_inline)).await
    }

    fn begin_uploads(&mut self) {
        self.step("uploading the files");
        self.drain_traffic();
        self.wire.begin_uploads();
    }

    /// Returns once every file is confirmed. The sites enable Send long before that.
    async fn wait_for_uploads(&mut self, stems: &[String], requests_due: usize) -> Result<()> {
        let (mut most_shown, mut calm_since) = (0, Instant::now());
        loop {
            let chips = self.eyes.next(LOOK_EVERY).await?.attachments;
            let attached: Attached = self.eyes.call("attachedFiles", json!({ "stems": stems })).await?;
            self.drain_traffic();
            let uploads = self.wire.uploads().ok_or_else(|| internal("The uploads were lost track of"))?;
            let shown = if chips > 0 { chips } else { attached.named };
            let are_confirmed = uploads.confirmed >= requests_due;
            if attached.busy || uploads.open > 0 || (uploads.may_be_storing && !are_confirmed) || shown > most_shown {
                calm_since = Instant::now();
            }
            most_shown = most_shown.max(shown);
            let calm_for = calm_since.max(uploads.changed_at).elapsed();
            let has_begun = shown < most_shown || uploads.confirmed > 0;
            let time_to_show = if has_begun { LATE_PROGRESS_BAR / 3 } else { self.patience.quiet };
            if uploads.failed || (shown < stems.len() && calm_for > time_to_show) {
                let said = self.eyes.look.said_by_composer().map(|words| format!(" The site said: \"{words}\""));
                return Err(Code::NotSent.because(format!(
                    "An upload failed: the page holds {shown} of {} files.{}",
                    stems.len(),
                    said.collect::<String>()
                )));
            }
            let calm_enough = match self.site.profile.uploads.are_counted {
                _ if !are_confirmed || self.entry.lacked_files => LATE_PROGRESS_BAR,
                true => TIME_TO_TAKE_IN_IF_COUNTED,
                false => TIME_TO_TAKE_IN,
            };
            if shown >= stems.len() && calm_for > calm_enough {
                self.wire.end_uploads();
                return Ok(());
            }
        }
    }
}

/// A site can add to a name that it has seen before.
fn stems(files: &[PathBuf]) -> Vec<String> {
    files.iter().map(|file| file.file_stem().unwrap_or_default().to_string_lossy().into_owned()).collect()
}
