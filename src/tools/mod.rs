//! Arguments to jobs, and outcomes to results. Each tool is defined once here, for every way in.

mod arguments;
mod asking;
mod attachments;
mod batch;
mod causes;
mod chat;
pub mod clients;
mod context;
mod draft;
mod editing;
pub mod find_chats;
mod folders;
pub mod history;
mod images;
mod inputs;
mod keys;
mod list_page;
mod paging;
mod panel;
mod pictures;
mod presentation;
mod preview;
mod provider;
mod research;
mod results;
mod search;
mod secrets;
mod shape;
pub mod status;
mod submission;
pub mod usage;
mod words;

pub use causes::Causes;
pub use context::{Context, MOST_ITEMS};
pub use draft::Layout;
pub use inputs::replaces_input;
pub use list_page::ListPage;
pub use results::{Block, Item, Report, State, ToolResult, word_failures};

use crate::base::door::Door;
use crate::base::failure::{Failure, Result, bad_argument, bad_input};
use crate::jobs::{Call, Outcome, Plan};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use std::sync::LazyLock;

/// A client that defers tools shows a model only this and their names. Claude Code cuts it at 2 KB.
pub const INSTRUCTIONS: &str = include_str!("instructions.txt").trim_ascii_end();

/// What a call asks for, once its arguments and files have been read.
pub enum Action {
    Submit {
        call: Box<Call>,
        wait_seconds: Option<f64>,
    },
    Inquire(status::Inquiry),
    /// The calls of the caller's directory.
    List(ListPage),
    Cancel {
        id: String,
    },
    Find(find_chats::ChatSearch),
    Usage(crate::jobs::Period),
}

#[derive(Clone, Copy, PartialEq)]
pub enum ToolEffect {
    Reads,
    Sends,
    Cancels,
}

#[derive(Clone, Copy, PartialEq)]
enum ResultForm {
    /// Any blocks, and a closing note.
    Blocks,
    /// Scripts of the Python tool expect one text block, repeated as structured content.
    OneString,
    /// One string that agents parse too, so no note goes beside it and no sentence in its place.
    Parsed,
}

/// How one tool reads its arguments and words its result.
trait Definition: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const DESCRIPTION: &str;
    const EFFECT: ToolEffect = ToolEffect::Sends;
    const FORM: ResultForm = ResultForm::Blocks;
    /// It tells another chat what was said under its `continuation_id`, so it needs those words.
    const QUOTES_HISTORY: bool = false;

    fn action(self, context: &Context) -> Result<Action>;

    fn result(_ended: &Ended) -> Vec<Block> {
        Vec::new()
    }

    /// For a call that is no batch: what it reports, given the item of its last job.
    fn reported(_ended: &Ended, last: Item) -> Item {
        last
    }

    /// The parts of the result whose openings a preview shows, if that is not just its own opening.
    fn highlights(_ended: &Ended) -> Vec<String> {
        Vec::new()
    }
}

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub effect: ToolEffect,
    pub schema: Map<String, Value>,
    pub quotes_history: bool,
    form: ResultForm,
    action: fn(Value, &Context) -> Result<Action>,
    result: fn(&Ended) -> Vec<Block>,
    reported: fn(&Ended, Item) -> Item,
    highlights: fn(&Ended) -> Vec<String>,
}

/// A call whose jobs have all ended.
pub struct Ended<'a> {
    pub id: &'a str,
    pub plan: &'a Plan,
    /// By position in the call.
    pub outcomes: &'a [(usize, Outcome)],
    pub client: clients::Client,
}

pub static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    vec![
        Tool::of::<search::Search>(),
        Tool::of::<search::SearchBatch>(),
        Tool::of::<images::ImageGen>(),
        Tool::of::<images::ImageGenBatch>(),
        Tool::of::<provider::ProviderBatch>(),
        Tool::of::<research::DeepResearch>(),
        Tool::of::<chat::Chat>(),
        Tool::of::<panel::Consensus>(),
        Tool::of::<panel::Conversation>(),
        Tool::of::<chat::Summarize>(),
        Tool::of::<status::StatusArguments>(),
        Tool::of::<find_chats::FindChats>(),
        Tool::of::<status::Cancel>(),
        Tool::of::<usage::UsageReport>(),
    ]
});

pub fn find(name: &str) -> Result<&'static Tool> {
    TOOLS.iter().find(|tool| tool.name == name).ok_or_else(|| {
        let names: Vec<_> = TOOLS.iter().map(|tool| tool.name).collect();
        bad_input(format!("There is no tool `{name}`. The tools are: {}.", names.join(", ")))
    })
}

impl Tool {
    fn of<T: Definition>() -> Self {
        Self {
            name: T::NAME,
            description: T::DESCRIPTION,
            effect: T::EFFECT,
            schema: arguments::schema::<T>(),
            quotes_history: T::QUOTES_HISTORY,
            form: T::FORM,
            action: |given, context| arguments::typed::<T>(given)?.action(context),
            result: T::result,
            reported: T::reported,
            highlights: T::highlights,
        }
    }

    fn takes(&self, key: &str) -> bool {
        self.schema["properties"].get(key).is_some()
    }

    /// The id of the chat that the call as a whole continues, for the front to replace with its full form.
    pub fn own_continued_id<'a>(&self, given: &'a mut Map<String, Value>) -> Option<&'a mut String> {
        let Value::String(id) = given.get_mut("continuation_id")? else { return None };
        (self.effect == ToolEffect::Sends && !id.is_empty()).then_some(id)
    }

    /// Checks the arguments and reads the caller's files. Nothing has been sent if this fails.
    pub fn action(&self, given: Map<String, Value>, context: &Context) -> Result<Action> {
        let (known, unknown) = arguments::coerced(&self.schema, given)?;
        if let Some(key) = unknown.keys().find(|key| TOOLS.iter().any(|tool| tool.takes(key))) {
            let refusal = bad_argument(format!("`{key}` does not go with this kind of call."));
            // A command has flags and its help, and no keys.
            let keys = (context.door != Door::CommandLine).then(|| arguments::name_known(&self.schema));
            return Err(keys.into_iter().fold(refusal, Failure::and));
        }
        if !unknown.is_empty() {
            return Err(bad_input(arguments::name_unknown(&self.schema, unknown.keys())));
        }
        inputs::Inputs::named_in(&known, context).guard(context, || (self.action)(known, context))
    }
}

/// The ids that a sending tool's arguments continue, whose histories its context needs.
pub fn continued_ids(tool: &Tool, given: &Map<String, Value>) -> Vec<String> {
    let id_of = |id: &Value| id.as_str().map(str::trim).filter(|id| !id.is_empty()).map(str::to_owned);
    let listed = arguments::item(given.get("requests").unwrap_or(&Value::Null));
    let items = listed.as_array().map_or(std::slice::from_ref(&*listed), Vec::as_slice).iter().take(MOST_ITEMS);
    let of_items = items.filter_map(|item| id_of(&arguments::item(item)["continuation_id"]));
    of_items.chain(given.get("continuation_id").and_then(id_of)).filter(|_| tool.effect == ToolEffect::Sends).collect()
}
