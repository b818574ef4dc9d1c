//! The lists of projects and chats, and the search of the history.

use axum::{
    Json,
    extract::{Path, Query, State},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::failure;
use crate::{
    clock,
    history::{Excerpt, Saved, cursor, page, start_of},
    projects::Listed,
    secrets,
    world::Shared,
};

const MOST_PROJECTS: usize = 50;
const MOST_MATCHES: usize = 40;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Paging {
    limit: Option<usize>,
    offset: usize,
    cursor: Option<String>,
    hide_snorlax: bool,
}

#[derive(Deserialize)]
pub struct Search {
    query: String,
    limit: Option<usize>,
    cursor: Option<String>,
    source_requests: Vec<Value>,
}

fn invalid(field: &str, message: &str) -> Response {
    failure(StatusCode::UNPROCESSABLE_ENTITY, json!([{ "loc": [field], "msg": message }]))
}

fn gone() -> Response {
    failure(StatusCode::NOT_FOUND, json!("Not Found"))
}

fn describe(listed: &Listed) -> Value {
    let project = &listed.project;
    let gizmo = json!({
        "id": listed.id, "short_url": listed.short_url(), "instructions": "",
        "display": { "name": project.name, "emoji": null, "theme": null },
        "memory_scope": if project.own_memory { "project_v2" } else { "global" }, "memory_enabled": !project.own_memory,
    });
    json!({ "gizmo": gizmo, "files": [] })
}

fn summary(chat: &Saved) -> Value {
    json!({
        "id": chat.id, "title": chat.title, "update_time": clock::iso(chat.updated_s), "gizmo_id": chat.project_id,
        "is_archived": false,
    })
}

pub async fn projects(State(world): Shared, Query(paging): Query<Paging>) -> Response {
    let Some(start) = start_of(paging.cursor.as_deref()) else { return invalid("cursor", "Invalid cursor") };
    let limit = paging.limit.unwrap_or(5).min(MOST_PROJECTS);
    let (projects, next) = page(Listed::all(world.front, &world.setup()), start, limit);
    let items: Vec<_> = projects.iter().map(|listed| json!({ "gizmo": describe(listed) })).collect();
    Json(json!({ "items": items, "cursor": next.map(cursor) })).into_response()
}

pub async fn project(State(world): Shared, Path(id): Path<String>) -> Response {
    Listed::find(world.front, &world.setup(), &id).map_or_else(gone, |listed| Json(describe(&listed)).into_response())
}

pub async fn project_chats(State(world): Shared, Path(id): Path<String>, Query(paging): Query<Paging>) -> Response {
    let Some(listed) = Listed::find(world.front, &world.setup(), &id) else { return gone() };
    let Some(start) = start_of(paging.cursor.as_deref()) else { return invalid("cursor", "Invalid cursor") };
    let chats = world.saved_chats();
    let own = chats.iter().filter(|chat| chat.project_id.as_ref() == Some(&listed.id));
    let (items, next) = page(own.map(summary).collect(), start, paging.limit.unwrap_or(20));
    Json(json!({ "items": items, "cursor": next.map(cursor) })).into_response()
}

pub async fn chats(State(world): Shared, headers: HeaderMap, Query(paging): Query<Paging>) -> Response {
    if world.setup().throttled_history {
        return StatusCode::TOO_MANY_REQUESTS.into_response();
    }
    if !secrets::has_bearer(&headers) {
        return StatusCode::UNAUTHORIZED.into_response();
    }
    let chats = world.saved_chats();
    let all: Vec<_> = chats.iter().filter(|chat| !paging.hide_snorlax || chat.project_id.is_none()).collect();
    let (total, limit) = (all.len(), paging.limit.unwrap_or(20));
    let items: Vec<_> = page(all, paging.offset, limit).0.into_iter().map(summary).collect();
    Json(json!({ "items": items, "total": total, "limit": limit, "offset": paging.offset })).into_response()
}

/// A match does not say which project its chat is in.
pub async fn search(State(world): Shared, Json(search): Json<Search>) -> Response {
    let found = world.search(&search.query, 120);
    let limit = search.limit.unwrap_or(10);
    let Some(start) = start_of(search.cursor.as_deref()) else { return invalid("cursor", "Invalid cursor") };
    if !(1..=MOST_MATCHES).contains(&limit) {
        return invalid("limit", "Input should be from 1 to 40");
    }
    if !search.source_requests.iter().any(|source| source["type"] == "conversation") {
        return invalid("source_requests", "No known source");
    }
    let item = |(chat, excerpt): (Saved, Option<Excerpt>)| {
        let (message_id, snippet) = excerpt.map(|excerpt| (excerpt.message_id, excerpt.text)).unzip();
        json!({
            "title": chat.title, "snippet": snippet, "update_time": chat.updated_s as f64 + 0.25,
            "match_kind": if snippet.is_some() { "content" } else { "title" },
            "payload": { "conversation_id": chat.id, "message_id": message_id, "is_archived": false },
        })
    };
    let (found, next) = page(found, start, limit.min(world.setup().search_page.unwrap_or(limit)));
    Json(json!({
        "items": found.into_iter().map(item).collect::<Vec<_>>(), "cursor": next.map(cursor),
        "partial_results": false, "source_statuses": [{ "source_type": "conversation", "status": "ok" }],
    }))
    .into_response()
}
