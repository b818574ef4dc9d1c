use super::*;
use std::path::Path;

fn rows(name: &str, text: &str) -> Vec<LineItem> {
    read::parse(Path::new(name), text).unwrap().rows
}

fn items(name: &str, text: &str) -> Value {
    rows(name, text).into_iter().map(|row| Value::Object(row.item)).collect()
}

#[test]
fn every_way_to_save_a_batch_gives_the_same_items() {
    let meant = json!([{ "query": "a, \"b\";\nc", "output_file": "1.md" }, { "query": "d" }]);
    let cell = "\"a, \"\"b\"\";\nc\"";
    for (name, text) in [
        ("a.csv", format!("query,output_file\n{cell},1.md\nd")),
        ("a.csv", format!(" Query ;OUTPUT File;\n;;\n{cell}; 1.md ;\n\nd;;\n;;\n")),
        ("a.txt", format!("Output-File\tquery\n1.md\t{cell}\n\td\n")),
        ("a.CSV", format!("sep=:\nquery:output_file\n{cell}:1.md\nd:\n")),
        ("a.csv", format!("[Draft] questions,\n\nquery,output_file\n{cell},1.md\nquery,output_file\nd,\n")),
        ("a.csv", format!(",query,output_file\n0,{cell},1.md\n1,d,\n")),
        ("a.csv", format!("```csv\nquery,output_file\n{cell},1.md\nd\n```\n")),
        ("a.json", format!("{meant:#}")),
        ("a", json!({ "requests": meant }).to_string()),
        ("a.jsonl", format!("{}\n\n{}\n", meant[0], meant[1])),
    ] {
        assert_eq!(items(name, &text), meant, "{text}");
    }
}

#[test]
fn a_single_column_is_never_split() {
    assert_eq!(items("a.csv", "query\na, b; c\n\"d, e\"\n"), json!([{ "query": "a, b; c" }, { "query": "d, e" }]));
}

#[test]
fn quotes_are_read_as_people_type_them() {
    let phrases = json!([{ "query": "\"Moby Dick\" in one line" }, { "query": "\"a, b\" AND \"c\"" }]);
    assert_eq!(items("a.csv", "query\n\"Moby Dick\" in one line\n\"a, b\" AND \"c\"\n"), phrases);
    let spaced = "\"label\", \"query\", note\na, \"b, c\" \n";
    assert_eq!(items("a.csv", spaced), json!([{ "label": "a", "query": "b, c" }]));
}

#[test]
fn items_know_their_lines() {
    let lines = |name, text| rows(name, text).iter().map(|row| row.line).collect::<Vec<_>>();
    assert_eq!(lines("a.csv", "sep=,\nquery\n\"a\nb\"\n\n\nc\n"), [3, 7]);
    assert_eq!(lines("a.json", "{\"requests\": [\n{},\n\n{}\n]}"), [2, 4]);
    assert_eq!(lines("a.jsonl", "{}\n\n{}"), [1, 3]);
}

#[test]
fn a_fault_names_its_line() {
    for (name, text, part) in [
        ("a.csv", "query,label\na,b\nc, d,e\n", "line 3 has a value in column 3"),
        ("a.csv", "query\na\n\"b\nc\n", "a quote in line 3 is never closed"),
        ("a.csv", "query\n\"a\nb\nthe \"c\" one\n", "a quote in line 2 is never closed"),
        ("a.csv", "query,Query\na,b\n", "line 2 has two values for `query`"),
        ("a.csv", "question\na\n", "Add a header as line 1"),
        ("a.csv", "query\n\n", "it has no items"),
        ("a.jsonl", "{}\n{\"query\": }\n", "at line 2"),
        ("a.json", "[{},\n\"a\"]", "the item at line 2 must be an object"),
        ("a.json", "\n{\"requests\": 1}", "at line 2 must be a list"),
        ("a.jsonl", "{}\n{\"requests\": [{}], \"model\": \"claude\"}", "the arguments at line 2 differ"),
        ("a.csv", &format!("query{}", "\na".repeat(1_001)), "from line 1002 it has more than 1000 items"),
    ] {
        let message = read::parse(Path::new(name), text).unwrap_err().message;
        assert!(message.contains(part) && message.contains(name), "{message}");
    }
}

#[test]
fn the_keys_choose_the_tool_and_doubt_makes_no_images() {
    let choose = |text, is_raw, wants_images| choose_tool(&rows("a.csv", text), &Map::new(), is_raw, wants_images).ok();
    assert_eq!(choose("query\na", false, false), Some(SEARCHES));
    assert_eq!(choose("prompt_file\na", true, false), Some(RAW));
    assert_eq!(choose("prompt\na", false, true), Some(IMAGES));
    assert_eq!(choose("prompt,save_dir\na,\nb,art", false, false), Some(IMAGES));
    for text in ["prompt\na", "Company,Prompt\na,b", "prompt,images\na,b.png", "prompt,output_file,save_dir\na,a.md,b"]
    {
        assert_eq!([choose(text, false, false), choose(text, true, false)], [None, None], "{text}");
    }
    assert_eq!(choose("query\na", false, true), None);
}

#[test]
fn output_names_differ_stay_in_their_folder_and_survive_new_rows() {
    let names = |text: &str| {
        let (mut rows, arguments) = (rows("a.csv", text), json!({ "provider": "claude" }).as_object().unwrap().clone());
        assert!(outputs::assign(&mut rows, &outputs::folder(Path::new("/a.csv"), &arguments), &arguments, false));
        rows.iter().map(|row| row.text("output_file").unwrap()).collect::<Vec<_>>()
    };
    let (header, body) = ("query,label,output_json,output_file", "Why?\nWhy?\nb,../My Label,TRUE\nc,,,mine.md");
    let (first, hash) = (names(&format!("{header}\n{body}")), &crate::base::sha1_hex("Why?")[..8]);
    let own = [format!("why-{hash}.md"), format!("why-{hash}-2.md"), "my-label.json".into()];
    assert_eq!(first[..3], own.map(|name| format!("/a.csv.answers/claude/{name}")));
    assert_eq!(first[3], "mine.md");
    assert_eq!(names(&format!("{header}\nnew\n{body}"))[1..], first);
}
