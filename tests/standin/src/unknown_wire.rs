//! Paths and a format that no real site has: lines of JSON, each written backwards.

use std::sync::Arc;

use axum::{
    Router,
    body::Bytes,
    extract::{Path, State},
    http::{HeaderMap, StatusCode},
    response::Response,
    routing::{get, post},
};
use serde_json::{Value, json};

use crate::{
    chatgpt::files,
    file::File,
    models::Choice,
    pipe::{accepted, streamed, with_hints},
    plan::Step,
    record::Sent,
    reply::Shape,
    turn::Turn,
    uploads,
    world::{Shared, World, new_id},
};

pub fn routes() -> Router<Arc<World>> {
    Router::new()
        .route("/v9/talk", post(talk))
        .route("/v9/prefer", post(prefer))
        .route("/v9/stash/{name}", post(stash))
        .route("/v9/recall/{chat}", get(recall))
        .route("/v9/listen/{message}", get(listen))
        .route("/v9/hush/{chat}", post(async |State(world): Shared, Path(chat): Path<String>| world.press_stop(&chat)))
        .route("/v9/picture/{id}", get(async |State(world): Shared, Path(id): Path<String>| files::bytes(&world, &id)))
}

fn line(value: Value) -> String {
    value.to_string().chars().rev().chain(['\n']).collect()
}

fn read_sent(body: &str) -> Result<Sent, StatusCode> {
    serde_json::from_str(&body.chars().rev().collect::<String>()).or(Err(StatusCode::BAD_REQUEST))
}

async fn prefer(State(world): Shared, body: String) -> Result<(), StatusCode> {
    let wish = read_sent(&body)?;
    match wish.model.is_empty() {
        true => world.setup.send_modify(|setup| (setup.web_search, setup.research) = (wish.web_search, wish.research)),
        false => world.remember(Choice::from_wire(world.front, &wish.model, &wish.effort)),
    }
    Ok(())
}

async fn stash(State(world): Shared, Path(name): Path<String>, body: Bytes) -> String {
    let id = new_id();
    world.uploads.begin(File { id: id.clone(), ..File::new(&name, body) });
    line(json!(uploads::process(&world, &id).await.then_some(id)))
}

async fn talk(State(world): Shared, headers: HeaderMap, body: String) -> Result<Response, StatusCode> {
    let turn = world.accept(read_sent(&body)?, new_id(), &headers);
    Ok(accepted(&turn, relay(turn.clone())))
}

async fn recall(State(world): Shared, Path(id): Path<String>) -> String {
    let chat = world.chat(&id);
    let saved = chat.iter().filter(|turn| !turn.sent.temporary);
    line(saved.map(|turn| json!({ "id": turn.sent.message_id, "prompt": turn.sent.prompt })).collect())
}

async fn listen(State(world): Shared, Path(id): Path<String>) -> Result<Response, StatusCode> {
    world.find_turn(|turn| turn.sent.message_id == id).map(relay).ok_or(StatusCode::NOT_FOUND)
}

fn relay(turn: Arc<Turn>) -> Response {
    let reply = &turn.reply;
    let files: Vec<_> = (0..turn.images.len()).map(|at| [turn.file_id(at, false), turn.file_id(at, true)]).collect();
    let other = if let Shape::Choice(other) = &reply.shape { Some(other) } else { None };
    let opening = line(json!({ "step": "opening", "with": {
        "chat": turn.sent.conversation_id, "replyId": turn.reply_id, "model": turn.model(), "files": files,
        "citations": reply.citations, "rejection": reply.rejection, "other": other,
    }}));
    let mut follower = turn.follow(0);
    let response = streamed("application/octet-stream", async move |pipe| {
        pipe.write(opening).await;
        while let Some(step) = pipe.next_step(&mut follower, || "\n".into()).await {
            match step {
                Step::End(ending) if ending.breaks_connection() => pipe.cut().await,
                step => pipe.write(line(json!(step))).await,
            }
        }
    });
    with_hints(&turn, response)
}
