//! Spacing, cooldowns and account warnings, shared by every client.

use crate::harness::*;

#[tokio::test]
async fn sends_to_one_site_are_spaced() {
    let app = App::on(Front::Shell).await.set("GPT_TOOLS_SEND_GAP_MS", 1_000);
    let requests = json!([{ "query": "a" }, { "query": "b" }, { "query": "c" }]);
    app.client().await.call("gpt_search_batch", json!({ "requests": requests })).await.ok();
    let times: Vec<_> = app.site.received().sends.iter().map(|send| send.at_ms).collect();
    assert!(times.windows(2).all(|pair| pair[1] - pair[0] >= 700), "{times:?}");
}

on!(wires: async fn a_long_cap_fails_every_client_at_once_and_is_never_retried(front) {
    let app = App::on(front).await;
    let (first, second) = (app.client().await, app.client().await);
    app.site.script("capped", Reply::rejected(Rejection::UsageCap { resets_in_s: 7_200 }));
    let (text, facts) = app.ask_with(&first, "capped", json!({})).await;
    assert_has(assert_fails(text, "rate_limited"), "\nretry_at: ");
    let retry_at: jiff::Timestamp = facts["error"]["retry_at"].as_str().unwrap().parse().unwrap();
    assert!((7_000..7_300).contains(&retry_at.duration_since(jiff::Timestamp::now()).as_secs()));
    app.run(&["stop"]).await;
    assert_has(assert_fails(app.ask(&second, "next").await, "rate_limited"), "Nothing was sent.");
    assert!(app.prompts() == ["capped"] && app.browser().is_none());

    let arguments = json!({ "requests": [{ "query": "nightly", "output_file": "n" }], "provider": app.provider(), "wait_for_reset": true, "wait_seconds": 1 });
    assert_has(second.call("provider_prompt_batch", arguments).await.ok(), "waiting until ");
});

#[tokio::test]
async fn a_short_cap_is_waited_out_and_covers_only_its_site() {
    let app = App::on(Front::ClaudeClassic).await;
    let client = app.client().await;
    app.site.script("capped", Reply::rejected(Rejection::UsageCap { resets_in_s: 4 }));
    assert_eq!(app.get(&client, "other", Reply::text("Fine.")).await.unwrap(), "Fine.");
    app.site.script("capped", Reply::text("After the reset."));
    let (patient, elsewhere) =
        tokio::join!(app.ask_with(&client, "capped", json!({ "wait_for_reset": true })), client.search("hello"));
    assert_eq!((patient.0.unwrap().as_str(), elsewhere.ok()), ("After the reset.", "Echo: hello"));
    let sends = app.site.received().sends;
    assert!(sends[2].at_ms - sends[1].at_ms >= 3_000);
}

#[tokio::test]
async fn an_image_cap_leaves_text_alone() {
    let app = App::on(Front::Shell).await;
    app.site.script("draw", Reply::image_cap());
    let client = app.client().await;
    for prompt in ["draw one", "draw two"] {
        assert_has(
            assert_fails(client.call("gpt_image_gen", json!({ "prompt": prompt })).await.outcome(), "rate_limited"),
            "limit on images",
        );
    }
    client.search("text").await.ok();
    assert_eq!(app.prompts(), [&image_prompt("draw one"), "text"]);
}

on!(chatgpt: async fn a_throttle_dialog_is_dismissed_and_the_answer_behind_it_kept(front) {
    let app = App::with(front, Setup { throttle_dialog: true, ..Setup::default() }).await.set("GPT_TOOLS_THROTTLE_MS", 1_500);
    let client = app.client().await;
    assert_eq!(app.ask(&client, "first").await.unwrap(), "Echo: first");
    app.site.set_up(|setup| setup.throttle_dialog = false);
    let behind = Reply { throttle_dialog: true, ..Reply::text("A good answer.").lasting(1_000) };
    assert_eq!(app.get(&client, "second", behind).await.unwrap(), "A good answer.");
    app.ask(&client, "third").await.unwrap();
    let received = app.site.received();
    assert!(received.dialogs_dismissed >= 2 && received.sends[2].at_ms - received.sends[1].at_ms >= 1_500);
});

#[tokio::test]
async fn an_account_warning_stops_the_site_until_the_person_resumes() {
    let app = App::on(Front::Shell).await;
    let client = app.client().await;
    assert_fails(app.get(&client, "warned", Reply::rejected(Rejection::UnusualActivity)).await, "account_warning");
    let patient = app.ask_with(&client, "next", json!({ "wait_for_reset": true })).await.0;
    assert_has(assert_fails(patient, "account_warning"), "gpt-tools resume chatgpt");
    assert_eq!(app.run(&["resume"]).await.out, "Resumed ChatGPT.\n");
    app.ask(&client, "next").await.unwrap();
    assert_eq!(app.prompts(), ["warned", "next"]);
}

#[tokio::test]
async fn a_correction_waits_for_a_cap_that_only_the_person_can_lift() {
    let app = App::on(Front::Shell).await;
    app.site.script("a list", Reply::text("No list here.").gated("list", GatePoint::Halfway));
    app.site.script("Please correct", Reply::text("[7]"));
    let client = app.client().await;
    let arguments =
        json!({ "query": "a list", "json_schema": { "type": "array" }, "wait_for_reset": true, "wait_seconds": 0 });
    let id = client.call("gpt_search", arguments).await.id();
    app.site.wait_for_gate("list").await;
    let cap = Reply::rejected(Rejection::UsageCap { resets_in_s: 7_200 });
    assert_fails(app.get(&client, "capped", cap).await, "rate_limited");
    app.site.release("list");
    eventually("it waited", async || client.status(&id, 0).await.text().contains("waiting until ")).await;
    assert_eq!(app.prompts().len(), 2);
    assert_eq!(app.run(&["resume", "chatgpt"]).await.out, "Resumed ChatGPT.\n");
    assert_eq!((client.status(&id, 60).await.json(), app.prompts().len()), (json!([7]), 3));
}
