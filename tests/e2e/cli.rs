//! The commands as a shell uses them: the answer alone on standard output, exit codes, and running again.

use crate::harness::*;
use rustix::process::{Pid, Signal, kill_process};
use std::fs::File;
use std::process::Stdio;

const MARKER: &str =
    "<!-- Generated below this line. To regenerate: UPDATE_DOCS=1 cargo test --test e2e tool_reference -->\n\n";

fn id(ran: &Ran) -> &str {
    ran.err.lines().find_map(|line| line.strip_prefix("continuation_id: ")).unwrap_or_else(|| panic!("{}", ran.err))
}

#[track_caller]
fn assert_ran(ran: &Ran, code: i32, out: &str) {
    assert_eq!((ran.code, ran.out.as_str()), (code, out), "{}", ran.err);
}

#[tokio::test]
async fn ask_prints_the_answer_alone_and_goes_on_in_its_chat() {
    let app = App::on(Front::Shell).await;
    app.site.script("capital", Reply::text("Paris."));
    app.write("input.txt", "\u{feff}of France\r\n");
    app.write("notes.txt", "a marked line");
    let input = File::open(app.path("input.txt")).unwrap();
    let first = finished(app.command().args(["ask", "capital", "--stdin", "--file", "notes.txt"]).stdin(input)).await;
    assert_ran(&first, 0, "Paris.\n");
    assert_has(&first.err, "\nmodel: ");
    assert_has(&app.prompts()[0], "capital\n\nof France");
    assert_has(format!("{:?}", app.site.received().sends[0]), "notes.txt");

    app.site.script("count", Reply::text("Here: {\"n\": 1,}"));
    app.write("prompt.txt", "count");
    let words = ["ask", "--prompt-file", "prompt.txt", "--json", "--continue", id(&first), "--output", "n.json"];
    assert_ran(&app.run(&words).await, 0, "");
    assert_eq!(serde_json::from_str::<Value>(&app.read("n.json")).unwrap(), json!({ "n": 1 }));
    let sends = app.site.received().sends;
    assert_eq!(sends[0].conversation_id, sends[1].conversation_id);

    assert_ran(&app.run(&["ask", "capital", "--json"]).await, 6, "Paris.\n");
    assert_ran(&app.run(&["jobs", id(&first)]).await, 0, "Paris.\n");
    let usage = app.run(&["usage", "--period", "week", "--csv"]).await.out;
    assert!(
        usage.starts_with("site,model,messages,images,failures\nchatgpt,") && usage.ends_with(",3,0,0\n"),
        "{usage}"
    );
}

/// `script` gives the command a pseudo-terminal. Its options are those of util-linux.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_terminal_shows_what_the_model_is_doing_and_standard_output_gets_only_the_answer() {
    let app = App::on(Front::Shell).await;
    let answer = "Tide\x1b]0;steered\x07 潮の満ち引き.{{cite:0}} ".repeat(12) + "Unfinished.";
    let cited = |text: &str| Reply::text(text).citing("Atlas", "https://example.com/tides");
    app.site.script("look", cited("Found.{{cite:0}}").gated("look", GatePoint::Tool));
    app.site.script("write", cited(&answer).gated("write", GatePoint::Halfway));
    for (prompt, sign) in [("look", "ChatGPT is searching"), ("write", "ChatGPT is writing: ...")] {
        let line = format!("stty cols 60 rows 20; '{}' ask {prompt} >answer", env!("CARGO_BIN_EXE_gpt-tools"));
        let mut terminal = app.command_of("script");
        terminal.args(["-qfec", &line, "screen"]).env("TERM", "xterm").stdin(Stdio::piped()).stdout(Stdio::null());
        let mut running = terminal.spawn().unwrap();
        let _keyboard = running.stdin.take();
        eventually(sign, async || holds(&app.work.join("screen"), sign)).await;
        assert_eq!(app.read("answer"), "");
        app.site.release(prompt);
        assert!(running.wait().await.unwrap().success());
    }
    let (screen, printed) = (app.read("screen"), app.read("answer"));
    assert!(printed.starts_with("Tide\x1b]0;") && printed.ends_with("Unfinished.\n"), "{printed:?}");
    assert!(screen.contains("␛]0;steered␇") && !screen.contains(['\x07', '\u{e200}', '\u{e202}']), "{screen:?}");
    for (at, _) in screen.match_indices("ChatGPT is writing") {
        // The line is filled to the edge, where it wraps into the spinner's.
        let line = screen[at..].split(|c| ('\u{2800}'..='\u{28ff}').contains(&c)).next().unwrap();
        assert!(console::measure_text_width(line) == 60 && !line.contains("turn0"), "{line:?}");
    }
}

#[tokio::test]
async fn an_answer_that_nobody_read_is_collected_by_the_same_command() {
    let app = App::on(Front::ClaudeMerged).await;
    let words = ["ask", "hello", "--model", "claude"];
    let mut unread = app.command().args(words).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    drop(unread.stdout.take());
    assert!(unread.wait().await.unwrap().success());
    assert_ran(&app.run(&words).await, 0, "Echo: hello\n");
    assert_eq!(app.prompts(), ["hello"]);
}

#[tokio::test]
async fn images_are_printed_as_paths() {
    let app = App::on(Front::Shell).await;
    app.site.script("draw", Reply::images(Images::default()));
    app.write("sketch.png", Images::default().png(0));
    let ran = app.run(&["image", "draw", "--name", "logo", "--dir", "art", "--reference", "sketch.png"]).await;
    assert_ran(&ran, 0, &format!("{}\n", app.path("art/logo.png")));
    assert_eq!(app.site.received().sends[0].attachments, ["sketch.png"]);

    app.site.script("forbidden", Reply::image_refusal("No."));
    app.write("images.jsonl", "{\"prompt\": \"draw\", \"filename_prefix\": \"b\"}\n{\"prompt\": \"forbidden\"}\n");
    let ran = app.run(&["batch", "images.jsonl"]).await;
    assert_ran(&ran, 6, &format!("{}\n", app.path("generated/b.png")));
    assert_has(&ran.err, "line 2: refused: ");
}

#[tokio::test]
async fn a_spreadsheet_run_again_does_only_what_is_missing() {
    let app = App::on(Front::Shell).await;
    app.site.script("one", Reply::text("Sure: {\"n\": 1}"));
    let sheet = "\u{feff}Label;Query;Prompt File;Output JSON\r\nA;one;;TRUE\r\n;;;\r\nB;;later.txt;FALSE\r\n";
    app.write("q.csv", sheet.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let [a, b] = ["a.json", "b.md"].map(|name| format!("{}\n", app.path(&format!("q.csv.answers/{name}"))));
    let partial = app.run(&["batch", "q.csv"]).await;
    assert_ran(&partial, 2, &a);
    assert_has(&partial.err, &format!("go to {}", app.path("q.csv.answers")));
    assert_has(&partial.err, "line 4: bad_input: Cannot read");
    assert_eq!(serde_json::from_str::<Value>(&app.read("q.csv.answers/a.json")).unwrap(), json!({ "n": 1 }));

    app.write("later.txt", "two");
    let mended = app.run(&["batch", "q.csv"]).await;
    assert_ran(&mended, 0, &format!("{a}{b}"));
    assert_has(&mended.err, "1 done, 1 already there, 0 failed.");
    assert_eq!(app.prompts().len(), 2);
    assert_ran(&app.run(&["batch", "q.csv", "--again"]).await, 0, &mended.out);
    assert_eq!(app.prompts().len(), 4);
}

#[tokio::test]
async fn an_interrupted_batch_holds_back_the_rest_until_it_is_run_again() {
    let app = App::on(Front::ClaudeMerged).await;
    app.site.script("slow", Reply::text("Worth the wait.").gated("slow", GatePoint::Halfway));
    app.write("q.csv", "query\nslow 1\nslow 2\nslow 3\n");
    let words = ["batch", "q.csv", "--provider", "claude"];
    let running = app.command().args(words).stderr(Stdio::piped()).spawn().unwrap();
    app.site.wait_for_sends(2).await;
    let id = app.run(&["jobs"]).await.out[..12].to_owned();
    let progress = app.run(&["jobs", &id]).await;
    assert_ran(&progress, 8, "");
    assert_has(&progress.err, "0 of 3 ended");

    kill_process(Pid::from_raw(running.id().unwrap() as i32).unwrap(), Signal::INT).unwrap();
    let interrupted = running.wait_with_output().await.unwrap();
    assert_eq!(interrupted.status.code(), Some(1));
    assert_has(String::from_utf8_lossy(&interrupted.stderr), "Run the same command again");
    eventually("one was held back", async || app.run(&["jobs", &id]).await.err.contains("1 held back")).await;
    app.site.release("slow");
    assert_has(app.run(&["jobs", &id, "--wait"]).await.err, "2 of 3 ended; 1 held back");

    let again = app.run(&words).await;
    assert_eq!((again.code, again.out.lines().count(), app.prompts().len()), (0, 3, 3), "{}", again.err);
    assert!(again.out.lines().all(|file| app.read(file) == "Worth the wait."));
    assert_has(finished(app.command().args(["jobs", "--all"]).current_dir(app.work.parent().unwrap())).await.out, &id);
    assert_has(app.run(&["jobs", &id, "--cancel"]).await.out, "has already ended");
}

#[tokio::test]
async fn bad_input_is_refused_before_any_browser_starts() {
    let app = App::on(Front::Shell).await;
    app.write("schema.json", "{\n,}");
    app.write("q.csv", "query,label\na,b,c\n");
    for (words, part) in [
        (&["ask"][..], "Standard input is empty"),
        (&["ask", "hi", "--schema", "schema.json"], "line 2"),
        (&["image", "hi", "--name", "a/b"], "must be a plain name"),
        (&["batch", "q.csv"], "q.csv: line 2"),
        (&["jobs", "nothing"], "No job has the id"),
    ] {
        let ran = app.run(words).await;
        assert_ran(&ran, 2, "");
        assert_has(&ran.err, part);
    }
    assert!(app.browser().is_none());
    assert_has(app.run(&["completions", "bash"]).await.out, "--prompt-file");
}

#[tokio::test]
async fn the_tool_reference_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/tools.md");
    let (page, generated) = (std::fs::read_to_string(path).unwrap(), App::on(Front::Shell).await.run(&["tools"]).await);
    assert_has(&generated.out, "| `requests[].query` | string |");
    let (prose, reference) = page.split_once(MARKER).unwrap_or_else(|| panic!("docs/tools.md lacks {MARKER}"));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(path, [prose, MARKER, &generated.out].concat()).unwrap();
    }
    assert!(reference == generated.out, "docs/tools.md is out of date. {MARKER}");
}
