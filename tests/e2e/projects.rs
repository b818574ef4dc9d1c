//! Starting chats in the account's projects.

use crate::composer::{Chat, change};
use crate::harness::*;

fn with_projects() -> Setup {
    let mut projects = Vec::from_iter((1..=60).map(|number| Project::new(&format!("Other {number}"))));
    projects.push(Project::new("Agent Work").with_own_memory().with_draft("An old draft"));
    Setup { projects, lacks_organization_cookie: true, ..Setup::default() }
}

on!(wires: async fn a_chat_starts_in_the_project_that_is_named_or_nothing_is_sent(front) {
    let app = App::with(front, with_projects()).await;
    let client = app.client().await;
    let chat = async |arguments| Chat::with(&app, &client, arguments).await;
    let link = app.site.project_url("Other 2");
    let first = client.call("chat", json!({ "prompt": "by name", "model": app.provider(), "project": "agent work" })).await;
    assert_eq!((first.ok(), first.meta("warnings")), ("Echo: by name", &json!([])));
    let follow_up = chat(json!({ "prompt": "again", "continuation_id": first.id(), "project": "Agent Work" })).await.sent();
    assert_eq!(follow_up.conversation_id, app.site.received().sends[0].conversation_id);
    assert_eq!(chat(json!({ "prompt": "by link", "project": link })).await.sent().project.unwrap(), "Other 2");
    assert_eq!(chat(json!({ "prompt": "outside" })).await.sent().project, None);

    app.configure(&format!("{{ {}_project: 'Agent Work' }}", app.provider()));
    let (name, slug) = crate::models::other_model(front);
    let chosen = chat(json!({ "prompt": "by setting", "model": format!("{}:{name}", app.provider()) })).await.sent();
    assert_eq!((chosen.project.unwrap().as_str(), chosen.model.as_str()), ("Agent Work", slug));
    assert!(chat(json!({ "prompt": "private", "temporary_chat": true })).await.sent().temporary);
    assert_eq!(app.run(&["ask", "by hand", "-m", app.provider(), "--project", "Other 60"]).await.out, "Echo: by hand\n");
    let sends = app.site.received().sends;
    assert_eq!([&sends[0], &sends[6]].map(|send| send.project.clone().unwrap()), ["Agent Work", "Other 60"]);

    let unknown = chat(json!({ "prompt": "x", "project": "Nowhere" })).await.dropped("bad_input");
    ["no project `Nowhere`", "`Other 1`", "`Agent Work`"].iter().for_each(|part| assert_has(&unknown, part));
    chat(json!({ "prompt": "x", "project": "Agent Work", "temporary_chat": true })).await.dropped("bad_input");
    chat(json!({ "prompt": "x", "project": app.other.url() })).await.dropped("bad_input");
    change(&app, |setup| setup.projects.retain(|project| project.name != "Other 2"));
    assert_has(chat(json!({ "prompt": "x", "project": link })).await.dropped("bad_input"), "has no project");
    change(&app, |setup| setup.ignores_project = true);
    assert_has(chat(json!({ "prompt": "astray" })).await.dropped("not_sent"), "outside the project");
    assert_eq!(app.site.received().account_writes, [""; 0]);
});

#[tokio::test]
async fn a_plain_call_in_a_project_does_not_spend_the_persons_pro() {
    let app =
        App::with(Front::Shell, Setup { effort: Some(Effort::Max), locked_efforts: Vec::new(), ..with_projects() })
            .await;
    let sent =
        Chat::with(&app, &app.client().await, json!({ "prompt": "plain", "project": "Agent Work" })).await.sent();
    assert_eq!((sent.model.as_str(), sent.project.unwrap().as_str()), ("gpt-6", "Agent Work"));
    eventually("Pro was put back", async || app.site.account().effort == Effort::Max).await;
}

#[tokio::test]
async fn setup_lists_the_projects_and_recommends_one() {
    let app = App::with(Front::Shell, with_projects()).await;
    let ran = app.run(&["setup", "--yes", "--no-clients", "--account-history"]).await;
    ["- Agent Work (has its own memory)", "- Other 7 (shares your memory)", "set `chatgpt_project`"]
        .iter()
        .for_each(|part| assert_has(&ran.out, part));
    assert_has(std::fs::read_to_string(app.home.join("config.json5")).unwrap(), "account_history");
}
