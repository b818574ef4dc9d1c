//! The words of a job's turn: its prompt with the answers that it quotes and the form that it asks for, or a correction.

use super::{Job, Scheduler, Sequel, Task};
use crate::base::failure::{Code, Result};
use crate::base::next_step::NextStep;
use crate::jobs::machine::Words;
use crate::jobs::{Earlier, Form, Output, Spec, edit, job_id, unknown_id};
use crate::sites::TurnIds;
use crate::turn::{Choice, Question};
use std::path::PathBuf;
use std::time::Duration;

impl Scheduler {
    pub(super) fn task(&self, job: &Job, sent: Option<TurnIds>) -> Result<Box<Task>> {
        let mut spec = self.spec(job)?;
        let output = spec.output.clone();
        let earlier = if sent.is_none() { self.images_to_show_again(&spec)? } else { Vec::new() };
        if !earlier.is_empty() {
            let names = Vec::from_iter(earlier.iter().filter_map(|file| file.file_name()?.to_str())).join(", ");
            spec.closing += &format!(
                "\n\nStart from the attached {names}, which you made earlier, and not from your later images."
            );
            spec.uploads.splice(..0, earlier);
        }
        let (model, effort) = job.record.turn.model.in_picker(spec.effort);
        let choice = Choice { model, effort, ..Choice::default() };
        let project = spec.project.take().or_else(|| job.terms.policy.projects.get(&job.site()).cloned());
        let question = match (&job.record.turn.words, &sent) {
            (Words::Correction(fault), None) => Question { choice, ..self.correction_in_saved_chat(job, fault)? },
            (Words::Correction(_), Some(ids)) => Question { chat: ids.chat.clone(), ..Question::default() },
            (Words::Prompt, _) => Question {
                prompt: prompt(&spec, &if sent.is_none() { self.quoted(job, &spec)? } else { String::new() }),
                chat: match &sent {
                    None => job.terms.is_follow_up.then(|| self.chat_to_continue(job)).transpose()?,
                    // Only the sole turn of a chat can be told by being its last.
                    Some(ids) if job.terms.is_follow_up || self.journal.was_followed(&job.id)? => ids.chat.clone(),
                    Some(_) => None,
                },
                temporary: spec.temporary,
                wants_images: job.wants_images,
                project: project.filter(|_| !job.terms.is_follow_up && !spec.temporary),
                choice: Choice { search: spec.search.then_some(true), research: spec.research, ..choice },
                uploads: std::mem::take(&mut spec.uploads),
            },
        };
        let timeout = Duration::from_millis(job.terms.policy.timeout_ms);
        let is_run = sent.is_some() && job.record.is_run(&job.terms);
        let (id, sequel) = (job.id.clone(), self.sequel(job));
        Ok(Box::new(Task { id, site: job.site(), question, sent, is_run, sequel, output, timeout }))
    }

    fn sequel(&self, job: &Job) -> Sequel {
        let plan = &self.calls[&job.call].plan;
        let is_last = job.id == job_id(&job.call, plan.size, plan.size - 1);
        match self.threads[&job.thread].len() {
            2.. => Sequel::Due,
            _ if plan.size == 1 || (plan.ends_in_chat && is_last) => Sequel::Possible,
            _ => Sequel::Unlikely,
        }
    }

    /// Words alone would change the chat's latest image, which may not be the one that is meant.
    fn images_to_show_again(&self, spec: &Spec) -> Result<Vec<PathBuf>> {
        let Some(revised) = spec.revises.as_ref().filter(|job| self.journal.was_followed(job) != Ok(false)) else {
            return Ok(Vec::new());
        };
        let done = self.journal.outcome(revised)?.and_then(|outcome| outcome.result.ok());
        Ok(done.into_iter().flat_map(|done| done.images).map(|image| image.path).collect())
    }

    /// For the tab that shows the answer.
    pub(super) fn correction(&self, job: &Job) -> Result<Question> {
        let Words::Correction(fault) = &job.record.turn.words else { return Err(unknown_id(&job.id)) };
        let cause = if self.journal.was_followed(&job.id)? {
            Some("its chat has gone on since")
        } else {
            self.has_turn_beside(job).then_some("its chat is in use")
        };
        if let Some(cause) = cause {
            return Err(job.unfit_code.because(format!("{fault} No correction was asked for, because {cause}.")));
        }
        let spec = self.spec(job)?;
        let prompt = match schema(&spec) {
            Some(schema) => format!(
                "Please correct your last answer. Reply with the whole JSON alone, in one code block, and make it fit this JSON Schema:\n\n{schema}\n\n{fault}"
            ),
            None => {
                format!("Please correct your last answer, of which nothing was applied. {fault}\n\n{}", edit::REQUEST)
            }
        };
        Ok(Question { prompt, chat: job.record.chat.clone(), temporary: spec.temporary, ..Question::default() })
    }

    fn has_turn_beside(&self, job: &Job) -> bool {
        let mut in_chat = self.threads[&job.thread].iter().map(|number| &self.jobs[number]);
        in_chat.any(|other| other.id != job.id && other.record.state.is_before_press())
    }

    fn correction_in_saved_chat(&self, job: &Job, fault: &str) -> Result<Question> {
        if job.record.chat.is_none() {
            return Err(job
                .unfit_code
                .because(format!("{fault} Its chat was closed before a correction could be asked for.")));
        }
        self.correction(job)
    }

    fn chat_to_continue(&self, job: &Job) -> Result<String> {
        match self.journal.chat_of(&job.thread)? {
            Some((site, chat)) if site == job.site() => Ok(chat),
            Some((site, _)) => Err(Code::ChatGone
                .because(format!("That job went to its fallback on {}. Ask again to go on there.", site.title()))),
            None => Err(Code::ChatGone.because("That job never began a chat.").then(NextStep::StartNewChat)),
        }
    }

    fn quoted(&self, job: &Job, spec: &Spec) -> Result<String> {
        let result = |position| {
            let sibling = job_id(&job.call, self.calls[&job.call].plan.size, position);
            self.journal.outcome(&sibling)?.map(|outcome| outcome.result).ok_or_else(|| unknown_id(&sibling))
        };
        if let Some(Earlier::Sibling(position)) = spec.continues
            && let Err(failure) = result(position)?
        {
            return Err(failure.code.because("Its first turn failed."));
        }
        let (mut quoted, mut failure) = (String::new(), None);
        for quote in &spec.quotes {
            match result(quote.position)? {
                Ok(done) => quoted += &format!("\n\n{}\n\n{}", quote.heading, done.text),
                Err(unanswered) => failure = Some(unanswered),
            }
        }
        match failure.filter(|_| quoted.is_empty() && spec.needs_quotes) {
            Some(failure) => Err(failure.code.because("The answers that it was to be shown did not come.")),
            None => Ok(quoted),
        }
    }

    fn spec(&self, job: &Job) -> Result<Spec> {
        self.journal.spec(&job.id)?.ok_or_else(|| unknown_id(&job.id))
    }
}

/// A bare description is often answered in words, and a model that is not shown the schema guesses at it.
fn prompt(spec: &Spec, quoted: &str) -> String {
    let words = format!("{}{quoted}{}", spec.prompt, spec.closing);
    match (&spec.output, schema(spec)) {
        (Output::Images { .. }, _) if spec.continues.is_some() => format!("{words}\n\nCreate the image accordingly."),
        (Output::Images { .. }, _) => format!("Create an image of the following.\n\n{words}"),
        (_, Some(schema)) => {
            format!("{words}\n\nReply with JSON alone, in one code block, that fits this JSON Schema:\n\n{schema}")
        }
        (Output::Text { form: Form::Edit(_), .. }, _) => format!("{words}\n\n{}", edit::REQUEST),
        (_, None) => words,
    }
}

fn schema(spec: &Spec) -> Option<String> {
    let Output::Text { form: Form::Json { schema }, .. } = &spec.output else { return None };
    schema.as_ref().map(ToString::to_string)
}
