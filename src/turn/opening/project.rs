//! Starting a chat in one of the account's projects.

use super::arrival::{Absence, Arrival};
use crate::base::failure::Result;
use crate::base::lock;
use crate::sites::Project;
use crate::turn::probe::missing;
use crate::turn::projects::{KnownProjects, named, unknown};
use crate::turn::visit::Visit;

pub struct ProjectHome<'v, 'a> {
    pub visit: &'v mut Visit<'a>,
}

impl ProjectHome<'_, '_> {
    /// Gives the project's id.
    pub async fn open(&mut self, given: &str) -> Result<String> {
        let id = match self.visit.site.project_id(given) {
            Some(id) => id,
            None => named(&self.latest_projects(self.visit.site.likely_project_home(given)).await?, given)?,
        };
        if self.opens(&self.visit.site.project_home(&id)).await? && self.visit.probe.look.url.contains(&id) {
            return Ok(id);
        }
        *lock(&self.visit.site.projects) = KnownProjects::default();
        let all = self.latest_projects(None).await?;
        Err(if all.iter().any(|project| project.id == id) {
            missing(self.visit.site, "editor")
        } else {
            unknown(&all, given)
        })
    }

    /// False if the page has no editor, as that of a deleted project has not.
    async fn opens(&mut self, home: &str) -> Result<bool> {
        Arrival { visit: self.visit }.at(home, Absence::Possible).await?;
        Ok(self.visit.probe.look.editor)
    }

    /// Any page can read the list, so the one that the prompt will probably need is the cheapest.
    async fn latest_projects(&mut self, likely_home: Option<String>) -> Result<Vec<Project>> {
        if let Some(all) = lock(&self.visit.site.projects).complete() {
            return Ok(all);
        }
        match likely_home {
            Some(home) if self.opens(&home).await? => self.visit.leave_ready(&home),
            _ => Arrival { visit: self.visit }.stand_by().await?,
        }
        let all = self.visit.account().projects().await?;
        *lock(&self.visit.site.projects) = KnownProjects::just_read(all.clone());
        Ok(all)
    }
}
