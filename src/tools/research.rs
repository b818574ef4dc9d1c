//! `deep_research`.

use super::context::{Attached, Draft, Entry, Gathered, Sending};
use super::search::{Presentation, single_result};
use super::{Action, Block, Context, Definition, Ended, history};
use crate::base::failure::Result;
use crate::jobs::{Policy, Spec};
use crate::sites::models::Model;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct Research {
    query: Option<String>,
    prompt_file: Option<String>,
    /// chatgpt or claude
    model: Option<String>,
    #[serde(flatten)]
    attached: Attached,
    output_file: Option<String>,
    /// Default: true unless output_file
    return_output: Option<bool>,
    /// To answer the site's question, or to research further in a chat
    continuation_id: Option<String>,
    #[serde(flatten)]
    sending: Sending,
}

impl Definition for Research {
    const NAME: &str = "deep_research";
    const DESCRIPTION: &str = "Have ChatGPT's Deep Research or Claude's Research write a long report with linked sources. \
        It takes minutes to an hour, and a plan has only some 25 runs a month, so use gpt_search for quick questions. \
        Give query or prompt_file. If the site first asks a question, answer it with continuation_id. \
        timeout_ms is the deadline of the whole run.";

    fn action(self, context: &Context) -> Result<Action> {
        let last = self.continuation_id.as_ref().map(|id| history::last_turn(context.history, id)).transpose()?;
        let mut entry = Entry::default();
        let presentation = Presentation { return_output: self.return_output, ..Presentation::default() };
        let output = presentation.output(context, self.output_file.as_deref(), &mut entry)?;
        let base = context.spec(&self.sending, Some(false), None)?;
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
            Some(last) => history::continued(spec, last, model)?,
            // Research runs on a model of its own, so the usual one gives only the site.
            None => spec.on(model.unwrap_or(Model { name: None, ..context.default_model()? })),
        };
        Draft::single(entry, spec).submit::<Self>(context, self.sending.wait_seconds)
    }

    fn result(ended: &Ended) -> Vec<Block> {
        single_result(ended)
    }
}
