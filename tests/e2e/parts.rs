//! Every part of an answer is given, or is named as missing.

use crate::harness::*;

/// A widget that has no data on the wire. The stand-in's page shows its words.
const DRAWN_WIDGET: &str = "\u{e200}forecast\u{e202} sunny\u{e201}";
/// At the end of a text, the stand-in's page shows nothing for this one.
const UNDRAWN_WIDGET: &str = "\u{e200}forecast";

on!(chatgpt: async fn only_a_part_that_the_wire_lacks_is_looked_for_elsewhere(front) {
    let app = App::on(front).await;
    let client = app.client().await;
    let draft = ":::writing{id=\"1\" subject=\"Keys\"}\nThey are found.\n:::";
    assert_eq!(app.get(&client, "draft", Reply::text(draft)).await.unwrap(), "Subject: Keys\n\nThey are found.");
    assert_eq!(app.site.received().stored_reads, 0);

    app.site.script("weather", Reply::text(format!("It will be __warm__:\n\n{DRAWN_WIDGET}\n\nTake a hat.")));
    let answer = client.call("chat", json!({ "prompt": "weather" })).await;
    let paragraphs: Vec<_> = answer.ok().split("\n\n").collect();
    assert!(matches!(paragraphs[..], ["It will be __warm__:", drawn, "Take a hat."] if drawn.contains("sunny")), "{paragraphs:?}");
    assert_has(answer.note(), "Part of the answer was read from the page");
    assert_eq!(app.site.received().stored_reads, 1);
});

#[tokio::test]
async fn a_part_that_nothing_gives_is_named_in_every_form() {
    let app = App::on(Front::Shell).await;
    let client = app.client().await;
    app.site.script("partly", Reply::text(format!("[1, 2]\n\n{UNDRAWN_WIDGET}")));
    let answer = client.call("chat", json!({ "prompt": "partly" })).await;
    assert_eq!(answer.ok(), "[1, 2]\n\n[Missing here: forecast widget]");
    assert_has(answer.note(), "could not be read: forecast widget");
    let answer = client.call("chat", json!({ "prompt": "partly, as JSON", "json_schema": { "type": "array" } })).await;
    assert_eq!(answer.json(), json!([1, 2]));
    assert_has(answer.note(), "could not be read: forecast widget");

    let error = assert_fails(app.get(&client, "wholly", Reply::text(UNDRAWN_WIDGET)).await, "incomplete");
    assert_has(error, "forecast widget");
    assert_eq!(app.count("wholly"), 1);
}

on!(wires: async fn a_made_file_that_looks_like_the_sites_own_reply_is_kept_as_it_is(front) {
    let app = App::on(front).await;
    let files = [("link.json", r#"{"download_url": "/elsewhere"}"#), ("state.json", r#"{"status": "error"}"#)];
    let reply = files.iter().fold(Reply::text("Made."), |reply, (name, content)| reply.with_file(name, *content));
    app.site.script("make", reply);
    let arguments = json!({ "prompt": "make", "model": app.provider(), "output_file": "out/answer.md" });
    app.client().await.call("chat", arguments).await.ok();
    for (name, content) in files {
        assert_eq!(app.read(&format!("out/{name}")), content);
    }
});
