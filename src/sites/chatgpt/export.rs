//! What saved recordings look like. Exports and exporters leave out fields that the site's own stored chats have.

use super::{ChatGpt, messages};
use crate::sites::saved::SavedForms;
use crate::sites::{Decoder, items, text, time};
use jiff::Timestamp;
use serde_json::{Value, json};

pub struct ChatGptExports;

impl SavedForms for ChatGptExports {
    /// The body of a send has messages too, and an action.
    fn is_chat(&self, value: &Value) -> bool {
        let has_author = |entry: &Value| entry.get("message").unwrap_or(entry)["author"].is_object();
        value["mapping"].is_object() || (value["action"].is_null() && items(&value["messages"]).any(has_author))
    }

    fn is_event(&self, value: &Value) -> bool {
        let Some(fields) = value.as_object() else { return false };
        let is_delta = fields.keys().all(|key| matches!(&**key, "c" | "p" | "o" | "v")) && !fields.is_empty();
        let is_failure = fields.get("message") == Some(&Value::Null) && !value["error"].is_null();
        let kinds =
            ["resume_conversation_token", "input_message", "stream_handoff", "moderation", "message_stream_complete"];
        is_delta || is_failure || value["message"]["author"].is_object() || kinds.contains(&text(&value["type"]))
    }

    fn is_socket_frame(&self, value: &Value) -> bool {
        text(&value["payload"]["type"]).starts_with("conversation-") || value["reply"]["catchups"].is_array()
    }

    fn after_frames(&self, frames: &[Value]) -> Option<Box<dyn Decoder>> {
        Some(Box::new(ChatGpt::after_frames(frames)?))
    }

    fn changed_at(&self, chat: &Value) -> Option<Timestamp> {
        time(&chat["update_time"])
    }

    fn restore_export(&self, chat: &mut Value) -> bool {
        let Some(nodes) = chat["mapping"].as_object() else { return false };
        let made_at = |node: &Value| node["message"]["create_time"].as_f64().unwrap_or_default();
        let newest = || nodes.iter().max_by(|a, b| made_at(a.1).total_cmp(&made_at(b.1))).map(|(id, _)| id.as_str());
        let Some(leaf) = chat["current_node"].as_str().or_else(newest).map(str::to_owned) else { return false };
        chat["current_node"] = leaf.as_str().into();
        let mut lacked_its_end = false;
        for (id, node) in chat["mapping"].as_object_mut().into_iter().flatten() {
            let Some(message) = node.get_mut("message").filter(|message| messages::is_answer(message)) else {
                continue;
            };
            for (key, value) in [("status", json!("finished_successfully")), ("end_turn", json!(*id == leaf))] {
                if message.get(key).is_none() {
                    lacked_its_end |= *id == leaf;
                    message[key] = value;
                }
            }
        }
        lacked_its_end
    }
}
