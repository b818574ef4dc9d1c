//! What can be done to the page in one tab.

use super::channel::Channel;
use super::decode::{binary, content};
use super::tap::{SeenRequest, TapState};
use super::{BrowserError, Result};
use crate::base::lock;
use chromiumoxide_cdp::cdp::browser_protocol::input::{
    DispatchKeyEventParams, DispatchKeyEventType, DispatchMouseEventParams, DispatchMouseEventType, MouseButton,
};
use chromiumoxide_cdp::cdp::browser_protocol::{browser, dom, emulation, fetch, io, network, page};
use chromiumoxide_cdp::cdp::js_protocol::runtime::{
    CallArgument, CallFunctionOnParams, EvaluateParams, ExecutionContextId, ReleaseObjectParams,
};
use chromiumoxide_types::Command;
use futures::future::try_join_all;
use globset::GlobSet;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// The keys that work a menu or a dialog, with their legacy `keyCode`.
const KEY_CODES: [(&str, i64); 9] = [
    ("Tab", 9),
    ("Enter", 13),
    ("Escape", 27),
    ("End", 35),
    ("Home", 36),
    ("ArrowLeft", 37),
    ("ArrowUp", 38),
    ("ArrowRight", 39),
    ("ArrowDown", 40),
];

/// One message holds up all the others on the pipe, and is in memory several times over.
const BYTES_IN_PIECE: i64 = 1 << 20;

pub enum Returned {
    Bytes(Vec<u8>),
    Value(Value),
}

#[derive(Clone)]
pub struct Page {
    channel: Channel,
    tap_state: Arc<Mutex<TapState>>,
    frame: String,
    scripts: &'static str,
    /// Our scripts live in a world of their own, which the page cannot see. It ends with each document.
    world: Arc<Mutex<Option<ExecutionContextId>>>,
    is_recorded: Arc<AtomicBool>,
}

impl Page {
    pub(super) fn new(channel: Channel, tap_state: Arc<Mutex<TapState>>, frame: &str, scripts: &'static str) -> Self {
        Self {
            channel,
            tap_state,
            frame: frame.to_owned(),
            scripts,
            world: Arc::default(),
            is_recorded: Arc::default(),
        }
    }

    pub(super) async fn prepare(&self) -> Result<()> {
        let network = network::EnableParams { max_post_data_size: Some(1), ..Default::default() };
        tokio::try_join!(
            self.channel.run(page::EnableParams::default()),
            self.channel.run(network),
            // Without it a background tab ignores clicks.
            self.channel.run(emulation::SetFocusEmulationEnabledParams::new(true)),
        )
        .map(drop)
    }

    pub fn is_open(&self) -> bool {
        self.channel.is_open()
    }

    /// A background tab draws one frame a second unless it is being recorded. Nobody reads this recording.
    pub async fn keep_rendering(&self, wanted: bool) -> Result<()> {
        if self.is_recorded.swap(wanted, Relaxed) == wanted {
            return Ok(());
        }
        if !wanted {
            return self.channel.run(page::StopScreencastParams::default()).await;
        }
        let tiny = page::StartScreencastParams::builder().format(page::StartScreencastFormat::Jpeg);
        self.channel.run(tiny.max_width(16).max_height(16).every_nth_frame(1000).build()).await
    }

    /// Names the paths whose responses are captured, and those whose requests can be intercepted.
    pub async fn listen(&self, captured: GlobSet, interceptable: impl Iterator<Item = &String>) -> Result<()> {
        *lock(&self.tap_state) = TapState { captured, ..TapState::default() };
        let pattern = |path| fetch::RequestPattern::builder().url_pattern(format!("*{path}*")).build();
        self.channel.run(fetch::EnableParams::builder().patterns(interceptable.map(pattern)).build()).await
    }

    /// The page's own requests since `listen`.
    pub fn requests(&self) -> Vec<SeenRequest> {
        lock(&self.tap_state).seen.clone().into()
    }

    pub async fn browser_version(&self) -> Result<String> {
        let version: Value = self.channel.ask(browser::GetVersionParams::default()).await?;
        Ok(version["product"].as_str().unwrap_or_default().to_owned())
    }

    pub fn intercept_requests(&self, intercepts: bool) {
        lock(&self.tap_state).intercepts = intercepts;
    }

    /// Returns once the document has begun to load, or with the network's error.
    pub async fn navigate(&self, url: &str) -> Result<Option<String>> {
        let reply: Value = self.channel.ask(page::NavigateParams::new(url)).await?;
        *lock(&self.world) = None;
        Ok(reply["errorText"].as_str().map(str::to_owned))
    }

    /// Calls a function of the page scripts. It is never run twice: a navigation under it is `Refused`.
    pub async fn call<R: DeserializeOwned>(&self, function: &str, argument: impl Serialize) -> Result<R> {
        let reply = self.call_function(function, argument, true).await?;
        R::deserialize(&reply["result"]["value"]).map_err(|error| BrowserError::Script(format!("{function}: {error}")))
    }

    /// Calls a function that gives a `Blob` with no type, or else a plain value. Bytes that are read from a blob come in
    /// about half the time that they take as a function's result.
    pub async fn call_for_bytes(&self, function: &str, argument: impl Serialize) -> Result<Returned> {
        let mut result = self.call_function(function, argument, false).await?["result"].take();
        let Some(object) = result["objectId"].as_str().map(str::to_owned) else {
            return Ok(Returned::Value(result["value"].take()));
        };
        let blob: io::ResolveBlobReturns = self.channel.ask(io::ResolveBlobParams::new(object.clone())).await?;
        let bytes = self.read_stream(format!("blob:{}", blob.uuid)).await;
        // The page would hold the blob until it was left.
        let _ = self.channel.run(ReleaseObjectParams::new(object)).await;
        bytes.map(Returned::Bytes)
    }

    async fn call_function(&self, function: &str, argument: impl Serialize, by_value: bool) -> Result<Value> {
        let argument = serde_json::to_value(argument).map_err(|error| BrowserError::Script(error.to_string()))?;
        let call = CallFunctionOnParams {
            execution_context_id: Some(self.world().await?),
            arguments: Some(vec![CallArgument::builder().value(argument).build()]),
            await_promise: Some(true),
            return_by_value: Some(by_value),
            user_gesture: Some(true),
            ..CallFunctionOnParams::new(format!("argument => globalThis.{function}?.(argument)"))
        };
        let reply: Value = self.channel.ask(call).await.inspect_err(|_| *lock(&self.world) = None)?;
        match reply["exceptionDetails"]["exception"]["description"].as_str() {
            Some(thrown) => Err(BrowserError::Script(thrown.lines().next().unwrap_or_default().to_owned())),
            // Another process's document can reuse the id of our world.
            None if reply["result"]["type"] == "undefined" => {
                *lock(&self.world) = None;
                Err(BrowserError::Refused { method: function.to_owned(), message: "the page has changed".into() })
            }
            None => Ok(reply),
        }
    }

    async fn world(&self) -> Result<ExecutionContextId> {
        if let Some(world) = *lock(&self.world) {
            return Ok(world);
        }
        let create = page::CreateIsolatedWorldParams::new(self.frame.clone());
        let world = self.channel.ask::<page::CreateIsolatedWorldReturns>(create).await?.execution_context_id;
        self.channel.run(EvaluateParams { context_id: Some(world), ..EvaluateParams::new(self.scripts) }).await?;
        *lock(&self.world) = Some(world);
        Ok(world)
    }

    /// A real click, for controls that ignore a scripted one.
    pub async fn click(&self, [x, y]: [f64; 2]) -> Result<()> {
        let button = |kind| DispatchMouseEventParams {
            button: Some(MouseButton::Left),
            click_count: Some(1),
            ..DispatchMouseEventParams::new(kind, x, y)
        };
        self.dispatch([
            DispatchMouseEventParams::new(DispatchMouseEventType::MouseMoved, x, y),
            button(DispatchMouseEventType::MousePressed),
            button(DispatchMouseEventType::MouseReleased),
        ])
        .await
    }

    pub async fn press_key(&self, name: &str) -> Result<()> {
        let known = KEY_CODES.iter().find(|(known, _)| *known == name);
        let (_, code) = known.ok_or_else(|| BrowserError::Script(format!("no key {name}")))?;
        let key = |kind| DispatchKeyEventParams {
            key: Some(name.into()),
            code: Some(name.into()),
            windows_virtual_key_code: Some(*code),
            ..DispatchKeyEventParams::new(kind)
        };
        self.dispatch([DispatchKeyEventType::RawKeyDown, DispatchKeyEventType::KeyUp].map(key)).await
    }

    /// In order, but with no wait between them: the browser takes up to a frame to confirm each.
    async fn dispatch(&self, events: impl IntoIterator<Item = impl Command>) -> Result<()> {
        try_join_all(events.into_iter().map(|event| self.channel.run(event))).await.map(drop)
    }

    /// Puts files in the input that a page script finds. False if it finds none.
    pub async fn set_files(&self, function: &str, argument: impl Serialize, files: &[PathBuf]) -> Result<bool> {
        let found = self.call_function(function, argument, false).await?;
        let Some(input) = found["result"]["objectId"].as_str() else { return Ok(false) };
        let plain = dom::SetFileInputFilesParams::new(files.iter().map(|file| file.display().to_string()).collect());
        self.channel
            .run(dom::SetFileInputFilesParams { object_id: Some(input.to_owned().into()), ..plain })
            .await
            .map(|()| true)
    }

    /// The bytes of something that the page has already loaded.
    pub async fn loaded_resource(&self, url: &str) -> Result<Vec<u8>> {
        let reply = self.channel.ask(page::GetResourceContentParams::new(self.frame.clone(), url)).await?;
        Ok(content(&reply, "content"))
    }

    /// Fetches `url` without cookies and without the page's cross-origin rules.
    pub async fn fetch_anonymously(&self, url: &str) -> Result<Option<Vec<u8>>> {
        let plain = network::LoadNetworkResourceParams::new(url, network::LoadNetworkResourceOptions::new(true, false));
        let load = network::LoadNetworkResourceParams { frame_id: Some(self.frame.clone().into()), ..plain };
        let resource = self.channel.ask::<Value>(load).await?["resource"].take();
        let Some(stream) = resource["stream"].as_str().filter(|_| resource["success"] == true) else { return Ok(None) };
        self.read_stream(stream.to_owned()).await.map(Some)
    }

    async fn read_stream(&self, stream: String) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        loop {
            let next = io::ReadParams { size: Some(BYTES_IN_PIECE), ..io::ReadParams::new(stream.clone()) };
            let piece: Value = self.channel.ask(next).await?;
            bytes.extend(content(&piece, "data"));
            if piece["eof"] != false {
                return self.channel.run(io::CloseParams::new(stream)).await.map(|()| bytes);
            }
        }
    }

    pub async fn screenshot(&self) -> Result<Vec<u8>> {
        let reply: Value = self.channel.ask(page::CaptureScreenshotParams::default()).await?;
        Ok(binary(&reply["data"]))
    }
}
