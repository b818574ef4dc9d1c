//! An upload's requests. The bytes go to the foreign origin in between.

use axum::{
    Json,
    extract::{Path, State},
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};

use super::failure;
use crate::{
    file::File,
    pipe::{EVENT_STREAM, streamed},
    secrets::URL_SIGNATURE,
    uploads,
    world::{Shared, new_id},
};

pub async fn create(State(world): Shared, Json(body): Json<Value>) -> Json<Value> {
    let (name, id) = (body["file_name"].as_str().unwrap_or_default(), format!("file_{}", new_id().replace('-', "")));
    let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
    let shown = match world.uploads.count_named(name) {
        0 => name.into(),
        earlier => format!("{stem}({earlier}){extension}"),
    };
    let url = format!("{}/files/{id}/raw?sp=w&sig={URL_SIGNATURE}", world.foreign_url);
    world.uploads.begin(File { id: id.clone(), ..File::new(name, []) });
    Json(json!({ "status": "success", "upload_url": url, "file_id": id, "file_name": shown }))
}

pub async fn uploaded(State(world): Shared, Path(id): Path<String>, _: String) -> Response {
    match uploads::process(&world, &id).await {
        true => Json(json!({ "status": "success" })).into_response(),
        false => failure(StatusCode::INTERNAL_SERVER_ERROR, json!("The file could not be processed.")),
    }
}

/// Lines of JSON, whatever the content type says. A failure too has status 200.
pub async fn process_stream(State(world): Shared, Json(body): Json<Value>) -> Response {
    let id = body["file_id"].as_str().unwrap_or_default().to_owned();
    streamed(EVENT_STREAM, async move |pipe| {
        let line = |event: &str, progress: f64| {
            format!("{}\n", json!({ "file_id": id, "event": format!("file.processing.{event}"), "progress": progress }))
        };
        pipe.write(line("started", 0.0)).await;
        match uploads::process(&world, &id).await {
            true => pipe.write(line("file_ready", 20.0) + &line("completed", 100.0)).await,
            false => pipe.write(line("error", 0.0)).await,
        }
    })
}
