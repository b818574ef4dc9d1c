//! `jobs`, `find` and `read`: list calls, collect or cancel one, search them, or print a chat.

use super::call::call;
use super::print;
use crate::base::door::Door;
use crate::base::failure::Result;
use crate::server::Front;
use crate::server::protocol::Request;
use crate::sites::SiteId;
use crate::tools::ListPage;
use serde_json::json;

const MOST_LISTED: usize = 100;

#[derive(clap::Args)]
pub struct Options {
    /// Print this job's result, or its progress if it is running. `last` is the newest job
    id: Option<String>,
    /// Wait until the job ends
    #[arg(long, requires = "id")]
    wait: bool,
    /// Drop the job's queued prompts and stop its running ones
    #[arg(long, requires = "id", conflicts_with = "wait")]
    cancel: bool,
    /// List the jobs of every directory
    #[arg(long, conflicts_with = "id")]
    all: bool,
    /// Show this page of the list, counting from 1
    #[arg(long, value_name = "N", conflicts_with = "id")]
    page: Option<usize>,
}

pub async fn run(front: Front, options: Options) -> Result<()> {
    if options.all {
        let listing = front.list(None, ListPage::new(options.page, MOST_LISTED)?, Door::CommandLine).await?;
        return print(&listing.report.whole.text.unwrap_or_default());
    }
    let (tool, arguments) = if options.cancel {
        ("cancel_job", json!({ "continuation_id": options.id }))
    } else {
        (
            "check_status",
            json!({ "continuation_id": options.id, "wait_seconds": options.wait.then_some(f64::MAX), "page": options.page }),
        )
    };
    call(front, tool, arguments).await?.deliver_text().await
}

pub async fn find(front: Front, words: &[String], page: Option<usize>) -> Result<()> {
    let reply = call(front, "find_chats", json!({ "query": words.join(" "), "page": page })).await?;
    reply.deliver_text().await
}

pub async fn read(front: Front, id: &str) -> Result<()> {
    call(front, "check_status", json!({ "continuation_id": id, "full_history": true })).await?.deliver_text().await
}

pub async fn resume(front: &Front, site: Option<SiteId>) -> Result<()> {
    let resumed: Vec<SiteId> = front.ask(Request::Resume { site }).await?;
    let titles: Vec<_> = resumed.into_iter().map(SiteId::title).collect();
    print(&if titles.is_empty() {
        "No warning or limit is holding anything back.".into()
    } else {
        format!("Resumed {}.", titles.join(" and "))
    })
}
