//! The classic transport: a JSON send, answered with server-sent events.

use std::sync::Arc;

use axum::{
    body::Bytes,
    extract::{Path, State},
    http::HeaderMap,
    response::Response,
};
use serde_json::{Value, json};

use super::{
    BUSY, ChatPath, TOO_LONG, UNUSUAL, WEEK_RESETS_IN_S, error_body, failure, inflated,
    research::ADVANCED,
    session_invalid, stored,
    tools::Tool,
    transcript::{Block, THINKING_SUMMARY},
};
use crate::{
    clock,
    file::File,
    pages,
    pipe::{EVENT_STREAM, accepted, ping_comment, streamed},
    plan::{Piece, Step},
    record::Sent,
    reply::{Ending, Rejection},
    research::{RESEARCH_CLOSING, Stage},
    setup::Session,
    turn::Turn,
    world::{Shared, World},
};

pub async fn completion(State(world): Shared, Path((_, id)): ChatPath, headers: HeaderMap, body: Bytes) -> Response {
    let Ok(body) = serde_json::from_slice::<Value>(&inflated(&headers, &body)) else {
        return failure(400, "invalid_request_error", "Unreadable body");
    };
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let ids = &body["turn_message_uuids"];
    let was_temporary = world.chat(&id).first().is_some_and(|turn| turn.sent.temporary);
    let list = |key: &str| body[key].as_array().into_iter().flatten();
    // Pasted text has no file type.
    let inline = list("attachments").filter(|attachment| attachment["file_type"].is_string());
    let inline = inline.map(|file| File::new(&text(&file["file_name"]), text(&file["extracted_content"])));
    let uploaded: Vec<_> = list("files").filter_map(|id| world.uploads.ready(id.as_str()?)).collect();
    let names = list("attachments").map(|attachment| text(&attachment["file_name"]));
    let creation = &body["create_conversation_params"];
    let sent = Sent {
        prompt: text(&body["prompt"]),
        attachments: names.chain(uploaded.iter().map(|file| file.name.clone())).collect(),
        uploads: inline.chain(uploaded).collect(),
        temporary: was_temporary || creation["is_temporary"] == true,
        guest: world.setup().session != Session::SignedIn,
        model: text(&body["model"]),
        effort: text(&body["effort"]),
        web_search: list("tools").any(|tool| tool["name"] == "web_search"),
        research: world.has_research(&id).unwrap_or(creation["compass_mode"] == ADVANCED),
        project_id: creation["project_uuid"].as_str().map(String::from),
        conversation_id: id,
        message_id: text(&ids["human_message_uuid"]),
        parent_id: text(&body["parent_message_uuid"]),
        ..Sent::default()
    };
    if sent.guest {
        world.record(sent, &headers);
        return session_invalid();
    }
    let turn = world.accept(sent, text(&ids["assistant_message_uuid"]), &headers);
    match turn.reply.rejection {
        Some(rejection) => reject(&world, rejection),
        None => accepted(&turn, relay(turn.clone())),
    }
}

fn reject(world: &World, rejection: Rejection) -> Response {
    match rejection {
        Rejection::ServerError | Rejection::FailedAck => failure(500, "api_error", "Internal server error"),
        Rejection::Overloaded => failure(529, "overloaded_error", BUSY),
        Rejection::TooLarge => failure(413, "invalid_request_error", TOO_LONG),
        Rejection::ChatGone => failure(404, "not_found_error", "Conversation not found"),
        Rejection::Challenge => pages::challenge(&world.setup()),
        Rejection::UnusualActivity => failure(403, "permission_error", UNUSUAL),
        Rejection::UsageCap { resets_in_s } => {
            failure(429, "rate_limit_error", &limit(true, false, resets_in_s).to_string())
        }
    }
}

fn limit(exceeded: bool, on_credits: bool, resets_in_s: u64) -> Value {
    let (status, utilization) = if exceeded { ("exceeded_limit", 1.0) } else { ("within_limit", 0.2) };
    let resets_at = clock::now_s() + resets_in_s;
    json!({
        "type": status, "resetsAt": exceeded.then_some(resets_at), "representativeClaim": "five_hour",
        "overageInUse": on_credits,
        "windows": {
            "5h": { "status": status, "resets_at": resets_at, "utilization": utilization },
            "7d": { "status": "within_limit", "resets_at": clock::now_s() + WEEK_RESETS_IN_S, "utilization": 0.45 },
        },
    })
}

fn relay(turn: Arc<Turn>) -> Response {
    streamed(EVENT_STREAM, async move |pipe| {
        let mut follower = turn.follow(0);
        let mut events =
            Events { turn: &turn, written: String::new(), blocks: 0, in_text: false, input_left: String::new() };
        while let Some(step) = pipe.next_step(&mut follower, ping_comment).await {
            events.feed(&step);
            pipe.write(std::mem::take(&mut events.written)).await;
            match step {
                Step::Midpoint if turn.reply.transport.is_cut() => return pipe.cut().await,
                Step::End(ending) if ending.breaks_connection() => return pipe.cut().await,
                _ => {}
            }
        }
    })
}

struct Events<'a> {
    turn: &'a Turn,
    written: String,
    /// How many blocks are closed, which is the index of the open one.
    blocks: usize,
    in_text: bool,
    /// The rest of the input of the tool call that is open.
    input_left: String,
}

impl Events<'_> {
    fn feed(&mut self, step: &Step) {
        match step {
            Step::Begin => self.begin(),
            Step::Thinking => {
                self.start(json!({ "type": "thinking", "thinking": "", "summaries": [] }));
                self.delta(json!({ "type": "thinking_summary_delta", "summary": { "summary": THINKING_SUMMARY } }));
                self.stop();
            }
            Step::Preamble(text) => {
                self.say(&Piece { text: text.clone(), cites: Vec::new() });
                self.stop();
            }
            Step::ToolCall => self.call_tool(stored::content(self.turn, &Block::ToolUse(Tool::Lookup))),
            Step::ToolResult => self.give_result(Tool::Lookup),
            Step::Files(names) => {
                for tool in Tool::for_files(names.len()) {
                    self.call_tool(stored::content(self.turn, &Block::ToolUse(tool)));
                    self.give_result(tool);
                }
            }
            Step::Text(piece) => self.say(piece),
            Step::Run(stage) => self.reach(*stage),
            Step::End(ending) => self.end(*ending),
            _ => {}
        }
    }

    fn reach(&mut self, stage: Stage) {
        match stage {
            Stage::Planned | Stage::Refused => {
                self.call_tool(stored::content(self.turn, &Block::ToolUse(Tool::Launch)));
                self.give_result(if stage == Stage::Planned { Tool::Launch } else { Tool::FailedLaunch });
            }
            Stage::Working(_) => {}
            Stage::Writing => self.open_call(stored::content(self.turn, &Block::ToolUse(Tool::Report))),
            Stage::Done => {
                self.close_call();
                self.give_result(Tool::Report);
                self.say(&Piece { text: RESEARCH_CLOSING.into(), cites: Vec::new() });
            }
            Stage::Failed => self.give_result(Tool::FailedLaunch),
        }
    }

    fn event(&mut self, event: Value) {
        let (kind, json) = (event["type"].as_str().unwrap_or_default(), event.to_string());
        let padding = " ".repeat(fastrand::usize(..16));
        self.written += &format!("event: {kind}\ndata: {}{padding}}}\n\n", &json[..json.len() - 1]);
    }

    fn start(&mut self, block: Value) {
        self.event(json!({ "type": "content_block_start", "index": self.blocks, "content_block": block }));
    }

    fn delta(&mut self, delta: Value) {
        self.event(json!({ "type": "content_block_delta", "index": self.blocks, "delta": delta }));
    }

    fn stop(&mut self) {
        self.event(json!({ "type": "content_block_stop", "index": self.blocks }));
        self.blocks += 1;
        self.in_text = false;
    }

    fn begin(&mut self) {
        for kind in ["ping", "ping", "ping", "conversation_ready"] {
            self.event(json!({ "type": kind }));
        }
        let message = json!({
            "id": "chatcompl_standin", "type": "message", "role": "assistant", "model": self.turn.model(),
            "parent_uuid": self.turn.sent.message_id, "uuid": self.turn.reply_id, "content": [], "stop_reason": null,
        });
        self.event(json!({ "type": "message_start", "message": message }));
    }

    fn call_tool(&mut self, block: Value) {
        self.open_call(block);
        self.close_call();
    }

    /// The input comes only in the deltas, in pieces that are no JSON by themselves.
    fn open_call(&mut self, mut block: Value) {
        let input = std::mem::replace(&mut block["input"], json!({})).to_string();
        let (head, tail) = input.split_at(input.char_indices().nth(input.chars().count() / 2).map_or(0, |(at, _)| at));
        self.start(block);
        for part in ["", head] {
            self.delta(json!({ "type": "input_json_delta", "partial_json": part }));
        }
        self.input_left = tail.into();
    }

    fn close_call(&mut self) {
        let rest = std::mem::take(&mut self.input_left);
        self.delta(json!({ "type": "input_json_delta", "partial_json": rest }));
        self.stop();
    }

    fn give_result(&mut self, tool: Tool) {
        self.start(stored::content(self.turn, &Block::ToolResult(tool)));
        self.stop();
    }

    fn say(&mut self, piece: &Piece) {
        if !std::mem::replace(&mut self.in_text, true) {
            self.start(json!({ "type": "text", "text": "", "citations": [] }));
        }
        let citations: Vec<_> = piece.cites.iter().map(|&index| stored::citation(self.turn, index)).collect();
        for citation in &citations {
            self.delta(json!({ "type": "citation_start_delta", "citation": citation }));
        }
        self.delta(json!({ "type": "text_delta", "text": piece.text }));
        for citation in &citations {
            self.delta(json!({ "type": "citation_end_delta", "citation_uuid": citation["uuid"] }));
        }
    }

    fn end(&mut self, ending: Ending) {
        let reason = match ending {
            Ending::Stopped | Ending::Lost | Ending::ErrorBanner => return,
            Ending::StreamError => return self.event(error_body("overloaded_error", BUSY)),
            Ending::Finished => "end_turn",
            Ending::Refused => "refusal",
            Ending::LengthLimited => "max_tokens",
            Ending::WaitsForUser => "tool_use",
        };
        if self.in_text {
            self.stop();
        }
        if ending == Ending::WaitsForUser {
            self.call_tool(json!({ "type": "tool_use", "id": "toolu_2", "name": "ask_user_input", "input": {} }));
        }
        let exceeded = self.turn.reply.exceeded_limit;
        self.event(json!({ "type": "message_delta", "delta": { "stop_reason": reason, "stop_sequence": null } }));
        self.event(json!({ "type": "message_limit", "message_limit": limit(exceeded, exceeded, 3600) }));
        self.event(json!({ "type": "message_stop" }));
    }
}
