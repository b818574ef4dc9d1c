//! `provider_prompt_batch`: raw text into files, and a JSON summary that scripts parse.

use super::asking::{Asking, Gathered};
use super::batch::LABEL_KEYS;
use super::draft::{Draft, Entry};
use super::results::not_saved;
use super::submission::Sending;
use super::{Action, Block, Context, Definition, Ended, ResultForm};
use crate::base::failure::{Code, Result, bad_argument};
use crate::jobs::{Form, Output, Spec, output};
use crate::sites::SiteId;
use crate::sites::models::Model;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

const LONGEST_PAUSE_SECONDS: f64 = 3_600.0;

#[derive(Deserialize, JsonSchema)]
struct ProviderItem {
    /// The prompt.
    query: Option<String>,
    /// A file with the prompt, in place of query.
    prompt_file: Option<String>,
    /// The file for the answer. It is overwritten.
    output_file: String,
    #[serde(flatten)]
    asking: Asking,
    /// Its name in the result.
    #[serde(rename = "label")]
    _label: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(transform = state_default_timeout)]
pub struct ProviderBatch {
    /// One item for each prompt.
    #[schemars(with = "Vec<ProviderItem>")]
    requests: Vec<Value>,
    /// The site to ask. Not needed with model, which names the site too.
    #[schemars(extend("default" = "chatgpt"))]
    provider: Option<SiteId>,
    /// Keep the chat out of the account's history; it cannot be continued.
    #[schemars(extend("default" = false))]
    temporary_chat: Option<bool>,
    /// How many run at once, 1 to 3.
    #[schemars(extend("default" = 2))]
    max_parallel: Option<usize>,
    /// Pause after each answer.
    #[schemars(extend("default" = 0))]
    post_save_pause_seconds: Option<f64>,
    /// One model for all items, such as claude:opus or chatgpt:pro.
    model: Option<String>,
    /// Save the whole answer, even if it has one code block.
    verbatim: Option<bool>,
    #[serde(flatten)]
    asking: Asking,
    /// Skip an item if its file is still there from a run of the same prompt.
    skip_existing: Option<bool>,
    #[serde(flatten)]
    sending: Sending,
}

fn state_default_timeout(schema: &mut schemars::Schema) {
    if let Some(timeout) = schema.pointer_mut("/properties/timeout_ms") {
        timeout["default"] = crate::base::settings::Settings::default().timeout_ms.into();
    }
}

impl Definition for ProviderBatch {
    const NAME: &str = "provider_prompt_batch";
    const DESCRIPTION: &str = "Run many prompts through one ChatGPT or Claude model and save each answer as plain \
        text in its own file, for bulk work such as translating or extracting. Returns only a JSON summary. If an \
        answer has exactly one code block, only that code is saved, unless you set verbatim. An item's files add to \
        the batch's, and its other options win.";
    const FORM: ResultForm = ResultForm::Parsed;

    fn action(self, context: &Context) -> Result<Action> {
        let pause = self.post_save_pause_seconds.unwrap_or_default();
        if pause > LONGEST_PAUSE_SECONDS {
            return Err(bad_argument(format!("`post_save_pause_seconds` must be at most {LONGEST_PAUSE_SECONDS}.")));
        }
        let mut model = context.model(self.model.as_deref(), self.asking.reasoning_effort)?;
        let site = self.provider.or(self.model.as_ref().map(|_| model.site)).unwrap_or_default();
        if model.site != site && self.model.is_some() {
            return Err(bad_argument(format!("`provider` is {site}, but `model` is")).and(format!("{model}.")));
        }
        model = Model { site, name: model.name.filter(|_| model.site == site) };
        let base = Spec {
            skip_existing: self.skip_existing == Some(true),
            ..context.spec(&self.sending, self.temporary_chat)?
        };
        let form = if self.verbatim == Some(true) { Form::Verbatim } else { Form::Raw };
        let mut gathered = Gathered::default();
        self.asking.check(context, &mut gathered)?;
        let mut draft = Draft::batch(self.requests, &LABEL_KEYS, |item: ProviderItem, entry: &mut Entry| {
            let prompt = context.prompt(item.query, item.prompt_file.as_deref())?;
            let file = Some(context.output_path(&item.output_file)?);
            let spec = Spec { prompt, output: Output::Text { form: form.clone(), file }, ..base.clone() }
                .on(model.clone().yielding_to(item.asking.reasoning_effort));
            item.asking.add_to(spec, &self.asking, &mut gathered, context, entry)
        })?;
        (draft.max_parallel, draft.pause_ms) = (self.max_parallel.or(Some(2)), (pause * 1000.0) as u64);
        draft.layout.provider = Some(site.to_string());
        draft.submit::<Self>(context, &self.sending)
    }

    fn result(ended: &Ended) -> Vec<Block> {
        let results = ended.entries().map(|(entry, outcome)| {
            let mut result = match outcome.done() {
                Ok(done) if outcome.is_displaced() => {
                    let path = output::target(&outcome.output).unwrap_or_default();
                    let error = Code::WriteFailed.because(format!("{}.", not_saved(path.display()))).to_string();
                    json!({ "label": entry.label, "ok": false, "error": error, "text": (!done.erased).then_some(&done.text) })
                }
                Ok(_) => json!({ "label": entry.label, "ok": true, "output_file": outcome.saved_files().first() }),
                Err(failure) => json!({ "label": entry.label, "ok": false, "error": failure.to_string() }),
            };
            // A script finds these in `_meta`, which an agent never sees.
            if let (true, Ok(done)) = (ended.client.is_agent, outcome.done()) {
                (result["continuation_id"], result["model"]) = (json!(outcome.id), json!(done.model));
                entry.sent.into_iter().filter(|_| !done.skipped).for_each(|sent| result["sent"] = sent.into());
                let warnings = [entry.warnings, done.warnings.clone()].concat();
                if !warnings.is_empty() {
                    result["warnings"] = warnings.into();
                }
            }
            result
        });
        vec![Block::Text(
            json!({ "provider": ended.layout().provider, "results": results.collect::<Vec<_>>() }).to_string(),
        )]
    }
}
