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
            None => named(&self.latest_projects().await?, given)?,
        };
        let address = self.visit.site.project_home(&id);
        Arrival { visit: self.visit }.at(&address, Absence::Possible).await?;
        if self.visit.probe.look.editor && self.visit.probe.look.url.contains(&id) {
            return Ok(id);
        }
        *lock(&self.visit.site.projects) = KnownProjects::default();
        let all = self.latest_projects().await?;
        Err(if all.iter().any(|project| project.id == id) {
            missing(self.visit.site, "editor")
        } else {
            unknown(&all, given)
        })
    }

    async fn latest_projects(&mut self) -> Result<Vec<Project>> {
        if let Some(all) = lock(&self.visit.site.projects).complete() {
            return Ok(all);
        }
        Arrival { visit: self.visit }.stand_by().await?;
        let all = self.visit.account().projects().await?;
        *lock(&self.visit.site.projects) = KnownProjects::just_read(all.clone());
        Ok(all)
    }
}
