//! ChatGPT's backend, which the shell and the classic app share.

mod answer;
mod closing;
mod deltas;
mod encoder;
pub mod files;
mod guest;
mod listings;
mod prompt;
mod research;
mod send;
mod socket;
mod stored;
mod upload;

use std::{collections::HashMap, sync::Arc};

use axum::{
    Json, Router,
    extract::{Query, Request, State},
    http::{HeaderMap, StatusCode},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{get, patch, post},
};
use serde_json::{Value, json};

use crate::{
    clock,
    models::{Choice, Offer},
    secrets,
    setup::Session,
    world::{Shared, World},
};

pub fn routes() -> Router<Arc<World>> {
    Router::new()
        .route("/backend-api/me", get(async || Json(user())))
        .route("/backend-api/f/conversation", post(send::send))
        .route("/backend-api/f/conversation/prepare", post(async |_: String| Json(json!({ "status": "ok" }))))
        .route("/backend-api/f/conversation/resume", post(send::resume))
        .route("/backend-api/stop_conversation", post(send::stop))
        .route("/backend-api/conversation/{id}", get(stored::mapping))
        .route("/backend-api/conversations/{id}", get(stored::messages))
        .route("/backend-api/conversation/{id}/stream_status", get(stored::stream_status))
        .route("/backend-api/files/download/{id}", get(files::download))
        .route("/backend-api/files/{id}/download", get(files::download))
        .route("/backend-api/conversation/{id}/interpreter/download", get(files::sandbox_download))
        .route("/backend-api/files", post(upload::create))
        .route("/backend-api/files/{id}/uploaded", post(upload::uploaded))
        .route("/backend-api/files/process_upload_stream", post(upload::process_stream))
        .route("/backend-api/settings/user", get(settings))
        .route("/backend-api/settings/user_last_used_model_config", patch(remember_model))
        .route("/backend-api/gizmos/snorlax/sidebar", get(listings::projects))
        .route("/backend-api/gizmos/{id}", get(listings::project))
        .route("/backend-api/gizmos/{id}/conversations", get(listings::project_chats))
        .route("/backend-api/global/search", post(listings::search))
        .route_layer(middleware::from_fn(require_bearer))
        .route("/backend-api/conversations", get(listings::chats))
        .route("/backend-api/estuary/content", get(files::estuary))
        .route("/api/auth/session", get(session))
        .route("/backend-anon/f/conversation", post(send::send))
        .route("/unauth-mweb/conversation/updates", post(guest::send))
        .route("/ws/user/{user}", get(socket::connect))
}

fn user() -> Value {
    json!({ "id": "user-standin", "name": "Stand-in", "email": "standin@example.com" })
}

fn failure(status: StatusCode, detail: Value) -> Response {
    (status, Json(json!({ "detail": detail }))).into_response()
}

async fn require_bearer(request: Request, next: Next) -> Response {
    match secrets::has_bearer(request.headers()) {
        true => next.run(request).await,
        false => failure(StatusCode::UNAUTHORIZED, json!({ "message": "Access token is missing" })),
    }
}

async fn settings(State(world): Shared) -> Json<Value> {
    let Choice { model, effort } = Offer(world.front, &world.setup()).remembered();
    let last_used = json!({ "slugs": { "web": model }, "juices": { "web": { &model: effort } } });
    Json(json!({ "announcements": {}, "settings": { "last_used_model_config": last_used }, "permissions": {} }))
}

async fn remember_model(State(world): Shared, Query(query): Query<HashMap<String, String>>) {
    let value = |key: &str| query.get(key).map_or("", String::as_str);
    world.remember(Choice::from_wire(world.front, value("model_slug"), value("thinking_effort")));
}

async fn session(State(world): Shared, headers: HeaderMap) -> Response {
    let setup = world.setup();
    if setup.human_check {
        return crate::pages::challenge(&setup);
    }
    if setup.session == Session::SignedOut || !secrets::has_cookie(&headers) {
        return Json(json!({})).into_response();
    }
    let expires = clock::iso(clock::now_s() + 86_400);
    Json(json!({ "user": user(), "expires": expires, "accessToken": secrets::ACCESS_TOKEN })).into_response()
}
