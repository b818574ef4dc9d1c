//! Which paths a diff may touch: the files that were sent, and new files beside them.

use super::{SentFile, Workspace};
use crate::base::{excerpt, files};
use crate::text::diff::FileDiff;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

/// Each error is a sentence for the model.
type Found = Result<PathBuf, String>;

impl Workspace {
    /// The file that a diff starts from and the one that it leaves.
    pub(super) fn paths_of(&self, diff: &FileDiff) -> Result<(Option<PathBuf>, Option<PathBuf>), String> {
        let Some(old) = diff.old_name.as_deref() else {
            return match (diff.new_name.as_deref(), &self.files[..]) {
                (Some(new), _) => Ok((None, Some(self.new_file(new)?))),
                (None, [only]) => editable(only).map(|path| (Some(path.clone()), Some(path))),
                (None, _) => Err("A hunk names no file.".into()),
            };
        };
        let from = self.sent_file(old)?;
        let to = diff.new_name.as_deref().map(|new| match self.sent_file(new) {
            Ok(same) if same == from => Ok(same),
            _ => self.new_file(new),
        });
        Ok((Some(from.clone()), to.transpose()?))
    }

    /// What a name may stand for, the likeliest first.
    fn readings(&self, name: &str) -> Vec<PathBuf> {
        let bare = name.strip_prefix("a/").or_else(|| name.strip_prefix("b/"));
        let plain =
            |name: &&str| Path::new(name).components().all(|part| part != Component::ParentDir) && !name.contains('\0');
        let starts = [self.directory.clone(), self.root(), "/".into()];
        let names = Vec::from_iter(bare.into_iter().chain([name]).filter(plain));
        names.iter().flat_map(|name| starts.iter().map(move |start| start.join(name).components().collect())).collect()
    }

    fn sent_file(&self, name: &str) -> Found {
        let readings = self.readings(name);
        let exact = readings.iter().find_map(|path| self.files.iter().find(|file| file.path == *path));
        // Models shorten long names. That is taken only where it can mean nothing else.
        let shortened = || {
            let end = readings.first().filter(|path| !path.exists())?.strip_prefix(&self.directory).ok()?;
            let mut ending_so = self.files.iter().filter(|file| file.path.ends_with(end) && end.file_name().is_some());
            ending_so.next().filter(|_| ending_so.next().is_none())
        };
        exact
            .or_else(shortened)
            .map_or_else(|| Err(refusal(name, "is not one of the text files that were sent")), editable)
    }

    fn new_file(&self, name: &str) -> Found {
        let is_beside = |path: &&PathBuf| {
            let Some(folder) = path.ancestors().skip(1).find(|folder| folder.symlink_metadata().is_ok()) else {
                return false;
            };
            self.files.iter().any(|file| !file.was_named_by_link && file.path.parent() == Some(folder))
                && path
                    .strip_prefix(folder)
                    .is_ok_and(|added| added.iter().all(|part| !part.as_encoded_bytes().starts_with(b".")))
        };
        let readings = self.readings(name);
        match readings.iter().find(is_beside) {
            _ if readings.first().is_some_and(|path| path.symlink_metadata().is_ok()) => {
                Err(refusal(name, "exists already, so it cannot be a new file"))
            }
            Some(path) if path.symlink_metadata().is_err() && !path.starts_with(&self.home) && !is_in_git(path) => {
                Ok(path.clone())
            }
            _ => Err(refusal(name, "cannot be made. A new file must be beside one that was sent, and not be hidden")),
        }
    }
}

fn editable(file: &SentFile) -> Found {
    let name = file.path.to_string_lossy();
    match () {
        () if file.was_named_by_link || is_link(&file.path) => {
            Err(refusal(&name, "is a link, and is not to be changed"))
        }
        () if is_in_git(&file.path) => Err(refusal(&name, "is git's own, and is not to be changed")),
        () => Ok(file.path.clone()),
    }
}

/// Whether a write there would reach, or cut off, another name of the file.
pub(super) fn is_link(path: &Path) -> bool {
    files::resolve(Path::new("/"), path) != path
        || path.metadata().is_ok_and(|found| found.is_file() && found.nlink() > 1)
}

fn is_in_git(path: &Path) -> bool {
    path.iter().any(|part| part.eq_ignore_ascii_case(".git"))
}

fn refusal(name: &str, why: &str) -> String {
    format!("`{}` {why}.", excerpt(name, 200))
}
