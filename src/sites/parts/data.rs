//! The data of a chart or a card as Markdown: rows as a table, anything else as a list.

use super::one_line;
use serde_json::Value;

/// Records with more fields than this are listed instead.
const MOST_COLUMNS: usize = 12;

pub fn markdown(data: &Value) -> String {
    if let Some(table) = table(data) {
        return table;
    }
    let Some(fields) = data.as_object() else { return list(data, "") };
    let block = |(name, value): (&String, &Value)| match table(value) {
        Some(table) => format!("{}:\n\n{table}", label(name)),
        None => item(Some(name), value, ""),
    };
    let blocks = fields.iter().filter(|(_, value)| !is_blank(value)).map(block);
    blocks.fold(String::new(), |text, block| {
        let goes_on_listing = block.starts_with('-') && !text.ends_with('|');
        text + if goes_on_listing { "\n" } else { "\n\n" } + &block
    })
}

pub fn is_blank(data: &Value) -> bool {
    match data {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(values) => values.iter().all(is_blank),
        Value::Object(fields) => fields.values().all(is_blank),
        _ => false,
    }
}

/// A value on one line, as a page would show it.
pub fn words(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => one_line(text),
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        Value::Array(values) => values.iter().map(words).collect::<Vec<_>>().join(", "),
        other => one_line(&other.to_string()),
    }
}

fn label(name: &str) -> String {
    one_line(&name.replace('_', " "))
}

fn is_plain(value: &Value) -> bool {
    match value {
        Value::Array(values) => values.iter().all(|value| value.is_number()),
        Value::Object(_) => is_blank(value),
        other => other.as_str().is_none_or(|text| !text.trim().contains('\n')),
    }
}

/// A list of flat records, or of rows whose first is the header.
fn table(data: &Value) -> Option<String> {
    let entries = data.as_array().filter(|entries| !entries.is_empty())?;
    let rows: Vec<Vec<String>> = if entries[0].is_array() {
        let cells = |row: &Value| Some(row.as_array()?.iter().map(words).collect());
        entries.iter().map(cells).collect::<Option<_>>()?
    } else {
        let mut names: Vec<&String> = Vec::new();
        for entry in entries {
            for (name, value) in entry.as_object()? {
                names.extend((!names.contains(&name) && !is_blank(value)).then_some(name));
                (is_plain(value) && names.len() <= MOST_COLUMNS).then_some(())?;
            }
        }
        let cells = |entry: &Value| names.iter().map(|name| words(&entry[name])).collect();
        [names.iter().map(|name| label(name)).collect()].into_iter().chain(entries.iter().map(cells)).collect()
    };
    let line = |cells: &Vec<String>| {
        format!("| {} |", cells.iter().map(|cell| cell.replace('|', "\\|")).collect::<Vec<_>>().join(" | "))
    };
    Some(with_header(rows.iter().map(line).collect()))
}

/// The lines of a table, with the rule that makes the first its header.
pub fn with_header(mut lines: Vec<String>) -> String {
    let width = |line: &String| line.matches(" | ").count() + 1;
    let Some(columns) = lines.iter().map(width).max() else { return String::new() };
    let padding = "  |".repeat(columns - width(&lines[0]));
    lines[0] += &format!("{padding}\n|{}", "---|".repeat(columns));
    lines.join("\n")
}

fn list(data: &Value, margin: &str) -> String {
    let entries: Vec<(Option<&String>, &Value)> = match data {
        Value::Object(fields) => fields.iter().map(|(name, value)| (Some(name), value)).collect(),
        Value::Array(values) => values.iter().map(|value| (None, value)).collect(),
        other => vec![(None, other)],
    };
    let entries = entries.into_iter().filter(|(_, value)| !is_blank(value));
    entries.map(|(name, value)| item(name, value, margin)).collect::<Vec<_>>().join("\n")
}

fn item(name: Option<&String>, value: &Value, margin: &str) -> String {
    let (lead, inner) = (name.map(|name| format!("{}: ", label(name))).unwrap_or_default(), format!("{margin}  "));
    match value {
        _ if is_plain(value) => format!("{margin}- {lead}{}", words(value)),
        Value::String(text) => {
            format!("{margin}- {lead}{}", text.lines().map(one_line).collect::<Vec<_>>().join(&format!("\n{inner}")))
        }
        _ if name.is_some() => format!("{margin}- {}\n{}", lead.trim_end(), list(value, &inner)),
        // A record in a list has its first field beside the dash, and the others under that.
        _ => format!("{margin}- {}", list(value, &inner).trim_start().trim_start_matches("- ")),
    }
}
