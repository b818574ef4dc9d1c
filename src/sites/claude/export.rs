//! What saved recordings look like. Exports leave out fields that the site's own stored chats have.

use crate::base::pattern;
use crate::sites::saved::SavedForms;
use crate::sites::{items, text, time};
use crate::text::markdown::{code_ranges, is_within};
use jiff::Timestamp;
use regex::Regex;
use serde_json::{Value, json};
use std::sync::LazyLock;

pub struct ClaudeExports;

impl SavedForms for ClaudeExports {
    fn is_chat(&self, value: &Value) -> bool {
        value["chat_messages"].is_array()
    }

    fn is_event(&self, value: &Value) -> bool {
        let kind = text(&value["type"]);
        kind.starts_with("message_")
            || kind.starts_with("content_block_")
            || (kind == "error" && value["error"].is_object())
    }

    fn changed_at(&self, chat: &Value) -> Option<Timestamp> {
        time(&chat["updated_at"])
    }

    fn restore_export(&self, chat: &mut Value) -> bool {
        let is_export = chat.get("current_leaf_message_uuid").is_none();
        let mut lacked_its_end = false;
        let messages = chat.get_mut("chat_messages").and_then(Value::as_array_mut).into_iter().flatten();
        for message in messages.filter(|message| message["sender"] == "assistant") {
            if items(&message["content"]).len() == 0 && !text(&message["text"]).is_empty() {
                message["content"] = json!([{"type": "text", "text": message["text"]}]);
            }
            message["content"] = items(&message["content"]).flat_map(without_tags).collect();
            lacked_its_end = is_export && message["stop_reason"].is_null();
            if lacked_its_end {
                message["stop_reason"] = "end_turn".into();
            }
        }
        lacked_its_end
    }
}

/// A chat that was saved as plain text has its artifacts and thoughts in tags. They become the blocks that they stand for.
fn without_tags(block: &Value) -> Vec<Value> {
    static TAGGED: LazyLock<Regex> = LazyLock::new(|| {
        let artifact = r#"<antArtifact (?<fields>identifier="[^\n]*")>(?<content>.*?)</antArtifact>"#;
        pattern(&format!("(?ms)^ ?(?:<antThinking>.*?</antThinking>|{artifact})"))
    });
    let written = text(&block["text"]);
    if block["type"] != "text" || !written.contains("</ant") {
        return vec![block.clone()];
    }
    let (code, mut blocks, mut done) = (code_ranges(written), Vec::new(), 0);
    for found in TAGGED.captures_iter(written).filter(|found| !is_within(&code, found.get_match().start())) {
        blocks.push(json!({"type": "text", "text": written[done..found.get_match().start()]}));
        done = found.get_match().end();
        let Some(fields) = found.name("fields") else { continue };
        let field = |name: &str| fields.as_str().split_once(&format!("{name}=\""))?.1.split('"').next();
        let [id, kind, language, title] = ["identifier", "type", "language", "title"].map(field);
        let input = json!({"id": id, "type": kind, "language": language, "title": title, "content": found["content"]});
        blocks.push(json!({"type": "tool_use", "name": "artifacts", "input": input}));
    }
    blocks.push(json!({"type": "text", "text": written[done..], "citations": block["citations"]}));
    blocks
}
