//! From an answer to the text that was asked for, and from that to the caller's files.

use super::schema::check_fit;
use super::{Done, Form, Outcome, Output, Source};
use crate::base::failure::{Code, Result};
use crate::base::files;
use crate::sites::Answer;
use crate::text::{json, markdown};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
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

/// The name under which an output is owned, and `skip_existing` remembers what it came from.
pub fn target(output: &Output) -> Option<PathBuf> {
    match output {
        Output::Text { file, .. } => file.clone(),
        Output::Images { folder, prefix, .. } => Some(folder.join(prefix)),
    }
}

/// The files that hold an answer, and the older ones that were moved aside for it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Written {
    pub files: Vec<PathBuf>,
    pub moved: Vec<(PathBuf, PathBuf)>,
    /// JSON was asked for and the raw answer stands in for it, so a rerun must not skip it.
    pub lacks_json: bool,
}

/// How the files of an answer differ from what a result would say of them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Flaw {
    Unwritten,
    Missing,
    Changed,
}

/// What a write may do to an image that is there.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Permit {
    Replace,
    /// The new image takes the next free name.
    Add,
}

/// Compares the disk with an outcome.
pub fn flaw(outcome: &Outcome) -> Option<Flaw> {
    let done = outcome.result.as_ref().ok().filter(|done| !done.erased && !done.skipped)?;
    let Some(Ok(files)) = &outcome.saved else { return Some(Flaw::Unwritten) };
    let contents = contents(done, &outcome.output);
    match contents.iter().enumerate().position(|(at, content)| !files.get(at).is_some_and(|file| content.is_in(file))) {
        None => None,
        Some(_) if files.iter().any(|file| file.exists()) => Some(Flaw::Changed),
        Some(_) => Some(Flaw::Missing),
    }
}

/// Takes the files that do not hold the answer off an outcome's list, and says so.
pub fn disown(outcome: &mut Outcome) {
    let Ok(done) = &outcome.result else { return };
    let (mut intact, mut lost) = (Vec::new(), Vec::new());
    for (at, content) in contents(done, &outcome.output).into_iter().enumerate() {
        match outcome.saved_files().get(at) {
            Some(file) if content.is_in(file) => intact.push(file.clone()),
            other => lost.push(other.unwrap_or(&content.path).display().to_string()),
        }
    }
    let warning =
        format!("This answer is not in {}, which was changed, removed or named by a newer call.", lost.join(", "));
    outcome.result.iter_mut().for_each(|done| done.warnings.push(warning.clone()));
    outcome.saved = Some(Ok(intact));
}

/// Writes what is not yet there of an answer's files. Files that it made go beside its output, or in `fallback`.
pub fn write(outcome: &Outcome, permit: Permit, fallback: &Path) -> Result<Written> {
    let (done, mut written) = (outcome.result.as_ref().map_err(Clone::clone)?, Written::default());
    written.lacks_json = matches!(outcome.output, Output::Text { form: Form::Json { .. }, .. }) && done.raw.is_none();
    for (at, content) in contents(done, &outcome.output).into_iter().enumerate() {
        let beside = written.files.first().and_then(|file| file.parent()).unwrap_or(fallback);
        let path = beside.join(&content.path);
        let file = match outcome.saved_files().get(at).filter(|earlier| content.is_in(earlier)) {
            Some(intact) => Ok(intact.clone()),
            None => content.place(&path, permit, &mut written.moved),
        };
        written.files.push(file.map_err(|error| {
            Code::WriteFailed.because(format!(
                "Could not write {}: {error}. The answer is kept: mend that, then repeat the call, or call check_status with continuation_id {}.",
                path.display(),
                outcome.id
            ))
        })?);
    }
    Ok(written)
}

/// One file of an answer.
struct Content<'a> {
    /// A bare name for a file that the answer made.
    path: PathBuf,
    bytes: Bytes<'a>,
}

enum Bytes<'a> {
    Text(&'a str),
    Kept { file: &'a Path, overwrites: bool },
}

fn contents<'a>(done: &'a Done, output: &Output) -> Vec<Content<'a>> {
    let mut contents = Vec::new();
    match output {
        Output::Text { file, .. } => {
            contents.extend(file.iter().map(|file| Content { path: file.clone(), bytes: Bytes::Text(&done.text) }));
        }
        Output::Images { folder, prefix, overwrite } => {
            for (index, image) in done.images.iter().enumerate() {
                let number = if done.images.len() > 1 { format!("-{}", index + 1) } else { String::new() };
                let path =
                    folder.join(format!("{prefix}{number}.{}", image.path.extension().unwrap_or_default().display()));
                contents.push(Content { path, bytes: Bytes::Kept { file: &image.path, overwrites: *overwrite } });
            }
        }
    }
    for made in &done.files {
        let bytes = Bytes::Kept { file: &made.path, overwrites: false };
        contents.push(Content { path: plain_name(&made.name).into(), bytes });
    }
    contents
}

impl Content<'_> {
    fn read(&self) -> io::Result<Cow<'_, [u8]>> {
        match self.bytes {
            Bytes::Text(text) => Ok(text.as_bytes().into()),
            Bytes::Kept { file, .. } => fs::read(file).map(Cow::from),
        }
    }

    fn is_in(&self, file: &Path) -> bool {
        self.read().is_ok_and(|bytes| files::read(file, bytes.len() as u64).is_ok_and(|found| found == *bytes))
    }

    /// Only text replaces a file. Otherwise either the new file or the old one takes the next free name.
    fn place(&self, path: &Path, permit: Permit, moved: &mut Vec<(PathBuf, PathBuf)>) -> io::Result<PathBuf> {
        match self.bytes {
            Bytes::Text(_) => {}
            Bytes::Kept { overwrites: true, .. } if permit == Permit::Replace && path.is_file() => {
                moved.push((path.to_owned(), files::write_to_free_name(path, &fs::read(path)?)?));
            }
            Bytes::Kept { .. } => return files::write_to_free_name(path, &self.read()?),
        }
        files::write(path, &self.read()?).map(|()| path.to_owned())
    }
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
