//! What can be done to the page in one tab.

use super::pipe::Session;
use super::tap::{self, Rules, Seen};
use super::{BrowserError, Result};
use crate::base::lock;
use chromiumoxide::cdp::browser_protocol::input::{
    DispatchKeyEventParams, DispatchKeyEventType, DispatchMouseEventParams, DispatchMouseEventType, MouseButton,
};
use chromiumoxide::cdp::browser_protocol::{browser, dom, emulation, fetch, io, network, page};
use chromiumoxide::cdp::js_protocol::runtime::{
    CallArgument, CallFunctionOnParams, EvaluateParams, ExecutionContextId,
};
use globset::GlobSet;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

#[derive(Clone)]
pub struct Page {
    session: Session,
    rules: Arc<Mutex<Rules>>,
    frame: String,
    scripts: &'static str,
    /// Our scripts live in a world of their own, which the page cannot see. It ends with each document.
    world: Arc<Mutex<Option<ExecutionContextId>>>,
    is_recorded: Arc<Mutex<bool>>,
}

impl Page {
    pub(super) fn new(session: Session, rules: Arc<Mutex<Rules>>, frame: &str, scripts: &'static str) -> Self {
        Self { session, rules, frame: frame.to_owned(), scripts, world: Arc::default(), is_recorded: Arc::default() }
    }

    pub(super) async fn prepare(&self) -> Result<()> {
        let network = network::EnableParams { max_post_data_size: Some(1), ..Default::default() };
        tokio::try_join!(
            self.session.run(page::EnableParams::default()),
            self.session.run(network),
            // Without it a background tab ignores clicks.
            self.session.run(emulation::SetFocusEmulationEnabledParams::new(true)),
        )
        .map(drop)
    }

    pub fn is_open(&self) -> bool {
        self.session.is_open()
    }

    /// A background tab draws one frame a second unless it is being recorded. Nobody reads this recording.
    pub async fn keep_rendering(&self, wanted: bool) -> Result<()> {
        if std::mem::replace(&mut *lock(&self.is_recorded), wanted) == wanted {
            return Ok(());
        }
        if !wanted {
            return self.session.run(page::StopScreencastParams::default()).await;
        }
        let tiny = page::StartScreencastParams::builder().format(page::StartScreencastFormat::Jpeg);
        self.session.run(tiny.max_width(16).max_height(16).every_nth_frame(1000).build()).await
    }

    /// Names the paths whose responses are captured, and those whose requests can be held.
    pub async fn listen(&self, captured: GlobSet, holdable: impl Iterator<Item = &String>) -> Result<()> {
        *lock(&self.rules) = Rules { captured, ..Rules::default() };
        let pattern = |path| fetch::RequestPattern::builder().url_pattern(format!("*{path}*")).build();
        self.session.run(fetch::EnableParams::builder().patterns(holdable.map(pattern)).build()).await
    }

    /// The page's own requests since `listen`.
    pub fn requests(&self) -> Vec<Seen> {
        lock(&self.rules).seen.clone().into()
    }

    pub async fn browser_version(&self) -> Result<String> {
        let version: Value = self.session.ask(browser::GetVersionParams::default()).await?;
        Ok(version["product"].as_str().unwrap_or_default().to_owned())
    }

    pub fn hold_requests(&self, holding: bool) {
        lock(&self.rules).holding = holding;
    }

    /// Returns once the document has begun to load, or with the network's error.
    pub async fn navigate(&self, url: &str) -> Result<Option<String>> {
        let reply: Value = self.session.ask(page::NavigateParams::new(url)).await?;
        *lock(&self.world) = None;
        Ok(reply["errorText"].as_str().map(str::to_owned))
    }

    /// Calls a function of the page scripts. It is never run twice: a navigation under it is `Refused`.
    pub async fn call<R: DeserializeOwned>(&self, function: &str, argument: impl Serialize) -> Result<R> {
        let reply = self.call_function(function, argument, true).await?;
        R::deserialize(&reply["result"]["value"]).map_err(|error| BrowserError::Script(format!("{function}: {error}")))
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
        let reply: Value = self.session.ask(call).await.inspect_err(|_| *lock(&self.world) = None)?;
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
        let world = self.session.ask::<page::CreateIsolatedWorldReturns>(create).await?.execution_context_id;
        self.session.run(EvaluateParams { context_id: Some(world), ..EvaluateParams::new(self.scripts) }).await?;
        *lock(&self.world) = Some(world);
        Ok(world)
    }

    /// A real click, for controls that ignore a scripted one.
    pub async fn click(&self, [x, y]: [f64; 2]) -> Result<()> {
        self.session.run(DispatchMouseEventParams::new(DispatchMouseEventType::MouseMoved, x, y)).await?;
        for kind in [DispatchMouseEventType::MousePressed, DispatchMouseEventType::MouseReleased] {
            let plain = DispatchMouseEventParams::new(kind, x, y);
            let event = DispatchMouseEventParams { button: Some(MouseButton::Left), click_count: Some(1), ..plain };
            self.session.run(event).await?;
        }
        Ok(())
    }

    pub async fn press_key(&self, name: &str) -> Result<()> {
        let key = chromiumoxide::keys::get_key_definition(name)
            .ok_or_else(|| BrowserError::Script(format!("no key {name}")))?;
        for kind in [DispatchKeyEventType::RawKeyDown, DispatchKeyEventType::KeyUp] {
            let (name, code) = (Some(key.key.into()), Some(key.code.into()));
            let plain = DispatchKeyEventParams::new(kind);
            self.session
                .run(DispatchKeyEventParams { key: name, code, windows_virtual_key_code: Some(key.key_code), ..plain })
                .await?;
        }
        Ok(())
    }

    /// Puts files in the input that a page script finds. False if it finds none.
    pub async fn set_files(&self, function: &str, argument: impl Serialize, files: &[PathBuf]) -> Result<bool> {
        let found = self.call_function(function, argument, false).await?;
        let Some(input) = found["result"]["objectId"].as_str() else { return Ok(false) };
        let plain = dom::SetFileInputFilesParams::new(files.iter().map(|file| file.display().to_string()).collect());
        self.session
            .run(dom::SetFileInputFilesParams { object_id: Some(input.to_owned().into()), ..plain })
            .await
            .map(|()| true)
    }

    /// The bytes of something that the page has already loaded.
    pub async fn loaded_resource(&self, url: &str) -> Result<Vec<u8>> {
        let reply = self.session.ask(page::GetResourceContentParams::new(self.frame.clone(), url)).await?;
        Ok(tap::content(&reply, "content"))
    }

    /// Fetches `url` without cookies and without the page's cross-origin rules.
    pub async fn fetch_anonymously(&self, url: &str) -> Result<Option<Vec<u8>>> {
        #[derive(Deserialize)]
        struct Loaded {
            resource: Value,
        }
        let plain = network::LoadNetworkResourceParams::new(url, network::LoadNetworkResourceOptions::new(true, false));
        let load = network::LoadNetworkResourceParams { frame_id: Some(self.frame.clone().into()), ..plain };
        let resource = self.session.ask::<Loaded>(load).await?.resource;
        let Some(stream) = resource["stream"].as_str().filter(|_| resource["success"] == true) else { return Ok(None) };
        let mut bytes = Vec::new();
        loop {
            let piece: Value = self.session.ask(io::ReadParams::new(stream.to_owned())).await?;
            bytes.extend(tap::content(&piece, "data"));
            if piece["eof"] != false {
                self.session.run(io::CloseParams::new(stream.to_owned())).await?;
                return Ok(Some(bytes));
            }
        }
    }

    pub async fn screenshot(&self) -> Result<Vec<u8>> {
        let reply: Value = self.session.ask(page::CaptureScreenshotParams::default()).await?;
        Ok(tap::binary(&reply["data"]))
    }
}
