//! `chat` and `summarize_conversation`.

use super::asking::models;
use super::context::checked_prompt;
use super::draft::{Draft, Entry};
use super::editing::Editing;
use super::history::{self, transcript};
use super::presentation::{Presentation, single_result};
use super::submission::Sending;
use super::{Action, Block, Context, Definition, Ended, Item, attachments};
use crate::base::failure::{Result, bad_argument};
use crate::base::sha1_hex;
use crate::jobs::edit::SentFile;
use crate::jobs::{Earlier, Form, Output, Policy, Quote, Spec};
use crate::sites::models::{Effort, Model};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

const SUMMARIZE: &str = "Summarize this conversation for someone who will carry it on. Keep the goals, decisions, facts, names, code and open questions.";

/// What `chat`, `consensus` and `conversation` all take.
#[derive(Deserialize, JsonSchema)]
pub struct Consultation {
    /// The question or task, with all the context it needs.
    prompt: String,
    /// An earlier result's id or a chat's link, to go on from it.
    pub continuation_id: Option<String>,
    /// A role or rules to put before the prompt.
    instructions: Option<String>,
    /// Files, folders or globs to send. a.rs{10:50} sends lines 10 to 50.
    files: Option<Vec<String>>,
    /// Image files to send.
    images: Option<Vec<String>>,
    /// How hard to think. On ChatGPT, max equals chatgpt:pro: slow and scarce.
    reasoning_effort: Option<Effort>,
    /// Force a web search.
    use_websearch: Option<bool>,
    /// Keep the chat out of the account's history; it cannot be continued.
    temporary_chat: Option<bool>,
    /// The most prompts that this conversation may ever send.
    message_budget: Option<usize>,
    /// Also save the transcript as files.
    export: Option<bool>,
    /// The same as wait_seconds: 0.
    #[serde(rename = "async")]
    at_once: Option<bool>,
    #[serde(flatten)]
    sending: Sending,
}

#[derive(Deserialize, JsonSchema)]
pub struct Chat {
    #[serde(flatten)]
    consultation: Consultation,
    /// chatgpt, claude, or a name such as chatgpt:pro or claude:opus. Default: the user's setting, else chatgpt.
    model: Option<String>,
    /// Models to try if the first is capped or unavailable.
    fallback: Option<Vec<String>>,
    /// Have the model change the files that you send: propose returns a patch, and apply writes the change.
    edit: Option<Editing>,
    /// Overwrite this file with the answer instead of returning it.
    output_file: Option<String>,
    #[serde(flatten)]
    presentation: Presentation,
}

#[derive(Deserialize, JsonSchema)]
pub struct Summarize {
    /// The id or link of the long chat.
    continuation_id: String,
    /// How many of the last messages to keep word for word.
    #[schemars(extend("default" = 5))]
    keep_last_n: Option<usize>,
    /// Stop waiting after this long and return an id; 0 does not wait.
    wait_seconds: Option<f64>,
}

impl Consultation {
    /// A job with the caller's words and files and no model yet, and those files that are text. `effort` is for a call that names none.
    pub fn spec(&self, context: &Context, effort: Option<Effort>, entry: &mut Entry) -> Result<(Spec, Vec<SentFile>)> {
        let attached = attachments::gather(
            context,
            self.files.as_deref().unwrap_or_default(),
            self.images.as_deref().unwrap_or_default(),
        )?;
        let instructions =
            self.instructions.as_ref().map(|instructions| format!("{instructions}\n\n")).unwrap_or_default();
        let prompt = format!("{instructions}{}{}", checked_prompt(&self.prompt, "The prompt")?, attached.inline);
        let (effort, search) = (self.reasoning_effort.or(effort), self.use_websearch == Some(true));
        (entry.warnings, entry.expects_search, entry.returns_text) = (attached.warnings, search, true);
        entry.sent = attached.summary;
        let spec = Spec {
            prompt: checked_prompt(&prompt, "The prompt with its files")?,
            uploads: attached.uploads,
            // A later call cannot raise a budget.
            message_budget: context
                .history
                .iter()
                .filter_map(|earlier| earlier.spec.message_budget)
                .chain(self.message_budget)
                .min(),
            output: Output::Text { form: Form::Markdown { links: true }, file: None },
            search,
            effort,
            ..context.spec(&self.sending, self.temporary_chat)?
        };
        Ok((spec, attached.texts))
    }

    pub fn submit<T: Definition>(&self, context: &Context, mut draft: Draft) -> Result<Action> {
        draft.layout.exports = self.export == Some(true);
        let wait_seconds = if self.at_once == Some(true) { Some(0.0) } else { self.sending.wait_seconds };
        draft.submit::<T>(context, &Sending { wait_seconds, ..self.sending.clone() })
    }
}

impl Definition for Chat {
    const NAME: &str = "chat";
    const DESCRIPTION: &str = "Ask one ChatGPT or Claude model: for a second opinion, a review of code or documents, \
        help with a hard bug, a question about an image, or a change to files. Also use it to follow up on any \
        earlier text answer, by its continuation_id. The model sees only what you send, so name the files in files.";

    fn action(self, context: &Context) -> Result<Action> {
        let (asked, mut entry) = (&self.consultation, Entry::default());
        let last = asked.continuation_id.as_ref().map(|id| history::last_turn(context.history, id)).transpose()?;
        let (spec, texts) = asked.spec(context, last.and_then(|last| last.spec.effort), &mut entry)?;
        let output = self.presentation.output(context, self.output_file.as_deref(), &mut entry)?;
        let request = || {
            sha1_hex(
                json!([
                    asked.instructions,
                    asked.prompt,
                    asked.files,
                    asked.images,
                    context.directory.to_string_lossy()
                ])
                .to_string(),
            )
        };
        let output = match self.edit {
            Some(edit) => edit.output(output, texts, request(), context)?,
            None => output,
        };
        let fallback = models(self.fallback.as_ref())?;
        let spec = Spec { output, policy: Policy { fallback, ..spec.policy }, ..spec };
        let spec = match last {
            None => spec.on(context.model(self.model.as_deref(), asked.reasoning_effort)?),
            Some(_) if asked.temporary_chat == Some(true) => {
                return Err(bad_argument("A saved chat cannot go on as a temporary one. Leave out `temporary_chat`."));
            }
            Some(last) => {
                let model = self.model.map(|model| model.parse::<Model>()).transpose()?;
                history::continued(spec, last, model, asked.reasoning_effort)?
            }
        };
        asked.submit::<Self>(context, Draft::single(entry, spec))
    }

    fn result(ended: &Ended) -> Vec<Block> {
        single_result(ended)
    }
}

impl Definition for Summarize {
    const NAME: &str = "summarize_conversation";
    const DESCRIPTION: &str = "Move a chat that has grown too long into a fresh one, which starts from a summary. \
        Returns the summary and the new continuation_id. It sends two messages.";
    const QUOTES_HISTORY: bool = true;

    fn action(self, context: &Context) -> Result<Action> {
        // Without its own earlier requests, a repeat of this call is identical.
        let turns: Vec<_> = context.history.iter().filter(|turn| turn.prompt != SUMMARIZE).cloned().collect();
        let messages = history::messages(&turns)?;
        let (older, recent) = messages.split_at(messages.len().saturating_sub(self.keep_last_n.unwrap_or(5)));
        let last = turns.last().ok_or_else(|| crate::jobs::unknown_id(&self.continuation_id))?;
        let output = Output::Text { form: Form::Markdown { links: true }, file: None };
        let sending = Sending { wait_seconds: self.wait_seconds, ..Sending::default() };
        let base = Spec { output, ..context.spec(&sending, Some(false))? }.on(history::model_of(last));
        let mut draft = Draft::default();
        let mut fresh = Spec { prompt: "This chat carries on from an earlier one.".into(), ..base.clone() };
        if !older.is_empty() {
            // The chat itself also knows the files that were uploaded to it.
            draft.jobs.push(Ok(match turns.iter().all(|turn| turn.thread == last.thread) {
                true => Spec { prompt: SUMMARIZE.into(), continues: Some(Earlier::Job(last.id.clone())), ..base },
                false => Spec {
                    prompt: checked_prompt(&format!("{SUMMARIZE}{}", transcript(older)), "The conversation")?,
                    ..base
                },
            }));
            (fresh.quotes, fresh.needs_quotes) = (vec![Quote { position: 0, heading: "## Its summary".into() }], true);
        }
        let last_messages =
            if recent.is_empty() { String::new() } else { format!("\n\n## Its last messages{}", transcript(recent)) };
        fresh.closing = format!("{last_messages}\n\nConfirm in one sentence that you are ready to go on.");
        fresh.said = Some(format!("{}{}", fresh.prompt, fresh.closing));
        draft.jobs.push(Ok(fresh));
        draft.ends_in_chat = true;
        draft.layout.entries = vec![Entry { returns_text: true, ..Entry::default() }; draft.jobs.len()];
        draft.submit::<Self>(context, &sending)
    }

    fn result(ended: &Ended) -> Vec<Block> {
        vec![Block::Text(summary(ended).unwrap_or_else(|failure| failure.to_string()))]
    }

    /// The id is that of the fresh chat, whose own answer only says that it is ready.
    fn reported(ended: &Ended, last: Item) -> Item {
        Item { text: summary(ended).ok(), error: summary(ended).err(), ..last }
    }
}

/// The first failure is the cause of any other.
fn summary(ended: &Ended) -> Result<String> {
    let answers = ended.outcomes.iter().map(|(_, outcome)| outcome.done().map_err(Clone::clone));
    let answers = answers.collect::<Result<Vec<_>>>()?;
    let first = answers.first().filter(|_| ended.plan.size > 1);
    Ok(first.map_or("The chat was short enough to carry over whole.".into(), |done| done.text.clone()))
}
