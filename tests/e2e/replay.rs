//! `gpt-tools replay`, which needs no browser and no site.

use base64::prelude::*;
use serde_json::{Value, json};
use std::path::PathBuf;
use std::process::Command;

/// The answer and the remarks, or the error of a run that failed and printed no answer.
fn replay_with_remarks(site: &str, saved: &[u8]) -> Result<[String; 2], String> {
    let home = tempfile::tempdir().unwrap();
    let file = home.path().join("saved");
    std::fs::write(&file, saved).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_gpt-tools"));
    command.envs(["GPT_TOOLS_CHATGPT_URL", "GPT_TOOLS_CLAUDE_URL"].map(|name| (name, "http://127.0.0.1:9")));
    let ran = command.env("GPT_TOOLS_HOME", home.path()).args(["replay", "--site", site]).arg(file).output().unwrap();
    let [out, err] = [ran.stdout, ran.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(ran.status.success(), !out.is_empty() || err.starts_with("image: "), "{out}{err}");
    if ran.status.success() { Ok([out, err]) } else { Err(err) }
}

fn replay(site: &str, saved: &[u8]) -> Result<String, String> {
    replay_with_remarks(site, saved).map(|[answer, _]| answer)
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
        ("claude", "PK\u{3}\u{4}", "bad_input"),
    ] {
        assert!(replay(site, saved.as_bytes()).unwrap_err().starts_with(code), "{saved}");
    }
}

fn message(role: &str, part: Value) -> Value {
    let content = json!({"content_type": "multimodal_text", "parts": [part]});
    json!({"id": role, "author": {"role": role}, "content": content, "status": "finished_successfully", "end_turn": true})
}

/// The data of each event of a ChatGPT stream whose answer comes in two pieces.
fn events(first: &str, second: &str) -> Vec<String> {
    let opening = json!({"message": message("assistant", first.into()), "conversation_id": "chat"});
    let all = [
        json!({"p": "", "o": "add", "c": second.len(), "v": opening}),
        json!({"p": "/message/content/parts/0", "o": "append", "v": ""}),
        json!({"v": second}),
        json!({"type": "message_stream_complete"}),
    ];
    all.iter().map(Value::to_string).chain(["[DONE]".into()]).collect()
}

fn each(events: &[String], form: impl Fn(&str) -> String) -> String {
    events.iter().map(|data| form(data) + "\n").collect()
}

#[test]
fn a_stream_replays_from_every_form_that_people_save() {
    let claudes: Vec<_> = STREAM.lines().filter_map(|line| Some(line.strip_prefix("data: ")?.to_owned())).collect();
    for (site, events) in [("chatgpt", events("Thé **tide**", "\n\nturns.")), ("claude", claudes)] {
        let stream = each(&events, |data| format!("event: any\ndata: {data}\n"));
        let response = |content: Value| json!({"response": {"content": content}});
        let har = |body: Value| {
            let script = response(json!({"mimeType": "text/javascript", "text": "let a = {\ndata: b}"}));
            json!({"log": {"entries": [script, response(body), script]}}).to_string()
        };
        let pieces = stream.chars().collect::<Vec<_>>().chunks(7).map(String::from_iter).collect::<Vec<_>>();
        for saved in [
            format!("HTTP/2 200\ncontent-type: text/event-stream\n\n{stream}"),
            each(&events, |data| format!("  data: {data}")),
            each(&events, str::to_owned),
            each(&events, |data| format!("delta\t{data}\t12:00:00.000")),
            each(&events, |data| json!({"event": "any", "data": data}).to_string()),
            each(&pieces, |piece| json!({"at": "noon", "chunk": piece}).to_string()),
            json!(stream.lines().collect::<Vec<_>>()).to_string(),
            json!({"url": "/", "body": stream}).to_string(),
            har(json!({"mimeType": "text/event-stream", "text": stream})),
            har(
                json!({"mimeType": "text/event-stream", "encoding": "base64", "text": BASE64_STANDARD.encode(&stream)}),
            ),
        ] {
            assert_eq!(replay(site, saved.as_bytes()), Ok(format!("{ANSWER}\n")), "{saved}");
        }
    }
}

#[test]
fn of_several_turns_the_last_replays_and_a_damaged_one_does_not() {
    let (old, mut new) = (events("Old", " one."), events("New", "."));
    let saved = |new: &[String]| each(&[&old, new].concat(), str::to_owned);
    assert_eq!(replay("chatgpt", saved(&new).as_bytes()).unwrap(), "New.\n");
    assert!(replay("chatgpt", saved(&new[..2]).as_bytes()).unwrap_err().starts_with("incomplete"));
    new[2].pop();
    assert!(replay("chatgpt", saved(&new).as_bytes()).is_err());
}

#[test]
fn socket_frames_replay_without_those_of_other_chats() {
    let frame = |chat: &str, data: &str| {
        let item = json!({"conversation_id": chat, "encoded_item": format!("data: {data}")});
        json!([{"topic_id": chat, "payload": {"type": "conversation-turn-stream", "payload": item}}]).to_string()
    };
    let handoff = json!({"type": "stream_handoff", "conversation_id": "chat", "options": [{"topic_id": "chat"}]});
    let (ours, theirs) =
        (each(&events("Ours", "."), |data| frame("chat", data)), each(&events("No", "!"), |data| frame("b", data)));
    for saved in [format!("{theirs}{ours}"), format!("data: {handoff}\n\ndata: [DONE]\n\n{ours}{theirs}")] {
        assert_eq!(replay("chatgpt", saved.as_bytes()).unwrap(), "Ours.\n");
    }
}

#[test]
fn an_export_gives_its_latest_chat_and_says_so() {
    let chatgpts = |time: u32, text: &str| {
        let node = |role: &str, parent: &str, time: u32| {
            let content = json!({"content_type": "text", "parts": [text]});
            json!({"parent": parent, "message": {"author": {"role": role}, "content": content, "create_time": time}})
        };
        json!({"update_time": time, "mapping": {"a": node("assistant", "p", 2), "p": node("user", "", 1)}})
    };
    let claudes = |day: u32, text: &str| {
        let messages = json!([{"sender": "human"}, {"sender": "assistant", "text": text}]);
        json!({"updated_at": format!("2026-01-0{day}T00:00:00Z"), "chat_messages": messages})
    };
    let tagged =
        "<antThinking>Hm.</antThinking>\n<antArtifact identifier=\"a\" type=\"text/markdown\">New.</antArtifact>";
    for (site, chats) in
        [("chatgpt", [chatgpts(2, "New."), chatgpts(1, "Old.")]), ("claude", [claudes(2, tagged), claudes(1, "Old.")])]
    {
        for saved in
            [json!(chats).to_string(), format!("{}\n{}", json!({"v": 1, "raw": chats[0].to_string()}), chats[1])]
        {
            let [answer, remarks] = replay_with_remarks(site, saved.as_bytes()).unwrap();
            assert_eq!(answer, "New.\n");
            assert!(remarks.contains("2 chats") && remarks.contains("whether this answer was finished"), "{remarks}");
        }
    }
}

#[test]
fn images_files_and_missing_parts_are_named_on_standard_error() {
    let chat = |role, part| json!({"messages": [message("user", "Go".into()), message(role, part)]}).to_string();
    let image = chat("tool", json!({"content_type": "image_asset_pointer", "asset_pointer": "sediment://file_1"}));
    assert_eq!(replay_with_remarks("chatgpt", image.as_bytes()).unwrap(), ["", "image: file_1\n"]);
    let widget = "\u{e200}forecast\u{e202}turn0forecast0\u{e201}";
    let partial = chat("assistant", format!("[Get](sandbox:/a.csv) {widget}").into());
    let [answer, remarks] = replay_with_remarks("chatgpt", partial.as_bytes()).unwrap();
    assert_eq!(answer, "[Get](sandbox:/a.csv) [Missing here: forecast widget]\n");
    assert!(remarks.starts_with("warning: ") && remarks.ends_with("file: a.csv\n"), "{remarks}");
    let error = replay("chatgpt", chat("assistant", widget.into()).as_bytes()).unwrap_err();
    assert!(error.starts_with("incomplete") && error.contains("forecast widget"), "{error}");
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
fn folder(variable: &str) -> PathBuf {
    std::env::var_os(variable).expect(variable).into()
}

#[test]
#[ignore = "needs the folder that GPT_TOOLS_MISREAD names"]
fn every_stream_and_chat_that_was_misread_gives_its_result() {
    let folder = folder("GPT_TOOLS_MISREAD");
    let cases: Value = serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let names = folder.read_dir().unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
    let is_input = |name: &String| name.ends_with(".sse") || (name.ends_with(".json") && name != "expected.json");
    let names: Vec<_> = names.filter(is_input).collect();
    assert!(!names.is_empty());
    for name in names {
        let listed = |key: &str| cases[&name][key].as_array().into_iter().flatten().filter_map(Value::as_str);
        let mut wanted: Vec<_> = listed("contains").collect();
        // Its case allows an error or the rows, and we give the rows.
        wanted.extend((name == "chatgpt-fallback-loses-rows.sse").then_some("| Tent | 1 |\n| Pegs | 12 |"));
        let outcome = replay_with_remarks(name.split('-').next().unwrap(), &std::fs::read(folder.join(&name)).unwrap());
        if wanted.is_empty() {
            assert!(cases[&name]["fails"] == true && outcome.is_err(), "{name} gave {outcome:?}");
            continue;
        }
        let [answer, remarks] = outcome.expect(&name);
        let searched = if cases[&name]["where"].is_string() { answer + &remarks } else { answer };
        wanted.iter().for_each(|text| assert!(searched.contains(text), "{name} lacks {text}: {searched}"));
        listed("lacks").for_each(|text| assert!(!searched.contains(text), "{name} has {text}: {searched}"));
        assert!(!remarks.contains("warning"), "{name}: {remarks}");
    }
}

#[test]
#[ignore = "needs the folder that GPT_TOOLS_CAPTURES names"]
fn every_capture_gives_its_result() {
    for site in ["chatgpt", "claude"] {
        for file in folder("GPT_TOOLS_CAPTURES").join(site).read_dir().unwrap().map(Result::unwrap) {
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
