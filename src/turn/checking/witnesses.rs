//! Reads one answer in two ways, and compares them.

use super::finding::Finding;
use crate::base::failure::Code;
use crate::sites::{Answer, TurnIds, replay};
use crate::turn::reading::PageReader;
use crate::turn::visit::Visit;
use pulldown_cmark::{Event, Options, Parser};
use serde_json::Value;

pub struct Witnesses<'v, 'a> {
    pub visit: &'v mut Visit<'a>,
}

impl Witnesses<'_, '_> {
    /// Reads the last answer of the chat that the tab shows. It also gives the stored chat.
    pub async fn compare(&mut self, chat: &str) -> (Finding, Value) {
        self.visit.wire.follow_earlier(&TurnIds { chat: Some(chat.to_owned()), ..TurnIds::default() }, true);
        let (status, stored) = self.visit.account().read_stored(chat).await;
        let is_gone = matches!(status, 404 | 410);
        let from_site = match status {
            200 => replay::last_answer(self.visit.site.id, &self.visit.site.profile, stored.to_string().as_bytes()),
            _ => Err(Code::SiteError.because(format!("The site answered HTTP {status}."))),
        };
        let finding = match (from_site, PageReader { visit: self.visit }.finished(Some(chat)).await) {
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
            (Err(_), Err(_)) if is_gone && !self.visit.probe.look.url.contains(chat) => {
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
}

/// How the words of two answers differ, without quoting them.
pub fn difference(one: &Answer, other: &Answer) -> Option<String> {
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
