mod classic;
mod documents;
mod merged;

use crate::sites::testing::{self, check, events, with};
use crate::sites::{Decoder, SiteId};
use serde_json::{Value, json};

const SITE: SiteId = SiteId::Claude;

fn reply(id: &str, text: &str, reason: Value) -> Value {
    json!({
        "uuid": id, "sender": "assistant", "parent_message_uuid": "prompt", "stop_reason": reason,
        "content": [{"type": "text", "text": text}],
    })
}

fn conversation(replies: &[Value]) -> Value {
    let messages = [&[json!({"uuid": "prompt", "sender": "human"})], replies].concat();
    json!({"chat_messages": messages, "current_leaf_message_uuid": "first"})
}

#[test]
fn a_stored_conversation_gives_our_reply_if_it_is_finished() {
    let (first, second) = (reply("first", "One.", json!("end_turn")), reply("second", "Two.", json!("end_turn")));
    for (replies, expected) in [
        (vec![], "<Cut>"),
        (vec![reply("first", "Half", json!(null))], "<Cut>"),
        (vec![reply("first", "Half", json!("user_canceled"))], "<incomplete>"),
        (vec![with(first.clone(), json!({"parent_message_uuid": "earlier"}))], "<Cut>"),
        (vec![first.clone(), second.clone()], "Two."),
    ] {
        let mut decoder = testing::following(SITE);
        decoder.document(&conversation(&replies));
        check(&*decoder, expected);
    }
    let mut without_ids = SITE.decoder();
    without_ids.expect(&Default::default(), true);
    without_ids.document(&conversation(&[first, second]));
    check(&*without_ids, "One.");
}

#[test]
fn any_split_decodes_alike() {
    testing::any_split_decodes_alike(SITE, &classic::sample());
    testing::any_split_decodes_alike(SITE, &merged::sample());
}

#[test]
fn no_prefix_is_an_answer() {
    testing::no_prefix_is_an_answer(SITE, &classic::sample());
    testing::no_prefix_is_an_answer(SITE, &merged::sample());
}

#[test]
fn no_input_panics() {
    let stored = conversation(&[reply("first", "One.", json!("end_turn"))]).to_string().into_bytes();
    let request = json!({"prompt": "Why?", "files": [], "error": {"message": "{}"}}).to_string().into_bytes();
    testing::no_input_panics(SITE, &[classic::sample(), merged::sample(), merged::send(), stored, request]);
}
