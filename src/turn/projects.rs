//! The account's projects as last read, and finding one by its name.

use crate::base::excerpt;
use crate::base::failure::{Failure, Result, bad_input};
use crate::sites::Project;
use jiff::Timestamp;
use std::time::Duration;

const TRUSTED_FOR: Duration = Duration::from_secs(600);
/// So that each item of a batch does not read the list anew to learn that a name is wrong.
const COMPLETE_FOR: Duration = Duration::from_secs(5);

/// The account's projects, and when they were read. The wall clock runs on while the machine sleeps.
#[derive(Default)]
pub struct KnownProjects(Option<(Timestamp, Vec<Project>)>);

impl KnownProjects {
    pub fn just_read(all: Vec<Project>) -> Self {
        Self(Some((Timestamp::now(), all)))
    }

    pub fn id_of(&self, given: &str) -> Option<String> {
        named(self.newer_than(TRUSTED_FOR)?, given).ok()
    }

    /// However old the list is. It is good only for guessing which page to load.
    pub fn last_id_of(&self, given: &str) -> Option<String> {
        named(self.newer_than(Duration::MAX)?, given).ok()
    }

    /// The list, if it is new enough to say that a project does not exist.
    pub fn complete(&self) -> Option<Vec<Project>> {
        self.newer_than(COMPLETE_FOR).map(<[Project]>::to_vec)
    }

    fn newer_than(&self, age: Duration) -> Option<&[Project]> {
        let (read, all) = self.0.as_ref()?;
        (read.duration_until(Timestamp::now()).unsigned_abs() < age).then_some(all)
    }
}

/// The id of the one project with this name or id. Case and spacing count only to tell two apart.
pub fn named(all: &[Project], given: &str) -> Result<String> {
    let folded = |name: &str| Vec::from_iter(name.split_whitespace()).join(" ").to_lowercase();
    let exact = Vec::from_iter(all.iter().filter(|project| project.name == given || project.id == given));
    let alike = || Vec::from_iter(all.iter().filter(|project| folded(&project.name) == folded(given)));
    match &(if exact.is_empty() { alike() } else { exact })[..] {
        [only] => Ok(only.id.clone()),
        [] => Err(unknown(all, given)),
        several => Err(bad_input(format!(
            "{} projects are named `{given}`. Give the link or the id of one: {}.",
            several.len(),
            Vec::from_iter(several.iter().map(|project| project.id.as_str())).join(", ")
        ))),
    }
}

pub fn unknown(all: &[Project], given: &str) -> Failure {
    let names = Vec::from_iter(all.iter().map(|project| format!("`{}`", project.name))).join(", ");
    let known = if all.is_empty() { "It has none.".into() } else { format!("It has: {}.", excerpt(&names, 4_000)) };
    bad_input(format!("The account has no project `{}`. {known}", excerpt(given, 200)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_list_names_no_project_but_still_tells_which_page_to_load() {
        let all = vec![Project { id: "1".into(), name: "Agents".into(), has_own_memory: None }];
        let known = KnownProjects(Some((Timestamp::now() - TRUSTED_FOR * 2, all)));
        assert_eq!((known.id_of("agents"), known.last_id_of("agents")), (None, Some("1".into())));
    }

    #[test]
    fn a_name_is_taken_in_any_case_unless_that_leaves_a_doubt() {
        let all = [("1", "Agents"), ("2", "agents"), ("3", "Tax  2026")].map(|(id, name)| Project {
            id: id.into(),
            name: name.into(),
            has_own_memory: None,
        });
        assert_eq!(["agents", " tax 2026", "1"].map(|given| named(&all, given).unwrap()), ["2", "3", "1"]);
        assert!(named(&all, "AGENTS").unwrap_err().message.contains("id of one: 1, 2."));
        assert!(named(&all, "Tax").unwrap_err().message.ends_with("`Agents`, `agents`, `Tax 2026`."));
    }
}
