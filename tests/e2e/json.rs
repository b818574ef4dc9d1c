//! JSON answers: repaired and said to be, kept raw when there is none, and held to a schema.

use crate::harness::*;

#[tokio::test]
async fn json_replaces_the_raw_text_only_when_there_is_some() {
    let app = App::on(Front::Shell).await;
    let client = app.client().await;
    let save = async |name: &str, text: &str| {
        app.site.script(name, Reply::text(text));
        client.call("gpt_search", json!({ "query": name, "output_file": name, "output_json": true })).await
    };
    let mended = save(
        "broken",
        "As [1] says:\n\n```json\n{'z': 0.10, a: \"\\d+\", \"big\": 12345678901234567890123, \"ok\": True,}\n```",
    )
    .await;
    assert_eq!(mended.ok(), format!("Saved ChatGPT response to {} (normalized to valid JSON)", app.path("broken")));
    assert_eq!(
        app.read("broken"),
        "{\n  \"z\": 0.10,\n  \"a\": \"\\\\d+\",\n  \"big\": 12345678901234567890123,\n  \"ok\": true\n}\n"
    );
    assert_eq!(mended.meta("warnings")[0], "The JSON was repaired.");
    for (name, text) in [("prose", "I cannot do that [1]."), ("truncated", "{\"a\": [{\"b\": 1}, {\"b\"")] {
        let kept = save(name, text).await;
        assert_eq!(
            kept.ok(),
            format!(
                "Saved raw ChatGPT response to {} (JSON post-processing did not produce valid JSON)",
                app.path(name)
            )
        );
        assert_eq!(app.read(name), text);
    }
}

on!(chatgpt: async fn a_schema_gets_one_correction_in_the_same_chat(front) {
    let app = App::on(front).await;
    let client = app.client().await;
    let schema = json!({ "type": "object", "required": ["age"], "properties": { "age": { "type": "integer" } } });
    app.site.script("how old", Reply::text("{\"age\": \"seven\"}"));
    app.site.script("Please correct", Reply::text("{\"age\": 7}"));
    app.site.script("Please correct", Reply::text("Sorry, no."));
    let arguments = json!({ "query": "how old", "json_schema": schema.to_string(), "output_file": "age.json", "return_output": true });
    assert_eq!(client.call("gpt_search", arguments.clone()).await.json(), json!({ "age": 7 }));
    let sends = app.site.received().sends;
    assert_eq!((sends.len(), &sends[0].conversation_id), (2, &sends[1].conversation_id));
    assert_has(&sends[0].prompt, &schema.to_string());
    assert_has(&sends[1].prompt, "at `/age`");

    assert_fails(client.call("gpt_search", arguments).await.outcome(), "invalid_json");
    assert_eq!((app.prompts().len(), app.read("age.json").as_str()), (4, "{\n  \"age\": 7\n}\n"));
});
