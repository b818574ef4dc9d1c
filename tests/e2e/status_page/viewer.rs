//! The person's own Chromium, showing the status page. It shares no code with the browser that the product drives.

use crate::harness::*;
use std::process::Stdio;
use std::time::{Duration, Instant};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout};

/// The innermost visible element that matches a selector and has some words.
const FIND: &str = "(selector, words) => [...document.querySelectorAll(selector)]
    .findLast((element) => element.checkVisibility() && element.innerText.includes(words))";

/// The words that run over two lines, though one could hold them.
const BROKEN_WORDS: &str = r"(() => {
    const [texts, broken] = [document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), []];
    while (texts.nextNode()) {
        if (texts.currentNode.parentElement.closest('.path')) continue;
        for (const word of texts.currentNode.data.matchAll(/(?<!\S)[A-Za-z]{2,20}\b/g)) {
            const range = new Range();
            range.setStart(texts.currentNode, word.index);
            range.setEnd(texts.currentNode, word.index + word[0].length);
            if (new Set([...range.getClientRects()].map((box) => Math.round(box.top))).size > 1) broken.push(word[0]);
        }
    }
    return broken;
})()";

pub struct Viewer {
    /// Every address that the page has asked for.
    pub requests: Vec<String>,
    session: Option<Value>,
    last_id: u64,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    _browser: Child,
    _profile: tempfile::TempDir,
}

impl Viewer {
    pub async fn open(app: &App, server: &Server) -> Self {
        let profile = tempfile::tempdir().unwrap();
        let mut command = app.command_of("sh");
        // DevTools speaks on descriptors 3 and 4.
        command.args(["-c", r#"exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#, "sh"]).arg(installed_browser());
        command.args(shlex::split(BROWSER_ARGS).unwrap()).arg(format!("--user-data-dir={}", profile.path().display()));
        command.args(["--headless", "--no-sandbox", "--remote-debugging-pipe", "about:blank"]);
        let mut browser = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, output) = (browser.stdin.take().unwrap(), BufReader::new(browser.stdout.take().unwrap()));
        let mut viewer = Self {
            requests: Vec::new(),
            session: None,
            last_id: 0,
            input,
            output,
            _browser: browser,
            _profile: profile,
        };
        let clipboard = json!({ "permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"] });
        viewer.send("Browser.grantPermissions", clipboard).await;
        let target = viewer.send("Target.createTarget", json!({ "url": "about:blank" })).await["targetId"].take();
        let mut attached = viewer.send("Target.attachToTarget", json!({ "targetId": target, "flatten": true })).await;
        viewer.session = Some(attached["sessionId"].take());
        viewer.send("Network.enable", json!({})).await;
        viewer.send("Runtime.enable", json!({})).await;
        viewer.send("Emulation.setFocusEmulationEnabled", json!({ "enabled": true })).await;
        viewer.send("Emulation.setTimezoneOverride", json!({ "timezoneId": "Asia/Kolkata" })).await;
        viewer.resize(1280).await;
        viewer.send("Page.navigate", json!({ "url": format!("http://{}/", server.address) })).await;
        viewer.sees(".sites", "").await;
        viewer
    }

    async fn send(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let mut message = json!({ "id": self.last_id, "method": method, "params": params });
        self.session.iter().for_each(|session| message["sessionId"] = session.clone());
        self.input.write_all(format!("{message}\0").as_bytes()).await.unwrap();
        loop {
            let mut bytes = Vec::new();
            tokio::time::timeout(PATIENCE, self.output.read_until(0, &mut bytes)).await.expect(method).unwrap();
            let mut heard: Value = serde_json::from_slice(bytes.split_last().expect("a live browser").1).unwrap();
            assert!(heard["error"].is_null() && heard["method"] != "Runtime.exceptionThrown", "{heard}");
            if heard["id"] == self.last_id {
                return heard["result"].take();
            }
            self.requests.extend(heard["params"]["request"]["url"].as_str().map(str::to_owned));
        }
    }

    pub async fn value(&mut self, expression: &str) -> Value {
        let params = json!({ "expression": expression, "returnByValue": true, "awaitPromise": true });
        let mut reply = self.send("Runtime.evaluate", params).await;
        assert!(reply["exceptionDetails"].is_null(), "{expression}: {reply}");
        reply["result"]["value"].take()
    }

    pub async fn text(&mut self, selector: &str) -> String {
        let all = format!("[...document.querySelectorAll({selector:?})].map((each) => each.innerText).join('\\n')");
        self.value(&all).await.as_str().unwrap().to_owned()
    }

    /// The page polls at once when it is looked at again, which spares a test the pause between polls.
    pub async fn hasten_poll(&mut self) {
        self.value("document.dispatchEvent(new Event('visibilitychange'))").await;
    }

    pub async fn until(&mut self, condition: &str) {
        let started = Instant::now();
        while self.value(&format!("Boolean({condition})")).await != true {
            assert!(started.elapsed() < PATIENCE, "never true: {condition}\n{}", self.text("body").await);
            self.hasten_poll().await;
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }

    pub async fn sees(&mut self, selector: &str, words: &str) {
        self.until(&found(selector, words)).await;
    }

    pub async fn sees_no(&mut self, selector: &str, words: &str) {
        self.until(&format!("!{}", found(selector, words))).await;
    }

    /// Gives the point that it pressed.
    pub async fn press(&mut self, selector: &str, words: &str) -> Value {
        self.sees(selector, words).await;
        let middle = "(element) => (element.scrollIntoView({ block: 'nearest' }), element.getBoundingClientRect())";
        let point = format!(
            "(({{ x, y, width, height }}) => [x + width / 2, y + height / 2])(({middle})({}))",
            found(selector, words)
        );
        let point = self.value(&point).await;
        self.press_at(&point).await;
        point
    }

    pub async fn press_at(&mut self, point: &Value) {
        for (kind, button) in [("mouseMoved", "none"), ("mousePressed", "left"), ("mouseReleased", "left")] {
            let event = json!({ "type": kind, "x": point[0], "y": point[1], "button": button, "clickCount": 1 });
            self.send("Input.dispatchMouseEvent", event).await;
        }
    }

    pub async fn type_text(&mut self, text: &str) {
        self.send("Input.insertText", json!({ "text": text })).await;
    }

    pub async fn press_key(&mut self, key: &str) {
        let (code, text) = if key == "Enter" { (13, "\r") } else { (9, "") };
        for kind in ["keyDown", "keyUp"] {
            let event = json!({ "type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text });
            self.send("Input.dispatchKeyEvent", event).await;
        }
    }

    async fn resize(&mut self, width: u32) {
        let size = json!({ "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false });
        self.send("Emulation.setDeviceMetricsOverride", size).await;
    }

    pub async fn assert_fits_narrow_windows(&mut self) {
        for width in [375, 800, 1280] {
            self.resize(width).await;
            assert_eq!(self.value(BROKEN_WORDS).await, json!([]), "at {width} px");
            let overflow = "document.documentElement.scrollWidth - document.documentElement.clientWidth";
            assert!(self.value(overflow).await.as_i64().unwrap() <= 0, "the page is wider than {width} px");
            let header = self.value("document.querySelector('header').offsetHeight").await;
            assert!(header.as_u64().unwrap() < 130, "a header of {header} px at {width} px");
        }
    }
}

pub fn found(selector: &str, words: &str) -> String {
    format!("({FIND})({selector:?}, {words:?})")
}
