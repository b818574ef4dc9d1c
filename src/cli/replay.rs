//! `replay`: the last answer in a saved stream, conversation or page.

use super::{print, remark};
use crate::base::failure::Result;
use crate::base::files;
use crate::server::Front;
use crate::sites::profile::Profile;
use crate::sites::{SiteId, replay};
use std::path::Path;

const LARGEST_RECORDING: u64 = 256 << 20;

pub fn run(front: &Front, site: SiteId, file: &Path) -> Result<()> {
    let profile = Profile::load(site, &front.home.site_overrides())?;
    let answer = replay::last_answer(site, &profile, &files::read(file, LARGEST_RECORDING)?)?;
    answer.warnings.iter().for_each(|warning| remark(&format!("warning: {warning}")));
    for (kind, assets) in [("file", &answer.files), ("image", &answer.images)] {
        assets.iter().for_each(|asset| remark(&format!("{kind}: {}", asset.name)));
    }
    let text = answer.markdown.with_links();
    if text.trim().is_empty() { Ok(()) } else { print(&text) }
}
