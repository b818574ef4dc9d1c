//! The status page as a person uses it, in Chromium, and `gpt-tools status`.

mod viewer;

use crate::harness::*;
use rustix::process::{Signal, kill_process};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use viewer::{Viewer, found};

const HOSTILE: &str = "<script>document.title='ran'</script>\n\nIn a line <img src=/loaded onerror=alert(1)> <b>bold</b> \
    ![picture](/loaded.png) ![far](http://127.0.0.1:1/far.png) [press](javascript:alert(1)) [own](/v1/jobs)";

async fn call(server: &Server, tool: &str, arguments: Value) -> Value {
    let response = server.send(&format!("POST /v1/tools/{tool}"), &[], &arguments.to_string()).await;
    serde_json::from_str(&response.body).unwrap_or_else(|_| panic!("{}", response.body))
}

/// Gives the id of a call that goes on by itself.
async fn start(server: &Server, tool: &str, mut arguments: Value) -> String {
    arguments["wait_seconds"] = 0.into();
    let report = call(server, tool, arguments).await;
    report["continuation_id"].as_str().unwrap_or_else(|| panic!("{report}")).to_owned()
}

fn requests(queries: &[&str]) -> Value {
    queries.iter().map(|query| json!({ "query": query })).collect()
}

#[tokio::test]
async fn a_fresh_home_says_what_to_do_and_every_message_stays_current() {
    let app = App::with(Front::Shell, Setup { session: Session::SignedOut, ..Setup::default() }).await;
    let server = Server::start(&app).await;
    let mut page = Viewer::open(&app, &server).await;
    for step in ["gpt-tools login chatgpt", "gpt-tools setup", "gpt-tools ask"] {
        page.sees(".welcome", step).await;
    }
    page.assert_fits_narrow_windows().await;
    assert!(app.browser().is_none());
    page.press("button", "Check Claude").await;
    page.sees(".site", "Claude signed in").await;
    page.press("button", "Check ChatGPT").await;
    page.sees(".site", "ChatGPT signed out").await;

    call(&server, "gpt_search", json!({ "query": "too early" })).await;
    page.press(".calls a", "too early").await;
    page.sees(".obstacles", "ChatGPT is signed out").await;
    page.sees("article .box", "Run gpt-tools login chatgpt").await;
    page.assert_fits_narrow_windows().await;
    app.site.set_up(|setup| setup.session = Session::SignedIn);
    page.value("dispatchEvent(new Event('focus'))").await;
    page.sees("article .box", "It has been signed in since").await;
    assert!(!page.text("body").await.contains("is signed out") && app.prompts().is_empty());
    assert_has(app.run(&["status"]).await.out, "ChatGPT: signed in");

    kill_process(server.pid(), Signal::STOP).unwrap();
    page.sees("[role=alert]", "does not answer").await;
    kill_process(server.pid(), Signal::CONT).unwrap();
    page.sees_no("[role=alert]", "does not answer").await;

    let port = server.address.rsplit(':').next().unwrap().to_owned();
    kill_and_see(server.pid()).await;
    page.press("button", "Show the browser").await;
    page.sees("[role=alert]", "does not answer").await;
    assert_has(page.text(".prompt").await, "too early");
    let server = Server::start_on(&app, &port).await;
    call(&server, "gpt_search", json!({ "query": "after the restart" })).await;
    page.sees(".calls a", "after the restart").await;
    assert_eq!(page.text(".messages").await.trim(), "");
}

#[tokio::test]
async fn an_answer_is_read_whole_and_nothing_in_it_runs_loads_or_is_collected() {
    let app = App::on(Front::Shell).await;
    let server = Server::start(&app).await;
    let filler = "A paragraph about the tides, in 潮汐 too.\n\n".repeat(40);
    let text = format!(
        "# Tides\n\n**Twice** a day.{{{{cite:0}}}}\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n{HOSTILE}\n\n{filler}The end."
    );
    app.site.script("tides", Reply::text(text).citing("Atlas", "https://example.com/tides"));
    let prompt = format!("About <i>tides</i>: {}the last words", "and more ".repeat(200));
    let id = start(&server, "gpt_search", json!({ "query": prompt, "output_file": "tides.md" })).await;
    let secret = start(&server, "gpt_search", json!({ "query": "a secret", "temporary_chat": true })).await;
    let mut page = Viewer::open(&app, &server).await;

    page.press(".calls a", "Temporary chat").await;
    page.sees("article h2", "answered").await;
    page.sees("article", "only its caller sees").await;
    for route in ["state".into(), "calls".into(), format!("calls/{secret}"), format!("jobs/{secret}")] {
        assert!(!server.send(&format!("GET /status/{route}"), &[], "").await.body.contains("secret"), "{route}");
    }
    assert!(!app.run(&["status"]).await.out.contains("secret"));

    page.sees(".calls a", "About <i>tides</i>").await;
    page.value("document.querySelector('.calls a').focus()").await;
    page.press_key("Tab").await;
    page.press_key("Enter").await;
    page.sees(".prose h3", "Tides").await;
    page.sees(".prose strong", "Twice").await;
    page.sees(".prose td", "2").await;
    page.sees(".sources a[href='https://example.com/tides']", "Atlas").await;
    page.sees(".answer .path", &app.path("tides.md")).await;
    page.sees(&format!(".links a[href^='{}']", app.site.url()), "Open the chat in ChatGPT").await;
    assert!(page.value("document.querySelector('.prose').clientHeight").await.as_u64().unwrap() > 1_200);
    page.press("button", "Show all").await;
    assert_eq!(page.text(".prompt .words").await, prompt);
    page.press(".answer > .bar button", "Copy").await;
    page.sees("button", "Copied").await;
    assert_eq!(page.value("navigator.clipboard.readText()").await, app.read("tides.md"));
    page.assert_fits_narrow_windows().await;

    for literal in ["<script>document.title='ran'</script>", "<img src=/loaded onerror=alert(1)> <b>bold</b>"] {
        assert_has(page.text(".prose").await, literal);
    }
    let active =
        "[document.title, ...[...document.querySelectorAll('.prose :is(script, img, b, a)')].map((each) => each.href)]";
    assert_eq!(
        page.value(active).await,
        json!(["gpt-tools", "https://example.com/tides", "http://127.0.0.1:1/far.png"])
    );
    let own = format!("http://{}/status/", server.address);
    assert!(page.requests[1..].iter().all(|url| url.starts_with(&own)), "{:?}", page.requests);

    // Nothing changes, so polls are all that is asked for.
    let (mut polls, started) = (0, page.requests.len());
    while polls < 5 {
        page.hasten_poll().await;
        polls = page.requests[started..].iter().rev().take_while(|url| url.ends_with("/state")).count();
        assert!(page.requests.len() < started + 30, "{:?}", &page.requests[started..]);
    }
    assert!(server.send("GET /status/state", &[], "").await.body.len() < 1_500);
    let listed: Value = serde_json::from_str(&server.send("GET /v1/jobs", &[], "").await.body).unwrap();
    assert!(listed["jobs"].as_array().unwrap().iter().all(|job| job["delivered"] == false), "{listed}");
    assert_eq!(call(&server, "check_status", json!({ "continuation_id": secret })).await["text"], "Echo: a secret");

    // Under a long cap a call ends at once, which makes many of them quickly.
    app.site.script("capped", Reply::rejected(Rejection::UsageCap { resets_in_s: 7_200 }));
    for number in 0..30 {
        call(&server, "gpt_search", json!({ "query": format!("capped {number}") })).await;
    }
    page.sees(".calls a", "capped 29").await;
    assert!(!page.text(".calls").await.contains("tides") && page.text(".prose").await.ends_with("The end."));
    page.press("button", "Older calls").await;
    page.sees(".calls a", "tides").await;
    page.press(".calls a", "capped 0").await;
    page.sees("article .box", "ChatGPT had reached a limit. Ask again after").await;
    app.write("tides.md", "Changed by hand.");
    page.press("input", "").await;
    page.type_text("潮汐").await;
    page.press(".calls .snippet", "潮汐").await;
    page.sees(".box.warning", &format!("This answer is not in {}", app.path("tides.md"))).await;
    assert_eq!(page.value("location.hash").await, format!("#/calls/{id}"));
}

#[tokio::test]
async fn a_batch_is_watched_undisturbed_and_every_state_is_true() {
    let app = App::on(Front::Shell).await;
    let server = Server::start(&app).await;
    let names = ["alpha", "bravo", "charlie", "delta", "echo", "foxtrot"];
    app.site.script("alpha", Reply::text("A line to read.\n\n".repeat(60)));
    names[1..].iter().for_each(|name| app.site.script(name, Reply::text("Done.").gated(name, GatePoint::Halfway)));
    start(&server, "gpt_search_batch", json!({ "requests": requests(&names) })).await;
    let mut page = Viewer::open(&app, &server).await;
    for name in &names[1..4] {
        app.site.wait_for_gate(name).await;
        page.sees(".tab", &format!("{name}\nChatGPT · waiting for the answer")).await;
    }
    page.sees(".tabs h2", "3 working, 2 queued").await;
    page.assert_fits_narrow_windows().await;

    let cards = page.text(".tab .subject").await;
    let place = cards.lines().position(|card| card == "3. charlie").unwrap() + 1;
    let point = page.press(&format!(".tab:nth-child({place}) button"), "Cancel").await;
    page.sees(".tab", "echo").await;
    assert_eq!(page.text(".tab .subject").await, cards.replace("3. charlie", "5. echo"));
    page.press_at(&point).await;

    page.press(".calls a", "alpha").await;
    page.press(".item button", "alpha").await;
    page.sees(".prose", "A line to read.").await;
    let line = "document.querySelectorAll('.prose p')[30]";
    page.value(&format!("{line}.scrollIntoView(), getSelection().selectAllChildren({line})")).await;
    let reading = format!(
        "[Math.round({line}.getBoundingClientRect().top), `${{getSelection()}}`, document.activeElement.innerText]"
    );
    let before = page.value(&reading).await;
    assert_eq!(before[1].as_str().map(str::trim), Some("A line to read."));
    app.site.release("bravo");
    page.sees(".counts", "6 prompts: 2 answered, 1 cancelled, 3 working").await;
    assert_eq!(page.value(&reading).await, before);
    page.press("button", "Cancel the rest").await;
    page.sees(".calls a", "2 answered, 4 cancelled").await;
    page.sees("article h2", "partly cancelled").await;

    app.site.script("golf", Reply::text("Kept.").gated("golf", GatePoint::Halfway));
    let id = start(&server, "gpt_search", json!({ "query": "golf", "output_file": "golf.md" })).await;
    app.site.wait_for_gate("golf").await;
    app.write("golf.md/in the way", "");
    app.site.release("golf");
    page.press(".calls a", "answered but not saved").await;
    page.sees("article .box", &format!("Once that is mended, run gpt-tools jobs {id}")).await;
    page.sees(".prose", "Kept.").await;
    std::fs::remove_dir_all(app.path("golf.md")).unwrap();
    assert_eq!(app.run(&["jobs", &id]).await.code, 0);
    page.sees(".answer .path", "golf.md").await;
    page.sees_no("body", "not saved").await;

    app.site.script("hotel", Reply::text("One.").gated("hotel", GatePoint::Halfway));
    let items = ["hotel", "india", "juliett"].map(|query| json!({ "query": query, "output_file": query }));
    let batch = json!({ "requests": items, "max_parallel": 1 });
    let caller = server.open("POST /v1/tools/provider_prompt_batch", &[], &batch.to_string()).await;
    app.site.wait_for_gate("hotel").await;
    drop(caller);
    page.press(".calls a", "2 held back until the caller returns, 1 working").await;
    app.site.release("hotel");
    page.sees(".counts", "1 answered, 2 held back").await;
    page.sees("article .box", "repeat the same call or command, which sends only what is missing").await;
    assert_has(app.run(&["status"]).await.out, "(1 answered, 2 held back until the caller returns)  hotel");

    app.site.script("capped", Reply::rejected(Rejection::UsageCap { resets_in_s: 7_200 }));
    let end = call(&server, "gpt_search", json!({ "query": "capped" })).await["error"]["retry_at"].take();
    let five = requests(&["one", "two", "three", "four", "five"]);
    start(&server, "gpt_search_batch", json!({ "requests": five, "wait_for_reset": true })).await;
    page.press(".tabs h2 a", "0 working, 5 queued").await;
    let clock = "{ hour: 'numeric', minute: '2-digit' }";
    let local = page.value(&format!("new Date({end}).toLocaleTimeString([], {clock})")).await;
    page.sees(".obstacles", "ChatGPT has reached its limit on its default model. It ends at").await;
    page.sees(".queue li", "five\nwaiting out a limit").await;
    assert_has(page.text(".obstacles").await, local.as_str().unwrap());
    assert_eq!(page.text(".queue").await.matches(local.as_str().unwrap()).count(), 5);
    assert_eq!(page.value(r"/UTC|\d\dT\d\d/.test(document.body.innerText)").await, false);
    page.assert_fits_narrow_windows().await;
    assert_has(app.run(&["status"]).await.out, "Paused\n  ChatGPT has reached its limit on its default model, until 2");
}

#[tokio::test]
async fn versions_of_an_image_are_compared_large_and_with_their_true_paths() {
    let app = App::on(Front::Shell).await;
    let server = Server::start(&app).await;
    let mut ids = Vec::new();
    for (seed, prompt) in (1..).zip(["a lighthouse", "at dusk", "in a storm"]) {
        app.site.script(prompt, Reply::images(Images { seed, width: 600, height: 400, ..Images::default() }));
        let request =
            json!({ "prompt": prompt, "filename_prefix": "logo", "overwrite": true, "continuation_id": ids.last() });
        ids.push(call(&server, "gpt_image_gen", request).await["continuation_id"].take());
    }
    let mut page = Viewer::open(&app, &server).await;
    page.press("nav a", "Images").await;
    page.press(".gallery a", "3 versions").await;
    page.sees(".side:last-child", "in a storm").await;
    assert_eq!(page.text("[aria-pressed=true]").await, "v2\nv3");
    page.press(".side:first-child button", "v1").await;
    page.until(&format!(
        "{} && [...document.images].every((image) => image.naturalWidth)",
        found(".side", "a lighthouse")
    ))
    .await;
    let boxes =
        "[...document.images].map((image) => image.getBoundingClientRect()).map(({ top, width }) => [top, width])";
    let boxes = page.value(boxes).await;
    assert!(boxes[0] == boxes[1] && boxes[0][1].as_f64().unwrap() > 500.0, "{boxes}");

    // The first version has been moved aside, and its path has followed it.
    let paths = page.text(".side .path").await;
    for (path, seed) in paths.lines().zip([1, 3]) {
        let drawn = Images { seed, width: 600, height: 400, ..Images::default() };
        assert!(
            path.starts_with(&app.path("generated/logo")) && std::fs::read(path).unwrap() == drawn.png(0),
            "{path}"
        );
    }
    assert_eq!(paths.lines().count(), 2);
    page.assert_fits_narrow_windows().await;
    let images = format!("GET /status/jobs/{}/images", ids[0].as_str().unwrap());
    assert_eq!(server.send(&format!("{images}/2"), &[], "").await.status, 404);
}

#[tokio::test]
async fn status_opens_the_page_and_serves_it_only_if_nothing_else_does() {
    let app = App::on(Front::Shell).await;
    for opener in ["open", "xdg-open"] {
        app.write(opener, "#!/bin/sh\necho \"$1\" >> opened\n");
        std::fs::set_permissions(app.path(opener), PermissionsExt::from_mode(0o755)).unwrap();
    }
    app.write("opened", "");
    let path = app.path("");
    let app = app.set("PATH", path);
    let _serving = app
        .command()
        .args(["status", "--open", "--port", "0"])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    eventually("the page is opened", async || app.read("opened").ends_with('\n')).await;
    let url = app.read("opened");
    let port = url::Url::parse(&url).unwrap().port().unwrap().to_string();
    assert_eq!(app.run(&["status", "--open", "--port", &port]).await.code, 0);
    eventually("it is opened again", async || app.read("opened") == url.repeat(2)).await;
}
