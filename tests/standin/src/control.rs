//! The test API over HTTP, for callers that are not written in Rust.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::{Path, State},
    http::StatusCode,
    routing::{get, post},
};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{
    record::Received,
    reply::{Images, Reply},
    secrets,
    setup::Setup,
    world::{Shared, World},
};

pub fn routes() -> Router<Arc<World>> {
    Router::new()
        .route("/_standin/script", post(script))
        .route("/_standin/setup", post(set_up))
        .route("/_standin/release", post(release))
        .route("/_standin/delete_chat", post(delete_chat))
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
struct Release {
    name: String,
}

#[derive(Deserialize)]
struct Chat {
    id: String,
}

async fn script(State(world): Shared, Json(script): Json<Script>) -> Json<Value> {
    world.script(&script.key, script.reply);
    Json(json!({}))
}

async fn release(State(world): Shared, Json(gate): Json<Release>) -> Json<Value> {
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

async fn received(State(world): Shared) -> Json<Received> {
    Json(world.received.borrow().clone())
}

async fn image(Path(index): Path<usize>, Json(images): Json<Images>) -> Vec<u8> {
    images.png(index)
}
