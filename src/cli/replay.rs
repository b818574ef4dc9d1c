//! `replay`: the last answer in a saved stream, conversation or page.

use super::print;
use crate::base::failure::Result;
use crate::base::files;
use crate::server::Front;
use crate::sites::profile::Profile;
use crate::sites::{SiteId, replay};
use std::path::Path;

const LARGEST_RECORDING: u64 = 256 << 20;

pub fn run(front: &Front, site: SiteId, file: &Path) -> Result<()> {
    let profile = Profile::load(site, &front.home.site_overrides())?;
    print(&replay::last_answer(site, &profile, &files::read(file, LARGEST_RECORDING)?)?.markdown.with_links())
}
