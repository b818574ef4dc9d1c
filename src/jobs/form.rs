//! From a site's answer to the text in the form that was asked for.

use super::schema::check_fit;
use super::{Done, Form, Output, Source};
use crate::base::failure::{Code, Result};
use crate::base::next_step::NextStep;
use crate::sites::Answer;
use crate::text::{json, markdown};

const LARGEST_ANSWER: usize = 30_000_000;

/// Fails if the answer is too large, or does not fit the schema that was asked for.
pub fn as_asked(answer: &Answer, output: &Output) -> Result<Done> {
    let mut done = Done {
        model: answer.model.clone(),
        witness: answer.witness,
        searched: answer.searched,
        reasoning: answer.reasoning.clone(),
        warnings: answer.warnings.clone(),
        ..Done::default()
    };
    let mut seen = std::collections::HashSet::new();
    let cited = answer.markdown.citations.iter().filter(|citation| seen.insert(&citation.url));
    done.sources = cited.map(|citation| Source { title: citation.title.clone(), url: citation.url.clone() }).collect();
    let raw = answer.raw_text();
    if raw.len() > LARGEST_ANSWER {
        return Err(
            Code::Incomplete.because(format!("The answer has {} bytes; the limit is {LARGEST_ANSWER}.", raw.len()))
        );
    }
    let form = if let Output::Text { form, .. } = output { form } else { &Form::Markdown { links: false } };
    if answer.markdown.text.trim().is_empty() && answer.files.is_empty() && matches!(output, Output::Text { .. }) {
        let Form::Markdown { .. } = form else {
            return Err(Code::Incomplete.because("The answer is an image with no text.").then(NextStep::AskForImage));
        };
        return Ok(Done { text: "The answer is an image with no text.".into(), ..done });
    }
    done.text = match form {
        Form::Edit(_) if !answer.parts.is_empty() => {
            return Err(
                Code::InvalidPatch.because("A part of the answer could not be read. Write all of it as plain text.")
            );
        }
        Form::Edit(workspace) => {
            let edit = done.edit.insert(workspace.read_answer(raw)?);
            let patch =
                Some(&edit.patch).filter(|patch| !patch.is_empty()).map(|patch| markdown::fenced("diff", patch));
            format!("{}\n\n{}", edit.explanation, patch.as_deref().unwrap_or("No file needs a change."))
                .trim_start()
                .to_owned()
        }
        Form::Markdown { links: true } => answer.markdown.with_links(),
        Form::Markdown { links: false } => answer.markdown.text.clone(),
        Form::Raw => markdown::sole_code_block(raw).unwrap_or_else(|| raw.to_owned()),
        Form::Verbatim => raw.to_owned(),
        Form::Json { schema } => match (json::extract(raw), schema) {
            (Ok(found), _) => {
                schema.iter().try_for_each(|schema| check_fit(schema, &found.text))?;
                done.warnings.extend(found.repaired.then(|| "The JSON was repaired.".into()));
                done.raw = Some(raw.to_owned());
                found.text
            }
            (Err(cause), Some(_)) => return Err(Code::InvalidJson.because(format!("No JSON: {cause}."))),
            (Err(cause), None) => {
                done.warnings.push(format!("No JSON: {cause}. This is the raw answer."));
                raw.to_owned()
            }
        },
    };
    Ok(done)
}
