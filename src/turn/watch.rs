//! From the press of Send to a verdict: follows the wire and the page, and reads the stored chat when in doubt.

use super::eyes::missing;
use super::open::wants_person;
use super::verdict::{self, Evidence, SETTLE, Shows, Verdict};
use super::{Question, Sent, Turn};
use crate::base::failure::{Code, Failure, Result};
use crate::browser::BrowserError;
use crate::sites::{Answer, Reading, encoded, rendered};
use serde_json::{Value, json};
use std::time::Duration;
use tokio::time::Instant;

const LOOK_EVERY: Duration = Duration::from_millis(500);
/// The sites throttle reads of history, and the page may be about to resume by itself.
const FIRST_STORED_READ: Duration = Duration::from_millis(750);
const LONGEST_STORED_GAP: Duration = Duration::from_secs(24);

struct Watch {
    presses: usize,
    /// When the page last showed that the site is at work.
    worked_at: Instant,
    doubted_since: Option<Instant>,
    stored_read_at: Option<Instant>,
    stored_gap: Duration,
    stored_status: u16,
    dismissed: Option<String>,
}

impl Turn<'_> {
    pub(super) async fn watch(&mut self, question: &Question) -> Result<Answer> {
        self.step(if question.wants_images { "waiting for the images" } else { "waiting for the answer" });
        let mut watch = Watch {
            presses: 1,
            worked_at: Instant::now(),
            doubted_since: None,
            stored_read_at: None,
            stored_gap: FIRST_STORED_READ * 2,
            stored_status: 0,
            dismissed: None,
        };
        let mut glance = self.eyes.glance(Duration::ZERO);
        loop {
            tokio::select! {
                biased;
                traffic = self.tab.traffic().recv() => self.take_traffic(question, traffic.ok_or(BrowserError::Closed)?).await?,
                seen = &mut glance => {
                    self.eyes.take(seen?)?;
                    self.react_to_page(&mut watch).await?;
                    let is_settling = self.eyes.steady_since.elapsed() < SETTLE;
                    glance = self.eyes.glance(if is_settling { SETTLE } else { LOOK_EVERY });
                }
            }
            while let Ok(traffic) = self.tab.traffic().try_recv() {
                self.take_traffic(question, traffic).await?;
            }
            self.record_ids(question)?;
            if let Some(answer) = self.conclude(question, &mut watch).await? {
                if !self.wire.recognised_send && !self.wire.is_recovering {
                    self.warn_of_unchecked_send(question);
                }
                return Ok(answer);
            }
        }
    }

    async fn react_to_page(&mut self, watch: &mut Watch) -> Result<()> {
        if self.eyes.look.dialog != watch.dismissed {
            watch.dismissed.clone_from(&self.eyes.look.dialog);
            self.dismiss_dialog().await?;
        }
        self.press_again_if_ignored(&mut watch.presses).await
    }

    async fn conclude(&mut self, question: &Question, watch: &mut Watch) -> Result<Option<Answer>> {
        let reading = self.wire.reading();
        let page = self.page_shows(question);
        let is_cut = reading == Reading::Cut;
        if (page == Shows::Work && (self.eyes.look.stop || !is_cut))
            || (page == Shows::Turn && self.wire.has_open_unknown_request())
        {
            watch.worked_at = Instant::now();
        }
        // Images are slow to start, and a chat that was reopened may show nothing until its answer is done.
        let is_slow = question.wants_images || reading == Reading::Drawing || (self.wire.is_recovering && is_cut);
        let quiet = self.patience.quiet * if is_slow { 4 } else { 1 };
        let evidence = Evidence {
            page: page.clone(),
            page_has_images: self.eyes.look.turn.as_ref().is_some_and(|turn| !turn.images.is_empty()),
            page_steady_for: self.eyes.steady_since.elapsed(),
            wants_images: question.wants_images,
            is_quiet: self.eyes.changed_at.max(self.wire.active_at).max(watch.worked_at).elapsed() > quiet,
            reading,
        };
        // A connection can die without closing, as it does when the machine sleeps.
        let wire_is_still = self.wire.active_at.elapsed() > self.patience.quiet * 3 / 2;
        let has_not_read = self.wire.is_recovering && watch.stored_read_at.is_none();
        match verdict::weigh(evidence) {
            Verdict::Answer(answer) => return Ok(Some(answer)),
            Verdict::Fail(failure) => return Err(self.failed(failure)?),
            // The stored text is exact, so a reopened chat is read that way first.
            _ if has_not_read => self.consult_stored(watch).await,
            Verdict::ReadPage => {
                return match self.read_page().await {
                    Err(failure) if failure.code != Code::BrowserLost => self.last_chance(watch, failure).await,
                    answer => answer.map(Some),
                };
            }
            Verdict::GiveUp => return self.last_chance(watch, self.why_nothing_came(page, watch)).await,
            Verdict::Wait if !wire_is_still && !self.wire.is_recovering => watch.doubted_since = None,
            waiting @ (Verdict::Wait | Verdict::Doubt) => {
                // With nothing amiss but silence, a long turn must not read its chat over and over.
                let gap =
                    if waiting == Verdict::Doubt || self.wire.is_recovering { watch.stored_gap } else { quiet * 2 };
                let doubted_for = watch.doubted_since.get_or_insert_with(Instant::now).elapsed();
                if doubted_for > FIRST_STORED_READ && watch.stored_read_at.is_none_or(|read| read.elapsed() > gap) {
                    self.consult_stored(watch).await;
                }
            }
        }
        Ok(None)
    }

    fn page_shows(&self, question: &Question) -> Shows {
        let look = &self.eyes.look;
        let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).take(400).collect::<String>();
        let opening: String = letters(&question.prompt).chars().take(40).collect();
        // In a reopened chat, the last prompt may be an earlier one.
        let is_another_turn = self.wire.is_recovering
            && question.chat.is_some()
            && !look.prompt.as_ref().is_some_and(|shown| letters(shown).contains(&opening));
        match wants_person(self.site, look).filter(|_| !look.editor) {
            Some(wanted) => Shows::Failure(wanted),
            None if is_another_turn => Shows::Nothing,
            None => match verdict::shows(&self.site.profile, look, self.eyes.saw_streaming) {
                // A reopened page's error may be about the reopening.
                Shows::Failure(_) if self.wire.is_recovering && look.turn.is_none() => Shows::Nothing,
                shows => shows,
            },
        }
    }

    /// A send that the site turned away at its door reached no model.
    fn failed(&mut self, failure: Failure) -> Result<Failure> {
        let was_turned_away =
            matches!(failure.code, Code::SignedOut | Code::NeedsHuman | Code::RateLimited | Code::AccountWarning);
        if self.wire.rejection.is_some() && was_turned_away {
            self.record(Sent::No)?;
        }
        Ok(failure)
    }

    async fn last_chance(&mut self, watch: &mut Watch, failure: Failure) -> Result<Option<Answer>> {
        self.consult_stored(watch).await;
        match self.wire.reading() {
            Reading::Finished(answer) | Reading::Likely(answer) => Ok(Some(answer)),
            Reading::Failed(stated) => Err(stated),
            _ => Err(failure),
        }
    }

    fn why_nothing_came(&self, page: Shows, watch: &Watch) -> Failure {
        let said = if let Shows::Failure(shown) = &page { shown.message.as_str() } else { "" };
        match self.wire.reading() {
            Reading::Silent if self.wire.is_recovering => Code::Unconfirmed.because(format!(
                "The turn was interrupted, and its chat could not be reopened or does not hold the prompt (HTTP {}). It was not sent again.",
                watch.stored_status
            )),
            Reading::Silent | Reading::Ended if !self.eyes.look.turn.as_ref().is_some_and(|turn| turn.streaming) => {
                let wire = if self.wire.recognised_send { "The site's reply was not understood." } else { "No request matched `wire.send`." };
                let turn = self.eyes.look.turn.as_ref();
                let role = turn.map_or("turn", |turn| if turn.has_text { "finished" } else { "body" });
                Code::SiteChanged.because(wire).and(missing(self.site, role).message)
            }
            _ => Code::Incomplete.because(format!("The answer was cut off, and was finished nowhere. {said}").trim_end()),
        }
    }

    async fn consult_stored(&mut self, watch: &mut Watch) {
        if let Some(chat) = self.wire.decoder.ids().chat {
            let (status, document) = self.read_stored(&chat).await;
            watch.stored_status = status;
            watch.stored_gap = (watch.stored_gap * if status == 429 { 4 } else { 2 }).min(LONGEST_STORED_GAP);
            if status == 200 {
                self.wire.document(document);
            }
        }
        watch.stored_read_at = Some(Instant::now());
    }

    pub(super) async fn read_stored(&self, chat: &str) -> (u16, Value) {
        let address =
            self.site.profile.api["stored_chat"].as_str().unwrap_or_default().replace("{chat}", &encoded(chat));
        let (status, body) = self.get(&address).await;
        (status, serde_json::from_slice(&body).unwrap_or_default())
    }

    pub(super) async fn read_page(&self) -> Result<Answer> {
        let turn = self.eyes.look.turn.clone().unwrap_or_default();
        if !turn.has_text && !turn.images.is_empty() {
            return Ok(Answer { witness: crate::sites::Witness::Page, ..Answer::default() });
        }
        let html: String = self.eyes.call("turnHtml", json!({})).await?;
        tokio::task::block_in_place(|| rendered::answer(&self.site.profile, &html))
    }
}
