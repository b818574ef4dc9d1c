//! `setup` and `service`, for a user whose folder is the test's working folder.

use crate::harness::*;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

const PROGRAM: &str = env!("CARGO_BIN_EXE_gpt-tools");
const QUIETLY: [&str; 3] = ["setup", "--yes", "--no-sign-in"];
const CODEX: &str = "# mine\nmodel = 'o3'\n\n[mcp_servers.gpt-tools]\ncommand = \"python\" # old\nargs = [\"s.py\"]\n\
    tool_timeout_sec = 120\n\n# the last\n[mcp_servers.other]\ncommand = \"x\"\n";
const CURSOR: &str =
    "\u{feff}{\r\n\t// mine\r\n\t\"mcpServers\": {\r\n\t\t\"other\": { \"command\": \"x\" }\r\n\t}\r\n}\r\n";
const SKILL: &str = include_str!("../../skills/gpt-tools/SKILL.md");
const SKILLS: [&str; 2] = [".claude/skills/gpt-tools/SKILL.md", ".agents/skills/gpt-tools/SKILL.md"];
const CONFIG: &str = "{\n  // patient\n  GPT_TOOLS_CLIENTS: {\n    zed: { wait_seconds: 9 },\n  },\n}\n";

/// Keeps the real user's folders and programs out of reach. `bin` is the whole PATH.
async fn user() -> App {
    let app = with_own_folder(App::on(Front::Shell).await);
    let bin = app.path("bin");
    app.set("PATH", bin)
}

fn with_own_folder(app: App) -> App {
    let folder = app.path("");
    let unset = ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME", "MCP_TOOL_TIMEOUT"];
    unset.iter().fold(app.set("HOME", folder), |app, name| app.set(name, ""))
}

async fn succeeds(app: &App, words: &[&str]) -> String {
    let ran = app.run(words).await;
    assert_eq!(ran.code, 0, "{}{}", ran.out, ran.err);
    ran.out
}

async fn answering(app: &App, words: &[&str], answers: &str) -> Ran {
    let file = app.home.join("answers");
    fs::write(&file, answers).unwrap();
    finished(app.command().args(words).stdin(File::open(file).unwrap())).await
}

fn script(app: &App, name: &str, body: &str) {
    app.write(name, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(app.path(name), Permissions::from_mode(0o755)).unwrap();
}

fn parsed(file: impl AsRef<Path>) -> Value {
    json5::from_str(fs::read_to_string(file).unwrap().trim_start_matches('\u{feff}')).unwrap()
}

fn config(app: &App) -> Value {
    parsed(app.home.join("config.json5"))
}

/// The user's files and config.json5.
fn snapshot(app: &App) -> std::collections::BTreeMap<PathBuf, Option<String>> {
    let files = files_under(&app.work).into_iter().chain([app.home.join("config.json5")]);
    files.map(|file| (file.clone(), fs::read_to_string(file).ok())).collect()
}

#[tokio::test]
async fn registering_keeps_the_rest_can_be_repeated_and_is_undone_exactly() {
    let app = user().await;
    app.write("dotfiles/codex", CODEX);
    fs::create_dir(app.path(".codex")).unwrap();
    symlink("../dotfiles/codex", app.path(".codex/config.toml")).unwrap();
    fs::set_permissions(app.path("dotfiles/codex"), Permissions::from_mode(0o600)).unwrap();
    app.write(".cursor/mcp.json", CURSOR);
    app.write(".claude/settings.json", r#"{"env": {"MCP_TOOL_TIMEOUT": "600000"}}"#);
    app.configure(CONFIG);
    let before = snapshot(&app);

    assert_has(succeeds(&app, &["setup", "--print"]).await, &format!("mcp_servers.gpt-tools.command = {PROGRAM:?}"));
    assert_eq!(snapshot(&app), before);

    assert_has(succeeds(&app, &[&QUIETLY[..], &["--temporary-chat"]].concat()).await, "prohibit automated use");
    let entry = json!({ "command": PROGRAM, "env": { "GPT_TOOLS_HOME": app.home } });
    assert_eq!(parsed(app.path(".cursor/mcp.json"))["mcpServers"]["gpt-tools"], entry);
    assert_eq!(parsed(app.path(".claude.json"))["mcpServers"]["gpt-tools"]["type"], "stdio");
    let codex = app.read("dotfiles/codex");
    assert_has(&codex, &format!("command = {PROGRAM:?} # old\nargs = []\ntool_timeout_sec = 120\nsupports_parallel"));
    assert_eq!(codex.contains("\"DISPLAY\""), cfg!(target_os = "linux"));
    assert_eq!(fs::metadata(app.path("dotfiles/codex")).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(
        config(&app)["GPT_TOOLS_CLIENTS"],
        json!({ "zed": { "wait_seconds": 9 }, "claude-code": { "wait_seconds": 580 }, "codex": { "wait_seconds": 100 } })
    );
    assert_eq!(config(&app)["temporary_chat"], true);
    assert_eq!(config(&app)["browser_args"][0], "--disable-background-networking");

    let after = snapshot(&app);
    assert_has(succeeds(&app, &QUIETLY).await, "No settings needed changing.");
    assert_has(succeeds(&app, &["setup", "--undo", "--print"]).await, "Would restore mcp_servers.gpt-tools");
    assert_eq!(snapshot(&app), after);

    succeeds(&app, &["setup", "--undo"]).await;
    assert_eq!(snapshot(&app), before);
    assert!(Path::new(&app.path(".codex/config.toml")).is_symlink());
    assert_has(succeeds(&app, &["setup", "--undo"]).await, "nothing to undo");
}

#[tokio::test]
async fn undoing_restores_a_replaced_entry_and_spares_later_edits() {
    let app = user().await;
    let old = json!({ "type": "http", "url": "http://127.0.0.1:8788/mcp", "headers": { "Authorization": "secret" } });
    app.write(".claude.json", json!({ "mcpServers": { "gpt-tools": old } }).to_string());
    let out = succeeds(&app, &[&QUIETLY[..], &["--clients", "claude-code,cursor"]].concat()).await;
    assert!(!out.contains("secret"), "{out}");

    let mut claude = parsed(app.path(".claude.json"));
    assert_eq!(claude["mcpServers"]["gpt-tools"]["url"], Value::Null);
    claude["starts"] = 2.into();
    app.write(".claude.json", claude.to_string());
    app.write(".cursor/mcp.json", app.read(".cursor/mcp.json").replace(PROGRAM, "/mine"));
    assert_has(succeeds(&app, &["setup", "--undo"]).await, "it has changed since");
    assert_eq!(parsed(app.path(".claude.json")), json!({ "mcpServers": { "gpt-tools": old }, "starts": 2 }));
    assert_has(app.read(".cursor/mcp.json"), "/mine");
}

#[tokio::test]
async fn the_skill_is_installed_updated_and_removed_unless_it_was_edited() {
    let app = user().await;
    let all = [&QUIETLY[..], &["--clients", "claude-code,codex,claude-desktop,cursor"]].concat();
    succeeds(&app, &[&all[..], &["--no-skill"]].concat()).await;
    assert!(!files_under(&app.work).iter().any(|file| file.ends_with("SKILL.md")));
    assert_eq!(succeeds(&app, &all).await.matches("Wrote the skill").count(), 2);
    assert_eq!(SKILLS.map(|file| app.read(file)), [SKILL; 2]);

    // As if an earlier version had written both, and the person had then edited the first.
    let record = app.home.join("skills.json");
    let [now, earlier] = [SKILL, "Earlier."].map(sha1_hex);
    fs::write(&record, fs::read_to_string(&record).unwrap().replace(&now, &earlier)).unwrap();
    app.write(SKILLS[0], "Earlier. And mine.");
    app.write(SKILLS[1], "Earlier.");
    assert_has(succeeds(&app, &all).await, &format!("{} has been edited", app.path(SKILLS[0])));
    assert_eq!(SKILLS.map(|file| app.read(file)), ["Earlier. And mine.", SKILL]);

    assert_eq!(app.run(&["setup", "--undo", "--no-skill"]).await.code, 2);
    assert_has(succeeds(&app, &["setup", "--undo"]).await, "stays, because it has been edited");
    assert_eq!(app.read(SKILLS[0]), "Earlier. And mine.");
    assert!(!Path::new(&app.path(".agents")).exists());
}

#[tokio::test]
async fn a_skill_that_setup_did_not_write_is_never_replaced_or_removed() {
    let app = user().await;
    let both = [&QUIETLY[..], &["--clients", "claude-code,codex"]].concat();
    app.write(SKILLS[0], SKILL);
    fs::create_dir_all(app.path(".agents/skills/gpt-tools")).unwrap();
    symlink("unmounted", app.path(SKILLS[1])).unwrap();
    assert!(!succeeds(&app, &both).await.contains("Wrote the skill"));
    succeeds(&app, &["setup", "--undo"]).await;
    assert!(app.read(SKILLS[0]) == SKILL && Path::new(&app.path(SKILLS[1])).is_symlink());

    fs::remove_dir_all(app.path(".agents")).unwrap();
    app.write(".agents", "not a folder");
    let ran = app.run(&both).await;
    assert_has(ran.out, "FAIL  the skill for Codex: write_failed");
    assert_eq!((ran.code, app.read(".codex/config.toml").contains(PROGRAM)), (1, true));
}

#[tokio::test]
async fn the_wait_follows_the_clients_time_out_unless_a_shorter_one_was_chosen() {
    let app = user().await;
    let wait_for = async |limit: &str| {
        app.write(".codex/config.toml", CODEX.replace("120", limit));
        succeeds(&app, &QUIETLY).await;
        config(&app)["clients"]["codex"]["wait_seconds"].clone()
    };
    assert_eq!([wait_for("120").await, wait_for("600").await], [100, 580]);
    app.configure("{clients: {codex: {wait_seconds: 50}}}");
    assert_eq!([wait_for("600").await, wait_for("40").await], [50, 30]);
}

#[tokio::test]
async fn codex_approval_is_explained_and_changed_only_on_request() {
    let app = user().await;
    app.write(".codex/config.toml", CODEX);
    assert_has(succeeds(&app, &QUIETLY).await, "`codex exec` refuses");
    assert!(!app.read(".codex/config.toml").contains("approval"));
    succeeds(&app, &[&QUIETLY[..], &["--approve-codex"]].concat()).await;
    assert!(!succeeds(&app, &QUIETLY).await.contains("codex exec"));
    assert_has(app.read(".codex/config.toml"), "default_tools_approval_mode = \"approve\"");
    succeeds(&app, &["setup", "--undo"]).await;
    assert_eq!(app.read(".codex/config.toml"), CODEX);
}

#[tokio::test]
async fn answers_come_from_standard_input_and_its_end_changes_nothing() {
    let app = user().await;
    app.write(".codex/config.toml", "");
    app.write(".cursor/mcp.json", "");
    let before = snapshot(&app);
    for answers in ["", "\n", "y\ny\ny\n"] {
        let ran = answering(&app, &["setup", "--no-sign-in"], answers).await;
        assert_has(ran.err.to_lowercase(), "nothing was changed");
        assert_eq!((ran.code, &snapshot(&app)), (1, &before));
    }
    let ran = answering(&app, &["setup", "--no-sign-in"], "Yes\r\nperhaps\n\nn\ny\nn\nn").await;
    assert_has(&ran.out, "Install it for Codex?");
    assert!(!Path::new(&app.path(".agents")).exists());
    assert_has(ran.out, "cannot be recovered after a crash");
    assert_has(app.read(".codex/config.toml"), "tool_timeout_sec = 1800");
    assert_eq!(app.read(".cursor/mcp.json"), "");
    assert_eq!((ran.code, &config(&app)["temporary_chat"]), (0, &json!(true)));
}

#[tokio::test]
async fn a_broken_file_is_left_alone_and_the_other_clients_are_registered() {
    let app = user().await;
    app.write(".claude.json", "{\n\"a\": ");
    app.write(".cursor/mcp.json", "{}");
    let ran = app.run(&QUIETLY).await;
    assert_has(ran.out, ".claude.json is left as it is");
    assert_eq!((ran.code, app.read(".claude.json").as_str()), (2, "{\n\"a\": "));
    assert_has(app.read(".cursor/mcp.json"), PROGRAM);
}

#[tokio::test]
async fn the_python_tool_is_noticed_and_other_python_servers_are_not() {
    let app = user().await;
    script(&app, "bin/gpt-tools", "from mcp_server import main");
    for file in ["old/gpt_search.py", "old/chatgpt_profile/a", "lib/python3.12/site-packages/chatgpt_profile/a"] {
        app.write(file, "");
    }
    let [old, unrelated] = ["old", "unrelated"].map(|folder| app.path(&format!("{folder}/mcp_server.py")));
    app.write("Library/LaunchAgents/com.example.gpt-tools.plist", format!("<string>{old}</string>"));
    app.write("Library/LaunchAgents/unrelated.plist", format!("<string>{unrelated}</string>"));
    let servers = json!({ "chatgpt": { "args": [old] }, "unrelated": { "args": [unrelated] } });
    let project = json!({ "mcpServers": { "gpt-tools": { "command": "gpt-tools" } } });
    app.write(".claude.json", json!({ "mcpServers": servers, "projects": { "/site": project } }).to_string());

    let out = succeeds(&app, &["setup", "--print"]).await;
    for part in [
        "com.example.gpt-tools.plist.off",
        "pip uninstall gpt-tool-use",
        "runs it as `chatgpt`",
        "runs it in /site",
        "old/chatgpt_profile, is not used",
        "site-packages/chatgpt_profile, is not used",
    ] {
        assert_has(&out, part);
    }
    assert!(!out.contains("unrelated"), "{out}");
}

#[tokio::test]
async fn a_site_that_is_signed_in_is_checked_without_a_sign_in() {
    let app = with_own_folder(App::on(Front::Shell).await);
    let out = succeeds(&app, &["setup", "--yes", "--no-clients"]).await;
    assert_has(&out, "ok    ChatGPT sign-in");
    assert!(out.contains("No fault was found.") && !out.contains("Sign in to") && !out.contains("Claude"), "{out}");
}

/// Installs twice, asks and uninstalls, and gives the calls that `program` got.
async fn service_calls(manager: &str, program: &str, file: &str) -> Vec<String> {
    let app = user().await;
    let fake = r#"echo "$*" >> "$HOME/calls"
        case "$*" in
            bootstrap*|*restart*) echo 'state = running' > "$HOME/state" ;;
            bootout*|*disable*) test -s "$HOME/state" && : > "$HOME/state" ;;
            print*|*is-active*) test -s "$HOME/state" && echo 'state = running' ;;
        esac"#;
    script(&app, &format!("bin/{program}"), fake);
    let service = async |words: &[&str]| app.run(&[&["service", "--manager", manager], words].concat()).await;
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();

    let printed = service(&["install", "--port", &port, "--print"]).await.out;
    assert_has(service(&["install", "--port", &port]).await.err, "or pass --port");
    assert_has(service(&["status"]).await.err, "not installed");
    drop(taken);
    for _ in 0..2 {
        assert_eq!(service(&["install", "--port", &port]).await.err, "");
    }
    assert_eq!(app.read(file), printed);
    assert_has(printed, PROGRAM);
    assert_has(service(&["status"]).await.out, &format!("Running at http://127.0.0.1:{port}/mcp"));
    assert_eq!(service(&["uninstall"]).await.code, 0);
    assert!(!Path::new(&app.path(file)).exists());
    let domain = format!("gui/{}", rustix::process::getuid().as_raw());
    let calls = app.read("calls").replace(&domain, "gui").replace(&app.path(""), "~/");
    calls.lines().filter(|call| !call.contains("print") && !call.contains("is-active")).map(String::from).collect()
}

#[tokio::test]
async fn launchd_is_given_the_service_and_gives_it_up() {
    let (stop, start) = ("bootout gui/local.gpt-tools", "bootstrap gui ~/Library/LaunchAgents/local.gpt-tools.plist");
    let calls = service_calls("launchd", "launchctl", "Library/LaunchAgents/local.gpt-tools.plist").await;
    assert_eq!(calls, [stop, start, stop, start, stop]);
}

#[tokio::test]
async fn systemd_is_given_the_service_and_gives_it_up() {
    let start = ["--user daemon-reload", "--user enable gpt-tools.service", "--user restart gpt-tools.service"];
    let stop = ["--user disable --now gpt-tools.service", "--user daemon-reload"];
    let calls = service_calls("systemd", "systemctl", ".config/systemd/user/gpt-tools.service").await;
    assert_eq!(calls, [&start[..], &start, &stop].concat());
}

#[tokio::test]
async fn a_service_that_does_not_start_says_why_and_can_be_removed() {
    let app = user().await;
    script(&app, "bin/systemctl", "echo 'Failed to connect to bus' >&2; exit 1");
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
    let service = async |words: &[&str]| app.run(&[&["service", "--manager", "systemd"], words].concat()).await;
    assert_has(service(&["install", "--port", &port]).await.err, "Failed to connect to bus");
    assert_has(service(&["status"]).await.err, "installed but not running");
    assert_has(service(&["uninstall"]).await.out, "Removed");
}
