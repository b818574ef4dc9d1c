//! From the press of Send to a verdict: follows the wire and the page, and reads the stored chat when in doubt.

use super::page::PageReader;
use super::research;
use super::verdict::{self, Evidence, SETTLE, Shows, Verdict};
use crate::base::failure::{Code, Failure, Result};
use crate::browser::BrowserError;
use crate::sites::{Activity, Answer, Glimpse, Reading};
use crate::turn::menus::Chosen;
use crate::turn::probe::missing;
use crate::turn::sending::{PromptEntry, Sender};
use crate::turn::terms::{Fate, Heard, Question, Sent};
use crate::turn::visit::Visit;
use serde_json::json;
use std::time::Duration;
use tokio::time::Instant;

const LOOK_EVERY: Duration = Duration::from_millis(500);
/// The sites throttle reads of history, and the page may be about to resume by itself.
const FIRST_STORED_READ: Duration = Duration::from_millis(750);
/// Research that has shown no sign of itself by then is left to the looks at its stored chat.
const LET_GO_AFTER: Duration = Duration::from_secs(15);
const LONGEST_STORED_GAP: Duration = Duration::from_secs(24);

pub struct Watcher<'v, 'a> {
    visit: &'v mut Visit<'a>,
    chosen: &'v mut Chosen,
    entry: &'v mut PromptEntry,
    question: &'v Question,
    presses: usize,
    /// When the page last showed that the site is at work.
    worked_at: Instant,
    doubted_since: Option<Instant>,
    stored_read_at: Option<Instant>,
    stored_gap: Duration,
    stored: StoredRead,
    dismissed: Option<String>,
}

/// What the last read of the stored chat gave.
#[derive(Clone, Copy, PartialEq)]
enum StoredRead {
    /// With the HTTP status, or 0 if there was no response.
    Unread(u16),
    LacksPrompt,
    Read,
}

impl<'v, 'a> Watcher<'v, 'a> {
    pub fn new(Sender { visit, chosen, entry }: Sender<'v, 'a>, question: &'v Question) -> Self {
        Self {
            visit,
            chosen,
            entry,
            question,
            presses: 1,
            worked_at: Instant::now(),
            doubted_since: None,
            stored_read_at: None,
            stored_gap: FIRST_STORED_READ * 2,
            stored: StoredRead::Unread(0),
            dismissed: None,
        }
    }

    pub async fn watch(&mut self) -> Result<Heard<Answer>> {
        let question = self.question;
        self.visit.step(if self.question.wants_images { "waiting for the images" } else { "waiting for the answer" });
        let mut glance = self.visit.probe.glance(Duration::ZERO);
        loop {
            tokio::select! {
                biased;
                traffic = self.visit.tab.traffic().recv() => self.sender().take_traffic(question, traffic.ok_or(BrowserError::Closed)?).await?,
                seen = &mut glance => {
                    self.visit.probe.take(seen?)?;
                    self.react_to_page().await?;
                    let is_settling = self.visit.probe.steady_since.elapsed() < SETTLE;
                    glance = self.visit.probe.glance(if is_settling { SETTLE } else { LOOK_EVERY });
                }
            }
            while let Ok(traffic) = self.visit.tab.traffic().try_recv() {
                self.sender().take_traffic(question, traffic).await?;
            }
            self.sender().record_ids(question).await?;
            let reading = self.visit.wire.reading();
            if let Some(progress) = self.research_under_way(&reading) {
                return Ok(Heard::Researching(progress));
            }
            if let Some(answer) = self.conclude(reading).await? {
                if !self.visit.wire.has_recognised_send() && !self.visit.wire.is_recovering() {
                    self.sender().warn_of_unchecked_send(question);
                }
                return Ok(Heard::Answer(Box::new(answer)));
            }
            self.visit.supervisor.offer_glimpse(&|| self.glimpse());
        }
    }

    /// Where the wire says nothing, the page tells only that words have come.
    fn glimpse(&self) -> Option<Glimpse> {
        let has_text = self.visit.is_on_page && self.visit.probe.look.turn.as_ref().is_some_and(|turn| turn.has_text);
        self.visit.wire.decoder.glimpse().or_else(|| has_text.then(|| Glimpse::new(Activity::Writing, "")))
    }

    /// Its progress, once its chat has a name to find it by, or will get none.
    fn research_under_way(&self, reading: &Reading) -> Option<String> {
        let is_late = self.visit.wire.pressed_at().is_none_or(|pressed| pressed.elapsed() > LET_GO_AFTER);
        let is_named = matches!(&self.visit.sent, Sent::Yes(ids) if ids.chat.is_some());
        match reading {
            Reading::Researching(progress) if is_named || is_late => Some(progress.clone()),
            Reading::Running | Reading::Cut if self.question.wants_research() && is_named && is_late => {
                Some(research::STARTING.into())
            }
            _ => None,
        }
    }

    async fn react_to_page(&mut self) -> Result<()> {
        if self.visit.wire.is_recovering() {
            self.visit.is_on_page = self.stored != StoredRead::LacksPrompt && self.page_ends_in().await;
        }
        if self.visit.probe.look.dialog != self.dismissed {
            self.dismissed.clone_from(&self.visit.probe.look.dialog);
            self.visit.dismiss_dialog().await?;
        }
        Sender { visit: self.visit, chosen: self.chosen, entry: self.entry }
            .press_again_if_ignored(&mut self.presses)
            .await
    }

    /// Whether the last turn of a reopened chat is ours. Words tell only in a chat of one turn: prompts repeat.
    async fn page_ends_in(&self) -> bool {
        let (look, ids) = (&self.visit.probe.look, self.visit.wire.decoder.ids());
        let letters = |text: &str, most| text.chars().filter(|c| c.is_alphanumeric()).take(most).collect::<String>();
        let has_our_words = |shown: &String| letters(shown, usize::MAX).contains(&letters(&self.question.prompt, 40));
        if self.question.chat.is_none() && look.prompt.as_ref().is_none_or(has_our_words) {
            return true;
        }
        let html: String = self.visit.probe.call("turnHtml", json!({})).await.unwrap_or_default();
        [ids.prompt, ids.answer].iter().flatten().any(|id| html.contains(id))
    }

    async fn conclude(&mut self, reading: Reading) -> Result<Option<Answer>> {
        let page = self.page_shows();
        let is_cut = reading == Reading::Cut;
        if (page == Shows::Work && (self.visit.probe.look.stop || !is_cut))
            || (page == Shows::Turn && self.visit.wire.has_open_unknown_request())
        {
            self.worked_at = Instant::now();
        }
        // Images are slow to start, and a chat that was reopened may show nothing until its answer is done.
        let is_slow =
            self.question.wants_images || reading == Reading::Drawing || (self.visit.wire.is_recovering() && is_cut);
        let quiet = self.visit.limits.quiet * if is_slow { 4 } else { 1 };
        let evidence = Evidence {
            page: page.clone(),
            page_has_images: self.visit.probe.look.turn.as_ref().is_some_and(|turn| !turn.images.is_empty()),
            page_steady_for: self.visit.probe.steady_since.elapsed(),
            wants_images: self.question.wants_images,
            is_quiet: self.visit.probe.changed_at.max(self.visit.wire.active_at).max(self.worked_at).elapsed() > quiet,
            reading,
        };
        // A connection can die without closing, as it does when the machine sleeps.
        let wire_is_still = self.visit.wire.active_at.elapsed() > self.visit.limits.quiet * 3 / 2;
        let has_not_read = self.visit.wire.is_recovering() && self.stored_read_at.is_none();
        match verdict::weigh(evidence) {
            Verdict::Answer(answer) => return Ok(Some(answer)),
            // The stored text is exact, so a reopened chat is read that way first.
            _ if has_not_read => self.consult_stored().await,
            Verdict::Fail(failure) => return Err(self.stated(failure)),
            Verdict::ReadPage => {
                return match (PageReader { visit: self.visit }).read().await {
                    Err(failure) if failure.code != Code::BrowserLost => {
                        self.consult_stored().await;
                        self.last_word(failure)
                    }
                    answer => answer.map(Some),
                };
            }
            Verdict::GiveUp => {
                self.consult_stored().await;
                let failure;
                (failure, self.visit.fate) = self.why_nothing_came(page, self.stored);
                let banner = verdict::unknown_banner(&self.visit.site.profile, &self.visit.probe.look);
                return self.last_word(banner.into_iter().fold(failure, Failure::and));
            }
            Verdict::Wait if !wire_is_still && !self.visit.wire.is_recovering() => self.doubted_since = None,
            waiting @ (Verdict::Wait | Verdict::Doubt) => {
                // With nothing amiss but silence, a long turn must not read its chat over and over.
                let gap = if waiting == Verdict::Doubt || self.visit.wire.is_recovering() {
                    self.stored_gap
                } else {
                    quiet * 2
                };
                let doubted_for = self.doubted_since.get_or_insert_with(Instant::now).elapsed();
                if doubted_for > FIRST_STORED_READ && self.stored_read_at.is_none_or(|read| read.elapsed() > gap) {
                    self.consult_stored().await;
                }
            }
        }
        Ok(None)
    }

    fn page_shows(&self) -> Shows {
        let look = &self.visit.probe.look;
        if let Some(wanted) = look.wants_person(self.visit.site).filter(|_| !look.editor) {
            return Shows::Failure(wanted);
        }
        match verdict::shows(&self.visit.site.profile, look, self.visit.probe.saw_streaming) {
            // Work on any turn is a reason to wait, and nothing else of another turn counts.
            Shows::Work => Shows::Work,
            _ if !self.visit.is_on_page => Shows::Nothing,
            // A reopened page's error may be about the reopening.
            Shows::Failure(_) if self.visit.wire.is_recovering() && look.turn.is_none() => Shows::Nothing,
            shows => shows,
        }
    }

    /// Notes what a failure that the wire or the page has stated says of the prompt.
    fn stated(&mut self, failure: Failure) -> Failure {
        let is_at_door = failure.needs_person() || matches!(failure.code, Code::RateLimited | Code::AccountWarning);
        self.visit.fate = match (self.visit.wire.reading(), failure.code) {
            (_, Code::Unconfirmed | Code::SiteChanged) => Fate::Unseen,
            (Reading::Failed(_), _) if self.visit.wire.was_refused() && is_at_door => Fate::TurnedAway,
            _ if self.visit.probe.look.asks_user && failure.needs_person() => Fate::Unfinished,
            (Reading::Failed(_), Code::NeedsHuman) => Fate::Unfinished,
            (Reading::Failed(_), _) => Fate::Failed,
            _ if failure.needs_person() => Fate::Unseen,
            _ if self.visit.wire.is_recovering() || failure.code == Code::Incomplete => Fate::Unfinished,
            _ => Fate::Failed,
        };
        failure
    }

    /// What the wire says now that the stored chat has been read, or else `failure`.
    fn last_word(&mut self, failure: Failure) -> Result<Option<Answer>> {
        match self.visit.wire.reading() {
            Reading::Finished(answer) | Reading::Likely(answer) => Ok(Some(answer)),
            Reading::Failed(failure) => Err(self.stated(failure)),
            Reading::Researching(_) => Ok(None),
            _ => Err(failure),
        }
    }

    fn why_nothing_came(&self, page: Shows, stored: StoredRead) -> (Failure, Fate) {
        let said = if let Shows::Failure(shown) = &page { shown.message.as_str() } else { "" };
        let unconfirmed = |cause: &str| {
            Code::Unconfirmed.because(format!("The turn was interrupted, and {cause}. It was not sent again."))
        };
        let is_streaming = self.visit.probe.look.turn.as_ref().is_some_and(|turn| turn.streaming);
        match (self.visit.wire.reading(), stored) {
            (Reading::Silent, StoredRead::LacksPrompt) if self.visit.wire.is_recovering() => {
                (unconfirmed("its chat does not hold the prompt"), Fate::Absent)
            }
            (Reading::Silent, StoredRead::Unread(status))
                if self.visit.wire.is_recovering() && !self.has_turn_on_page() =>
            {
                let fate = if matches!(status, 404 | 410) { Fate::Absent } else { Fate::Unseen };
                (unconfirmed(&format!("its chat could not be read (HTTP {status})")), fate)
            }
            (Reading::Silent | Reading::Ended, _) if !is_streaming => {
                let is_known = self.visit.wire.has_recognised_send() || self.visit.wire.is_recovering();
                let wire =
                    if is_known { "The site's reply was not understood." } else { "No request matched `wire.send`." };
                let role = self
                    .visit
                    .probe
                    .look
                    .turn
                    .as_ref()
                    .map_or("turn", |turn| if turn.has_text { "finished" } else { "body" });
                (Code::SiteChanged.because(wire).and(missing(self.visit.site, role).message), Fate::Unseen)
            }
            (_, StoredRead::Unread(0)) if self.visit.wire.decoder.ids().chat.is_some() => (
                Code::NoNetwork.because("The answer was cut off, and the site no longer responds. Check the network."),
                Fate::Unseen,
            ),
            _ => {
                let cut = Code::Incomplete
                    .because(format!("The answer was cut off, and was finished nowhere. {said}").trim_end());
                (cut, if matches!(stored, StoredRead::Unread(429 | 500..)) { Fate::Unseen } else { Fate::Unfinished })
            }
        }
    }

    fn has_turn_on_page(&self) -> bool {
        self.visit.is_on_page && self.visit.probe.look.turn.is_some()
    }

    async fn consult_stored(&mut self) {
        let ids = self.visit.wire.decoder.ids();
        if let Some(chat) = ids.chat {
            let (status, document) = self.visit.account().read_stored(&chat).await;
            self.stored_gap = (self.stored_gap * if status == 429 { 4 } else { 2 }).min(LONGEST_STORED_GAP);
            self.stored = match (status, ids.prompt) {
                (200, Some(prompt)) if !document.is_null() && !document.to_string().contains(&prompt) => {
                    StoredRead::LacksPrompt
                }
                (200, _) if !document.is_null() => StoredRead::Read,
                _ => StoredRead::Unread(status),
            };
            self.visit.is_on_page &= !(self.visit.wire.is_recovering() && self.stored == StoredRead::LacksPrompt);
            if status == 200 {
                self.visit.wire.document(document);
            }
        }
        self.stored_read_at = Some(Instant::now());
    }

    fn sender(&mut self) -> Sender<'_, 'a> {
        Sender { visit: self.visit, chosen: self.chosen, entry: self.entry }
    }
}
