//! A sheet in, a sheet out.

use crate::harness::*;

const SCHEMA: &str = r#"{
  // Written by hand.
  "properties": { "chief": { "type": "string" }, "Company": { "type": "number" }, "tags": { "type": "array" }, },
  "required": ["chief"],
}"#;
const ASK: [&str; 4] = ["batch", "firms.csv", "--template", "Who runs {company}?"];

async fn batch(app: &App, more: &[&str]) -> Ran {
    app.run(&[&ASK[..], more].concat()).await
}

fn asked(app: &App) -> Vec<String> {
    let mut names = Vec::from_iter(app.prompts().iter().map(|prompt| prompt[9..prompt.find('?').unwrap()].to_owned()));
    names.sort();
    names
}

#[tokio::test]
async fn the_persons_sheet_gets_its_answers_and_a_rerun_asks_only_what_is_missing() {
    let app = App::on(Front::Shell).await;
    app.write("schema.json", SCHEMA);
    app.write(
        "firms.csv",
        "My list\nZip;Company;Phone\n02900; Acme ;+49 30\n1;;\n2;\"Bölk; Co\";\n\n3;Cog;\n4;Acme;\n",
    );
    let json = |text: &str| {
        Reply::text(format!("```json\n{text}\n```\nSo it says.{{{{cite:0}}}}")).citing("A", "https://example.com/a")
    };
    app.site.script("Acme", json(r#"{"chief": "=cmd()", "Company": -1.10, "tags": ["a", "b"]}"#));
    app.site.script("Bölk", json(r#"{"chief": "Two\nlines"}"#));
    app.site.script("Cog", Reply::text("No.").ending(Ending::Refused));
    let options = ["--schema", "schema.json", "--out", "answers.csv"];
    let run = async |more: &[&str]| batch(&app, &[&options[..], more].concat()).await;

    let dry = run(&["--dry-run"]).await;
    assert!(dry.out.starts_with("line 3: Who runs Acme?\nline 5: Who runs Bölk; Co?\n"), "{}{}", dry.out, dry.err);
    assert!(dry.out.contains("take 3 messages") && app.owner().is_none() && !app.work.join("answers.csv").exists());
    assert_has(
        run(&["--limit", "1"]).await.err,
        "2 done, 0 already there, 0 failed, 1 not asked for an empty value, 2 left",
    );
    let ran = run(&[]).await;
    assert_eq!((ran.code, ran.out.trim()), (6, app.path("answers.csv").as_str()), "{}", ran.err);
    assert!(ran.err.contains("1 of 4 items failed: 1 refused.") && !ran.err.contains("Zip"), "{}", ran.err);
    let sheet = app.read("answers.csv");
    let expected = "\u{feff}My list\nZip;Company;Phone;chief;Company_2;tags;sources;model;error\n\
        02900; Acme ;+49 30;'=cmd();-1.10;\"a; b\";https://example.com/a;gpt-6;\n1;;;;;;;;Not asked: {company} is empty.\n\
        2;\"Bölk; Co\";;\"Two\nlines\";;;https://example.com/a;gpt-6;\n;;;;;;;;\n3;Cog;;;;;;;";
    assert!(sheet.starts_with(expected) && sheet.contains("refused: "), "{sheet}");

    // The sheet is sorted and gains a row, the output is edited, and the rest goes to the other site.
    app.write("firms.csv", "Company,Zip\nDyn,5\nCog,3\n\"Bölk; Co\",2\nAcme,02900\n");
    app.write("answers.csv", "my edits");
    app.other.script("Who runs", Reply::text(r#"{"chief": "C"}"#));
    let ran = run(&["--model", "claude"]).await;
    assert_has(&ran.err, "2 done, 2 already there, 0 failed");
    assert_eq!((ran.code, app.read("answers-v2.csv").as_str()), (0, "my edits"));
    assert_eq!(
        (asked(&app), app.other.received().sends.len()),
        (["Acme", "Bölk; Co", "Cog"].map(String::from).into(), 2)
    );
    assert_has(app.read("answers.csv"), "\nAcme,02900,'=cmd(),-1.10,a; b,");

    assert_has(
        app.run(&["batch", "firms.csv", "--template", "{Company} in {City}"]).await.err,
        "no column is named {City}",
    );
    assert_has(batch(&app, &["--out", "./firms.csv"]).await.err, "would replace an input");
    assert_eq!(app.prompts().len(), 3);
}

#[tokio::test]
async fn the_output_fills_as_rows_end_and_an_interrupted_row_is_not_sent_again() {
    let app = App::on(Front::ClaudeMerged).await.set("GPT_TOOLS_MODEL", "claude");
    app.write("firms.csv", "Company\nAcme\nSlow, Inc.\n");
    app.site.script("Slow", Reply::text("At last.").gated("slow", GatePoint::Halfway));
    let mut first = app.command().args(ASK).spawn().unwrap();
    app.site.wait_for_gate("slow").await;
    eventually("the first row was there", async || {
        holds(&app.work.join("firms.answers.csv"), "Acme,Echo: Who runs Acme?")
    })
    .await;
    assert_has(batch(&app, &[]).await.err, "Another run is filling");
    first.kill().await.unwrap();

    app.write("firms.csv", "Company\nNew\nSlow, Inc.\nAcme\n");
    let (ran, ()) = tokio::join!(batch(&app, &[]), async { app.site.release("slow") });
    assert_has(ran.err, "2 done, 1 already there");
    assert_has(app.read("firms.answers.csv"), "\"Slow, Inc.\",At last.,");
    assert_eq!(asked(&app), ["Acme", "New", "Slow, Inc."]);
    assert_has(batch(&app, &["--again", "--limit", "1"]).await.err, "1 done, 2 already there");
}

#[tokio::test]
async fn every_format_goes_in_and_out() {
    let app = App::on(Front::Shell).await;
    app.write("in.jsonl", "// firms\n{\"Company\": \"Acme\", \"zip\": \"02900\", \"n\": 1.50, \"x\": {\"a\": [1]},}\n{\"Company\": \"=B\"}\n");
    app.write("notes.txt", "house style");
    app.site.script("Who runs", Reply::text("+ Someone"));
    let convert = async |from, to, template| {
        let ran =
            app.run(&["batch", from, "--template", template, "-o", to, "-f", "notes.txt", "--effort", "high"]).await;
        assert_eq!(ran.code, 0, "{}", ran.err);
    };
    convert("in.jsonl", "a.jsonl", ASK[3]).await;
    let answer = r#""answer":"+ Someone","sources":[],"model":"gpt-6-thinking","error":null}"#;
    let expected = format!(
        "{{\"Company\":\"Acme\",\"zip\":\"02900\",\"n\":1.50,\"x\":{{\"a\": [1]}},{answer}\n{{\"Company\":\"=B\",{answer}\n"
    );
    assert_eq!(app.read("a.jsonl"), expected);
    convert("in.jsonl", "b.xlsx", ASK[3]).await;
    convert("b.xlsx", "c.tsv", "Zip {ZIP}").await;
    let tsv = app.read("c.tsv");
    assert!(tsv.starts_with("Company\tzip\tn\tx\tanswer\tsources\tmodel\terror\tanswer_2\t"), "{tsv}");
    ["\nAcme\t02900\t1.5\t", "\t'+ Someone\t", "\n'=B\t", "Echo: Zip 02900"]
        .iter()
        .for_each(|part| assert_has(&tsv, part));
    assert!(
        app.site.received().sends.iter().all(|send| send.effort == "extended" && send.prompt.contains("house style"))
    );
}

#[tokio::test]
async fn failures_are_counted_by_cause_and_a_fallback_takes_the_capped_rows() {
    let app = App::on(Front::Shell).await;
    app.site.script("bad", Reply::text("No.").ending(Ending::Refused));
    app.site.script("capped", Reply::rejected(Rejection::UsageCap { resets_in_s: 7_200 }));
    app.write(
        "q.csv",
        format!("query\nbad\n{}", String::from_iter((0..12).map(|number| format!("capped {number}\n")))),
    );
    assert_eq!(app.run(&["batch", "q.csv", "--limit", "1"]).await.code, 6);
    app.write(
        "q.csv",
        app.read("q.csv").replace("bad", ",\n").replace("query", "query,output_file").replacen(",\n", "x,/\n", 1),
    );
    let ran = app.run(&["batch", "q.csv"]).await;
    assert!(ran.code == 4 && ran.err.contains("13 of 13 items failed: 12 rate_limited until 20"), "{}", ran.err);
    assert!(ran.err.contains(", 1 bad_input.") && ran.err.contains("\nretry_at: "), "{}", ran.err);
    let usage = app.client().await.call("get_usage_report", json!({})).await.meta("usage")["rows"].clone();
    let failures: u64 = usage.as_array().unwrap().iter().map(|row| row["failures"].as_u64().unwrap()).sum();
    assert!(failures <= app.prompts().len() as u64 && app.prompts().len() <= 4, "{usage}");
    assert_has(app.run(&["batch", "q.csv", "--fallback", "claude"]).await.err, "12 done, 0 already there, 1 failed");
    assert_eq!(app.other.received().sends.len(), 12);
}
