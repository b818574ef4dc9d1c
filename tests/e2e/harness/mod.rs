mod client;
mod http;
mod network;

pub use client::Client;
pub use http::Server;
pub use network::Network;
pub use serde_json::{Value, json};
pub use standin::*;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};
use tokio::process::Command;

pub const PATIENCE: Duration = Duration::from_secs(90);

/// Nothing but loopback resolves, and the browser asks nothing of its maker.
pub const BROWSER_ARGS: &str = "--disable-background-networking --disable-component-update --disable-sync --disable-gpu \
    --password-store=basic --use-mock-keychain '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost'";

/// Declares one test for each front end named. ChatGPT's two share a wire, so `wires` leaves one of them out.
macro_rules! on {
    (all: $($rest:tt)*) => { on!([shell Shell, classic Classic, merged ClaudeMerged, claude_classic ClaudeClassic] $($rest)*); };
    (wires: $($rest:tt)*) => { on!([shell Shell, merged ClaudeMerged, claude_classic ClaudeClassic] $($rest)*); };
    (newer: $($rest:tt)*) => { on!([shell Shell, merged ClaudeMerged] $($rest)*); };
    (older: $($rest:tt)*) => { on!([classic Classic, claude_classic ClaudeClassic] $($rest)*); };
    (chatgpt: $($rest:tt)*) => { on!([shell Shell, classic Classic] $($rest)*); };
    (claude: $($rest:tt)*) => { on!([merged ClaudeMerged, claude_classic ClaudeClassic] $($rest)*); };
    ([$($test:ident $front:ident),*] async fn $name:ident($argument:ident) $body:block) => {
        async fn $name($argument: Front) $body
        mod $name {
            $(#[tokio::test] async fn $test() { super::$name(standin::Front::$front).await })*
        }
    };
}

/// A home, a working folder and both stand-ins. `site` is the one under test.
pub struct App {
    pub front: Front,
    pub site: Site,
    pub other: Site,
    pub home: PathBuf,
    pub work: PathBuf,
    variables: Vec<(String, String)>,
    root: tempfile::TempDir,
}

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl App {
    pub async fn on(front: Front) -> Self {
        Self::with(front, Setup::default()).await
    }

    pub async fn with(front: Front, setup: Setup) -> Self {
        let root = tempfile::tempdir().unwrap();
        let [home, work] = ["home", "work"].map(|name| root.path().canonicalize().unwrap().join(name));
        [&home, &work].iter().for_each(|folder| std::fs::create_dir(folder).unwrap());
        let other =
            Site::start(if front.is_claude() { Front::Shell } else { Front::ClaudeMerged }, Setup::default()).await;
        Self { site: Site::start(front, setup).await, variables: Vec::new(), front, other, home, work, root }
    }

    pub fn set(mut self, name: &str, value: impl ToString) -> Self {
        self.variables.push((name.into(), value.to_string()));
        self
    }

    pub fn provider(&self) -> &'static str {
        if self.front.is_claude() { "claude" } else { "chatgpt" }
    }

    pub fn command(&self) -> Command {
        self.command_of(env!("CARGO_BIN_EXE_gpt-tools"))
    }

    pub fn command_of(&self, program: &str) -> Command {
        let (chatgpt, claude) =
            if self.front.is_claude() { (&self.other, &self.site) } else { (&self.site, &self.other) };
        let mut command = Command::new(program);
        command.current_dir(&self.work).kill_on_drop(true).stdin(Stdio::null());
        command.env("GPT_TOOLS_HOME", &self.home).env("GPT_TOOLS_BROWSER_ARGS", BROWSER_ARGS);
        command.env("GPT_TOOLS_CHATGPT_URL", chatgpt.url()).env("GPT_TOOLS_CLAUDE_URL", claude.url());
        command.envs([
            ("GPT_TOOLS_SEND_GAP_MS", "0"),
            ("GPT_TOOLS_TIMEOUT_MS", "80000"),
            ("GPT_TOOLS_IDLE_MS", "60000"),
        ]);
        command.env("GPT_TOOLS_DESKTOP_NOTICES", "false");
        // A browser that is killed leaves a folder there. On macOS the path would be too long for its socket.
        command.envs(cfg!(target_os = "linux").then_some(("TMPDIR", self.root.path())));
        command.env("GPT_TOOLS_HEADLESS", (!has_display()).to_string()).envs(self.variables.iter().cloned());
        command
    }

    pub async fn run(&self, words: &[&str]) -> Ran {
        finished(self.command().args(words)).await
    }

    /// A script's connection.
    pub async fn client(&self) -> Client {
        self.client_named("test").await
    }

    pub async fn client_named(&self, name: &str) -> Client {
        Client::start(self.command(), name).await
    }

    /// The whole text of one answer from the site under test, or its error.
    pub async fn ask(&self, client: &Client, prompt: &str) -> Result<String, String> {
        self.ask_with(client, prompt, json!({})).await.0
    }

    pub async fn ask_with(&self, client: &Client, prompt: &str, mut options: Value) -> (Result<String, String>, Value) {
        let file = format!("answer-{}.txt", sha1_hex(prompt));
        options["requests"] = json!([{ "query": prompt, "output_file": file }]);
        (options["provider"], options["verbatim"]) = (self.provider().into(), true.into());
        let answer = client.call("provider_prompt_batch", options).await;
        let result = &answer.json()["results"][0];
        let text =
            if result["ok"] == true { Ok(self.read(&file)) } else { Err(result["error"].as_str().unwrap().to_owned()) };
        (text, answer.0["_meta"]["items"][0].clone())
    }

    /// Scripts a reply, and asks for it.
    pub async fn get(&self, client: &Client, name: &str, reply: Reply) -> Result<String, String> {
        self.site.script(name, reply);
        self.ask(client, name).await
    }

    pub fn prompts(&self) -> Vec<String> {
        self.site.received().sends.into_iter().map(|send| send.prompt).collect()
    }

    pub fn count(&self, prompt: &str) -> usize {
        self.prompts().iter().filter(|sent| *sent == prompt).count()
    }

    /// Waits until the job's chat is on record, as it is within moments of the send.
    pub async fn mid_answer(&self, gate: &str) {
        self.site.wait_for_gate(gate).await;
        let chat = self.site.received().sends.pop().unwrap().conversation_id;
        eventually("the chat was recorded", async || holds(&self.home.join("journal.db-wal"), &chat)).await;
    }

    pub fn path(&self, name: &str) -> String {
        self.work.join(name).display().to_string()
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.work.join(name)).unwrap()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.work.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }

    pub fn configure(&self, text: &str) {
        std::fs::write(self.home.join("config.json5"), text).unwrap();
    }

    pub fn owner(&self) -> Option<Pid> {
        live_pid(&self.home.join("owner.lock"))
    }

    pub fn browser(&self) -> Option<Pid> {
        live_pid(&self.home.join("browser.pid"))
    }

    /// The renderers that descend from this test's own browser.
    pub async fn renderers(&self) -> Vec<Pid> {
        let listing = finished(Command::new("ps").args(["-eww", "-o", "pid=,ppid=,args="])).await.out;
        let mut family = vec![self.browser().unwrap().as_raw_pid()];
        let mut renderers = Vec::new();
        for line in listing.lines() {
            let mut numbers = line.split_whitespace().map(|number| number.parse::<i32>().unwrap());
            let (pid, parent) = (numbers.next().unwrap(), numbers.next().unwrap());
            if family.contains(&parent) {
                family.push(pid);
                renderers.extend(Pid::from_raw(pid).filter(|_| line.contains("--type=renderer")));
            }
        }
        assert!(!renderers.is_empty());
        renderers
    }

    pub async fn has_window_shown(&self) -> bool {
        let pid = self.browser().unwrap().as_raw_pid().to_string();
        let search = ["search", "--onlyvisible", "--pid", &pid];
        !finished(Command::new("xdotool").args(search)).await.out.is_empty()
    }
}

impl Drop for App {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!(
                "{:#?}",
                self.prompts().iter().map(|p| p.chars().take(80).collect::<String>()).collect::<Vec<_>>()
            );
            for log in files_under(&self.home.join("debug"))
                .iter()
                .filter(|file| file.ends_with("owner.log") || file.ends_with("steps.txt"))
            {
                eprintln!("{}", std::fs::read_to_string(log).unwrap_or_default());
            }
        }
        // The browser's helpers are in the owner's group, and would write into the home as they quit.
        let _ = self.owner().map(|owner| kill_process_group(owner, Signal::KILL));
        [self.owner(), self.browser()].into_iter().flatten().for_each(kill);
        let started = Instant::now();
        while self.browser().is_some() && started.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

/// A site's two front ends share their words, so each takes half of the languages other than English.
pub fn foreign_languages(front: Front) -> impl Iterator<Item = Language> {
    let is_older = matches!(front, Front::Classic | Front::ClaudeClassic);
    Language::ALL.into_iter().skip(1 + usize::from(is_older)).step_by(2)
}

pub fn installed_browser() -> PathBuf {
    let on_path =
        ["google-chrome-stable", "google-chrome", "chromium", "chromium-browser", "microsoft-edge", "brave-browser"];
    let applications = ["Google Chrome", "Chromium", "Microsoft Edge", "Brave Browser"];
    let applications = applications.map(|name| format!("/Applications/{name}.app/Contents/MacOS/{name}"));
    let mut names = std::env::var("GPT_TOOLS_BROWSER").into_iter().chain(on_path.map(String::from)).chain(applications);
    names.find_map(|name| which::which(name).ok()).expect("a browser")
}

pub fn sha1_hex(text: &str) -> String {
    <sha1::Sha1 as sha1::Digest>::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn has_display() -> bool {
    cfg!(target_os = "macos") || std::env::var_os("DISPLAY").is_some()
}

/// Whether a test can ask X about the window.
pub fn has_window_manager() -> bool {
    std::env::var_os("GPT_TOOLS_TEST_WINDOWS").is_some()
}

pub async fn finished(command: &mut Command) -> Ran {
    let output = tokio::time::timeout(PATIENCE, command.output()).await.expect("the command to end").unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { code: output.status.code().unwrap_or(-1), out: text(output.stdout), err: text(output.stderr) }
}

pub fn kill(pid: Pid) {
    let _ = kill_process(pid, Signal::KILL);
}

/// True if the process was alive, and has been seen to die.
pub async fn kill_and_see(pid: Pid) -> bool {
    let was_alive = is_alive(pid);
    kill(pid);
    eventually("it died", async || !is_alive(pid)).await;
    was_alive
}

/// What the image tools send for a description.
pub fn image_prompt(description: &str) -> String {
    format!("Create an image of the following.\n\n{description}")
}

pub fn is_alive(pid: Pid) -> bool {
    let state =
        std::process::Command::new("ps").args(["-o", "stat=", "-p", &pid.as_raw_pid().to_string()]).output().unwrap();
    state.stdout.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

fn live_pid(file: &Path) -> Option<Pid> {
    Pid::from_raw(std::fs::read_to_string(file).ok()?.parse().ok()?).filter(|pid| is_alive(*pid))
}

pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let started = Instant::now();
    while !holds().await {
        assert!(started.elapsed() < PATIENCE, "it never happened that {what}");
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
}

pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

pub fn holds(file: &Path, text: &str) -> bool {
    std::fs::read(file).is_ok_and(|bytes| bytes.windows(text.len()).any(|window| window == text.as_bytes()))
}

#[track_caller]
pub fn assert_has(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "expected {part:?} in {:?}", text.as_ref());
}

#[track_caller]
pub fn assert_fails(outcome: Result<String, String>, code: &str) -> String {
    let error = outcome.expect_err(code);
    assert!(error.starts_with(&format!("{code}: ")), "expected {code}, got {error}");
    error
}
