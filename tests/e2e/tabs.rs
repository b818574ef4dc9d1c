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

on!(all: async fn a_prompt_costs_one_load_and_a_follow_up_none(front) {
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

#[tokio::test]
async fn a_panel_loads_one_page_for_each_fresh_chat_and_the_ready_tabs() {
    let app = App::on(Front::Shell).await;
    let asked = json!({ "prompt": "Tabs or spaces?", "models": ["chatgpt", "claude"] });
    let client = app.client().await;
    assert_has(client.call("consensus", asked.clone()).await.ok(), "revised");
    for received in [app.site.received(), app.other.received()] {
        assert_eq!((received.sends.len(), received.stored_reads_by_page), (2, 0));
        assert!(received.page_loads <= 2, "{}", received.page_loads);
    }
    for _ in 0..3 {
        client.call("conversation", asked.clone()).await.ok();
    }
    let loads = app.site.received().page_loads + app.other.received().page_loads;
    assert!(loads <= 2 + 6 + 3, "{loads}");
}

on!(all: async fn a_follow_up_goes_after_the_chats_true_last_turn_or_fails(front) {
    let app = App::on(front).await;
    let client = app.client().await;
    let id = begin(&app, &client).await;
    let chat = app.site.received().sends[0].conversation_id.clone();
    let by_hand = app.site.continue_chat(&chat, "from the phone", Reply::text("Noted."));
    let id = say(&app, &client, "second", Some(&id)).await;
    let received = app.site.received();
    assert_eq!((&received.sends[1].conversation_id, received.page_loads), (&chat, 3));
    assert_eq!(received.sends[1].parent_id, if front == Front::ClaudeMerged { "" } else { &by_hand });

    let go_on = async |id| client.call("chat", json!({ "prompt": "never", "continuation_id": id })).await.outcome();
    app.site.delete_chat(&chat);
    assert_fails(go_on(id).await, "chat_gone");
    let id = say(&app, &client, "anew", None).await;
    app.site.set_up(|setup| setup.session = Session::SignedOut);
    assert_fails(go_on(id).await, "signed_out");
    assert_eq!(app.prompts(), ["first", "second", "anew"]);
});
