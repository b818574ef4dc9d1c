//! Each change that setup makes to a file, and the record that lets it be undone.

use super::document::{self, SettingsFile};
use super::ledger::Ledger;
use crate::base::failure::Result;
use crate::base::home::Home;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

#[derive(Serialize, Deserialize)]
pub struct SettingChange {
    file: PathBuf,
    keys: Vec<String>,
    before: Option<Value>,
    after: Value,
    /// How many of the keys were there already, or none if the file was not.
    keys_found: Option<usize>,
}

/// The changes made so far.
pub struct Changes(Ledger<SettingChange>);

impl SettingChange {
    /// Tries the change in memory. `None` if the file already says so.
    pub fn plan(file: &Path, keys: &[&str], after: Value) -> Result<Option<Self>> {
        let mut document = SettingsFile::open(file)?;
        let before = document.get(keys).cloned();
        if before.as_ref() == Some(&after) {
            return Ok(None);
        }
        let found = (1..=keys.len()).take_while(|depth| document.get(&keys[..*depth]).is_some()).count();
        document.check_writable()?;
        document.set(keys, Some(&after))?;
        let keys = keys.iter().map(|key| key.to_string()).collect();
        Ok(Some(Self { file: file.into(), keys, before, after, keys_found: file.exists().then_some(found) }))
    }

    pub fn describe(&self) -> String {
        let edits = document::edits(&self.keys(), self.before.as_ref(), Some(&self.after));
        let lines = edits.into_iter().map(|(keys, value)| match value {
            Some(value) => format!("\n  {} = {value}", keys.join(".")),
            None => format!("\n  remove {}", keys.join(".")),
        });
        format!("{}:{}", self.file.display(), String::from_iter(lines))
    }

    fn keys(&self) -> Vec<&str> {
        self.keys.iter().map(String::as_str).collect()
    }

    fn undo(&self, only_print: bool) -> Result<String> {
        let (mut document, keys) = (SettingsFile::open(&self.file)?, self.keys());
        let place = format!("{} in {}", keys.join("."), self.file.display());
        let action = if self.before.is_some() { "restore" } else { "remove" };
        if only_print {
            return Ok(format!("Would {action} {place}, unless it has changed since."));
        }
        // An entry that has only been tuned since is still ours.
        let essence = |value: &Value| value.get("command").unwrap_or(value).clone();
        if document.get(&keys).map(essence) != Some(essence(&self.after)) {
            return Ok(format!("Left {place}: it has changed since."));
        }
        document.set(&keys, self.before.as_ref())?;
        for depth in (self.keys_found.unwrap_or(0) + 1..keys.len()).rev() {
            if document.get(&keys[..depth]) == Some(&json!({})) {
                document.set(&keys[..depth], None)?;
            }
        }
        if self.keys_found.is_none() && document.is_blank() { document.delete() } else { document.save() }?;
        Ok(format!("{} {place}.", if self.before.is_some() { "Restored" } else { "Removed" }))
    }
}

impl Changes {
    pub fn open(home: &Home) -> Result<Self> {
        Ledger::open(home.path().join("setup.json")).map(Self)
    }

    pub fn has_written(&self, keys: &[&str], value: &Value) -> bool {
        self.0.entries.iter().any(|change| change.keys == keys && change.after == *value)
    }

    pub fn make(&mut self, change: SettingChange) -> Result<()> {
        // Read afresh, since a running client may have saved its settings during the questions.
        let mut document = SettingsFile::open(&change.file)?;
        document.set(&change.keys(), Some(&change.after))?;
        // Recorded first, so that a crash cannot lose a replaced entry.
        self.0.entries.push(change);
        self.0.save()?;
        document.save()
    }

    pub fn is_empty(&self) -> bool {
        self.0.entries.is_empty()
    }

    pub fn undo(self, only_print: bool) -> Result<()> {
        self.0.undo(only_print, SettingChange::undo)
    }
}
