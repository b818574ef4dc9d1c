//! Turns the private-use markers in ChatGPT's text into citations, names and links.

use super::{messages, tagged};
use crate::sites::{filled, items};
use crate::text::cited::Cited;
use crate::text::markdown::{code_ranges, links_without_tracking};
use regex::Regex;
use serde_json::Value;
use std::collections::HashMap;
use std::sync::LazyLock;

const ARGUMENT: char = '\u{e202}';

static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    let closed = "\u{e200}(?<closed>[^\u{e200}\u{e201}]*)\u{e201}";
    let left_open = "\u{e200}(?<open>[a-z_]*(?:\u{e202}[a-zA-Z0-9]*)*)";
    let stray = "[\u{e201}-\u{e204}\u{e206}]";
    let writing_block = r"(?<writing>(?m:^):::writing\{[^\n]*\n|(?m:^):::[ \t]*(?:\n|$))";
    Regex::new(&format!("{closed}|{left_open}|{stray}|【[^【】\n†]*†[^【】\n]*】|{writing_block}"))
        .expect("a literal pattern")
});

/// The message's Markdown, or `None` if it has none that can be trusted.
pub fn render(message: &Value, turn: &[&Value], warnings: &mut Vec<String>) -> Option<Cited> {
    let source = tagged::markdown(messages::text_parts(message), &message["metadata"]["model_dil_v2"], warnings)?;
    let source = links_without_tracking(&source);
    let references: HashMap<_, _> = items(&message["metadata"]["content_references"])
        .filter_map(|reference| Some((reference["matched_text"].as_str()?, reference)))
        .collect();
    let results = search_results(message, turn);
    let code = source.contains(":::writing").then(|| code_ranges(&source));
    let (mut text, mut done, mut sources_missing) = (Cited::default(), 0, false);
    let mut widget_missing = false;
    for marker in MARKER.captures_iter(&source) {
        let whole = marker.get_match();
        let reference = references.get(whole.as_str()).copied();
        let is_writing_fence = || code.as_ref().is_some_and(|code| !tagged::is_within(code, whole.start()));
        if (marker.name("writing").is_some() && !is_writing_fence())
            || (whole.as_str().starts_with('【') && reference.is_none())
        {
            continue;
        }
        text.push_str(&source[done..whole.start()]);
        done = whole.end();
        let reference = reference.unwrap_or(&Value::Null);
        let mut parts =
            marker.name("closed").or(marker.name("open")).map_or("", |inner| inner.as_str()).split(ARGUMENT);
        let (name, arguments) = (parts.next().unwrap_or_default(), parts.collect::<Vec<_>>());
        match (name, arguments.as_slice()) {
            ("entity" | "product_entity", [described, ..]) => {
                text.push_str(&entity_name(described).or_else(|| filled(&reference["alt"])).unwrap_or_default())
            }
            ("url" | "link_title", [title, target, ..]) => {
                let found = results.get(*target).copied().or_else(|| sources(reference).into_iter().next());
                let address = target.starts_with("http").then_some(*target).or(found.map(|(_, url)| url));
                text.push_str(
                    &address.map_or(title.to_string(), |url| links_without_tracking(&format!("[{title}]({url})"))),
                );
            }
            ("filecite", _) => {
                text.push_str(&filled(&reference["name"]).map(|name| format!("({name})")).unwrap_or_default())
            }
            ("cite" | "", _) => {
                let mut cited = sources(reference);
                if cited.is_empty() {
                    cited.extend(arguments.iter().filter_map(|id| results.get(*id)));
                }
                if cited.is_empty() && name == "cite" {
                    sources_missing = true;
                    text.cite("", "");
                }
                cited.into_iter().for_each(|(title, url)| text.cite(title, url));
            }
            _ => {
                let alternative = reference["alt"].as_str().unwrap_or_default();
                widget_missing |= alternative.is_empty() && !matches!(name, "navlist" | "image_group");
                text.push_str(&links_without_tracking(alternative));
            }
        }
    }
    text.push_str(&source[done..]);
    warnings
        .extend(sources_missing.then(|| "The site gave no address for some citations, so they are left out.".into()));
    warnings.extend(widget_missing.then(|| tagged::PARTS_MISSING.into()));
    Some(text)
}

fn entity_name(described: &str) -> Option<String> {
    filled(&serde_json::from_str::<Value>(described).ok()?[1])
}

type Source<'a> = (&'a str, &'a str);

fn source(item: &Value) -> Option<Source<'_>> {
    let title =
        ["title", "source_label", "attribution"].iter().find_map(|key| item[key].as_str().filter(|t| !t.is_empty()));
    Some((title.unwrap_or_default(), item["url"].as_str()?))
}

fn sources(reference: &Value) -> Vec<Source<'_>> {
    let listed = [&reference["items"], &reference["fallback_items"]].into_iter().find(|list| items(list).len() > 0);
    let listed = listed
        .into_iter()
        .flat_map(items)
        .flat_map(|item| std::iter::once(item).chain(items(&item["supporting_websites"])));
    let mut found: Vec<_> = listed.chain([reference]).filter_map(source).collect();
    if found.is_empty() {
        found.extend(items(&reference["safe_urls"]).filter_map(|url| Some(("", url.as_str()?))));
    }
    found
}

/// Sources by ids such as `turn0search3`. The message's own word counts last, and so wins.
fn search_results<'a>(message: &'a Value, turn: &[&'a Value]) -> HashMap<String, Source<'a>> {
    let id = |id: &Value| {
        let from_parts = || Some(format!("turn{}{}{}", id["turn_index"], id["ref_type"].as_str()?, id["ref_index"]));
        filled(id).or_else(from_parts)
    };
    let entries = turn.iter().copied().chain([message]).flat_map(|message| {
        let metadata = &message["metadata"];
        let components = metadata["model_dil_v2"]["appData"]["opGenui"]["componentResults"].as_object();
        let cited = components.into_iter().flatten().flat_map(|(_, component)| items(&component["state"]["items"]));
        items(&metadata["search_result_groups"]).flat_map(|group| items(&group["entries"])).chain(cited)
    });
    entries.filter_map(|entry| Some((id(&entry["ref_id"])?, source(entry)?))).collect()
}
