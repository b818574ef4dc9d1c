//! The plain API.

use crate::harness::*;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

async fn ask(server: &Server, request: &str, arguments: Value) -> (u16, Value) {
    let response = server.send(request, &[], &arguments.to_string()).await;
    (response.status, serde_json::from_str(&response.body).unwrap_or_else(|_| panic!("{}", response.body)))
}

async fn start_search(server: &Server, mut arguments: Value) -> String {
    arguments["wait_seconds"] = 0.into();
    let response = server.send("POST /v1/tools/gpt_search", &[], &arguments.to_string()).await;
    assert_eq!(response.status, 202, "{}", response.body);
    response.head.lines().find_map(|line| line.strip_prefix("location: ")).unwrap().to_owned()
}

#[tokio::test]
async fn mistakes_get_fitting_statuses_and_every_route_is_guarded() {
    let app = App::on(Front::Shell).await;
    let server = Server::start(&app).await;
    for (request, body, status, words) in [
        ("POST /v1/tools/nothing", "{}", 404, "The tools are: gpt_search"),
        ("POST /v1/tools/gpt_search", "query=a", 400, "JSON object"),
        ("POST /v1/tools/gpt_search", r#"{"qery":"a"}"#, 400, "Unknown key `qery`"),
        ("POST /v1/tools/check_status", "", 200, r#""jobs":[]"#),
        ("GET /v1/jobs/absent", "", 404, "bad_input"),
        ("GET /v1/jobs/absent?wait_seconds=soon", "", 400, "wait_seconds"),
        ("GET /v1/jobs/absent/events", "", 404, "bad_input"),
        ("DELETE /v1/jobs/absent", "", 404, "bad_input"),
        ("GET /status/jobs/..%2Ftoken/images/1", "", 404, ""),
        ("POST /status/show-browser", "", 200, "false"),
        ("GET /", "", 200, "<title>gpt-tools"),
    ] {
        let response = server.send(request, &[("Content-Type", "application/x-www-form-urlencoded")], body).await;
        assert_eq!(response.status, status, "{request}: {}", response.body);
        assert_has(response.body, words);
        for rule in ["default-src 'none'", "frame-ancestors 'none'", "nosniff"] {
            assert_has(&response.head, rule);
        }
        assert_eq!(server.send(request, &[("Sec-Fetch-Site", "cross-site")], body).await.status, 403);
    }
    let (_, description) = ask(&server, "GET /v1/openapi.json", json!({})).await;
    for tool in app.client().await.tools().await {
        let body =
            &description["paths"][format!("/v1/tools/{}", tool["name"].as_str().unwrap())]["post"]["requestBody"];
        assert_eq!(body["content"]["application/json"]["schema"], tool["inputSchema"]);
    }
    assert!(app.browser().is_none());
}

/// Asks, and checks the body against what the OpenAPI description says of that route and status.
pub async fn ask_as_described(server: &Server, request: &str, route: &str) -> (u16, Value) {
    let (status, body) = ask(server, request, json!({})).await;
    let (_, description) = ask(server, "GET /v1/openapi.json", json!({})).await;
    let responses = &description["paths"][route]["get"]["responses"];
    let response = responses.get(status.to_string()).unwrap_or(&responses["default"]);
    let mut schema = response["content"]["application/json"]["schema"].clone();
    assert!(schema.is_object(), "{route} has no schema for {status}");
    schema["components"] = description["components"].clone();
    jsonschema::validate(&schema, &body).unwrap_or_else(|error| panic!("{request}: {error}"));
    (status, body)
}

async fn health(server: &Server) -> Value {
    let (status, health) = ask_as_described(server, "GET /v1/health", "/v1/health").await;
    assert_eq!(status, 200, "{health}");
    health
}

#[tokio::test]
async fn every_refusal_is_a_json_error() {
    let app = App::on(Front::Shell).await;
    let server = Server::start(&app).await;
    for (request, status, words) in [
        ("GET /v1/job", 404, "nothing at /v1/job."),
        ("POST /v2/tools/gpt_search", 404, "/v1/openapi.json"),
        ("GET /v1/jobs/", 404, "nothing at"),
        ("GET /v1/tools/gpt_search", 405, "does not take GET"),
        ("POST /v1/openapi.json", 405, "does not take POST"),
        ("PUT /v1/jobs/absent", 405, "does not take PUT"),
        ("GET /v1/jobs?page=two", 400, "page"),
        ("GET /v1/jobs?pgae=2", 400, "pgae"),
        ("GET /v1/jobs/%FF", 400, "UTF-8"),
    ] {
        let response = server.send(request, &[], "").await;
        assert_eq!(response.head.contains("\nallow: "), status == 405, "{request}: {}", response.head);
        assert_has(&response.head, "content-type: application/json");
        let report: Value = serde_json::from_str(&response.body).unwrap();
        assert_eq!((response.status, report["error"]["code"].as_str()), (status, Some("bad_input")), "{request}");
        assert_has(report["error"]["message"].as_str().unwrap(), words);
    }
}

#[tokio::test]
async fn health_starts_no_browser_and_names_what_would_stop_a_prompt() {
    let app = App::on(Front::Shell).await;
    let server = Server::start(&app).await;
    let unknown = json!({ "ready": true, "signed_in": null, "limits": [] });
    let sites = json!({ "chatgpt": unknown, "claude": unknown });
    let fresh = json!({ "version": env!("CARGO_PKG_VERSION"), "working": 0, "queued": 0, "sites": sites });
    assert_eq!(health(&server).await, fresh);
    assert!(app.browser().is_none());

    app.site.set_up(|setup| setup.session = Session::SignedOut);
    app.other.script("capped", Reply::rejected(Rejection::UsageCap { resets_in_s: 7_200 }));
    assert_eq!(ask(&server, "POST /v1/tools/chat", json!({ "prompt": "hello" })).await.0, 503);
    assert_eq!(ask(&server, "POST /v1/tools/chat", json!({ "prompt": "capped", "model": "claude" })).await.0, 429);
    // The next owner knows both from the journal.
    for _ in 0..2 {
        let sites = health(&server).await["sites"].take();
        let states = ["chatgpt", "claude"].map(|site| json!([sites[site]["ready"], sites[site]["error"]["code"]]));
        assert_eq!(states, [json!([false, "signed_out"]), json!([false, "rate_limited"])], "{sites}");
        assert!(sites["claude"]["error"]["retry_at"].is_string() && sites["claude"]["limits"][0].is_object());
        app.run(&["stop"]).await;
    }
}

#[tokio::test]
async fn asking_for_health_keeps_no_owner_alive() {
    let app = App::on(Front::Shell).await.set("GPT_TOOLS_IDLE_MS", 1_000).set("GPT_TOOLS_BROWSER", "/no/browser");
    let server = Server::start(&app).await;
    assert_eq!(health(&server).await["sites"]["claude"]["error"]["code"], "no_browser");
    let owner = || std::fs::read_to_string(app.home.join("owner.lock")).unwrap();
    let first = owner();
    eventually("the idle owner gave way", async || {
        assert_eq!(ask(&server, "GET /v1/health", json!({})).await.0, 200);
        owner() != first
    })
    .await;
}

#[tokio::test]
async fn a_running_batch_gives_the_items_that_have_ended_and_they_stay_uncollected() {
    let app = App::on(Front::Shell).await;
    let server = Server::start(&app).await;
    app.site.script("slow", Reply::text("Late.").gated("slow", GatePoint::Halfway));
    let requests = json!([{ "query": "slow" }, { "prompt_file": "absent" }, { "query": "quick" }]);
    let batch = json!({ "requests": requests, "temporary_chat": true, "wait_seconds": 0 });
    let (_, started) = ask(&server, "POST /v1/tools/gpt_search_batch", batch).await;
    let job = format!("GET /v1/jobs/{}", started["continuation_id"].as_str().unwrap());
    let so_far = async || ask_as_described(&server, &job, "/v1/jobs/{id}").await;
    eventually("two have ended", async || so_far().await.1["items"].as_array().unwrap().len() == 2).await;

    // A temporary chat's text is erased once it has been collected.
    let (status, report) = so_far().await;
    let [refused, quick] = [&report["items"][0], &report["items"][1]];
    assert_eq!((status, json!([refused["index"], refused["error"]["code"]])), (202, json!([1, "bad_input"])));
    assert_eq!(json!([quick["index"], quick["text"]]), json!([2, "Echo: quick"]));
    assert_eq!(health(&server).await["working"], 1);
    assert_eq!(ask(&server, "GET /v1/jobs", json!({})).await.1["jobs"][0]["delivered"], false);

    app.site.release("slow");
    let (status, report) = ask_as_described(&server, &format!("{job}?wait_seconds=60"), "/v1/jobs/{id}").await;
    let texts = json!([report["items"][0]["text"], report["items"][2]["text"]]);
    assert_eq!((status, texts), (200, json!(["Late.", "Echo: quick"])));
}

#[tokio::test]
async fn a_job_is_followed_cancelled_and_limited() {
    let app = App::on(Front::Shell).await;
    let server = Server::start(&app).await;
    app.site.script("slow", Reply::text("{\n  \"a\": 1\n}").gated("slow", GatePoint::Halfway));
    let job = start_search(&server, json!({ "query": "slow", "output_json": true })).await;
    let mut events = BufReader::new(server.open(&format!("GET {job}/events"), &[], "").await);
    let mut text = String::new();
    while !text.contains("event: progress") {
        assert!(events.read_line(&mut text).await.unwrap() > 0, "{text}");
    }
    app.site.wait_for_gate("slow").await;
    assert_eq!(ask(&server, &format!("GET {job}"), json!({})).await.0, 202);
    app.site.release("slow");
    events.read_to_string(&mut text).await.unwrap();
    let result: Value = serde_json::from_str(text.split_once("event: result\ndata: ").unwrap().1).unwrap();
    assert_eq!(result["json"], json!({ "a": 1 }));
    assert_eq!(ask(&server, "GET /v1/jobs", json!({})).await.1["jobs"][0]["delivered"], true);

    app.site.script("unwanted", Reply::text("Never read.").gated("unwanted", GatePoint::Halfway));
    let job = start_search(&server, json!({ "query": "unwanted" })).await;
    app.site.wait_for_gate("unwanted").await;
    assert_eq!(ask(&server, &format!("DELETE {job}"), json!({})).await.0, 200);
    let (status, report) = ask(&server, &format!("GET {job}?wait_seconds=60"), json!({})).await;
    assert_eq!((status, &report["error"]["code"]), (409, &json!("cancelled")));

    app.site.script("capped", Reply::rejected(Rejection::UsageCap { resets_in_s: 7_200 }));
    let capped = server.send("POST /v1/tools/gpt_search", &[], r#"{"query":"capped"}"#).await;
    let seconds = capped.head.lines().find_map(|line| line.strip_prefix("retry-after: ")?.parse().ok());
    assert!(capped.status == 429 && (7_000..7_300).contains(&seconds.unwrap_or(0)), "{}", capped.head);
}

#[tokio::test]
async fn a_disconnect_holds_back_what_is_unsent_and_a_repeat_sends_only_that() {
    let app = App::on(Front::Shell).await;
    let server = Server::start(&app).await;
    app.site.script("first", Reply::text("One.").gated("first", GatePoint::Halfway));
    let requests = ["first", "second"].map(|query| json!({ "query": query, "output_file": query }));
    let (call, batch) = ("POST /v1/tools/provider_prompt_batch", json!({ "requests": requests, "max_parallel": 1 }));
    let cut_off = server.open(call, &[], &batch.to_string()).await;
    app.site.wait_for_gate("first").await;
    drop(cut_off);
    let listed = ask(&server, "GET /v1/jobs", json!({})).await.1;
    let job = format!("GET /v1/jobs/{}", listed["jobs"][0]["id"].as_str().unwrap());
    eventually("the second is held", async || server.send(&job, &[], "").await.body.contains("1 held back")).await;
    app.site.release("first");
    let (status, report) = ask(&server, &format!("{job}?wait_seconds=60"), json!({})).await;
    assert_eq!((status, &report["status"], app.count("second")), (409, &json!("held"), 0));

    let (status, report) = ask(&server, call, batch.clone()).await;
    assert_eq!((status, &report["items"][1]["files"][0]), (200, &json!(app.path("second"))));
    assert_eq!(app.prompts(), ["first", "second"]);
}
