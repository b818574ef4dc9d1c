//! The prompt arrives as written, once, in the right kind of chat, or it is not sent at all.

use crate::harness::*;

const AWKWARD: &str = "# Title *a* _b_ `c` \\d <b>&amp;</b>\n\n\n  two spaces\tand a tab  \n```rust\nfn f() {}\n```\n- é 😀 \u{a0}[x](y) C:\\dir\\\n1. end";

on!(all: async fn the_prompt_arrives_character_for_character(front) {
    let setup = Setup { draft: Some("an old draft".into()), restored_attachment: true, work_mode: true, hydrate_ms: 600, ..Setup::default() };
    let app = App::with(front, setup).await;
    let client = app.client().await;
    let long: String = (0..).flat_map(|line| format!("{line}: {AWKWARD}\n").chars().collect::<Vec<_>>()).take(499_999).chain(['.']).collect();
    // A site's two front ends share their editor.
    let long = matches!(front, Front::Shell | Front::ClaudeMerged).then_some(long.as_str());
    for prompt in [AWKWARD, "one *line* with <b> and a_b[1]."].into_iter().chain(long) {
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

on!(older: async fn send_is_pressed_again_only_when_it_did_nothing(front) {
    let app = App::with(front, Setup { ignores_first_click: true, ..Setup::default() }).await;
    assert_eq!(app.ask(&app.client().await, "once").await.unwrap(), "Echo: once");
    assert_eq!(app.prompts(), ["once"]);
});
