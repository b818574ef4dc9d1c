//! `gpt-tools status`: the status page's facts in the terminal, and the page itself with `--open`.

use super::print;
use crate::base::failure::Result;
use crate::jobs::{Cooldown, Overview, Usage};
use crate::server::{Front, Snapshot, http};
use crate::tools::status::listing;
use crate::tools::usage;
use std::process::Stdio;
use std::time::Duration;
use tokio::process::Command;
use tokio::task::block_in_place;

const HOST: &str = "127.0.0.1";
const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
const TIME_TO_ANSWER: Duration = Duration::from_secs(5);

pub async fn run(front: Front, open: bool, port: u16) -> Result<()> {
    print(&describe(Snapshot::take(&front).await?))?;
    if !open {
        return Ok(());
    }
    match http::Server::bind(front, HOST, port).await {
        Ok(server) => {
            show(server.address.port());
            eprintln!("Serving it until Ctrl-C.");
            server.run().await
        }
        Err(_) if block_in_place(|| is_served(port)) => {
            show(port);
            Ok(())
        }
        Err(failure) => Err(failure),
    }
}

/// Whether the program on this port has a status page.
fn is_served(port: u16) -> bool {
    let request = ureq::get(format!("http://{HOST}:{port}/status/page.js")).config();
    request
        .proxy(None)
        .max_redirects(0)
        .timeout_global(Some(TIME_TO_ANSWER))
        .build()
        .call()
        .is_ok_and(|response| response.status() == 200)
}

fn show(port: u16) {
    let url = format!("http://{HOST}:{port}/");
    eprintln!("The status page is at {url}");
    let mut opener = Command::new(OPENER);
    // Its own group, so that Ctrl-C here does not end the person's browser.
    opener.arg(url).process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    if let Err(error) = opener.spawn() {
        eprintln!("Open it yourself: {OPENER} did not start ({error}).");
    }
}

fn describe(Snapshot { overview, calls }: Snapshot) -> String {
    let Overview { sites, cooldowns, working, queued, usage } = overview;
    let sites = sites.iter().map(|state| match state.signed_in {
        Some(true) => format!("{}: signed in", state.site.title()),
        Some(false) => format!("{}: signed out; run `gpt-tools login {}`", state.site.title(), state.site),
        None => format!("{}: not checked yet", state.site.title()),
    });
    let cooldowns = cooldowns.iter().map(|Cooldown { site, covers, until, reason }| {
        let end = until.map_or(format!("you run `gpt-tools resume {site}`"), |time| format!("{time:.0}"));
        format!("{} ({covers}) until {end}: {reason}", site.title())
    });
    let tabs = working.iter().map(|job| format!("{}  {}", job.id, job.step));
    let load = format!("{} working, {queued} queued", working.len());
    let used = usage::report(Usage { cooldowns: Vec::new(), ..usage }).report.whole.text.unwrap_or_default();
    let recent = listing(calls).report.whole.text.unwrap_or_default();
    [
        section("Sites", sites),
        section("Paused", cooldowns),
        section("Tabs", tabs.chain([load])),
        section("Usage today", used.lines()),
        section("Recent", recent.lines()),
    ]
    .concat()
}

/// Nothing, if there are no lines.
fn section(title: &str, lines: impl Iterator<Item = impl AsRef<str>>) -> String {
    let body: String = lines.map(|line| format!("  {}\n", line.as_ref().replace('\n', " "))).collect();
    if body.is_empty() { body } else { format!("{title}\n{body}") }
}
