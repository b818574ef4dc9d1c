//! What an outcome says beyond its answer or its cause: which turns it took, what was sent, and how to go on.

use super::Job;
use crate::base::failure::{Code, Failure, Result};
use crate::base::next_step::NextStep;
use crate::jobs::machine::{Cause, Delivery, State, Words};
use crate::jobs::{Done, Outcome, Output};
use crate::sites::SiteId;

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
            let link = chat_url.iter().map(|url| format!("The chat is <{url}>."));
            let delivery = if let State::Failed(delivery) = &job.record.state { Some(delivery) } else { None };
            let sent = delivery.and_then(|delivery| what_was_sent(job, delivery)).map(str::to_owned);
            let failure = turns_taken(job).chain(link).chain(sent).fold(failure, Failure::and);
            Err(delivery.into_iter().fold(failure, |failure, delivery| with_way_on(job, delivery, failure)))
        }
    };
    Outcome { chat_url, output, ..Outcome::new(job.id.clone(), result) }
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

fn what_was_sent(job: &Job, delivery: &Delivery) -> Option<&'static str> {
    Some(match delivery {
        Delivery::NotSent if job.record.messages().next().is_none() => "Nothing was sent.",
        Delivery::NotSent if job.record.is_correcting() => {
            "The prompt was sent, and the correction that its answer needs was not."
        }
        Delivery::NotSent => "Nothing more was sent.",
        Delivery::Unknown => "The prompt may have been sent; look in the site's history before asking again.",
        Delivery::Pending(_) => "The prompt was sent, and its answer can still be collected.",
        Delivery::Dropped if job.record.run.is_some() => "The research goes on at the site, and can be stopped there.",
        Delivery::Dropped if job.record.chat.is_none() => "The prompt may have been sent.",
        Delivery::Spent if job.record.chat.is_none() => "The prompt was sent.",
        Delivery::Spent | Delivery::Dropped | Delivery::Doubtful(_) => return None,
    })
}

/// An answer that can be had without another prompt comes before any advice to ask again.
fn with_way_on(job: &Job, delivery: &Delivery, failure: Failure) -> Failure {
    let (id, is_explained) = (job.id.clone(), !failure.next_steps.is_empty());
    let failure = match delivery {
        Delivery::Pending(_) => failure.then(NextStep::Collect(id.clone())),
        Delivery::Doubtful(_) => failure.then(NextStep::LookAgain(id.clone())),
        _ => failure,
    };
    let (has_chat, report) =
        (job.record.chat.is_some(), failure.bundle.as_ref().map(|_| format!("`gpt-tools report {id}`")));
    let is_plain_text = !job.wants_images && !job.record.is_run(&job.terms);
    match (failure.code, delivery) {
        _ if is_explained => failure,
        (Code::TimedOut, _) => failure.then(NextStep::AllowMoreTime),
        (Code::SiteChanged | Code::NotSent | Code::BrowserLost, _) => {
            let command = report.unwrap_or("`gpt-tools doctor`".into());
            failure.then(NextStep::ByPerson(format!("run {command} if this keeps happening")))
        }
        (Code::NeedsHuman, _) if has_chat => failure.then(NextStep::ByPerson("open the chat and reply there".into())),
        (Code::NeedsHuman | Code::SignedOut, _) => with_login(job.site(), failure),
        (_, Delivery::Pending(_) | Delivery::Unknown) => failure,
        (Code::Incomplete, _) if has_chat && is_plain_text => failure.then(NextStep::AskForRest(id)),
        (Code::Refused, _) if has_chat && job.wants_images => failure.then(NextStep::AnswerAboutImage(id)),
        (code, _) => plain_advice(code).into_iter().fold(failure, Failure::and),
    }
}

/// For a site's need of the person that a decoder or a notice told of, which know no next step.
pub(super) fn with_login(site: SiteId, need: Failure) -> Failure {
    let deed = if need.code == Code::SignedOut { "sign in" } else { "do what the site asks" };
    let is_explained = need.next_steps.iter().any(|step| matches!(step, NextStep::ByPerson(_)));
    if is_explained { need } else { need.then(NextStep::in_login_window(site, deed)) }
}

/// What is the same through every door. The other codes have their advice from where they arise.
fn plain_advice(code: Code) -> Option<&'static str> {
    Some(match code {
        Code::SiteError => "Try again later.",
        Code::Incomplete => "For a whole answer, ask again.",
        Code::Refused => "Reword the prompt, or ask another model.",
        Code::Unconfirmed => "Look in the site's history before asking again.",
        Code::ModelUnavailable => "Choose another model or effort.",
        Code::InvalidJson => "Simplify the schema or the prompt.",
        Code::InvalidPatch => "Send the files that it needs, or ask for a smaller change.",
        _ => return None,
    })
}
