//! The bytes of images, uploads and made files, and the signed URLs that lead to them.

use std::collections::HashMap;

use axum::{
    Json,
    body::Bytes,
    extract::{Path, Query, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};

use crate::{
    file::File,
    record::{Cause, Stopwatch},
    reply::Reply,
    secrets::{self, URL_SIGNATURE},
    world::{Shared, World},
};

const SANDBOX: &str = "/mnt/data";

/// Adds a link for each file that the text does not link already.
pub fn link_made_files(reply: &mut Reply) {
    for File { name, .. } in &reply.files {
        let escapes = [("%", "%25"), (" ", "%20"), ("(", "%28"), (")", "%29")];
        let escaped = escapes.iter().fold(name.clone(), |name, (plain, code)| name.replace(plain, code));
        let target = format!("(sandbox:{SANDBOX}/{escaped})");
        if !reply.text.contains(&target) {
            let gap = if reply.text.is_empty() { "" } else { "\n\n" };
            reply.text += &format!("{gap}[Download {name}]{target}");
        }
    }
}

fn made_file(world: &World, id: &str) -> Option<File> {
    let turns = world.turns.borrow();
    let mut files = turns.iter().flat_map(|turn| turn.reply.files.iter().enumerate().map(move |file| (turn, file)));
    files.find(|(turn, (index, _))| turn.made_file_id(*index) == id).map(|(_, (_, file))| file.clone())
}

fn not_found() -> Json<Value> {
    Json(json!({ "status": "error", "error_code": "file_not_found" }))
}

fn estuary_url(id: &str, headers: &HeaderMap) -> String {
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    format!("http://{host}/backend-api/estuary/content?id={id}&p=fs&sig={URL_SIGNATURE}")
}

/// The server drops a body once it has written it, which ends the delay.
struct Download {
    image: Bytes,
    _stopwatch: Stopwatch,
}

impl AsRef<[u8]> for Download {
    fn as_ref(&self) -> &[u8] {
        &self.image
    }
}

pub fn bytes(world: &World, id: &str) -> Response {
    if let Some(file) = world.uploads.ready(id).or_else(|| made_file(world, id)) {
        return file.response();
    }
    let turns = world.turns.borrow().clone();
    match turns.iter().find_map(|turn| turn.file(id)) {
        Some(image) => {
            let download = Download { image, _stopwatch: Stopwatch::start(&world.received, Cause::Download) };
            ([(header::CONTENT_TYPE, "image/png")], Bytes::from_owner(download)).into_response()
        }
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

pub async fn download(State(world): Shared, Path(id): Path<String>, headers: HeaderMap) -> Json<Value> {
    let turn = world.find_turn(|turn| turn.file(&id).is_some());
    let name = turn.as_ref().map(|_| format!("{id}.png")).or_else(|| Some(world.uploads.ready(&id)?.name));
    let Some(name) = name.filter(|_| !world.setup().unknown_wire) else { return not_found() };
    let url = match turn.and_then(|turn| turn.reply.images).is_some_and(|images| images.foreign) {
        true => format!("{}/files/{id}/raw?sp=r&sig={URL_SIGNATURE}", world.foreign_url),
        false => estuary_url(&id, &headers),
    };
    Json(json!({ "status": "success", "download_url": url, "file_name": name }))
}

/// Finds a file only through the answer that links it.
pub async fn sandbox_download(
    State(world): Shared,
    Path(chat): Path<String>,
    Query(query): Query<HashMap<String, String>>,
    headers: HeaderMap,
) -> Json<Value> {
    let turn = world.chat(&chat).into_iter().find(|turn| query.get("message_id") == Some(&turn.reply_id));
    let Some(turn) = turn.filter(|_| !world.setup().unknown_wire) else { return not_found() };
    let is_wanted = |file: &File| query.get("sandbox_path") == Some(&format!("{SANDBOX}/{}", file.name));
    let Some(index) = turn.reply.files.iter().position(is_wanted) else { return not_found() };
    let url = estuary_url(&turn.made_file_id(index), &headers);
    Json(json!({ "status": "success", "download_url": url, "file_name": turn.reply.files[index].name }))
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
