//! The prompt arrives as written, once, in the right kind of chat, or it is not sent at all.

use crate::harness::*;

const AWKWARD: &str = "# Title *a* _b_ `c` \\d <b>&amp;</b>\n\n\n  two spaces\tand a tab  \n```rust\nfn f() {}\n```\n- é 😀 \u{a0}[x](y) C:\\dir\\\n1. end";

on!(all: async fn the_prompt_arrives_character_for_character(front) {
    let setup = Setup { draft: Some("an old draft".into()), restored_attachment: true, work_mode: true, hydrate_ms: 600, ..Setup::default() };
    let app = App::with(front, setup).await;
    let client = app.client().await;
    let long: String = (0..).flat_map(|line| format!("{line}: {AWKWARD}\n").chars().collect::<Vec<_>>()).take(499_999).chain(['.']).collect();
    for prompt in [AWKWARD, "one *line* with <b> and a_b[1].", &long] {
        let (text, facts) = app.ask_with(&client, prompt, json!({})).await;
        assert!(text.unwrap().starts_with("Echo: "));
        assert_eq!(facts["warnings"], json!([]));
        let send = app.site.received().sends.pop().unwrap();
        assert!(send.prompt == prompt && send.attachments.is_empty() && !send.work_mode, "{:?}", send.attachments);
    }
});

on!(all: async fn a_send_that_is_positively_wrong_is_dropped(front) {
    let app = App::with(front, Setup { tampers: true, ..Setup::default() }).await;
    let client = app.client().await;
    assert_has(assert_fails(app.ask(&client, "my words").await, "not_sent"), "\"Tampered words\" for \"my words\". Nothing was sent.");
    app.site.set_up(|setup| (setup.tampers, setup.ignores_temporary) = (false, true));
    assert_has(assert_fails(app.ask_with(&client, "private", json!({ "temporary_chat": true })).await.0, "not_sent"), "temporary");
    assert!(app.prompts().is_empty());
});

on!(all: async fn send_is_pressed_again_only_when_it_did_nothing(front) {
    let app = App::with(front, Setup { ignores_first_click: true, ..Setup::default() }).await;
    assert_eq!(app.ask(&app.client().await, "once").await.unwrap(), "Echo: once");
    assert_eq!(app.prompts(), ["once"]);
});

on!(all: async fn a_signed_out_page_gets_nothing_until_the_person_signs_in(front) {
    let app = App::with(front, Setup { session: Session::SignedOut, ..Setup::default() }).await;
    let client = app.client().await;
    let signing_in = async {
        eventually("it asked for the person", async || client.call("check_status", json!({})).await.text().contains("running")).await;
        let id = client.latest_id().await;
        eventually("it asked for the person", async || client.status(&id, 0).await.text().contains("waiting for you to sign in")).await;
        if has_window_manager() {
            eventually("the window was shown", async || app.has_window_shown().await).await;
        }
        assert!(app.prompts().is_empty());
        app.site.set_up(|setup| setup.session = Session::SignedIn);
    };
    assert_eq!(tokio::join!(app.ask(&client, "hello"), signing_in).0.unwrap(), "Echo: hello");
    if has_window_manager() {
        eventually("the window was put away", async || !app.has_window_shown().await).await;
    }

    // The tab that is ready now was loaded while signed in.
    app.site.set_up(|setup| setup.session = Session::SignedOut);
    let error = assert_fails(app.ask_with(&client, "again", json!({ "timeout_ms": 9_000 })).await.0, "signed_out");
    assert_has(error, &format!("gpt-tools login {}", app.provider()));
    assert_eq!(app.prompts(), ["hello"]);
});

on!(chatgpt: async fn a_guests_send_is_dropped(front) {
    let app = App::with(front, Setup { session: Session::GuestAtSend, ..Setup::default() }).await;
    assert_fails(app.ask(&app.client().await, "hello").await, "signed_out");
    assert!(app.prompts().is_empty());
});

on!([shell Shell, merged ClaudeMerged] async fn a_human_check_is_left_to_the_person(front) {
    let app = App::with(front, Setup { human_check: true, ..Setup::default() }).await;
    let client = app.client().await;
    assert_has(assert_fails(app.ask_with(&client, "early", json!({ "timeout_ms": 4_000 })).await.0, "needs_human"), "gpt-tools login");
    let passing = async {
        eventually("it ran", async || client.call("check_status", json!({})).await.text().contains("running")).await;
        let id = client.latest_id().await;
        eventually("it asked for the person", async || client.status(&id, 0).await.text().contains("waiting for you")).await;
        app.site.set_up(|setup| setup.human_check = false);
    };
    assert_eq!(tokio::join!(app.ask(&client, "later"), passing).0.unwrap(), "Echo: later");
    assert_fails(app.get(&client, "checked at the door", Reply::rejected(Rejection::Challenge)).await, "needs_human");
    assert_eq!(app.prompts(), ["later", "checked at the door"]);
});
