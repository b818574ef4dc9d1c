//! `gpt-tools status`: the status page's facts in the terminal, and the page itself with `--open`.

use super::print;
use crate::base::failure::Result;
use crate::server::snapshot::{self, Limit, ShownCall, ShownJob, SiteStatus, Snapshot};
use crate::server::{Front, http};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use std::process::Stdio;
use std::time::Duration;
use tokio::process::Command;
use tokio::task::block_in_place;

const HOST: &str = "127.0.0.1";
const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
const RECENT_CALLS: usize = 12;
const TIME_TO_ANSWER: Duration = Duration::from_secs(5);

pub async fn run(front: Front, open: bool, port: u16) -> Result<()> {
    print(&describe(&Snapshot::take(&front).await?, &snapshot::calls(&front, None, RECENT_CALLS).await?))?;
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

fn describe(
    Snapshot { sites, limits, working, researching, queue, queued, usage, .. }: &Snapshot,
    calls: &[ShownCall],
) -> String {
    let load = format!("{} working, {queued} queued", working.len());
    let unlisted = (*queued > queue.len()).then(|| format!("and {} more", queued - queue.len()));
    let used = usage.rows.iter().map(|row| {
        let (site, model) = (row.site.title(), &row.model);
        format!("{site} {model}: messages {}, images {}, failures {}", row.messages, row.images, row.failures)
    });
    let allowances = usage.allowances.iter().map(|(site, allowance)| {
        let facts = [
            allowance.remaining.map(|count| format!("{count} left")),
            allowance.used_percent.map(|percent| format!("{percent:.0}% used")),
            allowance.resets_at.map(|time| format!("resets {}", local(time))),
        ];
        format!("{} {}: {}", site.title(), allowance.name, Vec::from_iter(facts.into_iter().flatten()).join(", "))
    });
    [
        section("Sites", sites.iter().map(site_line)),
        section("Paused", limits.iter().map(limit_line)),
        section("Tabs", working.iter().map(job_line).chain([load])),
        section("Research", researching.iter().map(job_line)),
        section("Queue", queue.iter().map(job_line).chain(unlisted)),
        section("Usage today", used),
        section("Allowances, as the sites last reported them", allowances),
        section("Recent", calls.iter().map(call_line)),
    ]
    .concat()
}

fn site_line(SiteStatus { sign_in, title }: &SiteStatus) -> String {
    let site = sign_in.site;
    match (&sign_in.need, sign_in.signed_in) {
        (_, Some(false)) => format!("{title}: signed out when last seen; run `gpt-tools login {site}`"),
        (Some(need), _) => format!("{title}: waiting for you. {}", need.message),
        (None, Some(true)) => format!("{title}: signed in"),
        (None, None) => format!("{title}: not checked yet; run `gpt-tools doctor {site}`"),
    }
}

fn limit_line(Limit { cooldown, headline }: &Limit) -> String {
    let end = cooldown.until.map_or(format!("you run `gpt-tools resume {}`", cooldown.site), local);
    format!("{headline}, until {end}. {}", cooldown.reason)
}

fn job_line(ShownJob { line, state }: &ShownJob) -> String {
    let (site, step) = (line.site.map_or("", |site| site.title()), line.step.as_deref().unwrap_or(state));
    format!("{}  {site}  {step}  {}", line.id, line.subject)
}

fn call_line(ShownCall { line, state, counts, .. }: &ShownCall) -> String {
    let (head, counts) = (&line.head, counts.as_ref().map(|counts| format!(" ({counts})")).unwrap_or_default());
    format!("{}  {}  {}  {state}{counts}  {}", head.id, local(head.created), head.tool, line.subject)
}

pub(super) fn local(time: Timestamp) -> String {
    jiff::ZonedDateTime::new(time, TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
}

/// Nothing, if there are no lines.
fn section(title: &str, lines: impl Iterator<Item = impl AsRef<str>>) -> String {
    let body: String = lines.map(|line| format!("  {}\n", line.as_ref().trim_end().replace('\n', " "))).collect();
    if body.is_empty() { body } else { format!("{title}\n{body}") }
}
