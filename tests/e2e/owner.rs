//! One owner serves a home, and it ends when that home is taken from under it.

use crate::harness::*;

#[tokio::test]
async fn an_owner_ends_when_its_journal_or_its_home_is_deleted() {
    let app = App::on(Front::Shell).await;
    let client = app.client().await;
    for is_whole_home in [false, true] {
        assert_eq!(client.search("hello").await.ok(), "Echo: hello");
        let ours = [app.owner().unwrap(), app.browser().unwrap()];
        if is_whole_home {
            std::fs::rename(&app.home, app.work.join("deleted")).unwrap();
        } else {
            ["", "-wal", "-shm"]
                .iter()
                .for_each(|end| std::fs::remove_file(app.home.join(format!("journal.db{end}"))).unwrap());
        }
        eventually("the owner and its browser ended", async || !ours.into_iter().any(is_alive)).await;
    }
    assert_eq!((client.search("hello").await.ok(), app.count("hello")), ("Echo: hello", 3));
}

#[tokio::test]
async fn the_lock_names_the_owner_that_won() {
    let app = App::on(Front::Shell).await;
    app.run(&["jobs"]).await;
    let winner = app.owner().unwrap();
    assert_eq!((app.run(&["owner"]).await.code, app.owner()), (0, Some(winner)));
}

#[tokio::test]
async fn a_damaged_journal_is_named_and_left_as_it_is() {
    let app = App::on(Front::Shell).await;
    let damaged = "not a database, ".repeat(500);
    std::fs::write(app.home.join("journal.db"), &damaged).unwrap();
    let ran = app.run(&["ask", "hello"]).await;
    assert_has(&ran.err, "It is damaged. Run `gpt-tools stop`, then move journal.db");
    let for_agent = app.client_named("claude-code").await.search("hello").await;
    assert_has(assert_fails(for_agent.outcome(), "internal"), "It is damaged. Ask the user to run `gpt-tools stop`");
    assert!(app.prompts().is_empty() && holds(&app.home.join("journal.db"), &damaged));
}

#[tokio::test]
#[cfg_attr(target_os = "macos", ignore = "`ps` takes other options there")]
async fn a_tab_that_crashes_is_closed_and_its_answer_collected() {
    let app =
        App::on(Front::Shell).await.set("GPT_TOOLS_BROWSER_ARGS", format!("{BROWSER_ARGS} --remote-debugging-port=0"));
    let client = app.client().await;
    for name in ["one", "two", "three"] {
        app.site.script(name, Reply::text("Whole again.").gated(name, GatePoint::Halfway));
        let crashing = async {
            app.mid_answer(name).await;
            app.renderers().await.into_iter().for_each(kill);
            app.site.release(name);
        };
        assert_eq!(tokio::join!(app.ask(&client, name), crashing).0.unwrap(), "Whole again.");
    }
    assert_eq!(app.prompts(), ["one", "two", "three"]);
    // The site cannot count a tab whose page is dead.
    let port = std::fs::read_to_string(app.home.join("profile/DevToolsActivePort")).unwrap();
    let list = format!("http://127.0.0.1:{}/json/list", port.lines().next().unwrap());
    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    let targets: Vec<Value> =
        serde_json::from_reader(agent.get(list).call().unwrap().into_body().into_reader()).unwrap();
    let tabs = targets.iter().filter(|target| target["url"].as_str().unwrap().starts_with(&app.site.url()));
    assert!(tabs.count() <= 3, "{targets:#?}");
}
