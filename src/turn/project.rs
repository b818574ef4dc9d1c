//! Starting a chat in one of the account's projects.

use super::eyes::missing;
use super::{Question, Site, Turn};
use crate::base::failure::{Code, Failure, Result, bad_input};
use crate::base::{excerpt, lock};
use crate::sites::{Outgoing, Place, Project, encoded};
use std::time::Duration;
use tokio::time::Instant;
use url::Url;

const TRUSTED_FOR: Duration = Duration::from_secs(600);
/// So that each item of a batch does not read the list anew to learn that a name is wrong.
const COMPLETE_FOR: Duration = Duration::from_secs(5);

/// The account's projects, and when they were read.
#[derive(Default)]
pub struct KnownProjects(Option<(Instant, Vec<Project>)>);

impl Site {
    /// The id of a project, if its link or the list as last read tells it.
    pub(super) fn project_id(&self, given: &str) -> Option<String> {
        match Url::parse(given.trim()).ok().filter(|link| link.origin() == self.base.origin()) {
            Some(link) => self.profile.pages.project_id.part_of(link.path()).map(str::to_owned),
            None => named(&self.known_projects(TRUSTED_FOR)?, given).ok(),
        }
    }

    pub(super) fn project_home(&self, id: &str) -> String {
        self.address(&self.profile.pages.project.replace("{project}", &encoded(id)))
    }

    fn known_projects(&self, newer_than: Duration) -> Option<Vec<Project>> {
        lock(&self.projects).0.as_ref().filter(|(read, _)| read.elapsed() < newer_than).map(|(_, all)| all.clone())
    }
}

impl Turn<'_> {
    pub(super) async fn open_project(&mut self, given: &str) -> Result<()> {
        let id = match self.site.project_id(given) {
            Some(id) => id,
            None => named(&self.latest_projects().await?, given)?,
        };
        self.arrive(&self.site.project_home(&id), true).await?;
        if self.eyes.look.editor && self.eyes.look.url.contains(&id) {
            self.chosen.project = Some(id);
            return Ok(());
        }
        lock(&self.site.projects).0 = None;
        let all = self.latest_projects().await?;
        Err(if all.iter().any(|project| project.id == id) {
            missing(self.site, "editor")
        } else {
            unknown(&all, given)
        })
    }

    async fn latest_projects(&mut self) -> Result<Vec<Project>> {
        if let Some(all) = self.site.known_projects(COMPLETE_FOR) {
            return Ok(all);
        }
        self.arrive(&self.site.fresh_chat(false), false).await?;
        let all = self.projects().await?;
        lock(&self.site.projects).0 = Some((Instant::now(), all.clone()));
        Ok(all)
    }

    /// Where a chat is, if it is in a project and the site keeps those under the project's address.
    pub(super) async fn address_in_project(&self, chat: &str) -> Option<String> {
        let address = self.site.profile.pages.project_chat.as_ref()?;
        let project = self.site.id.account().project_of(&self.read_stored(chat).await.1)?;
        Some(self.site.address(&address.replace("{project}", &encoded(&project)).replace("{chat}", &encoded(chat))))
    }

    /// For the held send.
    pub(super) fn check_project(&mut self, question: &Question, send: &Outgoing) -> Result<()> {
        let Some(id) = self.chosen.project.as_ref().filter(|_| question.project.is_some()) else { return Ok(()) };
        let place = match &send.place {
            // The id may come with the project's name after it.
            Place::Project(stated) if stated == id || stated.starts_with(&format!("{id}-")) => return Ok(()),
            Place::Project(_) => "in another project",
            Place::OutsideProjects => "outside the project",
            Place::Unstated => {
                self.warn("The request did not say which project the chat is in.");
                return Ok(());
            }
        };
        Err(Code::NotSent.because(format!("The page was about to start the chat {place}.")))
    }
}

/// The id of the one project with this name or id. Case and spacing count only to tell two apart.
fn named(all: &[Project], given: &str) -> Result<String> {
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

fn unknown(all: &[Project], given: &str) -> Failure {
    let names = Vec::from_iter(all.iter().map(|project| format!("`{}`", project.name))).join(", ");
    let known = if all.is_empty() { "It has none.".into() } else { format!("It has: {}.", excerpt(&names, 4_000)) };
    bad_input(format!("The account has no project `{}`. {known}", excerpt(given, 200)))
}

#[cfg(test)]
mod tests {
    use super::*;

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
