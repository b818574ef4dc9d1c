//! What calls cost the account, and follow-ups in a tab that has kept its chat.

use crate::harness::*;

/// Gives the id to go on with.
async fn say(app: &App, client: &Client, prompt: &str, earlier: Option<&str>) -> String {
    let mut arguments = json!({ "prompt": prompt, "model": app.provider() });
    earlier.inspect(|id| arguments["continuation_id"] = json!(id));
    let answer = client.call("chat", arguments).await;
    assert_eq!(answer.ok(), format!("Echo: {prompt}"));
    answer.id()
}

/// A first call, and the load of the ready tab that it sets off.
async fn begin(app: &App, client: &Client) -> String {
    let id = say(app, client, "first", None).await;
    app.site.wait_until(|received| received.page_loads == 2).await;
    id
}

on!(wires: async fn a_prompt_costs_one_load_and_a_follow_up_none(front) {
    let app = App::on(front).await;
    let client = app.client().await;
    let mut id = begin(&app, &client).await;
    assert_eq!(app.site.received().stored_reads, 0);
    for prompt in ["second", "third"] {
        id = say(&app, &client, prompt, Some(&id)).await;
    }
    let received = app.site.received();
    assert_eq!((received.page_loads, received.stored_reads), (2, 2));
    assert!(received.sends.iter().all(|send| send.conversation_id == received.sends[0].conversation_id));

    for prompt in ["one", "two", "three", "four"] {
        id = say(&app, &client, prompt, None).await;
    }
    say(&app, &client, "five", Some(&id)).await;
    let received = app.site.received();
    // Five fresh chats, and at most two that are ready.
    assert!(received.page_loads <= 5 + 2 && received.most_open_pages <= 3, "{}", received.page_loads);
    assert_eq!(received.stored_reads, 3);
});

on!(newer: async fn no_kind_of_call_costs_more_than_a_plain_one(front) {
    let app = App::with(front, Setup { projects: vec![Project::new("Agents")], ..Setup::default() }).await;
    let client = app.client().await;
    app.write("dot.png", Images::default().png(0));
    app.site.script("how old", Reply::text("{}"));
    app.site.script("Please correct", Reply::text("{\"age\": 7}"));
    let kinds = [
        json!({ "prompt": "with a picture", "images": ["dot.png"] }),
        json!({ "prompt": "how old", "json_schema": { "required": ["age"] } }),
        json!({ "prompt": "private", "temporary_chat": true }),
        json!({ "prompt": "in a project", "project": "Agents" }),
    ];
    // The tabs are managed alike for both sites, so each takes half of the kinds.
    for mut arguments in kinds.into_iter().skip(usize::from(front.is_claude())).step_by(2) {
        arguments["model"] = app.provider().into();
        // The first of a kind may find another kind's page ready.
        client.call("chat", arguments.clone()).await.ok();
        let before = app.site.received().page_loads;
        for _ in 0..4 {
            client.call("chat", arguments.clone()).await.ok();
        }
        let received = app.site.received();
        let (loads, reads) = (received.page_loads - before, received.stored_reads);
        assert!(loads <= 4 + 2 && reads == 0, "{arguments}: {loads} loads, {reads} reads");
    }
});

#[tokio::test]
async fn a_batch_loads_one_page_for_each_prompt_and_the_ready_tabs() {
    let app = App::on(Front::Shell).await;
    let requests =
        Vec::from_iter((0..8).map(|at| json!({ "query": format!("q{at}"), "output_file": format!("{at}.md") })));
    let batch = json!({ "provider": app.provider(), "requests": requests });
    app.client().await.call("provider_prompt_batch", batch).await.ok();
    let received = app.site.received();
    assert_eq!((received.sends.len(), received.stored_reads), (8, 0));
    assert!(received.page_loads <= 8 + 3 && received.most_open_pages <= 3, "{}", received.page_loads);
}

#[tokio::test]
async fn the_two_sites_in_turn_load_one_page_for_each_prompt_and_one_ready_tab_each() {
    let app = App::on(Front::Shell).await;
    let client = app.client().await;
    for round in 1..=3 {
        for (model, site) in [("chatgpt", &app.site), ("claude", &app.other)] {
            client.call("chat", json!({ "prompt": "hello", "model": model })).await.ok();
            let received = site.wait_until(|received| received.page_loads > round).await;
            assert_eq!((received.page_loads, received.stored_reads), (round + 1, 0), "{model}");
        }
    }
}

#[tokio::test]
async fn a_panel_loads_one_page_for_each_fresh_chat_and_the_ready_tabs() {
    let app = App::on(Front::Shell).await;
    // So the one spare tab goes to ChatGPT, and Claude's ready page must take the place of a chat.
    app.other.set_up(|setup| setup.hydrate_ms = 600);
    let asked = json!({ "prompt": "Tabs or spaces?", "models": ["chatgpt", "claude"] });
    let client = app.client().await;
    assert_has(client.call("consensus", asked.clone()).await.ok(), "revised");
    for site in [&app.site, &app.other] {
        // The second page is the one that is ready for the next call.
        let received = site.wait_until(|received| received.page_loads >= 2).await;
        assert_eq!((received.sends.len(), received.stored_reads_by_page, received.page_loads), (2, 0, 2));
    }
    for _ in 0..3 {
        client.call("conversation", asked.clone()).await.ok();
    }
    let loads = app.site.received().page_loads + app.other.received().page_loads;
    assert!(loads <= 2 + 6 + 3, "{loads}");
}

#[tokio::test]
async fn the_fresh_chat_of_a_summary_is_kept_for_a_follow_up() {
    let app = App::on(Front::Shell).await;
    let client = app.client().await;
    let long = begin(&app, &client).await;
    let fresh = client.call("summarize_conversation", json!({ "continuation_id": long, "keep_last_n": 1 })).await.id();
    say(&app, &client, "go on", Some(&fresh)).await;
    let received = app.site.received();
    // Only a follow-up in a kept tab reads its chat itself, and both the summary and this one did.
    assert_eq!((received.stored_reads, &received.sends[3].conversation_id), (2, &received.sends[2].conversation_id));
}

on!(wires: async fn a_follow_up_goes_after_the_chats_true_last_turn_or_fails(front) {
    let app = App::on(front).await;
    let client = app.client().await;
    let id = begin(&app, &client).await;
    let chat = app.site.received().sends[0].conversation_id.clone();
    let by_hand = app.site.continue_chat(&chat, "from the phone", Reply::text("Noted."));
    let id = say(&app, &client, "second", Some(&id)).await;
    assert_goes_after(&app, &by_hand);

    let go_on = async |id| client.call("chat", json!({ "prompt": "never", "continuation_id": id })).await.outcome();
    app.site.delete_chat(&chat);
    assert_fails(go_on(id).await, "chat_gone");
    let id = say(&app, &client, "anew", None).await;
    app.site.set_up(|setup| setup.session = Session::SignedOut);
    assert_fails(go_on(id).await, "signed_out");
    assert_eq!(app.prompts(), ["first", "second", "anew"]);
});

on!(newer: async fn a_kept_chat_that_cannot_be_checked_is_loaded_again(front) {
    let app = App::with(front, Setup { most_stored_reads: Some(0), ..Setup::default() }).await;
    let client = app.client().await;
    let id = begin(&app, &client).await;
    let chat = app.site.received().sends[0].conversation_id.clone();
    let by_hand = app.site.continue_chat(&chat, "from the phone", Reply::text("Noted."));
    say(&app, &client, "second", Some(&id)).await;
    assert_goes_after(&app, &by_hand);
});

on!(newer: async fn a_kept_chat_outlives_a_gap_in_the_network(front) {
    let app = App::on(front).await;
    let network = Network::to(&app.site).await;
    let variable = format!("GPT_TOOLS_{}_URL", app.provider().to_uppercase());
    let app = app.set(&variable, &network.url);
    let client = app.client().await;
    let id = begin(&app, &client).await;
    network.cut();
    network.mend();
    let id = say(&app, &client, "second", Some(&id)).await;
    network.cut();
    assert_fails(client.call("chat", json!({ "prompt": "never", "continuation_id": id })).await.outcome(), "no_network");
    network.mend();
    say(&app, &client, "third", Some(&id)).await;
    assert_is_one_chat(&app, &["first", "second", "third"]);
});

#[tokio::test]
#[cfg_attr(target_os = "macos", ignore = "`ps` takes other options there")]
async fn a_follow_up_finds_its_chat_after_the_tab_has_crashed_or_the_browser_has_quit() {
    for front in [Front::Shell, Front::ClaudeMerged] {
        let app = App::on(front).await;
        let client = app.client().await;
        let id = begin(&app, &client).await;
        app.renderers().await.into_iter().for_each(kill);
        let id = say(&app, &client, "second", Some(&id)).await;
        assert!(kill_and_see(app.browser().unwrap()).await);
        say(&app, &client, "third", Some(&id)).await;
        assert_is_one_chat(&app, &["first", "second", "third"]);
    }
}

#[tokio::test]
async fn a_follow_up_finds_its_chat_after_the_tab_has_gone_to_other_work() {
    let app = App::on(Front::Shell).await;
    let client = app.client().await;
    let id = begin(&app, &client).await;
    let others = ["a", "b", "c"].map(|name| {
        app.other.script(name, Reply::text("Done.").gated("all", GatePoint::Start));
        client.start_call("chat", json!({ "prompt": name, "model": "claude" }))
    });
    app.other.wait_for_sends(3).await;
    app.site.wait_until(|received| received.open_pages == 0).await;
    app.other.release("all");
    for other in others {
        other.answer().await.ok();
    }
    say(&app, &client, "second", Some(&id)).await;
    assert_is_one_chat(&app, &["first", "second"]);
}

#[track_caller]
fn assert_is_one_chat(app: &App, prompts: &[&str]) {
    let sends = app.site.received().sends;
    assert_eq!(app.prompts(), prompts);
    assert!(sends.iter().all(|send| send.conversation_id == sends[0].conversation_id));
}

/// The second send was made from a page that had been loaded again, and so knew of `reply`.
#[track_caller]
fn assert_goes_after(app: &App, reply: &str) {
    let received = app.site.received();
    assert_eq!((&received.sends[1].conversation_id, received.page_loads), (&received.sends[0].conversation_id, 3));
    // The merged app's send names no parent.
    assert_eq!(received.sends[1].parent_id, if app.front == Front::ClaudeMerged { "" } else { reply });
}
