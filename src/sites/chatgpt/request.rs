//! The body of a send.

use super::messages;
use crate::sites::{Outgoing, Request, TurnIds, filled, items, json_body};
use serde_json::{Value, json};

pub fn read(body: &[u8]) -> Request {
    let body = json_body(body);
    let from_user = |message: &&Value| message["author"]["role"].as_str().is_none_or(|role| role == "user");
    let message = items(&body["messages"]).rfind(from_user).unwrap_or(&Value::Null);
    let parts = message["content"]["parts"].as_array();
    Request::Send(Outgoing {
        ids: TurnIds { chat: filled(&body["conversation_id"]), prompt: filled(&message["id"]), answer: None },
        text: parts.filter(|parts| parts.iter().any(Value::is_string)).map(|_| messages::text_parts(message)),
        temporary: parts.map(|_| body["history_and_training_disabled"] == true),
        attachments: parts.map(|parts| {
            items(&message["metadata"]["attachments"]).len().max(parts.iter().filter(|part| part.is_object()).count())
        }),
        searches: body["system_hints"].as_array().map(|hints| hints.contains(&json!("search"))),
    })
}
