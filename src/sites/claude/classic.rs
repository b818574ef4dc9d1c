//! The classic transport: one JSON request, answered by server-sent events.

use super::assembly::{Assembly, researching};
use super::blocks::{self, Message};
use super::errors;
use super::tools::{LAUNCHES_RESEARCH, activity_of};
use crate::base::failure::Failure;
use crate::sites::{Activity, Allowance, Glimpse, Reading, TurnIds, Witness, filled, items, text, time};
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Reply {
    pub ids: TurnIds,
    pub allowances: Vec<Allowance>,
    model: Option<String>,
    /// The messages that the current one goes on from, each with why it ended.
    earlier: Vec<(BTreeMap<u64, ContentBlock>, String)>,
    blocks: BTreeMap<u64, ContentBlock>,
    reason: Option<String>,
    failure: Option<Failure>,
    understood: bool,
    /// Some of its text came in a form that we could not read.
    damaged: bool,
    stopped: bool,
}

/// A block as the stored conversation would hold it, and its parts that are still growing.
#[derive(Default)]
struct ContentBlock {
    fields: Map<String, Value>,
    text: String,
    characters: usize,
    input: String,
    citations: Vec<Value>,
    summaries: Vec<Value>,
}

impl Reply {
    pub fn take(&mut self, data: &[u8]) {
        let Ok(event) = serde_json::from_slice::<Value>(data) else { return self.damaged = true };
        let index = event["index"].as_u64().unwrap_or_default();
        match event["type"].as_str().unwrap_or_default() {
            "message_start" => {
                let message = &event["message"];
                self.start_message(self.ids.answer.as_ref().is_some_and(|last| message["parent_uuid"] == **last));
                self.ids =
                    TurnIds { chat: None, prompt: filled(&message["parent_uuid"]), answer: filled(&message["uuid"]) };
                self.model = filled(&message["model"]);
            }
            "content_block_start" => {
                let fields = event["content_block"].as_object().cloned().unwrap_or_default();
                let mut block = ContentBlock { fields, ..ContentBlock::default() };
                block.append(event["content_block"]["text"].as_str().unwrap_or_default());
                self.blocks.insert(index, block);
            }
            "content_block_delta" => {
                self.damaged |= self.blocks.get_mut(&index).and_then(|block| block.change(&event["delta"])).is_none();
            }
            "message_delta" => self.reason = filled(&event["delta"]["stop_reason"]).or(self.reason.take()),
            "message_limit" => {
                let allowance = |(name, window): (&String, &Value)| Allowance {
                    name: name.clone(),
                    used_percent: window["utilization"].as_f64().map(|share| (share * 100.0).round()),
                    resets_at: time(&window["resets_at"]),
                    remaining: None,
                };
                self.allowances =
                    event["message_limit"]["windows"].as_object().into_iter().flatten().map(allowance).collect();
            }
            "message_stop" => self.stopped = true,
            "error" => self.failure = Some(errors::classify(None, &event)),
            "tool_approval" | "mcp_auth_required" => self.failure = Some(errors::asks_user()),
            "conversation_ready" => {}
            _ => return,
        }
        self.understood = true;
    }

    /// Unless it follows on from the first, a second message is a new attempt, and nothing of the first belongs to it.
    fn start_message(&mut self, is_sequel: bool) {
        let blocks = std::mem::take(&mut self.blocks);
        match self.reason.take() {
            Some(reason) if is_sequel || reason == "tool_use" || reason == "pause_turn" => {
                self.earlier.push((blocks, reason))
            }
            _ => (self.earlier, self.damaged) = Default::default(),
        }
        self.stopped = false;
    }

    pub fn text(&self) -> String {
        let messages = self.earlier.iter().map(|(blocks, _)| blocks).chain([&self.blocks]);
        messages.flat_map(BTreeMap::values).map(|block| block.text.as_str()).collect()
    }

    pub fn glimpse(&self) -> Option<Glimpse> {
        self.blocks.values().rev().find_map(|block| match block.fields.get("type")?.as_str()? {
            "text" => Some(Glimpse::new(Activity::Writing, &block.text)),
            "thinking" => {
                let summary = block.summaries.last().map_or("", |summary| text(&summary["summary"]));
                Some(Glimpse::new(Activity::Thinking, summary))
            }
            _ => Some(Glimpse::new(activity_of(block.fields.get("name")?.as_str()?), "")),
        })
    }

    pub fn reading(&self, is_open: bool, chat: Option<&str>) -> Reading {
        match (&self.failure, self.reason.as_deref()) {
            (Some(failure), _) => Reading::Failed(failure.clone()),
            _ if !self.understood => Reading::Silent,
            (_, Some(reason)) if self.stopped && !(reason == "tool_use" && is_open) => {
                let messages =
                    self.earlier.iter().map(|(blocks, reason)| (blocks, &**reason)).chain([(&self.blocks, reason)]);
                let whole =
                    messages.map(|(blocks, reason)| (Vec::from_iter(blocks.values().map(ContentBlock::whole)), reason));
                let whole: Vec<_> = whole.collect();
                let reply: Vec<_> = whole.iter().map(|(blocks, reason)| Message { blocks, reason }).collect();
                match blocks::read(Assembly::new(chat), &reply, self.model.clone(), Witness::Stream) {
                    Reading::Finished(_) if self.damaged => Reading::Ended,
                    reading => reading,
                }
            }
            // The call alone is not enough: a limit shows in its result.
            _ if self.blocks.values().any(ContentBlock::says_research_began) => researching(),
            _ if is_open => Reading::Running,
            _ => Reading::Cut,
        }
    }
}

impl ContentBlock {
    fn says_research_began(&self) -> bool {
        let is = |key, value: Value| self.fields.get(key) == Some(&value);
        is("type", "tool_result".into()) && is("name", LAUNCHES_RESEARCH.into()) && !is("is_error", true.into())
    }

    fn append(&mut self, text: &str) {
        self.text.push_str(text);
        self.characters += text.chars().count();
    }

    fn change(&mut self, delta: &Value) -> Option<()> {
        match delta["type"].as_str()? {
            "text_delta" => self.append(delta["text"].as_str()?),
            "input_json_delta" => self.input.push_str(delta["partial_json"].as_str().unwrap_or_default()),
            "thinking_summary_delta" => self.summaries.push(delta["summary"].clone()),
            "citation_start_delta" => self.citations.extend(Some(delta["citation"].clone()).filter(Value::is_object)),
            "citation_end_delta" => {
                if let Some(citation) = self.citations.iter_mut().rfind(|c| c["uuid"] == delta["citation_uuid"]) {
                    citation["end_index"] = self.characters.into();
                }
            }
            _ if self.fields.get("type") == Some(&json!("text")) => return None,
            _ => {}
        }
        Some(())
    }

    fn whole(&self) -> Value {
        let mut block = Value::Object(self.fields.clone());
        block["text"] = self.text.as_str().into();
        block["citations"] = items(&block["citations"]).chain(&self.citations).cloned().collect();
        block["summaries"] = self.summaries.as_slice().into();
        if let Ok(input) = serde_json::from_str(&self.input) {
            let key = if block["type"] == "tool_result" { "content" } else { "input" };
            block[key] = input;
        }
        block
    }
}
