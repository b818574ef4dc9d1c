//! From an answer to the text that was asked for, and from that to the caller's files.

use super::schema::check_fit;
use super::{Done, Form, Outcome, Output, Source};
use crate::base::failure::{Code, Result};
use crate::base::files;
use crate::sites::Answer;
use crate::text::{json, markdown};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

const LARGEST_ANSWER: usize = 30_000_000;

/// Fails if the answer is too large, or does not fit the schema that was asked for.
pub fn shape(answer: &Answer, output: &Output) -> Result<Done> {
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
    done.text = match form {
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

/// The name under which `skip_existing` remembers what an output came from.
pub fn target(output: &Output) -> Option<PathBuf> {
    match output {
        Output::Text { file, .. } => file.clone(),
        Output::Images { folder, prefix, .. } => Some(folder.join(prefix)),
    }
}

/// Writes an answer's files and notes them in `outcome.saved`. Files that it made go beside its output, or in `fallback`.
pub fn save(outcome: &mut Outcome, fallback: &Path) {
    let Ok(done) = &outcome.result else { return };
    let written = write(done, &outcome.output, fallback);
    outcome.saved = Some(written.map_err(|error| {
        let (place, id) = (target(&outcome.output).unwrap_or_else(|| fallback.to_owned()), &outcome.id);
        Code::WriteFailed.because(format!(
            "Could not write {}: {error}. The answer is kept: mend that, then call check_status with continuation_id {id}.",
            place.display()
        ))
    }));
}

fn write(done: &Done, output: &Output, fallback: &Path) -> io::Result<Vec<PathBuf>> {
    let mut written = Vec::new();
    match output {
        Output::Text { file: None, .. } => {}
        Output::Text { file: Some(file), .. } => {
            done.raw.iter().chain([&done.text]).try_for_each(|text| files::write(file, text.as_bytes()))?;
            written.push(file.clone());
        }
        Output::Images { folder, prefix, overwrite } => {
            for (index, image) in done.images.iter().enumerate() {
                let number = if done.images.len() > 1 { format!("-{}", index + 1) } else { String::new() };
                let extension = image.path.extension().unwrap_or_default().display();
                written.push(place(&folder.join(format!("{prefix}{number}.{extension}")), &image.path, *overwrite)?);
            }
        }
    }
    let beside = written.first().and_then(|file| file.parent()).unwrap_or(fallback).to_owned();
    for file in &done.files {
        written.push(place(&beside.join(plain_name(&file.name)), &file.path, false)?);
    }
    Ok(written)
}

/// Never loses what was at `path`: either the new file or the old one takes the next free name.
fn place(path: &Path, kept: &Path, overwrite: bool) -> io::Result<PathBuf> {
    let bytes = fs::read(kept)?;
    if !(overwrite && path.is_file()) {
        return files::write_to_free_name(path, &bytes);
    }
    files::write_to_free_name(path, &fs::read(path)?)?;
    files::write(path, &bytes).map(|()| path.to_owned())
}

/// A model's name for a file, made into one that is neither a path nor hidden.
fn plain_name(name: &str) -> String {
    let safe =
        |character: char| if character.is_alphanumeric() || "._- ()".contains(character) { character } else { '_' };
    let name: String = name.trim_start_matches(['.', '-', ' ']).chars().map(safe).take(60).collect();
    if name.is_empty() { "file".into() } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_models_file_name_stays_a_name() {
        assert_eq!(
            ["../../.bashrc", ".env", "..", "a b(1).csv"].map(plain_name),
            ["_.._.bashrc", "env", "file", "a b(1).csv"]
        );
    }
}
