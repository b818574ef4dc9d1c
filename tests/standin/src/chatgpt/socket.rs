//! The account's sockets: news of every chat, and turns that were handed off.

use std::{sync::Arc, time::Duration};

use axum::{
    extract::{
        State, WebSocketUpgrade,
        ws::{Message, WebSocket},
    },
    response::Response,
};
use serde_json::{Value, json};
use tokio::{sync::mpsc, task::JoinSet, time::timeout};

use super::encoder::Encoder;
use crate::{
    OTHER_CHATS_WORDS,
    plan::Step,
    reply::Ending,
    turn::Turn,
    world::{Shared, World, new_id},
};

const ACCOUNT_TOPIC: &str = "conversations";

type Frames = mpsc::UnboundedSender<Value>;

pub fn topic(turn: &Turn) -> String {
    format!("conversation-turn-{}", turn.derived_id(0xffff))
}

fn message(topic: &str, kind: &str, payload: Value) -> Value {
    json!({ "type": "message", "topic_id": topic, "payload": { "type": kind, "payload": payload } })
}

fn subscribed(request: &Value, catchups: &[Value]) -> Value {
    let reply = json!({ "type": "subscribe", "topic_id": request["command"]["topic_id"], "catchups": catchups });
    json!([{ "id": request["id"], "type": "reply", "reply": reply }])
}

/// The socket serves the whole account, so it also carries what is said in other chats.
fn of_another_chat() -> [Value; 2] {
    let chat = "7d1e4c09-52b6-4f3a-8a17-c0de5b9e6f24";
    let said = json!({
        "id": "b3a9f6d2-1c84-4e57-9d20-6f7a8e1c3b45", "author": { "role": "assistant" }, "recipient": "all",
        "content": { "content_type": "text", "parts": [OTHER_CHATS_WORDS] },
        "status": "finished_successfully", "end_turn": true, "metadata": {},
    });
    let event = format!("data: {}\n\n", json!({ "message": said, "conversation_id": chat }));
    let item =
        json!({ "type": "stream-item", "conversation_id": chat, "stream_item_id": new_id(), "encoded_item": event });
    let update =
        json!({ "conversation_id": chat, "update_type": "add-messages", "update_content": { "messages": [said] } });
    [
        message("conversation-turn-elsewhere", "conversation-turn-stream", item),
        message(ACCOUNT_TOPIC, "conversation-update", update),
    ]
}

/// Tells every page of the account what becomes of a turn.
pub async fn announce(world: Arc<World>, turn: Arc<Turn>) {
    let tell = |kind, payload| drop(world.account_events.send(message(ACCOUNT_TOPIC, kind, payload)));
    let id = &turn.sent.conversation_id;
    let mut encoder = turn.reply.images.map(|_| Encoder::new(turn.clone()));
    let mut follower = turn.follow(0);
    while let Some(step) = follower.next().await {
        for update in encoder.iter_mut().flat_map(|encoder| encoder.feed(&step).updates) {
            tell("conversation-update", update);
        }
        if matches!(step, Step::Begin | Step::Midpoint) {
            of_another_chat().into_iter().for_each(|event| drop(world.account_events.send(event)));
        }
        match step {
            Step::Begin if turn.parent_id.is_none() => tell("conversation-created", json!({ "conversation_id": id })),
            Step::End(ending) if ending == Ending::Stopped || !ending.comes_halfway() => {
                let payload = json!({ "conversation_id": id, "current_message_id": turn.reply_id });
                tell("conversation-turn-complete", payload);
            }
            _ => {}
        }
    }
}

pub async fn connect(State(world): Shared, upgrade: WebSocketUpgrade) -> Response {
    upgrade.on_upgrade(move |socket| attend(world, socket))
}

async fn attend(world: Arc<World>, mut socket: WebSocket) {
    let (frames, mut outgoing) = mpsc::unbounded_channel::<Value>();
    let mut subscriptions = JoinSet::new();
    loop {
        tokio::select! {
            Some(frame) = outgoing.recv() => {
                let _ = socket.send(Message::text(frame.to_string())).await;
            }
            incoming = socket.recv() => {
                let Some(Ok(incoming)) = incoming else { return };
                for request in serde_json::from_slice::<Vec<Value>>(&incoming.into_data()).unwrap_or_default() {
                    subscriptions.spawn(subscribe(world.clone(), request, frames.clone()));
                }
            }
        }
    }
}

async fn subscribe(world: Arc<World>, request: Value, frames: Frames) {
    let wanted = request["command"]["topic_id"].as_str().unwrap_or_default();
    if wanted == ACCOUNT_TOPIC {
        let mut events = world.account_events.subscribe();
        let _ = frames.send(subscribed(&request, &[]));
        while let Ok(event) = events.recv().await {
            let _ = frames.send(json!([event]));
        }
    } else if let Some(turn) = world.find_turn(|turn| topic(turn) == wanted) {
        relay(turn, &request, frames).await;
    }
}

/// The first text comes as catchups, and each later frame repeats the item before it and ends in another chat's.
async fn relay(turn: Arc<Turn>, request: &Value, frames: Frames) {
    let wrap = |mut payload: Value| {
        payload["conversation_id"] = json!(turn.sent.conversation_id);
        message(&topic(&turn), "conversation-turn-stream", payload)
    };
    let (mut encoder, mut follower) = (Encoder::new(turn.clone()), turn.follow(0));
    let (mut items, mut told) = (Vec::new(), None::<usize>);
    loop {
        let step = timeout(Duration::from_millis(500), follower.next()).await;
        match &step {
            Ok(Some(step)) => {
                for event in encoder.feed(step).events {
                    let id = turn.derived_id(0x8000 + items.len());
                    items.push(wrap(json!({ "type": "stream-item", "stream_item_id": id, "encoded_item": event })));
                }
            }
            Ok(None) => items.push(wrap(json!({ "type": "done" }))),
            Err(_) => {}
        }
        let frame = match told {
            None if matches!(step, Ok(Some(Step::Begin))) => continue,
            None => subscribed(request, &items),
            Some(count) if count == items.len() => json!([wrap(json!({ "type": "heartbeat" }))]),
            Some(count) => json!([&items[count.saturating_sub(1)..], &of_another_chat()[..1]].concat()),
        };
        told = Some(items.len());
        if frames.send(frame).is_err() || matches!(step, Ok(None)) {
            return;
        }
    }
}
