//! The HTML that starts each page, and the bundled scripts.

use std::{collections::HashMap, path::Path as FilePath, sync::Arc};

use axum::{
    Router,
    extract::{Path, Query, State},
    http::{StatusCode, Uri, header},
    response::{AppendHeaders, Html, IntoResponse, Redirect, Response},
    routing::get,
};
use serde_json::{Map, Value, json};

use crate::{
    claude::ORGANIZATION,
    models::Offer,
    projects::{Listed, chat_path},
    secrets::{COOKIE, SOCKET_TOKEN},
    setup::{Front, Language, Session, Setup},
    world::{Shared, World},
};

const BUNDLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/dist");
const STYLE: &str = "body{font:15px/1.5 sans-serif;margin:0}main{max-width:760px;margin:auto}\
    button{min-width:32px;min-height:32px}img{max-width:400px}pre{overflow:auto}textarea{width:95%}\
    [contenteditable]{white-space:pre-wrap;min-height:48px;max-height:160px;overflow:auto;border:1px solid #999}\
    [contenteditable] p{margin:0}fieldset{min-width:0}";

pub fn assert_built() {
    assert!(FilePath::new(BUNDLES).join("main.js").exists(), "the stand-in pages need `npm run build:standin`");
}

pub fn routes(front: Front) -> Router<Arc<World>> {
    let paths: &[&str] = match front.is_claude() {
        true => &["/", "/new", "/chat/{id}", "/project/{project}", "/login", "/api/challenge_redirect"],
        false => &["/", "/c/{id}", "/g/{project}/project", "/g/{project}/c/{id}", "/auth/login"],
    };
    // A guest's chat cannot be reopened.
    let others = Router::new().route("/assets/{skin}/{file}", get(asset)).route("/uc/{id}", get(Redirect::to("/")));
    paths.iter().fold(others, |router, path| router.route(path, get(page)))
}

async fn asset(Path((skin, file)): Path<(String, String)>) -> Result<Response, StatusCode> {
    let name = FilePath::new(&file).file_name().ok_or(StatusCode::NOT_FOUND)?;
    let mut script = std::fs::read_to_string(FilePath::new(BUNDLES).join(name)).or(Err(StatusCode::NOT_FOUND))?;
    if skin == "renamed" {
        // The editor library sets its own class names, out of the page's reach.
        script = script.replace("ProseMirror", "Scribe");
    }
    let headers = [(header::CONTENT_TYPE, "text/javascript; charset=utf-8"), (header::CACHE_CONTROL, "max-age=600")];
    Ok((headers, script).into_response())
}

async fn page(State(world): Shared, uri: Uri, Query(query): Query<HashMap<String, String>>) -> Response {
    let (setup, is_claude, path) = (world.setup(), world.front.is_claude(), uri.path());
    let (at_challenge, at_login) = (path == "/api/challenge_redirect", path.ends_with("/login"));
    let way_back = || {
        let target = uri.query().and_then(|query| query.strip_prefix("to=")).filter(|to| to.starts_with('/'));
        Redirect::to(target.unwrap_or("/")).into_response()
    };
    if setup.human_check && is_claude && !at_challenge {
        return Redirect::to(&format!("/api/challenge_redirect?to={uri}")).into_response();
    }
    if !setup.human_check {
        if at_challenge || at_login && setup.session == Session::SignedIn {
            return way_back();
        }
        if is_claude && setup.session == Session::SignedOut && !at_login {
            return Redirect::to(&format!("/login?to={uri}")).into_response();
        }
    }

    world.received.send_modify(|received| received.page_loads += 1);
    if setup.human_check {
        challenge(&setup)
    } else if at_login || setup.session == Session::SignedOut {
        let config = json!({ "page": if at_login { "login" } else { "guest" } });
        document(&setup, site_name(world.front), "", config).into_response()
    } else {
        app(&world, &setup, path, &query)
    }
}

pub fn challenge(setup: &Setup) -> Response {
    let (title, request) = match setup.language {
        Language::English => ("Just a moment...", "Verify you are human by completing the action below."),
        Language::German => ("Nur einen Moment…", "Bestätigen Sie, dass Sie ein Mensch sind."),
        Language::Portuguese => ("Um momento…", "Confirme que você é humano realizando a ação abaixo."),
        Language::Chinese => ("请稍候…", "请完成以下操作，验证您是真人。"),
        Language::Japanese => ("しばらくお待ちください…", "人間であることを確認してください。"),
    };
    let body = format!(r#"<div id="challenge-running"><p>{request}</p><form id="challenge-form"></form></div>"#);
    let page = document(setup, title, &body, json!({ "page": "challenge" }));
    (StatusCode::FORBIDDEN, [("cf-mitigated", "challenge")], page).into_response()
}

/// The chat and the project that an address names.
fn named_by<'a>(path: &'a str, query: &'a HashMap<String, String>) -> (Option<&'a str>, Option<&'a str>) {
    match path.split('/').skip(1).collect::<Vec<_>>()[..] {
        ["c" | "chat", chat] => (Some(chat), None),
        ["g", project, "c", chat] => (Some(chat), Some(project)),
        ["g", project, "project"] | ["project", project] => (None, Some(project)),
        ["new"] => (None, query.get("project").map(String::as_str)),
        _ => (None, None),
    }
}

/// ChatGPT's project page brings back the last message that was sent from it.
fn describe_project(world: &World, listed: &Listed) -> Value {
    let sends = &world.received.borrow().sends;
    let last =
        sends.iter().rfind(|sent| sent.project_id.as_ref() == Some(&listed.id) && sent.page_url.ends_with("/project"));
    json!({
        "id": listed.id, "name": listed.project.name, "ownMemory": listed.project.own_memory,
        "chatPath": chat_path(world.front, Some(listed), ""),
        "draft": listed.project.draft.as_ref().or(last.map(|sent| &sent.prompt)),
    })
}

fn app(world: &World, setup: &Setup, path: &str, query: &HashMap<String, String>) -> Response {
    let (chat_id, project_id) = named_by(path, query);
    let find = |id: &str| Listed::find(world.front, setup, id);
    if project_id.is_some_and(|id| find(id).is_none()) || path.starts_with("/g/") && !query.is_empty() {
        let page = document(setup, site_name(world.front), "", json!({ "page": "error" }));
        return (StatusCode::NOT_FOUND, page).into_response();
    }
    let project = chat_id.map_or(project_id.map(String::from), |id| world.project_id(id)).and_then(|id| find(&id));
    let is_draft_kept = world.front.is_claude() || chat_id.is_none() && project.is_none();
    let research = chat_id.and_then(|id| world.has_research(id)).unwrap_or(setup.research && is_draft_kept);
    let asks_temporary = match world.front.is_claude() {
        true => query.contains_key("incognito"),
        false => query.get("temporary-chat").is_some_and(|value| value == "true"),
    };
    let temporary = asks_temporary && !setup.ignores_temporary;
    let front = if temporary && world.front.is_claude() { Front::ClaudeClassic } else { world.front };
    let chat = world.chat(chat_id.unwrap_or_default());
    let hints: Map<_, _> = chat.iter().map(|turn| (turn.sent.message_id.clone(), turn.page_hints())).collect();
    let offer = Offer(world.front, setup);
    let for_new_chat = offer.for_new_chat(query.get("model"));
    let choice = chat_id.and_then(|id| world.chat_choice(id)).unwrap_or_else(|| for_new_chat.clone());
    let is_gone = chat_id.is_some() && chat.first().is_none_or(|turn| turn.sent.temporary || turn.sent.guest);
    let config = json!({
        "models": offer.models(), "defaultModel": offer.default_model(), "choice": choice,
        "newChatChoice": for_new_chat, "isGone": is_gone, "organization": ORGANIZATION,
        "page": front, "chatId": chat_id, "temporary": temporary, "hints": hints, "foreignUrl": world.foreign_url,
        "project": project.map(|listed| describe_project(world, &listed)), "research": research,
        "socketPath": format!("/ws/user/user-standin?verify={SOCKET_TOKEN}"),
    });

    let cookies = match front.is_claude() {
        true if setup.lacks_organization_cookie => vec![format!("sessionKey={COOKIE}; HttpOnly")],
        true => vec![format!("sessionKey={COOKIE}; HttpOnly"), format!("lastActiveOrg={ORGANIZATION}")],
        false => vec![format!("next-auth.session-token={COOKIE}; HttpOnly")],
    };
    let cookies = cookies.into_iter().map(|cookie| (header::SET_COOKIE, format!("{cookie}; Path=/; SameSite=Lax")));
    let body = before_hydration(front, setup, chat_id.is_some());
    (AppendHeaders(cookies), document(setup, site_name(front), body, config)).into_response()
}

/// It takes text, and sends nothing.
fn before_hydration(front: Front, setup: &Setup, in_chat: bool) -> &'static str {
    match front {
        _ if setup.renamed => "<main><form><textarea></textarea></form></main>",
        Front::Shell if in_chat => r#"<main><textarea id="pending-conversation-input"></textarea></main>"#,
        Front::Shell => r#"<main><textarea id="pending-home-input"></textarea></main>"#,
        Front::Classic => {
            r#"<main><form><textarea name="prompt-textarea" class="w3k_fallbackTextarea"></textarea></form></main>"#
        }
        _ => r#"<main><div id="static-composer"><textarea id="static-composer-input"></textarea></div></main>"#,
    }
}

fn site_name(front: Front) -> &'static str {
    if front.is_claude() { "Claude" } else { "ChatGPT" }
}

fn document(setup: &Setup, title: &str, body: &str, mut config: Value) -> impl IntoResponse + use<> {
    config["setup"] = json!(setup);
    let config = config.to_string().replace('<', "\\u003c");
    let skin = if setup.renamed { "renamed" } else { "plain" };
    let language = setup.language.tag();
    let html = format!(
        r#"<!doctype html><html lang="{language}"><head><meta charset="utf-8"><title>{title}</title>
<link rel="icon" href="data:,"><style>{STYLE}</style>
<script type="text/plain">/cdn-cgi/challenge-platform/scripts/main.js hcaptcha</script>
<script type="application/json">{config}</script>
<script type="module" src="/assets/{skin}/main.js"></script></head><body>{body}</body></html>"#
    );
    ([(header::CACHE_CONTROL, "no-store")], Html(html))
}
