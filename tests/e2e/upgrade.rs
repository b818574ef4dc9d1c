//! A home that a released gpt-tools wrote opens whole.

use crate::harness::*;
use rusqlite::Connection;

const TWENTY_YEARS_S: u64 = 630_720_000;
const SETTINGS: &str = "{retention_days: 7300}";

fn batch() -> Value {
    let requests = ["a", "b"].map(|query| json!({ "query": query, "output_file": query }));
    json!({ "requests": requests, "skip_existing": true })
}

fn unattended() -> Value {
    let requests = ["in flight", "queued"].map(|query| json!({ "query": query, "output_file": query }));
    json!({ "requests": requests, "provider": "chatgpt", "max_parallel": 1, "wait_seconds": 0 })
}

/// Leaves one of everything that a home can hold, and kills the owner in mid-answer.
async fn use_home(app: &App, client: Client) {
    let first = client.search("first").await.id();
    client.call("chat", json!({ "prompt": "second", "continuation_id": first })).await.ok();
    app.site.script("draw", Reply::images(Images::default()));
    client.call("gpt_image_gen", json!({ "prompt": "draw", "filename_prefix": "logo" })).await.ok();
    client.call("gpt_search_batch", batch()).await.ok();
    app.site.script("Please correct", Reply::text("[7]"));
    client.call("gpt_search", json!({ "query": "list", "json_schema": { "type": "array" } })).await.ok();
    client.call("gpt_search", json!({ "query": "private", "temporary_chat": true })).await.ok();
    app.other.script("capped", Reply::rejected(Rejection::UsageCap { resets_in_s: TWENTY_YEARS_S }));
    client.call("chat", json!({ "prompt": "capped", "model": "claude", "fallback": "chatgpt" })).await.ok();
    for name in ["late", "in flight"] {
        app.site.script(name, Reply::text(format!("All of {name}.")).gated(name, GatePoint::Halfway));
    }
    assert_fails(
        client.call("gpt_search", json!({ "query": "late", "timeout_ms": 6_000 })).await.outcome(),
        "timed_out",
    );
    client.call("provider_prompt_batch", unattended()).await.ok();
    app.mid_answer("in flight").await;
    for pid in [app.owner(), app.browser()].into_iter().flatten() {
        kill_and_see(pid).await;
    }
}

async fn id_of(app: &App, subject: &str) -> String {
    let listing = app.run(&["jobs", "--all"]).await.out;
    listing.lines().find(|line| line.ends_with(&format!("  {subject}"))).expect(&listing)[..12].to_owned()
}

/// What needs none of the old chats.
async fn check_home(app: &App, client: &Client) {
    let sent_before = app.prompts().len();
    for (subject, text) in [("first", "Echo: first"), ("list", "[\n  7\n]\n"), ("capped", "Echo: capped")] {
        assert_eq!(client.status(&id_of(app, subject).await, 0).await.ok(), text);
    }
    let history = json!({ "continuation_id": id_of(app, "second").await, "full_history": true });
    assert_has(client.call("check_status", history).await.ok(), "Echo: first\n\n## 2. User\n\nsecond");
    assert_eq!(client.call("gpt_search_batch", batch()).await.ok().matches("Skipped").count(), 2);
    let capped = client.call("chat", json!({ "prompt": "more", "model": "claude" })).await;
    assert_has(assert_fails(capped.outcome(), "rate_limited"), "Nothing was sent.");

    let id = id_of(app, "in flight").await;
    client.status(&id, 80).await.ok();
    assert_eq!(
        (&app.prompts()[sent_before..], app.read("queued").as_str()),
        (&["queued".to_owned()][..], "Echo: queued")
    );
    app.run(&["stop"]).await;
    let journal = Connection::open(app.home.join("journal.db")).unwrap();
    // Format 1 also counted the message that Claude turned away, and for the site of its fallback.
    let sql = "SELECT sum(messages), sum(images) FROM jobs WHERE site = 'chatgpt'";
    assert_eq!(journal.query_row(sql, [], |row| Ok((row.get(0)?, row.get(1)?))), Ok((13, 1)));

    let fresh = App::on(Front::Shell).await;
    fresh.run(&["jobs"]).await;
    assert_eq!(shape(&journal), shape(&Connection::open(fresh.home.join("journal.db")).unwrap()));
}

fn shape(journal: &Connection) -> Vec<String> {
    let sql = "SELECT m.name || '.' || c.name || ' ' || c.type || c.\"notnull\" || c.pk FROM sqlite_master m, pragma_table_info(m.name) c
               UNION SELECT sql FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL
               UNION SELECT user_version || '' FROM pragma_user_version ORDER BY 1";
    journal.prepare(sql).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

#[tokio::test]
async fn a_journal_of_format_1_opens_whole() {
    let app = App::on(Front::Shell).await.set("GPT_TOOLS_QUIET_MS", 2_000);
    app.configure(SETTINGS);
    let dump = include_str!("fixtures/journal-1.sql").replace("{root}", app.home.parent().unwrap().to_str().unwrap());
    Connection::open(app.home.join("journal.db")).unwrap().execute_batch(&dump).unwrap();
    ["a", "b"].iter().for_each(|name| app.write(name, format!("Echo: {name}")));
    check_home(&app, &app.client().await).await;
}

#[tokio::test]
#[ignore = "scripts/check-upgrade builds the released binary and runs this"]
async fn the_released_binary_hands_over_its_home() {
    let app = App::on(Front::Shell).await;
    app.configure(SETTINGS);
    use_home(&app, Client::start(app.command_of(&std::env::var("GPT_TOOLS_RELEASED").unwrap()), "test").await).await;
    ["late", "in flight"].iter().for_each(|gate| app.site.release(gate));
    let client = app.client().await;
    check_home(&app, &client).await;

    assert_eq!(app.read("in flight"), "All of in flight.");
    assert_eq!(client.search("late").await.ok(), "All of late.");
    for (tool, subject) in [("chat", "first"), ("gpt_image_gen", "draw")] {
        let follow_up = json!({ "prompt": format!("after {subject}"), "continuation_id": id_of(&app, subject).await });
        client.call(tool, follow_up).await.ok();
        let sends = app.site.received().sends;
        let began = sends.iter().find(|send| send.prompt == subject).unwrap();
        assert_eq!(sends.last().unwrap().conversation_id, began.conversation_id);
    }
    assert_eq!(["late", "in flight"].map(|prompt| app.count(prompt)), [1, 1]);
}
