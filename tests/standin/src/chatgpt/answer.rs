//! The forms that an answer's text and sources take: markers, tags and the escaped fallback.

use serde_json::{Map, Value, json};

use crate::reply::Citation;

pub const DIL_OPENING: &str = "{@body const spacing = 2}\n<box gap={spacing}>\n\n";
pub const DIL_CLOSING: &str = "\n\n</box>";

pub fn marker(cites: &[usize]) -> String {
    let references: String = cites.iter().map(|index| format!("\u{e202}turn0search{index}")).collect();
    if cites.is_empty() { references } else { format!("\u{e200}cite{references}\u{e201}") }
}

pub fn dil_tag(cites: &[usize]) -> String {
    let references: Vec<_> = cites.iter().map(|index| format!("turn0search{index}")).collect();
    if cites.is_empty() { String::new() } else { format!("<Cite refs={{{}}}/>", json!(references)) }
}

fn tracked_url(citation: &Citation) -> String {
    let (address, fragment) = citation.url.split_at(citation.url.find('#').unwrap_or(citation.url.len()));
    format!("{address}{}utm_source=chatgpt.com{fragment}", if address.contains('?') { '&' } else { '?' })
}

fn reference_id(index: usize) -> Value {
    json!({ "turn_index": 0, "ref_type": "search", "ref_index": index })
}

fn source(citation: &Citation) -> Value {
    json!({ "title": citation.title, "url": tracked_url(citation), "attribution": citation.site_name() })
}

/// The entry for a marker that starts at code point `start`. Further sources hide behind the first.
pub fn content_reference(citations: &[Citation], cites: &[usize], start: usize) -> Value {
    let (first, matched) = (&citations[cites[0]], marker(cites));
    let mut item = source(first);
    item["refs"] = cites.iter().map(|&index| reference_id(index)).collect();
    item["supporting_websites"] = cites[1..].iter().map(|&index| source(&citations[index])).collect();
    json!({
        "matched_text": matched, "start_idx": start, "end_idx": start + matched.chars().count(),
        "safe_urls": cites.iter().map(|&index| tracked_url(&citations[index])).collect::<Vec<_>>(),
        "alt": format!("([{}]({}))", first.site_name(), tracked_url(first)),
        "type": "grouped_webpages", "items": [item], "fallback_items": null, "status": "done",
    })
}

/// In a report `items` names only the first source, and `safe_urls` has each with and without tracking.
pub fn report_reference(citations: &[Citation], cites: &[usize], start: usize) -> Value {
    let mut reference = content_reference(citations, cites, start);
    let both = |&index: &usize| [citations[index].url.clone(), tracked_url(&citations[index])];
    reference["items"] = json!([source(&citations[cites[0]])]);
    reference["safe_urls"] = cites.iter().flat_map(both).collect();
    reference
}

pub fn sources_footnote(citations: &[Citation], end: usize) -> Value {
    json!({
        "matched_text": " ", "start_idx": end, "end_idx": end + 1, "safe_urls": [], "alt": "",
        "type": "sources_footnote", "sources": citations.iter().map(source).collect::<Vec<_>>(),
    })
}

pub fn search_result_groups(citations: &[Citation]) -> Value {
    let group = |(index, citation): (usize, &Citation)| {
        let mut entry = source(citation);
        entry["type"] = json!("search_result");
        entry["ref_id"] = reference_id(index);
        json!({ "type": "search_result_group", "domain": citation.site_name(), "entries": [entry] })
    };
    citations.iter().enumerate().map(group).collect()
}

pub fn dil_metadata(text_with_markers: &str) -> Value {
    json!({
        "code": "DIL.render(null);", "fallbackMarkdown": fallback(text_with_markers), "fallbackMarkdownVersion": 1,
        "appData": { "opGenui": { "componentResults": {}, "modelDataBindings": {} } },
    })
}

pub fn cite_results(citations: &[Citation], cites: &[usize], position: usize) -> Value {
    let item = |&index: &usize| {
        let citation = &citations[index];
        json!({
            "ref_id": format!("turn0search{index}"), "url": tracked_url(citation),
            "title": citation.title, "source_label": citation.site_name(),
        })
    };
    let result = json!({ "componentName": "Cite", "state": { "items": cites.iter().map(item).collect::<Vec<_>>() } });
    Value::Object(Map::from_iter([(format!("cite-{position}"), result)]))
}

/// The same Markdown with needless backslashes, outside code, maths and link targets.
pub fn fallback(text: &str) -> String {
    const VERBATIM: [(&str, &str); 7] =
        [("````", "````"), ("```", "```"), ("`", "`"), ("\\(", "\\)"), ("\\[", "\\]"), ("](", ")"), ("://", " ")];
    let mut escaped = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(at) = rest.find(['`', '\\', ']', ':', '!', '.']) {
        escaped.push_str(&rest[..at]);
        rest = &rest[at..];
        let length = match VERBATIM.iter().find(|(opening, _)| rest.starts_with(opening)) {
            Some((opening, closing)) => {
                rest[opening.len()..].find(closing).map_or(rest.len(), |end| opening.len() + end + closing.len())
            }
            None => {
                if needs_backslash(&escaped, rest) {
                    escaped.push('\\');
                }
                1
            }
        };
        escaped.push_str(&rest[..length]);
        rest = &rest[length..];
    }
    escaped + rest
}

fn needs_backslash(before: &str, rest: &str) -> bool {
    let before_digits = before.trim_end_matches(|character: char| character.is_ascii_digit());
    let indent_trimmed = before_digits.trim_end_matches([' ', '>']);
    let numbers_a_list = indent_trimmed.is_empty() || indent_trimmed.ends_with('\n');
    match rest.as_bytes()[0] {
        _ if before.ends_with('\\') => false,
        b'!' => !rest.starts_with("!["),
        b':' => !rest.starts_with(":-") && !before.ends_with('-'),
        b'.' => before_digits.len() < before.len() && !numbers_a_list,
        _ => false,
    }
}
