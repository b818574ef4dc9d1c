//! Bad input is refused by name before anything is sent, and input as people and agents really give it works.

use crate::harness::*;

#[tokio::test]
async fn bad_input_is_refused_by_name_without_starting_anything() {
    let app = App::on(Front::Shell).await;
    let client = app.client().await;
    app.write("blank.txt", "\u{feff} \r\n");
    app.write("latin1.txt", b"caf\xe9");
    app.write("folder/file", "");
    app.configure("{}");
    std::os::unix::fs::symlink(app.home.join("profile"), app.work.join("link")).unwrap();
    std::fs::hard_link(app.home.join("config.json5"), app.work.join("hard")).unwrap();
    let twice =
        json!([{ "query": "a", "output_file": "same.md" }, { "query": "b", "output_file": "folder/../same.md" }]);
    let cases = [
        ("gpt_search", json!({ "qeury": "a" }), "Unknown key `qeury`"),
        ("gpt_search", json!({}), "Provide `query` or `prompt_file`"),
        ("gpt_search", json!({ "query": "a", "prompt_file": "b" }), "not both"),
        ("gpt_search", json!({ "query": " \n" }), "The prompt is empty"),
        ("gpt_search", json!({ "query": "a".repeat(1_000_001) }), "the limit is 1000000"),
        ("gpt_search", json!({ "prompt_file": "blank.txt" }), "blank.txt is empty"),
        ("gpt_search", json!({ "prompt_file": "latin1.txt" }), "latin1.txt is not UTF-8"),
        ("gpt_search", json!({ "prompt_file": "missing.txt" }), "missing.txt"),
        ("gpt_search", json!({ "prompt_file": "a/".repeat(3_000) }), "too long for a path"),
        ("gpt_search", json!({ "prompt_file": "/dev/zero" }), "not a regular file"),
        ("gpt_search", json!({ "query": "a", "output_file": "folder" }), "Cannot write"),
        ("gpt_search", json!({ "query": "a", "output_file": "folder/file/below" }), "Cannot write"),
        ("gpt_search", json!({ "query": "a", "json_schema": { "type": "thing" } }), "not a valid JSON Schema"),
        (
            "gpt_search",
            json!({ "query": "a", "json_schema": { "$ref": "file:///etc/hostname" } }),
            "not a valid JSON Schema",
        ),
        ("gpt_search", json!({ "query": "a", "timeout_ms": 0 }), "`timeout_ms`"),
        ("gpt_search", json!({ "prompt_file": "link/Default/Cookies" }), "private to gpt-tools"),
        ("gpt_search", json!({ "prompt_file": "hard" }), "private to gpt-tools"),
        ("gpt_search", json!({ "query": "a", "output_file": "../home/token" }), "private to gpt-tools"),
        ("gpt_search", json!({ "query": "a", "output_file": "../home/journal.db-wal" }), "private to gpt-tools"),
        ("gpt_search_batch", json!({ "requests": twice }), "Items 1 and 2 have one output_file"),
        ("gpt_search_batch", json!({ "requests": vec![json!({}); 1_001] }), "the limit is 1000"),
        ("gpt_image_gen", json!({ "prompt": "a", "filename_prefix": "../a" }), "`filename_prefix`"),
        ("gpt_image_gen", json!({ "prompt": "a", "save_dir": "link" }), "private to gpt-tools"),
        ("provider_prompt_batch", json!({ "requests": [], "provider": "gemini" }), "`provider` must be one of"),
    ];
    for (tool, arguments, cause) in cases {
        assert_has(assert_fails(client.call(tool, arguments).await.outcome(), "bad_input"), cause);
    }
    assert_has(app.run(&["ask", "--prompt-file", "blank.txt"]).await.err, "blank.txt is empty");
    app.write("fenced.json", "```json\n{\"type\": \"thing\"}\n```\n");
    assert_has(app.run(&["ask", "a", "--schema", "fenced.json"]).await.err, "at `/type`");
    assert!(app.owner().is_none());
}

#[tokio::test]
async fn files_and_arguments_work_as_they_really_come() {
    let app = App::on(Front::Classic).await;
    let app = {
        let work = app.path("");
        app.set("HOME", work)
    };
    let utf16: Vec<u8> = "\u{feff}é\r\nline".encode_utf16().flat_map(u16::to_be_bytes).collect();
    app.write("utf16.txt", utf16);
    app.write("marked.txt", "\u{feff}é\r\nline");
    let requests = json!([{ "prompt_file": "~/utf16.txt", "output_file": "~/a.txt" }, { "prompt_file": "marked.txt", "output_file": "b.txt", "query": null }]);
    let arguments = json!({ "requests": requests.to_string(), "max_parallel": "9", "temporary_chat": "false", "timeout_ms": "60000" });
    let answer = app.client().await.call("provider_prompt_batch", arguments).await;
    assert_eq!(answer.json()["results"][0]["output_file"], app.path("a.txt"));
    assert_eq!(app.prompts(), ["é\nline", "é\nline"]);
}

#[tokio::test]
async fn settings_come_from_the_file_when_the_environment_is_stripped() {
    let app = App::on(Front::Shell).await;
    app.configure("\u{feff}// mine\r\n{GPT_TOOLS_BROWSER: '/no/such/browser'}");
    assert_has(assert_fails(app.client().await.search("a").await.outcome(), "no_browser"), "/no/such/browser");
    app.configure("{timout_ms: 5}");
    let ran = app.run(&["doctor"]).await;
    assert_eq!(ran.code, 2);
    assert_has(ran.err, "unknown key `timout_ms`");
}
