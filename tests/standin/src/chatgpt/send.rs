//! The send, and the requests that resume or stop its stream.

use std::sync::Arc;

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, StatusCode, Uri},
    response::Response,
};
use serde_json::{Value, json};

use super::{
    deltas::{DONE, Deltas, ENCODING},
    encoder::{Encoder, resume_token},
    failure,
    research::CONNECTOR,
    socket,
};
use crate::{
    file::File,
    pages,
    pipe::{EVENT_STREAM, accepted, ping_comment, streamed},
    plan::Step,
    record::Sent,
    reply::{Ending, Rejection, Transport},
    turn::Turn,
    world::{Shared, World, new_id},
};

pub fn read_send(body: &Value, guest: bool) -> Sent {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let message = &body["messages"][0];
    let attachments = message["metadata"]["attachments"].as_array().into_iter().flatten();
    let parts = message["content"]["parts"].as_array();
    let system_hints: Vec<_> = body["system_hints"].as_array().into_iter().flatten().map(text).collect();
    let prompt = parts.and_then(|parts| parts.last()).map(text).unwrap_or_default();
    let is_mentioned = prompt.contains(&format!("](app://{CONNECTOR})"));
    Sent {
        prompt,
        research: is_mentioned || system_hints.iter().any(|hint| hint.ends_with(CONNECTOR)),
        project_id: body["conversation_mode"]["gizmo_id"].as_str().map(String::from),
        uploads: attachments.clone().filter_map(|file| Some(File::reference(file["id"].as_str()?.into()))).collect(),
        attachments: attachments.map(|attachment| text(&attachment["name"])).collect(),
        temporary: body["history_and_training_disabled"] == true,
        guest,
        work_mode: body["conversation_origin"] == "tpp",
        model: text(&body["model"]),
        effort: text(&body["thinking_effort"]),
        web_search: system_hints.iter().any(|hint| hint == "search"),
        system_hints,
        conversation_id: text(&body["conversation_id"]),
        message_id: text(&message["id"]),
        parent_id: text(&body["parent_message_id"]),
        ..Sent::default()
    }
}

pub async fn send(State(world): Shared, uri: Uri, headers: HeaderMap, Json(body): Json<Value>) -> Response {
    let turn = world.accept(read_send(&body, uri.path().starts_with("/backend-anon")), new_id(), &headers);
    if let Some(rejection) = turn.reply.rejection {
        return reject(&world, rejection);
    }
    tokio::spawn(socket::announce(world, turn.clone()));
    let response = match turn.reply.transport {
        Transport::SocketHandoff | Transport::ResumeHandoff => hand_off(&turn),
        transport => relay(turn.clone(), 0, transport.is_cut()),
    };
    accepted(&turn, response)
}

fn reject(world: &World, rejection: Rejection) -> Response {
    match rejection {
        Rejection::ServerError | Rejection::FailedAck => {
            failure(StatusCode::INTERNAL_SERVER_ERROR, json!("Something went wrong."))
        }
        Rejection::Overloaded => {
            failure(StatusCode::SERVICE_UNAVAILABLE, json!("There was an error generating a response"))
        }
        Rejection::TooLarge => {
            let message = "The message you submitted was too long, please edit it and resubmit.";
            failure(
                StatusCode::PAYLOAD_TOO_LARGE,
                json!({ "code": "message_length_exceeds_limit", "message": message }),
            )
        }
        Rejection::ChatGone => failure(
            StatusCode::NOT_FOUND,
            json!({ "code": "conversation_not_found", "message": "Conversation not found" }),
        ),
        Rejection::Challenge => pages::challenge(&world.setup()),
        Rejection::UsageCap { resets_in_s } => {
            let message = "You've reached the current usage cap for this model. Please try again later.";
            let detail = json!({ "code": "model_cap_exceeded", "clears_in": resets_in_s, "message": message });
            failure(StatusCode::TOO_MANY_REQUESTS, detail)
        }
        Rejection::UnusualActivity => failure(
            StatusCode::FORBIDDEN,
            json!("Unusual activity has been detected from your device. Try again later."),
        ),
    }
}

/// A whole stream, `[DONE]` included, that holds no text.
fn hand_off(turn: &Turn) -> Response {
    let mut kinds = ["resume_sse_endpoint", "subscribe_ws_topic"];
    if turn.reply.transport == Transport::SocketHandoff {
        kinds.reverse();
    }
    let options = kinds.map(|kind| json!({ "type": kind, "topic_id": socket::topic(turn) }));
    let mut deltas = Deltas::default();
    deltas.conversation_id = turn.sent.conversation_id.clone();
    deltas.typed(resume_token());
    deltas.typed(json!({ "type": "stream_handoff", "turn_exchange_id": turn.derived_id(0xffff), "options": options }));
    let body = format!("{ENCODING}{}{DONE}", deltas.events.concat());
    streamed(EVENT_STREAM, async move |pipe| pipe.write(body).await)
}

/// Streams the turn from event number `offset`. The repeated `c`, `p` and `o` carry on from the events before.
fn relay(turn: Arc<Turn>, mut offset: usize, cut_halfway: bool) -> Response {
    streamed(EVENT_STREAM, async move |pipe| {
        let mut follower = turn.follow(0);
        let mut encoder = Encoder::new(turn);
        while let Some(step) = pipe.next_step(&mut follower, ping_comment).await {
            let events = encoder.feed(&step).events;
            let skipped = offset.min(events.len());
            offset -= skipped;
            pipe.write(events[skipped..].concat()).await;
            match step {
                _ if events.last().is_some_and(|event| event == DONE) => return,
                Step::Begin => pipe.write(ping_comment()).await,
                Step::Midpoint if cut_halfway => return pipe.cut().await,
                Step::End(ending) if ending.breaks_connection() => return pipe.cut().await,
                _ => {}
            }
        }
    })
}

pub async fn resume(State(world): Shared, Json(body): Json<Value>) -> Response {
    let unavailable = || failure(StatusCode::NOT_FOUND, json!({ "code": "tokenless_resume_unavailable" }));
    let Some(turn) = world.chat(body["conversation_id"].as_str().unwrap_or_default()).pop() else {
        return unavailable();
    };
    match (turn.reply.transport, turn.ending()) {
        (_, Some(Ending::Lost | Ending::ErrorBanner | Ending::Stopped)) | (Transport::CutAndStored, None) => {
            unavailable()
        }
        (Transport::CutAndStored, Some(_)) => failure(StatusCode::GONE, json!({ "code": "persisted_final_available" })),
        _ => relay(turn, body["offset"].as_u64().unwrap_or_default() as usize, false),
    }
}

pub async fn stop(State(world): Shared, Json(body): Json<Value>) -> Json<Value> {
    world.press_stop(body["conversation_id"].as_str().unwrap_or_default());
    Json(json!({ "status": "ok" }))
}
