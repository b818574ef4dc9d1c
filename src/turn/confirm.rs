//! What becomes of a press of Send: the request that it holds, the ids that it yields, and a press that did nothing.

use super::eyes::missing;
use super::open::signed_out;
use super::{Question, Sent, TIME_TO_REACT, Turn};
use crate::base::failure::Result;
use crate::browser::{BrowserError, Held, Traffic};
use crate::sites::{Request, TurnIds};
use serde::Deserialize;
use serde_json::json;
use tokio::time::{Instant, timeout_at};

const MOST_PRESSES: usize = 3;

#[derive(Deserialize)]
struct Press {
    found: bool,
    point: Option<[f64; 2]>,
}

impl Turn<'_> {
    /// Returns once Send has been pressed.
    pub(super) async fn send(&mut self, question: &Question) -> Result<()> {
        loop {
            timeout_at(self.deadline, self.compose(question)).await.map_err(|_| self.overdue())??;
            self.step("waiting for its turn to send");
            self.eyes.mark_earlier_turns().await?;
            let waiting_since = Instant::now();
            // A held request goes out by itself if we die, so this is the last safe moment to say so.
            self.supervisor.clear_to_press().await?;
            (self.sent, self.deadline) = (Sent::Maybe, self.deadline + waiting_since.elapsed());

            self.step("sending");
            self.drain_traffic();
            self.wire.expect(&TurnIds { chat: question.chat.clone(), ..TurnIds::default() }, question.chat.is_none());
            self.tab.page().hold_requests(true);
            if self.tab.page().is_open() && self.press_send(false).await? {
                return Ok(());
            }
            self.record(Sent::No).await?;
        }
    }

    /// False if it certainly was not pressed.
    pub(super) async fn press_send(&mut self, by_mouse: bool) -> Result<bool> {
        self.wire.note_press();
        match self.eyes.call::<Press>("pressSend", json!({ "byMouse": by_mouse })).await {
            Ok(Press { point: Some(point), .. }) => Ok(self.tab.page().click(point).await.map(|()| true)?),
            Ok(press) => Ok(press.found),
            // The press itself may have made the page navigate.
            Err(crate::browser::BrowserError::Refused { .. }) => Ok(true),
            Err(error) => Err(error.into()),
        }
    }

    /// Catches up with the traffic while no send is expected. One that is still held from earlier is dropped.
    pub(super) fn drain_traffic(&mut self) {
        while let Ok(traffic) = self.tab.traffic().try_recv() {
            match traffic {
                Traffic::Held(late) => drop(tokio::spawn(late.block())),
                other => self.wire.take(other),
            }
        }
    }

    pub(super) async fn take_traffic(&mut self, question: &Question, traffic: Traffic) -> Result<()> {
        let Traffic::Held(request) = traffic else {
            self.wire.take(traffic);
            return Ok(());
        };
        match self.judge_held(question, &request).await {
            Ok(true) => Ok(request.release().await.or_else(ignore_refusal)?),
            Ok(false) => Ok(request.block().await.or_else(ignore_refusal)?),
            Err(failure) => {
                request.block().await?;
                if !self.wire.recognised_send {
                    self.record(Sent::No).await?;
                }
                Err(failure)
            }
        }
    }

    /// Whether a held request may go. An error drops it and ends the turn.
    async fn judge_held(&mut self, question: &Question, request: &Held) -> Result<bool> {
        let wire = &self.site.profile.wire;
        if wire.guest_send.has(&request.path) {
            return Err(signed_out(self.site));
        }
        let Some(Request::Send(send)) =
            wire.send.has(&request.path).then(|| self.wire.decoder.request(&request.path, &request.body))
        else {
            self.wire.note_other_action(&request.id);
            return Ok(true);
        };
        if self.wire.read_send && send.text.is_some() {
            // The page's own retry of the same message is harmless. A second message is a second prompt.
            let is_retry = send.ids.prompt.is_some() && send.ids.prompt == self.wire.decoder.ids().prompt;
            if !is_retry {
                self.wire.note_other_action(&request.id);
            }
            return Ok(is_retry);
        }
        self.check_held(question, &send)?;
        (self.wire.recognised_send, self.wire.read_send) = (true, send.text.is_some());
        self.wire.expect(&send.ids, question.chat.is_none());
        self.record(Sent::Yes(self.wire.decoder.ids())).await.map(|()| true)
    }

    /// Records the chat's id as soon as the wire or the address gives it, since recovery needs it.
    pub(super) async fn record_ids(&mut self, question: &Question) -> Result<()> {
        let shown = self.site.chat_at(&self.eyes.look.url);
        if !(self.wire.recognised_send
            || self.eyes.look.prompt.is_some()
            || (shown.is_some() && question.chat.is_none()))
        {
            return Ok(());
        }
        if shown.is_some() && self.wire.decoder.ids().chat.is_none() {
            self.wire.expect(&TurnIds { chat: shown, ..Default::default() }, question.chat.is_none());
        }
        self.record(Sent::Yes(self.wire.decoder.ids())).await
    }

    /// Only when the last press certainly sent nothing.
    pub(super) async fn press_again_if_ignored(&mut self, presses: &mut usize) -> Result<()> {
        let look = &self.eyes.look;
        let had_time = self.wire.pressed_at.is_some_and(|pressed| pressed.elapsed() > TIME_TO_REACT);
        let is_untouched = look.has_draft && look.can_send && !look.stop && look.turn.is_none();
        if self.sent == Sent::Maybe && had_time && is_untouched && !self.wire.may_have_sent {
            *presses += 1;
            if let Some(failure) =
                self.blocking_notice().or((*presses > MOST_PRESSES).then(|| missing(self.site, "send")))
            {
                self.record(Sent::No).await?;
                return Err(failure.and("Pressing Send had no effect."));
            }
            self.press_send(true).await?;
        }
        Ok(())
    }
}

/// The page may have withdrawn a request while it was held.
fn ignore_refusal(error: BrowserError) -> Result<(), BrowserError> {
    if matches!(error, BrowserError::Refused { .. }) { Ok(()) } else { Err(error) }
}
