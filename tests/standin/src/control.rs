//! The test API over HTTP, for callers that are not written in Rust.

use std::{collections::VecDeque, sync::Arc};

use axum::{
    Json, Router,
    extract::{Path, Query, State},
    http::{HeaderMap, StatusCode, header},
    routing::{get, post},
};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{
    projects::Listed,
    record::Received,
    reply::{Images, Reply},
    secrets,
    setup::Setup,
    world::{Shared, World},
};

pub fn routes() -> Router<Arc<World>> {
    Router::new()
        .route("/_standin/script", post(script))
        .route("/_standin/next_replies", post(next_replies))
        .route("/_standin/setup", post(set_up))
        .route("/_standin/release", post(release))
        .route("/_standin/delete_chat", post(delete_chat))
        .route("/_standin/add_chat", post(add_chat))
        .route("/_standin/project_url", post(project_url))
        .route("/_standin/received", get(received))
        .route("/_standin/secrets", get(async || Json(secrets::ALL)))
        .route("/_standin/image/{index}", post(image))
}

#[derive(Deserialize)]
struct Script {
    key: String,
    reply: Reply,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

#[derive(Deserialize)]
struct Chat {
    id: String,
}

#[derive(Deserialize)]
struct Since {
    #[serde(default)]
    since_ms: u64,
}

#[derive(Deserialize)]
struct ChatByHand {
    title: String,
    turns: Vec<(String, Reply)>,
    project: Option<String>,
}

fn link(headers: &HeaderMap, path: &str) -> Json<Value> {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    Json(json!({ "url": format!("http://{host}{path}") }))
}

async fn add_chat(
    State(world): Shared,
    headers: HeaderMap,
    Json(chat): Json<ChatByHand>,
) -> Result<Json<Value>, (StatusCode, String)> {
    let turns: Vec<_> = chat.turns.iter().map(|(prompt, reply)| (prompt.as_str(), reply.clone())).collect();
    let path = world.add_chat(&chat.title, &turns, chat.project.as_deref());
    Ok(link(&headers, &path.map_err(|fault| (StatusCode::UNPROCESSABLE_ENTITY, fault))?))
}

async fn project_url(State(world): Shared, headers: HeaderMap, Json(project): Json<Named>) -> Json<Value> {
    link(&headers, &Listed::named(world.front, &project.name).path(world.front))
}

async fn script(State(world): Shared, Json(script): Json<Script>) -> Json<Value> {
    world.script(&script.key, script.reply);
    Json(json!({}))
}

/// Replaces those that are left.
async fn next_replies(State(world): Shared, Json(replies): Json<VecDeque<Reply>>) -> Json<Value> {
    *world.next_replies.lock().unwrap() = replies;
    Json(json!({}))
}

async fn release(State(world): Shared, Json(gate): Json<Named>) -> Json<Value> {
    world.release(&gate.name);
    Json(json!({}))
}

async fn delete_chat(State(world): Shared, Json(chat): Json<Chat>) -> Json<Value> {
    world.delete_chat(&chat.id);
    Json(json!({}))
}

/// Changes only the keys that are given.
async fn set_up(
    State(world): Shared,
    Json(changes): Json<Map<String, Value>>,
) -> Result<Json<Setup>, (StatusCode, String)> {
    let mut merged = json!(world.setup());
    for (key, value) in changes {
        merged[key] = value;
    }
    let setup = Setup::deserialize(merged).map_err(|error| (StatusCode::UNPROCESSABLE_ENTITY, error.to_string()))?;
    world.setup.send_replace(setup.clone());
    Ok(Json(setup))
}

/// A long run's earlier prompts and files can be left out. The counts stay whole.
async fn received(State(world): Shared, Query(Since { since_ms }): Query<Since>) -> Json<Received> {
    let mut received = world.received.borrow().clone();
    received.sends.retain(|sent| sent.at_ms >= since_ms);
    received.delays.retain(|delay| delay.until_ms >= since_ms);
    Json(received)
}

async fn image(Path(index): Path<usize>, Json(images): Json<Images>) -> Vec<u8> {
    images.png(index)
}
