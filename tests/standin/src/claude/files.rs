//! Uploads, and the files that an answer leaves in its sandbox.

use std::collections::HashMap;

use axum::{
    Json,
    body::Bytes,
    extract::{Path, Query, State},
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};

use super::{ChatPath, ORGANIZATION, failure};
use crate::{
    file::File,
    uploads,
    world::{Shared, new_id},
};

pub fn sandbox_path(file: &File) -> String {
    format!("/mnt/user-data/outputs/{}", file.name)
}

/// A card's title is not the file's name.
pub fn title(file: &File) -> String {
    file.name.rsplit_once('.').map_or(file.name.as_str(), |(stem, _)| stem).replace('_', " ")
}

pub fn preview_url(file: &File) -> String {
    format!("/api/{ORGANIZATION}/files/{}/preview", file.id)
}

pub fn describe(file: &File) -> Value {
    json!({
        "success": true, "file_uuid": file.id, "file_name": file.name, "size_bytes": file.content.len(),
        "file_kind": if file.is_image() { "image" } else { "document" },
        "preview_url": file.is_image().then(|| preview_url(file)),
    })
}

/// The first part of a multipart form, which is where the page puts the file.
fn first_part(body: &[u8]) -> Option<File> {
    let find = |within: &[u8], wanted: &[u8]| within.windows(wanted.len()).position(|window| window == wanted);
    let (head, rest) = body.split_at(find(body, b"\r\n\r\n")? + 4);
    let head = std::str::from_utf8(head).ok()?;
    let name = head.split_once("filename=\"")?.1.split_once('"')?.0.replace("%22", "\"");
    let end = find(rest, format!("\r\n{}", head.lines().next()?).as_bytes())?;
    Some(File { id: new_id(), ..File::new(&name, &rest[..end]) })
}

pub async fn upload(State(world): Shared, body: Bytes) -> Response {
    let Some(file) = first_part(&body) else { return failure(400, "invalid_request_error", "Unreadable body") };
    let (id, description) = (file.id.clone(), describe(&file));
    world.uploads.begin(file);
    match uploads::process(&world, &id).await {
        true => Json(description).into_response(),
        false => failure(500, "api_error", "The file could not be processed."),
    }
}

pub async fn preview(State(world): Shared, Path((_, id)): Path<(String, String)>) -> Response {
    world.uploads.ready(&id).map_or_else(|| failure(404, "not_found_error", "Not found"), |file| file.response())
}

/// A path that was written twice gives its latest content.
pub async fn download(
    State(world): Shared,
    Path((organization, id)): ChatPath,
    Query(query): Query<HashMap<String, String>>,
) -> Response {
    let chat = world.chat(&id);
    let mut files = chat.iter().flat_map(|turn| &turn.reply.files);
    match files.rfind(|file| query.get("path") == Some(&sandbox_path(file))) {
        Some(file) if organization == ORGANIZATION && !world.setup().unknown_wire => file.response(),
        _ => failure(404, "not_found_error", "Not found"),
    }
}
