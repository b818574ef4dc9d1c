//! The Markdown reference of every tool, from the definitions that clients get.

use crate::tools::TOOLS;
use serde_json::Value;

pub fn markdown() -> String {
    let sections = TOOLS.iter().map(|tool| {
        let arguments = match rows(&Value::Object(tool.schema.clone()), "") {
            rows if rows.is_empty() => "It takes no arguments.\n".into(),
            rows => format!("| Argument | Type | Notes |\n|---|---|---|\n{rows}"),
        };
        format!("## `{}`\n\n{}\n\n{arguments}", tool.name, tool.description)
    });
    sections.collect::<Vec<_>>().join("\n")
}

/// A row for each property, followed by those of its items.
fn rows(schema: &Value, prefix: &str) -> String {
    let row = |(name, property): (&String, &Value)| {
        let is_required = schema["required"].as_array().is_some_and(|required| required.iter().any(|key| key == name));
        let notes = [
            is_required.then(|| "Required".to_owned()),
            property["description"].as_str().map(|text| text.trim_end_matches('.').replace('\n', " ")),
            property.get("default").map(|default| format!("Default: `{default}`")),
        ];
        let notes = notes.into_iter().flatten().collect::<Vec<_>>().join(". ").replace('|', "\\|");
        let items = rows(&property["items"], &format!("{prefix}{name}[]."));
        format!("| `{prefix}{name}` | {} | {notes} |\n{items}", kind(property))
    };
    schema["properties"].as_object().into_iter().flatten().map(row).collect()
}

fn kind(property: &Value) -> String {
    match (property["enum"].as_array(), property.get("items")) {
        (Some(choices), _) => choices.iter().map(|choice| format!("`{choice}`")).collect::<Vec<_>>().join(", "),
        (_, Some(items)) => format!("array of {}", kind(items)),
        _ => property["type"].as_str().unwrap_or("any").to_owned(),
    }
}
