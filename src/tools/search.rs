//! `gpt_search` and its batch. Their wording of results is the Python tool's, which scripts match.

use super::asking::{Asking, Gathered};
use super::batch::{LABEL_KEYS, NO_REQUESTS};
use super::draft::{Draft, Entry};
use super::presentation::{Presentation, single_result, summary};
use super::submission::Sending;
use super::{Action, Block, Context, Definition, Ended, ResultForm};
use crate::base::failure::Result;
use crate::jobs::{Spec, output};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize, JsonSchema)]
struct SearchRequest {
    /// The question.
    query: Option<String>,
    /// A file with the prompt, in place of query.
    prompt_file: Option<String>,
    /// Overwrite this file with the answer instead of returning it.
    output_file: Option<String>,
    /// chatgpt, claude, or a name such as chatgpt:pro or claude:opus. Default: the user's setting, else chatgpt.
    model: Option<String>,
    #[serde(flatten)]
    presentation: Presentation,
}

#[derive(Deserialize, JsonSchema)]
pub struct Search {
    #[serde(flatten)]
    request: SearchRequest,
    /// Force a web search.
    use_websearch: Option<bool>,
    /// Keep the chat out of the account's history; it cannot be continued.
    temporary_chat: Option<bool>,
    #[serde(flatten)]
    sending: Sending,
}

#[derive(Deserialize, JsonSchema)]
struct SearchItem {
    #[serde(flatten)]
    request: SearchRequest,
    #[serde(flatten)]
    asking: Asking,
    /// Its name in the result.
    #[serde(rename = "label")]
    _label: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct SearchBatch {
    /// One item for each question.
    #[schemars(with = "Vec<SearchItem>")]
    requests: Vec<Value>,
    #[serde(flatten)]
    presentation: Presentation,
    /// chatgpt, claude, or a name such as chatgpt:pro or claude:opus. Default: the user's setting, else chatgpt.
    model: Option<String>,
    /// Force a web search.
    use_websearch: Option<bool>,
    /// Keep the chat out of the account's history; it cannot be continued.
    temporary_chat: Option<bool>,
    #[serde(flatten)]
    asking: Asking,
    /// Skip an item if its file is still there from a run of the same prompt.
    skip_existing: Option<bool>,
    #[serde(flatten)]
    sending: Sending,
}

impl SearchRequest {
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
    const DESCRIPTION: &str = "Look up several independent questions at once, each as gpt_search does. Set \
        use_websearch for current facts. An item's files add to the batch's, and its other options win.";
    const FORM: ResultForm = ResultForm::OneString;

    fn action(self, context: &Context) -> Result<Action> {
        let (skip_existing, search) = (self.skip_existing == Some(true), self.use_websearch == Some(true));
        let base = Spec { skip_existing, search, ..context.spec(&self.sending, self.temporary_chat)? };
        let model = context.model(self.model.as_deref(), self.asking.reasoning_effort)?;
        self.presentation.check_schema()?;
        let mut gathered = Gathered::default();
        self.asking.check(context, &mut gathered)?;
        let job = |item: SearchItem, entry: &mut Entry| {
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
