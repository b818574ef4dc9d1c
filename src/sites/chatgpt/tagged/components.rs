//! What each component becomes. One that is not named here is read by its shape.

use super::parse::{DRAFT, Element, is_layout};
use crate::sites::chatgpt::markers::{draft_header, marker, missing, ornament};
use crate::sites::parts::data::{with_header, words};
use crate::sites::{items, text};
use crate::text::cited::link;
use crate::text::markdown::fenced;
use serde_json::{Map, Value, json};

/// Properties whose words the reader sees.
const LABELS: [&str; 8] = ["title", "subtitle", "label", "summary", "description", "caption", "placeholder", "text"];
/// Marks where a table's cell begins, until its row is written.
const CELL: char = '\u{e203}';

pub enum Piece {
    Inline(String),
    Block(String),
    /// A block that needs no blank line between it and the next of its kind.
    Line(String),
}

/// A property whose value we cannot work out has `None`.
pub struct Properties<'a>(pub Vec<(&'a str, Option<Value>)>);

pub fn piece(element: &Element, properties: &Properties, content: String) -> Piece {
    let known = properties.0.iter().filter_map(|(name, value)| Some((name.to_string(), value.clone()?)));
    let known = Value::Object(known.collect::<Map<_, _>>());
    let is_computed =
        |wanted: &[&str]| properties.0.iter().any(|(name, value)| value.is_none() && wanted.contains(name));
    let labels = LABELS.iter().map(|name| words(&known[name])).filter(|label| !label.is_empty());
    let inside = content.trim();
    // Among options, a value only says which is chosen.
    let has_options =
        inside.starts_with("- ") || !known["options"].is_null() || matches!(element.name, "radio" | "option");
    let value =
        Some(words(&known["value"])).filter(|value| !value.is_empty() && !has_options && !inside.contains(value));
    let labels: Vec<_> = labels.chain(value).chain(is_computed(&LABELS).then(|| missing("a computed value"))).collect();
    let shown = if inside.is_empty() { labels.join(": ") } else { inside.to_owned() };
    let in_place = |text: String| if element.stands_alone { Piece::Block(text) } else { Piece::Inline(text) };
    let item = |lead: &str| Piece::Line(format!("- {lead}{}", shown.replace('\n', "\n  ").replace("\n  \n", "\n\n")));
    let ids = || Vec::from_iter(items(&known["refs"]).chain([&known["ref"]]).filter_map(Value::as_str));
    let unknown = || missing(&format!("{} component", element.name));
    let data = || marker("genui", &[&json!({ element.name: known }).to_string()]);
    let is_all_shown = properties.0.iter().all(|(name, _)| LABELS.contains(name) || *name == "value");
    match element.name {
        "Cite" => Piece::Inline(marker("cite", &ids())),
        "FileCite" => Piece::Inline(marker("filecite", &ids())),
        name if name.ends_with("Cite") && shown.is_empty() => Piece::Inline(ornament()),
        "AsyncImage" | "AsyncImageGroup" => Piece::Block(marker("image_group", &[])),
        "Entity" if inside.is_empty() => Piece::Inline(known["value"].as_str().map_or_else(unknown, str::to_owned)),
        "Link" | "a" => Piece::Inline(match known["url"].as_str().or(known["href"].as_str()) {
            Some(url) => link(if shown.is_empty() { url } else { &shown }, url),
            None if is_computed(&["url", "href"]) => shown + &missing("a link's address"),
            None => marker("url", &[&shown, text(&known["ref"])]),
        }),
        "image" | "img" if known["src"].is_string() => {
            in_place(format!("!{}", link(text(&known["alt"]), text(&known["src"]))))
        }
        DRAFT => Piece::Block(draft_header(&known) + inside),
        "CodeBlock" | "AppBlock" if !inside.is_empty() => {
            Piece::Block([labels, vec![fenced(text(&known["language"]), content.trim_end())]].concat().join("\n\n"))
        }
        "svg" if element.inner.contains("{#") || element.inner.contains(">{") => {
            Piece::Block(format!("{}\n\n{}", fenced("svg", element.outer), missing("a drawing's computed parts")))
        }
        "svg" => Piece::Block(fenced("svg", element.outer)),
        "escape" => Piece::Inline(without_entities(&content)),
        "br" => Piece::Inline("<br>".into()),
        "divider" | "hr" => Piece::Block("---".into()),
        "icon" => Piece::Inline(arrow(text(&known["name"])).into()),
        "table" if !inside.is_empty() => Piece::Block([labels, vec![table(inside)]].concat().join("\n\n")),
        "table-row" | "tr" => Piece::Line(row(inside)),
        "table-cell" | "td" | "th" => Piece::Inline(format!("{CELL}{shown}")),
        "checkbox" if !is_computed(&["checked"]) => {
            item(if known["checked"] == true || known["defaultChecked"] == true { "[x] " } else { "[ ] " })
        }
        "radio" | "option" if shown.is_empty() => item(&words(&known["value"])),
        "list-item" | "li" | "radio" | "option" | "checkbox" => item(""),
        "button" if !shown.is_empty() => in_place(format!("[{shown}]")),
        _ if !inside.is_empty() && has_records(&known) => Piece::Block(format!("{shown}\n\n{}", data())),
        _ if !inside.is_empty() => match (element.name, element.stands_alone) {
            ("math", true) => Piece::Block(format!("\\[\n{inside}\n\\]")),
            ("math", false) => Piece::Inline(format!("\\({inside}\\)")),
            ("title", true) => Piece::Block(format!("### {inside}")),
            ("title" | "bold" | "b" | "strong", _) => in_place(format!("**{inside}**")),
            ("italic" | "i" | "em", _) => in_place(format!("*{inside}*")),
            ("code", _) if inside.contains(['\n', '`']) => Piece::Block(fenced(text(&known["language"]), inside)),
            ("code", _) => in_place(format!("`{inside}`")),
            ("blockquote", _) => Piece::Block(format!("> {}", inside.replace('\n', "\n> "))),
            (_, false) if labels.is_empty() && !inside.contains('\n') => Piece::Inline(content),
            _ => Piece::Block([labels, vec![shown]].concat().join("\n\n")),
        },
        name if is_layout(name) => in_place(shown),
        // A control is known by its handler. It shows its labels, and its options or the value that it starts with.
        _ if properties.0.iter().any(|(name, _)| matches!(*name, "onChange" | "onClick"))
            && !is_computed(&["options"]) =>
        {
            let option = |option: &Value| format!("- {}", words(option.get("label").unwrap_or(option)));
            let lines = labels.into_iter().chain(items(&known["options"]).map(option));
            Piece::Block(lines.collect::<Vec<_>>().join("\n"))
        }
        _ if properties.0.iter().all(|(_, value)| value.is_some()) && has_rows(&known) => Piece::Block(data()),
        // It was given nothing to show, or only what we show too.
        _ if is_all_shown && !is_computed(&["value"]) => in_place(shown + &ornament()),
        _ => in_place(format!("{shown} {}", unknown()).trim_start().to_owned()),
    }
}

fn has_records(properties: &Value) -> bool {
    properties.as_object().into_iter().flatten().any(|(_, value)| value[0].is_object() || value[0].is_array())
}

fn has_rows(value: &Value) -> bool {
    value.is_array() || value.as_object().is_some_and(|fields| fields.values().any(has_rows))
}

/// Arrows between boxes are the edges of a diagram.
fn arrow(icon: &str) -> &'static str {
    match icon.strip_prefix("arrow-").unwrap_or_default() {
        "down" => "↓",
        "up" => "↑",
        "right" => "→",
        "left" => "←",
        "down-up" | "up-down" => "↕",
        "left-right" | "right-left" => "↔",
        _ => "",
    }
}

fn row(cells: &str) -> String {
    let cell =
        |cell: &str| cell.split_whitespace().collect::<Vec<_>>().join(" ").replace("\\|", "|").replace('|', "\\|");
    format!("| {} |", cells.trim_start_matches(CELL).split(CELL).map(cell).collect::<Vec<_>>().join(" | "))
}

fn table(rows: &str) -> String {
    let lines = rows.lines().map(str::trim).filter(|line| !line.is_empty());
    with_header(lines.map(|line| if line.starts_with('|') { line.to_owned() } else { row(line) }).collect())
}

pub fn without_entities(text: &str) -> String {
    let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&#39;", "'"), ("&apos;", "'"), ("&amp;", "&")];
    entities.iter().fold(text.to_owned(), |text, (entity, character)| text.replace(entity, character))
}
