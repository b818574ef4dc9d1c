//! `doctor`, debug bundles and `report`.

use crate::harness::*;
use std::io::Read;

const PROMPT: &str = "Zanzibar 熊猫竹林 quokka@wombat.test /home/marmoset/x.txt sk-Narwhal0123456789abcdef";
const ANSWER: &str = "## Okapi 长江大桥\n\nA **pangolin**.{{cite:0}} See [tapir](https://axolotl.test/gecko?u=ibex).\n\n\
    ```python\nlemur = 1\n```\n\n| Dugong | 2 |\n| --- | --- |\n| 黄山 | 3 |\n\n- one\n- two";
/// The stand-ins use their own name for the account, its address and each chat's title.
const PLANTED: &str = "zanzibar 熊猫 竹林 quokka wombat marmoset narwhal okapi 长江 大桥 pangolin tapir axolotl gecko ibex lemur \
    dugong 黄山 capybara meerkat ocelot 秘密 walrus manatee stand-in standin";

fn planted_reply() -> Reply {
    Reply {
        thinking: true,
        ..Reply::text(ANSWER).citing("Capybara", "https://meerkat.test/a").with_file("ocelot.csv", "walrus")
    }
}

/// Runs `report`, and gives the archive's path and all that it holds.
async fn report(app: &App, id: &[&str]) -> (String, String) {
    let ran = app.run(&[&["report"], id].concat()).await;
    assert_eq!(ran.code, 0, "{}", ran.err);
    let (path, mut bytes) = (ran.out.trim().to_owned(), Vec::new());
    flate2::read::GzDecoder::new(std::fs::File::open(&path).unwrap()).read_to_end(&mut bytes).unwrap();
    (path, String::from_utf8_lossy(&bytes).into_owned())
}

fn assert_masked(app: &App, held: &str) {
    let sends = app.site.received().sends;
    let ids = sends.iter().map(|send| send.conversation_id.as_str());
    let held = held.to_lowercase();
    for word in PLANTED.split(' ').chain(secrets::ALL).chain(ids).chain(app.home.to_str()) {
        let around = |at| &held[held.floor_char_boundary(at - 80)..held.ceil_char_boundary(at + 80)];
        assert_eq!(held.find(&word.to_lowercase()).map(around), None, "{word}");
    }
}

/// The text with every letter and digit alike.
fn shape(text: &str) -> String {
    text.trim().chars().map(|character| if character.is_alphanumeric() { 'x' } else { character }).collect()
}

on!(wires: async fn a_report_keeps_the_structure_and_none_of_the_words(front) {
    let app = App::on(front).await;
    let client = app.client().await;
    app.write("manatee秘密.png", Images::default().png(0));
    app.site.script("Zanzibar", planted_reply());
    let mut arguments = json!({ "prompt": PROMPT, "model": app.provider(), "files": ["manatee秘密.png"] });
    let answer = client.call("chat", arguments.clone()).await;
    answer.ok();

    let (archive, held) = report(&app, &[&answer.id()]).await;
    assert_masked(&app, &held);
    assert!(["stored.json", "page.html", "\"GET /", "opening the chat"].iter().all(|part| held.contains(part)), "{held}");
    let replayed = app.run(&["replay", &archive]).await;
    let table = shape("```python\nlemur = 1\n```\n\n| Dugong | 2 |");
    assert!(shape(&replayed.out).matches(&table).count() >= 2, "{}{}", replayed.out, replayed.err);
    assert_eq!((replayed.code, app.prompts().len()), (0, 1));

    // The whole answer comes, and then the turn fails.
    app.site.script("Zanzibar again", planted_reply().ending(Ending::LengthLimited));
    arguments["prompt"] = PROMPT.replace("Zanzibar", "Zanzibar again").into();
    assert_fails(client.call("chat", arguments).await.outcome(), "incomplete");
    let (archive, held) = report(&app, &[]).await;
    assert_masked(&app, &held);
    assert!(held.contains("\"POST /") && !held.contains("screenshot") && !held.contains("fragment.md"));
    assert_has(app.run(&["replay", &archive]).await.err, "streams\nincomplete: The answer reached the site's length limit.");
});

#[tokio::test]
async fn doctor_says_what_it_checked_and_a_live_run_can_be_reported() {
    let app = App::on(Front::Shell).await;
    assert_has(app.run(&["report"]).await.err, "doctor --live");
    let quiet = app.run(&["doctor", "chatgpt"]).await.out;
    assert_has(&quiet, "Not shown to work: ChatGPT reading.\nNothing was sent, so sending,");
    app.client().await.search("hello").await.ok();
    assert_has(app.run(&["doctor", "chatgpt"]).await.out, "ok    ChatGPT reading: the stored chat and the page agree");
    assert_eq!(app.prompts(), ["hello"]);

    for site in [&app.site, &app.other] {
        site.script("a heading", Reply::text(ANSWER.replace("{{cite:0}}", "")));
        site.script("Search the web", Reply::text("It is new.{{cite:0}}").citing("Capybara", "https://meerkat.test/a"));
        site.script("an image", Reply::images(Images::default()));
    }
    app.site.script("attached note", Reply::text("Marzipan."));
    let live = app.run(&["doctor", "--live", "--image"]).await;
    assert_has(&live.out, "This sends 5 messages to ChatGPT and 4 messages to Claude.");
    assert_has(&live.out, "No fault was found. Not shown to work: Claude file.\n");
    let [sends, others] = [&app.site, &app.other].map(|site| site.received().sends);
    assert_eq!((live.code, sends.len(), others.len()), (0, 6, 4));
    assert!(sends[1].effort != sends[3].effort && sends[2].web_search && sends[3].uploads.len() == 1);
    assert_eq!((&sends[4].conversation_id, &sends[3].model), (&sends[3].conversation_id, &sends[0].model));

    let (archive, held) = report(&app, &[]).await;
    assert_masked(&app, &held);
    let replayed = app.run(&["replay", &archive]).await;
    let list = shape("- one\n- two");
    assert_eq!(shape(&replayed.out).matches(&list).count(), 6, "{}{}", replayed.out, replayed.err);
    assert_has(replayed.err, "== chatgpt-image, streams\nimage: ");

    let before = app.prompts().len();
    app.site.script("Reply with a heading", Reply::rejected(Rejection::UsageCap { resets_in_s: 3_600 }));
    let limited = app.run(&["doctor", "chatgpt", "--live"]).await;
    assert_eq!((limited.code, limited.out.matches("not tried").count(), app.prompts().len()), (4, 3, before + 1));
}

#[tokio::test]
async fn doctor_fails_where_every_call_does() {
    let setup = Setup { renamed: true, unknown_wire: true, ..Setup::default() };
    let app = App::with(Front::Shell, setup).await.set("GPT_TOOLS_QUIET_MS", 3_000);
    assert_fails(app.ask(&app.client().await, "hello").await, "site_changed");
    let doctor = app.run(&["doctor", "chatgpt"]).await;
    assert_has(&doctor.out, "FAIL  ChatGPT reading: site_changed");
    assert_eq!((doctor.code, app.prompts().len()), (7, 1));
}

#[tokio::test]
async fn a_sign_out_makes_no_bundle() {
    let app = App::with(Front::Shell, Setup { session: Session::SignedOut, ..Setup::default() }).await;
    assert_fails(app.ask_with(&app.client().await, "hello", json!({ "timeout_ms": 15_000 })).await.0, "signed_out");
    assert_eq!(files_under(&app.home.join("debug")), [app.home.join("debug/owner.log")]);
}

#[tokio::test]
async fn only_what_may_be_a_changed_site_makes_a_bundle_and_it_names_every_missing_role() {
    let app = App::on(Front::Classic).await.set("GPT_TOOLS_QUIET_MS", 3_000);
    let client = app.client().await;
    assert_fails(
        client.call("chat", json!({ "prompt": "a", "model": "chatgpt:mistyped" })).await.outcome(),
        "model_unavailable",
    );
    assert_eq!(files_under(&app.home.join("debug")), [app.home.join("debug/owner.log")]);

    std::fs::create_dir(app.home.join("sites")).unwrap();
    let gone = "{selectors: {editor: '#gone', send: '#gone', picker: '#gone'}}";
    std::fs::write(app.home.join("sites/chatgpt.json5"), gone).unwrap();
    let error = assert_fails(app.ask(&client, "b").await, "site_changed");
    assert_has(&error, "`editor` (#gone)");
    assert_has(&error, "also has no match for `picker`, `send`.");
    assert_has(report(&app, &[]).await.1, "\"picker\": 0");
}

on!([shell Shell, claude_classic ClaudeClassic] async fn a_temporary_chat_leaves_nothing_in_bundles_or_the_cache(front) {
    let app = App::on(front).await.set("GPT_TOOLS_TEMPORARY_CHAT", true);
    let client = app.client().await;
    let left_in = |folder: &str| {
        let has_words = |file: &std::path::PathBuf| ["Zanzibar", "pangolin", "walrus"].iter().any(|word| holds(file, word));
        Vec::from_iter(files_under(&app.home.join(folder)).into_iter().filter(has_words))
    };
    assert_fails(app.get(&client, "Zanzibar fails", planted_reply().ending(Ending::LengthLimited)).await, "incomplete");
    assert_has(app.get(&client, "Zanzibar", planted_reply()).await.unwrap(), "pangolin");
    eventually("the cache was emptied", async || left_in("profile/Default/Cache").is_empty()).await;
    app.run(&["stop"]).await;
    assert_eq!([left_in("debug"), left_in("profile")].concat(), [""; 0].map(std::path::PathBuf::from));
    let bundled = files_under(&app.home.join("debug"));
    assert!(bundled.iter().any(|file| file.ends_with("page.html")) && !bundled.iter().any(|file| file.ends_with("screenshot.png")));
});
