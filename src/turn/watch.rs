//! From the press of Send to a verdict: follows the wire and the page, and reads the stored chat when in doubt.

use super::eyes::missing;
use super::open::wants_person;
use super::verdict::{self, Evidence, SETTLE, Shows, Verdict};
use super::{Fate, Heard, Question, Turn, research};
use crate::base::failure::{Code, Failure, Result};
use crate::browser::BrowserError;
use crate::sites::{Activity, Answer, Glimpse, Reading, rendered};
use serde_json::json;
use std::time::Duration;
use tokio::time::Instant;

const LOOK_EVERY: Duration = Duration::from_millis(500);
/// The sites throttle reads of history, and the page may be about to resume by itself.
const FIRST_STORED_READ: Duration = Duration::from_millis(750);
/// Research that has shown no sign of itself by then is left to the looks at its stored chat.
const LET_GO_AFTER: Duration = Duration::from_secs(15);
const LONGEST_STORED_GAP: Duration = Duration::from_secs(24);

struct Watch {
    presses: usize,
    /// When the page last showed that the site is at work.
    worked_at: Instant,
    doubted_since: Option<Instant>,
    stored_read_at: Option<Instant>,
    stored_gap: Duration,
    stored: Stored,
    dismissed: Option<String>,
}

/// What the last read of the stored chat gave.
#[derive(Clone, Copy, PartialEq)]
enum Stored {
    /// With the HTTP status, or 0 if there was no response.
    Unread(u16),
    LacksPrompt,
    Read,
}

impl Turn<'_> {
    pub(super) async fn watch(&mut self, question: &Question) -> Result<Heard<Answer>> {
        self.step(if question.wants_images { "waiting for the images" } else { "waiting for the answer" });
        let mut watch = Watch {
            presses: 1,
            worked_at: Instant::now(),
            doubted_since: None,
            stored_read_at: None,
            stored_gap: FIRST_STORED_READ * 2,
            stored: Stored::Unread(0),
            dismissed: None,
        };
        let mut glance = self.eyes.glance(Duration::ZERO);
        loop {
            tokio::select! {
                biased;
                traffic = self.tab.traffic().recv() => self.take_traffic(question, traffic.ok_or(BrowserError::Closed)?).await?,
                seen = &mut glance => {
                    self.eyes.take(seen?)?;
                    self.react_to_page(question, &mut watch).await?;
                    let is_settling = self.eyes.steady_since.elapsed() < SETTLE;
                    glance = self.eyes.glance(if is_settling { SETTLE } else { LOOK_EVERY });
                }
            }
            while let Ok(traffic) = self.tab.traffic().try_recv() {
                self.take_traffic(question, traffic).await?;
            }
            self.record_ids(question).await?;
            let reading = self.wire.reading();
            if let Some(progress) = self.research_under_way(question, &reading) {
                return Ok(Heard::Researching(progress));
            }
            if let Some(answer) = self.conclude(question, reading, &mut watch).await? {
                if !self.wire.recognised_send && !self.wire.is_recovering {
                    self.warn_of_unchecked_send(question);
                }
                return Ok(Heard::Answer(Box::new(answer)));
            }
            self.supervisor.offer_glimpse(&|| self.glimpse());
        }
    }

    /// Where the wire says nothing, the page tells only that words have come.
    fn glimpse(&self) -> Option<Glimpse> {
        let has_text = self.is_on_page && self.eyes.look.turn.as_ref().is_some_and(|turn| turn.has_text);
        self.wire.decoder.glimpse().or_else(|| has_text.then(|| Glimpse::new(Activity::Writing, "")))
    }

    /// Its progress, once its chat has a name to find it by, or will get none.
    fn research_under_way(&self, question: &Question, reading: &Reading) -> Option<String> {
        let is_late = self.wire.pressed_at.is_none_or(|pressed| pressed.elapsed() > LET_GO_AFTER);
        let is_named = matches!(&self.sent, super::Sent::Yes(ids) if ids.chat.is_some());
        match reading {
            Reading::Researching(progress) if is_named || is_late => Some(progress.clone()),
            Reading::Running | Reading::Cut if question.wants_research() && is_named && is_late => {
                Some(research::STARTING.into())
            }
            _ => None,
        }
    }

    async fn react_to_page(&mut self, question: &Question, watch: &mut Watch) -> Result<()> {
        if self.wire.is_recovering {
            self.is_on_page = watch.stored != Stored::LacksPrompt && self.page_ends_in(question).await;
        }
        if self.eyes.look.dialog != watch.dismissed {
            watch.dismissed.clone_from(&self.eyes.look.dialog);
            self.dismiss_dialog().await?;
        }
        self.press_again_if_ignored(&mut watch.presses).await
    }

    /// Whether the last turn of a reopened chat is ours. Words tell only in a chat of one turn: prompts repeat.
    async fn page_ends_in(&self, question: &Question) -> bool {
        let (look, ids) = (&self.eyes.look, self.wire.decoder.ids());
        let letters = |text: &str, most| text.chars().filter(|c| c.is_alphanumeric()).take(most).collect::<String>();
        let has_our_words = |shown: &String| letters(shown, usize::MAX).contains(&letters(&question.prompt, 40));
        if question.chat.is_none() && look.prompt.as_ref().is_none_or(has_our_words) {
            return true;
        }
        let html: String = self.eyes.call("turnHtml", json!({})).await.unwrap_or_default();
        [ids.prompt, ids.answer].iter().flatten().any(|id| html.contains(id))
    }

    async fn conclude(&mut self, question: &Question, reading: Reading, watch: &mut Watch) -> Result<Option<Answer>> {
        let page = self.page_shows();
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
            // The stored text is exact, so a reopened chat is read that way first.
            _ if has_not_read => self.consult_stored(watch).await,
            Verdict::Fail(failure) => return Err(self.stated(failure)),
            Verdict::ReadPage => {
                return match self.read_page().await {
                    Err(failure) if failure.code != Code::BrowserLost => {
                        self.consult_stored(watch).await;
                        self.last_word(failure)
                    }
                    answer => answer.map(Some),
                };
            }
            Verdict::GiveUp => {
                self.consult_stored(watch).await;
                let failure;
                (failure, self.fate) = self.why_nothing_came(page, watch.stored);
                let banner = verdict::unknown_banner(&self.site.profile, &self.eyes.look);
                return self.last_word(banner.into_iter().fold(failure, Failure::and));
            }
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

    fn page_shows(&self) -> Shows {
        let look = &self.eyes.look;
        if let Some(wanted) = wants_person(self.site, look).filter(|_| !look.editor) {
            return Shows::Failure(wanted);
        }
        match verdict::shows(&self.site.profile, look, self.eyes.saw_streaming) {
            // Work on any turn is a reason to wait, and nothing else of another turn counts.
            Shows::Work => Shows::Work,
            _ if !self.is_on_page => Shows::Nothing,
            // A reopened page's error may be about the reopening.
            Shows::Failure(_) if self.wire.is_recovering && look.turn.is_none() => Shows::Nothing,
            shows => shows,
        }
    }

    /// Notes what a failure that the wire or the page has stated says of the prompt.
    fn stated(&mut self, failure: Failure) -> Failure {
        let is_at_door = failure.needs_person() || matches!(failure.code, Code::RateLimited | Code::AccountWarning);
        self.fate = match (self.wire.reading(), failure.code) {
            (_, Code::Unconfirmed | Code::SiteChanged) => Fate::Unseen,
            (Reading::Failed(_), _) if self.wire.rejection.is_some() && is_at_door => Fate::TurnedAway,
            _ if self.eyes.look.asks_user && failure.needs_person() => Fate::Unfinished,
            (Reading::Failed(_), Code::NeedsHuman) => Fate::Unfinished,
            (Reading::Failed(_), _) => Fate::Failed,
            _ if failure.needs_person() => Fate::Unseen,
            _ if self.wire.is_recovering || failure.code == Code::Incomplete => Fate::Unfinished,
            _ => Fate::Failed,
        };
        failure
    }

    /// What the wire says now that the stored chat has been read, or else `failure`.
    fn last_word(&mut self, failure: Failure) -> Result<Option<Answer>> {
        match self.wire.reading() {
            Reading::Finished(answer) | Reading::Likely(answer) => Ok(Some(answer)),
            Reading::Failed(failure) => Err(self.stated(failure)),
            Reading::Researching(_) => Ok(None),
            _ => Err(failure),
        }
    }

    fn why_nothing_came(&self, page: Shows, stored: Stored) -> (Failure, Fate) {
        let said = if let Shows::Failure(shown) = &page { shown.message.as_str() } else { "" };
        let unconfirmed = |cause: &str| {
            Code::Unconfirmed.because(format!("The turn was interrupted, and {cause}. It was not sent again."))
        };
        let is_streaming = self.eyes.look.turn.as_ref().is_some_and(|turn| turn.streaming);
        match (self.wire.reading(), stored) {
            (Reading::Silent, Stored::LacksPrompt) if self.wire.is_recovering => {
                (unconfirmed("its chat does not hold the prompt"), Fate::Absent)
            }
            (Reading::Silent, Stored::Unread(status)) if self.wire.is_recovering && !self.has_turn_on_page() => {
                let fate = if matches!(status, 404 | 410) { Fate::Absent } else { Fate::Unseen };
                (unconfirmed(&format!("its chat could not be read (HTTP {status})")), fate)
            }
            (Reading::Silent | Reading::Ended, _) if !is_streaming => {
                let is_known = self.wire.recognised_send || self.wire.is_recovering;
                let wire =
                    if is_known { "The site's reply was not understood." } else { "No request matched `wire.send`." };
                let role =
                    self.eyes.look.turn.as_ref().map_or("turn", |turn| if turn.has_text { "finished" } else { "body" });
                (Code::SiteChanged.because(wire).and(missing(self.site, role).message), Fate::Unseen)
            }
            (_, Stored::Unread(0)) if self.wire.decoder.ids().chat.is_some() => (
                Code::NoNetwork.because("The answer was cut off, and the site no longer responds. Check the network."),
                Fate::Unseen,
            ),
            _ => {
                let cut = Code::Incomplete
                    .because(format!("The answer was cut off, and was finished nowhere. {said}").trim_end());
                (cut, if matches!(stored, Stored::Unread(429 | 500..)) { Fate::Unseen } else { Fate::Unfinished })
            }
        }
    }

    fn has_turn_on_page(&self) -> bool {
        self.is_on_page && self.eyes.look.turn.is_some()
    }

    async fn consult_stored(&mut self, watch: &mut Watch) {
        let ids = self.wire.decoder.ids();
        if let Some(chat) = ids.chat {
            let (status, document) = self.read_stored(&chat).await;
            watch.stored_gap = (watch.stored_gap * if status == 429 { 4 } else { 2 }).min(LONGEST_STORED_GAP);
            watch.stored = match (status, ids.prompt) {
                (200, Some(prompt)) if !document.is_null() && !document.to_string().contains(&prompt) => {
                    Stored::LacksPrompt
                }
                (200, _) if !document.is_null() => Stored::Read,
                _ => Stored::Unread(status),
            };
            self.is_on_page &= !(self.wire.is_recovering && watch.stored == Stored::LacksPrompt);
            if status == 200 {
                self.wire.document(document);
            }
        }
        watch.stored_read_at = Some(Instant::now());
    }

    pub(super) async fn read_page(&self) -> Result<Answer> {
        if !self.is_on_page {
            return Err(Code::Unconfirmed.because("The last turn on the page is not known to be this prompt's."));
        }
        let turn = self.eyes.look.turn.clone().unwrap_or_default();
        if !turn.has_text && !turn.images.is_empty() {
            return Ok(Answer { witness: crate::sites::Witness::Page, ..Answer::default() });
        }
        let html: String = self.eyes.call("turnHtml", json!({})).await?;
        tokio::task::block_in_place(|| rendered::answer(&self.site.profile, &html))
    }
}
