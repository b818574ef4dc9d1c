//! Several models on one question: `consensus` in parallel, `conversation` in turn.

use super::chat::Consultation;
use super::context::checked_prompt;
use super::draft::{Draft, Entry};
use super::history::{messages, transcript};
use super::{Action, Block, Context, Definition, Ended};
use crate::base::failure::{Failure, Result, bad_argument};
use crate::base::next_step::NextStep;
use crate::jobs::{Done, Earlier, Quote, Spec};
use crate::sites::models::Model;
use schemars::JsonSchema;
use serde::Deserialize;

const MOST_MODELS: usize = 8;
const REVISE: &str = "Weigh these against your own answer. Give your final answer in full, revised where they convince you, and say where you still disagree.";
const REVISED: &str = ", after seeing the others";
const TAKE_TURN: &str = "Add your contribution: build on what was said, or challenge it.";

#[derive(Deserialize, JsonSchema)]
pub struct Consensus {
    /// Up to 8, such as chatgpt, chatgpt:pro, claude or claude:opus.
    models: Vec<String>,
    /// Let each model see the other answers and revise its own.
    #[schemars(extend("default" = true))]
    enable_cross_feedback: Option<bool>,
    /// Your own wording of the request to revise.
    cross_feedback_prompt: Option<String>,
    /// Overwrite this file with the answers instead of returning them.
    output_file: Option<String>,
    /// Return the text even with output_file.
    return_output: Option<bool>,
    #[serde(flatten)]
    consultation: Consultation,
}

#[derive(Deserialize, JsonSchema)]
pub struct Conversation {
    /// The speakers in order, such as chatgpt, claude or claude:opus.
    models: Vec<String>,
    /// What each speaker is told to do.
    turn_prompt: Option<String>,
    #[serde(flatten)]
    consultation: Consultation,
}

/// One job for each model, each in a fresh chat that is told all that was said in earlier calls.
fn opening_round(context: &Context, asked: &Consultation, models: &[String]) -> Result<(Draft, Vec<Spec>)> {
    if !(1..=MOST_MODELS).contains(&models.len()) {
        return Err(bad_argument(format!("`models` must list from 1 to {MOST_MODELS} models.")));
    }
    let models: Vec<Model> = models.iter().map(|model| model.parse()).collect::<Result<_>>()?;
    let mut entry = Entry::default();
    let (mut base, _) = asked.spec(context, None, &mut entry)?;
    let said = base.prompt.clone();
    if asked.continuation_id.is_some() {
        let so_far = format!("The discussion so far:{}\n\n### User\n\n{said}", transcript(&messages(context.history)?));
        base.prompt =
            checked_prompt(&so_far, "The discussion so far").map_err(|long| long.then(NextStep::ShortenChat))?;
    }
    let mut draft =
        Draft { follows: asked.continuation_id.as_ref().map(|id| id.trim().to_owned()), ..Draft::default() };
    let mut specs = Vec::new();
    for (position, model) in models.iter().enumerate() {
        let has_twin = models.iter().filter(|other| *other == model).count() > 1;
        let label = if has_twin { format!("{model} #{}", position + 1) } else { model.to_string() };
        draft.layout.entries.push(Entry { label, ..entry.clone() });
        specs.push(
            Spec { said: Some(if position == 0 { said.clone() } else { String::new() }), ..base.clone() }
                .on(model.clone()),
        );
    }
    draft.layout.is_batch = true;
    Ok((draft, specs))
}

fn quotes(draft: &Draft, positions: impl Iterator<Item = usize>) -> Vec<Quote> {
    positions
        .map(|position| Quote { position, heading: format!("### {}", draft.layout.entries[position].label) })
        .collect()
}

/// Each model's final position, and then the rest: first answers that were revised, and revisions that failed.
fn sections(ended: &Ended) -> [Vec<String>; 2] {
    let all = Vec::from_iter(ended.entries().map(|(entry, outcome)| (entry.label, outcome.done())));
    let worded = |(label, answer): &(String, Result<&Done, &Failure>)| match answer {
        Ok(done) => format!("## {label}\n\n{}", done.text),
        Err(failure) => format!("[{label}] FAILED: {failure}"),
    };
    let revision_of = |first: usize| {
        all.iter().position(|(label, answer)| answer.is_ok() && label.strip_suffix(REVISED) == Some(&all[first].0))
    };
    let firsts = (0..all.len()).filter(|at| !all[*at].0.ends_with(REVISED));
    let finals = Vec::from_iter(firsts.map(|first| revision_of(first).unwrap_or(first)));
    let rest = Vec::from_iter((0..all.len()).filter(|at| !finals.contains(at)));
    [finals, rest].map(|places| places.into_iter().map(|at| worded(&all[at])).collect())
}

impl Definition for Consensus {
    const NAME: &str = "consensus";
    const DESCRIPTION: &str = "Get independent opinions from several models on one decision or review. They answer \
        at the same time, and then each sees the others' answers and may revise. Returns each model's final \
        position.";
    const QUOTES_HISTORY: bool = true;

    fn action(self, context: &Context) -> Result<Action> {
        let (mut draft, mut specs) = opening_round(context, &self.consultation, &self.models)?;
        let count = specs.len();
        let closing = format!("\n\n---\n\n{}", self.cross_feedback_prompt.as_deref().unwrap_or(REVISE));
        for own in (0..count).filter(|_| count > 1 && self.enable_cross_feedback != Some(false)) {
            let others = quotes(&draft, (0..count).filter(|other| *other != own));
            let mut revision = Spec {
                quotes: others,
                closing: closing.clone(),
                needs_quotes: true,
                said: Some(String::new()),
                ..specs[own].clone()
            };
            if revision.temporary {
                // A temporary chat cannot be reopened, so a fresh one is told everything.
                revision.quotes.insert(0, Quote { position: own, heading: "### Your own first answer".into() });
            } else {
                revision.prompt = "Other models answered the same question:".into();
                (revision.continues, revision.uploads) = (Some(Earlier::Sibling(own)), Vec::new());
            }
            specs.push(revision);
            let label = format!("{}{REVISED}", draft.layout.entries[own].label);
            draft.layout.entries.push(Entry { label, returns_text: true, ..Entry::default() });
        }
        draft.jobs = specs.into_iter().map(Ok).collect();
        draft.output_file = self.output_file.map(|file| context.output_path(&file)).transpose()?;
        draft.layout.returns_whole = self.return_output == Some(true);
        self.consultation.submit::<Self>(context, draft)
    }

    fn result(ended: &Ended) -> Vec<Block> {
        vec![Block::Text(sections(ended).concat().join("\n\n"))]
    }

    fn highlights(ended: &Ended) -> Vec<String> {
        let [last_words, _] = sections(ended);
        last_words
    }
}

impl Definition for Conversation {
    const NAME: &str = "conversation";
    const DESCRIPTION: &str = "Have several models debate or brainstorm in turn, each seeing all that was said \
        before. One call is one round; pass its continuation_id for the next. It can also carry a chat over to the \
        other site.";
    const QUOTES_HISTORY: bool = true;

    fn action(self, context: &Context) -> Result<Action> {
        let (mut draft, specs) = opening_round(context, &self.consultation, &self.models)?;
        let labels: Vec<_> = draft.layout.entries.iter().map(|entry| entry.label.clone()).collect();
        for (position, spec) in specs.into_iter().enumerate() {
            let (speaker, task) = (&labels[position], self.turn_prompt.as_deref().unwrap_or(TAKE_TURN));
            let closing = format!("\n\n---\n\nYou are {speaker} at a round table of {}. {task}", labels.join(", "));
            draft.jobs.push(Ok(Spec { quotes: quotes(&draft, 0..position), closing, ..spec }));
        }
        self.consultation.submit::<Self>(context, draft)
    }

    fn result(ended: &Ended) -> Vec<Block> {
        Consensus::result(ended)
    }

    fn highlights(ended: &Ended) -> Vec<String> {
        Consensus::highlights(ended)
    }
}
