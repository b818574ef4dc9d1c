//! What a job needs from other jobs before it can be asked: their end, their answers and their chat.

use super::runner::{Job, Stage, cancelled};
use super::{Earlier, Output, Spec};
use crate::base::failure::{Code, Result};
use crate::base::lock;
use crate::turn::{Choice, Question};

/// Waits for the turns that come before this one, then puts its question together.
pub async fn question(job: &Job, spec: &Spec) -> Result<Question> {
    let queue = &job.queue;
    let mut needed: Vec<_> = spec.quotes.iter().map(|quote| quote.position).collect();
    needed.extend(if let Some(Earlier::Sibling(position)) = spec.continues { Some(position) } else { None });
    let comes_before = |other: &Job| {
        (other.thread == job.thread && other.number < job.number)
            || (other.call == job.call && needed.contains(&other.position))
    };
    let mut changes = queue.changed.subscribe();
    while (spec.continues.is_some() || !needed.is_empty()) && lock(&queue.state).jobs().any(|other| comes_before(other))
    {
        job.set_stage(Stage::BehindItsCall);
        let _ = changes.changed().await;
    }

    // A sibling with no outcome was held back, and so is this.
    let outcome = |position| queue.journal.outcome(&job.sibling(position))?.ok_or_else(cancelled);
    if let Some(Earlier::Sibling(position)) = spec.continues
        && let Err(failure) = outcome(position)?.result
    {
        return Err(failure.code.because("Its first turn failed."));
    }
    let (mut quoted, mut failure) = (String::new(), None);
    for quote in &spec.quotes {
        match outcome(quote.position)?.result {
            Ok(done) => quoted += &format!("\n\n{}\n\n{}", quote.heading, done.text),
            Err(unanswered) => failure = Some(unanswered),
        }
    }
    if let Some(failure) = failure.filter(|_| quoted.is_empty() && spec.needs_quotes) {
        return Err(failure.code.because("The answers that it was to be shown did not come."));
    }
    let never_began =
        || Code::ChatGone.because("That job never began a chat. Ask without continuation_id to start one.");
    Ok(Question {
        prompt: format!("{}{quoted}{}", spec.prompt, spec.closing),
        chat: spec.continues.as_ref().map(|_| queue.chat_of(&job.id)?.ok_or_else(never_began)).transpose()?,
        temporary: spec.temporary,
        wants_images: matches!(spec.output, Output::Images { .. }),
        choice: Choice { model: spec.model.clone(), effort: spec.effort, search: spec.search.then_some(true) },
        uploads: spec.uploads.clone(),
    })
}
