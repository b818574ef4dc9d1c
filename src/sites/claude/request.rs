//! The body of a send, on either transport.

use super::proto::{Opaque, messages};
use crate::sites::models::Effort;
use crate::sites::{Outgoing, Place, Request, TurnIds, filled, inflated, items, json_body};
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
        7 => model: Option<ModelId> as (message, optional),
        8 => update: Option<SettingsUpdate> as (message, optional),
        9 => project: String as (string),
        10 => is_temporary: bool as (bool),
        15 => inline_attachments: Vec<Opaque> as (message, repeated),
    }
    ModelId {
        2 => name: String as (string),
    }
    SettingsUpdate {
        1 => settings: Option<Settings> as (message, optional),
    }
    Settings {
        1 => searches: Option<bool> as (bool, optional),
        10 => research_mode: Option<i32> as (int32, optional),
        17 => effort: String as (string),
    }
}

const RESEARCH_ON: i32 = 2;

pub fn read(path: &str, body: &[u8]) -> Request {
    if !path.contains("PerformAction") {
        return Request::Send(classic(path, &json_body(body)).into());
    }
    match inflated(body).and_then(|plain| Action::decode(&*plain).ok()) {
        Some(action) => action.outgoing().map(Box::new).map_or(Request::Other, Request::Send),
        None => Request::Send(Box::default()),
    }
}

fn classic(path: &str, body: &Value) -> Outgoing {
    let planned = &body["turn_message_uuids"];
    let text = body["prompt"].as_str().map(str::to_owned);
    let new_chat = &body["create_conversation_params"];
    let is_search = |tool: &Value| {
        tool["name"] == "web_search" || tool["type"].as_str().is_some_and(|kind| kind.starts_with("web_search"))
    };
    let has_search = |tools: &Vec<Value>| tools.iter().any(is_search) || new_chat["enabled_web_search"] == true;
    Outgoing {
        ids: TurnIds {
            chat: path.rsplit('/').nth(1).map(str::to_owned),
            prompt: filled(&planned["human_message_uuid"]),
            answer: filled(&planned["assistant_message_uuid"]),
        },
        temporary: new_chat["is_temporary"].as_bool().or(body["is_temporary"].as_bool()),
        place: Place::of(
            filled(&new_chat["project_uuid"]).or_else(|| filled(&body["project_uuid"])),
            new_chat.is_object(),
        ),
        researches: new_chat.get("compass_mode").map(|mode| filled(mode).is_some()),
        attachments: text.as_ref().map(|_| items(&body["attachments"]).len() + items(&body["files"]).len()),
        searches: body["tools"].as_array().map(has_search),
        model: filled(&body["model"]).or_else(|| filled(&new_chat["model"])),
        efforts: body["effort"].as_str().and_then(efforts),
        text,
        ..Outgoing::default()
    }
}

fn efforts(token: &str) -> Option<Vec<Effort>> {
    Effort::LEVELS.into_iter().find(|level| level.to_string() == token).map(|level| vec![level])
}

impl Action {
    /// Most actions are not sends.
    fn outgoing(self) -> Option<Outgoing> {
        let send = self.send?;
        let filled = |text: String| Some(text).filter(|text| !text.is_empty());
        let text = filled(send.text);
        // Only a chat's first send names these.
        let settings = send.update.and_then(|update| update.settings).unwrap_or_default();
        Some(Outgoing {
            ids: TurnIds {
                chat: self.header.and_then(|header| filled(header.chat)),
                prompt: filled(send.prompt_id),
                answer: filled(send.answer_id),
            },
            temporary: text.as_ref().map(|_| send.is_temporary),
            place: Place::of(filled(send.project), text.is_some()),
            // Uploaded files travel in a field that we do not read.
            attachments: Some(send.inline_attachments.len()).filter(|count| *count > 0),
            searches: settings.searches,
            researches: settings.research_mode.map(|mode| mode == RESEARCH_ON),
            model: send.model.and_then(|model| filled(model.name)),
            efforts: efforts(&settings.effort),
            text,
            ..Outgoing::default()
        })
    }
}
