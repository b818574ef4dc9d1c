//! Starting, losing and lending the browser.

use crate::harness::*;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use tokio::io::AsyncWriteExt;

#[cfg(target_os = "linux")]
#[tokio::test]
async fn no_display_is_a_named_error() {
    for display in ["", ":4321"] {
        let app = App::on(Front::Shell)
            .await
            .set("DISPLAY", display)
            .set("WAYLAND_DISPLAY", "")
            .set("GPT_TOOLS_HEADLESS", false);
        assert_has(assert_fails(app.client().await.search("a").await.outcome(), "no_display"), "--headless");
    }
}

#[tokio::test]
async fn no_network_is_a_named_error() {
    // Bound and not listening: the port is ours, and refuses connections.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let app =
        App::on(Front::Shell).await.set("GPT_TOOLS_CHATGPT_URL", format!("http://{}", closed.local_addr().unwrap()));
    let mut command = app.command();
    command.arg("--headless");
    assert_has(
        assert_fails(Client::start(command, "test").await.search("a").await.outcome(), "no_network"),
        "could not be reached",
    );
}

#[tokio::test]
#[cfg_attr(not(target_os = "linux"), ignore = "only X can be asked about the window")]
async fn the_window_stays_out_of_sight() {
    assert!(has_window_manager(), "minimising needs a window manager; scripts/test starts one");
    let app = App::on(Front::Shell).await;
    app.client().await.search("one").await.ok();
    assert!(!app.has_window_shown().await);
}

#[tokio::test]
async fn the_browser_opens_no_port_and_starts_again_when_closed() {
    let app = App::on(Front::Shell).await;
    let client = app.client().await;
    client.search("one").await.ok();
    assert_eq!(app.home.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    assert!(!app.home.join("profile/DevToolsActivePort").exists());
    assert!(holds(&app.home.join("profile/browser.json"), "keyring_flag"));
    // A tab that opens while the browser quits would keep it open.
    app.site.wait_until(|received| received.page_loads == 2).await;
    let first = app.browser().unwrap();
    rustix::process::kill_process(first, rustix::process::Signal::INT).unwrap();
    eventually("the browser quit", async || !is_alive(first)).await;
    assert_eq!(client.search("two").await.ok(), "Echo: two");
    assert_ne!(app.browser(), Some(first));
}

#[tokio::test]
async fn login_borrows_the_profile_from_a_running_owner() {
    assert!(has_display(), "signing in needs a display; scripts/test starts one");
    let app = App::on(Front::ClaudeMerged).await;
    app.site.script("slow", Reply::text("Kept.").gated("slow", GatePoint::Halfway));
    let client = app.client().await;
    let logging_in = async {
        app.site.wait_for_gate("slow").await;
        let driven = app.browser().unwrap();
        let mut command = app.command_of(env!("CARGO_BIN_EXE_gpt-tools-login"));
        let mut login = command.arg("claude").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        eventually("the driven browser closed", async || !is_alive(driven)).await;
        let loads = app.site.received().page_loads;
        app.site.wait_until(|received| received.page_loads > loads).await;
        app.site.release("slow");
        login.stdin.as_mut().unwrap().write_all(b"\n").await.unwrap();
        login.wait_with_output().await.unwrap()
    };
    let (answer, login) = tokio::join!(app.ask(&client, "slow"), logging_in);
    assert_has(String::from_utf8(login.stdout).unwrap(), "Signed in to Claude.");
    assert_eq!((answer.unwrap().as_str(), app.count("slow")), ("Kept.", 1));
}

#[tokio::test]
async fn an_attached_chrome_keeps_running_with_its_own_tabs() {
    let app = App::on(Front::Shell).await;
    let folder = app.work.join("chrome");
    let program = installed_browser();
    let mut command = tokio::process::Command::new(program);
    command.args(shlex::split(BROWSER_ARGS).unwrap()).args([
        "--headless",
        "--remote-debugging-port=0",
        "--no-first-run",
    ]);
    command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    command.arg(format!("--user-data-dir={}", folder.display())).arg(format!("{}/new", app.other.url()));
    let mut chrome = command.stderr(Stdio::null()).kill_on_drop(true).spawn().unwrap();
    app.other.wait_until(|received| received.open_pages == 1).await;
    let port = std::fs::read_to_string(folder.join("DevToolsActivePort")).unwrap().lines().next().unwrap().to_owned();
    for target in [folder.display().to_string(), format!("http://127.0.0.1:{port}")] {
        app.configure(&json!({ "attach": target }).to_string());
        assert_eq!(app.client().await.search("hello").await.ok(), "Echo: hello");
        app.run(&["stop"]).await;
        app.site.wait_until(|received| received.open_pages == 0).await;
    }
    assert!(chrome.try_wait().unwrap().is_none() && app.browser().is_none());
    assert_eq!((app.other.received().open_pages, app.other.received().page_loads), (1, 1));

    app.write("chrome/Local State", r#"{"profile": {"info_cache": {"Default": {}, "Profile 1": {}}}}"#);
    app.configure(&json!({ "attach": format!("http://127.0.0.1:{port}") }).to_string());
    assert_has(assert_fails(app.client().await.search("whose").await.outcome(), "no_browser"), "holds 2 profiles");
    app.run(&["stop"]).await;
    app.write("chrome/Local State", "{}");

    // To the protocol, a context of its own is what another profile's window is.
    let address = std::fs::read_to_string(folder.join("DevToolsActivePort")).unwrap().replace('\n', "");
    let (mut socket, _) = async_tungstenite::tokio::connect_async(format!("ws://127.0.0.1:{address}")).await.unwrap();
    let mut run = async |method: &str, params: Value| {
        socket.send(json!({ "id": 1, "method": method, "params": params }).to_string().into()).await.unwrap();
        let reply = futures::StreamExt::next(&mut socket).await.unwrap().unwrap();
        serde_json::from_str::<Value>(reply.to_text().unwrap()).unwrap()["result"].take()
    };
    let mut target = run("Target.createBrowserContext", json!({})).await;
    target["url"] = "about:blank".into();
    run("Target.createTarget", target).await;
    assert_has(assert_fails(app.client().await.search("whose").await.outcome(), "no_browser"), "more than one profile");
    assert_eq!(app.count("whose"), 0);
}
