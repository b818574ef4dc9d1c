//! Reads one answer in two ways, and compares them.

use super::Finding;
use crate::base::failure::{Code, Result};
use crate::sites::{Answer, TurnIds, replay};
use crate::turn::Turn;
use crate::turn::eyes::{Look, missing};
use crate::turn::verdict::{Shows, shows};
use pulldown_cmark::{Event, Options, Parser};
use serde_json::Value;

impl Turn<'_> {
    /// Reads the last answer of the chat that the tab shows. It also gives the stored chat.
    pub(super) async fn check_reading(&mut self, chat: &str) -> (Finding, Value) {
        self.wire.expect(&TurnIds { chat: Some(chat.to_owned()), ..TurnIds::default() }, true);
        let (status, stored) = self.read_stored(chat).await;
        let is_gone = matches!(status, 404 | 410);
        let from_site = match status {
            200 => replay::last_answer(self.site.id, &self.site.profile, stored.to_string().as_bytes()),
            _ => Err(Code::SiteError.because(format!("The site answered HTTP {status}."))),
        };
        let finding = match (from_site, self.finished_page(Some(chat)).await) {
            (Ok(stored), Ok(shown)) => match difference(&stored, &shown) {
                None => Finding::new("reading", Ok("the stored chat and the page agree on the latest saved answer")),
                // Any answer may be the latest, and the page does not show every part of some.
                Some(difference) => Finding::unproven("reading", format!("the stored chat and the page {difference}")),
            },
            (Ok(_), Err(page)) => {
                Finding::unproven("reading", format!("only the stored chat gave the answer. {}", page.message))
            }
            (Err(stored), Ok(_)) => {
                Finding::unproven("reading", format!("only the page gave the answer. {}", stored.message))
            }
            (Err(_), Err(_)) if is_gone && !self.eyes.look.url.contains(chat) => {
                Finding::unproven("reading", "the latest saved chat is no longer there")
            }
            // The person may have gone on with the chat, and stopped its last answer.
            (Err(stored), Err(_)) if !matches!(stored.code, Code::SiteChanged | Code::SiteError) => {
                Finding::unproven("reading", format!("the latest saved chat ends in no answer. {}", stored.message))
            }
            (Err(stored), Err(page)) => {
                let cause = format!("Neither the stored chat nor the page gave the answer. {}", stored.message);
                Finding::failed("reading", Code::SiteChanged.because(cause).and(page.message))
            }
        };
        (finding, stored)
    }

    /// The page's answer, once it shows one as finished. A page that leaves `chat` will never do so.
    pub(in crate::turn) async fn finished_page(&mut self, chat: Option<&str>) -> Result<Answer> {
        let (profile, saw_streaming) = (self.site.profile.clone(), self.eyes.saw_streaming);
        let is_finished = |look: &Look| shows(&profile, look, saw_streaming) == Shows::Finished;
        let has_left = |look: &Look| chat.is_some_and(|chat| !look.url.is_empty() && !look.url.contains(chat));
        self.eyes.wait_for(self.patience.quiet, |look| is_finished(look) || has_left(look)).await?;
        match &self.eyes.look.turn {
            _ if is_finished(&self.eyes.look) => self.read_page().await,
            Some(turn) => Err(missing(self.site, if turn.has_text { "finished" } else { "body" })),
            None => Err(missing(self.site, "turn")),
        }
    }
}

/// How the words of two answers differ, without quoting them.
pub(super) fn difference(one: &Answer, other: &Answer) -> Option<String> {
    let [one, other] = [one, other].map(|answer| letters(&answer.markdown.text));
    let same = one.iter().zip(&other).take_while(|(one, other)| one == other).count();
    (one != other)
        .then(|| format!("differ: they have {} and {} letters, and share the first {same}", one.len(), other.len()))
}

fn letters(markdown: &str) -> Vec<char> {
    let texts = Parser::new_ext(markdown, Options::ENABLE_TABLES).filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => Some(text.into_string()),
        _ => None,
    });
    String::from_iter(texts).chars().filter(|character| character.is_alphanumeric()).collect()
}
