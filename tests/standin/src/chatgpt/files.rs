//! The bytes of generated images, and the signed URLs that lead to them.

use std::collections::HashMap;

use axum::{
    Json,
    extract::{Path, Query, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};

use crate::{
    secrets::{self, URL_SIGNATURE},
    world::{Shared, World},
};

pub fn bytes(world: &World, id: &str) -> Response {
    let turns = world.turns.borrow().clone();
    match turns.iter().find_map(|turn| turn.file(id)) {
        Some(bytes) => ([(header::CONTENT_TYPE, "image/png")], bytes).into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

pub async fn download(State(world): Shared, Path(id): Path<String>, headers: HeaderMap) -> Json<Value> {
    let Some(turn) = world.find_turn(|turn| turn.file(&id).is_some()).filter(|_| !world.setup().unknown_wire) else {
        return Json(json!({ "status": "error", "error_code": "file_not_found" }));
    };
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let url = match turn.reply.images.is_some_and(|images| images.foreign) {
        true => format!("{}/files/{id}/raw?sp=r&sig={URL_SIGNATURE}", world.foreign_url),
        false => format!("http://{host}/backend-api/estuary/content?id={id}&p=fs&sig={URL_SIGNATURE}"),
    };
    Json(json!({ "status": "success", "download_url": url, "file_name": format!("{id}.png") }))
}

pub async fn estuary(
    State(world): Shared,
    Query(query): Query<HashMap<String, String>>,
    headers: HeaderMap,
) -> Response {
    let is_signed = query.get("sig").is_some_and(|signature| signature == URL_SIGNATURE);
    match query.get("id") {
        Some(id) if is_signed && secrets::has_cookie(&headers) => bytes(&world, id),
        _ => StatusCode::FORBIDDEN.into_response(),
    }
}
