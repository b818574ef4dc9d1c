//! A small MCP client over stdio, which can cancel a call and die like a real one.

use super::PATIENCE;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::process::Stdio;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::{mpsc, oneshot};

pub struct Client {
    pub child: Child,
    pub progress: Arc<Mutex<Vec<String>>>,
    outgoing: mpsc::UnboundedSender<Value>,
    replies: Arc<Mutex<HashMap<u64, oneshot::Sender<Value>>>>,
    last_id: AtomicU64,
}

pub struct Pending {
    id: u64,
    reply: oneshot::Receiver<Value>,
}

/// A tool's result.
#[derive(Debug)]
pub struct Answer(pub Value);

impl Client {
    pub async fn start(mut command: Command, name: &str) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut input, mut output) =
            (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
        let (outgoing, mut queued) = mpsc::unbounded_channel::<Value>();
        let client = Self { child, outgoing, progress: Arc::default(), replies: Arc::default(), last_id: 0.into() };
        tokio::spawn(async move {
            while let Some(message) = queued.recv().await
                && input.write_all(format!("{message}\n").as_bytes()).await.is_ok()
            {}
        });
        let (replies, progress) = (client.replies.clone(), client.progress.clone());
        tokio::spawn(async move {
            while let Ok(Some(line)) = output.next_line().await {
                // A front that is killed can leave half a line.
                let Ok(message) = serde_json::from_str::<Value>(&line) else { break };
                progress.lock().unwrap().extend(message["params"]["message"].as_str().map(str::to_owned));
                if let Some(reply) = message["id"].as_u64().and_then(|id| replies.lock().unwrap().remove(&id)) {
                    let _ = reply.send(message);
                }
            }
            replies.lock().unwrap().clear();
        });
        let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": name, "version": "1" } });
        client.request("initialize", hello).answer().await;
        client.notify("notifications/initialized", json!({}));
        client
    }

    pub fn request(&self, method: &str, params: Value) -> Pending {
        let (id, (sender, reply)) = (self.last_id.fetch_add(1, Ordering::Relaxed), oneshot::channel());
        self.replies.lock().unwrap().insert(id, sender);
        let _ = self.outgoing.send(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }));
        Pending { id, reply }
    }

    fn notify(&self, method: &str, params: Value) {
        let _ = self.outgoing.send(json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    pub fn start_call(&self, tool: &str, arguments: Value) -> Pending {
        self.request("tools/call", json!({ "name": tool, "arguments": arguments, "_meta": { "progressToken": 1 } }))
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Answer {
        self.start_call(tool, arguments).answer().await
    }

    pub async fn tools(&self) -> Vec<Value> {
        self.request("tools/list", json!({})).answer().await.0["tools"].as_array().unwrap().clone()
    }

    pub async fn search(&self, query: &str) -> Answer {
        self.call("gpt_search", json!({ "query": query })).await
    }

    pub async fn status(&self, id: &str, wait_seconds: u32) -> Answer {
        self.call("check_status", json!({ "continuation_id": id, "wait_seconds": wait_seconds })).await
    }

    /// The id of this directory's latest call.
    pub async fn latest_id(&self) -> String {
        self.call("check_status", json!({})).await.text()[..12].to_owned()
    }

    pub fn cancel(&self, pending: Pending) {
        self.notify("notifications/cancelled", json!({ "requestId": pending.id }));
    }
}

impl Pending {
    pub async fn answer(self) -> Answer {
        self.answer_if_alive().await.expect("the server to stay alive")
    }

    pub async fn answer_if_alive(self) -> Option<Answer> {
        let message = tokio::time::timeout(PATIENCE, self.reply).await.expect("a reply in time").ok()?;
        assert!(message["error"].is_null(), "{message}");
        Some(Answer(message["result"].clone()))
    }
}

impl Answer {
    pub fn blocks(&self) -> &[Value] {
        self.0["content"].as_array().unwrap()
    }

    pub fn text(&self) -> &str {
        self.blocks()[0]["text"].as_str().unwrap()
    }

    pub fn note(&self) -> &str {
        self.blocks().last().unwrap()["text"].as_str().unwrap()
    }

    pub fn is_error(&self) -> bool {
        self.0["isError"] == true
    }

    pub fn outcome(&self) -> Result<String, String> {
        if self.is_error() { Err(self.text().to_owned()) } else { Ok(self.text().to_owned()) }
    }

    #[track_caller]
    pub fn ok(&self) -> &str {
        assert!(!self.is_error(), "{}", self.text());
        self.text()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(self.text()).unwrap_or_else(|_| panic!("not JSON: {}", self.text()))
    }

    pub fn meta(&self, key: &str) -> &Value {
        &self.0["_meta"][key]
    }

    pub fn id(&self) -> String {
        let in_note = || self.note().lines().find_map(|line| line.strip_prefix("continuation_id: "));
        self.meta("continuation_id").as_str().or_else(in_note).expect("an id").to_owned()
    }
}
