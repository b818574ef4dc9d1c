use fastrand::Rng;
use serde_json::{Value, json};

use super::*;

fn value(raw: &str) -> (Value, bool) {
    let extracted = extract(raw).unwrap_or_else(|error| panic!("{error}: {raw}"));
    (serde_json::from_str(&extracted.text).unwrap(), extracted.repaired)
}

#[test]
fn keeps_order_and_numbers() {
    let expected = "{\n  \"z\": 0.10,\n  \"a\": [\n    123456789012345678901234567890,\n    {},\n    []\n  ],\n  \"é\": \"/\\n\"\n}\n";
    for end in ["}", ",}"] {
        let raw = format!(r#"{{"z":0.10,"a":[123456789012345678901234567890,{{ }},[]],"\u00e9":"\/\n"{end}"#);
        assert_eq!(extract(&raw), Ok(Extracted { text: expected.into(), repaired: end != "}" }));
    }
}

#[test]
fn finds_the_value() {
    for (raw, expected) in [
        ("\u{FEFF} 42\n", json!(42)),
        ("\"just [1] text\"", json!("just [1] text")),
        ("[1]", json!([1])),
        ("```json\nnull\n```", json!(null)),
        ("As [1] and [2, 3] say, it's {\"a\": 1} [4].", json!({"a": 1})),
        ("{\"a\": 1}[1]", json!({"a": 1})),
        ("The primes: [2, 3, 5]", json!([2, 3, 5])),
        ("Nothing matched.\n\n[]", json!([])),
        ("In [0, 1) we get `{\"a\": 1}`.", json!({"a": 1})),
        ("Not {\"longer\": \"example\"} but\n```JSON\n[1]\n```", json!([1])),
        ("Either {\"a\": 1} or {\"a\": 1, \"b\": 2}.", json!({"a": 1, "b": 2})),
        ("Here: ```json {\"a\": \"```\"}```", json!({"a": "```"})),
        ("1. Save:\n   ~~~\n   [1, 2]\n   ~~~", json!([1, 2])),
        ("```sh\necho '{\"long\": \"input\"}'\n```\ngives {\"a\": 1}", json!({"a": 1})),
    ] {
        assert_eq!(value(raw), (expected, false), "{raw}");
    }
}

#[test]
fn repairs() {
    for (raw, expected) in [
        ("{'a': 'it's \"so\"', 'b': 'it\\'s'}", json!({"a": "it's \"so\"", "b": "it's"})),
        ("{“a”: “x “y” z”, ‘b’: ‘it’s’}", json!({"a": "x “y” z", "b": "it’s"})),
        (r#"{"a": "the "best" one", "b": "say "hi""}"#, json!({"a": "the \"best\" one", "b": "say \"hi\""})),
        ("{\"a\": [1 2,] \"b\": \"x\" c: \"y\"\n\"d\": {},}", json!({"a": [1, 2], "b": "x", "c": "y", "d": {}})),
        ("{ // it's ]\n\"a\": 1/* } */, # so\n\"b\": \"http://x\"}", json!({"a": 1, "b": "http://x"})),
        ("{max-age: .5, 2: [True, False, None]}", json!({"max-age": 0.5, "2": [true, false, null]})),
        (
            "{True: -.5, null: 5., 1.5: 5.e1, é$: [[] {}]}",
            json!({"True": -0.5, "null": 5.0, "1.5": 50.0, "é$": [[], {}]}),
        ),
        ("{\"a\": \"x\n```json\n[1]\n```\n\ty\"}", json!({"a": "x\n```json\n[1]\n```\n\ty"})),
        (r#"["\d+\n", "C:\dir\d+", "C:\users\new"]"#, json!(["\\d+\n", r"C:\dir\d+", r"C:\users\new"])),
        (r#"["\frac{\pi}{2}"]"#, json!([r"\frac{\pi}{2}"])),
    ] {
        assert_eq!(value(raw), (expected, true), "{raw}");
    }
}

#[test]
fn prose_is_not_json() {
    for raw in [
        "",
        "I can't help with that.",
        "None",
        "[see above]",
        "Dear {name}, use {} or {width: 10} here.",
        "[\"Title\"](https://a.test) and [1](https://b.test)",
        "- [ ] wash\n- [x] dry",
        "Read argv[1] and row[\"id\"]",
        "It is so [1]. Others agree [1, 2].\n[3]",
        "Sources: [1, 2]",
        "[1] A book\n[2] Another",
        "```python\nprint({\"a\": 1})\n```",
        "```python\n{'a': 1}\n```",
        "const settings = {\"a\": 1};",
        "if (x) { send(1, {\"a\": 1}); }",
        "{name: Ada, home: {\"city\": \"London\"}}",
    ] {
        assert_eq!(extract(raw), Err(JsonError::NotFound), "{raw}");
    }
}

#[test]
fn a_part_is_not_the_whole() {
    for raw in [
        "[{\"a\": 1}, {\"a\": 2}",
        "```json\n{\"a\": {\"b\": 1}\n```\nDone }",
        "Like {\"a\": \"long example\"}, so: {\"a\":",
        "{\"a\": \"x\n```json\n[1]\n```",
    ] {
        assert_eq!(extract(raw), Err(JsonError::Truncated), "{raw}");
    }
    for raw in [
        "{\"a\": oops, \"b\": \"}\", \"c\": {\"d\": 1}}",
        "[{\"a\": 1}, ...]",
        "{\"a\": 1, ...: 2}",
        "[oops, {\"a\": 1}",
        "{\"a\": [1, 2}",
        "{\"a\": }",
        "{\"a\": 1,000}",
        "{\"a\": 1}, \"b\": {\"c\": 2}}",
        "\"a\": {\"b\": 1}",
        "{\"a\": 1}, \"b\" \"c\"}",
        "{\"a\": 1}, {\"a\": 22}",
        "```json\n{\"a\": 111}\n{\"a\": 2}\n```",
    ] {
        assert!(matches!(extract(raw), Err(JsonError::Unrepairable(_))), "{raw}: {:?}", extract(raw));
    }
}

#[test]
fn depth_is_limited() {
    let nested = |depth, inside| format!("{}{inside}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(!value(&nested(MAX_DEPTH, "1")).1 && value(&nested(MAX_DEPTH, "1,")).1);
    assert_eq!(extract(&nested(MAX_DEPTH + 1, "1")), Err(JsonError::TooDeep));
    assert_eq!(extract(&nested(100_000, "1")), Err(JsonError::TooDeep));
}

fn noise(rng: &mut Rng, most: usize) -> String {
    let parts: Vec<&str> =
        "{|}|[|]|\"|'|“|”|’|\\|,|:| |\n|```|json|//|/*|*/|# |1|a|é|😀|\\u|None|[1]|=|(|\0".split('|').collect();
    (0..rng.usize(..most)).map(|_| parts[rng.usize(..parts.len())]).collect()
}

fn any_value(rng: &mut Rng, depth: usize) -> Value {
    match rng.usize(..if depth == 0 { 4 } else { 6 }) {
        0 => json!(rng.bool().then(|| rng.bool())),
        1 => json!(f64::from(rng.i16(..)) / 4.0),
        2 | 3 => json!(noise(rng, 8)),
        4 => (0..rng.usize(..4)).map(|_| any_value(rng, depth - 1)).collect(),
        _ => (0..rng.usize(..4)).map(|_| (noise(rng, 4), any_value(rng, depth - 1))).collect(),
    }
}

fn any_document(rng: &mut Rng) -> (Value, String) {
    let inner = any_value(rng, 3);
    let document = if rng.bool() { json!({"k": inner}) } else { json!([inner, any_value(rng, 2)]) };
    let text = if rng.bool() { format!("{document:#}") } else { document.to_string() };
    (document, text)
}

#[test]
fn valid_json_keeps_its_meaning() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..500 {
        let (document, text) = any_document(&mut rng);
        assert_eq!(extract(&text).unwrap().text, format!("{document:#}\n"));
        for raw in [format!("It's here [1]:\n{text}\nSee [2]."), format!("So {{x}}:\n```json\n{text}\n```\nBye.")] {
            assert_eq!(value(&raw), (document.clone(), false), "{raw}");
        }
        let (items, closer) = text.split_at(text.len() - 1);
        assert_eq!(value(&format!("{items},{closer}")), (document, true), "{text}");
    }
}

#[test]
fn no_proper_prefix_is_accepted() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..150 {
        let (_, text) = any_document(&mut rng);
        for (end, _) in text.char_indices() {
            for lead in ["", "Here it is: ", "```json\n"] {
                let raw = format!("{lead}{}", &text[..end]);
                assert!(extract(&raw).is_err(), "{raw}");
            }
        }
    }
}

#[test]
fn any_input_gives_valid_json_or_an_error() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..5000 {
        let (_, mut raw) = any_document(&mut rng);
        let at = rng.usize(..raw.len());
        if raw.is_char_boundary(at) {
            raw.insert_str(at, &noise(&mut rng, 4));
        }
        for raw in [raw, noise(&mut rng, 20)] {
            assert!(extract(&raw).ok().is_none_or(|extracted| is_valid(&extracted.text)), "{raw}");
        }
    }
}

/// Writes a value with the faults that are repaired, chosen at random. Its strings are left as they are.
fn carelessly(rng: &mut Rng, value: &Value) -> String {
    let between = |rng: &mut Rng| rng.choice([",", " ", "\n", ", // it's ]\n", "/* , */", " # a\n,"]).unwrap();
    match value {
        Value::Array(items) => {
            format!("[{}]", String::from_iter(items.iter().map(|item| carelessly(rng, item) + " " + between(rng))))
        }
        Value::Object(members) => {
            let members = members.iter().map(|(key, item)| {
                let is_name = !key.is_empty() && key.chars().all(char::is_alphanumeric);
                let key = if is_name { key.clone() } else { json!(key).to_string() };
                format!("{key}: {} {}", carelessly(rng, item), between(rng))
            });
            format!("{{{}}}", String::from_iter(members))
        }
        Value::Null => "None".into(),
        Value::Bool(flag) => if *flag { "True" } else { "False" }.into(),
        Value::Number(number) if rng.bool() => number.to_string().trim_end_matches('0').into(),
        Value::Number(number) => number.to_string().trim_start_matches('0').into(),
        Value::String(_) => value.to_string(),
    }
}

#[test]
fn careless_json_keeps_its_meaning() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..2000 {
        let (document, _) = any_document(&mut rng);
        let raw = carelessly(&mut rng, &document);
        assert_eq!(value(&raw).0, document, "{raw}");
    }
}
