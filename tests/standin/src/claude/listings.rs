//! The lists of projects and chats, and the search of the history.

use axum::{
    Json,
    extract::{Path, Query, State},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{ORGANIZATION, failure, session_invalid};
use crate::{
    clock,
    history::{Excerpt, Saved, cursor, page, position, start_of},
    projects::Listed,
    secrets,
    world::{Shared, World},
};

const MOST_PROJECTS: usize = 30;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Paging {
    limit: Option<usize>,
    offset: usize,
}

#[derive(Deserialize)]
pub struct Search {
    query: String,
    n: Option<usize>,
    target_snippet_size: Option<usize>,
    page_token: Option<String>,
}

/// An organization without the `chat` capability has none of these.
fn answer(organization: &str, body: Value) -> Response {
    match organization {
        ORGANIZATION => Json(body).into_response(),
        _ => failure(403, "permission_error", "This organization has no access to chats"),
    }
}

fn all_projects(world: &World) -> Vec<Value> {
    let describe = |Listed { id, project }| {
        let archived_at = project.archived.then(|| clock::iso(1_790_000_000));
        json!({ "uuid": id, "name": project.name, "archived_at": archived_at, "is_starred": false })
    };
    Listed::all(world.front, &world.setup()).into_iter().map(describe).collect()
}

fn summary(chat: &Saved) -> Value {
    json!({
        "uuid": chat.id, "name": chat.title, "updated_at": clock::iso(chat.updated_s),
        "project_uuid": chat.project_id, "is_archived": false,
    })
}

pub async fn projects(
    State(world): Shared,
    Path(organization): Path<String>,
    Query(paging): Query<Paging>,
) -> Response {
    let (data, next) = page(all_projects(&world), paging.offset, paging.limit.unwrap_or(5).min(MOST_PROJECTS));
    answer(&organization, json!({ "data": data, "pagination": { "has_more": next.is_some() } }))
}

pub async fn older_projects(State(world): Shared, Path(organization): Path<String>) -> Response {
    answer(&organization, json!(all_projects(&world)))
}

pub async fn chats(
    State(world): Shared,
    Path(organization): Path<String>,
    headers: HeaderMap,
    Query(paging): Query<Paging>,
) -> Response {
    if world.setup().throttled_history {
        return StatusCode::TOO_MANY_REQUESTS.into_response();
    }
    if !secrets::has_cookie(&headers) {
        return session_invalid();
    }
    let (chats, _) = page(world.saved_chats(), paging.offset, paging.limit.unwrap_or(30));
    answer(&organization, chats.iter().map(summary).collect())
}

pub async fn search_by_get(world: Shared, organization: Path<String>, Query(wanted): Query<Search>) -> Response {
    search(world, organization, Json(wanted)).await
}

pub async fn search(State(world): Shared, Path(organization): Path<String>, Json(search): Json<Search>) -> Response {
    let found = world.search(&search.query, search.target_snippet_size.unwrap_or(100));
    let Some(start) = start_of(search.page_token.as_deref()) else {
        return failure(400, "invalid_request_error", "Invalid page token");
    };
    let length = search.query.split_whitespace().next().unwrap_or_default().chars().count();
    let matches = |text: &str| {
        json!(Vec::from_iter(position(text, &search.query).map(|at| json!({ "start": at, "end": at + length }))))
    };
    let item = |(chat, excerpt): (Saved, Option<Excerpt>)| {
        let snippet = excerpt.map(|excerpt| json!({ "text": excerpt.text, "matches": matches(&excerpt.text) }));
        json!({ "conversation": summary(&chat), "matched_snippet": snippet, "title_matches": matches(&chat.title) })
    };
    let limit = search.n.unwrap_or(25);
    let (found, next) = page(found, start, limit.min(world.setup().search_page.unwrap_or(limit)));
    let data: Vec<_> = found.into_iter().map(item).collect();
    answer(&organization, json!({ "data": data, "next_page_token": next.map(cursor) }))
}
