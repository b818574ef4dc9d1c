//! Nothing lost and nothing sent twice, whatever is killed.

use crate::harness::*;

on!(all: async fn a_waiting_call_carries_on_when_the_browser_or_the_owner_is_killed(front) {
    let app = App::on(front).await;
    let client = app.client().await;
    for victim in ["browser", "owner"] {
        app.site.script(victim, Reply::text("The whole of `a_b[1]` it is.").gated(victim, GatePoint::Halfway));
        let killing = async {
            app.mid_answer(victim).await;
            let (browser, loads) = (app.browser().unwrap(), app.site.received().page_loads);
            kill(if victim == "owner" { app.owner().unwrap() } else { browser });
            eventually("the old browser had gone", async || !is_alive(browser)).await;
            app.site.wait_until(|received| received.page_loads > loads).await;
            app.site.release(victim);
        };
        assert_eq!(tokio::join!(app.ask(&client, victim), killing).0.unwrap(), "The whole of `a_b[1]` it is.");
    }
    assert_eq!(app.prompts(), ["browser", "owner"]);
});

#[tokio::test]
async fn an_image_is_collected_after_a_stop() {
    let app = App::on(Front::Shell).await;
    let images = Images { asynchronous: true, ..Images::default() };
    app.site.script("draw", Reply::images(images).gated("draw", GatePoint::FirstImage));
    let client = app.client().await;
    let arguments = json!({ "prompt": "draw", "filename_prefix": "a" });
    let pending = client.start_call("gpt_image_gen", arguments.clone());
    app.mid_answer("draw").await;
    assert_eq!(app.run(&["stop"]).await.out, "Stopped.\n");
    assert!(app.browser().is_none());
    assert_has(assert_fails(pending.answer().await.outcome(), "cancelled"), "repeat the same call");
    app.site.release("draw");
    client.call("gpt_image_gen", arguments).await.ok();
    assert!(std::fs::read(app.work.join("generated/a.png")).unwrap() == images.png(0));
    assert_eq!(app.count(&image_prompt("draw")), 1);
}

#[tokio::test]
async fn what_cannot_be_reopened_is_said_and_not_sent_again() {
    let app = App::on(Front::Shell).await.set("GPT_TOOLS_QUIET_MS", 2_000);
    let client = app.client().await;
    for (name, temporary) in [("temporary", true), ("unstored", false)] {
        app.site.script(name, Reply::text("Never seen.").gated(name, GatePoint::Halfway));
        let killing = async {
            app.mid_answer(name).await;
            app.site.set_up(|setup| setup.stored = Stored::Missing);
            kill(app.browser().unwrap());
        };
        assert_fails(
            tokio::join!(app.ask_with(&client, name, json!({ "temporary_chat": temporary })), killing).0.0,
            "unconfirmed",
        );
    }
    assert_eq!(app.prompts(), ["temporary", "unstored"]);
}

#[tokio::test]
async fn an_answer_that_ends_while_everything_is_suspended_is_collected() {
    use rustix::process::{Signal, kill_process};
    let app = App::on(Front::ClaudeMerged).await;
    app.site.script("nap", Reply::text("Still here.").gated("nap", GatePoint::Halfway));
    let client = app.client().await;
    let sleeping = async {
        app.mid_answer("nap").await;
        let ours = [app.owner().unwrap(), app.browser().unwrap()];
        ours.iter().for_each(|pid| kill_process(*pid, Signal::STOP).unwrap());
        app.site.release("nap");
        app.site.wait_until(|received| received.sends[0].ended).await;
        ours.iter().for_each(|pid| kill_process(*pid, Signal::CONT).unwrap());
    };
    assert_eq!(tokio::join!(app.ask(&client, "nap"), sleeping).0.unwrap(), "Still here.");
    assert_eq!(app.count("nap"), 1);
}

on!([shell Shell, claude_classic ClaudeClassic] async fn a_follow_up_that_never_arrived_does_not_get_the_answer_to_its_lookalike(front) {
    let app = App::on(front).await.set("GPT_TOOLS_QUIET_MS", 2_000);
    let network = Network::to(&app.site).await;
    let variable = format!("GPT_TOOLS_{}_URL", app.provider().to_uppercase());
    let app = app.set(&variable, &network.url);
    let client = app.client().await;
    let prompt = |end: &str| format!("Please review the following function for mistakes, and say: {end}");
    let id = app.ask_with(&client, &prompt("one"), json!({})).await.1["continuation_id"].take();
    // Claude's page compresses what it sends.
    network.lose(if front.is_claude() { "/completion " } else { "say: two" });
    let pending = client.start_call("chat", json!({ "prompt": prompt("two"), "continuation_id": id }));
    network.has_lost().await;
    assert!(kill_and_see(app.browser().unwrap()).await);
    assert_has(assert_fails(pending.answer().await.outcome(), "unconfirmed"), "its chat does not hold the prompt");
    assert_eq!(app.prompts(), [prompt("one")]);
});

on!([shell Shell, claude_classic ClaudeClassic] async fn a_send_that_is_hung_up_on_is_never_made_anew(front) {
    let app = App::on(front).await.set("GPT_TOOLS_QUIET_MS", 2_000);
    app.site.script("reset", Reply::text("It arrived.").hanging_up());
    let outcome = app.ask(&app.client().await, "reset").await;
    let sends = app.site.received().sends;
    // Chromium itself repeats a request whose reused connection closes before the response begins.
    assert!(sends.iter().all(|send| send.message_id == sends[0].message_id));
    assert!(outcome.as_deref().is_ok_and(|text| text == "It arrived.") || outcome.is_err_and(|error| error.contains("was sent")));
});
