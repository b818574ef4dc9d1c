//! A site as a turn meets it: its addresses, and what has been learned of its account.

use super::choices::Remembered;
use super::projects::KnownProjects;
use crate::base::failure::{Code, Failure};
use crate::base::lock;
use crate::base::next_step::NextStep;
use crate::sites::profile::Profile;
use crate::sites::{SiteId, encoded};
use std::sync::Arc;
use url::Url;

#[derive(Clone)]
pub struct Site {
    pub id: SiteId,
    pub base: Url,
    pub profile: Arc<Profile>,
    /// Locked while a turn works the picker.
    pub remembered: Arc<tokio::sync::Mutex<Remembered>>,
    pub projects: Arc<std::sync::Mutex<KnownProjects>>,
}

impl Site {
    pub fn address(&self, path: &str) -> String {
        format!("{}{path}", self.base.as_str().trim_end_matches('/'))
    }

    pub fn fresh_chat(&self, temporary: bool) -> String {
        self.address(if temporary { &self.profile.pages.temporary_chat } else { &self.profile.pages.new_chat })
    }

    /// A new chat as the person would get it, with the account's choices.
    pub fn accounts_chat(&self, temporary: bool) -> String {
        let address = self.fresh_chat(temporary);
        let (Some(parameter), Ok(mut url)) = (&self.profile.pages.model_parameter, Url::parse(&address)) else {
            return address;
        };
        let is_kept = |pair: &&str| pair.split('=').next() != Some(parameter);
        let query = Vec::from_iter(url.query().unwrap_or_default().split('&').filter(is_kept)).join("&");
        url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        url.into()
    }

    /// Whether an address has the parameters that set a temporary chat's apart from a saved one's.
    pub(super) fn is_temporary_chat(&self, address: &str) -> bool {
        let [shown, temporary, saved] = [address, &self.fresh_chat(true), &self.fresh_chat(false)]
            .map(|address| Url::parse(address).map_or(Vec::new(), |url| url.query_pairs().into_owned().collect()));
        temporary.iter().all(|parameter| saved.contains(parameter) || shown.contains(parameter))
    }

    pub fn chat(&self, id: &str) -> String {
        self.address(&self.profile.pages.chat.replace("{chat}", &encoded(id)))
    }

    /// The chat that an address shows.
    pub fn chat_at(&self, address: &str) -> Option<String> {
        let (url, pages) = (Url::parse(address).ok()?, &self.profile.pages);
        let is_its_id = |id: &&str| {
            let has_form = pages.chat_id.as_ref().map_or(!id.is_empty(), |form| form.is_match(id));
            has_form && url.path().ends_with(&pages.chat.replace("{chat}", id))
        };
        url.path_segments()?.rfind(is_its_id).map(str::to_owned)
    }

    /// The id of a project, if its link or the list as last read tells it.
    pub(super) fn project_id(&self, given: &str) -> Option<String> {
        match Url::parse(given.trim()).ok().filter(|link| link.origin() == self.base.origin()) {
            Some(link) => self.profile.pages.project_id.part_of(link.path()).map(str::to_owned),
            None => lock(&self.projects).id_of(given),
        }
    }

    /// The page on which a chat in this project most likely starts.
    pub(super) fn likely_project_home(&self, given: &str) -> Option<String> {
        let id = self.project_id(given).or_else(|| lock(&self.projects).last_id_of(given))?;
        Some(self.project_home(&id))
    }

    pub(super) fn project_home(&self, id: &str) -> String {
        self.address(&self.profile.pages.project.replace("{project}", &encoded(id)))
    }

    pub(super) fn signed_out(&self) -> Failure {
        let title = self.id.title();
        Code::SignedOut.because(format!("{title} is signed out.")).then(NextStep::in_login_window(self.id, "sign in"))
    }

    pub(super) fn human_check(&self) -> Failure {
        let cause = format!("{} wants a person to pass a check.", self.id.title());
        Code::NeedsHuman.because(cause).then(NextStep::in_login_window(self.id, "pass it"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_shows_a_temporary_chat_only_with_its_parameter() {
        let shows = |id, path: &str| {
            let (base, profile) = ("http://127.0.0.1".parse().unwrap(), Profile::load(id, "/none".as_ref()).unwrap());
            let site = Site {
                id,
                base,
                profile: profile.into(),
                remembered: Default::default(),
                projects: Default::default(),
            };
            site.is_temporary_chat(&site.address(path))
        };
        assert!(shows(SiteId::Claude, "/new?incognito=") && shows(SiteId::Chatgpt, "/?temporary-chat=true"));
        assert!(!shows(SiteId::Claude, "/new") && !shows(SiteId::Chatgpt, "/?model=auto&temporary-chat=false"));
    }
}
