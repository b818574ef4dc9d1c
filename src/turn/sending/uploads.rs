//! Putting files in the composer, and waiting until the site has them.

use super::upload_traffic::UploadTraffic;
use crate::base::failure::{Code, Result};
use crate::base::files::{decode, read};
use crate::turn::probe::missing;
use crate::turn::visit::Visit;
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
struct ShownFiles {
    named: usize,
    busy: bool,
}

pub struct Uploader<'v, 'a> {
    pub visit: &'v mut Visit<'a>,
    /// A send of this prompt went without its files, so this page is given much longer.
    pub has_lacked_files: bool,
}

impl Uploader<'_, '_> {
    pub async fn upload(&mut self, files: &[PathBuf]) -> Result<()> {
        // The browser reports success for a path that is not there.
        if let Some(gone) = files.iter().find(|file| !file.is_file()) {
            return Err(Code::NotSent.because(format!("The copy of a file to upload has gone: {}.", gone.display())));
        }
        self.begin_uploads();
        if !self.visit.probe.set_files("fileInput", files).await? {
            return Err(missing(self.visit.site, "file_input"));
        }
        let is_text = |file: &PathBuf| read(file, u64::MAX).is_ok_and(|bytes| decode(&bytes).is_some());
        let is_inline = |file: &&PathBuf| self.visit.site.profile.uploads.text_is_inline && is_text(file);
        self.wait_for_uploads(&stems(files), files.len() - files.iter().filter(is_inline).count()).await
    }

    /// Adds a text file to the `earlier` ones, which the composer holds already.
    pub async fn upload_text(&mut self, name: &str, text: &str, earlier: &[PathBuf]) -> Result<()> {
        self.begin_uploads();
        if !self.visit.probe.call::<bool>("attachText", json!({ "name": name, "text": text })).await? {
            return Err(Code::NotSent.because("The page takes no files."));
        }
        let all = [stems(earlier), vec![name.to_owned()]].concat();
        self.wait_for_uploads(&all, usize::from(!self.visit.site.profile.uploads.text_is_inline)).await
    }

    fn begin_uploads(&mut self) {
        self.visit.step("uploading the files");
        self.visit.drain_traffic();
    }

    /// Returns once every file is confirmed. The sites enable Send long before that.
    async fn wait_for_uploads(&mut self, stems: &[String], requests_due: usize) -> Result<()> {
        let (mut most_shown, mut calm_since, mut pause) = (0, Instant::now(), Duration::ZERO);
        let mut uploads = UploadTraffic::new(&self.visit.site.profile);
        loop {
            self.look(pause, &mut uploads).await?;
            let chips = self.visit.probe.look.attachments;
            let attached: ShownFiles = self.visit.probe.call("attachedFiles", json!({ "stems": stems })).await?;
            while let Ok(traffic) = self.visit.tab.traffic().try_recv() {
                uploads.take(&traffic);
                self.visit.wire.take(traffic);
            }
            let shown = if chips > 0 { chips } else { attached.named };
            let are_confirmed = uploads.confirmed >= requests_due;
            if attached.busy
                || uploads.is_under_way()
                || (uploads.may_be_storing() && !are_confirmed)
                || shown > most_shown
            {
                calm_since = Instant::now();
            }
            most_shown = most_shown.max(shown);
            let calm_for = calm_since.max(uploads.changed_at).elapsed();
            let has_begun = shown < most_shown || uploads.confirmed > 0;
            let time_to_show = if has_begun { LATE_PROGRESS_BAR / 3 } else { self.visit.limits.quiet };
            if uploads.has_failed || (shown < stems.len() && calm_for > time_to_show) {
                let said = self.visit.probe.look.said_by_composer().map(|words| format!(" The site said: \"{words}\""));
                return Err(Code::NotSent.because(format!(
                    "An upload failed: the page holds {shown} of {} files.{}",
                    stems.len(),
                    said.collect::<String>()
                )));
            }
            let calm_enough = match self.visit.site.profile.uploads.are_counted {
                _ if !are_confirmed || self.has_lacked_files => LATE_PROGRESS_BAR,
                true => TIME_TO_TAKE_IN_IF_COUNTED,
                false => TIME_TO_TAKE_IN,
            };
            if shown >= stems.len() && calm_for > calm_enough {
                return Ok(());
            }
            pause = calm_enough.checked_sub(calm_for).map_or(LOOK_EVERY, |left| left.min(LOOK_EVERY));
        }
    }

    /// Follows the traffic meanwhile, so that the calm after an upload counts from its very end.
    async fn look(&mut self, most: Duration, uploads: &mut UploadTraffic<'_>) -> Result<()> {
        let mut glance = self.visit.probe.glance(most);
        loop {
            tokio::select! {
                seen = &mut glance => return self.visit.probe.take(seen?),
                Some(traffic) = self.visit.tab.traffic().recv() => {
                    uploads.take(&traffic);
                    self.visit.wire.take(traffic);
                }
            }
        }
    }
}

/// A site can add to a name that it has seen before.
fn stems(files: &[PathBuf]) -> Vec<String> {
    files.iter().map(|file| file.file_stem().unwrap_or_default().to_string_lossy().into_owned()).collect()
}
