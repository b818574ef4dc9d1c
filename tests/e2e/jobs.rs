//! Jobs outlive their calls: waiting, collecting, joining, cancelling and sharing one owner.

use crate::harness::*;

fn slow(app: &App) {
    app.site.script("slow", Reply::text("Worth the wait.").gated("slow", GatePoint::Halfway));
}

fn five() -> Value {
    json!({ "requests": (0..5).map(|n| json!({ "query": format!("slow {n}"), "output_file": format!("{n}.md") })).collect::<Vec<_>>() })
}

#[tokio::test]
async fn a_wait_that_ends_first_gives_the_next_call() {
    let app = App::on(Front::Shell).await;
    app.configure("{clients: {cursor: {wait_seconds: 1}}}");
    slow(&app);
    let client = app.client_named("cursor-vscode").await;
    let early = client.search("slow").await;
    let id = early.id();
    assert!(
        early.ok().ends_with(&format!(
            "\ncontinuation_id: {id}\nNext: check_status(continuation_id=\"{id}\", wait_seconds=1)"
        ))
    );
    assert_eq!(client.search("slow").await.id(), id, "the identical call joins");
    app.site.release("slow");
    eventually("it ended", async || {
        client.call("check_status", json!({})).await.text().contains("done, not collected  slow")
    })
    .await;
    let collected = client.status(&id, 0).await;
    assert_eq!((collected.ok(), collected.id(), app.count("slow")), ("Worth the wait.", id.clone(), 1));
    assert_ne!(client.search("slow").await.id(), id, "a repeat of a delivered answer is a new question");
    assert_has(assert_fails(client.status("abc-1", 0).await.outcome(), "bad_input"), "No job has the id `abc-1`");
}

#[tokio::test]
async fn a_cancelled_or_disconnected_call_holds_back_what_was_not_sent() {
    for disconnects in [false, true] {
        let app = App::on(Front::Shell).await;
        slow(&app);
        let (mut leaving, staying) = (app.client().await, app.client().await);
        let pending = leaving.start_call("gpt_search_batch", five());
        app.site.wait_for_sends(3).await;
        if disconnects {
            leaving.child.kill().await.unwrap()
        } else {
            leaving.cancel(pending)
        }
        let id = staying.latest_id().await;
        eventually("two were held back", async || staying.status(&id, 0).await.text().contains("2 held back")).await;
        app.site.release("slow");
        assert_has(staying.status(&id, 60).await.text(), "3 of 5 ended; 2 held back and not sent");
        assert_eq!((app.prompts().len(), app.read("2.md").as_str()), (3, "Worth the wait."));

        std::fs::remove_file(app.work.join("0.md")).unwrap();
        assert_eq!(staying.call("gpt_search_batch", five()).await.ok().matches("Saved").count(), 5);
        assert_eq!((app.prompts().len(), app.read("0.md").as_str()), (5, "Worth the wait."));
    }
}

#[tokio::test]
async fn a_repeat_is_a_new_question_only_while_another_caller_waits() {
    let app = App::on(Front::Classic).await;
    slow(&app);
    let client = app.client().await;
    let first = client.start_call("gpt_search", json!({ "query": "slow" }));
    app.site.wait_for_sends(1).await;
    let second = client.start_call("gpt_search", json!({ "query": "slow" }));
    app.site.wait_for_sends(2).await;
    client.cancel(first);
    let retry = client.start_call("gpt_search", json!({ "query": "slow", "wait_seconds": 60 }));
    app.site.release("slow");
    assert_ne!(second.answer().await.id(), retry.answer().await.id());
    assert_eq!(app.count("slow"), 2);
}

on!(all: async fn cancel_job_drops_the_queue_and_presses_stop(front) {
    let app = App::with(front, Setup { language: Language::Portuguese, renamed: front == Front::Shell, ..Setup::default() }).await;
    slow(&app);
    let client = app.client().await;
    let mut arguments = five();
    (arguments["provider"], arguments["wait_seconds"], arguments["max_parallel"]) = (app.provider().into(), 0.into(), 1.into());
    let id = client.call("provider_prompt_batch", arguments).await.id();
    app.site.wait_for_gate("slow").await;
    assert_has(client.call("cancel_job", json!({ "continuation_id": id })).await.ok(), "Cancelled 5 job(s)");
    app.site.wait_until(|received| received.sends[0].stop_pressed).await;
    assert_eq!(client.status(&id, 0).await.text().matches("cancelled: ").count(), 5);
    assert_eq!((app.prompts().len(), files_under(&app.work).len()), (1, 0));
});

#[tokio::test]
async fn skip_existing_skips_only_what_came_from_the_same_prompt() {
    let app = App::on(Front::Shell).await;
    let client = app.client().await;
    let batch = async |queries: [&str; 4]| {
        let requests: Vec<_> = queries
            .iter()
            .enumerate()
            .map(|(n, query)| json!({ "query": query, "output_file": format!("{n}.md") }))
            .collect();
        client.call("gpt_search_batch", json!({ "requests": requests, "skip_existing": true })).await
    };
    app.write("3.md", "someone else's");
    batch(["a", "b", "c", "d"]).await.ok();
    app.run(&["stop"]).await;
    std::fs::remove_file(app.work.join("1.md")).unwrap();
    assert_eq!(batch(["a", "b", "changed", "d"]).await.ok().matches("Skipped").count(), 2);
    assert_eq!(["a", "b", "changed", "d"].map(|prompt| app.count(prompt)), [1, 2, 1, 1]);

    app.site.script("rows", Reply::text("There are none."));
    app.site.script("rows", Reply::text("[1]"));
    let rows = json!({ "requests": [{ "query": "rows", "output_file": "rows.json", "output_json": true }], "skip_existing": true });
    for _ in 0..3 {
        client.call("gpt_search_batch", rows.clone()).await.ok();
    }
    assert_eq!((app.count("rows"), app.read("rows.json").contains('1')), (2, true));
}

#[tokio::test]
async fn a_long_answer_is_paged_for_agents_and_whole_for_scripts() {
    let app = App::on(Front::Shell).await;
    let long = (1..=40)
        .map(|n| format!("## Part {n}\n\n{}", "Some wörds. ".repeat(200).trim_end()))
        .collect::<Vec<_>>()
        .join("\n\n");
    app.site.script("long", Reply::text(&long));
    assert_eq!(app.client().await.search("long").await.ok(), long);
    let agent = app.client_named("codex-mcp-client").await;
    let opening = agent.call("gpt_search", json!({ "query": "long", "temporary_chat": true })).await;
    assert!(opening.ok().starts_with("## Part 1\n") && opening.0.to_string().len() < 30_000);
    assert_has(opening.ok(), "## Part 40 (page 5)");
    let file = opening.ok().split("All of it is in ").nth(1).unwrap().split(". Read its 5 pages").next().unwrap();
    assert_eq!(std::fs::read_to_string(file).unwrap(), long);
    let mut paged = String::new();
    for page in 1..=5 {
        paged += agent.call("check_status", json!({ "continuation_id": opening.id(), "page": page })).await.ok();
    }
    assert_eq!(paged, long);
}

#[tokio::test]
async fn a_failed_write_loses_no_answer() {
    let app = App::on(Front::Shell).await;
    slow(&app);
    let client = app.client().await;
    let pending =
        client.start_call("gpt_search", json!({ "query": "slow", "output_file": "out/a.md", "temporary_chat": true }));
    app.site.wait_for_gate("slow").await;
    app.write("out", "a file in the folder's place");
    app.site.release("slow");
    let failed = pending.answer().await;
    assert_has(
        assert_fails(failed.outcome(), "write_failed"),
        &format!("check_status with continuation_id {}", failed.id()),
    );
    std::fs::remove_file(app.work.join("out")).unwrap();
    client.status(&failed.id(), 0).await.ok();
    assert_eq!((app.read("out/a.md").as_str(), app.count("slow")), ("Worth the wait.", 1));
}

#[tokio::test]
async fn a_temporary_chat_leaves_no_text_once_delivered() {
    let app = App::on(Front::Shell).await.set("GPT_TOOLS_LOG", "trace");
    app.configure("{temporary_chat: true}");
    app.site.script("zebra question", Reply::text("okapi answer"));
    let client = app.client().await;
    let id = client.call("gpt_search", json!({ "query": "zebra question", "wait_seconds": 0 })).await.id();
    let traces = || {
        let ours = files_under(&app.home).into_iter().filter(|file| !file.starts_with(app.home.join("profile")));
        ours.filter(|file| ["zebra", "okapi"].iter().chain(&secrets::ALL).any(|text| holds(file, text))).count()
    };
    assert!(traces() > 0);
    assert_eq!(client.status(&id, 60).await.ok(), "okapi answer");
    eventually("the text was erased", async || traces() == 0).await;
    assert_has(client.status(&id, 0).await.ok(), "erased");
    assert!(app.site.received().sends[0].temporary);
}

#[tokio::test]
async fn clients_that_start_together_share_one_owner_and_keep_their_own_directories() {
    let app = App::on(Front::Shell).await;
    let ask_from = async |name: &str| {
        app.write(&format!("{name}/prompt.txt"), name);
        let mut command = app.command();
        command.current_dir(app.work.join(name));
        let client = Client::start(command, "test").await;
        client.call("gpt_search", json!({ "prompt_file": "prompt.txt", "output_file": "out.md" })).await.ok();
        assert_eq!(app.read(&format!("{name}/out.md")), format!("Echo: {name}"));
        assert_eq!(client.call("check_status", json!({})).await.ok().lines().count(), 1);
    };
    futures::future::join_all(["a", "b", "c", "d"].map(ask_from)).await;
    assert_eq!(std::fs::read_to_string(app.home.join("debug/owner.log")).unwrap().matches("started").count(), 1);

    let mut command = app.command();
    command.current_dir("/");
    Client::start(command, "test").await.call("gpt_search", json!({ "query": "e", "output_file": "e.md" })).await.ok();
    assert!(app.home.join("output/e.md").exists());
}

#[tokio::test]
async fn an_idle_owner_closes_the_browser_and_a_deep_home_works() {
    let mut app = App::on(Front::Shell).await.set("GPT_TOOLS_IDLE_MS", 1_000);
    app.home = app.home.join("deep".repeat(30));
    let client = app.client().await;
    client.search("one").await.ok();
    eventually("both ended", async || app.owner().is_none() && app.browser().is_none()).await;
    assert!(app.home.join("profile/SingletonLock").symlink_metadata().is_err());
    assert_eq!(client.search("two").await.ok(), "Echo: two");
}

#[tokio::test]
async fn other_site_settings_are_named_while_the_owner_is_busy_and_adopted_when_it_is_not() {
    let app = App::on(Front::Shell).await;
    slow(&app);
    let (elsewhere, mut command) = (Site::start(Front::Classic, Setup::default()).await, app.command());
    command.env("GPT_TOOLS_CHATGPT_URL", elsewhere.url());
    let (client, different) = (app.client().await, Client::start(command, "test").await);
    let pending = client.start_call("gpt_search", json!({ "query": "slow" }));
    app.site.wait_for_gate("slow").await;
    assert_has(
        assert_fails(different.search("a").await.outcome(), "owner_conflict"),
        &format!("chatgpt_url is {}", elsewhere.url()),
    );
    app.site.release("slow");
    pending.answer().await.ok();
    eventually("the other client was served", async || !different.search("a").await.is_error()).await;
    assert_eq!((app.prompts().len(), elsewhere.received().sends.len()), (1, 1));
}

#[tokio::test]
async fn the_machine_is_kept_awake_only_while_there_are_jobs() {
    use std::os::unix::fs::PermissionsExt;
    let app = App::on(Front::Shell).await;
    for program in ["bin/systemd-inhibit", "bin/caffeinate"] {
        app.write(program, format!("#!/bin/sh\ntouch '{0}'; cat; rm '{0}'\n", app.path("awake")));
        std::fs::set_permissions(app.work.join(program), std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    let path = format!("{}:{}", app.path("bin"), std::env::var("PATH").unwrap());
    let app = app.set("PATH", path);
    slow(&app);
    app.client().await.call("gpt_search", json!({ "query": "slow", "wait_seconds": 0 })).await.ok();
    eventually("sleep was held off", async || app.work.join("awake").exists()).await;
    app.site.release("slow");
    eventually("sleep was allowed again", async || !app.work.join("awake").exists()).await;
}
