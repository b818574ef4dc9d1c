//! What a caller is told to do next is in the words of its own door.

use crate::harness::*;
use gpt_tools::door::{Door, FLAGS};
use gpt_tools::failure::{Code, Failure};
use gpt_tools::next_step::NextStep;
use regex::regex;
use serde::de::DeserializeOwned;
use std::collections::{BTreeMap, BTreeSet};

/// Every variant, from the list that serde gives for an unknown one. One that has a value gets `ID`.
fn variants<T: DeserializeOwned>() -> Vec<T> {
    let listed = serde_json::from_value::<T>(json!("?")).err().unwrap().to_string();
    let made =
        |name: &str| serde_json::from_value(json!(name)).or_else(|_| serde_json::from_value(json!({ name: "ID" })));
    Vec::from_iter(listed.split('`').skip(3).step_by(2).map(|name| made(name).unwrap()))
}

/// The names of the tools and of their arguments.
async fn all_names(app: &App) -> BTreeSet<String> {
    let tools = app.client().await.tools().await;
    let arguments =
        tools.iter().flat_map(|tool| tool["inputSchema"]["properties"].as_object().unwrap().keys().cloned());
    tools.iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).chain(arguments).collect()
}

/// Those that could be no plain word.
async fn names_of_mcp(app: &App) -> BTreeSet<String> {
    all_names(app).await.into_iter().filter(|name| name.contains('_')).collect()
}

#[tokio::test]
async fn every_code_and_step_names_only_what_its_door_has() {
    let app = App::on(Front::Shell).await;
    let mut helps = BTreeMap::new();
    for command in ["ask", "batch", "consensus", "image", "jobs", "research"] {
        helps.insert(command, app.run(&[command, "--help"]).await.out);
    }
    let has_flag = |help: &String, flag: &str| help.split([' ', ',', '\n']).any(|word| word == flag);
    let routes = Server::start(&app).await.send("GET /v1/openapi.json", &[], "").await.body;
    let routes = serde_json::from_str::<Value>(&routes).unwrap()["paths"].take();
    let (codes, steps, names) = (variants::<Code>(), variants::<NextStep>(), names_of_mcp(&app).await);
    let all_names = all_names(&app).await;
    assert!(codes.contains(&Code::Internal) && steps.contains(&NextStep::Repeat));
    for (key, flag) in FLAGS {
        assert!(all_names.contains(key), "{key}");
        assert!(helps.values().any(|help| has_flag(help, flag)), "{flag}");
    }
    for (code, step) in codes.iter().flat_map(|code| steps.iter().map(move |step| (code, step))) {
        let stored = serde_json::to_string(&code.because("It failed.").then(step.clone())).unwrap();
        let failure: Failure = serde_json::from_str(&stored).unwrap();
        let [mcp, http, typed] = [Door::Mcp, Door::Http, Door::CommandLine].map(|door| failure.worded(door).message);
        assert_eq!(failure.to_string(), format!("{code}: {typed}"));
        for said in [&mcp, &http, &typed] {
            assert!(said.len() > "It failed.".len() && said.contains("ID") == stored.contains("ID"), "{said}");
        }
        for said in [&mcp, &http] {
            assert!(!said.contains("gpt-tools ") && !said.contains("--"), "{said}");
            let mut named = regex!(r"\w+_\w+").find_iter(said).map(|name| name.as_str());
            assert!(named.all(|name| names.contains(name) || name == "retry_at"), "{said}");
        }
        assert!(!mcp.contains("/v1/") && !typed.contains("/v1/"), "{mcp} {typed}");
        assert!(!http.contains("check_status") && !http.contains("call ") && !http.contains("user"), "{http}");
        assert!(names.iter().all(|name| !typed.contains(name)) && !typed.contains("user"), "{typed}");
        for found in regex!(r"(GET|POST) (/[\w/]+)").captures_iter(&http) {
            assert!(routes[found[2].replace("ID", "{id}")][found[1].to_lowercase()].is_object(), "{http}");
        }
        let command = regex!(r"gpt-tools (\w+)").captures(&typed).map(|found| &helps[&found[1]]);
        for flag in regex!(r"--[a-z-]+").find_iter(&typed) {
            assert!(has_flag(command.unwrap_or(&helps["ask"]), flag.as_str()), "{typed}");
        }
        let takes_person = matches!(step, NextStep::ByPerson(_)) || matches!(code, Code::SignedOut | Code::NoDisplay);
        assert!(!takes_person || mcp.contains("the user"), "{mcp}");
    }
}

#[tokio::test]
async fn no_sentence_below_the_tools_names_a_tool_or_an_argument() {
    let source = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let names = names_of_mcp(&App::on(Front::Shell).await).await;
    // The front alone reads `json_schema`, and names it through `bad_argument`.
    let is_checked = |file: &std::path::PathBuf| {
        file.extension().is_some_and(|end| end == "rs") && !file.ends_with("jobs/schema.rs")
    };
    for file in ["jobs", "turn", "sites", "browser"].iter().flat_map(|layer| files_under(&source.join(layer))) {
        let text = if is_checked(&file) { std::fs::read_to_string(&file).unwrap() } else { continue };
        for sentence in regex!(r#""[A-Z{`](?:[^"\\\n]|\\.)* (?:[^"\\\n]|\\.)*\.""#).find_iter(&text) {
            let words = regex!(r"\{[^}]*\}").replace_all(sentence.as_str(), "");
            assert!(names.iter().all(|name| !words.contains(name)), "{}: {words}", file.display());
        }
    }
}

#[tokio::test]
async fn the_command_line_names_its_flags_and_leaves_the_callers_words_alone() {
    let app = App::on(Front::Shell).await;
    let names = names_of_mcp(&app).await;
    app.write("schema.json", r#"{"type": "thing"}"#);
    app.write("images.csv", "prompt,filename_prefix\na,b\n");
    for (words, part) in [
        (&["ask", "hi", "--timeout-ms", "0"][..], "`--timeout-ms` must be between"),
        (&["ask", "hi", "--schema", "schema.json"], "`--schema` is not a valid JSON Schema"),
        (
            &["ask", "hi", "--edit", "apply"],
            "`--edit` changes only text files that this call sends. Name them with `--file`.",
        ),
        (&["ask", "hi", "--temporary", "--project", "a"], "Leave out `--project`, or turn off `--temporary`."),
        (&["ask", ""], "bad_input: The prompt is required"),
        (&["image", "hi", "--name", "`files`/b"], "a folder goes in `--dir`. It is \"`files`/b\"."),
        (&["image", "hi", "--aspect-ratio", "wide"], "`--aspect-ratio` must be"),
        (&["batch", "images.csv", "--search"], "`--search` does not go with"),
        (&["jobs", "--page", "0"], "`--page` counts from 1"),
        (&["jobs", "nothing"], "To list recent jobs, run `gpt-tools jobs`."),
    ] {
        let said = app.run(words).await.err;
        assert_has(&said, part);
        assert!(names.iter().all(|name| !said.contains(name)), "{said}");
    }
    assert!(app.browser().is_none());
}

#[tokio::test]
async fn one_cut_answer_tells_each_door_where_its_part_is_and_how_to_go_on() {
    let app = App::on(Front::Shell).await;
    app.site.script("essay", Reply::text("The first half, and the second.").ending(Ending::LengthLimited));
    let client = app.client_named("claude-code").await;
    let cut = client.call("chat", json!({ "prompt": "essay" })).await;
    let (id, said) = (cut.id(), assert_fails(cut.outcome(), "incomplete"));
    let fragment = &regex!(r"The part that came is in (\S+)\. ").captures(&said).expect(&said)[1];
    assert!(holds(fragment.as_ref(), "The first"));
    assert_has(&said, &format!("call chat with continuation_id {id}"));

    let typed = app.run(&["jobs", &id]).await.err;
    assert_has(&typed, &format!("run `gpt-tools ask` with `--continue {id}`"));
    assert_has(app.run(&["read", &id]).await.out, &format!("`--continue {id}`"));
    let body = Server::start(&app).await.send(&format!("GET /v1/jobs/{id}"), &[], "").await.body;
    assert_has(&body, "request `POST /v1/tools/chat`");
    assert!(typed.contains(fragment) && body.contains(fragment) && !body.contains("next_steps"), "{typed} {body}");

    assert_eq!(app.run(&["ask", "Go on.", "--continue", &id]).await.out, "Echo: Go on.\n");
    let sends = app.site.received().sends;
    assert_eq!((sends.len(), &sends[0].conversation_id), (2, &sends[1].conversation_id));
}
