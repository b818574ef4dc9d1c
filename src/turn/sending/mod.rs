//! Pressing Send, and what becomes of that: the request that it makes, the ids that it yields, and a press that did nothing.

mod choosing;
mod composer;
mod entry;
mod fidelity;
mod inspection;
mod upload_traffic;
mod uploads;

pub use choosing::MenuWork;
pub use composer::Composer;
pub use entry::PromptEntry;

use super::TIME_TO_REACT;
use super::menus::Chosen;
use super::probe::missing;
use super::terms::{Question, Sent};
use super::visit::Visit;
use super::wire::Trace;
use crate::base::failure::Result;
use crate::browser::{BrowserError, Intercepted, Traffic};
use crate::sites::{Request, TurnIds};
use inspection::Inspection;
use serde::Deserialize;
use serde_json::json;
use std::time::Duration;
use tokio::time::{Instant, timeout_at};

const MOST_PRESSES: usize = 3;
const TIME_TO_STOP: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
struct Press {
    found: bool,
    point: Option<[f64; 2]>,
}

pub struct Sender<'v, 'a> {
    pub visit: &'v mut Visit<'a>,
    pub chosen: &'v mut Chosen,
    pub entry: &'v mut PromptEntry,
}

impl<'a> Sender<'_, 'a> {
    /// Returns once Send has been pressed.
    pub async fn send(&mut self, question: &Question) -> Result<()> {
        loop {
            timeout_at(self.visit.deadline, self.composer().compose(question))
                .await
                .map_err(|_| self.visit.overdue())??;
            self.visit.step("waiting for its turn to send");
            self.visit.probe.mark_earlier_turns().await?;
            let waiting_since = Instant::now();
            // An intercepted request goes out by itself if we die, so this is the last safe moment to say so.
            self.visit.supervisor.clear_to_press().await?;
            (self.visit.sent, self.visit.deadline) = (Sent::Maybe, self.visit.deadline + waiting_since.elapsed());

            self.visit.step("sending");
            self.visit.drain_traffic();
            self.visit.wire.follow_new(question.chat.clone());
            self.visit.tab.page().intercept_requests(true);
            if self.visit.tab.page().is_open() && self.press_send(false).await? {
                return Ok(());
            }
            self.visit.record(Sent::No).await?;
        }
    }

    /// False if it certainly was not pressed.
    async fn press_send(&mut self, by_mouse: bool) -> Result<bool> {
        self.visit.wire.note_press();
        match self.visit.probe.call::<Press>("pressSend", json!({ "byMouse": by_mouse })).await {
            Ok(Press { point: Some(point), .. }) => Ok(self.visit.tab.page().click(point).await.map(|()| true)?),
            Ok(press) => Ok(press.found),
            // The press itself may have made the page navigate.
            Err(BrowserError::Refused { .. }) => Ok(true),
            Err(error) => Err(error.into()),
        }
    }

    pub async fn take_traffic(&mut self, question: &Question, traffic: Traffic) -> Result<()> {
        let Traffic::Intercepted(request) = traffic else {
            self.visit.wire.take(traffic);
            return Ok(());
        };
        match self.judge(question, &request).await {
            Ok(true) => Ok(request.release().await.or_else(ignore_refusal)?),
            Ok(false) => Ok(request.block().await.or_else(ignore_refusal)?),
            Err(failure) => {
                request.block().await?;
                if !self.visit.wire.has_recognised_send() {
                    self.visit.record(Sent::No).await?;
                }
                Err(failure)
            }
        }
    }

    /// Whether an intercepted request may go. An error drops it and ends the turn.
    async fn judge(&mut self, question: &Question, request: &Intercepted) -> Result<bool> {
        let wire = &self.visit.site.profile.wire;
        if wire.guest_send.has(&request.path) {
            return Err(self.visit.site.signed_out());
        }
        let Some(Request::Send(send)) =
            wire.send.has(&request.path).then(|| self.visit.wire.decoder.request(&request.path, &request.body))
        else {
            self.visit.wire.note_other_action(&request.id);
            return Ok(true);
        };
        if self.visit.wire.trace() == Trace::Read && send.text.is_some() {
            // The page's own retry of the same message is harmless. A second message is a second prompt.
            let is_retry = send.ids.prompt.is_some() && send.ids.prompt == self.visit.wire.decoder.ids().prompt;
            if !is_retry {
                self.visit.wire.note_other_action(&request.id);
            }
            return Ok(is_retry);
        }
        self.inspection().check_send(question, &send)?;
        self.visit.wire.note_send(&send);
        self.visit.record(Sent::Yes(self.visit.wire.decoder.ids())).await.map(|()| true)
    }

    /// Records the chat's id as soon as the wire or the address gives it, since recovery needs it.
    pub async fn record_ids(&mut self, question: &Question) -> Result<()> {
        let shown = self.visit.site.chat_at(&self.visit.probe.look.url);
        if !(self.visit.wire.has_recognised_send()
            || self.visit.probe.look.prompt.is_some()
            || (shown.is_some() && question.chat.is_none()))
        {
            return Ok(());
        }
        if shown.is_some() && self.visit.wire.decoder.ids().chat.is_none() {
            self.visit.wire.learn(&TurnIds { chat: shown, ..Default::default() });
        }
        self.visit.record(Sent::Yes(self.visit.wire.decoder.ids())).await
    }

    /// Presses Stop on the answer that is being written. False if that may go on.
    pub async fn stop(&mut self) -> bool {
        if self.visit.sent == Sent::No || !self.visit.is_on_page {
            return self.visit.sent == Sent::No;
        }
        self.visit.tab.page().intercept_requests(false);
        self.visit.drain_traffic();
        let pressed = self.visit.probe.call("pressStop", json!({})).await.unwrap_or(false);
        // Leaving the page would abort its request to stop.
        let traffic = self.visit.tab.traffic();
        let answered = async {
            let mut asked = None;
            while let Some(traffic) = traffic.recv().await {
                match traffic {
                    Traffic::Request { id, writes: true, .. } => _ = asked.get_or_insert(id),
                    Traffic::Response { id, .. } if asked.as_ref() == Some(&id) => break,
                    _ => {}
                }
            }
        };
        let _ = timeout_at(Instant::now() + TIME_TO_STOP, answered).await;
        pressed
    }

    pub fn warn_of_unchecked_send(&mut self, question: &Question) {
        if self.entry.is_respaced {
            self.visit.warn("The editor changed blank lines or the ends of lines in the prompt.");
        }
        if question.project.is_some() {
            self.visit.warn("The send was not recognised, so it is not confirmed that the chat is in the project.");
        }
        if question.temporary {
            self.visit.warn("The send was not recognised, so it is not confirmed that the chat is temporary.");
        }
    }

    /// Only when the last press certainly sent nothing.
    pub async fn press_again_if_ignored(&mut self, presses: &mut usize) -> Result<()> {
        let look = &self.visit.probe.look;
        let had_time = self.visit.wire.pressed_at().is_some_and(|pressed| pressed.elapsed() > TIME_TO_REACT);
        let is_untouched = look.has_draft && look.can_send && !look.stop && look.turn.is_none();
        if self.visit.sent == Sent::Maybe && had_time && is_untouched && self.visit.wire.trace() == Trace::None {
            *presses += 1;
            if let Some(failure) =
                self.visit.blocking_notice().or((*presses > MOST_PRESSES).then(|| missing(self.visit.site, "send")))
            {
                self.visit.record(Sent::No).await?;
                return Err(failure.and("Pressing Send had no effect."));
            }
            self.press_send(true).await?;
        }
        Ok(())
    }

    fn composer(&mut self) -> Composer<'_, 'a> {
        Composer { visit: self.visit, chosen: self.chosen, entry: self.entry }
    }

    fn inspection(&mut self) -> Inspection<'_, 'a> {
        Inspection { visit: self.visit, chosen: self.chosen, entry: self.entry }
    }
}

/// The page may have withdrawn a request while it was intercepted.
fn ignore_refusal(error: BrowserError) -> Result<(), BrowserError> {
    if matches!(error, BrowserError::Refused { .. }) { Ok(()) } else { Err(error) }
}
