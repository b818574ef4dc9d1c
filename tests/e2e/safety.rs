//! Nothing is lost or leaked under the default settings.

use crate::harness::*;
use std::fs::File;

/// A call that gets as far as `no_browser` was not refused.
async fn without_browser() -> App {
    App::on(Front::Shell).await.set("GPT_TOOLS_BROWSER", "/nowhere")
}

#[tokio::test]
async fn no_output_replaces_an_input() {
    let app = without_browser().await;
    ["p.txt", "src/a.rs"].iter().for_each(|name| app.write(name, "mine"));
    app.write("schema.json", "{}");
    app.write("art/logo.png", Images::default().png(0));
    app.write("q.csv", "query,output_file\na,./q.csv\n");
    std::os::unix::fs::symlink("p.txt", app.work.join("soft")).unwrap();
    std::fs::hard_link(app.work.join("src/a.rs"), app.work.join("hard")).unwrap();
    for words in [
        "ask --prompt-file p.txt -o soft",
        "ask -o p.txt",
        "ask hi --stdin -o src/../p.txt",
        "ask hi --schema schema.json -o schema.json",
        "ask hi -f src/a.rs{1:1} -o hard",
        "ask hi -f src -o src/a.rs",
        "ask hi -f **/*.rs -o hard",
        "image hi --reference art/logo.png --dir art --name logo --overwrite",
        "batch q.csv",
    ] {
        let ran = finished(app.command().args(words.split(' ')).stdin(File::open(app.path("p.txt")).unwrap())).await;
        assert!(ran.code == 2 && ran.err.contains("would replace an input"), "{words}: {}", ran.err);
    }
    let client = app.client().await;
    let after = |other: Value| json!({ "requests": [{ "query": "a", "output_file": "soft" }, other] });
    for (tool, arguments) in [
        ("gpt_search", json!({ "prompt_file": "soft", "output_file": "p.txt" })),
        ("gpt_search_batch", after(json!({ "prompt_file": "p.txt", "model": "no such site" }))),
        (
            "provider_prompt_batch",
            after(json!({ "query": "b", "files": "*.txt", "output_file": "b" }).to_string().into()),
        ),
    ] {
        assert_has(assert_fails(client.call(tool, arguments).await.outcome(), "bad_input"), "would replace an input");
    }
    assert!(app.owner().is_none());
}

#[tokio::test]
async fn a_folder_goes_without_its_secrets_or_the_same_commands_earlier_answer() {
    let app = App::on(Front::Shell).await;
    let key = format!("-----BEGIN {0}-----\n{1}\n-----END {0}-----\n", "PRIVATE KEY", "Qk9z".repeat(16));
    for (name, text) in [
        ("secrets.rs", "load()"),
        ("db-secrets.yml", "a"),
        ("secrets/db", "a"),
        ("notes.txt", &key),
        ("empty.png", ""),
        (".env", "a"),
        (".ssh/config", "a"),
    ] {
        app.write(&format!("p/{name}"), text);
    }
    let words = ["ask", "Review.", "-f", "p", "-o", "p/review.md"];
    for _ in 0..2 {
        let ran = app.run(&words).await;
        assert_has(&ran.err, "secret or not text: p/db-secrets.yml, p/secrets/db, p/empty.png, p/notes.txt.");
        assert_has(&ran.err, "hidden or a link: p/.env, p/.ssh.");
    }
    assert_eq!(app.prompts(), ["Review.\n\nFile p/secrets.rs:\n```\n1 | load()\n```"; 2]);
    assert_has(app.run(&["ask", "Shorten.", "-f", "p", "-o", "p/review.md"]).await.err, "would replace an input");
    assert_has(app.run(&["ask", "a", "-f", "p/.ssh/*"]).await.err, "Left out as secret or not text: p/.ssh/config.");
    app.write("../secrets/prod/db", "a");
    assert_has(app.run(&["ask", "a", "-f", "../secrets/prod"]).await.err, "Left out as secret");

    // An item sends its files as `chat` does, and one that is named goes whatever it holds.
    app.write("shot.png", Images::default().png(0));
    app.write("q.csv", "Prompt,Files,Images\nlook,p/notes.txt,shot.png\n");
    assert_eq!(app.run(&["batch", "q.csv", "--text"]).await.code, 0);
    let send = app.site.received().sends.remove(2);
    assert_has(&send.prompt, "File p/notes.txt:\n```\n1 | -----BEGIN");
    assert_eq!(send.attachments, ["shot.png"]);
}

#[tokio::test]
async fn a_result_never_says_that_an_answer_is_in_a_file_that_holds_something_else() {
    let app = App::on(Front::Shell).await;
    let client = app.client().await;
    app.site.script("fox", Reply::images(Images::default()));
    let again = async |tool, arguments, file| {
        let id = client.call(tool, arguments).await.meta("continuation_id").clone();
        app.write(file, "mine");
        client.call("check_status", json!({ "continuation_id": id })).await
    };
    let text = json!({ "requests": [{ "query": "a", "output_file": "a.md" }] });
    let result = &again("provider_prompt_batch", text.clone(), "a.md").await.json()["results"][0];
    assert_eq!((&result["ok"], &result["text"]), (&json!(false), &json!("Echo: a")));
    let searched = again("gpt_search_batch", text, "a.md").await.outcome().unwrap();
    assert!(searched.contains("Not saved: ") && searched.ends_with("Echo: a"), "{searched}");
    let drawn = again("gpt_image_gen", json!({ "prompt": "fox", "filename_prefix": "fox" }), "generated/fox.png").await;
    assert_has(drawn.outcome().unwrap(), "0 of 1 image(s)");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn an_answer_cannot_steer_a_terminal_and_a_pipe_gets_it_exactly() {
    let app = App::on(Front::Shell).await;
    let answer = "a\x1b]52;c;eA==\x07b\u{9b}2J";
    app.site.script("steer", Reply::text(answer));
    assert_eq!(app.run(&["ask", "steer"]).await.out, format!("{answer}\n"));
    let on_terminal = format!("'{}' ask steer 2>/dev/null", env!("CARGO_BIN_EXE_gpt-tools"));
    let shown = finished(app.command_of("script").args(["-qec", &on_terminal, "/dev/null"])).await;
    assert_eq!(shown.out, "a␛]52;c;eA==␇b\u{fffd}2J\r\n");
}

#[tokio::test]
async fn quota_is_not_spent_on_another_question_than_was_meant() {
    let app = without_browser().await;
    let client = app.client().await;
    for (tool, item, key) in [
        ("gpt_search_batch", json!({ "query": "a" }), "temporary_chat"),
        ("gpt_search_batch", json!({ "query": "a" }), "Fiels"),
        ("provider_prompt_batch", json!({ "query": "a", "output_file": "a" }), "model"),
        ("gpt_image_gen_batch", json!({ "prompt": "a" }), "files"),
    ] {
        let with =
            |key: &str| item.as_object().unwrap().clone().into_iter().chain([(key.into(), json!("x"))]).collect();
        let requests: [Value; 2] = [with(key), with("company")];
        let answer = client.call(tool, json!({ "requests": requests })).await;
        assert_has(answer.meta("items")[0]["error"]["message"].as_str().unwrap(), &format!("Unknown key `{key}`"));
        assert_eq!(answer.meta("items")[1]["error"]["code"], "no_browser");
    }
    app.write("q.csv", "Company,Prompt\nAcme,Who runs it?\n");
    assert_has(app.run(&["batch", "q.csv"]).await.err, "could ask for text or for an image");
    for option in ["--file", "--continue", "--output"] {
        assert_has(app.run(&["ask", "a", option, ""]).await.err, "a value is required");
    }
    let png = Images::default().png(0);
    for (bytes, cause) in [(&b""[..], "is empty"), (b"<!doctype html>", "is HTML"), (&png[..png.len() / 2], "cut off")]
    {
        app.write("a.png", bytes);
        for words in [["image", "a", "--reference", "a.png"], ["ask", "a", "-f", "a.png"]] {
            assert_has(app.run(&words).await.err, cause);
        }
    }
}

#[tokio::test]
async fn what_is_past_a_limit_is_refused_by_name_at_every_door() {
    let app = without_browser().await;
    let (client, server) = (app.client().await, Server::start(&app).await);
    let deep = (0..130).fold(json!({}), |inner, _| json!({ "items": inner }));
    let zeros = Value::from(vec![0; 250_001]);
    let model = |length| format!("claude:{}", "a".repeat(length));
    app.write("long.txt", "a".repeat(1_000_000));
    for (arguments, cause) in [
        (json!({ "requests": zeros.to_string() }), "more than 250000 JSON values"),
        (json!({ "requests": zeros }), "more than 250000 JSON values"),
        (json!({ "requests": [{ "query": "a", "json_schema": deep }] }), "more than 100 levels"),
        (json!({ "requests": vec![json!({ "prompt_file": "long.txt" }); 1_000] }), "By item 68"),
        (json!({ "requests": vec![json!({ "query": "a" }); 1_000], "model": model(999_000) }), "By item 68"),
        (json!({ "requests": [], "model": model(1_000_000) }), "`model` has 1000007 characters"),
    ] {
        let call = json!({ "name": "gpt_search_batch", "arguments": arguments });
        let message = json!({ "jsonrpc": "2.0", "method": "tools/call", "params": call, "id": 1 });
        assert_has(server.send("POST /mcp", &[], &message.to_string()).await.body, cause);
        assert_has(server.send("POST /v1/tools/gpt_search_batch", &[], &arguments.to_string()).await.body, cause);
        assert_has(assert_fails(client.call("gpt_search_batch", arguments).await.outcome(), "bad_input"), cause);
    }
    app.write("q.json", json!({ "requests": zeros }).to_string());
    assert_has(app.run(&["batch", "q.json"]).await.err, "more than 250000 JSON values");
    assert!(app.owner().is_none());
}
