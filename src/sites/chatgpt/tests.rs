mod documents;
mod tagged;
mod text;
mod transport;
mod turns;

use crate::sites::testing::{self, check, events, with};
use crate::sites::{Decoder, SiteId};
use serde_json::{Value, json};

const SITE: SiteId = SiteId::Chatgpt;

/// A finished answer, but for `fields`.
fn said(text: &str, fields: Value) -> Value {
    let message = json!({
        "author": {"role": "assistant"}, "recipient": "all", "status": "finished_successfully", "end_turn": true,
        "content": {"content_type": "text", "parts": [text]}, "metadata": {},
    });
    with(message, fields)
}

fn answer(text: &str) -> Value {
    said(text, json!({}))
}

fn prompt() -> Value {
    said("Why?", json!({"id": "prompt", "author": {"role": "user"}, "end_turn": null}))
}

fn add(number: usize, message: &Value) -> Value {
    json!({"p": "", "o": "add", "c": number, "v": {"message": message, "conversation_id": "chat", "error": null}})
}

fn open(text: &str) -> Value {
    add(1, &said(text, json!({"id": "answer", "status": "in_progress", "end_turn": null})))
}

fn append(text: &str) -> Value {
    json!({"p": "/message/content/parts/0", "o": "append", "v": text})
}

fn finish() -> Value {
    json!({"p": "", "o": "patch", "v": [
        {"p": "/message/status", "o": "replace", "v": "finished_successfully"},
        {"p": "/message/end_turn", "o": "replace", "v": true},
    ]})
}

fn complete() -> Value {
    json!({"type": "message_stream_complete"})
}

fn streamed(all: &[Value]) -> Box<dyn Decoder> {
    testing::after(SITE, &[&events(all)])
}

/// After a whole stream of these messages.
fn turn(messages: &[Value]) -> Box<dyn Decoder> {
    let added = messages.iter().enumerate().map(|(number, message)| add(number, message));
    streamed(&added.chain([complete()]).collect::<Vec<_>>())
}

/// `«`, `¦` and `»` stand for the characters that open, divide and close a marker.
fn marked(text: &str, metadata: Value) -> Value {
    let message = said(text, json!({"metadata": metadata})).to_string();
    serde_json::from_str(&message.replace('«', "\u{e200}").replace('¦', "\u{e202}").replace('»', "\u{e201}")).unwrap()
}

#[track_caller]
fn renders(text: &str, metadata: Value, expected: &str) {
    check(&*turn(&[marked(text, metadata)]), expected);
}

fn socket_item(id: &str, all: &[Value]) -> Value {
    let item =
        json!({"type": "stream-item", "stream_item_id": id, "encoded_item": String::from_utf8(events(all)).unwrap()});
    json!({"topic_id": "topic", "payload": {"type": "conversation-turn-stream", "payload": item}})
}

fn update(kind: &str, message: Value) -> String {
    let update = json!({"conversation_id": "chat", "update_type": kind, "update_content": {"message": message}});
    json!([{"payload": {"type": "conversation-update", "payload": update}}]).to_string()
}

fn sample() -> Vec<u8> {
    let reference =
        json!({"matched_text": "\u{e200}cite\u{e202}turn0search1\u{e201}", "items": [{"url": "https://a.test/"}]});
    events(&[
        add(0, &said("Let me look.", json!({"channel": "commentary"}))),
        open("Thé 😀 "),
        append("tide. \u{e200}cite\u{e202}turn0"),
        json!({"v": "search1\u{e201}"}),
        json!({"p": "/message/metadata/content_references", "v": [reference]}),
        finish(),
        complete(),
    ])
}

#[test]
fn any_split_decodes_alike() {
    check(&*testing::after(SITE, &[&sample()]), "Thé 😀 tide. ([a.test](https://a.test/))");
    testing::any_split_decodes_alike(SITE, &sample());
}

#[test]
fn no_prefix_is_an_answer() {
    testing::no_prefix_is_an_answer(SITE, &sample());
}

#[test]
fn no_input_panics() {
    let tagged = said("<box>\\(x\\)", json!({"metadata": {"model_dil_v2": {"fallbackMarkdown": "\\(x\\)\\!"}}}));
    let documents = [
        json!({"messages": [prompt(), tagged]}).to_string(),
        json!({"current_node": "a", "mapping": {"a": {"message": prompt(), "parent": "a"}}}).to_string(),
        json!({"detail": {"code": "model_cap_exceeded", "clears_in": 60}}).to_string(),
        socket_item("1", &[open("a"), finish(), complete()])
            .to_string()
            .replace("\"type\":\"stream-item\"", "\"conversation_id\":\"chat\""),
        update("add-messages", answer("a")),
    ];
    testing::no_input_panics(SITE, &[&[sample()][..], &documents.map(String::into_bytes)].concat());
}

#[test]
fn a_glimpse_tells_of_the_newest_message_and_shows_no_marker() {
    let content = |content| said("", json!({"content": content}));
    let thoughts = json!({"content_type": "thoughts", "thoughts": [{"summary": "First"}, {"summary": "Tides"}]});
    let written = |text: &str| marked(text, json!({}));
    for (message, expected) in [
        (prompt(), ""),
        (content(json!({"content_type": "model_editable_context"})), ""),
        (content(thoughts), "Thinking: Tides"),
        (said("Let me look.", json!({"channel": "commentary"})), "Thinking: Let me look."),
        (said("{}", json!({"recipient": "web.run"})), "Searching"),
        (said("Output", json!({"author": {"role": "tool", "name": "python"}})), "UsingTool"),
        (said("", json!({"metadata": {"image_gen_async": true}})), "Drawing"),
        (
            written("In «entity¦[\"city\",\"Lima\"]».«cite¦turn0search1»\n\nNext «entity¦[\"ci"),
            "Writing: In Lima. Next",
        ),
        (written(&format!("«products¦{}» Cheap.", "{}".repeat(9_000))), "Writing: Cheap."),
        (written("High.<Cite ref=\"turn0search1\"/> Low.<Cite ref=\"tu"), "Writing: High. Low."),
    ] {
        testing::check_glimpse(&*streamed(&[add(0, &prompt()), add(1, &message)]), expected);
    }
    let long = streamed(&[open(&"é".repeat(500_000)), append(" end")]).glimpse().unwrap().words;
    assert!(long.ends_with("é end") && long.len() <= 1_000, "{long}");
}
