//! The list of what each account's picker offers.

use crate::harness::*;
use crate::http::ask_as_described;
use crate::models::is_disturbed;

#[tokio::test]
async fn the_command_lists_both_pickers_and_changes_neither() {
    let app = App::with(Front::ClaudeMerged, Setup { model: Some("claude-opus-5".into()), ..Setup::default() }).await;
    app.other.set_up(|setup| (setup.model, setup.effort) = (Some("gpt-6-2".into()), Some(Effort::High)));
    let accounts = || [&app.site, &app.other].map(Site::account);
    let before = accounts();
    let listed = app.run(&["models"]).await;
    let lines = Vec::from_iter(listed.out.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")));
    let expected = "ChatGPT models (--model)|chatgpt:6.2 6.2 chosen|chatgpt:6 6|chatgpt:gpt-5.6-sol GPT-5.6 Sol|\
        chatgpt:gpt-5.1 GPT-5.1|ChatGPT efforts (--effort)|low|medium|high chosen|xhigh|\
        max disabled: This account cannot choose it.||\
        Claude models (--model)|claude:fable-5.2 Fable 5.2 disabled: This account cannot choose it.|\
        claude:opus-5.5 Opus 5.5|claude:sonnet-5.5 Sonnet 5.5|claude:haiku-5.5 Haiku 5.5|claude:opus-5 Opus 5 chosen|\
        claude:sonnet-4.6 Sonnet 4.6|Claude efforts (--effort)|low|medium chosen|high|xhigh|max";
    assert_eq!((listed.code, lines.join("|").as_str()), (0, expected), "{}", listed.err);
    assert_eq!(accounts(), before);
    for received in [app.site.received(), app.other.received()] {
        assert_eq!((received.sends.len(), received.upgrade_clicks, received.page_loads), (0, 0, 1));
    }

    app.other.set_up(|setup| setup.session = Session::SignedOut);
    let one_out = app.run(&["models"]).await;
    assert!(one_out.code == 0 && one_out.out.contains("signed_out") && one_out.out.contains("claude:opus-5.5"));
    let alone = app.run(&["models", "chatgpt", "--json"]).await;
    let sites = serde_json::from_str::<Value>(&alone.out).unwrap()["sites"].take();
    assert_eq!((alone.code, &sites[0]["error"]["code"], &sites[1]), (3, &json!("signed_out"), &Value::Null));
}

#[tokio::test]
async fn http_lists_a_limit_and_the_persons_choice_beside_a_site_that_is_signed_out() {
    let day = jiff::ZonedDateTime::now().date() + jiff::Span::new().days(3);
    let setup = Setup { efforts_limited_until: Some(format!("{day}T00:00")), ..Setup::default() };
    let app = App::with(Front::Shell, setup).await;
    app.other.set_up(|setup| setup.session = Session::SignedOut);
    let server = Server::start(&app).await;
    let list_with = async |query| ask_as_described(&server, &format!("GET /v1/models{query}"), "/v1/models").await;
    // While this call waits for its answer, the account holds its model.
    app.site.script("slow", Reply::text("Done.").gated("slow", GatePoint::Halfway));
    let slow = json!({ "prompt": "slow", "model": "chatgpt:gpt-5.6-sol", "wait_seconds": 0 });
    assert_eq!(server.send("POST /v1/tools/chat", &[], &slow.to_string()).await.status, 202);
    eventually("the account took ours", async || app.site.account().model == "gpt-5-6").await;

    let (status, list) = list_with("").await;
    let (chatgpt, claude) = (&list["sites"][0], &list["sites"][1]);
    assert_eq!((status, &chatgpt["error"], &claude["error"]["code"]), (200, &Value::Null, &json!("signed_out")));
    assert_eq!(chatgpt["models"][1], json!({ "name": "chatgpt:6", "label": "6", "chosen": true, "disabled": null }));
    assert_eq!(chatgpt["efforts"][0], json!({ "name": "low", "chosen": true, "disabled": null }));
    let midnight = jiff::tz::TimeZone::system().to_timestamp(day.into()).unwrap();
    for why in (1..5).map(|level| &chatgpt["efforts"][level]["disabled"]) {
        assert_eq!((&why["code"], &why["retry_at"]), (&json!("rate_limited"), &json!(midnight)));
    }
    assert_eq!(list_with("?site=claude").await.0, 503);
    for query in ["?site=nowhere", "?sites=claude"] {
        let (status, refusal) = list_with(query).await;
        assert_eq!((status, &refusal["error"]["code"]), (400, &json!("bad_input")));
    }
}

#[tokio::test]
async fn an_account_in_the_sites_other_product_is_listed_and_left_there() {
    let app = App::with(Front::Shell, Setup { work_mode: true, mode_sticks: true, ..Setup::default() }).await;
    let _client = app.client().await;
    assert_has(app.run(&["models", "chatgpt"]).await.out, "chatgpt:gpt-5.6-sol");
    eventually("the mode came back", async || !is_disturbed(&app) && app.site.setup().work_mode).await;
}
