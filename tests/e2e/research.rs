//! Deep Research on ChatGPT, and Research on Claude.

use crate::composer::change;
use crate::harness::*;
use axum::{Router, routing::post};

const LOOK_MS: u64 = 1_200;

async fn app_with(front: Front, setup: Setup) -> App {
    App::with(front, setup).await.set("GPT_TOOLS_RESEARCH_LOOK_MS", LOOK_MS)
}

pub fn report(words: &str) -> Reply {
    Reply::research(format!("# Findings\n\n{words}{{{{cite:0}}}}{{{{cite:1}}}}\n\nThe end."))
        .citing("Almanac", "https://example.com/almanac")
        .citing("Gazette", "https://example.org/gazette")
}

#[track_caller]
fn assert_report(text: &str, words: &str) {
    assert!(text.starts_with("# Findings") || text.starts_with("**"), "{text}");
    ["The end.", words, "](https://example.com/almanac)", "](https://example.org/gazette)"]
        .iter()
        .for_each(|part| assert_has(text, part));
    assert!(!text.contains(RESEARCH_NOTICE) && !text.contains("utm_source") && !text.contains('\u{e200}'), "{text}");
}

fn request(app: &App, query: &str) -> Value {
    json!({ "query": query, "model": app.provider() })
}

fn at_once(mut request: Value) -> Value {
    request["wait_seconds"] = 0.into();
    request
}

async fn until_looked_at(app: &App, times: usize) {
    let before = app.site.received().stored_reads;
    app.site.wait_until(|received| received.stored_reads >= before + times).await;
}

on!(all: async fn only_the_whole_report_is_the_answer_through_each_way_in(front) {
    let app = app_with(front, Setup::default()).await;
    let client = app.client().await;
    for (name, point) in [("plan", GatePoint::Start), ("half", GatePoint::End), ("step", GatePoint::Halfway)] {
        let reply = Reply { ends_stream_early: name == "half", ..report(name).gated(name, point) };
        app.site.script(name, reply);
        let id = client.call("deep_research", at_once(request(&app, name))).await.id();
        app.site.wait_for_gate(name).await;
        until_looked_at(&app, 2).await;
        let progress = client.status(&id, 0).await;
        assert_has(progress.ok(), "Not finished yet");
        if name == "step" && !front.is_claude() {
            assert_has(progress.ok(), &format!("at step 2 of 3: {} (plan: {}", RESEARCH_STEPS[1], RESEARCH_STEPS.join("; ")));
        }
        app.site.release(name);
        assert_report(client.status(&id, 60).await.ok(), name);
    }

    app.site.script("by hand", report("by hand"));
    app.write("notes.txt", "my notes");
    let ran = app.run(&["research", "by hand", "-m", app.provider(), "-f", "notes.txt", "-o", "report.md"]).await;
    assert_eq!((ran.code, ran.out.as_str()), (0, ""), "{}", ran.err);
    assert_report(&app.read("report.md"), "by hand");

    app.site.script("by post", report("by post"));
    let posted = Server::start(&app).await.send("POST /v1/tools/deep_research", &[], &request(&app, "by post").to_string()).await;
    let posted: Value = serde_json::from_str(&posted.body).unwrap();
    assert_report(posted["text"].as_str().unwrap(), "by post");
    assert_eq!(posted["sources"].as_array().unwrap().len(), 2);
    if !front.is_claude() {
        assert_has(client.call("get_usage_report", json!({})).await.ok(), "deep_research: 20 left");
    }

    let follow_up = json!({ "prompt": "thanks", "continuation_id": posted["continuation_id"] });
    assert_eq!(client.call("chat", follow_up).await.ok(), "Echo: thanks");
    assert_eq!(app.ask(&client, "plain").await.unwrap(), "Echo: plain");
    let sends = app.site.received().sends;
    assert_eq!(Vec::from_iter(sends.iter().map(|send| send.research)), [true, true, true, true, true, false, false]);
    assert_has(&sends[3].prompt, "my notes");
    eventually("research was switched off", async || !app.site.account().research).await;
    assert_eq!(app.site.received().account_writes, [""; 0]);
});

on!(newer: async fn a_question_is_answered_through_the_id_and_a_run_outlives_everything(front) {
    let app = app_with(front, Setup::default()).await;
    let client = app.client().await;
    app.site.script("vague", Reply::text("Which years?"));
    let mut vague = request(&app, "vague");
    vague["output_file"] = "report.md".into();
    let question = client.call("deep_research", vague).await;
    assert_has(question.ok(), "has not started the research. It replied:\n\nWhich years?");
    assert!(*question.meta("is_question") == true && files_under(&app.work).is_empty());

    app.site.script("since 2020", report("Since then").gated("run", GatePoint::Halfway));
    let (tool, words) = if front.is_claude() { ("chat", "prompt") } else { ("deep_research", "query") };
    let answer = json!({ words: "since 2020", "continuation_id": question.id(), "output_file": "report.md" });
    let waiting = client.start_call(tool, answer.clone());
    app.site.wait_for_gate("run").await;
    until_looked_at(&app, 1).await;
    drop((waiting, client));
    for pid in [app.owner(), app.browser()].into_iter().flatten() {
        kill_and_see(pid).await;
    }
    app.site.release("run");
    app.client().await.call(tool, answer).await.ok();
    assert_report(&app.read("report.md"), "Since then");
    let sends = app.site.received().sends;
    assert!(sends.len() == 2 && sends[1].research && sends[0].conversation_id == sends[1].conversation_id, "{sends:?}");
});

on!(wires: async fn a_run_is_never_retried_and_its_limit_holds_back_only_research(front) {
    let app = app_with(front, Setup::default()).await;
    let client = app.client().await;
    let research = async |query| client.call("deep_research", request(&app, query)).await.outcome();
    app.site.script("unasked", report("Unasked").lasting(1_000));
    assert_report(client.call("chat", json!({ "prompt": "unasked", "model": app.provider() })).await.ok(), "Unasked");

    app.site.script("doomed", report("Never").ending(Ending::StreamError));
    assert_has(assert_fails(research("doomed").await, "incomplete"), "no report");
    app.site.script("capped", Reply::research_cap());
    for query in ["capped", "next"] {
        assert_has(assert_fails(research(query).await, "rate_limited"), "limit on research");
    }
    assert_eq!(app.ask(&client, "plain").await.unwrap(), "Echo: plain");
    assert_eq!(app.prompts().len(), 4);

    assert_eq!(app.run(&["report", "last"]).await.code, 0);
    let doomed = client.call("find_chats", json!({ "query": "doomed" })).await.text()[..12].to_owned();
    assert_eq!(app.run(&["report", &doomed]).await.code, 0);
    let outside_profile = files_under(&app.home).into_iter().filter(|file| !file.starts_with(app.home.join("profile")));
    assert_eq!(Vec::from_iter(outside_profile.filter(|file| holds(file, secrets::WIDGET_TOKEN))), [""; 0].map(std::path::PathBuf::from));
});

on!(all: async fn research_is_sent_only_when_it_is_on_and_asked_for(front) {
    let app = app_with(front, Setup { research: true, ..Setup::default() }).await;
    let client = app.client().await;
    app.ask(&client, "plain").await.unwrap();
    assert!(!app.site.received().sends[0].research);
    app.ask(&client, "What is [$app](app://connector_openai_deep_research)?").await.unwrap();

    change(&app, |setup| setup.lacks_research = true);
    let lacking = client.call("deep_research", request(&app, "lacking")).await.outcome();
    assert_has(assert_fails(lacking, "not_sent"), "The tools menu has no research. It has: ");
    change(&app, |setup| (setup.lacks_research, setup.ignores_research) = (false, true));
    // The merged app's send does not say that research is off.
    if front != Front::ClaudeMerged {
        let ignored = client.call("deep_research", request(&app, "ignored")).await.outcome();
        assert_has(assert_fails(ignored, "not_sent"), "about to send without it");
    }
    assert_eq!(app.prompts().len(), 2);

    for language in foreign_languages(front) {
        change(&app, |setup| (setup.ignores_research, setup.language) = (false, language));
        client.call("deep_research", request(&app, &format!("{language:?}"))).await.ok();
        assert!(app.site.received().sends.pop().unwrap().research, "{language:?}");
    }
});

#[tokio::test]
async fn a_run_is_looked_at_less_often_once_a_read_is_refused_and_ends_in_a_notice() {
    let (notices, mut posted) = tokio::sync::mpsc::unbounded_channel();
    let hook = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = format!("http://{}/", hook.local_addr().unwrap());
    let routes = Router::new().route("/", post(async move |body: String| _ = notices.send(body)));
    tokio::spawn(axum::serve(hook, routes).into_future());
    let app = app_with(Front::Shell, Setup::default()).await.set("GPT_TOOLS_WEBHOOK_URL", address);
    let client = app.client().await;
    app.site.script("a run", report("a run").gated("run", GatePoint::Halfway));
    let id = client.call("deep_research", at_once(request(&app, "a run"))).await.id();
    app.site.wait_for_gate("run").await;
    until_looked_at(&app, 2).await;

    app.site.set_up(|setup| setup.most_stored_reads = Some(0));
    let reads = app.site.received().stored_reads;
    let times = app.site.wait_until(|received| received.stored_reads >= reads + 2).await.stored_read_times_ms;
    assert!(times[reads + 1] - times[reads] >= 2 * LOOK_MS, "{times:?}");
    app.site.set_up(|setup| setup.most_stored_reads = None);
    app.site.release("run");

    let notice = tokio::time::timeout(PATIENCE, posted.recv()).await.unwrap().unwrap();
    let notice: Value = serde_json::from_str(&notice).unwrap();
    assert!(notice["event"] == "research_done" && notice["continuation_id"] == id, "{notice}");
    assert_report(client.status(&id, 0).await.ok(), "a run");
    assert_eq!(app.prompts().len(), 1);
}
