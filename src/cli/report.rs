//! `report`: packs the masked part of a bundle. Nothing that is not masked passes through here.

use super::call::whole_id;
use super::{doctor, print, remark};
use crate::base::failure::{Code, Result, bad_input};
use crate::base::files;
use crate::base::home::Bundle;
use crate::jobs::Exchange;
use crate::server::Front;
use crate::server::protocol::Request;
use crate::sites::ChatName;
use crate::turn::Checkup;
use flate2::write::GzEncoder;
use std::path::Path;
use std::{fs, io};

pub async fn run(front: &Front, id: Option<&str>) -> Result<()> {
    let whole = match id {
        // A bundle can outlive its job.
        Some(id) if Bundle::newest_first(&front.home.debug()).iter().any(|bundle| bundle.is_of(id.trim())) => {
            Some(id.trim().into())
        }
        Some(id) => Some(whole_id(front, id).await?),
        None => None,
    };
    let id = whole.as_deref();
    let is_wanted = |bundle: &Bundle| bundle.masked().is_dir() && id.is_none_or(|id| bundle.is_of(id));
    let bundle = match (Bundle::newest_first(&front.home.debug()).into_iter().find(is_wanted), id) {
        (Some(bundle), _) => bundle,
        (None, Some(id)) => record_chat(front, id).await?,
        (None, None) => {
            return Err(bad_input(
                "There is no failure to report. Name a job's id, or run `gpt-tools doctor --live` first.",
            ));
        }
    };
    let name = format!("gpt-tools-report-{}.tar.gz", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"));
    let archive =
        packed(&bundle.masked()).and_then(|bytes| files::write_to_free_name(&front.directory.join(name), &bytes));
    let cannot = |error| format!("Cannot write the report in {}: {error}.", front.directory.display());
    print(&archive.map_err(|error| Code::WriteFailed.because(cannot(error)))?.display().to_string())?;
    remark(&format!(
        "It holds the files in {}, with your words masked. Attach it to an issue in the project's tracker, and say what you expected.",
        bundle.masked().display()
    ));
    Ok(())
}

/// Reopens the chat of a job that left no bundle. It sends nothing.
async fn record_chat(front: &Front, id: &str) -> Result<Bundle> {
    let history: Vec<Exchange> = match ChatName::parse(id) {
        Some(chat) => front.ask_site(Request::ReadChat(chat)).await?,
        None => front.ask(Request::History { id: id.to_owned() }).await?,
    };
    let mut jobs = history.into_iter().rev().filter(|job| job.id.starts_with(id) || ChatName::parse(id).is_some());
    let Some((site, chat)) = jobs.find_map(|job| Some((job.site, job.outcome?.chat_url?))) else {
        return Err(bad_input(format!(
            "{id} has no saved chat to reopen. It is temporary, unsent or not yet finished."
        )));
    };
    let bundle = Bundle::of_check(&front.home.debug(), "report");
    let findings = doctor::check(front, site, Checkup::recording(chat, bundle.clone())).await?;
    // A chat that opens and cannot be read is just what a report is for.
    match doctor::first_fault(&findings) {
        Some(fault) if fault.code != Code::SiteChanged => Err(fault.clone()),
        _ => Ok(bundle),
    }
}

/// The entries carry no owner, no time and no path of this machine.
fn packed(masked: &Path) -> io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), flate2::Compression::default()));
    for turn in fs::read_dir(masked)?.flatten().filter(|turn| turn.path().is_dir()) {
        for file in fs::read_dir(turn.path())? {
            let (name, bytes) = file.and_then(|file| Ok((file.file_name(), fs::read(file.path())?)))?;
            let mut header = tar::Header::new_gnu();
            header.set_size(bytes.len() as u64);
            header.set_mode(0o644);
            header.set_mtime(0);
            archive.append_data(&mut header, Path::new(&turn.file_name()).join(name), bytes.as_slice())?;
        }
    }
    archive.into_inner()?.finish()
}
