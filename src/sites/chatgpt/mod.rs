//! ChatGPT's wire: the send's own stream, its resumptions, the account socket and the stored conversation.

mod account;
mod canvas;
mod content;
mod delta;
mod errors;
mod export;
mod glimpse;
mod markers;
mod messages;
mod reading;
mod request;
mod research;
mod socket;
mod tagged;
#[cfg(test)]
mod tests;
mod widgets;

use super::definition::SiteDefinition;
use super::*;
use crate::base::failure::{Code, Failure};
use delta::DeltaDocuments;
use messages::TurnMessages;
use reading::Background;
use serde_json::{Value, json};
use std::collections::{HashMap, HashSet};
use std::hash::BuildHasher;

const SOCKET: &str = "socket";

pub(super) static DEFINITION: SiteDefinition = SiteDefinition {
    name: "chatgpt",
    title: "ChatGPT",
    address: "https://chatgpt.com",
    highest_effort_names: &["chatgpt pro", "gpt pro", "pro"],
    profile: &[include_str!("profile.json5"), include_str!("answer.json5")],
    decoder: || Box::<ChatGpt>::default(),
    account: &account::ChatGptAccount,
    saved_forms: &export::ChatGptExports,
};

#[derive(Default)]
pub struct ChatGpt {
    ids: TurnIds,
    is_last: bool,
    streams: HashMap<String, sse::Events>,
    /// The stream whose deltas count. The page may be fed by two at once.
    source: Option<String>,
    /// Whether a new source has yet to show that it does not repeat the old one.
    source_is_new: bool,
    /// Streams that were passed over or replaced, and so are out of step with the documents.
    sidelined: HashSet<String>,
    seen_deltas: HashSet<u64>,
    topics: Vec<String>,
    seen_socket_items: HashSet<String>,
    documents: DeltaDocuments,
    understood: bool,
    handed_off: bool,
    complete: bool,
    background: Background,
    failure: Option<Failure>,
    stored: Option<Reading>,
    /// The site says that it has stopped working on this chat.
    gave_up: bool,
    allowances: Vec<Allowance>,
}

impl Decoder for ChatGpt {
    fn request(&self, _path: &str, body: &[u8]) -> Request {
        request::read(body)
    }

    fn expect(&mut self, ids: &TurnIds, is_last: bool) {
        self.ids.learn(ids);
        self.is_last = is_last;
    }

    fn chunk(&mut self, stream: &str, bytes: &[u8]) {
        for event in self.streams.entry(stream.to_owned()).or_default().feed(bytes) {
            self.event(stream, &event);
        }
    }

    fn close(&mut self, stream: &str) {
        if let Some(event) = self.streams.remove(stream).and_then(sse::Events::finish) {
            self.event(stream, &event);
        }
    }

    fn socket_frame(&mut self, frame: &str) -> Option<String> {
        let frame: Value = serde_json::from_str(frame).ok()?;
        let ours: Vec<_> = socket::envelopes(&frame).filter(|envelope| self.take_envelope(envelope)).collect();
        (!ours.is_empty()).then(|| json!(ours).to_string())
    }

    fn document(&mut self, document: &Value) -> bool {
        if document["detail"]["operationId"].is_string() {
            self.failure = Some(errors::guest());
        }
        match document["status"].as_str() {
            Some("IS_STREAMING") => return true,
            Some("FAILURE") => self.gave_up = true,
            _ => {}
        }
        let still_streaming = document["async_status"] == 3;
        if let Some([earlier, turn]) = messages::stored_turn(document, self.ids.prompt.as_deref(), self.is_last) {
            let chat = self.ids.chat.as_deref().unwrap_or_default();
            self.allowances.extend(research::allowance(&turn).filter(|left| !self.allowances.contains(left)));
            self.stored = Some(
                match reading::read(&TurnMessages { messages: &turn, earlier: &earlier, chat }, Background::Unknown) {
                    // A turn is stored bit by bit, and the page's text cannot stand in for what is missing.
                    Reading::Ended if !messages::is_closed(&turn) => Reading::Cut,
                    Reading::Finished(_) if still_streaming && !messages::is_closed(&turn) => Reading::Drawing,
                    Reading::Likely(_) if still_streaming => Reading::Drawing,
                    Reading::Likely(answer) => Reading::Likely(Answer { witness: Witness::Stored, ..answer }),
                    Reading::Finished(answer) => Reading::Finished(Answer { witness: Witness::Stored, ..answer }),
                    other => other,
                },
            );
        }
        still_streaming
    }

    fn rejection(&self, status: u16, body: &Value) -> Failure {
        errors::classify(Some(status), body)
    }

    fn reading(&self) -> Reading {
        let live = self.live_reading();
        match &self.stored {
            _ if live.is_definite() => live,
            Some(stored @ (Reading::Finished(_) | Reading::Failed(_) | Reading::Researching(_))) => stored.clone(),
            Some(stored @ (Reading::Likely(_) | Reading::Drawing | Reading::Ended))
                if !matches!(live, Reading::Likely(_)) =>
            {
                stored.clone()
            }
            _ if self.gave_up => Reading::Failed(Code::Incomplete.because("The site gave up before the answer's end.")),
            Some(_) if live == Reading::Silent => Reading::Cut,
            _ => live,
        }
    }

    fn fragment(&self) -> String {
        self.documents.messages().filter(|message| messages::may_answer(message)).map(messages::text_parts).collect()
    }

    fn glimpse(&self) -> Option<Glimpse> {
        glimpse::of(&Vec::from_iter(self.documents.messages()))
    }

    fn ids(&self) -> TurnIds {
        self.ids.clone()
    }

    fn reply_ids(&self) -> Vec<String> {
        let replies = self.documents.messages().filter(|message| !messages::is_prompt(message));
        replies.filter_map(|message| filled(&message["id"])).collect()
    }

    fn allowances(&self) -> Vec<Allowance> {
        let mut all = self.allowances.clone();
        // A receipt counts the run that it is for, which the turn's list of limits may not.
        if let Some(left) = research::allowance(&Vec::from_iter(self.documents.messages())) {
            all.retain(|known| known.name != left.name);
            all.push(left);
        }
        all
    }
}

impl ChatGpt {
    fn live_reading(&self) -> Reading {
        if let Some(failure) = &self.failure {
            return Reading::Failed(failure.clone());
        }
        let is_open = !self.streams.is_empty();
        let has_content = self.documents.messages().any(|message| !messages::is_preliminary(message));
        if self.complete && (has_content || !self.handed_off) {
            let mut damaged = self.documents.all.iter().filter(|document| document.damaged);
            let is_damaged = damaged.any(|document| messages::may_answer(&document.value["message"]));
            let turn: Vec<_> = self.documents.messages().collect();
            let chat = self.ids.chat.as_deref().unwrap_or_default();
            return match reading::read(&TurnMessages { messages: &turn, earlier: &[], chat }, self.background) {
                failed @ Reading::Failed(_) => failed,
                _ if is_damaged => Reading::Ended,
                Reading::Cut if self.handed_off && is_open => Reading::Running,
                reading => reading,
            };
        }
        match (self.understood, is_open) {
            (false, _) => Reading::Silent,
            (true, true) => Reading::Running,
            // Nothing has come by the new way, which we may not be able to see.
            (true, false) if self.handed_off && !has_content => Reading::Silent,
            (true, false) => Reading::Cut,
        }
    }

    fn event(&mut self, stream: &str, data: &[u8]) {
        if data == sse::DONE.as_bytes() {
            // After a hand-off it closes only this response.
            self.complete |= self.understood && !self.handed_off && self.source.as_deref() == Some(stream);
            return;
        }
        let Ok(event) = serde_json::from_slice::<Value>(data) else { return self.documents.distrust() };
        self.note(&event);
        match event["type"].as_str() {
            Some(kind) => self.typed_event(stream, kind, &event),
            None if event.get("v").is_some() || event.get("o").is_some() => self.delta(stream, data, event),
            None if event["message"].is_object() => {
                (self.understood, self.source) = (true, Some(stream.to_owned()));
                self.documents.put(event);
            }
            None => {}
        }
    }

    /// Takes the ids and the error that any event or document may carry.
    fn note(&mut self, event: &Value) {
        self.ids.learn(&messages::ids_in(event));
        self.failure = self.failure.take().or_else(|| errors::within(event));
    }

    fn typed_event(&mut self, stream: &str, kind: &str, event: &Value) {
        match kind {
            "resume_conversation_token" | "input_message" => self.understood = true,
            "message_stream_complete" if self.source.as_deref().is_none_or(|source| source == stream) => {
                (self.understood, self.complete) = (true, true);
            }
            "stream_handoff" => {
                (self.understood, self.handed_off, self.source) = (true, true, None);
                self.topics.extend(items(&event["options"]).filter_map(|option| filled(&option["topic_id"])));
            }
            "moderation" if event["moderation_response"]["blocked"] == true => self.failure = Some(errors::blocked()),
            "conversation_detail_metadata" => {
                let allowance = |limit: &Value| Allowance {
                    name: filled(&limit["feature_name"]).unwrap_or_default(),
                    remaining: limit["remaining"].as_u64(),
                    resets_at: time(&limit["reset_after"]),
                    used_percent: None,
                };
                self.allowances = items(&event["limits_progress"]).map(allowance).collect();
            }
            _ => {}
        }
    }

    fn delta(&mut self, stream: &str, data: &[u8], delta: Value) {
        if self.source.as_deref() != Some(stream) && !self.take_over(stream) {
            return;
        }
        let is_repeat = !self.seen_deltas.insert(self.seen_deltas.hasher().hash_one(data));
        if std::mem::take(&mut self.source_is_new) && is_repeat {
            // A replay from the start adds each document afresh, which clears this.
            self.documents.distrust();
        }
        self.understood = true;
        if let Some(document) = self.documents.apply(delta) {
            self.ids.learn(&messages::ids_in(&document.value));
            self.failure = self.failure.take().or_else(|| errors::within(&document.value));
        }
    }

    /// A resumed stream takes over from one that hangs; any other only from one that has closed.
    fn take_over(&mut self, stream: &str) -> bool {
        let is_sidelined = self.sidelined.contains(stream);
        let keeps_its_place =
            |source: &str| self.streams.contains_key(source) && (is_sidelined || stream == SOCKET || source == SOCKET);
        if self.source.as_deref().is_some_and(keeps_its_place) || (is_sidelined && self.complete) {
            self.sidelined.insert(stream.to_owned());
            return false;
        }
        if self.sidelined.remove(stream) {
            self.documents.distrust();
        }
        self.sidelined.extend(self.source.replace(stream.to_owned()));
        (self.source_is_new, self.complete) = (true, false);
        true
    }
}
