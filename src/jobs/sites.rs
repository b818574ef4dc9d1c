//! The sites as the home folder describes them now, and the disk, for the scheduler to ask.

use super::scheduler::Surroundings;
use crate::base::failure::Result;
use crate::base::home::Home;
use crate::base::settings::Settings;
use crate::base::{files, lock};
use crate::sites::SiteId;
use crate::sites::profile::Profile;
use crate::turn::{Remembered, Site};
use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

pub struct Sites {
    home: Home,
    settings: Settings,
    profiles: Mutex<HashMap<SiteId, Loaded>>,
    remembered: HashMap<SiteId, Arc<tokio::sync::Mutex<Remembered>>>,
}

struct Loaded {
    profile: Arc<Profile>,
    /// The time of the override file that it was loaded from.
    edited: Option<SystemTime>,
}

impl Sites {
    pub fn new(home: Home, settings: Settings, remembered: impl Fn(SiteId) -> Result<Remembered>) -> Result<Self> {
        let remembered = SiteId::ALL.into_iter().map(|site| Ok((site, Arc::new(remembered(site)?.into()))));
        Ok(Self { home, settings, profiles: Mutex::default(), remembered: remembered.collect::<Result<_>>()? })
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
            base: id.base_url(&self.settings).clone(),
            profile: profiles[&id].profile.clone(),
            remembered: self.remembered[&id].clone(),
        })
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
