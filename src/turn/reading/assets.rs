//! Fetching the images and files that an answer made.

use super::verdict::{Shows, shows};
use crate::base::failure::{Code, Failure, Result};
use crate::sites::profile::Meaning;
use crate::sites::{Answer, Asset, Witness, image_cap};
use crate::turn::probe::Look;
use crate::turn::terms::{FetchedAnswer, MadeFile, Question};
use crate::turn::visit::Visit;
use serde_json::Value;
use std::io::Cursor;

pub struct Assets<'v, 'a> {
    pub visit: &'v mut Visit<'a>,
}

impl Assets<'_, '_> {
    pub async fn fetch(&mut self, question: &Question, mut answer: Answer) -> Result<FetchedAnswer> {
        let mut files = Vec::new();
        for asset in &answer.files {
            match self.download(asset).await {
                Some(bytes) => files.push(MadeFile { name: asset.name.clone(), bytes }),
                None => answer.warnings.push(format!("The answer made {}, which could not be downloaded.", asset.name)),
            }
        }
        let page_has_images = self.visit.probe.look.turn.as_ref().is_some_and(|turn| !turn.images.is_empty());
        let has_images = !answer.images.is_empty() || (answer.witness == Witness::Page && page_has_images);
        let images = match (question.wants_images, has_images) {
            (true, true) => self.fetch_images(&answer.images).await?,
            (true, false) => return Err(self.why_no_image(&answer)),
            (false, _) if answer.tool_was_capped && self.why_no_image(&answer).retry_at.is_some() => {
                return Err(self.why_no_image(&answer));
            }
            (false, false) => Vec::new(),
            (false, true) => match self.fetch_images(&answer.images).await {
                Err(unfetched) if !answer.raw_text().trim().is_empty() => {
                    answer.warnings.push(format!(
                        "The answer also has an image, which is only in the chat. {}",
                        unfetched.message
                    ));
                    Vec::new()
                }
                images => images?,
            },
        };
        Ok(FetchedAnswer { answer, images, files })
    }

    fn why_no_image(&self, answer: &Answer) -> Failure {
        let words = &answer.markdown.text;
        match self.visit.site.profile.meaning(words) {
            Meaning::Failure(limit) if limit.code == Code::RateLimited => image_cap(words),
            _ if answer.tool_was_capped => image_cap(words),
            // The words may be a question, which the caller needs whole to answer it.
            _ => Code::Refused.because(format!("No image was made. The site said: \"{words}\"")),
        }
    }

    async fn fetch_images(&mut self, assets: &[Asset]) -> Result<Vec<MadeFile>> {
        self.visit.step("fetching the images");
        let downloads = futures::future::join_all(assets.iter().map(|asset| self.download(asset))).await;
        let downloaded: Option<Vec<_>> = downloads.into_iter().map(|bytes| image(bytes?)).collect();
        if let Some(images) = downloaded.filter(|images| !images.is_empty()) {
            return Ok(images);
        }
        // Until its turn is finished, the page may be showing previews.
        let (profile, saw_streaming) = (self.visit.site.profile.clone(), self.visit.probe.saw_streaming);
        let shown = |look: &Look| look.turn.as_ref().map(|turn| turn.images.clone()).unwrap_or_default();
        let has_all = |look: &Look| {
            shown(look).len() >= assets.len().max(1)
                && matches!(shows(&profile, look, saw_streaming), Shows::Finished | Shows::ProbablyFinished)
        };
        let is_finished = self.visit.probe.wait_for(self.visit.limits.quiet, has_all).await?;
        let mut images = Vec::<MadeFile>::new();
        for address in shown(&self.visit.probe.look) {
            let loaded = self.visit.tab.page().loaded_resource(&address).await.ok().and_then(image);
            let found = if loaded.is_some() { loaded } else { self.get_anywhere(&address).await.and_then(image) };
            let found = found.ok_or_else(|| Code::Incomplete.because("An image on the page could not be fetched."))?;
            if images.iter().all(|known| known.bytes != found.bytes) {
                images.push(found);
            }
        }
        let has_size = |asset: &Asset| images.iter().position(|image| Some(image.bytes.len() as u64) == asset.size);
        if let Some(wanted) =
            assets.iter().map(has_size).collect::<Option<Vec<_>>>().filter(|wanted| !wanted.is_empty())
        {
            let sizes: Vec<_> = wanted.iter().map(|at| images[*at].bytes.len()).collect();
            images.retain(|image| sizes.contains(&image.bytes.len()));
        } else if !is_finished {
            return Err(Code::Incomplete
                .because("The images were made, but neither the site's API nor its page gave their bytes."));
        }
        Ok(images)
    }

    async fn download(&self, asset: &Asset) -> Option<Vec<u8>> {
        let (200, body) = self.visit.account().get(&asset.path).await else { return None };
        let Some(key) = asset.address_key else { return Some(body) };
        match serde_json::from_slice::<Value>(&body) {
            Ok(reply) => self.get_anywhere(reply[key].as_str()?).await,
            Err(_) => Some(body),
        }
    }

    async fn get_anywhere(&self, address: &str) -> Option<Vec<u8>> {
        match self.visit.account().get(address).await {
            (200, bytes) => Some(bytes),
            (0, _) if address.starts_with("http") => self.visit.tab.page().fetch_anonymously(address).await.ok()?,
            _ => None,
        }
    }
}

/// The bytes, if they are an image and not an error page.
fn image(bytes: Vec<u8>) -> Option<MadeFile> {
    let reader = image::ImageReader::new(Cursor::new(bytes.as_slice())).with_guessed_format().ok()?;
    let extension = reader.format()?.extensions_str().first()?;
    reader.into_dimensions().ok()?;
    Some(MadeFile { name: format!("image.{extension}"), bytes })
}
