//! Markers, citations, drafts and widgets.

use super::*;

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
        ("Weather: «forecast¦turn0forecast0»", "Weather: [Missing here: forecast widget] !"),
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
fn a_cited_file_is_named_by_each_route() {
    let state = json!({"refid": "turn0file1", "file_name": "menu.txt"});
    for metadata in [
        json!({"content_references": [{"matched_text": "«filecite¦turn0file1¦L2-L3»", "type": "file", "name": "menu.txt"}]}),
        json!({"model_dil_v2": {"appData": {"opGenui": {"componentResults": {"any": {"state": state}}}}}}),
    ] {
        renders("Soup «filecite¦turn0file1¦L2-L3».", metadata, "Soup (menu.txt).");
    }
    renders("Soup «filecite¦turn0file1».", json!({}), "Soup. !");
    let older = json!({"citations": [{"start_ix": 5, "end_ix": 13, "metadata": {"type": "file", "name": "menu.txt"}}]});
    renders("Soup 【4†menu】.", older, "Soup (menu.txt).");
}

#[test]
fn a_draft_keeps_its_header_and_every_word() {
    for (text, expected) in [
        (
            ":::writing{id=\"1\" recipient=\"jo@a.test\" subject=\"The \\\"big\\\" {day}\"}\nHi.\n:::\nSent?",
            "To: jo@a.test\n\nSubject: The \"big\" {day}\n\nHi.\n\nSent?",
        ),
        ("A:\n:::writing{id=\"1\"}On one line.:::\nB:\n:::writing\nTwo.\n:::", "A:\n\nOn one line.\n\nB:\n\nTwo."),
        ("```\n:::writing{id=\"1\"}\n:::\n```", "```\n:::writing{id=\"1\"}\n:::\n```"),
        (":::note\nFor another tool.\n:::", ":::note\nFor another tool.\n:::"),
    ] {
        renders(text, json!({}), expected);
    }
}

#[test]
fn a_widget_gives_its_content_or_is_named() {
    let chart = json!({"meta": {"title": "Eggs", "footer": "Counted."}, "xKey": "day",
        "series": [{"dataKey": "n", "label": "Laid", "valueSuffix": "%"}], "data": [{"n": 0, "day": "A|B"}, {"day": "C"}]});
    for (widget, expected) in [
        (json!({"math_block_v9": {"content": "a^2"}}), "\\[\na^2\n\\]"),
        (json!({"inline_math": {"content": "a^2"}}), "\\(a^2\\)"),
        (
            json!({"charts": {"content": chart}}),
            "**Eggs**\n\n| day | Laid |\n|---|---|\n| A\\|B | 0% |\n| C |  |\n\nCounted.",
        ),
        (json!({"mermaid": {"content": "graph TB"}}), "```mermaid\ngraph TB\n```"),
        (json!({"novel": {"content": "F = ma"}}), "```\nF = ma\n```"),
        (json!({"cards": {"sides": [{"front": "un"}]}}), "sides:\n\n| front |\n|---|\n| un |"),
        (json!({"map": {"points": [{"ref": "turn0business1"}]}}), "[Missing here: map widget]"),
        (json!({"clock": {}}), "[Missing here: clock widget]"),
    ] {
        let is_warned = ["novel", "cards", "map", "clock"].iter().any(|kind| widget.get(kind).is_some());
        let expected = format!("See:\n\n{expected}\n\nDone.{}", if is_warned { " !" } else { "" });
        renders(&format!("See:\n\n«genui¦{widget}»\n\nDone."), json!({}), &expected);
    }
    renders("Sunny.", json!({"content_references": [{"type": "novel"}]}), "Sunny.\n\n[Missing here: novel widget] !");
}

#[test]
fn linked_sandbox_files_are_reported() {
    renders("[Get](sandbox:/mnt/data/a%20b.csv)", json!({}), "[Get](sandbox:/mnt/data/a%20b.csv) +a b.csv");
}
