//! Turns a tab's DevTools events into its network traffic, in order and with response bodies.

use super::channel::{Channel, TabEvent};
use super::decode::{binary, content, parse, text};
use crate::base::lock;
use chromiumoxide_cdp::cdp::browser_protocol::fetch::{ContinueRequestParams, FailRequestParams};
use chromiumoxide_cdp::cdp::browser_protocol::network::{
    ErrorReason, GetResponseBodyParams, StreamResourceContentParams,
};
use chromiumoxide_cdp::cdp::browser_protocol::page::HandleJavaScriptDialogParams;
use globset::GlobSet;
use serde_json::Value;
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use url::Url;

const MOST_SEEN: usize = 500;

/// Carries paths, never queries or headers, since those hold credentials.
pub enum Traffic {
    Request {
        id: String,
        path: String,
        writes: bool,
    },
    Response {
        id: String,
        status: u16,
        challenged: bool,
        retry_after: Option<i64>,
    },
    /// Empty unless the request's path is captured.
    Data {
        id: String,
        bytes: Vec<u8>,
    },
    Closed {
        id: String,
        error: Option<String>,
    },
    FrameReceived(String),
    FrameSent,
    Intercepted(Intercepted),
}

/// A request that the page has made and the browser has not yet sent.
pub struct Intercepted {
    pub id: String,
    pub path: String,
    pub body: Vec<u8>,
    pause: String,
    channel: Channel,
}

/// What a page and its tap share.
#[derive(Default)]
pub struct TapState {
    pub captured: GlobSet,
    pub intercepts: bool,
    /// The latest requests since `Page::listen`.
    pub seen: VecDeque<SeenRequest>,
}

#[derive(Clone)]
pub struct SeenRequest {
    id: String,
    pub method: String,
    pub path: String,
    /// 0 until a response has come.
    pub status: u16,
}

#[derive(Clone, Copy, PartialEq)]
enum BodyCapture {
    Ignored,
    Streamed,
    /// It ended before we could ask for it as a stream.
    FetchedAtEnd,
}

struct Tap {
    channel: Channel,
    state: Arc<Mutex<TapState>>,
    traffic: UnboundedSender<Traffic>,
    requests: HashMap<String, BodyCapture>,
}

pub fn start(
    channel: Channel,
    mut events: UnboundedReceiver<TabEvent>,
) -> (Arc<Mutex<TapState>>, UnboundedReceiver<Traffic>) {
    let (traffic, receiver) = unbounded_channel();
    let state = Arc::<Mutex<TapState>>::default();
    let mut tap = Tap { channel, state: state.clone(), traffic, requests: HashMap::new() };
    tokio::spawn(async move {
        while let Some(event) = events.recv().await {
            tap.take(event).await;
        }
    });
    (state, receiver)
}

impl Intercepted {
    pub async fn release(self) -> super::Result<()> {
        self.channel.run(ContinueRequestParams::new(self.pause)).await
    }

    pub async fn block(self) -> super::Result<()> {
        self.channel.run(FailRequestParams::new(self.pause, ErrorReason::Aborted)).await
    }
}

impl Tap {
    async fn take(&mut self, event: TabEvent) {
        let Ok(params) = parse::<Value>(&event.params) else { return };
        let id = text(&params["requestId"]);
        let known = self.requests.get(&id).copied();
        match (event.method.as_str(), known) {
            ("Network.requestWillBeSent", _) if matches!(params["type"].as_str(), Some("Fetch" | "XHR")) => {
                self.open(&id, &params["request"]).await;
            }
            ("Fetch.requestPaused", _) => self.intercept(id, &params).await,
            ("Network.responseReceived", Some(_)) => {
                let response = &params["response"];
                let header = |name: &str| {
                    let mut headers = response["headers"].as_object()?.iter();
                    headers.find(|(found, _)| found.eq_ignore_ascii_case(name))?.1.as_str()
                };
                let status = response["status"].as_u64().unwrap_or_default() as u16;
                if let Some(seen) = lock(&self.state).seen.iter_mut().rfind(|seen| seen.id == id) {
                    seen.status = status;
                }
                self.emit(Traffic::Response {
                    id,
                    status,
                    challenged: header("cf-mitigated") == Some("challenge"),
                    retry_after: header("retry-after").and_then(|seconds| seconds.parse().ok()),
                });
            }
            ("Network.dataReceived", Some(_)) => self.emit(Traffic::Data { id, bytes: binary(&params["data"]) }),
            ("Network.loadingFinished" | "Network.loadingFailed", Some(body)) => {
                self.requests.remove(&id);
                if body == BodyCapture::FetchedAtEnd
                    && let Ok(whole) = self.channel.ask::<Value>(GetResponseBodyParams::new(id.clone())).await
                {
                    self.emit(Traffic::Data { id: id.clone(), bytes: content(&whole, "body") });
                }
                self.emit(Traffic::Closed { id, error: params["errorText"].as_str().map(str::to_owned) });
            }
            ("Network.webSocketFrameReceived", _) if params["response"]["opcode"] == 1 => {
                self.emit(Traffic::FrameReceived(text(&params["response"]["payloadData"])));
            }
            ("Network.webSocketFrameSent", _) => self.emit(Traffic::FrameSent),
            ("Page.frameNavigated", _) if params["frame"]["parentId"].is_null() => {
                // The old document's requests end without an event of their own.
                for id in std::mem::take(&mut self.requests).into_keys() {
                    self.emit(Traffic::Closed { id, error: None });
                }
            }
            ("Page.javascriptDialogOpening", _) => {
                let _ = self.channel.run(HandleJavaScriptDialogParams::new(params["type"] == "beforeunload")).await;
            }
            _ => {}
        }
    }

    /// Asks for the body at once: a quick response is over before its headers are reported.
    async fn open(&mut self, id: &str, request: &Value) {
        if self.requests.get(id).is_some_and(|body| *body != BodyCapture::FetchedAtEnd) {
            return;
        }
        let path = path_of(request);
        let captured = lock(&self.state).captured.is_match(&path);
        if self.requests.insert(id.to_owned(), BodyCapture::Ignored).is_none() {
            let seen = &mut lock(&self.state).seen;
            if seen.len() == MOST_SEEN {
                seen.pop_front();
            }
            seen.push_back(SeenRequest {
                id: id.to_owned(),
                method: text(&request["method"]),
                path: path.clone(),
                status: 0,
            });
            self.emit(Traffic::Request { id: id.to_owned(), path, writes: request["method"] != "GET" });
        }
        if captured {
            let stream = self.channel.ask::<Value>(StreamResourceContentParams::new(id.to_owned())).await;
            self.requests
                .insert(id.to_owned(), if stream.is_ok() { BodyCapture::Streamed } else { BodyCapture::FetchedAtEnd });
            if let Ok(stream) = stream {
                self.emit(Traffic::Data { id: id.to_owned(), bytes: binary(&stream["bufferedData"]) });
            }
        }
    }

    async fn intercept(&mut self, pause: String, params: &Value) {
        let (id, request) = (text(&params["networkId"]), &params["request"]);
        self.open(&id, request).await;
        let entries = request["postDataEntries"].as_array().into_iter().flatten();
        let body = entries.flat_map(|entry| binary(&entry["bytes"])).collect();
        let intercepted = Intercepted { id, path: path_of(request), body, pause, channel: self.channel.clone() };
        if lock(&self.state).intercepts && request["method"] == "POST" {
            self.emit(Traffic::Intercepted(intercepted));
        } else {
            let _ = intercepted.release().await;
        }
    }

    fn emit(&self, traffic: Traffic) {
        let _ = self.traffic.send(traffic);
    }
}

fn path_of(request: &Value) -> String {
    Url::parse(request["url"].as_str().unwrap_or_default()).map(|url| url.path().to_owned()).unwrap_or_default()
}
