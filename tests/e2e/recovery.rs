//! Nothing lost and nothing sent twice, whatever is killed.

use crate::harness::*;
use std::collections::HashMap;
use std::time::Duration;

/// Waits until the job's chat is on record, as it is within moments of the send.
async fn mid_answer(app: &App, gate: &str) {
    app.site.wait_for_gate(gate).await;
    let chat = app.site.received().sends.pop().unwrap().conversation_id;
    eventually("the chat was recorded", async || holds(&app.home.join("journal.db-wal"), &chat)).await;
}

on!(all: async fn a_waiting_call_carries_on_when_the_browser_or_the_owner_is_killed(front) {
    let app = App::on(front).await;
    let client = app.client().await;
    for victim in ["browser", "owner"] {
        app.site.script(victim, Reply::text("The whole of `a_b[1]` it is.").gated(victim, GatePoint::Halfway));
        let killing = async {
            mid_answer(&app, victim).await;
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
    mid_answer(&app, "draw").await;
    assert_eq!(app.run(&["stop"]).await.out, "Stopped.\n");
    assert!(app.browser().is_none());
    assert_has(assert_fails(pending.answer().await.outcome(), "cancelled"), "Repeat the call");
    app.site.release("draw");
    client.call("gpt_image_gen", arguments).await.ok();
    assert!(std::fs::read(app.work.join("generated/a.png")).unwrap() == images.png(0));
    assert_eq!(app.count("draw"), 1);
}

#[tokio::test]
async fn what_cannot_be_reopened_is_said_and_not_sent_again() {
    let app = App::on(Front::Shell).await.set("GPT_TOOLS_QUIET_MS", 2_000);
    let client = app.client().await;
    for (name, temporary) in [("temporary", true), ("unstored", false)] {
        app.site.script(name, Reply::text("Never seen.").gated(name, GatePoint::Halfway));
        let killing = async {
            mid_answer(&app, name).await;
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

const CLIENTS: usize = 4;
const BATCH: usize = 5;

/// `GPT_TOOLS_FAULT_PROMPTS` and `GPT_TOOLS_FAULT_SEED` make it longer, or another run.
#[tokio::test]
async fn fault_run() {
    let setting = |name, default| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let (prompts, seed) = (setting("GPT_TOOLS_FAULT_PROMPTS", 40), setting("GPT_TOOLS_FAULT_SEED", 1) as u64);
    let app = App::on(Front::Shell).await;
    let name = |number: usize| format!("prompt <{number}>");
    let answer_to = |number: usize| {
        format!("The answer to {number}, in enough words to be streamed in several pieces: end {number}.")
    };
    let mut random = fastrand::Rng::with_seed(seed);
    for number in 0..prompts {
        let reply = Reply::text(answer_to(number)).lasting(random.u64(200..1_500));
        [&app.site, &app.other].iter().for_each(|site| site.script(&name(number), reply.clone()));
    }

    let victims = std::sync::Mutex::new(HashMap::new());
    let work = async |who: usize| {
        let (mut client, mut results) = (app.client().await, Vec::new());
        for first in (who * BATCH..prompts).step_by(CLIENTS * BATCH) {
            let numbers = first..prompts.min(first + BATCH);
            let requests: Vec<_> =
                numbers.map(|n| json!({ "query": name(n), "output_file": format!("{n}.txt") })).collect();
            let arguments =
                json!({ "requests": requests, "provider": (["chatgpt", "claude"][who % 2]), "skip_existing": true });
            // A client that was killed starts again and repeats its call.
            loop {
                victims
                    .lock()
                    .unwrap()
                    .insert(who, client.child.id().and_then(|id| rustix::process::Pid::from_raw(id as i32)));
                match client.start_call("provider_prompt_batch", arguments.clone()).answer_if_alive().await {
                    Some(answer) => break results.extend(answer.json()["results"].as_array().unwrap().clone()),
                    None => victims.lock().unwrap().remove(&who),
                };
                client = app.client().await;
            }
        }
        victims.lock().unwrap().remove(&who);
        results
    };
    let sends = || [app.site.received().sends, app.other.received().sends].concat();
    let mut kills = [0; 3];
    let havoc = async {
        loop {
            let due = sends().len() + random.usize(3..12);
            eventually("more were sent", async || sends().len() >= due).await;
            tokio::time::sleep(Duration::from_millis(random.u64(..1_000))).await;
            let kind = kills.iter().sum::<usize>() % 3;
            let client = || victims.lock().unwrap().remove(&random.usize(..CLIENTS)).flatten();
            kills[kind] += 1;
            [app.browser(), app.owner()].get(kind).copied().unwrap_or_else(client).into_iter().for_each(kill);
        }
    };
    let results = tokio::select! {
        results = futures::future::join_all((0..CLIENTS).map(work)) => results.concat(),
        never = havoc => never,
    };

    let sends = sends();
    let sent_twice = (0..prompts).filter(|n| sends.iter().filter(|send| send.prompt == name(*n)).count() > 1).count();
    let written: Vec<_> = (0..prompts)
        .filter_map(|n| Some((n, std::fs::read_to_string(app.work.join(format!("{n}.txt"))).ok()?)))
        .collect();
    let wrong =
        written.iter().filter(|(n, text)| *text != answer_to(*n)).inspect(|wrong| println!("{wrong:?}")).count();
    let errors: Vec<_> = results.iter().filter_map(|result| result["error"].as_str()).collect();
    println!(
        "seed {seed}: {prompts} prompts; browser, owner and client kills {kills:?}; {} answered; {sent_twice} sent twice; {wrong} wrong; errors {errors:#?}",
        written.len()
    );
    assert_eq!((sent_twice, wrong, results.len(), written.len() + errors.len()), (0, 0, prompts, prompts));
    assert!(errors.iter().all(|error| error.starts_with("unconfirmed: ")));
    // One kill can catch all three tabs just as they send, which a short run cannot average out.
    assert!(errors.len() <= (prompts / 100).max(3) && kills.iter().all(|count| *count > 0));
}

#[tokio::test]
async fn an_answer_that_ends_while_everything_is_suspended_is_collected() {
    use rustix::process::{Signal, kill_process};
    let app = App::on(Front::ClaudeMerged).await;
    app.site.script("nap", Reply::text("Still here.").gated("nap", GatePoint::Halfway));
    let client = app.client().await;
    let sleeping = async {
        mid_answer(&app, "nap").await;
        let ours = [app.owner().unwrap(), app.browser().unwrap()];
        ours.iter().for_each(|pid| kill_process(*pid, Signal::STOP).unwrap());
        app.site.release("nap");
        app.site.wait_until(|received| received.sends[0].ended).await;
        ours.iter().for_each(|pid| kill_process(*pid, Signal::CONT).unwrap());
    };
    assert_eq!(tokio::join!(app.ask(&client, "nap"), sleeping).0.unwrap(), "Still here.");
    assert_eq!(app.count("nap"), 1);
}
