//! Listing an account's projects, and recommending one for automated chats.

use crate::base::failure::Result;
use crate::cli::print;
use crate::server::Front;
use crate::server::protocol::Request;
use crate::sites::{Project, SiteId};

pub async fn advise(front: &Front, site: SiteId) -> Result<()> {
    let title = site.title();
    let projects: Vec<Project> = match front.ask_site(Request::Projects(site)).await {
        Ok(projects) => projects,
        Err(failure) => return print(&format!("Your projects on {title} could not be listed. {failure}")),
    };
    print(&format!("Your projects on {title}:{}", if projects.is_empty() { " none." } else { "" }))?;
    for project in &projects {
        let memory =
            project.has_own_memory.map(|own| if own { " (has its own memory)" } else { " (shares your memory)" });
        print(&format!("- {}{}", project.name, memory.unwrap_or_default()))?;
    }
    let config = front.home.config();
    print(&match site.project(&front.settings) {
        Some(project) => format!("New chats on {title} start in the project `{project}`."),
        None => format!(
            "We recommend a project with its own memory, so that automated chats stay out of your own. Make one on the site, and set `{site}_project` to its name in {}.",
            config.display()
        ),
    })
}
