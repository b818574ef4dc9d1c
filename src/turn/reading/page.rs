//! The answer as the page shows it.

use super::verdict::{Shows, shows};
use crate::base::failure::{Code, Result};
use crate::sites::{Answer, Witness, rendered};
use crate::turn::probe::{Look, missing};
use crate::turn::visit::Visit;
use serde_json::json;

pub struct PageReader<'v, 'a> {
    pub visit: &'v mut Visit<'a>,
}

impl PageReader<'_, '_> {
    /// The page's answer, once it shows one as finished. A page that leaves `chat` will never do so.
    pub async fn finished(&mut self, chat: Option<&str>) -> Result<Answer> {
        let (profile, saw_streaming) = (self.visit.site.profile.clone(), self.visit.probe.saw_streaming);
        let is_finished = |look: &Look| shows(&profile, look, saw_streaming) == Shows::Finished;
        let has_left = |look: &Look| chat.is_some_and(|chat| !look.url.is_empty() && !look.url.contains(chat));
        self.visit.probe.wait_for(self.visit.limits.quiet, |look| is_finished(look) || has_left(look)).await?;
        match &self.visit.probe.look.turn {
            _ if is_finished(&self.visit.probe.look) => self.read().await,
            Some(turn) => Err(missing(self.visit.site, if turn.has_text { "finished" } else { "body" })),
            None => Err(missing(self.visit.site, "turn")),
        }
    }

    /// For a turn that has been seen to be finished.
    pub async fn read(&self) -> Result<Answer> {
        if !self.visit.is_on_page {
            return Err(Code::Unconfirmed.because("The last turn on the page is not known to be this prompt's."));
        }
        let turn = self.visit.probe.look.turn.clone().unwrap_or_default();
        if !turn.has_text && !turn.images.is_empty() {
            return Ok(Answer { witness: Witness::Page, ..Answer::default() });
        }
        let html: String = self.visit.probe.call("turnHtml", json!({})).await?;
        tokio::task::block_in_place(|| rendered::answer(&self.visit.site.profile, &html))
    }
}
