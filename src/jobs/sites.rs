//! The sites as the home folder describes them now, and the disk, for the scheduler to ask.

use super::scheduler::Surroundings;
use crate::base::failure::{Result, bad_input};
use crate::base::home::Home;
use crate::base::settings::Settings;
use crate::base::{excerpt, files, lock};
use crate::sites::profile::Profile;
use crate::sites::{ChatName, SiteId};
use crate::turn::{KnownProjects, Remembered, Site};
use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;
use url::Url;

pub struct Sites {
    home: Home,
    settings: Settings,
    profiles: Mutex<HashMap<SiteId, Loaded>>,
    remembered: HashMap<SiteId, Arc<tokio::sync::Mutex<Remembered>>>,
    projects: HashMap<SiteId, Arc<Mutex<KnownProjects>>>,
}

struct Loaded {
    profile: Arc<Profile>,
    /// The time of the override file that it was loaded from.
    edited: Option<SystemTime>,
}

impl Sites {
    pub fn new(home: Home, settings: Settings, remembered: impl Fn(SiteId) -> Result<Remembered>) -> Result<Self> {
        let remembered = SiteId::ALL.into_iter().map(|site| Ok((site, Arc::new(remembered(site)?.into()))));
        let projects = HashMap::from(SiteId::ALL.map(|site| (site, Arc::default())));
        Ok(Self {
            home,
            settings,
            projects,
            profiles: Mutex::default(),
            remembered: remembered.collect::<Result<_>>()?,
        })
    }

    pub fn get(&self, id: SiteId) -> Result<Site> {
        let folder = self.home.site_overrides();
        let edited = Profile::override_path(id, &folder).metadata().and_then(|file| file.modified()).ok();
        let mut profiles = lock(&self.profiles);
        if profiles.get(&id).is_none_or(|loaded| loaded.edited != edited) {
            profiles.insert(id, Loaded { profile: Arc::new(Profile::load(id, &folder)?), edited });
        }
        Ok(Site {
            id,
            base: id.base_url(&self.settings),
            profile: profiles[&id].profile.clone(),
            remembered: self.remembered[&id].clone(),
            projects: self.projects[&id].clone(),
        })
    }

    /// The chat that a link leads to. A link from the address bar may lack its scheme.
    pub fn chat_at(&self, link: &str) -> Result<ChatName> {
        for id in SiteId::ALL {
            let site = self.get(id)?;
            let whole = if link.contains("://") { link.to_owned() } else { format!("{}://{link}", site.base.scheme()) };
            let Some(url) = Url::parse(&whole).ok().filter(|url| url.origin() == site.base.origin()) else { continue };
            let address = site.address(url.path().trim_end_matches('/'));
            let chat = site.chat_at(&address).or_else(|| site.chat_at(&address.to_lowercase()));
            return chat.map(|chat| ChatName { site: id, chat }).ok_or_else(|| {
                bad_input(format!(
                    "That is not the link of a chat. Open the chat itself, not a shared copy, and take its address, which is like {}.",
                    site.chat("ID")
                ))
            });
        }
        let sites = SiteId::ALL.map(|site| site.base_url(&self.settings).to_string()).join(" and ");
        Err(bad_input(format!("`{}` is no id, and only links to chats on {sites} are taken.", excerpt(link, 200))))
    }
}

impl Surroundings for Arc<Sites> {
    fn has_file(&self, path: &Path) -> bool {
        path.is_file()
    }

    fn text_of(&self, path: &Path) -> String {
        files::read_text(path, u64::MAX).unwrap_or_default()
    }

    fn chat_link(&self, site: SiteId, chat: &str) -> Option<String> {
        Some(self.get(site).ok()?.chat(chat))
    }
}
