//! Making an edit's changes, all or none. The files themselves say how far it has come, so it is safe to do again.

use super::scope::is_link;
use super::{Bytes, Change, Edit, LARGEST_FILE, changed_since};
use crate::base::failure::{Code, Result};
use crate::base::{files, lock};
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Mutex;

/// Two edits of one file must not both find it unchanged.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

impl Edit {
    /// Whether every file is as it was before the edit.
    pub fn is_undone(&self) -> bool {
        !self.changes.is_empty() && self.changes.iter().all(|change| change.is(&change.before))
    }

    /// `before_first` runs once nothing stands in the way, and before any file is changed.
    /// The file `mark` exists for as long as a part of the change may be ours.
    pub fn make<T>(&self, mark: &Path, before_first: impl FnOnce() -> Result<T>) -> Result<T> {
        let _alone = lock(&ONE_AT_A_TIME);
        let (made, due): (Vec<_>, Vec<_>) = self.changes.iter().partition(|change| change.is(&change.after));
        let in_the_way = due.iter().filter(|change| !change.is(&change.before) || is_link(&change.path));
        let mut stale = self.stale.clone();
        stale.extend(in_the_way.map(|change| change.path.clone()).filter(|path| !self.stale.contains(path)));
        // Without the mark, a file that already has the change got it from the person.
        let ours = if mark.exists() { made } else { Vec::new() };
        let take_back = |changes: &[&Change]| {
            changes.iter().for_each(|change| _ = change.put(&change.before));
            let _ = fs::remove_file(mark);
        };
        if !stale.is_empty() {
            take_back(&ours);
            return Err(changed_since(&stale));
        }
        let cannot = |path: &Path, error| {
            Code::WriteFailed
                .because(format!("No file was changed, because {} cannot be written: {error}.", path.display()))
        };
        for change in &due {
            files::check_writable(&change.path).map_err(|error| cannot(&change.path, error))?;
        }
        let result = before_first()?;
        files::write(mark, b"").map_err(|error| cannot(mark, error))?;
        for (done, change) in due.iter().enumerate() {
            if let Err(error) = change.put(&change.after) {
                take_back(&[&ours, &due[..done]].concat());
                return Err(cannot(&change.path, error));
            }
        }
        let _ = fs::remove_file(mark);
        Ok(result)
    }
}

impl Change {
    pub fn verb(&self) -> &'static str {
        match (&self.before, &self.after) {
            (None, _) => "made",
            (_, None) => "deleted",
            _ => "changed",
        }
    }

    fn is(&self, content: &Option<Bytes>) -> bool {
        match content {
            Some(bytes) => files::read(&self.path, LARGEST_FILE * 2).is_ok_and(|found| found == bytes.0),
            None => self.path.symlink_metadata().is_err(),
        }
    }

    fn put(&self, content: &Option<Bytes>) -> io::Result<()> {
        let Some(bytes) = content else { return fs::remove_file(&self.path) };
        let mode = self.mode.filter(|_| !self.path.exists());
        files::write(&self.path, &bytes.0)?;
        mode.map_or(Ok(()), |mode| fs::set_permissions(&self.path, Permissions::from_mode(mode)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The texts of two files after an edit of both met the first as it would leave it, and the second changed.
    fn after_refusal(was_cut_off: bool) -> [String; 2] {
        let folder = tempfile::tempdir().unwrap();
        let [one, two, mark] = ["one", "two", "mark"].map(|name| folder.path().canonicalize().unwrap().join(name));
        let text = |text: &str| Some(Bytes(text.into()));
        let change = |path: &Path| Change { path: path.into(), before: text("old"), after: text("new"), mode: None };
        let edit = Edit {
            explanation: String::new(),
            root: folder.path().into(),
            patch: String::new(),
            undo: String::new(),
            changes: vec![change(&one), change(&two)],
            stale: Vec::new(),
        };
        fs::write(&one, "new").and(fs::write(&two, "mine")).unwrap();
        if was_cut_off {
            fs::write(&mark, "").unwrap();
        }
        assert_eq!(edit.make(&mark, || Ok(())).unwrap_err().code, Code::WriteFailed);
        assert!(!mark.exists());
        [one, two].map(|file| fs::read_to_string(file).unwrap())
    }

    #[test]
    fn only_what_a_cut_off_write_changed_is_taken_back() {
        assert_eq!(after_refusal(false), ["new", "mine"]);
        assert_eq!(after_refusal(true), ["old", "mine"]);
    }
}
