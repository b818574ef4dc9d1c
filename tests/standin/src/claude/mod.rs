//! Claude's backend. A merged account has both transports, because incognito chats use the classic one.

mod classic;
mod files;
mod listings;
mod merged;
mod records;
mod research;
mod stored;
mod tools;
mod transcript;

use std::{io::Read, sync::Arc};

use axum::{
    Json, Router,
    body::Bytes,
    extract::{Path, Request, State},
    http::{HeaderMap, StatusCode},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{get, patch, post},
};
use flate2::read::GzDecoder;
use serde_json::{Value, json};

use crate::{
    models::{Choice, Effort, Offer},
    pages, secrets,
    setup::Session,
    world::{Shared, World},
};

pub const ORGANIZATION: &str = "0f5d1c52-7a3e-4b86-9c41-6e2b8d90a7f3";
const API_ORGANIZATION: &str = "8c2e6a17-40d9-4b53-a6f8-19b7c3e5d024";
const CHAT: &str = "/api/organizations/{organization}/chat_conversations/{id}";
const RPC: &str = "/claudeai-rpc/anthropic.bard.api.v1alpha.ConversationService";
const BUSY: &str = "Due to unexpected capacity constraints, Claude is unable to respond to your message.";
const TOO_LONG: &str = "Your message will exceed the length limit for this chat.";
const UNUSUAL: &str = "Unusual activity has been detected on your account.";
const WEEK_RESETS_IN_S: u64 = 3 * 86_400;

/// The organization and the chat that a path names.
type ChatPath = Path<(String, String)>;

pub fn routes() -> Router<Arc<World>> {
    let stop = async |State(world): Shared, Path((_, id)): ChatPath| world.press_stop(&id);
    Router::new()
        .route("/api/organizations", get(organizations))
        .route("/edge-api/bootstrap/{organization}/app_start", get(bootstrap))
        .route("/api/account/settings", patch(save_settings))
        .route("/api/{organization}/upload", post(files::upload))
        .route("/api/{organization}/files/{id}/preview", get(files::preview))
        .route("/api/organizations/{organization}/conversations/{id}/wiggle/download-file", get(files::download))
        .route("/api/organizations/{organization}/projects", get(listings::older_projects))
        .route("/api/organizations/{organization}/projects_v2", get(listings::projects))
        .route(
            "/api/organizations/{organization}/conversation/search/v2",
            get(listings::search_by_get).post(listings::search),
        )
        .route(CHAT, get(stored::conversation).put(research::switch))
        .route(&format!("{CHAT}/task/{{task}}/status"), get(research::task_status))
        .route(&format!("{CHAT}/completion"), post(classic::completion))
        .route(&format!("{CHAT}/stop_response"), post(stop))
        .route(&format!("{RPC}/PerformAction"), post(merged::perform_action))
        .route(&format!("{RPC}/StreamTimeline"), post(merged::stream_timeline))
        .route_layer(middleware::from_fn(require_cookie))
        .route("/api/organizations/{organization}/chat_conversations", get(listings::chats))
}

async fn require_cookie(request: Request, next: Next) -> Response {
    if secrets::has_cookie(request.headers()) { next.run(request).await } else { session_invalid() }
}

async fn organizations(State(world): Shared) -> Response {
    let setup = world.setup();
    match setup.session {
        _ if setup.human_check => pages::challenge(&setup),
        Session::SignedOut => session_invalid(),
        _ => Json(json!([
            { "uuid": API_ORGANIZATION, "name": "Stand-in console", "capabilities": ["api"] },
            { "uuid": ORGANIZATION, "name": "Stand-in", "capabilities": ["chat"] },
        ]))
        .into_response(),
    }
}

async fn bootstrap(State(world): Shared) -> Json<Value> {
    let Choice { model, effort } = Offer(world.front, &world.setup()).remembered();
    let chat = json!({ "id": "chat", "model": model, "thinking": { "type": "effort", "effort": effort } });
    Json(json!({ "account": { "memberships": [] }, "model_selector_state": [chat] }))
}

async fn save_settings(State(world): Shared, Json(changes): Json<Value>) -> Json<Value> {
    world.setup.send_modify(|setup| {
        setup.model = changes["default_model"].as_str().map(String::from).or(setup.model.take());
        setup.effort = changes["effort_level"].as_str().and_then(Effort::from_token).or(setup.effort);
        setup.web_search = changes["enabled_web_search"].as_bool().unwrap_or(setup.web_search);
        setup.research = changes.get("compass_mode").map_or(setup.research, |mode| mode == research::ADVANCED);
    });
    Json(changes)
}

fn error_body(kind: &str, message: &str) -> Value {
    json!({ "type": "error", "error": { "type": kind, "message": message } })
}

fn failure(status: u16, kind: &str, message: &str) -> Response {
    let status = StatusCode::from_u16(status).expect("a three-digit status");
    (status, Json(error_body(kind, message))).into_response()
}

fn session_invalid() -> Response {
    let mut body = error_body("permission_error", "Invalid authorization");
    body["error"]["details"] = json!({ "error_code": "account_session_invalid" });
    (StatusCode::FORBIDDEN, Json(body)).into_response()
}

fn inflated(headers: &HeaderMap, body: &Bytes) -> Vec<u8> {
    if !headers.contains_key("content-encoding") {
        return body.to_vec();
    }
    let mut plain = Vec::new();
    let _ = GzDecoder::new(&body[..]).read_to_end(&mut plain);
    plain
}
