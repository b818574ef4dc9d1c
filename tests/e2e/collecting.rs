//! An answer that could not be seen or saved is collected later, and a repeat of its call never sends it again.

use crate::harness::*;
use std::os::unix::fs::PermissionsExt;

fn gated(app: &App, name: &str) {
    app.site.script(name, Reply::text(format!("The whole answer to {name}.")).gated(name, GatePoint::Halfway));
}

/// Starts a command, and interrupts it in mid-answer.
async fn abandon(app: &App, gate: &str, words: &[&str]) {
    let mut command = app.command().args(words).stderr(std::process::Stdio::null()).spawn().unwrap();
    app.mid_answer(gate).await;
    command.kill().await.unwrap();
}

#[tokio::test]
async fn the_newest_call_owns_a_file_and_saved_is_true_of_its_content() {
    let app = App::on(Front::Shell).await;
    gated(&app, "older");
    let client = app.client().await;
    abandon(&app, "older", &["ask", "older", "-o", "out.md"]).await;
    let older = client.latest_id().await;
    assert_eq!(app.run(&["ask", "newer", "-o", "out.md"]).await.code, 0);
    app.site.release("older");
    eventually("it ended", async || !client.call("check_status", json!({})).await.text().contains("running")).await;
    assert_eq!(app.read("out.md"), "Echo: newer");

    assert_eq!(app.run(&["ask", "older", "-o", "out.md"]).await.code, 0);
    assert_eq!(app.read("out.md"), "The whole answer to older.");
    assert_eq!(app.run(&["ask", "newest", "-o", "out.md"]).await.code, 0);
    let watched = client.status(&older, 0).await;
    assert_eq!((watched.ok(), app.read("out.md").as_str()), ("The whole answer to older.", "Echo: newest"));
    assert_has(watched.0.to_string(), "This answer is not in");
    assert_eq!(app.prompts(), ["older", "newer", "newest"]);
}

#[tokio::test]
async fn an_answer_that_comes_after_its_deadline_is_collected_in_any_of_three_ways() {
    let app = App::on(Front::ClaudeMerged).await;
    let client = app.client().await;
    app.ask(&client, "warm").await.unwrap();
    for way in ["check_status", "jobs", "repeat"] {
        gated(&app, way);
        let words = ["ask", way, "-m", app.provider(), "-o", way, "--timeout-ms"];
        let late = app.run(&[&words[..], &["5000"]].concat()).await;
        let id = client.latest_id().await;
        assert_has(&late.err, &format!("gpt-tools jobs {id}"));
        app.site.release(way);
        app.site.wait_until(|received| received.sends.iter().all(|send| send.ended)).await;
        assert!(late.code == 8 && !app.work.join(way).exists(), "{}", late.err);
        match way {
            "check_status" => _ = client.call("check_status", json!({ "continuation_id": id })).await.ok(),
            "jobs" => assert_eq!(app.run(&["jobs", &id]).await.code, 0),
            _ => assert_eq!(app.run(&[&words[..], &["60000"]].concat()).await.code, 0),
        }
        assert_eq!((app.read(way), app.count(way)), (format!("The whole answer to {way}."), 1));
    }
}

#[tokio::test]
async fn an_answer_is_collected_once_the_network_is_back() {
    let app = App::on(Front::ClaudeClassic).await.set("GPT_TOOLS_QUIET_MS", 1_500);
    let network = Network::to(&app.site).await;
    let app = app.set("GPT_TOOLS_CLAUDE_URL", &network.url);
    gated(&app, "tunnel");
    let client = app.client().await;
    let cutting = async {
        app.mid_answer("tunnel").await;
        network.cut();
    };
    let error = assert_fails(tokio::join!(app.ask(&client, "tunnel"), cutting).0, "no_network");
    assert_has(error, "can still be collected");
    app.site.release("tunnel");
    network.mend();
    assert_eq!(
        (app.ask(&client, "tunnel").await.unwrap().as_str(), app.count("tunnel")),
        ("The whole answer to tunnel.", 1)
    );
}

#[tokio::test]
async fn a_recovery_that_meets_no_browser_loses_nothing() {
    let app = App::on(Front::Shell).await;
    let (browser, broken) = (installed_browser(), app.path("broken"));
    app.write("browser", format!("#!/bin/sh\n[ -e '{broken}' ] && exit 1\nexec '{}' \"$@\"\n", browser.display()));
    std::fs::set_permissions(app.work.join("browser"), std::fs::Permissions::from_mode(0o755)).unwrap();
    let wrapper = app.path("browser");
    let app = app.set("GPT_TOOLS_BROWSER", wrapper);
    gated(&app, "fragile");
    let client = app.client().await;
    let breaking = async {
        app.mid_answer("fragile").await;
        app.write("broken", "");
        kill(app.browser().unwrap());
    };
    assert_has(
        assert_fails(tokio::join!(app.ask(&client, "fragile"), breaking).0, "no_browser"),
        "can still be collected",
    );
    app.site.release("fragile");
    std::fs::remove_file(broken).unwrap();
    assert_eq!(
        (app.ask(&client, "fragile").await.unwrap().as_str(), app.count("fragile")),
        ("The whole answer to fragile.", 1)
    );
}

#[tokio::test]
async fn a_repeat_joins_whatever_its_options_and_settings_and_whoever_watches() {
    let app = App::on(Front::Shell).await;
    gated(&app, "slow");
    let client = app.client().await;
    let id = client.call("gpt_search", json!({ "query": "slow", "wait_seconds": 0 })).await.id();
    app.mid_answer("slow").await;
    let watcher = client.start_call("check_status", json!({ "continuation_id": id, "wait_seconds": 60 }));
    app.configure("{chatgpt_daily_limit: 50, send_gap_ms: 10}");
    let repeat = json!({ "query": "slow", "wait_for_reset": true, "timeout_ms": 70_000, "wait_seconds": 0 });
    assert_eq!(client.call("gpt_search", repeat).await.id(), id);

    let impatient = client.call("gpt_search", json!({ "query": "slow", "timeout_ms": 1 })).await;
    assert_has(assert_fails(impatient.outcome(), "timed_out"), &id);
    assert_fails(watcher.answer().await.outcome(), "timed_out");
    app.site.release("slow");
    assert_eq!((client.search("slow").await.ok(), app.count("slow")), ("The whole answer to slow.", 1));
}

#[tokio::test]
async fn a_repeat_after_a_failed_write_writes_the_kept_answer() {
    let app = App::on(Front::Shell).await;
    gated(&app, "kept");
    let words = ["ask", "kept", "-o", "out/a.md"];
    let obstructing = async {
        app.site.wait_for_gate("kept").await;
        app.write("out", "a file in the folder's place");
        app.site.release("kept");
    };
    assert!(tokio::join!(app.run(&words), obstructing).0.err.contains("write_failed: "));
    std::fs::remove_file(app.work.join("out")).unwrap();
    assert_eq!(app.run(&words).await.code, 0);
    assert_eq!((app.read("out/a.md").as_str(), app.count("kept")), ("The whole answer to kept.", 1));
}
