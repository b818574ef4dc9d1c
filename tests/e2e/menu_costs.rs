//! What a choice in the menus costs, counted in presses and page loads.

use crate::composer::Chat;
use crate::harness::*;
use crate::models::{is_disturbed, other_model};

const READY_TABS: usize = 2;

/// One call, which must take exactly these presses in the menus.
async fn pressing(app: &App, client: &Client, arguments: &Value, presses: &str) -> Sent {
    let before = app.site.received().menu_presses.len();
    let send = Chat::with(app, client, arguments.clone()).await.sent();
    let due = before + presses.split_terminator(", ").count();
    let received = app.site.wait_until(|received| received.menu_presses.len() >= due).await;
    assert_eq!(received.menu_presses[before..].join(", "), presses, "{arguments}");
    assert_eq!(received.stray_presses, [""; 0]);
    send
}

fn naming(model: &str, effort: &str) -> Value {
    json!({ "prompt": "hello", "model": model, "reasoning_effort": effort })
}

async fn wait_for_own_choice(app: &App, own: &Account) {
    eventually("the person's came back", async || !is_disturbed(app)).await;
    assert_eq!(app.site.account(), *own);
}

on!(all: async fn a_series_of_choices_takes_the_fewest_presses_and_one_load_a_prompt(front) {
    let app = App::on(front).await;
    let (client, own, (other, slug)) = (app.client().await, app.site.account(), other_model(front));
    let usual = format!("{}:{}", app.provider(), front.default_model());
    let look = "open picker, Escape";
    let [both, effort, model] = match front.is_claude() {
        true => ["open picker, model, open picker, sub, effort", "open picker, sub, effort", "open picker, model"],
        false => [
            "open picker, view, model, ArrowRight, ArrowRight, Escape, open picker, Escape",
            "open picker, ArrowLeft, Escape, open picker, Escape",
            "open picker, view, model, Escape, open picker, Escape",
        ],
    };
    let [high, medium] = if front.is_claude() { ["high", "medium"] } else { ["extended", "standard"] };
    let takes = async |arguments: Value, presses, sent: (&str, &str)| {
        let send = pressing(&app, &client, &arguments, presses).await;
        assert_eq!((send.model.trim_end_matches("-thinking"), send.effort.as_str()), sent);
    };
    takes(naming(other, "high"), both, (slug, high)).await;
    takes(naming(other, "high"), look, (slug, high)).await;
    takes(naming(other, "medium"), effort, (slug, medium)).await;
    // With two tabs ready, this call gets a page from before that change.
    assert_eq!(Chat::with(&app, &client, naming(other, "medium")).await.sent().effort, medium);
    takes(naming(other, "medium"), look, (slug, medium)).await;
    takes(naming(&usual, "medium"), model, (front.default_model(), medium)).await;
    let received = app.site.received();
    assert!(received.page_loads <= received.sends.len() + READY_TABS, "{} page loads", received.page_loads);
    wait_for_own_choice(&app, &own).await;
});

on!(newer: async fn a_choice_after_a_pause_loads_no_page_unless_the_person_has_chosen_anew(front) {
    let app = App::with(front, Setup { effort: Some(Effort::Low), ..Setup::default() }).await;
    let (client, own, (other, slug)) = (app.client().await, app.site.account(), other_model(front));
    let first = client.call("chat", naming(other, "medium")).await;
    wait_for_own_choice(&app, &own).await;

    // A page that was given up for a fresh one would have had its picker opened too.
    let [both, effort] = match front.is_claude() {
        true => ["open picker, model, open picker, sub, effort", "open picker, sub, effort"],
        false => [
            "open picker, view, model, ArrowRight, Escape, open picker, Escape",
            "open picker, ArrowRight, Escape, open picker, Escape",
        ],
    };
    // No page that is loaded from here on comes alive.
    let usual_ms = app.site.setup().hydrate_ms;
    app.site.set_up(|setup| setup.hydrate_ms = 600_000);
    assert!(pressing(&app, &client, &naming(other, "medium"), both).await.model.starts_with(slug));
    app.site.set_up(|setup| setup.hydrate_ms = usual_ms);
    wait_for_own_choice(&app, &own).await;
    let follow_up = json!({ "prompt": "more", "continuation_id": first.id(), "reasoning_effort": "high" });
    pressing(&app, &client, &follow_up, effort).await;
    wait_for_own_choice(&app, &own).await;

    app.site.set_up(|setup| setup.effort = Some(Effort::Xhigh));
    let anew = app.site.account();
    client.call("chat", naming(other, "medium")).await.ok();
    wait_for_own_choice(&app, &anew).await;
});

on!(newer: async fn naming_the_persons_own_model_costs_one_load_a_prompt(front) {
    let (other, slug) = other_model(front);
    let app = App::with(front, Setup { model: Some(slug.into()), ..Setup::default() }).await;
    let client = app.client().await;
    for _ in 0..4 {
        let send = pressing(&app, &client, &json!({ "prompt": "hello", "model": other }), "open picker, Escape").await;
        assert_eq!(send.model, slug);
    }
    assert!(app.site.received().page_loads <= 4 + READY_TABS);
});

on!(all: async fn forced_search_opens_one_menu_once(front) {
    let app = App::on(front).await;
    let presses = match front {
        Front::Shell | Front::Classic => "open plus, tool",
        Front::ClaudeClassic => "open plus, search",
        Front::ClaudeMerged => "open plus, Escape",
    };
    let send = pressing(&app, &app.client().await, &json!({ "prompt": "news", "use_websearch": true }), presses).await;
    assert_eq!(send.web_search, front != Front::ClaudeMerged);
    assert!(app.site.received().page_loads <= 2);
});
