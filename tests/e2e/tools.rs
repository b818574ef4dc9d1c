//! The text tools' results, as the Python tool's users and agents expect them.

use crate::harness::*;

pub const RICH: &str = "## Findings\n\nUse `argv[1]` or argv[2] with snake_case and **bold**.\n\n```python\ndef f(a):\n\n    return a[1]  # \\d+ `x`\n```\n\n\
    | Name | Value |\n| --- | --- |\n| a \\| b | 1 |\n\n- one\n- two é 😀\n\nEnergy is \\(E = mc^2\\).\n\n\\[\\frac{a_1}{b}\\]";

on!(all: async fn an_answer_comes_back_exactly_from_the_stream(front) {
    let app = App::on(front).await;
    app.site.script("rich", Reply { thinking: true, tool_call: true, ..Reply::text(RICH) });
    let (text, facts) = app.ask_with(&app.client().await, "rich", json!({})).await;
    assert_eq!(text.unwrap(), RICH);
    assert_eq!((&facts["witness"], &facts["model"]), (&json!("stream"), &json!(front.default_model())));
    assert_has(facts["chat_url"].as_str().unwrap(), &app.site.received().sends[0].conversation_id);
    assert_eq!(facts["warnings"], json!([]));
    assert_eq!(app.prompts(), ["rich"]);
    assert!(!app.site.received().saw_hidden);
});

on!(chatgpt: async fn citations_become_links_or_nothing(front) {
    let app = App::on(front).await;
    let reply = Reply::text("Paris is large.{{cite:0}} See a[1].").citing("The Atlas", "https://example.com/paris?page=2");
    app.site.script("capital", reply);
    let client = app.client().await;
    let answer = client.search("capital").await;
    assert_eq!(answer.ok(), "Paris is large. ([The Atlas](https://example.com/paris?page=2)) See a[1].");
    assert_eq!(answer.meta("warnings"), &json!([]));
    assert_eq!(client.call("gpt_search", json!({ "query": "capital", "citations": "none" })).await.ok(), "Paris is large. See a[1].");
    assert_has(&app.site.received().sends[0].page_url, "model=auto");
});

#[tokio::test]
async fn scripts_get_the_original_shape_and_agents_get_a_note() {
    let app = App::on(Front::Shell).await;
    let for_script = app.client().await.search("one").await;
    assert_eq!(for_script.blocks().len(), 1);
    assert_eq!(for_script.0["structuredContent"], json!({ "result": "Echo: one" }));
    assert_eq!(for_script.meta("warnings"), &json!(["The site answered without searching the web."]));

    let client = app.client_named("claude-code").await;
    let for_agent = client.search("two").await;
    assert_eq!((for_agent.blocks().len(), for_agent.ok()), (2, "Echo: two"));
    assert!(for_agent.0["structuredContent"].is_null());
    assert!(for_agent.note().starts_with(&format!(
        "continuation_id: {}\nmodel: {}\nchat: http",
        for_agent.id(),
        app.front.default_model()
    )));
    assert!(!client.progress.lock().unwrap().is_empty());
}

#[tokio::test]
async fn a_search_is_saved_where_it_was_asked_to_be() {
    let app = App::on(Front::Shell).await;
    let client = app.client().await;
    app.write("prompt.txt", "from a file");
    let saved = client.call("gpt_search", json!({ "prompt_file": "prompt.txt", "output_file": "new/out.md" })).await;
    assert_eq!(saved.ok(), format!("Saved ChatGPT response to {}", app.path("new/out.md")));
    assert_eq!(app.read("new/out.md"), "Echo: from a file");
    let both =
        client.call("gpt_search", json!({ "query": "both", "output_file": "new/out.md", "return_output": true })).await;
    assert_eq!((both.ok(), app.read("new/out.md").as_str()), ("Echo: both", "Echo: both"));
    let neither = client.call("gpt_search", json!({ "query": "neither", "return_output": false })).await;
    assert_eq!(neither.ok(), "ChatGPT response completed. return_output=False and no output_file was provided.");
}

#[tokio::test]
async fn a_batch_keeps_its_order_and_writes_each_file_as_its_item_ends() {
    let app = App::on(Front::Shell).await;
    app.site.script("slow", Reply::text("Late.").gated("slow", GatePoint::Halfway));
    app.site.script("refused", Reply::text("No.").ending(Ending::Refused));
    let client = app.client().await;
    let requests = json!([
        { "query": "slow", "label": "first" },
        { "query": "quick", "output_file": "quick.md" },
        { "query": "refused" },
        { "prompt_file": "missing.txt" },
        { "query": "shown", "output_file": "shown.md", "return_output": true, "label": 5 },
    ]);
    let pending = client.start_call("gpt_search_batch", json!({ "requests": requests }));
    eventually("the quick item was written", async || app.work.join("quick.md").exists()).await;
    app.site.release("slow");
    let answer = pending.answer().await;
    let (quick, shown) = (app.path("quick.md"), app.path("shown.md"));
    assert!(answer.ok().starts_with(&format!(
        "## first\n\nLate.\n\n[quick.md] Saved ChatGPT response to {quick}\n\n[request_3] FAILED: refused: "
    )));
    assert_has(answer.ok(), "\n\n[missing.txt] FAILED: bad_input: Cannot read ");
    assert!(answer.ok().ends_with(&format!("\n\n## 5\n\nSaved ChatGPT response to {shown}\n\nEcho: shown")));

    assert!(client.call("gpt_search_batch", json!({ "requests": [{ "query": "refused" }] })).await.is_error());
    assert_eq!(client.call("gpt_search_batch", json!({ "requests": [] })).await.ok(), "No requests provided.");
}

on!(newer: async fn the_provider_batch_gives_raw_text_and_its_summary(front) {
    let app = App::on(front).await;
    app.site.script("one block", Reply::text("Here:\n\n```json\n{\"a\": [1]}\n```\n\nDone."));
    app.site.script("cited", Reply::text("A fact.{{cite:0}} More.").citing("Source", "https://example.com/"));
    let requests = json!([
        { "query": "one block", "output_file": "a.json", "label": "a", "note": "ignored" },
        { "query": "cited", "output_file": "b.txt" },
        { "query": "nowhere" },
    ]);
    let arguments = json!({ "requests": requests, "provider": app.provider(), "temporary_chat": true });
    let answer = app.client().await.call("provider_prompt_batch", arguments).await;
    let error = "bad_input: `output_file` is required and must not be empty.";
    let results = json!([
        { "label": "a", "ok": true, "output_file": app.path("a.json") },
        { "label": "b.txt", "ok": true, "output_file": app.path("b.txt") },
        { "label": "request_3", "ok": false, "error": error },
    ]);
    assert_eq!(answer.json(), json!({ "provider": app.provider(), "results": results }));
    assert_eq!((app.read("a.json").as_str(), app.read("b.txt").as_str()), ("{\"a\": [1]}", "A fact. More."));
    assert!(app.site.received().sends.iter().all(|send| send.temporary));
    assert_has(answer.meta("items")[0]["warnings"][0].as_str().unwrap(), "Unknown key `note`");
});

#[tokio::test]
async fn twelve_prompts_and_a_second_client_share_three_tabs() {
    let app = App::on(Front::Shell).await;
    app.site.script("item", Reply::text("Done.").gated("all", GatePoint::Halfway));
    let (first, second) = (app.client().await, app.client().await);
    let requests: Vec<_> = (0..12).map(|number| json!({ "query": format!("item {number}") })).collect();
    let batch = first.start_call("gpt_search_batch", json!({ "requests": requests }));
    app.site.wait_for_sends(3).await;
    let single = second.call("gpt_search", json!({ "query": "single", "wait_seconds": 0 })).await.id();
    eventually("it was first in line", async || {
        second.status(&single, 0).await.text().contains("place 1 in the queue")
    })
    .await;
    app.site.release("all");
    assert_eq!(batch.answer().await.ok().matches("Done.").count(), 12);
    assert_eq!(second.status(&single, 60).await.ok(), "Echo: single");
    assert!(app.prompts().iter().position(|prompt| prompt == "single").unwrap() < 7, "{:?}", app.prompts());
    assert_eq!((app.prompts().len(), app.site.received().most_open_pages), (13, 3));
}

#[tokio::test]
async fn plain_http_gets_a_summary_and_hears_of_an_erased_answer() {
    let app = App::on(Front::Shell).await;
    let server = Server::start(&app).await;
    let post = async |tool: &str, arguments: Value| {
        let response = server.send(&format!("POST /v1/tools/{tool}"), &[], &arguments.to_string()).await;
        serde_json::from_str::<Value>(&response.body).unwrap()
    };
    app.site.script("Summarize this", Reply::text("In short."));
    app.site.script("carries on", Reply::text("Ready."));
    let id = post("chat", json!({ "prompt": "long" })).await["continuation_id"].take();
    let summary = post("summarize_conversation", json!({ "continuation_id": id, "keep_last_n": 0 })).await;
    assert_eq!(summary["text"], "In short.");
    let id = post("chat", json!({ "prompt": "private", "temporary_chat": true })).await["continuation_id"].take();
    assert_has(post("check_status", json!({ "continuation_id": id })).await["warnings"].to_string(), "erased");
}

#[tokio::test]
async fn pro_is_a_model_until_a_later_call_names_another_effort() {
    let app = App::with(Front::Shell, Setup { locked_efforts: Vec::new(), ..Setup::default() }).await;
    let client = app.client().await;
    let first = client.call("chat", json!({ "prompt": "a", "model": "chatgpt:pro" })).await;
    assert_eq!((first.ok(), first.meta("warnings")), ("Echo: a", &json!([])));
    client.call("chat", json!({ "prompt": "b", "continuation_id": first.id() })).await.ok();
    client.call("chat", json!({ "prompt": "c", "continuation_id": first.id(), "reasoning_effort": "high" })).await.ok();
    let requests = json!([{ "query": "d", "reasoning_effort": "high" }]);
    client.call("gpt_search_batch", json!({ "requests": requests, "model": "chatgpt:pro" })).await.ok();
    client.call("chat", json!({ "prompt": "e", "model": "chatgpt:none", "fallback": "chatgpt:5.1-pro" })).await.ok();
    let models = Vec::from_iter(app.site.received().sends.into_iter().map(|send| send.model));
    assert_eq!(models, ["gpt-6-pro", "gpt-6-pro", "gpt-6-thinking", "gpt-6-thinking", "gpt-5-1-pro"]);
}

#[tokio::test]
async fn the_tool_list_is_small_and_flat_and_needs_no_browser() {
    let app = App::on(Front::Shell).await.set("GPT_TOOLS_BROWSER", "/nowhere");
    let list = app.client().await.request("tools/list", json!({})).answer().await.0;
    assert!(app.owner().is_none());
    // About 5,000 tokens: one of `o200k_base` takes 4.4 bytes of this JSON.
    assert!(list.to_string().len() < 23_000, "{} bytes", list.to_string().len());
    // Claude Code cuts longer texts, and a model that is not shown the tools finds them by the instructions.
    const INSTRUCTIONS: &str = include_str!("../../src/tools/instructions.txt");
    assert!(INSTRUCTIONS.len() < 2_000, "{} bytes", INSTRUCTIONS.len());
    for tool in list["tools"].as_array().unwrap() {
        assert_has(INSTRUCTIONS, tool["name"].as_str().unwrap());
        assert!(tool["description"].as_str().unwrap().len() < 2_000);
        let arguments = &tool["inputSchema"]["properties"];
        assert!(arguments["requests"]["items"]["description"].is_null(), "{}", tool["name"]);
        let of_items = arguments["requests"]["items"]["properties"].as_object().into_iter().flatten();
        for (name, argument) in arguments.as_object().unwrap().iter().chain(of_items) {
            assert!(argument["description"].is_string() || arguments[name]["description"].is_string(), "{name}");
        }
        let schema = tool["inputSchema"].to_string();
        assert!(schema.len() < 4_000 && tool["outputSchema"].is_null(), "{}", tool["name"]);
        assert!(
            ["$ref", "anyOf", "oneOf", "allOf", "\"type\":[", "null"].iter().all(|word| !schema.contains(word)),
            "{schema}"
        );
        let only_reads = ["check_status", "find_chats", "get_usage_report"].iter().any(|name| tool["name"] == *name);
        assert_eq!(tool["annotations"]["readOnlyHint"], only_reads);
    }
    let provider =
        list["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == "provider_prompt_batch").unwrap();
    let default = |name: &str| provider["inputSchema"]["properties"][name]["default"].clone();
    assert_eq!(
        json!(["provider", "temporary_chat", "max_parallel", "timeout_ms"].map(default)),
        json!(["chatgpt", false, 2, 480_000])
    );
}
