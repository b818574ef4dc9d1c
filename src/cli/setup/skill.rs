//! The skill, a page that tells an agent when to use which tool, and the record of where setup has put it.

use super::ledger::Ledger;
use crate::base::failure::Result;
use crate::base::home::Home;
use crate::base::{files, sha1_hex};
use crate::cli::places::cannot_write;
use crate::cli::print;
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::{Path, PathBuf};

const TEXT: &str = include_str!("../../../skills/gpt-tools/SKILL.md");
const LARGEST_SKILL: u64 = 1 << 20;

/// What is at the skill's place.
#[derive(Clone, Copy, PartialEq)]
pub enum SkillState {
    Nothing,
    /// This version's text, whoever put it there.
    Current,
    /// Another version's text, as setup wrote it.
    Outdated,
    /// Something that the person wrote or edited.
    Foreign,
}

#[derive(Serialize, Deserialize)]
struct WrittenSkill {
    file: PathBuf,
    /// Of every text that setup has written there.
    digests: Vec<String>,
    /// The folders that were made for it, innermost first.
    folders: Vec<PathBuf>,
}

pub struct Skills(Ledger<WrittenSkill>);

impl WrittenSkill {
    fn is_untouched(&self) -> bool {
        files::read(&self.file, LARGEST_SKILL).is_ok_and(|bytes| self.digests.contains(&sha1_hex(bytes)))
    }

    fn remove(&self, only_print: bool) -> Result<String> {
        let place = self.file.display();
        match (is_there(&self.file), self.is_untouched()) {
            (false, _) => Ok(format!("The skill {place} is gone already.")),
            (true, false) => Ok(format!("The skill {place} stays, because it has been edited.")),
            (true, true) if only_print => Ok(format!("Would remove the skill {place}.")),
            (true, true) => {
                fs::remove_file(&self.file).map_err(cannot_write(&self.file))?;
                // A folder that holds anything else stays.
                let _ = self.folders.iter().try_for_each(fs::remove_dir);
                Ok(format!("Removed the skill {place}."))
            }
        }
    }
}

impl Skills {
    pub fn open(home: &Home) -> Result<Self> {
        Ledger::open(home.path().join("skills.json")).map(Self)
    }

    pub fn find(&self, file: &Path) -> SkillState {
        match files::read(file, LARGEST_SKILL) {
            Ok(bytes) if bytes == TEXT.as_bytes() => SkillState::Current,
            _ if !is_there(file) => SkillState::Nothing,
            _ if self.0.entries.iter().any(|written| written.file == file && written.is_untouched()) => {
                SkillState::Outdated
            }
            _ => SkillState::Foreign,
        }
    }

    pub fn install(&mut self, file: &Path) -> Result<()> {
        // It may have been edited during the questions.
        if self.find(file) == SkillState::Foreign {
            return print(&left_alone(file));
        }
        let entries = &mut self.0.entries;
        let at = entries.iter().position(|written| written.file == file).unwrap_or_else(|| {
            let folders = file.ancestors().skip(1).take_while(|folder| !is_there(folder)).map(Path::to_owned).collect();
            entries.push(WrittenSkill { file: file.to_owned(), digests: Vec::new(), folders });
            entries.len() - 1
        });
        entries[at].digests.push(sha1_hex(TEXT));
        // Recorded first, so that a crash cannot leave a skill that is taken for the person's.
        self.0.save()?;
        files::write(&files::resolve("/".as_ref(), file), TEXT.as_bytes()).map_err(cannot_write(file))?;
        print(&format!("Wrote the skill {}.", file.display()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.entries.is_empty()
    }

    pub fn undo(self, only_print: bool) -> Result<()> {
        self.0.undo(only_print, WrittenSkill::remove)
    }
}

pub fn left_alone(file: &Path) -> String {
    format!(
        "{} has been edited, or was not written by setup, so it stays as it is. To get this version's skill, delete it and run setup again.",
        file.display()
    )
}

/// A link that leads nowhere is there too.
fn is_there(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}
