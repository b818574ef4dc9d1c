//! `gpt-tools replay`, which needs no browser and no site.

use serde_json::json;
use std::path::Path;
use std::process::Command;

/// The answer, or the error of a run that failed and printed no answer.
fn replay(site: &str, saved: &[u8]) -> Result<String, String> {
    let home = tempfile::tempdir().unwrap();
    let file = home.path().join("saved");
    std::fs::write(&file, saved).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_gpt-tools"));
    command.envs(["GPT_TOOLS_CHATGPT_URL", "GPT_TOOLS_CLAUDE_URL"].map(|name| (name, "http://127.0.0.1:9")));
    let ran = command.env("GPT_TOOLS_HOME", home.path()).args(["replay", "--site", site]).arg(file).output().unwrap();
    let [out, err] = [ran.stdout, ran.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(ran.status.success(), !out.is_empty(), "{out}{err}");
    if ran.status.success() { Ok(out) } else { Err(err) }
}

const ANSWER: &str = "Thé **tide**\n\nturns.";
const STREAM: &str = r#"event: message_start
data: {"type": "message_start", "message": {}}

data: {"type": "content_block_start", "index": 0, "content_block": {"type": "text"}}

data: {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Thé **tide**\n\nturns."}}

data: {"type": "message_delta", "delta": {"stop_reason": "end_turn"}}

data: {"type": "message_stop"}
"#;
const PAGE: &str = "<div data-turn-key=1>\n<div class=markdown>\n<p>Thé <b>tide</b></p>\n<p>turns.</p></div></div>\n";

fn conversation(status: &str) -> String {
    let content = json!({"content_type": "text", "parts": [ANSWER]});
    let answer = json!({"author": {"role": "assistant"}, "content": content, "status": status, "end_turn": true});
    format!("{:#}", json!({"messages": [{"author": {"role": "user"}}, answer]}))
}

#[test]
fn streams_conversations_and_pages_replay_however_they_were_saved() {
    for (site, clean) in [("claude", STREAM), ("chatgpt", &conversation("finished_successfully")), ("chatgpt", PAGE)] {
        let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in [clean.into(), format!("\u{feff}{clean}").into(), clean.replace('\n', "\r\n").into(), utf16] {
            let saved: Vec<u8> = saved;
            assert_eq!(replay(site, &saved), Ok(format!("{ANSWER}\n")), "{clean}");
        }
    }
}

#[test]
fn what_is_unfinished_or_foreign_is_an_error() {
    for (site, saved, code) in [
        ("claude", &STREAM[..STREAM.len() - 5], "incomplete"),
        ("chatgpt", &conversation("in_progress"), "incomplete"),
        ("chatgpt", &format!("{PAGE}<button data-testid=stop-button></button>"), "incomplete"),
        ("chatgpt", STREAM, "site_changed"),
        ("chatgpt", r#"{"messages": [],}"#, "bad_input"),
        ("claude", "", "site_changed"),
    ] {
        assert!(replay(site, saved.as_bytes()).unwrap_err().starts_with(code), "{saved}");
    }
}

/// Phrases that the answer holds once each, or the error's code.
fn expected(site: &str, name: &str) -> Result<&'static [&'static str], &'static str> {
    Ok(match (site, name) {
        ("chatgpt", "conversation-2026-01-mapping-sanitised.json") => &["Here are some key", "these points?"],
        ("chatgpt", "dom-classic-2026-03-citations-table-math.html") => &["```go\npackage main", "Just say 👍"],
        ("chatgpt", "dom-classic-2026-03-code.html") => &["```python\nprint(\"Hello, World!\")\n```"],
        ("chatgpt", "dom-classic-2026-06-citations-reduced.html") => &["For a bedroom air", "([WIRED](https://"],
        ("chatgpt", "dom-classic-2026-06-split-answer-synthetic.html") => &["Start with a simple", "for cleanup."],
        ("chatgpt", "dom-shell-2026-10-stop-button.html") => return Err("incomplete"),
        ("chatgpt", "dom-shell-2026-11-model-menu-pt.html") => return Err("site_changed"),
        ("chatgpt", "dom-shell-2026-11-turn-abridged.html") => &["# mipsumdolo", "\\[\\lorsi{"],
        ("chatgpt", "request-2026-05-new-chat.json") => return Err("incomplete"),
        ("chatgpt", "stream-2026-05-single-snapshot.sse") => &["2 + 2 = 4."],
        ("chatgpt", "stream-2026-10-dil-plain.sse") => &["Test successful! ✅", "ready to help."],
        ("chatgpt", "stream-2026-10-merged-fragments-abridged.sse") => &["# xxxx-xx", "\\(x\\)"],
        ("chatgpt", "stream-2026-10-signed-out.ndjson") => return Err("signed_out"),
        ("claude", "dom-2025-08-artifact-turn.html") => &["Let me create", "your Reddit platform."],
        ("claude", "dom-2025-12-pasted-attachment-turn.html") => return Err("site_changed"),
        ("claude", "dom-2025-12-table-code-artifact-turn.html") => &["Great question!", "| **Disposal** |"],
        ("claude", "sse-hello-2026-08-19.sse") => &["Hi again! What's up?"],
        ("claude", "sse-plain-2026-10-15.sse") => &["Hello! How can I help you today?"],
        ("claude", "sse-thinking-stopped-2026-10-15.sse") => return Err("incomplete"),
        ("claude", "sse-tool-call-2026-10-15.sse") => &["Aujourd'hui à", "de parapluie."],
        _ => panic!("{site}/{name} has no expected result"),
    })
}

/// Recordings of the real sites belong to others, so they are kept outside the project.
#[test]
fn every_capture_gives_its_result() {
    let Some(folder) = std::env::var_os("GPT_TOOLS_CAPTURES").filter(|folder| !folder.is_empty()) else {
        return eprintln!("Skipped: GPT_TOOLS_CAPTURES is not set.");
    };
    for site in ["chatgpt", "claude"] {
        for file in Path::new(&folder).join(site).read_dir().unwrap().map(Result::unwrap) {
            let name = file.file_name().into_string().unwrap();
            match (replay(site, &std::fs::read(file.path()).unwrap()), expected(site, &name)) {
                (Ok(answer), Ok(phrases)) => {
                    phrases.iter().for_each(|phrase| assert_eq!(answer.matches(phrase).count(), 1, "{name}: {phrase}"))
                }
                (Err(error), Err(code)) => assert!(error.starts_with(code), "{name}: {error}"),
                (found, expected) => panic!("{name} gave {found:?}, not {expected:?}"),
            }
        }
    }
}
