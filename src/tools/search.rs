//! `gpt_search` and its batch. Their wording of results is the Python tool's, which scripts match.

use super::context::{Asking, Draft, Entry, Gathered, Sending};
use super::editing::applied;
use super::{Action, Block, Context, Definition, Ended};
use crate::base::failure::Result;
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
    /// Default: true unless output_file
    pub return_output: Option<bool>,
    #[schemars(extend("default" = false))]
    pub output_json: Option<bool>,
    pub json_schema: Option<Map<String, Value>>,
    pub citations: Option<Citations>,
}

#[derive(Deserialize, JsonSchema)]
struct Request {
    query: Option<String>,
    prompt_file: Option<String>,
    output_file: Option<String>,
    /// As in chat
    model: Option<String>,
    #[serde(flatten)]
    presentation: Presentation,
}

#[derive(Deserialize, JsonSchema)]
pub struct Search {
    #[serde(flatten)]
    request: Request,
    use_websearch: Option<bool>,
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
    #[serde(rename = "label")]
    _label: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct SearchBatch {
    #[schemars(with = "Vec<Item>")]
    requests: Vec<Value>,
    #[serde(flatten)]
    presentation: Presentation,
    /// As in chat
    model: Option<String>,
    use_websearch: Option<bool>,
    temporary_chat: Option<bool>,
    #[serde(flatten)]
    asking: Asking,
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
        self.json_schema.iter().try_for_each(|schema| crate::jobs::schema::validator(&schema.clone().into()))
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
    fn job(self, context: &Context, base: &Spec, batch: &Presentation, entry: &mut Entry) -> Result<Spec> {
        entry.expects_search = true;
        let prompt = context.prompt(self.query, self.prompt_file.as_deref())?;
        self.presentation.check_schema()?;
        let output = self.presentation.or(batch).unchecked_output(context, self.output_file.as_deref(), entry)?;
        let spec = Spec { prompt, output, ..base.clone() };
        Ok(match self.model {
            Some(model) => spec.on(model.parse()?),
            None => spec,
        })
    }
}

impl Definition for Search {
    const NAME: &str = "gpt_search";
    const DESCRIPTION: &str = "Research one question on the web with ChatGPT, in a fresh chat. Give query or prompt_file. \
        Returns Markdown with linked sources, or saves it to output_file. output_json gives repaired JSON; json_schema also validates it. use_websearch forces a search.";
    const IS_ONE_STRING: bool = true;

    fn action(self, context: &Context) -> Result<Action> {
        let base = Spec {
            search: self.use_websearch == Some(true),
            ..context.spec(&self.sending, self.temporary_chat, None)?
        };
        let (base, mut entry) = (base.on(context.default_model()?), Entry::default());
        let spec = self.request.job(context, &base, &Presentation::default(), &mut entry)?;
        Draft::single(entry, spec).submit::<Self>(context, self.sending.wait_seconds)
    }

    fn result(ended: &Ended) -> Vec<Block> {
        single_result(ended)
    }
}

impl Definition for SearchBatch {
    const NAME: &str = "gpt_search_batch";
    const DESCRIPTION: &str =
        "Several gpt_search requests at once; choose it over repeated calls. An item's values win over the batch's.";
    const IS_ONE_STRING: bool = true;

    fn action(self, context: &Context) -> Result<Action> {
        let (skip_existing, search) = (self.skip_existing == Some(true), self.use_websearch == Some(true));
        let base = Spec { skip_existing, search, ..context.spec(&self.sending, self.temporary_chat, None)? }
            .on(context.model(self.model.as_deref())?);
        self.presentation.check_schema()?;
        let mut gathered = Gathered::default();
        self.asking.check(context, &mut gathered)?;
        let job = |item: Item, entry: &mut Entry| {
            let spec = item.request.job(context, &base, &self.presentation, entry)?;
            item.asking.add_to(spec, (&self.asking, &self.sending), &mut gathered, context, entry)
        };
        Draft::batch(self.requests, &LABEL_KEYS, job)?.submit::<Self>(context, self.sending.wait_seconds)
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
            "{} has not started the research. It replied:\n\n{text}\n\nIf that is a question, answer it: call deep_research with continuation_id {}, your answer as the query, and any output_file again.",
            site.title(),
            outcome.id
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
