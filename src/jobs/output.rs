//! The caller's files: writing an answer to them, and telling whether they still hold it.

use super::edit::Edit;
use super::{Done, Form, Outcome, Output};
use crate::base::failure::{Code, Result};
use crate::base::files;
use crate::base::next_step::NextStep;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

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

/// When a caller compares an answer's files with the disk, and mends them.
#[derive(Clone, Copy)]
pub enum Mending {
    /// A caller may be able to write where the owner could not.
    AsItEnds,
    /// After all of those writes, since one can move another's file aside.
    BeforeResult,
}

impl Mending {
    pub fn is_due(self, outcome: &Outcome) -> bool {
        match self {
            Self::AsItEnds => outcome.is_unwritten(),
            Self::BeforeResult => !outcome.saved_files().is_empty(),
        }
    }
}

/// Compares the disk with an outcome.
pub fn flaw(outcome: &Outcome) -> Option<Flaw> {
    let done = outcome.result.as_ref().ok().filter(|done| !done.erased && !done.skipped)?;
    let Some(Ok(files)) = &outcome.saved else { return Some(Flaw::Unwritten) };
    if change_to_make(outcome).is_some() {
        return Some(Flaw::Changed);
    }
    let contents = contents(outcome, done);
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
    for (at, content) in contents(outcome, done).into_iter().enumerate() {
        match outcome.saved_files().get(at) {
            Some(file) if content.is_in(file) => intact.push(file.clone()),
            other => lost.push(other.unwrap_or(&content.path).display().to_string()),
        }
    }
    lost.extend(
        change_to_make(outcome).iter().flat_map(|edit| &edit.changes).map(|change| change.path.display().to_string()),
    );
    let warning =
        format!("This answer is not in {}, which was changed, removed or named by a newer call.", lost.join(", "));
    outcome.result.iter_mut().for_each(|done| done.warnings.push(warning.clone()));
    outcome.saved = Some(Ok(intact));
}

/// Writes what is not yet there of an answer's files. Files that it made go beside its output, or in `fallback`.
pub fn write(outcome: &Outcome, permit: Permit, fallback: &Path) -> Result<Written> {
    let Some(edit) = change_to_make(outcome) else { return write_contents(outcome, permit, fallback) };
    // The patch that undoes the change is there before the change is.
    edit.make(&fallback.join(format!(".{}-applying", outcome.id)), || write_contents(outcome, permit, fallback))
        .map_err(|failure| {
            let file = fallback.join(format!("{}.patch", outcome.id));
            let kept =
                files::write(&file, edit.patch.as_bytes()).map(|()| format!("The patch is in {}.", file.display()));
            kept.into_iter().fold(failure, |failure, kept| failure.and(kept))
        })
}

/// An edit is made once, and again only if all of it has been taken back.
fn change_to_make(outcome: &Outcome) -> Option<&Edit> {
    let edit = outcome.result.as_ref().ok()?.edit.as_ref().filter(|_| outcome.output.applies_edit())?;
    (!matches!(outcome.saved, Some(Ok(_))) || edit.is_undone()).then_some(edit)
}

fn write_contents(outcome: &Outcome, permit: Permit, fallback: &Path) -> Result<Written> {
    let (done, mut written) = (outcome.result.as_ref().map_err(Clone::clone)?, Written::default());
    written.lacks_json = matches!(outcome.output, Output::Text { form: Form::Json { .. }, .. }) && done.raw.is_none();
    for (at, content) in contents(outcome, done).into_iter().enumerate() {
        let beside = written.files.first().and_then(|file| file.parent()).unwrap_or(fallback);
        let path = beside.join(&content.path);
        let file = match outcome.saved_files().get(at).filter(|earlier| content.is_in(earlier)) {
            Some(intact) => Ok(intact.clone()),
            None => content.place(&path, permit, &mut written.moved),
        };
        written.files.push(file.map_err(|error| {
            Code::WriteFailed
                .because(format!("Could not write {}: {error}. The answer is kept.", path.display()))
                .then(NextStep::WriteAgain(outcome.id.clone()))
        })?);
    }
    Ok(written)
}

pub fn undo_name(job: &str) -> String {
    format!("{job}-undo.patch")
}

/// One file of an answer.
struct Content<'a> {
    /// A bare name for a file that the answer made.
    path: PathBuf,
    bytes: ContentBytes<'a>,
}

enum ContentBytes<'a> {
    Text(&'a str),
    Kept { file: &'a Path, overwrites: bool },
}

fn contents<'a>(outcome: &Outcome, done: &'a Done) -> Vec<Content<'a>> {
    let mut contents = Vec::new();
    match &outcome.output {
        Output::Text { file, .. } => {
            let text = done.edit.as_ref().map_or(&done.text, |edit| &edit.patch);
            contents.extend(file.iter().map(|file| Content { path: file.clone(), bytes: ContentBytes::Text(text) }));
            let made = done.edit.iter().filter(|edit| outcome.output.applies_edit() && !edit.changes.is_empty());
            contents.extend(
                made.map(|edit| Content { path: undo_name(&outcome.id).into(), bytes: ContentBytes::Text(&edit.undo) }),
            );
            let stem = file
                .as_ref()
                .and_then(|file| file.file_stem())
                .map_or(outcome.id.as_str().into(), |stem| stem.to_string_lossy());
            for (image, number) in done.images.iter().zip(1..) {
                let path = format!("{stem}-image-{number}.{}", image.path.extension().unwrap_or_default().display());
                contents.push(Content {
                    path: path.into(),
                    bytes: ContentBytes::Kept { file: &image.path, overwrites: false },
                });
            }
        }
        Output::Images { folder, prefix, overwrite } => {
            for (index, image) in done.images.iter().enumerate() {
                let number = if done.images.len() > 1 { format!("-{}", index + 1) } else { String::new() };
                let path =
                    folder.join(format!("{prefix}{number}.{}", image.path.extension().unwrap_or_default().display()));
                contents
                    .push(Content { path, bytes: ContentBytes::Kept { file: &image.path, overwrites: *overwrite } });
            }
        }
    }
    for made in &done.files {
        let bytes = ContentBytes::Kept { file: &made.path, overwrites: false };
        contents.push(Content { path: plain_name(&made.name).into(), bytes });
    }
    contents
}

impl Content<'_> {
    fn read(&self) -> io::Result<Cow<'_, [u8]>> {
        match self.bytes {
            ContentBytes::Text(text) => Ok(text.as_bytes().into()),
            ContentBytes::Kept { file, .. } => fs::read(file).map(Cow::from),
        }
    }

    fn is_in(&self, file: &Path) -> bool {
        self.read().is_ok_and(|bytes| files::read(file, bytes.len() as u64).is_ok_and(|found| found == *bytes))
    }

    /// Only text replaces a file. Otherwise either the new file or the old one takes the next free name.
    fn place(&self, path: &Path, permit: Permit, moved: &mut Vec<(PathBuf, PathBuf)>) -> io::Result<PathBuf> {
        match self.bytes {
            ContentBytes::Text(_) => {}
            ContentBytes::Kept { overwrites: true, .. } if permit == Permit::Replace && path.is_file() => {
                moved.push((path.to_owned(), files::write_to_free_name(path, &fs::read(path)?)?));
            }
            ContentBytes::Kept { .. } => return files::write_to_free_name(path, &self.read()?),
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
