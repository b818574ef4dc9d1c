//! Follow-ups, panels of models, history, usage and budgets.

use crate::harness::*;
use tokio::io::AsyncReadExt;

on!(older: async fn a_chat_goes_on_in_order_after_a_restart_until_it_is_gone(front) {
    let app = App::on(front).await;
    app.site.script("second", Reply::text("Two.").gated("second", GatePoint::Halfway));
    let client = app.client().await;
    let id = app.ask_with(&client, "first", json!({})).await.1["continuation_id"].take();
    app.run(&["stop"]).await;
    let follow_up = |prompt: &str| json!({ "prompt": prompt, "continuation_id": id, "async": true });
    let (second, third) = (client.call("chat", follow_up("second")).await.id(), client.call("chat", follow_up("third")).await.id());
    app.site.wait_for_gate("second").await;
    assert_eq!(client.call("chat", follow_up("second")).await.id(), second, "the identical call joins");
    assert_has(client.status(&third, 1).await.text(), "1 queued");
    app.site.release("second");
    assert_eq!((client.status(&third, 60).await.ok(), client.status(&second, 0).await.ok()), ("Echo: third", "Two."));
    let sends = app.site.received().sends;
    assert!(sends.iter().all(|send| send.conversation_id == sends[0].conversation_id));

    app.site.delete_chat(&sends[0].conversation_id);
    assert_fails(client.call("chat", json!({ "prompt": "fourth", "continuation_id": third })).await.outcome(), "chat_gone");
    assert_eq!(app.prompts(), ["first", "second", "third"]);
});

on!(claude: async fn claude_cites_and_corrects_as_chatgpt_does(front) {
    let app = App::on(front).await;
    let client = app.client().await;
    app.site.script("cited", Reply::text("Café 😀 is a fact.{{cite:0}} More.").citing("Atlas", "https://example.com/a"));
    assert_eq!(client.call("chat", json!({ "prompt": "cited", "model": "claude" })).await.ok(), "Café 😀 is a fact. ([Atlas](https://example.com/a)) More.");
    app.site.script("Please correct", Reply::text("[7]"));
    let arguments = json!({ "prompt": "a list", "model": "claude", "json_schema": { "type": "array" } });
    assert_eq!(client.call("chat", arguments).await.json(), json!([7]));
});

#[tokio::test]
async fn in_a_consensus_each_model_sees_the_others_and_revises_in_its_own_chat() {
    let app = App::on(Front::Shell).await;
    for (site, name) in [(&app.site, "GPT"), (&app.other, "Claude")] {
        site.script("Tabs?", Reply::text(format!("{name} first.")));
        site.script("Think again.", Reply::text(format!("{name} final.")));
    }
    let arguments =
        json!({ "prompt": "Tabs?", "models": ["chatgpt", "claude"], "cross_feedback_prompt": "Think again." });
    let answer = app.client().await.call("consensus", arguments).await;
    let firsts = "## chatgpt\n\nGPT first.\n\n## claude\n\nClaude first.";
    assert_eq!(
        answer.ok(),
        format!(
            "## chatgpt, after seeing the others\n\nGPT final.\n\n## claude, after seeing the others\n\nClaude final.\n\n{firsts}"
        )
    );
    for (site, seen) in [(&app.site, "### claude\n\nClaude first."), (&app.other, "### chatgpt\n\nGPT first.")] {
        let sends = site.received().sends;
        assert_eq!((sends.len(), &sends[0].conversation_id), (2, &sends[1].conversation_id));
        assert_has(&sends[1].prompt, seen);
    }
}

#[tokio::test]
async fn a_round_table_goes_on_past_a_failure_and_into_another_lap() {
    let app = App::on(Front::Classic).await;
    app.site.script("Topic", Reply::text("GPT speaks."));
    app.other.script("Topic", Reply::text("No.").ending(Ending::Refused));
    app.other.script("Topic", Reply::text("Claude speaks."));
    let client = app.client().await;
    let lap = client
        .call(
            "conversation",
            json!({ "prompt": "Topic", "models": ["chatgpt", "claude", "chatgpt"], "message_budget": 4 }),
        )
        .await;
    assert!(
        lap.ok().starts_with("## chatgpt #1\n\nGPT speaks.\n\n[claude] FAILED: refused")
            && lap.ok().ends_with("## chatgpt #3\n\nGPT speaks.")
    );
    assert_has(&app.prompts()[1], "Topic\n\n### chatgpt #1\n\nGPT speaks.\n\n---\n\nYou are chatgpt #3");

    let next = client
        .call("conversation", json!({ "prompt": "And now?", "models": "claude", "continuation_id": lap.id() }))
        .await;
    assert_eq!(next.ok(), "## claude\n\nClaude speaks.");
    let told = app.other.received().sends.remove(1).prompt;
    assert_has(
        told,
        "### User\n\nTopic\n\n### chatgpt\n\nGPT speaks.\n\n### claude\n\n(This turn failed: refused.)\n\n### chatgpt\n\nGPT speaks.\n\n### User\n\nAnd now?",
    );
    let beyond = json!({ "prompt": "More", "models": "claude", "continuation_id": next.id(), "message_budget": 99 });
    assert_has(assert_fails(client.call("conversation", beyond).await.outcome(), "over_budget"), "its budget of 4");
}

#[tokio::test]
async fn a_chat_is_shown_exported_and_carried_into_a_fresh_one() {
    let app = App::on(Front::Shell).await;
    app.site.script(
        "first",
        Reply { thinking: true, ..Reply::text("A fact.{{cite:0}}").citing("Atlas", "https://example.com/a") },
    );
    app.site.script("Summarize", Reply::text("In short."));
    let client = app.client().await;
    let id = client.search("first").await.id();
    let second = client.call("chat", json!({ "prompt": "second", "continuation_id": id, "export": true })).await;
    let exported = |name: &str| {
        std::fs::read_to_string(format!("{}/{name}", second.meta("exported_to").as_str().unwrap())).unwrap()
    };
    assert_eq!(exported("002-prompt.md"), "second");
    ["A fact.", "\n\nReasoning:\n- ", "Sources:\n- Atlas <https://example.com/a>"]
        .iter()
        .for_each(|part| assert_has(exported("001-answer.md"), part));
    let shown = client.call("check_status", json!({ "continuation_id": id, "full_history": true })).await;
    assert!(shown.ok().starts_with("## 1. User\n\nfirst\n\n## 1. chatgpt\n\n") && shown.ok().ends_with("Echo: second"));

    let carried = client.call("summarize_conversation", json!({ "continuation_id": id, "keep_last_n": 2 })).await;
    assert_eq!(carried.ok(), "In short.");
    client.call("chat", json!({ "prompt": "go on", "continuation_id": carried.id() })).await.ok();
    let sends = app.site.received().sends;
    assert_has(
        &sends[3].prompt,
        "In short.\n\n## Its last messages\n\n### User\n\nsecond\n\n### chatgpt\n\nEcho: second",
    );
    assert!(!sends[3].prompt.contains("A fact.") && sends[3].conversation_id != sends[0].conversation_id);
    assert_eq!(sends[4].conversation_id, sends[3].conversation_id);
}

#[tokio::test]
async fn usage_is_reported_and_a_daily_limit_stops_a_batch_before_its_first_send() {
    let hook = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let app = App::on(Front::Shell)
        .await
        .set("GPT_TOOLS_WEBHOOK_URL", format!("http://{}/", hook.local_addr().unwrap()))
        .set("NO_PROXY", "*");
    app.site.script("draw", Reply::images(Images { count: 2, ..Images::default() }));
    let client = app.client().await;
    client.call("gpt_image_gen", json!({ "prompt": "draw" })).await.ok();
    client.search("private words").await.ok();
    client.call("chat", json!({ "prompt": "hello", "model": "claude" })).await.ok();
    app.configure("{chatgpt_daily_limit: 3}");
    let two = json!({ "requests": [{ "query": "private words" }, { "query": "b" }] });
    assert_has(
        assert_fails(client.call("gpt_search_batch", two).await.outcome(), "over_budget"),
        "2 messages went to ChatGPT today",
    );
    assert_eq!(app.prompts().len(), 2);

    let (mut notice, mut stream) =
        (Vec::new(), tokio::time::timeout(PATIENCE, hook.accept()).await.unwrap().unwrap().0);
    while !notice.ends_with(b"}") {
        notice.push(stream.read_u8().await.unwrap());
    }
    let notice = String::from_utf8(notice).unwrap();
    assert!(notice.contains(r#"{"event":"over_budget","site":"chatgpt""#) && !notice.contains("private"), "{notice}");
    let report = client.call("get_usage_report", json!({ "period": "week" })).await;
    [
        "| chatgpt | gpt-6 | 2 | 2 | 0 |",
        "| claude | claude-sonnet-5-5 | 1 | 0 | 0 |",
        "- chatgpt reason: ",
        "- claude 5h: ",
    ]
    .iter()
    .for_each(|part| assert_has(report.ok(), part));
}

#[tokio::test]
async fn a_consensus_has_final_positions_first_and_its_preview_shows_each() {
    let app = App::on(Front::Shell).await;
    for (site, name) in [(&app.site, "Tea"), (&app.other, "Coffee")] {
        site.script("Which drink", Reply::text(format!("Draft for {name}. {}", "Words. ".repeat(3_000))));
        site.script("Other models answered", Reply::text(format!("Finally {name}. {}", "Words. ".repeat(3_000))));
    }
    let request = json!({ "prompt": "Which drink?", "models": ["chatgpt", "claude"] });
    let preview = app.client_named("claude-code").await.call("consensus", request).await;
    assert!(
        preview.ok().contains("Finally Tea")
            && preview.ok().contains("Finally Coffee")
            && !preview.ok().contains("Draft for")
    );

    let ran = app.run(&["consensus", "Which drink, again?", "-o", "views.md"]).await;
    assert_eq!((ran.code, ran.out.as_str()), (0, ""), "{}", ran.err);
    let saved = app.read("views.md");
    assert!(
        ["Finally Tea", "Finally Coffee", "Draft for Tea", "Draft for Coffee"]
            .map(|part| saved.find(part).unwrap())
            .is_sorted()
    );
    app.write("views.md", "mine");
    assert_has(app.run(&["jobs", "last"]).await.err, "Not saved: ");
    assert_eq!(app.read("views.md"), "mine");
}
