//! The merged transport's cards. Those that we read are turned into the JSON that the classic transport has.

use super::assembly::{Assembly, Research};
use super::cards;
use super::proto::messages;
use crate::sites::parts::Part;
use prost::Message;
use prost::encoding::decode_key;
use serde_json::{Value, json};

/// Field numbers of what tools report of their work. Among the tools' rows, these are steps.
const REPORTS: [u32; 8] = [4, 5, 23, 24, 25, 28, 29, 30];
/// Field numbers of the site's offers of apps, connectors and next steps.
const OFFERS: [u32; 7] = [21, 31, 35, 36, 39, 40, 41];
const NAMES: [(u32, &str); 8] = [
    (4, "list of links"),
    (6, "map"),
    (14, "sports card"),
    (15, "list of places"),
    (20, "request to take over the browser"),
    (28, "table"),
    (38, "annotated image"),
    (42, "code review"),
];

messages! {
    Display {
        8 => gallery: Option<Gallery> as (message, optional),
        9 => research: Option<ResearchCard> as (message, optional),
        11 => file: Option<File> as (message, optional),
        12 => client_tool: Option<ToolCall> as (message, optional),
        26 => app: Option<ToolCall> as (message, optional),
        27 => several: Option<Files> as (message, optional),
    }
    // The same message again. Each field has the name of a classic tool.
    Cards {
        13 => weather_display: Option<Weather> as (message, optional),
        16 => product_display: Option<Products> as (message, optional),
        17 => item_display: Option<Items> as (message, optional),
        18 => itinerary_display: Option<Itinerary> as (message, optional),
        19 => message_compose: Option<Drafts> as (message, optional),
        22 => recipe_display: Option<Recipe> as (message, optional),
        32 => quiz_display: Option<Quiz> as (message, optional),
        33 => translation_display: Option<Translation> as (message, optional),
        34 => chart_display: Option<Chart> as (message, optional),
    }
    ResearchCard {
        1 => status: i32 as (int32),
    }
    ToolCall {
        1 => name: String as (string),
        2 => input: String as (string),
    }
    Files {
        1 => files: Vec<File> as (message, repeated),
    }
    File {
        3 => title: String as (string),
        9 => sandbox_path: String as (string),
        12 => delivery_role: i32 as (int32),
        26 => availability: i32 as (int32),
    }
    Gallery {
        1 => images: Vec<Picture> as (message, repeated),
    }
    Picture {
        2 => url: String as (string),
        4 => title: String as (string),
        6 => page_url: String as (string),
    }
    Drafts {
        2 => title: String as (string),
        3 => variants: Vec<Draft> as (message, repeated),
    }
    Draft {
        1 => label: String as (string),
        2 => subject: String as (string),
        3 => body: String as (string),
    }
    Chart {
        2 => title: String as (string),
        3 => series: Vec<Series> as (message, repeated),
        4 => x_labels: Vec<String> as (string, repeated),
        5 => x_axis: Option<Axis> as (message, optional),
        6 => y_axis: Option<Axis> as (message, optional),
    }
    Series {
        1 => name: String as (string),
        2 => values: Vec<Number> as (message, repeated),
        3 => points: Vec<Point> as (message, repeated),
    }
    Number {
        1 => value: Option<f64> as (double, optional),
    }
    Point {
        1 => x: f64 as (double),
        2 => y: f64 as (double),
    }
    Axis {
        1 => title: String as (string),
    }
    Weather {
        1 => title: String as (string),
        2 => country: String as (string),
        3 => current: Option<Conditions> as (message, optional),
        4 => daily: Vec<Forecast> as (message, repeated),
    }
    Conditions {
        1 => temperature: f64 as (double),
        3 => condition: String as (string),
    }
    Forecast {
        2 => day: String as (string),
        3 => high: f64 as (double),
        4 => precipitation_chance: i32 as (int32),
    }
    Products {
        2 => products: Vec<Product> as (message, repeated),
        3 => summary: String as (string),
    }
    Product {
        1 => name: String as (string),
        2 => price: String as (string),
        3 => blurb: String as (string),
        4 => url: String as (string),
        5 => attributes: Vec<Attribute> as (message, repeated),
    }
    Attribute {
        1 => label: String as (string),
        2 => value: String as (string),
        3 => has: Option<bool> as (bool, optional),
    }
    Items {
        2 => title: String as (string),
        3 => items: Vec<Item> as (message, repeated),
        5 => summary: String as (string),
    }
    Item {
        1 => title: String as (string),
        2 => description: String as (string),
        3 => bullets: Vec<Words> as (message, repeated),
        5 => prompt: Option<Words> as (message, optional),
    }
    Words {
        1 => text: String as (string),
    }
    Itinerary {
        1 => title: String as (string),
        2 => days: Vec<Day> as (message, repeated),
        3 => summary: String as (string),
    }
    Day {
        1 => day: String as (string),
        2 => stops: Vec<Stop> as (message, repeated),
    }
    Stop {
        1 => name: String as (string),
        2 => time: String as (string),
        3 => blurb: String as (string),
    }
    Recipe {
        1 => title: String as (string),
        2 => description: String as (string),
        3 => servings: Option<i32> as (int32, optional),
        4 => ingredients: Vec<Ingredient> as (message, repeated),
        5 => steps: Vec<Step> as (message, repeated),
        6 => notes: String as (string),
    }
    Ingredient {
        1 => id: String as (string),
        2 => name: String as (string),
        3 => amount: Option<f64> as (double, optional),
        4 => unit: String as (string),
    }
    Step {
        2 => title: String as (string),
        3 => content: String as (string),
    }
    Quiz {
        1 => title: String as (string),
        2 => questions: Vec<QuizQuestion> as (message, repeated),
        4 => summary: String as (string),
    }
    QuizQuestion {
        1 => prompt: String as (string),
        2 => options: Vec<Choice> as (message, repeated),
        3 => explanation: String as (string),
        4 => hint: String as (string),
    }
    Choice {
        1 => text: String as (string),
        2 => correct: Option<bool> as (bool, optional),
    }
    Translation {
        1 => from: String as (string),
        2 => to: String as (string),
        5 => text: String as (string),
        6 => translation: String as (string),
        7 => pronunciation: String as (string),
        8 => summary: String as (string),
    }
}

impl Assembly {
    /// `is_inline` is false for a card among the rows of thinking and tools.
    pub fn display(&mut self, bytes: &[u8], is_inline: bool) {
        let Ok((kind, _)) = decode_key(&mut &*bytes) else { return };
        let display = Display::decode(bytes).unwrap_or_default();
        if let Some(card) = display.research {
            if self.research != Research::Reported {
                self.research = card.state();
            }
        } else if let Some(call) = display.app.or(display.client_tool) {
            let input: Value = serde_json::from_str(&call.input).unwrap_or_default();
            self.tool(&json!({"name": call.name, "input": input, "is_mcp_app": kind == 26}), &Value::Null);
        } else if let Some(files) = display.file.map(|file| vec![file]).or(display.several.map(|several| several.files))
        {
            files.iter().for_each(|file| self.file_card(file));
        } else if let Some(parts) =
            display.gallery.map(|gallery| cards::gallery(&json!(gallery))).or_else(|| card(bytes))
        {
            self.other(parts);
        } else if !OFFERS.contains(&kind) && (is_inline || !REPORTS.contains(&kind)) {
            let name = NAMES.iter().find(|(number, _)| *number == kind).map(|(_, name)| name.to_string());
            self.other([Part::unknown(&name.unwrap_or_else(|| format!("card of kind {kind}")))]);
        }
    }

    fn file_card(&mut self, file: &File) {
        const UPLOADED: i32 = 3;
        const REMOVED: i32 = 2;
        match file.sandbox_path.as_str() {
            _ if file.delivery_role == UPLOADED || file.availability == REMOVED => {}
            // The stream only names an artifact. The stored chat has its text.
            "" => {
                self.make_way_for_report();
                self.other([Part::unknown(&format!("artifact {}", file.title))]);
            }
            path => self.file(path),
        }
    }
}

impl ResearchCard {
    fn state(&self) -> Research {
        const FAILED: [i32; 3] = [6, 7, 9];
        // A run that has completed is still awaited until its report is seen, which may be only in the stored chat.
        if FAILED.contains(&self.status) { Research::Failed(String::new()) } else { Research::Running }
    }
}

pub fn shows_running_research(bytes: &[u8]) -> bool {
    Display::decode(bytes)
        .ok()
        .and_then(|display| display.research)
        .is_some_and(|card| card.state() == Research::Running)
}

fn card(bytes: &[u8]) -> Option<Vec<Part>> {
    let all = json!(Cards::decode(bytes).ok()?);
    let (name, input) = all.as_object()?.iter().find(|(_, input)| !input.is_null())?;
    cards::parts(name, input, &Value::Null)
}
