//! What an outcome says beyond its answer or its cause: which turns it took, what was sent, and how to go on.

use super::Job;
use crate::base::failure::{Code, Failure, Result};
use crate::jobs::machine::{Cause, Delivery, State, Words};
use crate::jobs::{Done, Outcome, Output};

pub(super) fn outcome(job: &Job, result: Result<Done>, chat_url: Option<String>, output: Output) -> Outcome {
    let result = match result {
        Ok(mut done) => {
            let model = &job.record.turn.model;
            done.warnings.extend(turns_taken(job));
            done.warnings.extend(
                job.record
                    .is_correcting()
                    .then(|| format!("The first answer did not fit {}. This is its correction.", standard(job))),
            );
            (done.site, done.fallback) = (model.site, Some(model.clone()).filter(|model| *model != job.terms.model));
            Ok(done)
        }
        Err(failure) => {
            let link = chat_url.iter().map(|url| format!("The chat: {url}"));
            let sentences = Vec::from_iter(turns_taken(job).chain(what_was_sent(job, &failure)).chain(link));
            Err(sentences.into_iter().fold(failure, Failure::and))
        }
    };
    Outcome { id: job.id.clone(), result, chat_url, output, saved: None, is_pending: false }
}

fn standard(job: &Job) -> &'static str {
    if job.unfit_code == Code::InvalidPatch { "the files" } else { "the schema" }
}

fn turns_taken(job: &Job) -> impl Iterator<Item = String> {
    job.record.changes().filter_map(|(past, next)| {
        let (from, to, code) = (&past.turn.model, &next.model, past.ended_as);
        Some(match (next.cause, past.turn.words != Words::Prompt, next.words != Words::Prompt) {
            (Cause::Retry, ..) if past.was_sent => format!("The site said that the first try had failed ({code}), so it was sent once more."),
            (Cause::Fallback, false, _) => format!("The fallback {to} was asked, in place of {from} ({code})."),
            (Cause::Fallback, true, true) => format!("The fallback {to} was asked for the correction, in place of {from} ({code})."),
            (Cause::Fallback, true, false) => format!(
                "The answer of {from} did not fit {} and could not be corrected ({code}), so the prompt was asked again, of the fallback {to}.", standard(job)
            ),
            _ => return None,
        })
    })
}

fn what_was_sent(job: &Job, failure: &Failure) -> Option<String> {
    let (State::Failed(delivery), id) = (&job.record.state, &job.id) else { return None };
    Some(match delivery {
        Delivery::NotSent if job.record.messages().next().is_none() => "Nothing was sent.".into(),
        Delivery::NotSent if job.record.is_correcting() => {
            "The prompt was sent, and the correction that its answer needs was not.".into()
        }
        Delivery::NotSent => "Nothing more was sent.".into(),
        Delivery::Unknown => "The prompt may have been sent; look in the site's history before asking again.".into(),
        Delivery::Pending(_) => format!(
            "The prompt was sent, and its answer can still be collected: repeat the call, call check_status with continuation_id {id}, or run `gpt-tools jobs {id}`. None of them sends it again."
        ),
        Delivery::Doubtful(_) => {
            format!("check_status with continuation_id {id} looks in its chat again. Repeating the call asks anew.")
        }
        Delivery::Spent if job.wants_images && failure.code == Code::Refused && job.record.chat.is_some() => {
            format!(
                "If that is a question, answer it: call gpt_image_gen with continuation_id {id} and your answer as the prompt."
            )
        }
        Delivery::Dropped if job.record.run.is_some() => {
            "The research goes on at the site, and can be stopped there.".into()
        }
        Delivery::Dropped if job.record.chat.is_none() => "The prompt may have been sent.".into(),
        Delivery::Spent if job.record.chat.is_none() => "The prompt was sent.".into(),
        Delivery::Spent | Delivery::Dropped => return None,
    })
}
