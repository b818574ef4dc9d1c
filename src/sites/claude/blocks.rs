//! A reply's JSON content blocks as one answer, and the stored conversation, which holds the same blocks.

use super::assembly::{Assembly, researching, sources};
use super::errors;
use super::tools::{LAUNCHES_RESEARCH, in_lower_case};
use crate::sites::parts::Part;
use crate::sites::{Reading, TurnIds, Witness, branch, filled, items, text};
use serde_json::Value;
use std::collections::HashMap;

/// Types of block that are the model's work, and not for the reader.
const STEPS: [&str; 5] = ["thinking", "redacted_thinking", "token_budget", "compaction", "server_tool_use"];

/// One message of a reply, and why it ended.
pub struct Message<'a> {
    pub blocks: &'a [Value],
    pub reason: &'a str,
}

/// Reads a reply, which has more than one message if it went on after a tool call or the length limit.
pub fn read(mut assembly: Assembly, reply: &[Message], model: Option<String>, witness: Witness) -> Reading {
    let Some(last) = reply.last() else { return Reading::Cut };
    if let Some(failure) = errors::stopped_short(last.reason) {
        return Reading::Failed(failure);
    }
    let asks =
        |block: &Value| block["type"] == "tool_use" && in_lower_case(text(&block["name"])).starts_with("ask_user");
    if last.blocks.last().is_some_and(asks) {
        return Reading::Failed(errors::asks_user());
    }
    for message in reply {
        take(&mut assembly, message.blocks);
        match message.reason {
            "max_tokens" => assembly.continue_text(),
            _ => assembly.other([]),
        }
    }
    assembly.finish(model, witness)
}

fn take(assembly: &mut Assembly, blocks: &[Value]) {
    for (at, block) in blocks.iter().enumerate() {
        assembly.reasoning.extend(items(&block["summaries"]).filter_map(|summary| filled(&summary["summary"])));
        match text(&block["type"]) {
            "text" | "voice_note" => assembly.text(text(&block["text"]), sources(&block["citations"])),
            "tool_use" => {
                let answers = |later: &&Value| later["type"] == "tool_result" && later["tool_use_id"] == block["id"];
                assembly.tool(
                    block,
                    blocks[at..]
                        .iter()
                        .take(100)
                        .filter(answers)
                        .min_by_key(|result| result["is_error"] != true)
                        .unwrap_or(&Value::Null),
                );
            }
            "flag" => assembly.other([Part::Data(block["helpline"].clone())]),
            kind if STEPS.contains(&kind) || kind.ends_with("tool_result") => assembly.other([]),
            kind => assembly.other([Part::unknown(&format!("{kind} block"))]),
        }
    }
}

/// The messages of a stored conversation that lead to `leaf`, or all of them if none does.
pub fn shown_branch<'a>(document: &'a Value, leaf: &'a Value) -> Vec<&'a Value> {
    let all = items(&document["chat_messages"]);
    let by_id: HashMap<_, _> = all.clone().filter_map(|message| Some((message["uuid"].as_str()?, message))).collect();
    let thread = branch(leaf, |id| by_id.get(id).map(|&found| (found, &found["parent_message_uuid"])));
    if thread.is_empty() { all.collect() } else { thread }
}

/// Our turn in a stored conversation, if it is there.
pub fn stored(document: &Value, ids: &TurnIds, is_last: bool) -> Option<Reading> {
    let all = document["chat_messages"].as_array()?;
    let is = |value: &Value, id: &Option<String>| id.as_ref().is_some_and(|id| value == id);
    let is_reply = |message: &&Value| message["sender"] == "assistant";
    let mut thread = shown_branch(document, &document["current_leaf_message_uuid"]);
    let start = if ids.answer.is_some() || ids.prompt.is_some() {
        let named = all.iter().filter(is_reply).find(|reply| is(&reply["uuid"], &ids.answer));
        let ours =
            named.or_else(|| all.iter().filter(is_reply).rfind(|reply| is(&reply["parent_message_uuid"], &ids.prompt)));
        let Some(ours) = ours else { return all.iter().any(|m| is(&m["uuid"], &ids.prompt)).then_some(Reading::Cut) };
        if !thread.iter().any(|message| std::ptr::eq(*message, ours)) {
            thread = shown_branch(document, &ours["uuid"]);
        }
        thread.iter().position(|message| std::ptr::eq(*message, ours))?
    } else {
        thread.iter().rposition(|message| message["sender"] == "human").filter(|_| is_last)? + 1
    };
    let (earlier, rest) = thread.split_at(start);
    let mut assembly = Assembly::new(ids.chat.as_deref());
    earlier.iter().copied().filter(is_reply).for_each(|reply| take(&mut assembly, items(&reply["content"]).as_slice()));
    // A research report can come in a message of its own. A compaction adds an empty one.
    let follows_on = |pair: &&[&Value]| is_reply(&pair[1]) && pair[1]["parent_message_uuid"] == pair[0]["uuid"];
    let sequels =
        rest.windows(2).take_while(follows_on).map(|pair| pair[1]).filter(|next| items(&next["content"]).len() > 0);
    let reply = rest.first().copied().into_iter().chain(sequels).map(|message| {
        Some(Message { blocks: items(&message["content"]).as_slice(), reason: message["stop_reason"].as_str()? })
    });
    let Some(reply) = reply.collect::<Option<Vec<_>>>() else {
        let mut blocks = rest.first().into_iter().flat_map(|message| items(&message["content"]));
        return Some(if blocks.any(|block| block["name"] == LAUNCHES_RESEARCH) { researching() } else { Reading::Cut });
    };
    let model = rest.first().and_then(|first| filled(&first["model"])).or_else(|| filled(&document["model"]));
    Some(read(assembly.begin_turn(), &reply, model, Witness::Stored))
}
