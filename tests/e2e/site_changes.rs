//! Either witness is enough alone. With both gone, the error says what was missing.

use crate::harness::*;
use crate::tools::RICH;

const QUOTES_ERRORS: &str =
    "If it says Something went wrong, or Too many requests, or You have reached your weekly limit, wait.";

on!(all: async fn with_every_name_changed_structure_and_the_wire_are_enough(front) {
    let app = App::with(front, Setup { renamed: true, language: Language::Portuguese, work_mode: true, ..Setup::default() }).await;
    let client = app.client().await;
    assert_eq!(app.get(&client, "rich", Reply::text(RICH)).await.unwrap(), RICH);
    assert_eq!(app.get(&client, "quotes", Reply::text(QUOTES_ERRORS)).await.unwrap(), QUOTES_ERRORS);
    assert!(app.site.received().sends.iter().all(|send| !send.work_mode));
});

on!(all: async fn with_the_wire_unknown_the_page_is_enough_in_any_language(front) {
    let setup = Setup { unknown_wire: true, language: Language::Portuguese, ..Setup::default() };
    let app = App::with(front, setup).await.set("GPT_TOOLS_QUIET_MS", 4_000);
    let client = app.client().await;
    app.site.script("rich", Reply { thinking: true, ..Reply::text(RICH).lasting(600) });
    let (text, facts) = app.ask_with(&client, "rich", json!({})).await;
    assert_eq!((text.unwrap().replace("\\|", "|"), &facts["witness"]), (RICH.replace("\\|", "|"), &json!("page")));
    assert_eq!(app.get(&client, "quotes", Reply::text(QUOTES_ERRORS)).await.unwrap(), QUOTES_ERRORS);

    app.site.script("pause", Reply::text("The answer.").after_preamble("Let me look.").gated("tool", GatePoint::Tool));
    let pause = async {
        app.site.wait_for_gate("tool").await;
        assert_has(client.status(&client.latest_id().await, 1).await.text(), "waiting for the answer");
        app.site.release("tool");
    };
    assert!(tokio::join!(app.ask(&client, "pause"), pause).0.unwrap().ends_with("The answer."));

    let half = || Reply::text("One half of it and then the other half.").lasting(200);
    let requests = [Ending::Lost, Ending::ErrorBanner, Ending::StreamError].map(|ending| {
        app.site.script(&format!("{ending:?}"), half().ending(ending));
        json!({ "query": format!("{ending:?}"), "output_file": format!("{ending:?}") })
    });
    let unfinished = client.call("provider_prompt_batch", json!({ "requests": requests, "provider": app.provider(), "max_parallel": 3 })).await;
    assert!(unfinished.is_error(), "{}", unfinished.text());
});

on!(chatgpt: async fn the_page_gives_links_and_never_part_of_the_code(front) {
    let app = App::with(front, Setup { unknown_wire: true, ..Setup::default() }).await;
    let client = app.client().await;
    app.site.script("cited", Reply::text("A fact.{{cite:0}} More.").citing("Atlas", "https://example.com/a"));
    let cited = client.search("cited").await;
    assert!(cited.ok().starts_with("A fact. ([") && cited.ok().ends_with("](https://example.com/a)) More."), "{}", cited.ok());
    app.site.script("json", Reply::text("{\"snake_case\": \"argv[1]\", \"n\": 0.10}"));
    let json = client.call("gpt_search", json!({ "query": "json", "output_json": true })).await;
    assert_eq!(json.ok(), "{\n  \"snake_case\": \"argv[1]\",\n  \"n\": 0.10\n}\n");
    let code = format!("```text\n{}```", "a line\n".repeat(100));
    assert_fails(app.get(&client, "long code", Reply { code_gap: true, ..Reply::text(code) }).await, "incomplete");
    let choice = Reply::text("This one.").shaped(Shape::Choice("That one.".into()));
    assert_eq!(app.get(&client, "choice", choice).await.unwrap(), "This one.");
});

on!(claude: async fn the_page_tells_of_a_reply_that_is_not_whole(front) {
    let app = App::with(front, Setup { unknown_wire: true, language: Language::Portuguese, ..Setup::default() }).await;
    let client = app.client().await;
    for (ending, code) in [(Ending::LengthLimited, "incomplete"), (Ending::Stopped, "incomplete"), (Ending::WaitsForUser, "needs_human")] {
        assert_fails(app.get(&client, &format!("{ending:?}"), Reply::text("Some of the words.").ending(ending)).await, code);
    }
});

on!([shell Shell, claude_classic ClaudeClassic] async fn with_both_gone_three_failures_stop_the_queue(front) {
    let app = App::with(front, Setup { renamed: true, unknown_wire: true, ..Setup::default() }).await.set("GPT_TOOLS_QUIET_MS", 1_500);
    let requests: Vec<_> = (0..8).map(|number| json!({ "query": format!("q{number}"), "output_file": format!("{number}.txt") })).collect();
    let arguments = json!({ "requests": requests, "provider": app.provider(), "max_parallel": 1 });
    let results = app.client().await.call("provider_prompt_batch", arguments).await.json()["results"].take();
    for (index, result) in results.as_array().unwrap().iter().enumerate() {
        let error = assert_fails(Err(result["error"].as_str().unwrap().into()), "site_changed");
        assert_has(&error, "No request matched `wire.send`. Nothing on the page matched `turn`");
        assert_eq!(error.contains("Not tried"), index >= 3);
    }
    assert_eq!(app.prompts(), ["q0", "q1", "q2"]);
});

#[tokio::test]
async fn a_selector_is_mended_in_the_home_without_a_restart() {
    let app = App::on(Front::Classic).await.set("GPT_TOOLS_QUIET_MS", 1_500);
    let mend = |text| std::fs::write(app.home.join("sites/chatgpt.json5"), text).unwrap();
    std::fs::create_dir(app.home.join("sites")).unwrap();
    mend("{selectors: {editor: ['#gone']}}");
    let client = app.client().await;
    assert_has(assert_fails(app.ask(&client, "hello").await, "site_changed"), "`editor` (#gone)");
    let doctor = app.run(&["doctor"]).await;
    assert_eq!(doctor.code, 7);
    assert_has(&doctor.out, "mend `selectors.editor` in sites/chatgpt.json5");
    assert_has(&doctor.out, "ok    Claude Send button");
    mend("{selectors: {editor: ['#prompt-textarea']}}");
    assert_eq!(app.ask(&client, "hello").await.unwrap(), "Echo: hello");
}

#[tokio::test]
async fn doctor_sends_only_when_asked_to() {
    let app = App::on(Front::Shell).await;
    let quiet = app.run(&["doctor"]).await;
    assert_eq!((quiet.code, app.prompts().len(), app.other.received().sends.len()), (0, 0, 0), "{}", quiet.out);
    assert_eq!(quiet.out.matches("file input: found").count(), 2, "{}", quiet.out);
    assert_has(&quiet.out, "ChatGPT picker: 6.2, 6, GPT-5.6 Sol");
    assert_has(quiet.out, "your own programs need no token");
    let live = app.run(&["doctor", "--live"]).await;
    assert_eq!((live.code, live.out.matches("the stream and the page agree").count()), (0, 4), "{}", live.out);
    app.other.set_up(|setup| setup.session = Session::SignedOut);
    let signed_out = app.run(&["doctor", "claude"]).await;
    assert_eq!(signed_out.code, 3);
    assert_has(signed_out.out, "gpt-tools login claude");
}
