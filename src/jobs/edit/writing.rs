//! Making an edit's changes, all or none. The files themselves say how far it has come, so it is safe to do again.

use super::scope::is_link;
use super::{Bytes, Change, Edit, LARGEST_FILE, changed_since};
use crate::base::failure::{Code, Result};
use crate::base::{files, lock};
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::sync::Mutex;

/// Two edits of one file must not both find it unchanged.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

impl Edit {
    /// Whether every file is as it was before the edit.
    pub fn is_undone(&self) -> bool {
        !self.changes.is_empty() && self.changes.iter().all(|change| change.is(&change.before))
    }

    /// `before_first` runs once nothing stands in the way, and before any file is changed.
    pub fn make<T>(&self, before_first: impl FnOnce() -> Result<T>) -> Result<T> {
        let _alone = lock(&ONE_AT_A_TIME);
        let (made, due): (Vec<_>, Vec<_>) = self.changes.iter().partition(|change| change.is(&change.after));
        let in_the_way = due.iter().filter(|change| !change.is(&change.before) || is_link(&change.path));
        let mut stale = self.stale.clone();
        stale.extend(in_the_way.map(|change| change.path.clone()).filter(|path| !self.stale.contains(path)));
        // Files that already have the change, while others lack it, are those of a write that was cut off.
        let take_back = |changes: &[&Change]| changes.iter().for_each(|change| _ = change.put(&change.before));
        if !stale.is_empty() {
            take_back(if self.stale.is_empty() { &made } else { &[] });
            return Err(changed_since(&stale));
        }
        let cannot = |change: &Change, error| {
            Code::WriteFailed
                .because(format!("No file was changed, because {} cannot be written: {error}.", change.path.display()))
        };
        due.iter().try_for_each(|change| files::check_writable(&change.path).map_err(|error| cannot(change, error)))?;
        let result = before_first()?;
        for (done, change) in due.iter().enumerate() {
            if let Err(error) = change.put(&change.after) {
                take_back(&[&made, &due[..done]].concat());
                return Err(cannot(change, error));
            }
        }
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
