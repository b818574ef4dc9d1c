//! Asking elsewhere for the parts that the wire could not give. A turn that has none waits for nothing here.

use super::page::PageReader;
use crate::base::failure::Result;
use crate::sites::{Answer, Reading, Witness};
use crate::turn::terms::Question;
use crate::turn::visit::Visit;
use std::time::Duration;
use tokio::time::{Instant, timeout};

/// The page draws an answer a little after its stream has ended.
const TIME_FOR_PAGE: Duration = Duration::from_secs(6);
const TIME_FOR_STORED_CHAT: Duration = Duration::from_secs(3);

pub struct MissingParts<'v, 'a> {
    pub visit: &'v mut Visit<'a>,
}

impl MissingParts<'_, '_> {
    pub async fn fill(&mut self, question: &Question, mut answer: Answer) -> Result<Answer> {
        // A part is not worth losing the rest of the answer to the turn's deadline.
        let has_time = self.visit.deadline > Instant::now() + TIME_FOR_STORED_CHAT + TIME_FOR_PAGE * 2;
        if answer.unknown_parts() == 0 || !has_time {
            return answer.unless_all_missing();
        }
        self.visit.step("looking for parts that the stream did not have");
        if answer.witness == Witness::Stream && !question.temporary {
            let stored = timeout(TIME_FOR_STORED_CHAT, self.stored_answer()).await.ok().flatten();
            answer = stored.filter(|stored| is_fuller(stored, &answer)).unwrap_or(answer);
        }
        if answer.unknown_parts() > 0
            && let Ok(Ok(page)) = timeout(TIME_FOR_PAGE, PageReader { visit: self.visit }.finished(None)).await
        {
            answer.fill_from_page(&page);
        }
        answer.unless_all_missing()
    }

    /// The stored chat has the documents of earlier turns that this one edits, and the text of artifacts.
    async fn stored_answer(&self) -> Option<Answer> {
        let ids = self.visit.wire.decoder.ids();
        let (_, document) = self.visit.account().read_stored(ids.chat.as_deref()?).await;
        let mut decoder = self.visit.site.id.decoder();
        decoder.expect(&ids, false);
        decoder.document(&document);
        if let Reading::Finished(answer) = decoder.reading() { Some(answer) } else { None }
    }
}

/// A stored chat that merely leaves the part out has fewer unknown parts too, but nothing more to read.
fn is_fuller(stored: &Answer, streamed: &Answer) -> bool {
    let has_more = stored.raw_text().len() > streamed.raw_text().len() || stored.files.len() > streamed.files.len();
    has_more && stored.unknown_parts() < streamed.unknown_parts()
}
