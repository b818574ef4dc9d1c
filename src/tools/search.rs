//! `gpt_search` and its batch. Their wording of results is the Python tool's, which scripts match.

use super::context::{Asking, Draft, Entry, Gathered, Sending};
use super::editing::applied;
use super::{Action, Block, Context, Definition, Ended, ResultForm};
use crate::base::failure::Result;
use crate::base::next_step::NextStep;
use crate::jobs::{Done, Form, Outcome, Output, Spec, output};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Citations {
    Links,
    None,
}

/// How a text answer comes back.
#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct Presentation {
    /// Return the text even with output_file.
    pub return_output: Option<bool>,
    /// Give only the answer's JSON, repaired.
    #[schemars(extend("default" = false))]
    pub output_json: Option<bool>,
    /// Get JSON that is checked against this JSON Schema.
    pub json_schema: Option<Map<String, Value>>,
    /// Whether sources are linked. Default: links.
    pub citations: Option<Citations>,
}

#[derive(Deserialize, JsonSchema)]
struct Request {
    /// The question.
    query: Option<String>,
    /// A file with the prompt, in place of query.
    prompt_file: Option<String>,
    /// Save the answer here instead of returning it.
    output_file: Option<String>,
    /// chatgpt, claude, or a name such as chatgpt:pro or claude:opus. Default: the user's setting.
    model: Option<String>,
    #[serde(flatten)]
    presentation: Presentation,
}

#[derive(Deserialize, JsonSchema)]
pub struct Search {
    #[serde(flatten)]
    request: Request,
    /// Force a web search. Without it, the model may answer from memory.
    use_websearch: Option<bool>,
    /// Keep the chat out of the account's history; it cannot be continued.
    temporary_chat: Option<bool>,
    #[serde(flatten)]
    sending: Sending,
}

#[derive(Deserialize, JsonSchema)]
struct Item {
    #[serde(flatten)]
    request: Request,
    #[serde(flatten)]
    asking: Asking,
    /// Its name in the result.
    #[serde(rename = "label")]
    _label: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct SearchBatch {
    /// One item for each question.
    #[schemars(with = "Vec<Item>")]
    requests: Vec<Value>,
    #[serde(flatten)]
    presentation: Presentation,
    /// chatgpt, claude, or a name such as chatgpt:pro or claude:opus. Default: the user's setting.
    model: Option<String>,
    /// Force a web search. Without it, the model may answer from memory.
    use_websearch: Option<bool>,
    /// Keep the chat out of the account's history; it cannot be continued.
    temporary_chat: Option<bool>,
    #[serde(flatten)]
    asking: Asking,
    /// Skip items that an earlier run has saved.
    skip_existing: Option<bool>,
    #[serde(flatten)]
    sending: Sending,
}

pub const LABEL_KEYS: [&str; 3] = ["label", "output_file", "prompt_file"];

impl Presentation {
    fn or(self, batch: &Self) -> Self {
        Self {
            json_schema: self
                .json_schema
                .or_else(|| batch.json_schema.clone().filter(|_| self.output_json != Some(false))),
            return_output: self.return_output.or(batch.return_output),
            output_json: self.output_json.or(batch.output_json),
            citations: self.citations.or(batch.citations),
        }
    }

    fn check_schema(&self) -> Result<()> {
        self.json_schema.iter().try_for_each(|schema| crate::jobs::schema::check_usable(&schema.clone().into()))
    }

    pub fn output(self, context: &Context, output_file: Option<&str>, entry: &mut Entry) -> Result<Output> {
        self.check_schema()?;
        self.unchecked_output(context, output_file, entry)
    }

    fn unchecked_output(self, context: &Context, output_file: Option<&str>, entry: &mut Entry) -> Result<Output> {
        let file = output_file.map(|given| context.output_path(given)).transpose()?;
        entry.returns_text = self.return_output.unwrap_or(file.is_none());
        let schema = self.json_schema.map(Value::Object);
        let wants_json = schema.is_some() || self.output_json == Some(true);
        let form = if wants_json {
            Form::Json { schema }
        } else {
            Form::Markdown { links: self.citations != Some(Citations::None) }
        };
        Ok(Output::Text { form, file })
    }
}

impl Request {
    fn job(self, context: &Context, base: Spec, batch: &Presentation, entry: &mut Entry) -> Result<Spec> {
        entry.expects_search = true;
        let prompt = context.prompt(self.query, self.prompt_file.as_deref())?;
        self.presentation.check_schema()?;
        let output = self.presentation.or(batch).unchecked_output(context, self.output_file.as_deref(), entry)?;
        let spec = Spec { prompt, output, ..base };
        Ok(match self.model {
            Some(model) => spec.on(model.parse()?),
            None => spec,
        })
    }
}

impl Definition for Search {
    const NAME: &str = "gpt_search";
    const DESCRIPTION: &str = "Look up one question on the web through ChatGPT or Claude, and get a Markdown answer \
        with linked sources, usually within a minute. The model decides whether to search, so set use_websearch when \
        the facts must be current. To send files or follow up, use chat.";
    const FORM: ResultForm = ResultForm::OneString;

    fn action(self, context: &Context) -> Result<Action> {
        let base =
            Spec { search: self.use_websearch == Some(true), ..context.spec(&self.sending, self.temporary_chat)? };
        let (base, mut entry) = (base.on(context.model(None, None)?), Entry::default());
        let spec = self.request.job(context, base, &Presentation::default(), &mut entry)?;
        Draft::single(entry, spec).submit::<Self>(context, &self.sending)
    }

    fn result(ended: &Ended) -> Vec<Block> {
        single_result(ended)
    }
}

impl Definition for SearchBatch {
    const NAME: &str = "gpt_search_batch";
    const DESCRIPTION: &str = "Look up several independent questions at once, each as gpt_search does. Use it \
        instead of repeated calls. An item's files add to the batch's, and its other options win.";
    const FORM: ResultForm = ResultForm::OneString;

    fn action(self, context: &Context) -> Result<Action> {
        let (skip_existing, search) = (self.skip_existing == Some(true), self.use_websearch == Some(true));
        let base = Spec { skip_existing, search, ..context.spec(&self.sending, self.temporary_chat)? };
        let model = context.model(self.model.as_deref(), self.asking.reasoning_effort)?;
        self.presentation.check_schema()?;
        let mut gathered = Gathered::default();
        self.asking.check(context, &mut gathered)?;
        let job = |item: Item, entry: &mut Entry| {
            let base = base.clone().on(model.clone().yielding_to(item.asking.reasoning_effort));
            let spec = item.request.job(context, base, &self.presentation, entry)?;
            item.asking.add_to(spec, &self.asking, &mut gathered, context, entry)
        };
        Draft::batch(self.requests, &LABEL_KEYS, job)?.submit::<Self>(context, &self.sending)
    }

    fn result(ended: &Ended) -> Vec<Block> {
        let sections = ended.entries().map(|(entry, outcome)| match outcome.done() {
            Err(failure) => format!("[{}] FAILED: {failure}", entry.label),
            Ok(done) if !entry.returns_text => format!("[{}] {}", entry.label, summary(outcome, done)),
            Ok(done) if output::target(&outcome.output).is_none() => format!("## {}\n\n{}", entry.label, done.text),
            Ok(done) => format!("## {}\n\n{}\n\n{}", entry.label, summary(outcome, done), done.text),
        });
        vec![Block::Text(
            Some(sections.collect::<Vec<_>>().join("\n\n"))
                .filter(|text| !text.is_empty())
                .unwrap_or(NO_REQUESTS.into()),
        )]
    }
}

pub const NO_REQUESTS: &str = "No requests provided.";

pub fn single_result(ended: &Ended) -> Vec<Block> {
    let text = |(entry, outcome): (Entry, &Outcome)| match outcome.done() {
        Err(failure) => failure.to_string(),
        Ok(Done { is_question: true, site, text, .. }) => format!(
            "{} has not started the research. It replied:\n\n{text}\n\n{}",
            site.title(),
            ended.client.door.sentence(&NextStep::AnswerAboutResearch(outcome.id.clone()))
        ),
        Ok(Done { edit: Some(edit), .. }) if outcome.output.applies_edit() && !edit.changes.is_empty() => {
            applied(edit, outcome)
        }
        Ok(done) if entry.returns_text => done.text.clone(),
        Ok(done) => summary(outcome, done),
    };
    ended.entries().map(text).map(Block::Text).collect()
}

pub fn not_saved(path: impl std::fmt::Display) -> String {
    format!("Not saved: {path} was changed, removed or named by a newer call")
}

fn summary(outcome: &Outcome, done: &Done) -> String {
    let site = done.site.title();
    let Output::Text { form, file } = &outcome.output else { return String::new() };
    let is_json = matches!(form, Form::Json { .. }).then_some(done.raw.is_some());
    let unreturned = "return_output=False and no output_file was provided.";
    match (file.as_ref().map(|file| file.display()), is_json) {
        (Some(path), _) if outcome.is_displaced() => not_saved(path),
        (Some(path), _) if done.skipped => format!("Skipped: {path} already holds the answer to this prompt"),
        (Some(path), None) => format!("Saved {site} response to {path}"),
        (Some(path), Some(true)) => format!("Saved {site} response to {path} (normalized to valid JSON)"),
        (Some(path), Some(false)) => {
            format!("Saved raw {site} response to {path} (JSON post-processing did not produce valid JSON)")
        }
        (None, None) => format!("{site} response completed. {unreturned}"),
        (None, Some(true)) => format!("{site} response completed and normalized to valid JSON. {unreturned}"),
        (None, Some(false)) => {
            format!("{site} response completed, but JSON post-processing did not produce valid JSON. {unreturned}")
        }
    }
}
