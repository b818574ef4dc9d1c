//! A chat as the server keeps it.

use axum::{
    Json,
    extract::{Path, Query, State},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{encoder::Encoder, failure, research};
use crate::{
    reply::Ending,
    setup::Front,
    world::{Shared, World},
};

const ROOT: &str = "client-created-root";
const STREAMING: u8 = 3;

/// The second answer of an A/B choice, which hangs beside the current branch.
fn is_alternative(message: &Value) -> bool {
    !message["metadata"]["paragen_variant_choice"].is_null()
}

fn read(world: &World, id: &str, headers: &HeaderMap, lay_out: impl FnOnce(&mut Value, Vec<Value>)) -> Response {
    let chat = match world.read_stored(id, headers) {
        Ok(chat) => chat,
        Err(StatusCode::NOT_FOUND) => {
            return failure(StatusCode::NOT_FOUND, json!({ "code": "conversation_not_found" }));
        }
        Err(status) => return failure(status, json!("Too many requests")),
    };
    let is_running = chat.iter().any(|turn| turn.ending().is_none());
    // On classic nothing here says that a run goes on.
    let is_researching = world.front == Front::Shell && chat.iter().any(|turn| research::is_running(turn));
    let async_status = is_running.then_some(STREAMING).or(is_researching.then_some(research::RUNNING));
    let messages: Vec<Value> = chat.iter().flat_map(Encoder::stored).collect();
    let mut body = json!({
        "title": world.title(id), "conversation_id": id, "async_status": async_status, "gizmo_id": world.project_id(id),
        "update_time": chat.last().map(|turn| turn.sent.at_ms as f64 / 1000.0),
        "current_node": messages.iter().rfind(|message| !is_alternative(message)).map(|message| &message["id"]),
    });
    lay_out(&mut body, messages);
    Json(body).into_response()
}

pub async fn mapping(State(world): Shared, Path(id): Path<String>, headers: HeaderMap) -> Response {
    read(&world, &id, &headers, |body, messages| {
        let mapping = &mut body["mapping"];
        mapping[ROOT] = json!({ "id": ROOT, "message": null, "parent": null, "children": [] });
        let (mut before_tip, mut tip) = (ROOT.to_owned(), ROOT.to_owned());
        for message in messages {
            let id = message["id"].as_str().unwrap_or_default().to_owned();
            if !is_alternative(&message) {
                before_tip = std::mem::replace(&mut tip, id.clone());
            }
            if let Some(children) = mapping[&before_tip]["children"].as_array_mut() {
                children.push(json!(id));
            }
            mapping[&id] = json!({ "id": id, "message": message, "parent": before_tip, "children": [] });
        }
    })
}

#[derive(Deserialize)]
pub struct Window {
    num_turns: Option<usize>,
    before: Option<String>,
}

/// The last turns, or those before a page's `start_cursor`.
pub async fn messages(
    State(world): Shared,
    Path(id): Path<String>,
    Query(window): Query<Window>,
    headers: HeaderMap,
) -> Response {
    read(&world, &id, &headers, |body, messages| {
        let before = window.before.and_then(|cursor| messages.iter().position(|message| message["id"] == cursor));
        let end = before.unwrap_or(messages.len());
        let prompts = (0..end).rev().filter(|&at| messages[at]["author"]["role"] == "user");
        let start = prompts.take(window.num_turns.unwrap_or(10)).last().unwrap_or(end);
        let page = &messages[start..end];
        body["messages"] = json!(page);
        body["page_info"] = json!({
            "start_cursor": page.first().map(|first| &first["id"]), "end_cursor": page.last().map(|last| &last["id"]),
            "has_previous_page": start > 0, "has_next_page": end < messages.len(),
        });
    })
}

pub async fn stream_status(State(world): Shared, Path(id): Path<String>) -> Result<Json<Value>, StatusCode> {
    let turn = world.chat(&id).pop().filter(|_| !world.setup().unknown_wire).ok_or(StatusCode::NOT_FOUND)?;
    let status = match turn.ending() {
        None => "IS_STREAMING",
        Some(Ending::Lost | Ending::ErrorBanner | Ending::StreamError) => "FAILURE",
        Some(_) => "COMPLETE",
    };
    Ok(Json(json!({ "status": status })))
}
