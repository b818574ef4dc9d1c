//! Model, effort and web search are set in the site's own menus, read back, and kept from leaking.

use crate::composer::{Chat, change};
use crate::harness::*;

/// A model that is not the account's own: its name for us, and on the wire.
pub fn other_model(front: Front) -> (&'static str, &'static str) {
    match front {
        Front::Shell => ("chatgpt:gpt-6.2", "gpt-6-2"),
        Front::Classic => ("chatgpt:5.2", "gpt-5-2"),
        Front::ClaudeMerged | Front::ClaudeClassic => ("claude:opus", "claude-opus-5-5"),
    }
}

on!(older: async fn one_calls_choice_reaches_its_own_chat_and_no_other(front) {
    let app = App::with(front, Setup { ignores_model_parameter: true, picker_ms: 500, ..Setup::default() }).await;
    let (client, (name, slug)) = (app.client().await, other_model(front));
    let chat = async |prompt: &str, mut arguments: Value| {
        arguments["prompt"] = prompt.into();
        let answer = client.call("chat", arguments).await;
        assert_has(answer.ok(), prompt);
        assert!(!answer.meta("warnings").to_string().contains("another model"));
        (answer, app.site.received().sends.into_iter().find(|send| send.prompt.contains(prompt)).unwrap())
    };
    let plain = || json!({ "model": app.provider() });
    let (_, usual) = chat("usual", plain()).await;
    let special = json!({ "model": name, "reasoning_effort": "high", "use_websearch": true });
    let ((answer, chosen), (_, beside)) = tokio::join!(chat("special", special), chat("beside", plain()));
    assert!(chosen.model.starts_with(slug) && ["high", "extended"].contains(&chosen.effort.as_str()), "{chosen:?}");
    assert!(chosen.web_search || front == Front::ClaudeMerged);
    assert!(answer.meta("model").as_str().unwrap().starts_with(slug));

    let (later, later_send) = chat("later", plain()).await;
    assert_eq!(later.meta("model"), front.default_model());
    for send in [beside, later_send] {
        assert!(!send.model.starts_with(slug) && (&send.effort, send.web_search) == (&usual.effort, false), "{send:?}");
    }
    let (_, follow_up) = chat("follow-up", json!({ "continuation_id": answer.id() })).await;
    assert_eq!((&follow_up.conversation_id, &follow_up.model, &follow_up.effort), (&chosen.conversation_id, &chosen.model, &chosen.effort));
});

on!(newer: async fn a_model_that_cannot_be_confirmed_sends_nothing(front) {
    let app = App::with(front, Setup { language: Language::Portuguese, stuck_picker: true, ..Setup::default() }).await;
    let client = app.client().await;
    let refusal = async |arguments: Value| assert_fails(client.call("chat", arguments).await.outcome(), "model_unavailable");
    let absent = refusal(json!({ "prompt": "a", "model": format!("{}:nothing", app.provider()) })).await;
    assert_has(absent, if front.is_claude() { "offers: Fable 5.2 (locked), Opus 5.5, Sonnet 5.5" } else { "offers: 6.2, 6, GPT-5.6 Sol, GPT-5.1." });
    let locked = if front.is_claude() { json!({ "prompt": "a", "model": "claude:fable" }) } else { json!({ "prompt": "a", "reasoning_effort": "max" }) };
    assert_has(refusal(locked).await, "is locked");
    assert_has(refusal(json!({ "prompt": "a", "model": other_model(front).0 })).await, "does not show it as chosen");
    assert_eq!((app.prompts().len(), app.site.received().upgrade_clicks), (0, 0));
});

#[tokio::test]
async fn the_persons_own_effort_reaches_no_call_and_older_models_are_found() {
    let setup = Setup { effort: Some(Effort::Max), locked_efforts: Vec::new(), ..Setup::default() };
    let app = App::with(Front::Shell, setup).await;
    let client = app.client().await;
    let sent = async |arguments| {
        let send = Chat::with(&app, &client, arguments).await.sent();
        format!("{} {}", send.model, send.effort)
    };
    assert_eq!(sent(json!({ "prompt": "a", "model": "chatgpt:5.1" })).await, "gpt-5-1 ");
    assert_eq!(sent(json!({ "prompt": "b", "reasoning_effort": "high" })).await, "gpt-6-thinking extended");
    let private = json!({ "prompt": "private", "reasoning_effort": "medium", "temporary_chat": true });
    let private = Chat::with(&app, &client, private).await.sent();
    assert!(private.temporary && private.effort == "standard", "{private:?}");
    change(&app, |setup| (setup.older_models, setup.language) = (OlderModels::PlainRow, Language::Japanese));
    assert_eq!(
        sent(json!({ "prompt": "c", "model": "chatgpt:5.1", "reasoning_effort": "max" })).await,
        "gpt-5-1-pro standard"
    );
    assert_eq!(sent(json!({ "prompt": "d" })).await, "auto ");
}

#[tokio::test]
async fn a_named_model_never_inherits_the_scarce_effort() {
    let setup = Setup { effort: Some(Effort::Max), locked_efforts: Vec::new(), stuck_picker: true, ..Setup::default() };
    let app = App::with(Front::Shell, setup).await;
    let chat = Chat::with(&app, &app.client().await, json!({ "prompt": "hello", "model": "chatgpt:6" })).await;
    assert_has(chat.dropped("model_unavailable"), "`low`");
}

#[tokio::test]
async fn an_effort_at_its_limit_says_when_it_comes_back() {
    let day = jiff::ZonedDateTime::now().date() + jiff::Span::new().days(3);
    let setup = Setup {
        efforts_limited_until: Some(format!("{day}T00:00")),
        language: Language::Portuguese,
        ..Setup::default()
    };
    let app = App::with(Front::Shell, setup).await;
    let client = app.client().await;
    Chat::with(&app, &client, json!({ "prompt": "a", "model": "chatgpt:6.2", "reasoning_effort": "low" })).await.sent();
    let limited = Chat::with(&app, &client, json!({ "prompt": "b", "reasoning_effort": "xhigh" })).await;
    let midnight = jiff::tz::TimeZone::system().to_timestamp(day.into()).unwrap();
    assert_has(limited.dropped("rate_limited"), &format!("retry_at: {midnight}"));
    assert_eq!(app.site.received().upgrade_clicks, 0);
    Chat::with(&app, &client, json!({ "prompt": "The lowest still answers." })).await.sent();
}

on!(newer: async fn the_persons_own_choice_comes_back_by_itself(front) {
    let own = if front.is_claude() { "claude-haiku-5-5" } else { "gpt-5-1" };
    let (work_mode, effort) = (front == Front::Shell, Some(Effort::High));
    let setup = Setup { model: Some(own.into()), effort, save_ms: 300, work_mode, mode_sticks: true, ..Setup::default() };
    let app = App::with(front, setup).await;
    let client = app.client().await;
    let is_as = async |own: &Account| app.site.account() == *own && app.site.setup().work_mode == work_mode;
    let all = || json!({ "prompt": "a", "model": other_model(front).0, "reasoning_effort": "xhigh", "use_websearch": true });

    let own = app.site.account();
    let first = client.call("chat", all()).await;
    eventually("the account took ours", async || app.site.account().model == other_model(front).1).await;
    eventually("the person's came back", async || is_as(&own).await).await;

    // The person chooses anew, a follow-up changes that, and its owner dies before it can put anything back.
    eventually("that was confirmed", async || !is_disturbed(&app)).await;
    app.site.set_up(|setup| (setup.model, setup.effort) = (Some(front.default_model().into()), Some(Effort::Low)));
    let own = app.site.account();
    let more = json!({ "prompt": "b", "continuation_id": first.id(), "reasoning_effort": "medium", "async": true });
    client.call("chat", more).await.ok();
    eventually("the account took ours", async || app.site.account().effort == Effort::Medium).await;
    kill(app.owner().unwrap());
    app.client().await.call("check_status", json!({})).await;
    eventually("the person's came back", async || is_as(&own).await).await;
    assert!(app.site.received().sends.iter().all(|send| !send.work_mode));
});

/// Whether the owner still means to put something back.
pub fn is_disturbed(app: &App) -> bool {
    let journal = rusqlite::Connection::open(app.home.join("journal.db")).unwrap();
    let query = "SELECT note FROM notes WHERE name = ?1";
    let note: String = journal.query_row(query, [format!("choices {}", app.provider())], |row| row.get(0)).unwrap();
    let note: Value = serde_json::from_str(&note).unwrap();
    note["changed_at"].is_string() || note["left_other_mode"] == true
}

#[tokio::test]
async fn a_fallback_is_used_only_for_a_cap_and_another_model_is_flagged() {
    let app = App::with(Front::Shell, Setup { capped_model: Some("gpt-6-2".into()), ..Setup::default() }).await;
    app.configure("{model: 'chatgpt:6'}");
    let client = app.client().await;
    let fallen = client
        .call("chat", json!({ "prompt": "capped", "model": "chatgpt:6.2", "fallback": ["chatgpt:none", "claude"] }))
        .await;
    assert_eq!((fallen.ok(), fallen.meta("model")), ("Echo: capped", &json!("claude-sonnet-5-5")));
    assert_has(fallen.note(), "The fallback claude was asked, in place of chatgpt:none (model_unavailable).");
    assert_eq!(
        client.call("chat", json!({ "prompt": "more", "continuation_id": fallen.id() })).await.meta("model"),
        "claude-sonnet-5-5"
    );

    app.site.script("refused", Reply::text("No.").ending(Ending::Refused));
    assert_fails(client.call("chat", json!({ "prompt": "refused", "fallback": "claude" })).await.outcome(), "refused");
    app.site.script("swapped", Reply { model: Some("gpt-6-mini".into()), ..Reply::text("Cheaper.") });
    assert_has(
        client.search("swapped").await.meta("warnings").to_string(),
        "6 was chosen, but the site answered with another model: gpt-6-mini",
    );
    assert_eq!(app.other.received().sends.len(), 2);
}
