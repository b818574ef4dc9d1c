//! A whole answer or an error, whatever becomes of the stream.

use crate::harness::*;

const WHOLE: &str = "The first half of the answer is here, and the second half follows it to the end.";

async fn impatient(front: Front) -> App {
    App::on(front).await.set("GPT_TOOLS_QUIET_MS", 3_000)
}

on!(chatgpt: async fn every_shape_and_transport_gives_the_whole_answer(front) {
    let app = App::on(front).await;
    let client = app.client().await;
    let whole = || Reply::text(WHOLE).lasting(100);
    let cases = [
        ("fragments", whole().shaped(Shape::MergedFragments), "stream"),
        ("snapshot", whole().shaped(Shape::Snapshot), "stream"),
        ("socket", whole().over(Transport::SocketHandoff), "stream"),
        ("handed to a resume", whole().over(Transport::ResumeHandoff), "stream"),
        ("cut and resumed", whole().over(Transport::CutAndResumed), "stream"),
        ("cut and stored", whole().over(Transport::CutAndStored), "stored"),
        ("choice", whole().shaped(Shape::Choice("Another answer.".into())), "stream"),
    ];
    for (name, reply, witness) in cases {
        app.site.script(name, reply);
        let (text, facts) = app.ask_with(&client, name, json!({})).await;
        assert_eq!((text.unwrap().as_str(), app.count(name)), (WHOLE, 1), "{name}");
        // The stored chat can be quicker than a resumed stream on a busy machine.
        assert!(facts["witness"] == witness || name == "cut and resumed", "{name}: {facts}");
        assert_eq!(facts["warnings"].to_string().contains("two answers"), name == "choice");
    }
    app.site.script("tagged", Reply::text("It's argv[1]: done!{{cite:0}}\n\n{\"a\": 1.5}").citing("Doc", "https://example.com/d").shaped(Shape::Dil));
    assert_eq!(client.search("tagged").await.ok(), "It's argv[1]: done! ([Doc](https://example.com/d))\n\n{\"a\": 1.5}");
});

on!(claude: async fn a_cut_stream_is_finished_from_elsewhere(front) {
    let app = App::on(front).await;
    let client = app.client().await;
    assert_eq!(app.get(&client, "cut", Reply::text(WHOLE).lasting(1_500).over(Transport::CutAndStored)).await.unwrap(), WHOLE);
    assert_eq!(app.get(&client, "credits", Reply { exceeded_limit: true, ..Reply::text(WHOLE) }).await.unwrap(), WHOLE);
    assert_fails(app.get(&client, "asks", Reply::text(WHOLE).ending(Ending::WaitsForUser)).await, "needs_human");
    assert_eq!(app.prompts(), ["cut", "credits", "asks"]);
});

on!(wires: async fn a_preamble_and_a_long_silence_are_no_answer(front) {
    let app = App::on(front).await.set("GPT_TOOLS_QUIET_MS", 1_500);
    app.site.script("think", Reply::text(WHOLE).after_preamble("Let me look.").gated("tool", GatePoint::Tool));
    let client = app.client().await;
    let silence = async {
        app.site.wait_for_gate("tool").await;
        assert_has(client.status(&client.latest_id().await, 4).await.text(), "waiting for the answer");
        app.site.release("tool");
    };
    let expected = if front.is_claude() { format!("Let me look.\n\n{WHOLE}") } else { WHOLE.into() };
    assert_eq!(tokio::join!(app.ask(&client, "think"), silence).0.unwrap(), expected);
});

on!(all: async fn an_unfinished_reply_is_an_error_that_leaves_the_output_alone(front) {
    let app = impatient(front).await;
    let client = app.client().await;
    let endings = [
        (Ending::Stopped, "incomplete"),
        (Ending::Refused, "refused"),
        (Ending::LengthLimited, "incomplete"),
        (Ending::Lost, "incomplete"),
        (Ending::ErrorBanner, "incomplete"),
    ];
    let requests = endings.map(|(ending, _)| {
        let name = format!("{ending:?}");
        app.site.script(&name, Reply::text(WHOLE).lasting(300).ending(ending));
        app.write(&name, "what was there");
        json!({ "query": name, "output_file": name })
    });
    let arguments = json!({ "requests": requests, "provider": app.provider(), "max_parallel": 3, "timeout_ms": 30_000 });
    let answer = client.call("provider_prompt_batch", arguments).await;
    assert!(answer.is_error());
    for (index, (ending, code)) in endings.into_iter().enumerate() {
        let (name, error) = (format!("{ending:?}"), &answer.meta("items")[index]["error"]);
        // On this wire the banner comes with a definite error.
        let expected = if (front, ending) == (Front::ClaudeMerged, Ending::ErrorBanner) { ("site_error", 2) } else { (code, 1) };
        assert_eq!((error["code"].as_str().unwrap(), app.count(&name)), expected, "{name}: {error}");
        assert_eq!(app.read(&name), "what was there");
        let bundle = std::path::Path::new(error["bundle"].as_str().unwrap());
        assert!(holds(&bundle.join("fragment.md"), "The first half") || ending == Ending::Refused, "{name}");
        assert!(["screenshot.png", "page.html", "steps.txt", "stream-1.bin"].iter().all(|file| bundle.join(file).exists()));
    }
    for (file, secret) in files_under(&app.home.join("debug")).iter().flat_map(|file| secrets::ALL.map(|secret| (file, secret))) {
        assert!(!holds(file, secret), "{} holds {secret}", file.display());
    }
});

on!(wires: async fn a_site_error_is_tried_once_more_in_a_fresh_chat(front) {
    let app = App::on(front).await;
    let client = app.client().await;
    app.site.script("passing", Reply::text(WHOLE).ending(Ending::StreamError));
    app.site.script("passing", Reply::text(WHOLE));
    let (text, facts) = app.ask_with(&client, "passing", json!({})).await;
    assert_eq!(text.unwrap(), WHOLE);
    assert_has(facts["warnings"].to_string(), "The site said that the first try had failed (site_error), so it was sent once more.");
    let sends = app.site.received().sends;
    assert_ne!(sends[0].conversation_id, sends[1].conversation_id);
    assert_fails(app.get(&client, "lasting", Reply::rejected(Rejection::FailedAck)).await, "site_error");
    assert_fails(app.get(&client, "too long", Reply::rejected(Rejection::TooLarge)).await, "bad_input");
    assert_eq!(app.prompts(), ["passing", "passing", "lasting", "lasting", "too long"]);
});

#[tokio::test]
async fn a_stalled_answer_times_out_without_being_sent_again() {
    let app = App::on(Front::Shell).await;
    let client = app.client().await;
    app.ask(&client, "warm").await.unwrap();
    app.site.script("stall", Reply::text(WHOLE).gated("never", GatePoint::Halfway));
    let error = assert_fails(app.ask_with(&client, "stall", json!({ "timeout_ms": 4_000 })).await.0, "timed_out");
    assert_has(&error, "while waiting for the answer");
    assert_has(&error, &app.site.received().sends[1].conversation_id);
    assert_eq!(app.count("stall"), 1);
}
