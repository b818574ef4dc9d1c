//! The merged transport: actions go up in one call, and replies come down a separate, recycled stream.

use std::{sync::Arc, time::Duration};

use axum::{
    Json,
    body::Bytes,
    extract::State,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde_json::json;
use tokio::time::{Instant, timeout_at};

use super::{BUSY, TOO_LONG, UNUSUAL, inflated, records, session_invalid, transcript::Transcript};
use crate::{
    file::File,
    models::{Effort, Offer},
    pages,
    pipe::{Pipe, accepted, streamed},
    plan::Step,
    protobuf::{Fields, trailer},
    record::Sent,
    reply::{Ending, Rejection},
    setup::{Front, Session},
    turn::Turn,
    world::{Shared, World},
};

const RECYCLE_AFTER: Duration = Duration::from_secs(5);

fn rpc_failure(status: u16, code: &str, message: &str) -> Response {
    let status = StatusCode::from_u16(status).expect("a three-digit status");
    (status, Json(json!({ "code": code, "message": message }))).into_response()
}

fn refusal(world: &World) -> Option<Response> {
    match world.front {
        _ if world.setup().unknown_wire => Some(StatusCode::NOT_FOUND.into_response()),
        Front::ClaudeMerged => None,
        _ => Some(rpc_failure(403, "permission_denied", "Not available for this account")),
    }
}

fn effort_of(settings_update: Option<Fields>) -> String {
    settings_update.and_then(|update| update.child(1)).unwrap_or_default().text(17)
}

/// `None` where the update leaves `research_mode` as it is.
fn research_of(settings_update: Option<Fields>) -> Option<bool> {
    const ADVANCED: u8 = 2;
    Some(settings_update?.child(1)?.child(10)?.0 == [ADVANCED])
}

/// Only a chat's first send names them; later ones use what the chat has.
fn model_and_effort(world: &World, chat: &str, message: Fields) -> (String, String) {
    if let Some(model) = message.child(7) {
        return (model.text(2), effort_of(message.child(8)));
    }
    let Some(choice) = world.chat_choice(chat) else { return Default::default() };
    let models = Offer(world.front, &world.setup()).models();
    let lacks_effort = models.iter().any(|model| model.id == choice.model && model.lacks_effort);
    (choice.model, if lacks_effort { "" } else { choice.effort.token() }.into())
}

pub async fn perform_action(State(world): Shared, headers: HeaderMap, body: Bytes) -> Response {
    if let Some(refusal) = refusal(&world) {
        return refusal;
    }
    let body = inflated(&headers, &body);
    let action = Fields(&body);
    let conversation_id = action.child(1).unwrap_or_default().text(2);
    let empty = [(header::CONTENT_TYPE, "application/proto")];
    if action.child(3).is_some() {
        world.press_stop(&conversation_id);
    }
    if let Some(choice) = world.chat_choices.lock().unwrap().get_mut(&conversation_id) {
        choice.model =
            action.child(27).and_then(|change| change.child(1)).map_or(choice.model.clone(), |id| id.text(2));
        choice.effort = Effort::from_token(&effort_of(action.child(9))).unwrap_or(choice.effort);
    }
    if let Some(is_on) = research_of(action.child(9)) {
        world.set_research(&conversation_id, is_on);
    }
    for (field, name) in [(6, "rename"), (10, "star"), (37, "branch"), (41, "archive")] {
        if action.child(field).is_some() {
            world.note_write(format!("PerformAction {name} {conversation_id}"));
        }
    }
    let Some(message) = action.child(2) else { return empty.into_response() };

    let (model, effort) = model_and_effort(&world, &conversation_id, message);
    let (inline, uploaded) = (message.all(15), message.all(4));
    // Pasted text has no file type.
    let texts = inline.iter().filter(|file| file.child(3).is_some()).map(|file| File::new(&file.text(1), file.text(4)));
    let sent = Sent {
        prompt: message.text(3),
        attachments: inline.iter().map(|file| file.text(1)).chain(uploaded.iter().map(|file| file.text(2))).collect(),
        uploads: texts.chain(uploaded.iter().map(|file| File::reference(file.text(1)))).collect(),
        temporary: message.flag(10),
        guest: world.setup().session != Session::SignedIn,
        model,
        effort,
        research: research_of(message.child(8)).or(world.has_research(&conversation_id)).unwrap_or_default(),
        project_id: message.child(9).map(|_| message.text(9)),
        conversation_id,
        message_id: message.text(1),
        ..Sent::default()
    };
    if sent.guest {
        world.record(sent, &headers);
        return session_invalid();
    }
    let turn = world.accept(sent, message.text(2), &headers);
    match turn.reply.rejection {
        Some(Rejection::ServerError) => rpc_failure(500, "internal", "Internal server error"),
        Some(Rejection::Overloaded) => rpc_failure(529, "unavailable", BUSY),
        Some(Rejection::TooLarge) => rpc_failure(413, "invalid_argument", TOO_LONG),
        Some(Rejection::UnusualActivity) => rpc_failure(403, "permission_denied", UNUSUAL),
        Some(Rejection::ChatGone) => rpc_failure(404, "not_found", "Conversation not found"),
        Some(Rejection::Challenge) => pages::challenge(&world.setup()),
        Some(Rejection::UsageCap { .. } | Rejection::FailedAck) | None => accepted(&turn, empty),
    }
}

pub async fn stream_timeline(State(world): Shared, body: Bytes) -> Response {
    if let Some(refusal) = refusal(&world) {
        return refusal;
    }
    let request = Fields(body.get(5..).unwrap_or_default());
    let (id, existing_only) = (request.text(1), request.flag(6));
    streamed("application/connect+proto", async move |pipe| {
        if world.chat(&id).is_empty() && (existing_only || world.polled_chats.lock().unwrap().insert(id.clone())) {
            return pipe.write(trailer(r#"{"error":{"code":"not_found","message":"conversation not found"}}"#)).await;
        }
        match timeline(&world, &id, &pipe).await {
            Close::Recycled => pipe.write(trailer("{}")).await,
            Close::Cut => pipe.cut().await,
        }
    })
}

enum Close {
    Recycled,
    Cut,
}

/// A chat's turns, with the rejected ones that only the timeline can report.
fn turns_of(turns: &[Arc<Turn>], id: &str) -> Vec<Arc<Turn>> {
    let is_told =
        |turn: &Turn| matches!(turn.reply.rejection, None | Some(Rejection::FailedAck | Rejection::UsageCap { .. }));
    turns.iter().filter(|turn| turn.sent.conversation_id == id && is_told(turn)).cloned().collect()
}

async fn timeline(world: &World, id: &str, pipe: &Pipe) -> Close {
    let deadline = Instant::now() + RECYCLE_AFTER;
    let mut all_turns = world.turns.subscribe();
    let known = turns_of(&all_turns.borrow(), id);
    let mut transcripts: Vec<_> = known.iter().map(|turn| Transcript::of(turn)).collect();
    pipe.write(records::heartbeat()).await;
    if !known.is_empty() {
        let pairs: Vec<_> = known.iter().map(Arc::as_ref).zip(&transcripts).collect();
        pipe.write(records::snapshot(&pairs)).await;
    }

    let mut position = known.len().saturating_sub(1);
    loop {
        let arrival = all_turns.wait_for(|turns| turns_of(turns, id).len() > position);
        let turn = match timeout_at(deadline, arrival).await {
            Ok(Ok(turns)) => turns_of(&turns, id).swap_remove(position),
            _ => return Close::Recycled,
        };
        let transcript = transcripts.pop().unwrap_or_default();
        transcripts.clear();
        if let Some(close) = follow(&turn, transcript, position, pipe, deadline).await {
            return close;
        }
        position += 1;
    }
}

async fn follow(
    turn: &Turn,
    mut transcript: Transcript,
    position: usize,
    pipe: &Pipe,
    until: Instant,
) -> Option<Close> {
    if transcript.steps_seen == 0 {
        pipe.write(records::acknowledgement(turn)).await;
    }
    if turn.reply.rejection.is_some() {
        return None;
    }
    let mut follower = turn.follow(transcript.steps_seen);
    loop {
        let Ok(step) = timeout_at(until, follower.next()).await else { return Some(Close::Recycled) };
        let step = step?;
        let was_in_text = transcript.is_in_text();
        transcript.feed(&step);
        match step {
            Step::Text(piece) if was_in_text => pipe.write(records::append(turn, &transcript, &piece)).await,
            Step::Midpoint if turn.reply.transport.is_cut() => return Some(Close::Cut),
            Step::Midpoint => return Some(Close::Recycled),
            Step::End(ending) if ending.breaks_connection() => return Some(Close::Cut),
            step => {
                if step == Step::End(Ending::StreamError) {
                    pipe.write(records::overloaded()).await;
                }
                pipe.write(records::update(turn, &transcript, position)).await;
                if step == Step::Thinking {
                    pipe.write(records::thinking_summary(turn, &transcript)).await;
                }
            }
        }
    }
}
