//! Cards: drafts, drawings, charts and the like, from the JSON that describes them.

use crate::sites::parts::data::{is_blank, words};
use crate::sites::parts::{Part, apart, one_line};
use crate::sites::{first_text, items, text};
use crate::text::cited::link;
use serde_json::{Value, json};

/// Cards that show their data and nothing else.
const OF_DATA: &str =
    "ask_user comparison featured item itinerary link options places product quiz recipe step translation weather";

/// `None` if the tool called `name` makes no card that we can read.
pub fn parts(name: &str, input: &Value, result: &Value) -> Option<Vec<Part>> {
    let title = Part::Title(first_text(input, &["title", "summary_title"]).to_owned());
    let is_card = name.contains("_display") || name.starts_with("ask_user") || name == "weather_fetch";
    let body = if let Some(source) = input["widget_code"].as_str() {
        let language = if source.trim_start().starts_with("<svg") { "svg" } else { "html" };
        vec![Part::Code { language: language.into(), source: source.into() }]
    } else if name.contains("_compose") {
        drafts(input)?
    } else if let Some(rows) = chart(input).filter(|_| is_card) {
        vec![Part::Data(rows), Part::Text(one_line(text(&input["y_axis"]["title"])))]
    } else if is_card {
        let fetched =
            serde_json::from_str(text(&result["content"][0]["text"])).ok().filter(|_| name == "weather_fetch");
        let mut data = fetched.unwrap_or_else(|| input.clone());
        data.as_object_mut()?.shift_remove("title");
        let is_known = OF_DATA.split(' ').any(|kind| name.starts_with(kind));
        let data = Some(data).filter(|data| !is_blank(data))?;
        [Part::Data(data)].into_iter().chain((!is_known).then(|| Part::undrawn(name))).collect()
    } else {
        return None;
    };
    Some([vec![title], body].concat())
}

/// A tool that shows something new. Where it was given a text, that is most likely what it shows.
pub fn of_unknown_tool(name: &str, input: &Value) -> Vec<Part> {
    match first_text(input, &["content", "body", "markdown", "text"]) {
        "" => vec![Part::unknown(&format!("{name} tool"))],
        written => {
            let title = Part::Title(first_text(input, &["title", "subject"]).to_owned());
            vec![title, Part::Text(written.to_owned()), Part::undrawn(name)]
        }
    }
}

fn drafts(input: &Value) -> Option<Vec<Part>> {
    let variants = input["variants"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
    let draft = |variant: &Value| {
        let subject = one_line(text(&variant["subject"]));
        let subject = if subject.is_empty() { subject } else { format!("Subject: {subject}\n\n") };
        let body = variant["body"].as_str().filter(|body| !body.trim().is_empty())?;
        Some(apart([Part::Title(text(&variant["label"]).to_owned()), Part::Text(subject + body)]))
    };
    Some(variants.iter().map(draft).collect::<Option<Vec<_>>>()?.concat()).filter(|parts| !parts.is_empty())
}

/// A header, and a row for each label of the x axis or for each point.
fn chart(chart: &Value) -> Option<Value> {
    let series = chart["series"].as_array().filter(|series| (1..=100).contains(&series.len()))?;
    let across = text(&chart["x_axis"]["title"]);
    if series.iter().any(|series| items(&series["points"]).len() > 0) {
        let rows = series
            .iter()
            .flat_map(|one| items(&one["points"]).map(|point| json!([one["name"], point["x"], point["y"]])));
        return Some(
            [json!(["", if across.is_empty() { "x" } else { across }, "y"])].into_iter().chain(rows).collect(),
        );
    }
    let labels = chart.get("x_labels").unwrap_or(&chart["x_axis"]["data"]);
    let length = series.iter().map(|series| items(&series["values"]).len()).max().filter(|length| *length > 0)?;
    let header = [across.to_owned()].into_iter().chain(series.iter().map(|series| words(&series["name"]))).collect();
    let row = |at: usize| {
        let values = series.iter().map(|series| &series["values"][at]).map(|value| value.get("value").unwrap_or(value));
        [&labels[at]].into_iter().chain(values).cloned().collect::<Value>()
    };
    Some([header].into_iter().chain((0..length).map(row)).collect())
}

/// Pictures that a search found, as links to their pages.
pub fn gallery(gallery: &Value) -> Vec<Part> {
    let line = |image: &Value| {
        let url = first_text(image, &["page_url", "url"]);
        format!("- {}\n", link(first_text(image, &["title", "source", "page_url", "url"]), url))
    };
    vec![Part::Text(items(&gallery["images"]).map(line).collect())]
}
