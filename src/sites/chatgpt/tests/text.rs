//! Markers, citations and the tagged format.

use super::*;

/// `«`, `¦` and `»` stand for the characters that open, divide and close a marker.
#[track_caller]
fn renders(text: &str, metadata: Value, expected: &str) {
    let message = said(text, json!({"metadata": metadata})).to_string();
    let marked = message.replace('«', "\u{e200}").replace('¦', "\u{e202}").replace('»', "\u{e201}");
    check(&*turn(&[serde_json::from_str(&marked).unwrap()]), expected);
}

#[test]
fn every_kind_of_marker_becomes_text_or_nothing() {
    let references = json!({"content_references": [
        {"matched_text": "«filecite¦turn0file0»", "name": "a.pdf"},
        {"matched_text": "«video¦x»", "alt": "[Film](https://v.test/?utm_source=chatgpt.com)"},
        {"matched_text": "«entity¦[broken»", "alt": "Rome"},
        {"matched_text": " ", "type": "sources_footnote", "alt": "never"},
    ]});
    for (text, expected) in [
        (r#"In «entity¦["city","Paris","France"]» and «entity¦[broken»."#, "In Paris and Rome."),
        ("«url¦Docs¦https://a.test/?utm_source=chatgpt.com»", "[Docs](https://a.test/)"),
        ("See «filecite¦turn0file0» «video¦x»", "See (a.pdf) [Film](https://v.test/)"),
        ("\u{e203}a\u{e204}\u{e206}«navlist¦News¦turn0news1»«image_group¦{}»", "a"),
        ("Weather: «forecast¦turn0forecast0»", "Weather: !"),
        ("Left «cite¦turn0search9 open. «cite¦turn0", "Left open. !"),
        (":::writing{id=\"1\"}\nDear all\n```\n:::\n```\n:::", "Dear all\n```\n:::\n```"),
        ("【plain†brackets】", "【plain†brackets】"),
    ] {
        renders(text, references.clone(), expected);
    }
}

#[test]
fn citations_are_found_by_each_route() {
    let source = json!({"title": "T", "url": "https://a.test/?utm_source=chatgpt.com"});
    let by_id = |id| with(source.clone(), json!({"ref_id": id}));
    let parts = json!({"turn_index": 7, "ref_type": "news", "ref_index": 2});
    let components = json!({"c": {"state": {"items": [by_id(json!("turn7news2"))]}}});
    for metadata in [
        json!({"content_references": [{"matched_text": "«cite¦turn7news2»", "items": [source]}]}),
        json!({"content_references": [{"matched_text": "«cite¦turn7news2»", "items": [], "fallback_items": [source]}]}),
        json!({"search_result_groups": [{"entries": [by_id(parts)]}]}),
        json!({"model_dil_v2": {"appData": {"opGenui": {"componentResults": components}}}}),
    ] {
        renders("Fact «cite¦turn7news2».", metadata, "Fact ([T](https://a.test/)).");
    }
}

#[test]
fn the_fallback_serves_only_for_tags_and_loses_its_escapes() {
    for (written, fallback, expected) in [
        ("Plain!", "never", "Plain!"),
        ("Use `<box>`", "never", "Use `<box>`"),
        (r#"<text>{"a": [1]}</text>"#, r#"\{"a"\: \[1\]\} `\.`"#, r#"{"a": [1]} `\.`"#),
        (r"<box>(so \(x\)) [or \(y\,z\)]", r"\(so \(x\)\) \[or \(y\,z\)\]", r"(so \(x\)) [or \(y\,z\)]"),
        (r"<box>\[a\\[2pt]b\] 2\*3", r"\[a\\[2pt]b\] 2\*3\.", r"\[a\\[2pt]b\] 2\*3."),
        ("<Chart data={1}/>", "", "<Ended>"),
        (&"<row>cell</row>".repeat(100), "cell", "cell !"),
    ] {
        renders(written, json!({"model_dil_v2": {"fallbackMarkdown": fallback}}), expected);
    }
}

#[test]
fn linked_sandbox_files_are_reported() {
    renders("[Get](sandbox:/mnt/data/a%20b.csv)", json!({}), "[Get](sandbox:/mnt/data/a%20b.csv) +a b.csv");
}
