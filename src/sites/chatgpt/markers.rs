//! Turns the private-use markers in ChatGPT's text into citations, names, links and widgets.

use super::widgets;
use crate::base::pattern;
use crate::sites::parts::{Part, apart, one_line};
use crate::sites::{filled, first_text, items, text};
use crate::text::cited::{link, without_tracking};
use crate::text::markdown::{code_ranges, is_within, links_without_tracking};
use regex::Regex;
use serde_json::Value;
use std::collections::HashMap;
use std::sync::LazyLock;

const ARGUMENT: char = '\u{e202}';
/// Types of reference that add nothing to the text.
const ORNAMENTS: [&str; 4] = ["sources_footnote", "attribution", "hidden", "followup_a"];
const NO_ADDRESS: &str = "The site gave no address for some citations, so they are left out.";

static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    let closed = "\u{e200}(?<closed>[^\u{e200}\u{e201}]*)\u{e201}";
    let left_open = "\u{e200}(?<open>[a-z_]*(?:\u{e202}[a-zA-Z0-9]*)*)";
    let stray = "[\u{e201}-\u{e206}]";
    let older = r"(?<older>【[^【】\n†]*†[^【】\n]*】|:contentReference\[oaicite:[0-9]+\]\{index=[0-9]+\})";
    let fields = r#"\{(?:"(?:[^"\\\n]|\\.)*"|[^}\n])*\}"#;
    let draft =
        format!(r"(?m:^) {{0,3}}:::(?:writing|contextList)(?<draft>{fields}|[ \t]*\n)|(?<draft_end>:::[ \t]*(?:\n|$))");
    pattern(&format!("{closed}|{left_open}|{stray}|{older}|{draft}"))
});

pub fn marker(name: &str, arguments: &[&str]) -> String {
    let arguments: String = arguments.iter().map(|argument| format!("{ARGUMENT}{}", one_line(argument))).collect();
    format!("\u{e200}{name}{arguments}\u{e201}")
}

/// A marker of our own, for a part that cannot be read.
pub fn missing(name: &str) -> String {
    marker("missing", &[name])
}

/// A marker of our own, for something that says nothing to the reader.
pub fn ornament() -> String {
    marker("", &[])
}

/// The lines above a draft's text.
pub fn draft_header(fields: &Value) -> String {
    let names =
        [("title", "Title"), ("recipient", "To"), ("to", "To"), ("cc", "Cc"), ("bcc", "Bcc"), ("subject", "Subject")];
    names.iter().filter_map(|(key, name)| Some(format!("{name}: {}\n\n", one_line(&filled(&fields[key])?)))).collect()
}

type Source<'a> = (&'a str, &'a str);

/// What the markers of one text refer to.
pub struct References<'a> {
    listed: Vec<&'a Value>,
    by_marker: HashMap<String, &'a Value>,
    /// Search results and files, by ids such as `turn0search3`.
    by_id: HashMap<String, &'a Value>,
    /// What each search for illustrations found, in order.
    pictures: Vec<&'a Value>,
}

impl<'a> References<'a> {
    /// `messages` hold the text. Their own word counts last, and so wins over the rest of the turn's.
    pub fn new(messages: &[&'a Value], turn: &[&'a Value]) -> Self {
        let states = |message: &&'a Value| {
            let results = message["metadata"]["model_dil_v2"]["appData"]["opGenui"]["componentResults"].as_object();
            results.into_iter().flatten().map(|(_, result)| &result["state"])
        };
        let entries = turn.iter().chain(messages).flat_map(|message| {
            let searched =
                items(&message["metadata"]["search_result_groups"]).flat_map(|group| items(&group["entries"]));
            searched.chain(states(message).flat_map(|state| items(&state["items"]).chain([state])))
        });
        let id = |id: &Value| {
            let from_parts =
                || Some(format!("turn{}{}{}", id["turn_index"], id["ref_type"].as_str()?, id["ref_index"]));
            filled(id).or_else(from_parts)
        };
        let by_ids = |entry: &'a Value| {
            let ids = items(&entry["refs"]).chain([&entry["ref_id"], &entry["refid"]]);
            ids.filter_map(move |one| Some((id(one)?, entry)))
        };
        let listed: Vec<_> =
            messages.iter().flat_map(|message| items(&message["metadata"]["content_references"])).collect();
        let by_text =
            listed.iter().map(|reference| (links_without_tracking(text(&reference["matched_text"])), *reference));
        Self {
            by_marker: messages.iter().flat_map(|message| older_citations(message)).chain(by_text).collect(),
            by_id: entries.flat_map(by_ids).collect(),
            pictures: messages.iter().flat_map(states).filter(|state| state["images"].is_array()).collect(),
            listed,
        }
    }

    pub fn parts(&self, markdown: &str) -> Vec<Part> {
        let markdown = links_without_tracking(markdown);
        let code = if markdown.contains(":::") { code_ranges(&markdown) } else { Vec::new() };
        let (mut parts, mut done, mut is_in_draft, mut pictures) = (Vec::new(), 0, false, self.pictures.iter());
        for found in MARKER.captures_iter(&markdown) {
            let whole = found.get_match();
            let reference = self.by_marker.get(whole.as_str()).copied().unwrap_or(&Value::Null);
            let mut inside = found.name("closed").or(found.name("open")).map_or("", |m| m.as_str()).split(ARGUMENT);
            let (name, arguments) = (inside.next().unwrap_or_default(), inside.collect::<Vec<_>>());
            let meaning = match (found.name("draft"), found.name("draft_end")) {
                (Some(_), _) | (_, Some(_)) if is_within(&code, whole.start()) => continue,
                (Some(fields), _) => {
                    is_in_draft = true;
                    apart([Part::Text(draft_header(&draft_fields(fields.as_str())))])
                }
                (_, Some(_)) if std::mem::take(&mut is_in_draft) => vec![Part::Break],
                (_, Some(_)) => continue,
                _ if found.name("older").is_some() && reference.is_null() => continue,
                _ if matches!(name, "image_group" | "i") => {
                    let found = if reference.is_null() { pictures.next().copied() } else { Some(reference) };
                    found.and_then(stand_in).unwrap_or(vec![Part::Decoration])
                }
                _ => self.meaning(name, &arguments, reference),
            };
            parts.push(Part::Text(markdown[done..whole.start()].to_owned()));
            parts.extend(meaning);
            done = whole.end();
        }
        parts.push(Part::Text(markdown[done..].to_owned()));
        parts
    }

    /// The references that have no marker or words of their own, which the page shows after the text.
    pub fn unplaced(&self) -> Vec<Part> {
        let is_unplaced = |reference: &&&Value| {
            text(&reference["matched_text"]).trim().is_empty() && !ORNAMENTS.contains(&text(&reference["type"]))
        };
        let unplaced = self.listed.iter().filter(is_unplaced).filter(|reference| reference["type"].is_string());
        unplaced.flat_map(|reference| apart(self.meaning(text(&reference["type"]), &[], reference))).collect()
    }

    fn meaning(&self, name: &str, arguments: &[&str], reference: &'a Value) -> Vec<Part> {
        let by_id = || arguments.iter().filter_map(|id| self.by_id.get(*id).copied());
        let is_file = name == "filecite" || reference["type"] == "file";
        let known = match (name, arguments) {
            ("missing", [name]) => Some(vec![Part::unknown(name)]),
            ("entity" | "product_entity" | "product", [described, ..]) => {
                let name = serde_json::from_str::<Value>(described).ok().and_then(|described| filled(&described[1]));
                name.map(|name| vec![Part::Text(one_line(&name))])
            }
            ("url" | "link_title" | "video", [title, target, ..]) => {
                let found = by_id().filter_map(source).chain(sources(reference)).next().map(|(_, url)| url);
                let address = target.starts_with("http").then_some(*target).or(found);
                let linked = address.map(|url| links_without_tracking(&format!("[{title}]({url})")));
                linked.or((name != "video").then(|| title.to_string())).map(|words| vec![Part::Text(one_line(&words))])
            }
            _ if is_file => {
                let names = by_id().chain([reference]).map(|file| first_text(file, &["file_name", "name", "title"]));
                let mut names: Vec<_> = names.filter(|name| !name.is_empty()).collect();
                names.dedup();
                (!names.is_empty()).then(|| vec![Part::Aside(format!("({})", names.join(", ")))])
            }
            ("cite" | "" | "grouped_webpages" | "webpage" | "webpage_extended", _) => {
                // A group's items name only its first source. All of them are among its addresses.
                let addresses = items(&reference["safe_urls"]).filter_map(|url| Some(("", url.as_str()?)));
                let addresses = addresses.filter(|(_, url)| !url.contains("//images.openai.com/"));
                let cited = sources(reference).chain(by_id().filter_map(source)).chain(addresses);
                Some(Vec::from_iter(cited.map(|(title, url)| Part::source(title, url)))).filter(|all| !all.is_empty())
            }
            _ => widgets::parts(arguments.first().copied().unwrap_or_default(), reference),
        };
        known.unwrap_or_else(|| match name {
            _ if ORNAMENTS.contains(&text(&reference["type"])) && matches!(name, "" | "hidden") => {
                vec![Part::Decoration]
            }
            _ if is_file || name == "cite" => vec![Part::Decoration, Part::Caveat(NO_ADDRESS.into())],
            // Links to more news, and the sign that memory was used.
            "navlist" | "memcite" | "" => stand_in(reference).unwrap_or(vec![Part::Decoration]),
            _ => stand_in(reference).unwrap_or_else(|| vec![widgets::unknown(name, arguments)]),
        })
    }
}

/// What the site offers in place of a widget: ready Markdown, or the things that it lists.
fn stand_in(reference: &Value) -> Option<Vec<Part>> {
    let alternative = text(&reference["alt"]);
    if !alternative.trim().is_empty() && !alternative.contains(widgets::is_marker_character) {
        return Some(vec![Part::Text(links_without_tracking(alternative))]);
    }
    let line = |entry: &Value| {
        let entry = entry.get("image_result").unwrap_or(entry);
        let (title, url) = (one_line(first_text(entry, &["title", "name"])), one_line(text(&entry["url"])));
        let named = if url.is_empty() {
            title
        } else {
            link(if title.is_empty() { &url } else { &title }, &without_tracking(&url))
        };
        (!named.is_empty()).then(|| format!("- {named} {}", one_line(text(&entry["price"]))).trim_end().to_owned())
    };
    let entries = ["items", "products", "images"].into_iter().flat_map(|key| items(&reference[key]));
    let lines: Vec<_> = entries.filter_map(line).collect();
    (!lines.is_empty()).then(|| apart([Part::Text(lines.join("\n"))]))
}

fn draft_fields(fields: &str) -> Value {
    static FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"([a-z]+)=(?:"((?:[^"\\]|\\.)*)"|'([^']*)')"#));
    let field = |found: regex::Captures| {
        let (_, [name, value]) = found.extract();
        (name.to_owned(), Value::from(value.replace("\\\"", "\"")))
    };
    Value::Object(FIELD.captures_iter(fields).map(field).collect())
}

/// Before there were references, a citation gave only where its marker is, in code points.
fn older_citations(message: &Value) -> Vec<(String, &Value)> {
    let citations = items(&message["metadata"]["citations"]);
    let characters: Vec<char> =
        text(&message["content"]["parts"][0]).chars().take_while(|_| citations.len() > 0).collect();
    let marked = |citation: &Value| {
        let place = citation["start_ix"].as_u64()? as usize..citation["end_ix"].as_u64()? as usize;
        Some(characters.get(place).filter(|marker| marker.len() < 100)?.iter().collect())
    };
    citations.filter_map(|citation| Some((marked(citation)?, &citation["metadata"]))).collect()
}

fn source(item: &Value) -> Option<Source<'_>> {
    Some((first_text(item, &["title", "source_label", "attribution"]), item["url"].as_str()?))
}

fn sources(reference: &Value) -> impl Iterator<Item = Source<'_>> {
    let listed = [&reference["items"], &reference["fallback_items"]].into_iter().find(|list| items(list).len() > 0);
    let listed = listed.into_iter().flat_map(items);
    listed
        .flat_map(|item| [item].into_iter().chain(items(&item["supporting_websites"])))
        .chain([reference])
        .filter_map(source)
}
