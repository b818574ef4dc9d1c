//! Formulas, charts and other widgets, whose data is in their marker or in its reference.

use crate::sites::parts::data::words;
use crate::sites::parts::{Part, apart, one_line};
use crate::sites::{first_text, items, text};
use serde_json::{Map, Value};

/// `described` is the marker's argument: JSON with the widget's kind as its only key.
pub fn parts(described: &str, reference: &Value) -> Option<Vec<Part>> {
    let (kind, written) = kind_and_data(described).unwrap_or_default();
    let kind = if kind.is_empty() { text(&reference["data"]["widget_type"]) } else { &kind };
    [&reference["data"], &written].into_iter().find_map(|data| match data.get("content").unwrap_or(data) {
        Value::String(formula) if kind.contains("math") => Some(vec![Part::Text(match kind.contains("inline") {
            true => format!("\\({}\\)", one_line(formula)),
            false => format!("\\[\n{}\n\\]", one_line(formula)),
        })]),
        Value::String(source) if !source.trim().is_empty() => {
            let language = data["language"].as_str().or(kind.contains("mermaid").then_some("mermaid"));
            let source = source.replace(is_marker_character, "");
            let code = Part::Code { language: language.unwrap_or_default().into(), source };
            Some([code].into_iter().chain(language.is_none().then(|| Part::undrawn(kind))).collect())
        }
        content => chart(content).or_else(|| records(kind, content)),
    })
}

pub fn unknown(marker: &str, arguments: &[&str]) -> Part {
    let kind = arguments.first().and_then(|described| kind_and_data(described)).filter(|_| marker == "genui");
    Part::unknown(&format!("{} widget", kind.map_or(marker.to_owned(), |(kind, _)| kind)))
}

pub fn is_marker_character(character: char) -> bool {
    ('\u{e200}'..='\u{e206}').contains(&character)
}

fn kind_and_data(described: &str) -> Option<(String, Value)> {
    serde_json::from_str::<Map<String, Value>>(described).ok()?.into_iter().next()
}

fn chart(chart: &Value) -> Option<Vec<Part>> {
    let first = chart["data"].as_array()?.first()?.as_object()?;
    let series = |key: &str| items(&chart["series"]).take(100).find(|series| series["dataKey"] == key);
    let mut keys: Vec<&str> =
        Vec::from_iter(Some(first_text(chart, &["xKey", "nameKey"])).filter(|key| !key.is_empty()));
    for key in items(&chart["series"]).map(|series| text(&series["dataKey"])).chain(first.keys().map(String::as_str)) {
        keys.extend((!key.is_empty() && !keys.contains(&key)).then_some(key));
        (keys.len() <= 100).then_some(())?;
    }
    let columns: Vec<_> = keys.into_iter().map(|key| (key, series(key).unwrap_or(&Value::Null))).collect();
    let header = columns.iter().map(|(key, series)| series["label"].as_str().unwrap_or(key)).collect();
    let row = |(at, row): (usize, &Value)| {
        let cell = |(key, series): &(&str, &Value)| match (chart["formattedData"][at][key].as_str(), words(&row[key])) {
            (Some(formatted), _) => formatted.to_owned(),
            (_, value) if value.is_empty() => value,
            (_, value) => format!("{}{value}{}", text(&series["valuePrefix"]), text(&series["valueSuffix"])),
        };
        columns.iter().map(cell).collect::<Value>()
    };
    let rows = [header].into_iter().chain(items(&chart["data"]).enumerate().map(row)).collect();
    let meta = chart.get("meta").unwrap_or(chart);
    let [title, description, footer] = ["title", "description", "footer"].map(|key| one_line(text(&meta[key])));
    Some(apart([Part::Title(title), Part::Text(description), Part::Data(rows), Part::Text(footer)]))
}

/// A widget whose content the model wrote out, such as a quiz. One that points to search results has it elsewhere.
fn records(kind: &str, content: &Value) -> Option<Vec<Part>> {
    let has_records = content.as_object()?.values().any(|value| value[0].is_object());
    let points_elsewhere = content.to_string().split("\"turn").skip(1).any(|id| id.starts_with(char::is_numeric));
    (has_records && !points_elsewhere).then(|| vec![Part::Data(content.clone()), Part::undrawn(kind)])
}
