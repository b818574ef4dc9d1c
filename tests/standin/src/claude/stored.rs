//! A chat as the JSON endpoint gives it, to classic and merged accounts alike.

use axum::{
    Json,
    extract::{Path, State},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};
use serde_json::{Value, json};

use super::{
    ChatPath, ORGANIZATION, failure, files,
    research::ADVANCED,
    tools::Tool,
    transcript::{Block, Span, THINKING_SUMMARY, Transcript},
};
use crate::{clock, file::File, turn::Turn, world::Shared};

pub const ROOT: &str = "00000000-0000-4000-8000-000000000000";

pub async fn conversation(State(world): Shared, Path((organization, id)): ChatPath, headers: HeaderMap) -> Response {
    let chat = match world.read_stored(&id, &headers) {
        Ok(chat) if organization == ORGANIZATION => chat,
        Err(StatusCode::TOO_MANY_REQUESTS) => return failure(429, "rate_limit_error", "Too many requests"),
        _ => return failure(404, "not_found_error", "Not found"),
    };
    let messages: Vec<Value> = chat.iter().flat_map(|turn| messages(turn)).collect();
    Json(json!({
        "uuid": id, "name": world.title(&id), "model": chat.last().map(|turn| turn.model()),
        "project_uuid": world.project_id(&id), "updated_at": chat.last().map(|turn| clock::iso(turn.sent.at_ms / 1000)),
        "settings": {
            "effort_level": world.chat_choice(&id).map(|choice| choice.effort),
            "compass_mode": (world.has_research(&id) == Some(true)).then_some(ADVANCED),
        },
        "current_leaf_message_uuid": messages.last().map(|message| &message["uuid"]), "chat_messages": messages,
    }))
    .into_response()
}

/// A reply is stored once it has ended, and research as it goes; a lost one has no stop reason.
fn messages(turn: &Turn) -> Vec<Value> {
    let message = |id: &str, parent: &str, sender: &str, content: Value| {
        json!({
            "uuid": id, "parent_message_uuid": parent, "sender": sender, "text": "", "content": content,
            "created_at": clock::iso(turn.sent.at_ms / 1000), "attachments": [], "files": [],
        })
    };
    let (prompt_id, transcript) = (&turn.sent.message_id, Transcript::of(turn));
    let prompt = json!([{ "type": "text", "text": turn.sent.prompt, "citations": [] }]);
    let mut messages = vec![message(prompt_id, turn.parent_id.as_deref().unwrap_or(ROOT), "human", prompt)];
    let (inline, uploaded): (Vec<_>, Vec<_>) = turn.sent.uploads.iter().partition(|file| file.id.is_empty());
    let attachment = |file: &File| json!({ "file_name": file.name, "file_size": file.content.len(), "extracted_content": file.text() });
    messages[0]["attachments"] = inline.into_iter().map(attachment).collect();
    messages[0]["files"] = uploaded.into_iter().map(files::describe).collect();
    if transcript.ending.is_some() || turn.run.is_some() && !transcript.blocks.is_empty() {
        let blocks = transcript.blocks.iter().map(|block| content(turn, block)).collect();
        let mut reply = message(&turn.reply_id, prompt_id, "assistant", blocks);
        reply["stop_reason"] = json!(transcript.stop_reason().map(|(name, _)| name));
        messages.push(reply);
    }
    messages
}

pub fn citation(turn: &Turn, index: usize) -> Value {
    let citation = &turn.reply.citations[index];
    let site = citation.site_name();
    json!({
        "uuid": turn.derived_id(0x100 + index), "title": citation.title, "url": citation.url,
        "metadata": { "type": "webpage_metadata", "site_domain": site, "site_name": site },
        "sources": [{ "title": citation.title, "url": citation.url, "source": site }],
    })
}

pub fn content(turn: &Turn, block: &Block) -> Value {
    let cite = |span: &Span| {
        let mut citation = citation(turn, span.citation);
        (citation["start_index"], citation["end_index"]) = (json!(span.start), json!(span.end));
        citation
    };
    match block {
        Block::Thinking => {
            json!({ "type": "thinking", "thinking": "", "summaries": [{ "summary": THINKING_SUMMARY }] })
        }
        Block::ToolUse(tool) => {
            json!({ "type": "tool_use", "id": tool.id(), "name": tool.name(turn), "input": tool.input(turn) })
        }
        Block::ToolResult(tool) => json!({
            "type": "tool_result", "tool_use_id": tool.id(), "name": tool.name(turn),
            "is_error": *tool == Tool::FailedLaunch, "content": tool.output(turn),
        }),
        Block::Text { text, spans } => {
            json!({ "type": "text", "text": text, "citations": spans.iter().map(cite).collect::<Vec<_>>() })
        }
    }
}
