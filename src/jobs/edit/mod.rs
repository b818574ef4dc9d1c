//! An answer that changes the files which its call sent: checking its diff against them, and making the change.

mod patch;
mod scope;
mod writing;

use crate::base::failure::{Code, Failure, Result};
use crate::base::{excerpt, files, sha1_hex};
use crate::text::diff::{self, FileDiff, Placed};
use base64::prelude::*;
use encoding_rs::{Encoding, UTF_8, UTF_16BE};
use serde::{Deserialize, Serialize};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub const LARGEST_FILE: u64 = 25 << 20;

pub const REQUEST: &str = "Give the change as one unified diff in a `diff` code block, after a short explanation. \
    Name each file as it is named above, use /dev/null for a new or a deleted file, and leave out the line numbers that were \
    put before its lines. Give each hunk enough unchanged lines, copied exactly, to fit in one place only. \
    If nothing should change, leave the block empty.";

/// What an edit may touch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Workspace {
    /// False if the change is only to be proposed.
    pub applies: bool,
    /// What the names in the prompt start from.
    pub directory: PathBuf,
    pub home: PathBuf,
    pub files: Vec<SentFile>,
    /// A digest of the caller's words and of how it named the files. Unlike the prompt, that outlasts the change.
    pub request: String,
}

/// A text file, as it was when it was sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SentFile {
    pub path: PathBuf,
    pub digest: String,
    pub was_named_by_link: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edit {
    pub explanation: String,
    /// The folder that the names in the patches start from.
    pub root: PathBuf,
    pub patch: String,
    pub undo: String,
    pub changes: Vec<Change>,
    /// The changed files that were no longer as they had been sent.
    pub stale: Vec<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    pub path: PathBuf,
    /// `None` where there is no file.
    before: Option<Bytes>,
    after: Option<Bytes>,
    /// For a file that is made. `None` leaves it to the system.
    mode: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
struct Bytes(Vec<u8>);

impl TryFrom<String> for Bytes {
    type Error = base64::DecodeError;

    fn try_from(stored: String) -> Result<Self, Self::Error> {
        BASE64_STANDARD.decode(stored).map(Self)
    }
}

impl From<Bytes> for String {
    fn from(bytes: Bytes) -> Self {
        BASE64_STANDARD.encode(bytes.0)
    }
}

impl Workspace {
    /// `invalid_patch` is for a fault that the model could correct.
    pub fn read_answer(&self, answer: &str) -> Result<Edit> {
        let misfit = |fault: String| Code::InvalidPatch.because(fault);
        let parsed = diff::parse(answer).map_err(misfit)?;
        let mut diffs = Vec::<(Option<PathBuf>, Option<PathBuf>, FileDiff)>::new();
        for file in parsed.files {
            let (old, new) = self.paths_of(&file).map_err(misfit)?;
            let shares = |known: &&mut (_, _, _)| {
                [&old, &new].iter().any(|path| path.is_some() && [&known.0, &known.1].contains(path))
            };
            match diffs.iter_mut().find(shares) {
                Some(known) if (&known.0, &known.1) == (&old, &new) => known.2.hunks.extend(file.hunks),
                Some(_) => return Err(misfit(format!("{} is made, moved or deleted twice.", self.name(&old, &new)))),
                None => diffs.push((old, new, file)),
            }
        }
        let stale =
            Vec::from_iter(diffs.iter().filter_map(|(old, ..)| old.clone()).filter(|path| !self.is_as_sent(path)));
        let (mut changes, mut already_there) = (Vec::new(), None);
        for (old, new, file) in &diffs {
            match changes_of(old.as_deref(), new.as_deref(), file) {
                Ok(Some(made)) => changes.extend(made),
                Ok(None) => already_there = Some(self.name(old, new)),
                Err(_) if !stale.is_empty() => return Err(no_longer_fits(&stale, answer)),
                Err(fault) => return Err(misfit(format!("In {}: {fault}", self.name(old, new)))),
            }
        }
        if let Some(name) = already_there.filter(|_| !changes.is_empty()) {
            return Err(misfit(format!("{name} already has its change.")));
        }
        changes.retain(|change| change.before != change.after);
        let root = self.root();
        let (patch, undo) = patch::both_ways(&changes, &root);
        Ok(Edit { explanation: parsed.explanation, root, patch, undo, changes, stale })
    }

    /// Whether these files are those of an earlier call, as it sent them or as its edit has left them.
    pub fn goes_on_from(&self, earlier: &Self, edit: Option<&Edit>) -> bool {
        let is_result = |file: &SentFile| {
            let mut changes = edit.iter().flat_map(|edit| &edit.changes).filter(|change| change.path == file.path);
            changes.any(|change| change.after.as_ref().is_some_and(|after| sha1_hex(&after.0) == file.digest))
        };
        self.files.iter().all(|file| earlier.files.contains(file) || is_result(file))
    }

    fn is_as_sent(&self, path: &Path) -> bool {
        let digest = files::read(path, LARGEST_FILE).map(sha1_hex).unwrap_or_default();
        self.files.iter().any(|file| file.path == path && file.digest == digest)
    }

    fn name(&self, old: &Option<PathBuf>, new: &Option<PathBuf>) -> String {
        let path = old.as_deref().or(new.as_deref()).unwrap_or(&self.directory);
        path.strip_prefix(&self.directory).unwrap_or(path).display().to_string()
    }

    /// Git takes names from the top of its repository, wherever in it a patch is applied.
    fn root(&self) -> PathBuf {
        let holds_all = |folder: &&Path| {
            self.files.iter().all(|file| file.path.parent().is_some_and(|own| own.starts_with(folder)))
        };
        let common =
            self.files.first().and_then(|file| file.path.ancestors().find(holds_all)).unwrap_or(&self.directory);
        let repository = common.ancestors().find(|folder| folder.join(".git").exists());
        repository.or(Some(self.directory.as_path()).filter(holds_all)).unwrap_or(common).to_owned()
    }
}

/// `None` if the file already has the change. A move is a deletion and a new file.
fn changes_of(old: Option<&Path>, new: Option<&Path>, diff: &FileDiff) -> Result<Option<Vec<Change>>, String> {
    let before = old.map(|path| files::read(path, LARGEST_FILE).map_err(|failure| failure.message)).transpose()?;
    let bytes = before.as_deref().unwrap_or_default();
    let encoding = Encoding::for_bom(bytes).map_or(UTF_8, |(encoding, _)| encoding);
    let text = encoding.decode_without_bom_handling_and_without_replacement(bytes).ok_or("It is no longer text.")?;
    let changed = match diff::apply(&text, &diff.hunks)? {
        Placed::AlreadyThere if old == new => return Ok(None),
        Placed::AlreadyThere => text.into_owned(),
        Placed::Changed(changed) => changed,
    };
    if new.is_none()
        && !diff.hunks.is_empty()
        && !changed.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}').is_empty()
    {
        return Err("The diff deletes the file, but does not remove all of its lines.".into());
    }
    let after = Some(Bytes(encoded(changed, encoding)));
    let own_mode = old.and_then(|path| path.metadata().ok()).map(|found| found.permissions().mode() & 0o777);
    let mode = own_mode.or(diff.is_executable.then_some(0o755));
    let change = |path: &Path, before: Option<Vec<u8>>, after| Change {
        path: path.to_owned(),
        before: before.map(Bytes),
        after,
        mode,
    };
    Ok(Some(match (old, new) {
        (Some(old), Some(new)) if old == new => vec![change(old, before, after)],
        _ => old
            .map(|old| change(old, before, None))
            .into_iter()
            .chain(new.map(|new| change(new, None, after)))
            .collect(),
    }))
}

/// The library decodes UTF-16, but does not encode it.
fn encoded(text: String, encoding: &'static Encoding) -> Vec<u8> {
    let unit = if encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
    if encoding == UTF_8 { text.into_bytes() } else { text.encode_utf16().flat_map(unit).collect() }
}

fn changed_since(paths: &[PathBuf]) -> Failure {
    let names = Vec::from_iter(paths.iter().map(|path| path.to_string_lossy())).join(", ");
    Code::WriteFailed.because(format!(
        "No file was changed, because these are no longer as they were sent: {}.",
        excerpt(&names, 1_000)
    ))
}

/// The model has not seen the new text, so a correction would not help.
fn no_longer_fits(stale: &[PathBuf], answer: &str) -> Failure {
    changed_since(stale).and(format!("The diff does not fit them now. Ask again. The answer was:\n\n{answer}\n"))
}

#[cfg(test)]
mod tests {
    use super::Change;
    use serde_json::{from_value, json};

    #[test]
    fn a_damaged_record_is_refused_and_never_read_as_an_empty_file() {
        let stored = |after| from_value::<Change>(json!({ "path": "a", "before": "YQ==", "after": after }));
        assert_eq!(stored("Yg==").unwrap().after.unwrap().0, b"b");
        assert!(stored("Y*==").is_err());
    }
}
