//! DevTools messages over the browser's pipe: replies by id, and one ordered queue of events a tab.

use super::{BrowserError, Result};
use crate::base::lock;
use chromiumoxide::Command;
use regex::{Captures, Regex};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use serde_json::value::RawValue;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, oneshot};

const CALL_DEADLINE: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Session {
    id: Option<String>,
    outgoing: mpsc::UnboundedSender<Vec<u8>>,
    routes: Arc<Mutex<Routes>>,
}

pub struct Event {
    pub method: String,
    pub params: Box<RawValue>,
}

type Reply = std::result::Result<Box<RawValue>, String>;

#[derive(Default)]
struct Routes {
    closed: bool,
    last_call: u64,
    calls: HashMap<u64, (Option<String>, oneshot::Sender<Reply>)>,
    tabs: HashMap<String, mpsc::UnboundedSender<Event>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Incoming {
    id: Option<u64>,
    session_id: Option<String>,
    method: Option<String>,
    params: Option<Box<RawValue>>,
    result: Option<Box<RawValue>>,
    error: Option<Refusal>,
}

#[derive(Deserialize)]
struct Refusal {
    message: String,
}

impl Session {
    /// The browser's own session, on NUL-terminated JSON in both directions.
    pub fn connect(
        reader: impl AsyncRead + Unpin + Send + 'static,
        mut writer: impl AsyncWrite + Unpin + Send + 'static,
    ) -> Self {
        let (outgoing, mut queued) = mpsc::unbounded_channel::<Vec<u8>>();
        tokio::spawn(async move {
            while let Some(message) = queued.recv().await
                && writer.write_all(&message).await.is_ok()
            {}
        });
        let routes = Arc::<Mutex<Routes>>::default();
        tokio::spawn(read_messages(reader, routes.clone()));
        Self { id: None, outgoing, routes }
    }

    /// A tab's session and its events. The queue ends when the tab closes or crashes.
    pub fn for_tab(&self, id: String) -> (Self, mpsc::UnboundedReceiver<Event>) {
        let (sender, events) = mpsc::unbounded_channel();
        let mut routes = lock(&self.routes);
        if !routes.closed {
            routes.tabs.insert(id.clone(), sender);
        }
        (Self { id: Some(id), ..self.clone() }, events)
    }

    pub fn is_open(&self) -> bool {
        lock(&self.routes).serves(self.id.as_ref())
    }

    /// Runs a command whose reply does not matter, so that a newer browser's reply cannot fail to parse.
    pub async fn run(&self, command: impl Command) -> Result<()> {
        self.ask::<serde::de::IgnoredAny>(command).await.map(drop)
    }

    pub async fn ask<R: DeserializeOwned>(&self, command: impl Command) -> Result<R> {
        let method = command.identifier().into_owned();
        let (sender, reply) = oneshot::channel();
        let id = {
            let mut routes = lock(&self.routes);
            if !routes.serves(self.id.as_ref()) {
                return Err(BrowserError::Closed);
            }
            routes.last_call += 1;
            let id = routes.last_call;
            routes.calls.insert(id, (self.id.clone(), sender));
            id
        };
        let mut message = json!({ "id": id, "method": method, "params": command });
        if let Some(session) = &self.id {
            message["sessionId"] = session.as_str().into();
        }
        self.outgoing.send(format!("{message}\0").into_bytes()).map_err(|_| BrowserError::Closed)?;
        let Ok(reply) = tokio::time::timeout(CALL_DEADLINE, reply).await else {
            return Err(BrowserError::Unresponsive(method));
        };
        let parsed = reply.map_err(|_| BrowserError::Closed)?.and_then(|raw| parse(&raw).map_err(|e| e.to_string()));
        parsed.map_err(|message| BrowserError::Refused { method, message })
    }
}

impl Routes {
    fn serves(&self, session: Option<&String>) -> bool {
        !self.closed && session.is_none_or(|id| self.tabs.contains_key(id))
    }

    fn deliver(&mut self, message: Incoming) {
        if let Some((_, caller)) = message.id.and_then(|id| self.calls.remove(&id)) {
            let _ = caller.send(message.result.ok_or_else(|| message.error.map(|e| e.message).unwrap_or_default()));
            return;
        }
        let (Some(method), Some(params)) = (message.method, message.params) else { return };
        let ended = match method.as_str() {
            "Target.detachedFromTarget" => parse::<Incoming>(&params).ok().and_then(|detached| detached.session_id),
            "Inspector.targetCrashed" => message.session_id.clone(),
            _ => None,
        };
        if let Some(session) = ended {
            self.tabs.remove(&session);
            self.calls.retain(|_, (caller, _)| caller.as_ref() != Some(&session));
        } else if let Some(tab) = message.session_id.and_then(|id| self.tabs.get(&id)) {
            let _ = tab.send(Event { method, params });
        }
    }
}

async fn read_messages(reader: impl AsyncRead + Unpin, routes: Arc<Mutex<Routes>>) {
    let mut reader = BufReader::with_capacity(1 << 16, reader);
    loop {
        let mut frame = Vec::new();
        if reader.read_until(0, &mut frame).await.is_err() || frame.pop() != Some(0) {
            break;
        }
        match serde_json::from_slice(&frame) {
            Ok(message) => lock(&routes).deliver(message),
            Err(_) => tracing::warn!("the browser sent a message that is not JSON"),
        }
    }
    *lock(&routes) = Routes { closed: true, ..Routes::default() };
}

/// Parses a message. A page's string that was cut inside an emoji would otherwise spoil all of it.
pub fn parse<T: DeserializeOwned>(raw: &RawValue) -> serde_json::Result<T> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\\ud[89ab]..\\ud[c-f]..|(?<lone>\\ud[89a-f]..)|\\.").expect("a literal pattern")
    });
    serde_json::from_str(raw.get()).or_else(|_| {
        let mend = |escape: &Captures| escape.name("lone").map_or(&escape[0], |_| "\u{fffd}").to_owned();
        serde_json::from_str(&ESCAPE.replace_all(raw.get(), mend))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lone_surrogate_spoils_only_itself() {
        let raw = RawValue::from_string(r#""\ud83d\ude00 \\ud83d \ud83d""#.into()).unwrap();
        assert_eq!(parse::<String>(&raw).unwrap(), "😀 \\ud83d \u{fffd}");
    }
}
