//! How a text answer comes back: the form and file that a call asks for, and the words of its result.

use super::draft::Entry;
use super::editing::applied;
use super::results::not_saved;
use super::{Block, Context, Ended};
use crate::base::failure::Result;
use crate::base::next_step::NextStep;
use crate::jobs::{Done, Form, Outcome, Output};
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
    /// Return only the JSON that your prompt asks for, repaired.
    #[schemars(extend("default" = false))]
    pub output_json: Option<bool>,
    /// Ask for JSON that must fit this schema. Implies output_json.
    pub json_schema: Option<Map<String, Value>>,
    /// Whether sources are linked. Default: links.
    pub citations: Option<Citations>,
}

impl Presentation {
    pub fn or(self, batch: &Self) -> Self {
        Self {
            json_schema: self
                .json_schema
                .or_else(|| batch.json_schema.clone().filter(|_| self.output_json != Some(false))),
            return_output: self.return_output.or(batch.return_output),
            output_json: self.output_json.or(batch.output_json),
            citations: self.citations.or(batch.citations),
        }
    }

    pub fn check_schema(&self) -> Result<()> {
        self.json_schema.iter().try_for_each(|schema| crate::jobs::schema::check_usable(&schema.clone().into()))
    }

    pub fn output(self, context: &Context, output_file: Option<&str>, entry: &mut Entry) -> Result<Output> {
        self.check_schema()?;
        self.unchecked_output(context, output_file, entry)
    }

    pub fn unchecked_output(self, context: &Context, output_file: Option<&str>, entry: &mut Entry) -> Result<Output> {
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

pub fn summary(outcome: &Outcome, done: &Done) -> String {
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
