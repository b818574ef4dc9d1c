//! `deep_research`.

use super::asking::{Attached, Gathered};
use super::draft::{Draft, Entry};
use super::presentation::{Presentation, single_result};
use super::submission::Sending;
use super::{Action, Block, Context, Definition, Ended, history};
use crate::base::failure::Result;
use crate::jobs::{Policy, Spec};
use crate::sites::models::Model;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct DeepResearch {
    /// What to research, or your reply to the site's question.
    query: Option<String>,
    /// A file with the prompt, in place of query.
    prompt_file: Option<String>,
    /// chatgpt or claude.
    model: Option<String>,
    #[serde(flatten)]
    attached: Attached,
    /// Overwrite this file with the report instead of returning it.
    output_file: Option<String>,
    /// Return the text even with output_file.
    return_output: Option<bool>,
    /// The id of the research to go on with.
    continuation_id: Option<String>,
    #[serde(flatten)]
    sending: Sending,
}

impl Definition for DeepResearch {
    const NAME: &str = "deep_research";
    const DESCRIPTION: &str = "Get a long report with linked sources from ChatGPT's Deep Research or Claude's \
        Research. It takes up to an hour, and a plan has only some 25 runs a month, so use gpt_search unless the \
        user wants a thorough report. If the site first asks a question, call this again with your reply and the \
        continuation_id.";

    fn action(self, context: &Context) -> Result<Action> {
        let last = self.continuation_id.as_ref().map(|id| history::last_turn(context.history, id)).transpose()?;
        let mut entry = Entry::default();
        let presentation = Presentation { return_output: self.return_output, ..Presentation::default() };
        let output = presentation.output(context, self.output_file.as_deref(), &mut entry)?;
        let base = context.spec(&self.sending, Some(false))?;
        entry.warnings.extend(
            context.settings.temporary_chat.then(|| "Research cannot be temporary, so this chat is saved.".into()),
        );
        let research_timeout_ms = self.sending.timeout_ms.unwrap_or(base.policy.research_timeout_ms);
        let spec = Spec {
            prompt: context.prompt(self.query, self.prompt_file.as_deref())?,
            policy: Policy { research_timeout_ms, ..base.policy },
            message_budget: last.and_then(|last| last.spec.message_budget),
            research: Some(true),
            output,
            ..base
        };
        let spec = Gathered::default().attach(self.attached, spec, context, &mut entry)?;
        let model = self.model.map(|model| model.parse::<Model>()).transpose()?;
        let spec = match last {
            Some(last) => history::continued(spec, last, model, None)?,
            // Research runs on a model of its own, so the usual one gives only the site.
            None => spec.on(model.unwrap_or(Model { name: None, ..context.model(None, None)? })),
        };
        Draft::single(entry, spec).submit::<Self>(context, &self.sending)
    }

    fn result(ended: &Ended) -> Vec<Block> {
        single_result(ended)
    }
}
