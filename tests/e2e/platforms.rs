//! The browsers, keyrings and desktops that people have. Most need only a script in the browser's place.

use crate::harness::*;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

fn script(app: &App, name: &str, body: &str) -> String {
    app.write(name, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(app.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    app.path(name)
}

/// A browser that notes how it was started, and quits.
fn fake_browser(app: &App, name: &str) -> String {
    script(app, name, &format!("echo \"$0 $* desktop=$DESKTOP_SESSION\" > {}", app.path("started")))
}

/// What the command says, and how it started a fake browser, if it did.
async fn attempt(app: &App, command: &[&str], variables: &[(&str, &str)]) -> (String, Option<String>) {
    let _ = fs::remove_file(app.path("started"));
    let ran =
        finished(app.command().env_remove("GPT_TOOLS_BROWSER").envs(variables.iter().copied()).args(command)).await;
    (ran.out + &ran.err, fs::read_to_string(app.path("started")).ok())
}

const DOCTOR: &[&str] = &["doctor", "chatgpt"];

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_profile_is_bound_to_the_browser_and_keyring_of_its_sign_in() {
    let app = App::on(Front::Shell).await.set("DISPLAY", ":4321");
    let [first, other] = ["first", "other"].map(|name| fake_browser(&app, name));
    let record = app.home.join("profile/browser.json");
    attempt(&app, DOCTOR, &[("GPT_TOOLS_BROWSER", &other)]).await.1.expect("a start");
    assert!(!record.exists(), "a start that failed was recorded");
    attempt(&app, &["login"], &[("GPT_TOOLS_BROWSER", &first), ("DESKTOP_SESSION", "mate")]).await;

    let elsewhere =
        [("CHROME", &*other), ("DESKTOP_SESSION", "i3"), ("GPT_TOOLS_BROWSER_ARGS", "--disable-features=Mine")];
    let started = attempt(&app, DOCTOR, &elsewhere).await.1.unwrap();
    assert!(started.starts_with(&first) && started.ends_with("desktop=mate\n"), "{started}");
    assert_has(started, "--password-store=basic --disable-features=Mine,OptimizationGuideOnDeviceModel");

    for differing in [("GPT_TOOLS_BROWSER", &*other), ("GPT_TOOLS_BROWSER_ARGS", "--password-store=kwallet6")] {
        for command in [&["ask", "hello"][..], &["login"]] {
            let (said, started) = attempt(&app, command, &[differing]).await;
            assert_has(said, &format!("delete {} and run `gpt-tools login`", record.display()));
            assert_eq!(started, None);
        }
    }
    fs::remove_file(first).unwrap();
    assert_has(attempt(&app, DOCTOR, &[]).await.0, "which is gone");
    fs::remove_file(record).unwrap();
    assert!(attempt(&app, &["login"], &[("GPT_TOOLS_BROWSER", &other)]).await.1.is_some());
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn cookies_that_need_the_keyring_are_not_opened_without_it() {
    let app = App::on(Front::Shell).await;
    let (browser, folder) = (fake_browser(&app, "browser"), app.path(""));
    let app = app.set("GPT_TOOLS_BROWSER_ARGS", "").set("PATH", folder).set("DISPLAY", ":4321");
    fs::create_dir_all(app.home.join("profile/Default")).unwrap();
    let cookies = rusqlite::Connection::open(app.home.join("profile/Default/Cookies")).unwrap();
    cookies
        .execute_batch("CREATE TABLE cookies (encrypted_value); INSERT INTO cookies VALUES (x'763131ff00')")
        .unwrap();
    let _bus = std::os::unix::net::UnixListener::bind(app.path("bus")).unwrap();
    for (bus, reply, refusal) in [
        ("gone", "boolean false", Some("cannot be reached")),
        ("bus", "org.freedesktop.DBus.Error.ServiceUnknown >&2", Some("cannot be reached")),
        ("bus", "boolean true", Some("is locked")),
        ("bus", "boolean false", None),
    ] {
        script(&app, "dbus-send", &format!("echo {reply}"));
        let address = format!("unix:path={}", app.path(bus));
        let (said, started) =
            attempt(&app, DOCTOR, &[("GPT_TOOLS_BROWSER", &browser), ("DBUS_SESSION_BUS_ADDRESS", &address)]).await;
        assert!(started.is_none() == refusal.is_some() && said.contains(refusal.unwrap_or("")), "{said}");
    }
}

#[tokio::test]
async fn a_snap_is_passed_over_or_explained_and_is_run_by_its_link() {
    let app = App::on(Front::Shell).await;
    let (bin, link, user) = (app.path("bin"), app.path("bin/chromium"), app.home.parent().unwrap().to_owned());
    let app = app.set("PATH", bin).set("CHROME", "");
    symlink(fake_browser(&app, "bin/snap"), &link).unwrap();
    let wrapper = script(&app, "chromium-browser", "exit # exec /snap/bin/chromium");
    for snap in [&link, &wrapper] {
        let (said, started) = attempt(&app, DOCTOR, &[("GPT_TOOLS_BROWSER", snap), ("HOME", &app.path(""))]).await;
        assert!(started.is_none() && said.contains("is a snap") && said.contains("Install Google Chrome"), "{said}");
    }
    let started = attempt(&app, DOCTOR, &[("GPT_TOOLS_BROWSER", &link), ("HOME", user.to_str().unwrap())]).await.1;
    assert!(started.unwrap().starts_with(&link));
    app.run(&["stop"]).await;
    let chrome = fake_browser(&app, "bin/google-chrome");
    assert!(attempt(&app, DOCTOR, &[("HOME", &app.path(""))]).await.1.unwrap().starts_with(&chrome));
}

#[tokio::test]
async fn each_failure_to_attach_names_its_own_cause() {
    let app = App::on(Front::Shell).await;
    let answering = async |status: u16| {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        tokio::spawn(async move {
            while let Ok((mut stream, _)) = listener.accept().await {
                let _ = stream.read(&mut [0; 4096]).await;
                let _ = stream.write_all(format!("HTTP/1.1 {status} No\r\ncontent-length: 0\r\n\r\n").as_bytes()).await;
            }
        });
        address
    };
    // Bound and not listening: the port is ours, and refuses connections.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let closed = closed.local_addr().unwrap();
    app.write("fixed/Local State", "{}");
    app.write("stale/DevToolsActivePort", format!("{}\n/devtools/browser/a", closed.port()));
    app.write("two/Local State", r#"{"profile": {"info_cache": {"Default": {}, "Profile 1": {}}}}"#);
    for (target, cause) in [
        ("9222".to_owned(), "neither a folder nor an address"),
        (app.path("fixed"), "With a fixed port, name its http:// address"),
        (app.path("stale"), "is not running with debugging on"),
        (app.path("two"), "holds 2 profiles"),
        (format!("http://{closed}"), "Chrome 136 and later ignore the port"),
        (format!("http://{}", answering(404).await), "chrome://inspect"),
        (format!("http://{}", answering(200).await), "some other program"),
        (format!("ws://{}/a", answering(404).await), "changes at each start"),
        (format!("ws://{}/a", answering(403).await), "Choose Allow"),
    ] {
        assert_has(attempt(&app, DOCTOR, &[("GPT_TOOLS_ATTACH", &target)]).await.0, cause);
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn another_display_does_not_replace_a_desktop_that_is_still_there() {
    let app = App::on(Front::Shell).await;
    let folder = app.path("");
    let app = app.set("XDG_RUNTIME_DIR", folder).set("DISPLAY", "").set("GPT_TOOLS_HEADLESS", false);
    let desktop = std::os::unix::net::UnixListener::bind(app.path("desktop")).unwrap();
    let kept_after = async |display| {
        attempt(&app, DOCTOR, &[("WAYLAND_DISPLAY", display), ("GPT_TOOLS_BROWSER", "/none")]).await;
        serde_json::from_slice::<Value>(&fs::read(app.home.join("display.json")).unwrap()).unwrap()["WAYLAND_DISPLAY"]
            .clone()
    };
    assert_eq!([kept_after("desktop").await, kept_after("visitor").await], ["desktop", "desktop"]);
    drop(desktop);
    fs::remove_file(app.path("desktop")).unwrap();
    assert_eq!(kept_after("next").await, "next");
}
