//! What each site's folder gives to the registry.

use super::saved::SavedForms;
use super::{Account, Decoder};

/// All that is particular to one site.
pub struct SiteDefinition {
    /// What people type, which is also its `SiteId` in lower case.
    pub name: &'static str,
    pub title: &'static str,
    pub address: &'static str,
    /// What people call its highest effort when they name that as a model: in lower case, and the longest first.
    pub highest_effort_names: &'static [&'static str],
    /// JSON5 texts, each laid over `common.json5` and those before it.
    pub profile: &'static [&'static str],
    pub decoder: fn() -> Box<dyn Decoder>,
    pub account: &'static dyn Account,
    pub saved_forms: &'static dyn SavedForms,
}
