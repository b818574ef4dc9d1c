//! DevTools messages over the browser's pipe: replies by id, and one ordered queue of events a tab.

use super::decode::parse;
use super::{BrowserError, Result};
use crate::base::lock;
use chromiumoxide_types::Command;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, oneshot};

const CALL_DEADLINE: Duration = Duration::from_secs(30);

/// The way to the browser itself, or to one of its tabs.
#[derive(Clone)]
pub struct Channel {
    /// The protocol's name for a tab's channel.
    session_id: Option<String>,
    outgoing: mpsc::UnboundedSender<Vec<u8>>,
    routes: Arc<Mutex<Routes>>,
}

pub struct TabEvent {
    pub method: String,
    pub params: Box<RawValue>,
}

/// The result, or the browser's reason for refusing.
type CallResult = std::result::Result<Box<RawValue>, String>;

#[derive(Default)]
struct Routes {
    closed: bool,
    last_call: u64,
    calls: HashMap<u64, (Option<String>, oneshot::Sender<CallResult>)>,
    tabs: HashMap<String, mpsc::UnboundedSender<TabEvent>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Incoming {
    id: Option<u64>,
    session_id: Option<String>,
    method: Option<String>,
    params: Option<Box<RawValue>>,
    result: Option<Box<RawValue>>,
    error: Option<CommandError>,
}

#[derive(Deserialize)]
struct CommandError {
    message: String,
}

impl Channel {
    /// The browser's own channel, on NUL-terminated JSON in both directions.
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
        Self { session_id: None, outgoing, routes }
    }

    /// A tab's channel and its events. The queue ends when the tab closes or crashes.
    pub fn for_tab(&self, id: String) -> (Self, mpsc::UnboundedReceiver<TabEvent>) {
        let (sender, events) = mpsc::unbounded_channel();
        let mut routes = lock(&self.routes);
        if !routes.closed {
            routes.tabs.insert(id.clone(), sender);
        }
        (Self { session_id: Some(id), ..self.clone() }, events)
    }

    pub fn is_open(&self) -> bool {
        lock(&self.routes).serves(self.session_id.as_ref())
    }

    /// Runs a command whose reply does not matter, so that a newer browser's reply cannot fail to parse.
    pub async fn run(&self, command: impl Command) -> Result<()> {
        self.ask::<serde::de::IgnoredAny>(command).await.map(drop)
    }

    pub async fn ask<R: DeserializeOwned>(&self, command: impl Command) -> Result<R> {
        let method = command.identifier().into_owned();
        let result = self.call(&method, json!(command)).await?;
        let parsed = result.and_then(|raw| parse(&raw).map_err(|error| error.to_string()));
        parsed.map_err(|message| BrowserError::Refused { method, message })
    }

    async fn call(&self, method: &str, params: Value) -> Result<CallResult> {
        let (sender, reply) = oneshot::channel();
        let id = lock(&self.routes).expect_reply(self.session_id.clone(), sender)?;
        let mut message = json!({ "id": id, "method": method });
        message["params"] = params;
        if let Some(session_id) = &self.session_id {
            message["sessionId"] = session_id.as_str().into();
        }
        self.outgoing.send(format!("{message}\0").into_bytes()).map_err(|_| BrowserError::Closed)?;
        let Ok(reply) = tokio::time::timeout(CALL_DEADLINE, reply).await else {
            lock(&self.routes).calls.remove(&id);
            return Err(BrowserError::Unresponsive(method.to_owned()));
        };
        reply.map_err(|_| BrowserError::Closed)
    }
}

impl Routes {
    fn serves(&self, session_id: Option<&String>) -> bool {
        !self.closed && session_id.is_none_or(|id| self.tabs.contains_key(id))
    }

    /// Gives the id for a new call.
    fn expect_reply(&mut self, session_id: Option<String>, caller: oneshot::Sender<CallResult>) -> Result<u64> {
        if !self.serves(session_id.as_ref()) {
            return Err(BrowserError::Closed);
        }
        self.last_call += 1;
        self.calls.insert(self.last_call, (session_id, caller));
        Ok(self.last_call)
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
        if let Some(session_id) = ended {
            self.tabs.remove(&session_id);
            self.calls.retain(|_, (caller, _)| caller.as_ref() != Some(&session_id));
        } else if let Some(tab) = message.session_id.and_then(|id| self.tabs.get(&id)) {
            let _ = tab.send(TabEvent { method, params });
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
