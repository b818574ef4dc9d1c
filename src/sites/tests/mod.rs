//! A site is a profile and a decoder: a third one, known only in this folder, works through every layer above.

pub mod toy;

use crate::base::home::Home;
use crate::base::lock;
use crate::base::settings::Settings;
use crate::server::{Front, owner};
use crate::sites::SiteId;
use crate::tools::clients::Client;
use axum::extract::{Path, State};
use axum::response::Html;
use axum::routing::{get, post};
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};
use tokio::sync::oneshot;

/// The prompts of each chat that the toy has.
type Talks = Arc<Mutex<BTreeMap<String, Vec<String>>>>;

/// Nothing but loopback resolves, and the browser asks nothing of its maker.
const BROWSER_ARGS: &str = "--disable-background-networking --disable-component-update --disable-sync --disable-gpu \
    --password-store=basic --use-mock-keychain '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'";

fn page(prompts: &[String]) -> Html<String> {
    let turn = |prompt| format!("<div class=mine>{prompt}</div><div class='reply over'>An old answer.</div>");
    Html(include_str!("page.html").replace("{history}", &String::from_iter(prompts.iter().map(turn))))
}

async fn say(State(talks): State<Talks>, body: String) -> String {
    let form: HashMap<_, _> = url::form_urlencoded::parse(body.as_bytes()).into_owned().collect();
    let mut talks = lock(&talks);
    let id = if form["talk"].is_empty() { format!("t_Zx{}", talks.len()) } else { form["talk"].clone() };
    let prompts = talks.entry(id.clone()).or_default();
    prompts.push(form["words"].clone());
    format!("talk {id}\nline Answer **{}** in {id}.\nend\n", prompts.len())
}

async fn start_toy(talks: Talks) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let site = axum::Router::new()
        .route("/", get(async || page(&[])))
        .route("/t/{id}", get(async |State(talks): State<Talks>, Path(id): Path<String>| page(&lock(&talks)[&id])))
        .route("/say", post(say));
    tokio::spawn(axum::serve(listener, site.with_state(talks)).into_future());
    address
}

#[tokio::test(flavor = "multi_thread")]
async fn a_third_site_gives_an_answer_and_a_follow_up() {
    let talks = Talks::new(BTreeMap::from([("t_ByHand".into(), vec!["Typed by the person.".into()])]).into());
    let (address, folder) = (start_toy(talks.clone()).await, tempfile::tempdir().unwrap());
    let home = Home::open(folder.path()).unwrap();
    let mut config = json!({ "headless": true, "browser_args": BROWSER_ARGS, "send_gap_ms": 0, "timeout_ms": 80_000 });
    (config["chatgpt_url"], config["claude_url"]) = ("http://127.0.0.1:1".into(), "http://127.0.0.1:1".into());
    config["toy_url"] = address.as_str().into();
    std::fs::write(home.config(), config.to_string()).unwrap();
    let settings = Settings::read(&home, SiteId::ALL.map(SiteId::name)).unwrap();
    let ((report, started), (stop, stopped)) = (oneshot::channel(), oneshot::channel::<()>());
    let owner = owner::serve(home.clone(), settings.clone(), |_| _ = report.send(()), async { _ = stopped.await });
    let owner = tokio::spawn(owner);
    started.await.unwrap();

    let front = Front::new(home, settings);
    let chat = async |arguments: Value| {
        let arguments = arguments.as_object().unwrap().clone();
        json!(front.call("chat", arguments, Client::default(), &|_| {}).await.0.report)
    };
    let first = chat(json!({ "prompt": "One\n\n  indented", "model": "toy" })).await;
    let second = chat(json!({ "prompt": "Two", "continuation_id": first["continuation_id"] })).await;
    let by_link = chat(json!({ "prompt": "Three", "continuation_id": format!("{address}/t/t_ByHand") })).await;
    drop(stop);
    owner.await.unwrap().unwrap();

    // The page drops the asterisks, so these answers came through the decoder.
    let expected = ["Answer **1** in t_Zx1.", "Answer **2** in t_Zx1.", "Answer **2** in t_ByHand."];
    for (report, text) in [&first, &second, &by_link].into_iter().zip(expected) {
        assert_eq!(report["text"], text, "{report:#}");
    }
    assert_eq!(first["chat_url"], format!("{address}/t/t_Zx1"));
    assert_eq!(
        json!(*lock(&talks)),
        json!({ "t_ByHand": ["Typed by the person.", "Three"], "t_Zx1": ["One\n\n  indented", "Two"] })
    );
}
