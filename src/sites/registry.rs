//! The sites that there are, and what the rest of the program may ask of each.

use super::definition::SiteDefinition;
use super::{Account, Decoder, chatgpt, claude};
use crate::base::settings::{Settings, SiteSettings};
use serde::{Deserialize, Serialize};
use std::fmt;
use url::Url;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum SiteId {
    #[default]
    Chatgpt,
    Claude,
    #[cfg(test)]
    Toy,
}

impl SiteId {
    #[cfg(not(test))]
    pub const ALL: [Self; 2] = [Self::Chatgpt, Self::Claude];
    #[cfg(test)]
    pub const ALL: [Self; 3] = [Self::Chatgpt, Self::Claude, Self::Toy];
    /// The site that the image tools ask.
    pub const FOR_IMAGES: Self = Self::Chatgpt;

    pub(super) fn definition(self) -> &'static SiteDefinition {
        match self {
            Self::Chatgpt => &chatgpt::DEFINITION,
            Self::Claude => &claude::DEFINITION,
            #[cfg(test)]
            Self::Toy => &super::tests::toy::DEFINITION,
        }
    }

    /// The name that people type.
    pub fn name(self) -> &'static str {
        self.definition().name
    }

    /// The name that people know.
    pub fn title(self) -> &'static str {
        self.definition().title
    }

    pub fn account(self) -> &'static dyn Account {
        self.definition().account
    }

    pub fn decoder(self) -> Box<dyn Decoder> {
        (self.definition().decoder)()
    }

    pub fn base_url(self, settings: &Settings) -> Url {
        let given = self.settings(settings).and_then(|own| own.url.clone());
        given.unwrap_or_else(|| Url::parse(self.definition().address).expect("a literal URL"))
    }

    /// The most messages that the person allows in a day.
    pub fn daily_limit(self, settings: &Settings) -> Option<u32> {
        Some(self.settings(settings)?.daily_limit).filter(|limit| *limit > 0)
    }

    /// The project that the person has set for fresh chats.
    pub fn project(self, settings: &Settings) -> Option<String> {
        self.settings(settings)?.project.clone().filter(|project| !project.trim().is_empty())
    }

    fn settings(self, settings: &Settings) -> Option<&SiteSettings> {
        settings.sites.get(self.name())
    }
}

impl fmt::Display for SiteId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::SiteId;
    use clap::ValueEnum;

    #[test]
    fn every_site_is_listed_and_has_one_name() {
        assert_eq!(SiteId::ALL, SiteId::value_variants());
        SiteId::ALL.iter().for_each(|site| assert_eq!(serde_json::json!(site), site.name()));
    }
}
