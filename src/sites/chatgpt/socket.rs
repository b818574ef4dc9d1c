//! The account's socket. Most of what it says is about other chats, and none of that may enter our turn.

use super::messages;
use super::reading::Background;
use super::{ChatGpt, SOCKET};
use crate::sites::{Decoder, filled, items, text};
use serde_json::{Value, json};
use std::collections::HashSet;

/// A frame's envelopes. The reply to a subscription stands for those that it catches up on.
pub(super) fn envelopes(frame: &Value) -> impl Iterator<Item = &Value> {
    let outer = frame.as_array().map_or(std::slice::from_ref(frame), Vec::as_slice);
    let all = outer.iter().flat_map(|one| items(&one["reply"]["catchups"]).chain(items(&one["catchups"])).chain([one]));
    all.filter(|envelope| envelope["payload"].is_object())
}

impl ChatGpt {
    /// Reads saved frames, which do not say whose turn is wanted. It is the last one to have begun in them.
    pub fn after_frames(frames: &[Value]) -> Option<Self> {
        let streamed =
            frames.iter().flat_map(envelopes).filter(|one| one["payload"]["type"] == "conversation-turn-stream");
        let mut topics = HashSet::new();
        let begun = streamed.filter(|one| topics.insert(text(&one["topic_id"]))).last()?;
        let mut decoder = Self { topics: vec![text(&begun["topic_id"]).to_owned()], ..Self::default() };
        decoder.ids.chat = filled(&begun["payload"]["payload"]["conversation_id"]);
        frames.iter().flat_map(envelopes).for_each(|envelope| _ = decoder.take_envelope(envelope));
        decoder.close(SOCKET);
        Some(decoder)
    }

    /// False if the envelope is not our turn's, and so was left alone.
    pub(super) fn take_envelope(&mut self, envelope: &Value) -> bool {
        let payload = &envelope["payload"]["payload"];
        let named_chat = payload["conversation_id"].as_str();
        let is_our_chat = named_chat.zip(self.ids.chat.as_deref()).map(|(named, ours)| named == ours);
        let is_our_topic = self.topics.iter().any(|topic| envelope["topic_id"] == **topic);
        match (envelope["payload"]["type"].as_str(), is_our_chat) {
            (_, Some(false)) => false,
            // Once the site has named our topic, any other is another turn's.
            (Some("conversation-turn-stream"), _) => {
                let is_ours = is_our_topic || (is_our_chat.is_some() && self.topics.is_empty());
                if is_ours {
                    self.take_stream_item(payload);
                }
                is_ours
            }
            (Some("conversation-update"), Some(true)) => self.take_update(payload),
            _ => is_our_chat.is_some() || is_our_topic,
        }
    }

    fn take_stream_item(&mut self, item: &Value) {
        let is_new = filled(&item["stream_item_id"]).is_none_or(|id| self.seen_socket_items.insert(id));
        if item["type"] == "done" {
            self.close(SOCKET);
        } else if let Some(encoded) = item["encoded_item"].as_str().filter(|_| is_new) {
            self.chunk(SOCKET, format!("{encoded}\n\n").as_bytes());
        }
    }

    fn take_update(&mut self, update: &Value) -> bool {
        let content = if update["update_content"].is_null() { update } else { &update["update_content"] };
        let told = items(&content["messages"]).chain([&content["message"]]).filter(|message| message.is_object());
        let (ours, others): (Vec<_>, Vec<_>) = told.partition(|message| self.is_of_this_turn(message));
        if ours.is_empty() && !others.is_empty() {
            return false;
        }
        ours.into_iter().for_each(|message| self.documents.put(json!({ "message": message })));
        let is_done = [&update["update_type"], &update["type"]].contains(&&json!("async-task-completed"));
        if is_done && self.documents.messages().any(messages::starts_background_task) {
            self.background = Background::Completed;
        }
        true
    }

    /// An earlier turn's background task can report while ours is running.
    fn is_of_this_turn(&self, message: &Value) -> bool {
        let exchange = |message: &Value| filled(&message["metadata"]["turn_exchange_id"]);
        let ours: Vec<_> = self.documents.messages().filter_map(exchange).collect();
        let has_begun = self.handed_off || !self.documents.all.is_empty();
        has_begun && exchange(message).is_none_or(|its| ours.is_empty() || ours.contains(&its))
    }
}
