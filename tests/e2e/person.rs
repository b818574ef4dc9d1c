//! When a site needs the person, its jobs wait with no tab and their callers are told.

use crate::harness::*;
use std::process::Stdio;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

on!(all: async fn a_signed_out_site_gets_nothing_and_its_jobs_go_on_after_a_sign_in(front) {
    let app = App::with(front, Setup { session: Session::SignedOut, ..Setup::default() }).await;
    let client = app.client().await;
    let requests = ["a", "b", "c"].map(|query| json!({ "query": query, "output_file": query }));
    let arguments = json!({ "requests": requests, "provider": app.provider(), "max_parallel": 3, "wait_seconds": 0 });
    let id = client.call("provider_prompt_batch", arguments).await.id();
    let told = assert_fails(client.status(&id, 80).await.outcome(), "signed_out");
    assert_has(told, &format!("gpt-tools login {}", app.provider()));
    assert_has(assert_fails(app.ask(&client, "waiting").await, "signed_out"), "Nothing was sent.");
    let elsewhere = json!({ "prompt": "hello", "model": if front.is_claude() { "chatgpt" } else { "claude" } });
    assert_eq!(client.call("chat", elsewhere).await.ok(), "Echo: hello");
    assert!(app.prompts().is_empty());

    app.site.set_up(|setup| setup.session = Session::SignedIn);
    client.status(&id, 80).await.ok();
    assert_eq!((app.prompts().len(), app.read("c").as_str()), (3, "Echo: c"));

    // The tab that is ready now was loaded while signed in.
    app.site.set_up(|setup| setup.session = Session::SignedOut);
    assert_fails(app.ask(&client, "again").await, "signed_out");
    assert_eq!(app.prompts().len(), 3);
});

on!(chatgpt: async fn a_guests_send_is_dropped(front) {
    let app = App::with(front, Setup { session: Session::GuestAtSend, ..Setup::default() }).await;
    assert_fails(app.ask(&app.client().await, "hello").await, "signed_out");
    assert!(app.prompts().is_empty());
});

on!(newer: async fn a_human_check_is_left_to_the_person_or_clears_by_itself(front) {
    let app = App::with(front, Setup { human_check: true, ..Setup::default() }).await;
    let client = app.client().await;
    assert_has(assert_fails(app.ask_with(&client, "early", json!({ "timeout_ms": 8_000 })).await.0, "needs_human"), "gpt-tools login");
    let clearing = async {
        eventually("it ran", async || client.call("check_status", json!({})).await.text().contains("running")).await;
        let id = client.latest_id().await;
        eventually("it met the check", async || client.status(&id, 0).await.text().contains("to clear by itself")).await;
        app.site.set_up(|setup| setup.human_check = false);
    };
    assert_eq!(tokio::join!(app.ask(&client, "later"), clearing).0.unwrap(), "Echo: later");
    assert_fails(app.get(&client, "checked at the door", Reply::rejected(Rejection::Challenge)).await, "needs_human");
    assert_eq!(app.prompts(), ["later", "checked at the door"]);
});

#[tokio::test]
#[cfg_attr(target_os = "macos", ignore = "`script` takes other options there")]
async fn a_terminal_is_offered_the_sign_in_and_the_call_goes_on_afterwards() {
    assert!(has_display(), "signing in needs a display");
    let app = App::with(Front::Shell, Setup { session: Session::SignedOut, ..Setup::default() }).await;
    let mut command = app.command_of("script");
    command.args(["-qec", &format!("'{}' ask hello >answer.md", env!("CARGO_BIN_EXE_gpt-tools")), "/dev/null"]);
    let mut terminal = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut keys, mut screen) =
        (terminal.stdin.take().unwrap(), BufReader::new(terminal.stdout.take().unwrap()).lines());
    for words in ["Open ChatGPT now", "press Enter here"] {
        while !tokio::time::timeout(PATIENCE, screen.next_line())
            .await
            .expect(words)
            .unwrap()
            .expect(words)
            .contains(words)
        {}
        app.site.set_up(|setup| setup.session = Session::SignedIn);
        keys.write_all(b"\n").await.unwrap();
    }
    while tokio::time::timeout(PATIENCE, screen.next_line()).await.unwrap().unwrap().is_some() {}
    assert!(terminal.wait().await.unwrap().success());
    assert_eq!((app.read("answer.md").as_str(), app.prompts().len()), ("Echo: hello\n", 1));
}
