//! Encodes a turn's steps as ChatGPT's messages. Every encoder of one turn gives the same events.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{
    answer, closing,
    deltas::{Change, DONE, Deltas, ENCODING},
    prompt, research,
};
use crate::{
    plan::{Piece, Step},
    reply::{Ending, Shape},
    secrets::RESUME_TOKEN,
    setup::Front,
    turn::Turn,
};

const IMAGE_TOOL: &str = "t2uay3k.sj1i4kz";
const TEXT: &str = "/content/parts/0";
const FALLBACK: &str = "/metadata/model_dil_v2/fallbackMarkdown";

/// What one step puts on the turn's stream and on the account's socket.
#[derive(Default)]
pub struct Output {
    pub events: Vec<String>,
    pub updates: Vec<Value>,
}

pub struct Encoder {
    turn: Arc<Turn>,
    deltas: Deltas,
    updates: Vec<Value>,
    answer: Option<usize>,
    fragment: Option<usize>,
    image: usize,
    /// The answer so far, with citation markers.
    text: String,
    references: Vec<Value>,
    /// The stream has ended, and an image task goes on without it.
    detached: bool,
}

pub fn resume_token() -> Value {
    json!({ "type": "resume_conversation_token", "kind": "topic", "token": RESUME_TOKEN })
}

fn text_content(text: &str) -> Value {
    json!({ "content_type": "text", "parts": [text] })
}

fn with(mut base: Value, fields: Value) -> Value {
    for (key, value) in fields.as_object().into_iter().flatten() {
        base[key] = if base[key].is_object() { with(base[key].take(), value.clone()) } else { value.clone() };
    }
    base
}

impl Encoder {
    pub fn new(turn: Arc<Turn>) -> Self {
        let mut deltas = Deltas::default();
        deltas.conversation_id = turn.sent.conversation_id.clone();
        Self {
            turn,
            deltas,
            updates: Vec::new(),
            answer: None,
            fragment: None,
            image: 0,
            text: String::new(),
            references: Vec::new(),
            detached: false,
        }
    }

    /// The turn's messages as they are stored now.
    pub fn stored(turn: &Arc<Turn>) -> Vec<Value> {
        let mut encoder = Self::new(turn.clone());
        for step in turn.steps() {
            encoder.feed(&step);
        }
        let mut messages = encoder.deltas.messages;
        research::add_widget_state(turn, &mut messages);
        // A merged message starts before its later fragments, and is stored after them.
        messages.sort_by_key(|message| message["metadata"]["is_merged_message"] == true);
        messages
    }

    pub fn feed(&mut self, step: &Step) -> Output {
        let was_detached = self.detached;
        match step {
            Step::Begin => self.begin(),
            Step::Thinking => self.think(),
            Step::Preamble(text) => {
                self.add("assistant", text_content(text), json!({ "channel": "commentary", "end_turn": false }));
            }
            Step::ToolCall => self.call_tool(self.tool_name()),
            Step::ToolResult => self.give_tool_result(),
            Step::Files(_) => {
                self.call_tool("python");
                let output = json!({ "content_type": "execution_output", "text": "Saved." });
                self.add("tool", output, json!({ "author": { "name": "python" } }));
            }
            Step::ImageCall => self.call_image_tool(),
            Step::Preview(index) => self.show_image(*index, false),
            Step::Image(index) => self.show_image(*index, true),
            Step::Text(piece) => self.say(piece),
            Step::Run(_) => {
                for (role, content, fields) in research::launch(&self.turn) {
                    self.add(role, content, fields);
                }
            }
            Step::Midpoint if self.fragment.is_some() => {
                self.close_fragment(false);
                self.think();
            }
            Step::Midpoint | Step::Gate(_) => {}
            Step::End(ending) => self.end(*ending),
        }
        let events = std::mem::take(&mut self.deltas.events);
        Output { events: if was_detached { Vec::new() } else { events }, updates: std::mem::take(&mut self.updates) }
    }

    fn add(&mut self, role: &str, content: Value, fields: Value) -> usize {
        let turn = &self.turn;
        let number = self.deltas.messages.len();
        let mut metadata = json!({ "turn_exchange_id": turn.derived_id(0xffff) });
        if let Some(parent) = self.deltas.messages.last() {
            let model = json!({ "model_slug": turn.model(), "default_model_slug": "auto", "parent_id": parent["id"] });
            metadata = with(metadata, with(model, json!({ "resolved_model_slug": "i-5-mini" })));
            if !turn.sent.effort.is_empty() {
                metadata["thinking_effort"] = json!(turn.sent.effort);
            }
        }
        let message = json!({
            "id": turn.derived_id(number), "author": { "role": role, "name": null, "metadata": {} },
            "create_time": (turn.sent.at_ms + number as u64) as f64 / 1000.0, "update_time": null,
            "content": content, "status": "finished_successfully", "end_turn": null, "weight": 1.0,
            "metadata": metadata, "recipient": "all", "channel": null,
        });
        self.deltas.add(with(message, fields))
    }

    fn begin(&mut self) {
        self.deltas.events.push(ENCODING.into());
        self.deltas.typed(resume_token());
        let sent = &self.turn.sent;
        self.add("user", prompt::content(sent), prompt::fields(sent));
        for end_turn in [json!(true), json!(null)] {
            let hidden = json!({ "is_visually_hidden_from_conversation": true });
            self.add("system", text_content(""), json!({ "end_turn": end_turn, "weight": 0.0, "metadata": hidden }));
        }
        self.add("assistant", json!({ "content_type": "model_editable_context", "model_set_context": "" }), json!({}));
    }

    fn think(&mut self) {
        let thought = json!({ "summary": "Weighing the question", "content": "Private reasoning.", "finished": true });
        self.add("assistant", json!({ "content_type": "thoughts", "thoughts": [thought] }), json!({}));
        let recap = json!({ "content_type": "reasoning_recap", "content": "Thought for 2s" });
        self.add("assistant", recap, json!({ "end_turn": false }));
    }

    fn tool_name(&self) -> &'static str {
        if self.turn.reply.citations.is_empty() { "python" } else { "web.run" }
    }

    fn call_tool(&mut self, name: &str) {
        let call = json!({ "content_type": "code", "language": "unknown", "text": "{\"q\":\"tool input\"}" });
        self.add("assistant", call, json!({ "recipient": name, "end_turn": false }));
    }

    fn give_tool_result(&mut self) {
        let metadata = json!({ "search_result_groups": answer::search_result_groups(&self.turn.reply.citations) });
        let fields = json!({ "author": { "name": self.tool_name() }, "metadata": metadata });
        self.add("tool", text_content("Tool output."), fields);
    }

    fn call_image_tool(&mut self) {
        let call = json!({ "content_type": "code", "language": "json", "text": "{\"size\":\"1024x1024\"}" });
        self.add("assistant", call, json!({ "recipient": IMAGE_TOOL, "end_turn": false }));
        let author = json!({ "author": { "name": IMAGE_TOOL } });
        if self.turn.reply.image_cap {
            let name = "ChatGPTAgentToolRateLimitException";
            self.add("tool", json!({ "content_type": "system_error", "name": name, "text": "Rate limited." }), author);
        } else if self.turn.reply.images.is_some_and(|images| images.asynchronous) {
            let task = json!({ "image_gen_async": true, "image_gen_task_id": self.turn.derived_id(0xfffe) });
            self.add("tool", text_content("Processing image"), with(author, json!({ "metadata": task })));
            self.close_stream();
            self.detached = true;
        }
    }

    fn show_image(&mut self, index: usize, is_final: bool) {
        let images = self.turn.reply.images.unwrap_or_default();
        let pointer = json!({
            "content_type": "image_asset_pointer",
            "asset_pointer": format!("sediment://{}", self.turn.file_id(index, is_final)),
            "size_bytes": if is_final { self.turn.images[index].len() } else { images.preview_png().len() },
            "width": images.width, "height": images.height,
            "metadata": { "generation": { "gen_id": self.turn.derived_id(0xf000 + index) } },
        });
        if is_final {
            let changes = vec![
                Change(TEXT, "replace", pointer),
                Change("/status", "replace", json!("finished_successfully")),
                Change("/metadata/ghostrider/status", "replace", json!("final")),
            ];
            self.deltas.change(self.image, changes);
        } else {
            let fields = json!({
                "author": { "name": IMAGE_TOOL }, "status": "in_progress",
                "metadata": { "ghostrider": { "status": "intermediate" } },
            });
            self.image = self.add("tool", json!({ "content_type": "multimodal_text", "parts": [pointer] }), fields);
        }
        self.update("async-task-update-message", json!({ "message": self.deltas.messages[self.image] }));
    }

    fn update(&mut self, kind: &str, content: Value) {
        if self.detached {
            let id = &self.turn.sent.conversation_id;
            self.updates.push(json!({ "conversation_id": id, "update_type": kind, "update_content": content }));
        }
    }

    fn marker(&mut self, marker: &str, event: &str) {
        let id = &self.turn.reply_id;
        self.deltas.typed(json!({ "type": "message_marker", "message_id": id, "marker": marker, "event": event }));
    }

    /// The shell gives even plain answers a fallback. Huge ones go without, to stay cheap.
    fn has_fallback(&self) -> bool {
        let reply = &self.turn.reply;
        let is_plain = reply.citations.is_empty() && reply.text.len() < 50_000;
        reply.shape == Shape::Dil || self.turn.front == Front::Shell && is_plain
    }

    fn open_answer(&mut self, text: &str, fields: Value) -> usize {
        self.marker("user_visible_token|final_channel_token", "first");
        let mut metadata = json!({ "citations": [], "content_references": [] });
        if self.has_fallback() {
            metadata["model_dil_v2"] = answer::dil_metadata(text);
        }
        let channel = (self.turn.front == Front::Shell).then_some("final");
        let open =
            json!({ "id": self.turn.reply_id, "status": "in_progress", "channel": channel, "metadata": metadata });
        let number = self.add("assistant", text_content(text), with(open, fields));
        self.answer = Some(number);
        number
    }

    fn say(&mut self, piece: &Piece) {
        let turn = self.turn.clone();
        let (shape, citations) = (&turn.reply.shape, &turn.reply.citations);
        let marked = format!("{}{}", piece.text, answer::marker(&piece.cites));
        let reference = (!piece.cites.is_empty()).then(|| {
            answer::content_reference(citations, &piece.cites, self.text.chars().count() + piece.text.chars().count())
        });
        self.text.push_str(&marked);
        self.references.extend(reference.clone());

        let number = match (self.answer, shape) {
            (_, Shape::Snapshot) => return,
            (Some(number), _) => number,
            (None, Shape::Dil) => self.open_answer(answer::DIL_OPENING, json!({})),
            (None, Shape::MergedFragments) => {
                self.open_answer("", json!({ "end_turn": false, "metadata": { "is_merged_message": true } }))
            }
            (None, _) if reference.is_some() => self.open_answer("", json!({})),
            (None, _) => {
                self.open_answer(&marked, json!({}));
                return;
            }
        };
        if *shape == Shape::MergedFragments {
            self.extend_fragment(&marked);
        }

        let mut changes = Vec::new();
        if *shape == Shape::Dil {
            changes.push(Change(TEXT, "append", json!(format!("{}{}", piece.text, answer::dil_tag(&piece.cites)))));
            if reference.is_some() {
                let results = answer::cite_results(citations, &piece.cites, self.references.len());
                changes.push(Change("/metadata/model_dil_v2/appData/opGenui/componentResults", "append", results));
            }
        } else if let Some(reference) = reference {
            // A marker arrives in two deltas.
            let (head, tail) = marked.split_at(marked.rfind("search").unwrap_or_default());
            self.deltas.change(number, vec![Change(TEXT, "append", json!(head))]);
            changes.push(Change(TEXT, "append", json!(tail)));
            changes.push(Change("/metadata/content_references", "append", json!([reference])));
        } else {
            changes.push(Change(TEXT, "append", json!(marked)));
        }
        if let Some(before) = self.deltas.messages[number].pointer(FALLBACK).and_then(Value::as_str) {
            let now = answer::fallback(&self.text);
            changes.push(match now.strip_prefix(before) {
                Some(more) => Change(FALLBACK, "append", json!(more)),
                None => Change(FALLBACK, "replace", json!(now)),
            });
        }
        self.deltas.change(number, changes);
    }

    fn extend_fragment(&mut self, text: &str) {
        let number = self.fragment.unwrap_or_else(|| {
            let metadata = json!({
                "is_message_fragment": true, "merged_message_id": self.turn.reply_id,
                "is_visually_hidden_from_conversation": true,
            });
            let fields = json!({ "status": "in_progress", "channel": "final", "metadata": metadata });
            self.add("assistant", text_content(""), fields)
        });
        self.fragment = Some(number);
        self.deltas.change(number, vec![Change(TEXT, "append", json!(text))]);
    }

    fn close_fragment(&mut self, end_turn: bool) {
        if let Some(number) = self.fragment.take() {
            let status = Change("/status", "replace", json!("finished_successfully"));
            self.deltas.change(number, vec![status, Change("/end_turn", "replace", json!(end_turn))]);
        }
    }

    fn end(&mut self, ending: Ending) {
        match ending {
            Ending::Lost | Ending::ErrorBanner => return,
            Ending::Stopped => {
                // Only the stored message tells of a stop; the stream just ends.
                self.finish_answer("interrupted");
                self.deltas.events.clear();
            }
            Ending::StreamError => {
                let error = "Something went wrong while generating the response.";
                self.deltas.typed(json!({ "message": null, "error": error, "error_code": "server_error" }));
                self.deltas.events.push(DONE.into());
            }
            _ => {
                self.finish_answer(if ending == Ending::LengthLimited { "max_tokens" } else { "stop" });
                if ending == Ending::Refused {
                    let (id, verdict) = (&self.turn.reply_id, json!({ "flagged": true, "blocked": true }));
                    self.deltas
                        .typed(json!({ "type": "moderation", "message_id": id, "moderation_response": verdict }));
                }
                self.close_stream();
            }
        }
        if let Some(number) = self.answer {
            self.update("add-messages", json!({ "messages": [self.deltas.messages[number]] }));
        }
        self.update("async-task-completed", json!({ "task_id": self.turn.derived_id(0xfffe) }));
    }

    fn finish_answer(&mut self, reason: &str) {
        let turn = self.turn.clone();
        let (shape, citations) = (&turn.reply.shape, &turn.reply.citations);
        let metadata = json!({
            "finish_details": { "type": reason }, "is_complete": true,
            "search_result_groups": answer::search_result_groups(citations),
        });
        let finished = json!({ "status": "finished_successfully", "end_turn": true, "metadata": metadata });
        self.close_fragment(true);
        if let Some(number) = self.answer {
            let mut changes = Vec::new();
            if *shape == Shape::Dil {
                changes.push(Change(TEXT, "append", json!(answer::DIL_CLOSING)));
            }
            if !citations.is_empty() {
                let footnote = answer::sources_footnote(citations, self.text.chars().count());
                changes.push(Change("/metadata/content_references", "append", json!([footnote])));
            }
            changes.push(Change("/status", "replace", json!("finished_successfully")));
            changes.push(Change("/end_turn", "replace", json!(true)));
            changes.push(Change("/metadata", "append", metadata));
            self.deltas.change(number, changes);
        } else if !self.text.is_empty() || turn.images.is_empty() || reason == "interrupted" {
            let references = json!({ "metadata": { "content_references": self.references } });
            self.open_answer(&self.text.clone(), with(finished.clone(), references));
        } else {
            return;
        }
        if let (Shape::Choice(other), Some(first)) = (shape, self.answer) {
            let parent = &self.deltas.messages[first]["metadata"]["parent_id"];
            let sibling = json!({ "metadata": { "parent_id": parent, "paragen_variant_choice": 1 } });
            self.add("assistant", text_content(other), with(finished, sibling));
        }
        self.marker("last_token", "last");
    }

    fn close_stream(&mut self) {
        closing::events(&self.turn).into_iter().for_each(|event| self.deltas.typed(event));
        self.deltas.events.push(DONE.into());
    }
}
