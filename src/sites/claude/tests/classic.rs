use super::*;
use crate::base::failure::Code;

fn block(index: usize, start: Value, deltas: &[Value]) -> Vec<u8> {
    let deltas = deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta}));
    let start = json!({"type": "content_block_start", "index": index, "content_block": start});
    events(&[start].into_iter().chain(deltas).collect::<Vec<_>>())
}

fn words(text: &str) -> Value {
    json!({"type": "text_delta", "text": text})
}

fn text(index: usize, text: &str) -> Vec<u8> {
    block(index, json!({"type": "text"}), &[words(text)])
}

fn tool(index: usize, name: &str, input: &str) -> Vec<u8> {
    block(
        index,
        json!({"type": "tool_use", "name": name}),
        &[json!({"type": "input_json_delta", "partial_json": input})],
    )
}

fn begun(blocks: &[Vec<u8>]) -> Vec<u8> {
    [events(&[json!({"type": "message_start", "message": {"uuid": "answer"}})]), blocks.concat()].concat()
}

fn message(blocks: &[Vec<u8>], reason: &str) -> Vec<u8> {
    let end = [json!({"type": "message_delta", "delta": {"stop_reason": reason}}), json!({"type": "message_stop"})];
    [begun(blocks), events(&end)].concat()
}

fn ended(blocks: &[Vec<u8>]) -> Box<dyn Decoder> {
    testing::after(SITE, &[&message(blocks, "end_turn")])
}

fn cited(before: &str, after: &str) -> Vec<u8> {
    let start =
        json!({"type": "citation_start_delta", "citation": {"uuid": "c", "title": "T", "url": "https://a.test/"}});
    let end = json!({"type": "citation_end_delta", "citation_uuid": "c"});
    block(2, json!({"type": "text"}), &[start, words(before), end, words(after)])
}

pub fn sample() -> Vec<u8> {
    message(&[text(0, "Let me look."), tool(1, "web_search", "{}"), cited("Thé 😀 tide", " turns.")], "end_turn")
}

#[test]
fn blocks_join_into_one_answer() {
    check(&*testing::after(SITE, &[&sample()]), "Let me look.\n\nThé 😀 tide ([T](https://a.test/)) turns.");
    let thinking = block(0, json!({"type": "thinking"}), &[json!({"type": "thinking_delta", "thinking": "Hm."})]);
    check(&*ended(&[thinking, text(1, " One (or "), text(2, "two"), text(3, ").")]), "One (or two).");
    check(&*ended(&[text(0, "Here."), tool(1, "create_file", r#"{"path": "/out/a.md"}"#)]), "Here. +a.md");
    check(&*ended(&[text(0, "Here."), tool(1, "artifacts", "{}")]), "Here.\n\n[Missing here: a document] !");
    let draft = tool(1, "message_compose_v1", r#"{"variants": [{"subject": "Keys", "body": "Found."}]}"#);
    check(&*ended(&[draft]), "Subject: Keys\n\nFound.");
}

#[test]
fn a_citation_splits_no_word() {
    check(&*ended(&[cited("Un caf", "é noir")]), "Un café ([T](https://a.test/)) noir");
}

#[test]
fn only_a_natural_end_gives_an_answer() {
    for (reason, expected) in [
        ("stop_sequence", "a"),
        ("max_tokens", "<incomplete>"),
        ("user_canceled", "<incomplete>"),
        ("novel", "<incomplete>"),
        ("refusal", "<refused>"),
        ("error", "<site_error>"),
        ("tool_use", "<needs_human>"),
    ] {
        check(&*testing::after(SITE, &[&message(&[text(0, "a")], reason)]), expected);
    }
    check(&*ended(&[text(0, "Which?"), tool(1, "ask_user_input", "{}")]), "<needs_human>");
    check(&*ended(&[block(0, json!({"type": "text"}), &[words("a"), json!({"type": "novel_delta"})])]), "<Ended>");
    check(
        &*ended(&[text(0, "a"), events(&[json!({"type": "error", "error": {"type": "overloaded_error"}})])]),
        "<site_error>",
    );
    check(
        &*ended(&[
            text(0, "a"),
            events(&[json!({"type": "message_limit", "message_limit": {"type": "exceeded_limit"}})]),
        ]),
        "a",
    );
}

#[test]
fn a_second_message_replaces_a_cut_one_and_continues_a_tool_call() {
    let (cut, again) = (begun(&[text(0, "Old."), text(1, "Half")]), message(&[text(0, "New.")], "end_turn"));
    check(&*testing::after(SITE, &[&cut, &again]), "New.");
    let call = message(&[text(0, "First."), tool(1, "search", "{}")], "tool_use");
    check(&*testing::after(SITE, &[&call, &again]), "First.\n\nNew.");
    check(&*testing::after(SITE, &[&again, &cut]), "<Cut>");
}

#[test]
fn rejections_are_told_apart() {
    let reject = |status, error| SITE.decoder().rejection(status, &json!({"error": error}));
    let limit = reject(429, json!({"message": r#"{"type": "exceeded_limit", "resetsAt": 2000000000}"#}));
    assert_eq!((limit.code, limit.retry_at.unwrap().as_second()), (Code::RateLimited, 2_000_000_000));
    assert_eq!(reject(403, json!({"details": {"error_code": "account_session_invalid"}})).code, Code::SignedOut);
    assert_eq!(reject(529, json!({"type": "overloaded_error"})).code, Code::SiteError);
}

#[test]
fn a_glimpse_tells_of_the_newest_block() {
    let summary = json!({"type": "thinking_summary_delta", "summary": {"summary": "Tides"}});
    let blocks = [
        block(0, json!({"type": "thinking"}), &[summary]),
        tool(1, "web_search", "{}"),
        tool(2, "repl", "{}"),
        text(3, "High\n\nwater"),
    ];
    for (count, expected) in ["", "Thinking: Tides", "Searching", "UsingTool", "Writing: High water"].iter().enumerate()
    {
        testing::check_glimpse(&*testing::after(SITE, &[&begun(&blocks[..count])]), expected);
    }
}
