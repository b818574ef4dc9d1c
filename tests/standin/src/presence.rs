//! A socket that each page holds: it counts open pages, hears what they saw, and tells them of a new setup.

use std::sync::Arc;

use axum::{
    Router,
    extract::{
        Path, State, WebSocketUpgrade,
        ws::{Message, WebSocket},
    },
    response::Response,
    routing::get,
};
use serde_json::json;

use crate::{
    record::Delay,
    world::{Shared, World},
};

pub fn routes() -> Router<Arc<World>> {
    Router::new().route("/_standin/page/{tab}", get(connect))
}

async fn connect(State(world): Shared, Path(tab): Path<String>, upgrade: WebSocketUpgrade) -> Response {
    upgrade.on_upgrade(async move |socket| {
        count(&world, &tab, 1);
        attend(&world, socket).await;
        count(&world, &tab, -1);
    })
}

fn count(world: &World, tab: &str, change: isize) {
    let mut tabs = world.tabs.lock().unwrap();
    let connections = tabs.entry(tab.into()).or_default();
    *connections = connections.saturating_add_signed(change);
    tabs.retain(|_, connections| *connections > 0);
    world.received.send_modify(|received| {
        received.open_pages = tabs.len();
        received.most_open_pages = received.most_open_pages.max(tabs.len());
    });
}

async fn attend(world: &World, mut socket: WebSocket) {
    let mut setup = world.setup.subscribe();
    setup.mark_changed();
    loop {
        tokio::select! {
            _ = setup.changed() => {
                let _ = socket.send(Message::text(json!(world.setup()).to_string())).await;
            }
            message = socket.recv() => match message {
                Some(Ok(Message::Text(news))) => world.received.send_modify(|received| {
                    received.saw_hidden |= news == "hidden";
                    received.dialogs_dismissed += usize::from(news == "dismissed");
                    received.upgrade_clicks += usize::from(news == "upgrade");
                    received.stray_presses.extend(news.strip_prefix("stray ").map(String::from));
                    received.menu_presses.extend(news.strip_prefix("menu ").map(String::from));
                    received.delays.extend(serde_json::from_str::<Delay>(&news).ok());
                }),
                Some(Ok(Message::Close(_)) | Err(_)) | None => return,
                Some(Ok(_)) => {}
            },
        }
    }
}
