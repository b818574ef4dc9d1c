//! The answer that a signed-out visitor gets, as lines of JSON.

use axum::{Json, extract::State, http::HeaderMap, response::Response};
use serde_json::{Value, json};

use super::send::read_send;
use crate::{
    pipe::streamed,
    plan::Step,
    world::{Shared, new_id},
};

pub async fn send(State(world): Shared, headers: HeaderMap, Json(body): Json<Value>) -> Response {
    let turn = world.accept(read_send(&body, true), new_id(), &headers);
    streamed("application/x-ndjson", async move |pipe| {
        let (chat, message) = (&turn.sent.conversation_id, &turn.reply_id);
        let control = |detail: Value| json!({ "version": 1, "type": "control", "detail": detail });
        let content = |revision: usize, markdown: &str, status: &str| {
            json!({
                "version": 1, "type": "content", "messageId": message, "revision": revision,
                "mode": if revision == 1 { "replace" } else { "append" }, "markdown": markdown, "status": status,
            })
        };
        let (mut follower, mut revisions) = (turn.follow(0), 1..);
        while let Some(step) = follower.next().await {
            let lines = match step {
                Step::Begin => vec![
                    control(json!({ "kind": "started" })),
                    control(json!({
                        "kind": "conversation-id", "conversationId": chat, "canonicalPath": format!("/uc/{chat}"),
                    })),
                ],
                Step::Text(piece) => vec![content(revisions.next().unwrap_or_default(), &piece.text, "streaming")],
                Step::End(_) => vec![
                    content(revisions.next().unwrap_or_default(), "", "complete"),
                    control(json!({ "kind": "terminal-received", "messageId": message, "terminalKind": "complete" })),
                    json!({ "version": 1, "type": "end" }),
                ],
                _ => Vec::new(),
            };
            pipe.write(lines.iter().map(|line| format!("{line}\n")).collect::<String>()).await;
        }
    })
}
