//! Any chat as an id, and finding chats again.

use crate::harness::*;

fn by_hand(app: &App, project: Option<&str>) -> String {
    let prompts = Vec::from_iter((1..=12).map(|number| format!("Question {number} on *tides*")));
    let mut turns =
        Vec::from_iter(prompts.iter().map(|prompt| (prompt.as_str(), Reply::text(format!("Answer to {prompt}")))));
    turns[1].1 = Reply::text("Cited.{{cite:0}}").citing("Almanac", "https://example.com/almanac");
    turns[2].1 = crate::research::report("Spring tides");
    app.site.add_chat("Moon and sea", &turns, project)
}

on!(wires: async fn a_chat_that_was_had_by_hand_is_read_continued_and_quoted_by_its_link(front) {
    let setup = Setup { projects: vec![Project::new("Sea")], lacks_organization_cookie: true, ..Setup::default() };
    let app = App::with(front, setup).await;
    let (client, link) = (app.client().await, by_hand(&app, Some("Sea")));
    let ran = app.run(&["read", &format!("{link}?from=mail#end")]).await;
    let parts = ["## 1. User\n\nQuestion 1 on *tides*", "Cited.", "](https://example.com/almanac)", "Spring tides", "Answer to Question 12"];
    let places = parts.map(|part| ran.out.find(part).unwrap_or_else(|| panic!("{part} in {} {}", ran.out, ran.err)));
    assert!(places.is_sorted() && !ran.out.contains("Missing here"), "{}", ran.out);
    assert_eq!(client.status(&link, 0).await.ok(), "Answer to Question 12 on *tides*");
    assert_has(client.call("cancel_job", json!({ "continuation_id": link })).await.ok(), "Nothing to cancel");
    assert!(app.prompts().is_empty());

    let more = client.call("chat", json!({ "prompt": "And neaps?", "continuation_id": link })).await;
    assert_eq!(more.ok(), "Echo: And neaps?");
    assert_eq!(app.run(&["ask", "And then?", "-c", "last"]).await.out, "Echo: And then?\n");
    assert!(app.site.received().sends.iter().all(|send| link.ends_with(&send.conversation_id) && !send.research));
    let whole = json!({ "continuation_id": more.id()[..6], "full_history": true }).to_string();
    let whole = Server::start(&app).await.send("POST /v1/tools/check_status", &[], &whole).await.body;
    assert!(whole.contains("Question 1 on") && whole.matches("Echo: And neaps?").count() == 1, "{whole}");

    let other = if front.is_claude() { "chatgpt" } else { "claude" };
    let lap = async |prompt, id| client.call("conversation", json!({ "prompt": prompt, "models": [other], "continuation_id": id })).await;
    lap("Second lap", lap("First lap", link.clone()).await.id()).await.ok();
    let told = app.other.received().sends.pop().unwrap().prompt;
    ["Question 1 on", "Echo: And then?", "First lap"].iter().for_each(|part| assert_has(&told, part));

    let gone = link.rsplit_once('/').unwrap().1;
    app.site.delete_chat(gone);
    assert_has(app.run(&["read", &link]).await.err, "chat_gone: ");
    for wrong in [format!("http://127.0.0.1:9/c/{gone}"), format!("{}/share/{gone}", app.site.url())] {
        assert_fails(client.call("chat", json!({ "prompt": "x", "continuation_id": wrong })).await.outcome(), "bad_input");
    }
    assert_eq!((app.prompts().len(), app.site.received().account_writes.len()), (2, 0));
});

on!(newer: async fn the_accounts_history_is_searched_only_once_the_person_allows_it(front) {
    let app = App::on(front).await;
    let (client, link) = (app.client().await, by_hand(&app, None));
    let ours = client.call("chat", json!({ "prompt": "潮汐的成因 and tides", "model": app.provider() })).await;
    client.call("chat", json!({ "prompt": "secret tides", "model": app.provider(), "temporary_chat": true })).await.ok();
    let find = async |query| client.call("find_chats", json!({ "query": query })).await;
    for query in ["tide", "成因"] {
        let found = find(query).await;
        assert_eq!(found.meta("chats").as_array().unwrap().len(), 1);
        assert!(found.ok().starts_with(&ours.id()) && found.ok().contains("Echo: 潮汐的成因"), "{}", found.ok());
    }
    assert!(app.site.received().searches.is_empty());

    app.configure("{ account_history: true }");
    app.other.set_up(|setup| setup.session = Session::SignedOut);
    let found = find("tides").await;
    let chats = found.meta("chats").as_array().unwrap();
    assert_eq!((chats.len(), chats[1]["title"].as_str()), (2, Some("Moon and sea")), "{chats:?}");
    assert!(chats[1]["continuation_id"] == link && chats[1]["date"].is_string());
    assert_has(found.ok(), "history was not searched. signed_out");
    assert_has(app.run(&["find", "moon", "sea"]).await.out, &link);
    let posted = Server::start(&app).await.send("POST /v1/tools/find_chats", &[], r#"{"query": "Spring"}"#).await;
    assert_has(posted.body, &link);
});

#[tokio::test]
async fn a_listing_has_open_jobs_first_covers_subdirectories_and_pages() {
    let app = App::on(Front::Shell).await;
    let client = app.client().await;
    let leave = async |query| client.call("gpt_search", json!({ "query": query, "wait_seconds": 0 })).await.id();
    app.site.script("slow", Reply::text("Late.").gated("slow", GatePoint::Halfway));
    let (running, uncollected) = (leave("slow").await, leave("forgotten").await);
    for folder in ["below", "../work2"] {
        app.write(&format!("{folder}/x"), "");
        assert_eq!(finished(app.command().current_dir(app.work.join(folder)).args(["ask", folder])).await.code, 0);
    }
    for number in 0..9 {
        client.search(&format!("quick {number}")).await.ok();
    }
    let first = app.run(&["jobs"]).await.out;
    let lines = Vec::from_iter(first.lines());
    assert!(
        lines[0].starts_with(&running) && lines[1].starts_with(&uncollected) && lines[2].ends_with("quick 8"),
        "{first}"
    );
    assert_has(&first, "more on page 2");
    let second = app.run(&["jobs", "--page", "2"]).await.out;
    assert_eq!(Vec::from_iter(second.lines().map(|line| line.rsplit("  ").next().unwrap())), ["quick 0", "below"]);
    assert_eq!(app.run(&["jobs", "last"]).await.out, "Echo: quick 8\n");
    assert_eq!(app.run(&["jobs", &uncollected[..7]]).await.out, "Echo: forgotten\n");
    assert_has(client.call("find_chats", json!({ "query": "slow" })).await.ok(), &running);
}
