//! Answers that are read from saved pages.

use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Expected {
    fails: bool,
    contains: Vec<String>,
    lacks: Vec<String>,
    /// Present if the warnings and the names of files count too.
    r#where: Option<String>,
}

#[test]
#[ignore = "needs the folder that GPT_TOOLS_MISREAD names"]
fn every_page_that_was_misread_gives_its_result() {
    let folder = PathBuf::from(std::env::var("GPT_TOOLS_MISREAD").expect("GPT_TOOLS_MISREAD"));
    let cases: BTreeMap<String, Expected> =
        serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let names = folder.read_dir().unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
    let pages: Vec<String> = names.filter(|name| name.ends_with(".html")).collect();
    assert!(!pages.is_empty());
    let home = tempfile::tempdir().unwrap();
    for name in pages {
        let expected = cases.get(&name).unwrap_or_else(|| panic!("{name} has no expected result"));
        let ran = Command::new(env!("CARGO_BIN_EXE_gpt-tools"))
            .envs(["GPT_TOOLS_CHATGPT_URL", "GPT_TOOLS_CLAUDE_URL"].map(|name| (name, "http://127.0.0.1:9")))
            .env("GPT_TOOLS_HOME", home.path())
            .args(["replay", "--site", name.split('-').next().unwrap()])
            .arg(folder.join(&name))
            .output()
            .unwrap();
        let [answer, remarks] = [ran.stdout, ran.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        let both = format!("{answer}{remarks}");
        assert_eq!(ran.status.success(), !expected.fails, "{name}: {both}");
        assert!(
            if answer.is_empty() { expected.fails || remarks.contains("image: ") } else { !expected.fails },
            "{name}"
        );
        let searched = if expected.r#where.is_some() { &both } else { &answer };
        expected.contains.iter().for_each(|text| assert!(searched.contains(text), "{name} lacks {text}: {both}"));
        expected.lacks.iter().for_each(|text| assert!(!both.contains(text), "{name} has {text}: {both}"));
    }
}
