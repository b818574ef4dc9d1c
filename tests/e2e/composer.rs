//! The composer as the sites really have it: tools, links, modes, efforts and languages.

use crate::harness::*;

const CODE: &str = "Why does this fail?\n```python\ndef f(x):\n    return re.sub(r'\\d', '', x_1[0])\n```";

/// One `chat` with the site under test.
pub struct Chat {
    pub outcome: Result<String, String>,
    pub send: Option<Sent>,
    pub warnings: String,
}

impl Chat {
    pub async fn with(app: &App, client: &Client, mut arguments: Value) -> Self {
        if arguments["model"].is_null() {
            arguments["model"] = app.provider().into();
        }
        let before = app.prompts().len();
        let answer = client.call("chat", arguments).await;
        let mut sends = app.site.received().sends.split_off(before);
        assert!(sends.len() <= 1, "{sends:?}");
        Self { outcome: answer.outcome(), send: sends.pop(), warnings: answer.meta("warnings").to_string() }
    }

    #[track_caller]
    pub fn sent(self) -> Sent {
        self.outcome.unwrap();
        self.send.unwrap()
    }

    #[track_caller]
    pub fn dropped(self, code: &str) -> String {
        assert!(self.send.is_none(), "{:?}", self.send);
        assert_fails(self.outcome, code)
    }
}

/// A ready page keeps the setup that it loaded with. It is not used once its site's profile has been saved again.
pub fn change(app: &App, change: impl FnOnce(&mut Setup)) {
    app.site.set_up(change);
    std::fs::create_dir_all(app.home.join("sites")).unwrap();
    std::fs::write(app.home.join(format!("sites/{}.json5", app.provider())), "{}").unwrap();
}

on!(all: async fn everything_works_in_other_languages(front) {
    let app = App::with(front, Setup { work_mode: true, effort_ids: false, ..Setup::default() }).await;
    let (client, (name, slug)) = (app.client().await, crate::models::other_model(front));
    app.site.script("a fox", Reply::images(Images::default()));
    app.write("paper.pdf", b"%PDF-1.4\xff");
    for language in foreign_languages(front) {
        change(&app, |setup| setup.language = language);
        let prompt = |words: &str| format!("{words} in {language:?}");
        assert_eq!(app.ask(&client, &prompt("batch")).await.unwrap(), prompt("Echo: batch"));
        if !front.is_claude() {
            let drawing = json!({ "prompt": prompt("a fox"), "embed_images": false });
            assert_has(client.call("gpt_image_gen", drawing).await.ok(), "Saved 1 image");
        }
        let all = json!({ "prompt": prompt("all"), "model": name, "reasoning_effort": "xhigh", "use_websearch": true, "files": ["paper.pdf"] });
        let send = Chat::with(&app, &client, all).await.sent();
        assert!(send.model.starts_with(slug) && send.effort == if front.is_claude() { "xhigh" } else { "max" }, "{send:?}");
        assert!(send.uploads.len() == 1 && (send.web_search || front == Front::ClaudeMerged), "{send:?}");
    }
    let received = app.site.received();
    assert!(received.sends.iter().all(|send| !send.work_mode) && received.stray_presses.is_empty(), "{received:?}");
});

#[tokio::test]
async fn a_pill_and_the_editors_own_links_are_not_other_words() {
    let app = App::on(Front::Shell).await;
    let client = app.client().await;
    let (prompt, linked) =
        ("😀 Is https://a.example/b_c up?", "😀 Is [https://a.example/b_c](https://a.example/b_c) up?");
    app.site.script("a.example", Reply::text("Yes.{{cite:0}}").citing("Status", "https://a.example/status"));
    let forms = [
        (Pill::After, false, format!("{linked}@网页搜索")),
        (Pill::After, true, format!("{linked}@网页搜索")),
        (Pill::Before, false, format!("@网页搜索 {linked}")),
        (Pill::Nowhere, false, linked.into()),
    ];
    for (pill, offsets, expected) in forms {
        change(&app, |setup| {
            (setup.pill, setup.pill_offsets, setup.language) = (Some(pill), Some(offsets), Language::Chinese)
        });
        let chat = Chat::with(&app, &client, json!({ "prompt": prompt, "use_websearch": true })).await;
        assert_eq!((chat.warnings.clone(), chat.sent().prompt), ("[]".into(), expected));
    }
    change(&app, |setup| (setup.bare_plus_menu, setup.language) = (true, Language::English));
    assert!(Chat::with(&app, &client, json!({ "prompt": "bare", "use_websearch": true })).await.sent().web_search);
    assert_eq!(app.site.received().stray_presses, [""; 0]);
    change(&app, |setup| setup.tampers = true);
    let tampered = Chat::with(&app, &client, json!({ "prompt": prompt, "use_websearch": true })).await;
    assert_has(tampered.dropped("not_sent"), "other words");
}

on!(newer: async fn code_that_the_editor_would_damage_goes_another_way(front) {
    let app = App::with(front, Setup { mangles: Mangles::Everything, ..Setup::default() }).await;
    let client = app.client().await;
    app.write("paper.pdf", b"%PDF-1.4\xff");
    let chat = Chat::with(&app, &client, json!({ "prompt": CODE, "files": ["paper.pdf"] })).await;
    assert_has(&chat.warnings, "uploaded as prompt.txt");
    let send = chat.sent();
    assert_has(&send.prompt, "attached prompt.txt");
    assert!(send.uploads.len() == 2 && send.uploads.iter().any(|file| file.content == CODE.as_bytes()), "{send:?}");

    change(&app, |setup| (setup.mangles, setup.unknown_wire) = (Mangles::InEditor, true));
    let unseen = Chat::with(&app, &client, json!({ "prompt": CODE })).await.sent();
    assert_eq!(unseen.uploads[0].content, CODE.as_bytes());

    if front == Front::Shell {
        let long = CODE.repeat(300);
        for (mangles, renamed) in [(Mangles::AllButPastes, false), (Mangles::Nothing, true)] {
            change(&app, |setup| (setup.mangles, setup.renamed, setup.unknown_wire) = (mangles, renamed, false));
            let send = Chat::with(&app, &client, json!({ "prompt": long })).await.sent();
            assert!(send.prompt == long && send.attachments.is_empty(), "{mangles:?}: {:?}", send.attachments);
        }
    }
});

on!(all: async fn a_send_that_lacks_what_was_asked_for_is_dropped(front) {
    let app = App::with(front, Setup { stale_send: true, ..Setup::default() }).await;
    let client = app.client().await;
    let chat = async |arguments| Chat::with(&app, &client, arguments).await;
    let effort = chat(json!({ "prompt": "a", "reasoning_effort": "high" })).await;
    assert_has(effort.dropped("model_unavailable"), "The effort `high` was asked for, and the page was about to send");
    let model = chat(json!({ "prompt": "b", "model": crate::models::other_model(front).0 })).await;
    assert_has(model.dropped("model_unavailable"), "was chosen, and the page was about to send");
    if front != Front::ClaudeMerged {
        assert_has(chat(json!({ "prompt": "c", "use_websearch": true })).await.dropped("not_sent"), "without it");
    }
    if front == Front::Shell {
        change(&app, |setup| setup.work_mode = true);
        assert_has(chat(json!({ "prompt": "d" })).await.dropped("not_sent"), "in its work mode");
        change(&app, |setup| (setup.stale_send, setup.mode_switch_ms) = (false, 2_000));
        assert!(!chat(json!({ "prompt": "e" })).await.sent().work_mode);
    }
});

on!([shell Shell, claude_classic ClaudeClassic] async fn an_unknown_dialog_is_not_answered_and_an_unknown_banner_is_no_failure(front) {
    let banner = Some("New: try voice mode".into());
    let setup = Setup { consent_dialog: Some(Consent::Aside), banner, banner_has_button: true, ..Setup::default() };
    let app = App::with(front, setup).await;
    let client = app.client().await;
    assert_eq!(app.ask(&client, "known wire").await.unwrap(), "Echo: known wire");
    change(&app, |setup| (setup.unknown_wire, setup.consent_dialog) = (true, Some(Consent::Modal)));
    let slow = Reply::text("The answer.").after_preamble("Let me look.").lasting(2_500);
    assert!(app.get(&client, "unknown wire", slow).await.unwrap().ends_with("The answer."));
    change(&app, |setup| setup.consent_dialog = Some(Consent::Insistent));
    let blocked = app.ask_with(&client, "blocked", json!({ "timeout_ms": 6_000 })).await.0;
    assert_has(assert_fails(blocked, "needs_human"), "We use cookies.");
    assert_eq!(app.prompts(), ["known wire", "unknown wire"]);
    assert_eq!(app.site.received().stray_presses, [""; 0]);
});

#[tokio::test]
async fn throttles_errors_and_a_disabled_send_are_told_in_any_language() {
    let app = App::on(Front::Shell).await.set("GPT_TOOLS_THROTTLE_MS", 1);
    let client = app.client().await;
    for language in Language::ALL.into_iter().skip(1) {
        change(&app, |setup| (setup.language, setup.throttle_dialog, setup.unknown_wire) = (language, true, true));
        let (name, dismissed) = (format!("{language:?}"), app.site.received().dialogs_dismissed);
        let refused = app.get(&client, &name, Reply::text("Some words.").ending(Ending::Refused)).await;
        assert_has(assert_fails(refused, "refused"), "The site said");
        assert!(app.count(&name) == 1 && app.site.received().dialogs_dismissed > dismissed);
    }
    let tooltip = "上限に達しました。3時間後にもう一度お試しください。";
    change(&app, |setup| (setup.throttle_dialog, setup.disabled_send) = (false, Some(tooltip.into())));
    let limited = Chat::with(&app, &client, json!({ "prompt": "limited" })).await.dropped("rate_limited");
    assert!(limited.contains(tooltip) && limited.contains("retry_at"), "{limited}");
}

#[tokio::test]
async fn another_chats_frames_stay_out_of_a_turn_and_its_bundle() {
    let app = App::on(Front::Shell).await;
    let client = app.client().await;
    let reply = || Reply::text("Our own words, and some more of them.").lasting(300).over(Transport::SocketHandoff);
    assert_eq!(app.get(&client, "whole", reply()).await.unwrap(), "Our own words, and some more of them.");
    assert_fails(app.get(&client, "cut", reply().ending(Ending::LengthLimited)).await, "incomplete");
    let files = files_under(&app.home.join("debug"));
    assert!(files.iter().any(|file| file.ends_with("socket.jsonl") && holds(file, "encoded_item")), "{files:?}");
    assert!(!files.iter().any(|file| holds(file, OTHER_CHATS_WORDS)));
}
