//! A code change: proposed as a patch, or applied.

use crate::harness::*;
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use tokio::process::Command;

const CHANGE: &str = "--- a/src/a.rs\n+++ b/src/a.rs\n@@ -40,2 +40,9 @@\n fn a() {\n+    start();\n\
    --- src/win dows.txt\n+++ src/win dows.txt\n@@\n-één\n+one\n two\n\
    --- a/src/wide.txt\n+++ b/src/wide.txt\n@@\n-old\n+new\n\
    --- /dev/null\n+++ b/src/more/new.rs\n@@\n+```\n\
    --- a/src/gone.sh\n+++ /dev/null\n@@\n-exit";

fn diff(text: &str) -> Reply {
    Reply::text(format!("It needs a start.\n\n````diff\n{text}\n````"))
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

async fn workspace(front: Front) -> App {
    let app = App::on(front).await;
    app.write("src/a.rs", "fn a() {\n}\n");
    app.write("src/win dows.txt", "\u{feff}één\r\ntwo");
    app.write("src/wide.txt", utf16("\u{feff}old\r\n"));
    app.write("src/gone.sh", "exit\n");
    for name in ["src/a.rs", "src/gone.sh"] {
        fs::set_permissions(app.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    app
}

fn snapshot(app: &App) -> BTreeMap<PathBuf, (Vec<u8>, u32)> {
    let state =
        |file: PathBuf| (file.clone(), (fs::read(&file).unwrap(), file.metadata().unwrap().permissions().mode()));
    files_under(&app.work.join("src")).into_iter().map(state).collect()
}

async fn git(app: &App, words: &[&str]) {
    let ran =
        finished(Command::new("git").current_dir(&app.work).env("GIT_CONFIG_GLOBAL", "/dev/null").args(words)).await;
    assert_eq!(ran.code, 0, "{}", ran.err);
}

on!([shell Shell, claude_classic ClaudeClassic] async fn a_proposed_patch_does_what_applying_does_and_that_can_be_undone(front) {
    let app = workspace(front).await;
    let before = snapshot(&app);
    app.site.script("Mend", diff(CHANGE));
    let ask = async |more: &[&str]| app.run(&[&["ask", "Mend it.", "-f", "src", "-m", app.provider()], more].concat()).await;
    let dry = ask(&["--edit", "apply", "--dry-run"]).await;
    assert!(dry.err.starts_with("would send: 4 files: 4 inline (41 B)\n") && dry.out.contains("1 | exit"), "{}", dry.err);

    let proposed = ask(&["--edit", "propose"]).await;
    assert!(proposed.out.starts_with("diff --git a/src/a.rs") && proposed.err.starts_with("It needs a start.\n"), "{}", proposed.err);
    assert_has(&proposed.err, "sent: 4 files: 4 inline");
    assert_eq!(snapshot(&app), before);
    app.write("change.patch", proposed.out);
    git(&app, &["apply", "change.patch"]).await;
    let after = snapshot(&app);
    assert_eq!([app.read("src/a.rs"), app.read("src/win dows.txt"), app.read("src/more/new.rs")], ["fn a() {\n    start();\n}\n", "\u{feff}one\r\ntwo", "```\n"]);
    assert!(fs::read(app.path("src/wide.txt")).unwrap() == utf16("\u{feff}new\r\n") && after.len() == 4);
    git(&app, &["apply", "--reverse", "change.patch"]).await;
    // Git forgets a deleted file's mode when it reverses a patch.
    fs::set_permissions(app.path("src/gone.sh"), fs::Permissions::from_mode(0o755)).unwrap();

    let applied = ask(&["--edit", "apply"]).await;
    assert_has(&applied.out, &format!("Applied:\n- changed {}", app.path("src/a.rs")));
    assert_eq!(snapshot(&app), after);
    let undo = shlex::split(applied.out.split("To undo it: git").nth(1).unwrap()).unwrap();
    git(&app, &Vec::from_iter(undo.iter().map(String::as_str))).await;
    assert_eq!((snapshot(&app), app.prompts().len()), (before, 2));
});

#[tokio::test]
async fn a_change_is_made_once_and_never_to_a_file_that_has_changed_since() {
    let app = workspace(Front::Shell).await;
    let insertion =
        || diff("--- a/src/a.rs\n+++ b/src/a.rs\n@@\n fn a() {\n+    start();\n--- /dev/null\n+++ b/src/b.rs\n@@\n+b");
    let request = |prompt| json!({ "prompt": prompt, "files": ["src"], "edit": "apply" });
    app.site.script("Late", insertion().gated("late", GatePoint::Halfway));
    let client = app.client().await;
    let late = client.start_call("chat", request("Late"));
    app.mid_answer("late").await;
    app.write("src/a.rs", "// mine\nfn a() {\n}\n");
    let before = snapshot(&app);
    app.site.release("late");
    assert_has(assert_fails(late.answer().await.outcome(), "write_failed"), "no longer as they were sent");
    assert_eq!(snapshot(&app), before);

    app.site.script("Once", insertion().gated("once", GatePoint::Halfway));
    let left = client.start_call("chat", request("Once"));
    app.mid_answer("once").await;
    drop((left, client));
    kill_and_see(app.owner().unwrap()).await;
    app.site.release("once");
    app.run(&["jobs"]).await;
    eventually("the change was made", async || app.work.join("src/b.rs").exists()).await;
    let client = app.client().await;
    assert_has(client.call("chat", request("Once")).await.ok(), "Applied:");
    assert_eq!(app.prompts().len(), 2);

    app.site.script("Twice", diff("--- a/src/a.rs\n+++ b/src/a.rs\n@@\n fn a() {\n+    start();"));
    assert_has(client.call("chat", request("Twice")).await.ok(), "No file needs a change.");
    assert_eq!(app.read("src/a.rs"), "// mine\nfn a() {\n    start();\n}\n");
}

#[tokio::test]
async fn a_diff_gets_one_correction_and_touches_only_what_was_sent() {
    let app = workspace(Front::Shell).await;
    ["unsent.rs", "outside.rs", ".git/config"].iter().for_each(|name| app.write(name, "x\n"));
    symlink("../outside.rs", app.path("src/link.rs")).unwrap();
    symlink("..", app.path("up")).unwrap();
    let client = app.client().await;
    let edit = async |prompt: &str| {
        client
            .call(
                "chat",
                json!({ "prompt": prompt, "files": ["src/a.rs", "src/link.rs", ".git/config"], "edit": "apply" }),
            )
            .await
    };
    let good = "--- a/src/a.rs\n+++ b/src/a.rs\n@@\n-}\n+};";
    let before = snapshot(&app);
    let wrong = ["unsent.rs", "outside.rs", "src/link.rs", ".git/config"]
        .map(|name| format!("--- a/{name}\n+++ b/{name}\n@@\n-x\n+y"));
    let new = ["../new.rs", "src/../../new.rs", "up/new.rs", ".git/hooks/x", "src/.envrc", "src/gone.sh", "new.rs"];
    for (number, wrong) in
        wrong.into_iter().chain(new.map(|name| format!("--- /dev/null\n+++ b/{name}\n@@\n+y"))).enumerate()
    {
        let prompt = format!("Stray {number}.");
        app.site.script(&prompt, diff(&format!("{good}\n{wrong}")));
        assert_has(assert_fails(edit(&prompt).await.outcome(), "invalid_patch"), "One correction was asked for");
        assert_has(app.prompts().pop().unwrap(), "of which nothing was applied. `");
    }
    assert_eq!((snapshot(&app), app.read("outside.rs")), (before, "x\n".into()));

    app.site.script("Misquoted", diff("--- a/src/a.rs\n+++ b/src/a.rs\n@@\n-fn b() {\n+fn c() {"));
    app.site.script("a line that the file lacks: \"fn b() {\"", diff(good));
    assert_has(edit("Misquoted").await.note(), "did not fit the files. This is its correction.");
    assert_eq!(app.read("src/a.rs"), "fn a() {\n};\n");
    assert_has(client.call("chat", json!({ "prompt": "x", "edit": "propose" })).await.text(), "Name them with `files`");
}
