//! The body of a send, on either transport.

use super::proto::{Opaque, messages};
use crate::sites::{Outgoing, Request, TurnIds, filled, inflated, items, json_body};
use prost::Message;
use serde_json::Value;

messages! {
    Action {
        1 => header: Option<Header> as (message, optional),
        2 => send: Option<Send> as (message, optional),
    }
    Header {
        2 => chat: String as (string),
    }
    Send {
        1 => prompt_id: String as (string),
        2 => answer_id: String as (string),
        3 => text: String as (string),
        10 => is_temporary: bool as (bool),
        15 => inline_attachments: Vec<Opaque> as (message, repeated),
    }
}

pub fn read(path: &str, body: &[u8]) -> Request {
    if !path.contains("PerformAction") {
        return Request::Send(classic(path, &json_body(body)));
    }
    match inflated(body).and_then(|plain| Action::decode(&*plain).ok()) {
        Some(action) => action.outgoing().map_or(Request::Other, Request::Send),
        None => Request::Send(Outgoing::default()),
    }
}

fn classic(path: &str, body: &Value) -> Outgoing {
    let planned = &body["turn_message_uuids"];
    let text = body["prompt"].as_str().map(str::to_owned);
    Outgoing {
        ids: TurnIds {
            chat: path.rsplit('/').nth(1).map(str::to_owned),
            prompt: filled(&planned["human_message_uuid"]),
            answer: filled(&planned["assistant_message_uuid"]),
        },
        temporary: body["create_conversation_params"]["is_temporary"].as_bool().or(body["is_temporary"].as_bool()),
        attachments: text.as_ref().map(|_| items(&body["attachments"]).len() + items(&body["files"]).len()),
        searches: None,
        text,
    }
}

impl Action {
    /// Most actions are not sends.
    fn outgoing(self) -> Option<Outgoing> {
        let send = self.send?;
        let filled = |text: String| Some(text).filter(|text| !text.is_empty());
        let text = filled(send.text);
        Some(Outgoing {
            ids: TurnIds {
                chat: self.header.and_then(|header| filled(header.chat)),
                prompt: filled(send.prompt_id),
                answer: filled(send.answer_id),
            },
            temporary: text.as_ref().map(|_| send.is_temporary),
            // Uploaded files travel in a field that we do not read.
            attachments: Some(send.inline_attachments.len()).filter(|count| *count > 0),
            searches: None,
            text,
        })
    }
}
