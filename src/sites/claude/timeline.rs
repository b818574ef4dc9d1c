//! The merged transport: a conversation's records, kept up to date by a stream that is reopened every few seconds.

use super::assembly::{Assembly, Research, researching};
use super::displays::shows_running_research;
use super::errors;
use super::proto::{Block, ChatMessage, Conversation, Error, Event, Group, Refusal, Time, Update};
use super::tools::{LAUNCHES_RESEARCH, activity_of};
use crate::base::failure::{Code, Failure, Scope};
use crate::sites::parts::Part;
use crate::sites::profile::quoted;
use crate::sites::{Activity, Allowance, Glimpse, Reading, TurnIds, Witness, seconds_from_now};
use jiff::Timestamp;
use prost::Message;
use std::collections::{HashMap, HashSet};

const ASSISTANT: i32 = 2;
const INLINE: i32 = 1;
const THINKING_AND_TOOLS: i32 = 2;

mod status {
    pub const IDLE: i32 = 1;
    pub const RUNNING: i32 = 2;
    pub const WAITING_FOR_INPUT: i32 = 3;
    pub const COMPLETED: i32 = 4;
    pub const ERROR: i32 = 5;
}

#[derive(Default)]
pub struct Timeline {
    pub allowances: Vec<Allowance>,
    conversation: Conversation,
    messages: HashMap<String, ChatMessage>,
    groups: HashMap<String, Group>,
    blocks: HashMap<String, Block>,
    refusals: Vec<Refusal>,
    error: Option<Error>,
    limit_resets_at: Option<Timestamp>,
    /// A frame could not be read since the last full snapshot.
    damaged: bool,
}

impl Timeline {
    /// What went wrong before our turn is not about our turn.
    pub fn forget_errors(&mut self) {
        (self.error, self.conversation.status, self.conversation.error_class) = (None, 0, 0);
        self.refusals.clear();
    }

    pub fn take(&mut self, event: Option<Event>) {
        let Some(event) = event else { return self.damaged = true };
        self.refusals.extend(event.ack.and_then(|ack| ack.refusal));
        self.error = event.error.or(self.error.take());
        if let Some(limit) = event.limit {
            self.limit_resets_at = limit.resets_at.as_ref().and_then(Time::timestamp);
            self.allowances = Vec::from_iter(limit.windows.into_iter().map(|(name, window)| Allowance {
                name,
                used_percent: Some((window.utilization * 100.0).round()),
                resets_at: window.resets_at.as_ref().and_then(Time::timestamp),
                remaining: None,
            }));
        }
        // Appends serve only the fragment and the glimpse, because a finished block carries its whole text.
        if let Some(append) = event.append
            && let Some(block) = self.blocks.get_mut(&append.block).filter(|block| !block.is_complete)
        {
            block.text.push_str(&append.text);
        }
        if let Some(update) = event.update {
            self.update(update);
        }
    }

    fn update(&mut self, update: Update) {
        if update.replaces_all {
            (self.messages, self.groups, self.blocks, self.damaged) = Default::default();
        }
        if let Some(conversation) = update.conversation {
            merge(&mut self.conversation, &conversation);
        }
        for message in update.messages {
            merge(self.messages.entry(message.id.clone()).or_default(), &message);
        }
        for group in update.groups {
            merge(self.groups.entry(group.id.clone()).or_default(), &group);
        }
        for mut block in update.blocks {
            if let Some(old) = self.blocks.remove(&block.id).filter(|_| block.group.is_empty()) {
                (block.group, block.index) = (old.group, old.index);
            }
            self.blocks.insert(block.id.clone(), block);
        }
        update.deleted_messages.iter().for_each(|id| _ = self.messages.remove(id));
        update.deleted_groups.iter().for_each(|id| _ = self.groups.remove(id));
        if !update.deleted_groups.is_empty() {
            self.blocks.retain(|_, block| !update.deleted_groups.contains(&block.group));
        }
        update.deleted_blocks.iter().for_each(|id| _ = self.blocks.remove(id));
        self.refusals.extend(update.acks.into_iter().filter_map(|ack| ack.refusal));
    }

    pub fn reading(&self, ids: &TurnIds, is_last: bool, is_open: bool) -> Reading {
        let is_ours = |id: &String| [&ids.prompt, &ids.answer].into_iter().flatten().any(|ours| ours == id);
        if let Some(refusal) = self.refusals.iter().find(|r| r.prompt_id.is_empty() || is_ours(&r.prompt_id)) {
            return Reading::Failed(self.failure(&refusal.error.clone().unwrap_or_default()));
        }
        let reply = self.reply(ids, is_last);
        let has_begun = reply.is_some() || self.messages.keys().any(is_ours);
        let is_complete = reply.is_some_and(|reply| reply.is_complete);
        // A new chat's first polls may find nothing, and a reconnect mends a passing error.
        let is_final = |error: &&Error| {
            let has_class = error.rate_limit.is_some() || error.overloaded.is_some() || error.authentication.is_some();
            has_class || (has_begun && !error.retryable && !error.message.to_lowercase().contains("not found"))
        };
        let ended_well = reply.is_some_and(|reply| reply.is_complete && matches!(reply.stop_reason, 1 | 5));
        match (self.error.as_ref().filter(is_final), self.conversation.status) {
            (Some(error), _) if !ended_well => Reading::Failed(self.failure(error)),
            _ if !has_begun => Reading::Silent,
            (_, status::WAITING_FOR_INPUT) => Reading::Failed(errors::asks_user()),
            (_, status::ERROR) if !ended_well => Reading::Failed(self.failure(&self.error.clone().unwrap_or_default())),
            (_, status) => match reply {
                Some(reply) if is_complete && !(matches!(reply.stop_reason, 3 | 7) && status == status::RUNNING) => {
                    self.finished(reply, ids.chat.as_deref())
                }
                Some(reply) if self.blocks_of(reply).into_iter().any(begins_research) => researching(),
                Some(_) if matches!(status, status::IDLE | status::COMPLETED) => Reading::Cut,
                _ if self.damaged => Reading::Silent,
                _ if is_open && self.error.is_none() => Reading::Running,
                _ => Reading::Cut,
            },
        }
    }

    fn reply(&self, ids: &TurnIds, is_last: bool) -> Option<&ChatMessage> {
        let replies = self.messages.values().filter(|message| message.role == ASSISTANT);
        if ids.answer.is_none() && ids.prompt.is_none() {
            // A compaction adds an empty message after the reply.
            let last_prompt =
                self.messages.values().filter(|m| m.role != ASSISTANT).map(|m| m.index).max().unwrap_or(-1);
            return replies
                .filter(|reply| is_last && reply.index >= last_prompt)
                .min_by_key(|reply| (reply.index, &reply.id));
        }
        let named = ids.answer.as_ref().and_then(|id| self.messages.get(id));
        named.or_else(|| {
            replies
                .filter(|reply| Some(&reply.parent) == ids.prompt.as_ref())
                .max_by_key(|reply| (reply.index, &reply.id))
        })
    }

    pub fn text(&self, ids: &TurnIds, is_last: bool) -> String {
        let blocks = self.reply(ids, is_last).into_iter().flat_map(|reply| self.blocks_of(reply));
        blocks.filter(|(group, _)| group.style == INLINE).map(|(_, block)| block.text.as_str()).collect()
    }

    pub fn glimpse(&self, ids: &TurnIds, is_last: bool) -> Option<Glimpse> {
        let (group, block) = self.blocks_of(self.reply(ids, is_last)?).pop()?;
        // Thoughts and tools share one style. Only a tool's step is a bare name.
        let is_tool = !block.text.is_empty() && block.text.chars().all(|c| c.is_ascii_lowercase() || c == '_');
        Some(match group.style {
            INLINE => Glimpse::new(Activity::Writing, &block.text),
            _ if is_tool => Glimpse::new(activity_of(&block.text), ""),
            _ => Glimpse::new(Activity::Thinking, block.summaries.last().map_or("", |summary| &summary.text)),
        })
    }

    fn blocks_of(&self, reply: &ChatMessage) -> Vec<(&Group, &Block)> {
        let mut blocks: Vec<_> = (self.blocks.values())
            .filter_map(|block| Some((self.groups.get(&block.group).filter(|group| group.message == reply.id)?, block)))
            .collect();
        blocks.sort_by_key(|(group, block)| (group.index, &group.id, block.index, &block.id));
        blocks
    }

    /// Records come one by one, so a reply can be marked complete while some of its text is not here.
    fn lacks_records(&self, reply: &ChatMessage) -> bool {
        let filled: HashSet<_> = self.blocks.values().map(|block| &block.group).collect();
        let mut inline = self.groups.values().filter(|group| group.message == reply.id && group.style == INLINE);
        inline.any(|group| !filled.contains(&group.id)) || filled.iter().any(|group| !self.groups.contains_key(*group))
    }

    fn finished(&self, reply: &ChatMessage, chat: Option<&str>) -> Reading {
        let reason = match reply.stop_reason {
            0 => return Reading::Ended,
            1 => "end_turn",
            2 => "max_tokens",
            3 => "tool_use",
            4 => "refusal",
            5 => "stop_sequence",
            8 | 9 => "conversation_too_long",
            10 => "user_canceled",
            11 => return Reading::Failed(self.failure(&self.error.clone().unwrap_or_default())),
            12 => "tool_use_limit",
            other => &other.to_string(),
        };
        if let Some(failure) = errors::stopped_short(reason) {
            let words = reply.stop_details.as_ref().map(|details| &details.words).filter(|words| !words.is_empty());
            return Reading::Failed(
                words.map_or(failure.clone(), |words| failure.clone().and(quoted(failure.code, words).message)),
            );
        }
        if self.damaged || self.lacks_records(reply) {
            return Reading::Ended;
        }
        let (mut assembly, mut last_group) = (Assembly::new(chat), None);
        for (group, block) in self.blocks_of(reply) {
            if last_group.replace(&group.id) != Some(&group.id) {
                assembly.other([]);
            }
            assembly.reasoning.extend(block.summaries.iter().map(|summary| summary.text.clone()));
            match group.style {
                THINKING_AND_TOOLS if block.text == LAUNCHES_RESEARCH => assembly.research = Research::Running,
                THINKING_AND_TOOLS => {}
                _ if block.text.is_empty() && !block.display.is_empty() => {}
                INLINE if !block.is_complete || block.text.is_empty() => return Reading::Ended,
                INLINE => {
                    let sources = block.citations.iter().flat_map(|citation| {
                        let at = citation.end.map_or(usize::MAX, |at| at as usize);
                        let others = citation.sources.iter().map(move |other| (at, &*other.title, &*other.url));
                        [(at, &*citation.title, &*citation.url)].into_iter().chain(others)
                    });
                    assembly.text(&block.text, sources.collect());
                    assembly.parts.extend(block.is_truncated.then(|| Part::unknown("the end of a long passage")));
                }
                _ if block.text.is_empty() => {}
                style => assembly.other([Part::unknown(&format!("text in style {style}"))]),
            }
            assembly.display(&block.display, group.style != THINKING_AND_TOOLS);
        }
        let model = self.conversation.model.as_ref().map(|model| model.identifier.clone());
        assembly.finish(model.filter(|model| !model.is_empty()), Witness::Stream)
    }

    fn failure(&self, error: &Error) -> Failure {
        let code = match self.conversation.error_class {
            _ if error.rate_limit.is_some() => Code::RateLimited,
            _ if error.authentication.is_some() => Code::SignedOut,
            1 | 20 => Code::RateLimited,
            3 | 23 => Code::SignedOut,
            8 => Code::BadInput,
            9 => Code::ModelUnavailable,
            _ => Code::SiteError,
        };
        let words = [&error.words, &error.message].into_iter().find(|words| !words.is_empty());
        let failure = words.map_or_else(|| code.because("The site reported an error."), |words| quoted(code, words));
        if code != Code::RateLimited {
            return failure;
        }
        let wait = error.rate_limit.as_ref().map(|limit| limit.retry_after_seconds).filter(|seconds| *seconds > 0);
        let stated = self.conversation.limit_resets_at.as_ref().and_then(Time::timestamp).or(self.limit_resets_at);
        Failure::limit(Scope::Site, wait.and_then(seconds_from_now).or(stated), failure.message)
    }
}

/// Whether a run shows as a card or only as a step is not established.
fn begins_research((group, block): (&Group, &Block)) -> bool {
    shows_running_research(&block.display) || (group.style == THINKING_AND_TOOLS && block.text == LAUNCHES_RESEARCH)
}

/// An update may leave out the fields that have not changed.
fn merge<M: Message>(record: &mut M, update: &M) {
    let _ = record.merge(update.encode_to_vec().as_slice());
}
