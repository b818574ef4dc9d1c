//! `check_status` and `cancel_job`, and the result of a call that has not ended.

use super::clients::Client;
use super::{Action, Context, Definition, Item, ListPage, Report, ResultForm, State, ToolEffect, ToolResult, find};
use crate::base::door::{Door, SUGGESTED_WAIT_SECONDS};
use crate::base::failure::Result;
use crate::base::next_step::NextStep;
use crate::jobs::{Plan, Status, Summary};
use schemars::JsonSchema;
use serde::Deserialize;

const LISTED_CALLS: usize = 10;

#[derive(Deserialize, JsonSchema)]
pub struct StatusArguments {
    /// An id from a result, or the link of any of the user's chats.
    continuation_id: Option<String>,
    /// How long to wait for the job to end, such as 600. By default it does not wait.
    wait_seconds: Option<f64>,
    /// Which page of a long result or list, from 1.
    page: Option<usize>,
    /// Return every message of the chat.
    full_history: Option<bool>,
    /// Save the transcript as files.
    export: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Cancel {
    /// The id of the job or batch.
    continuation_id: String,
}

/// A question about one job or chat.
pub struct Inquiry {
    pub id: String,
    pub wait_seconds: Option<f64>,
    pub page: Option<usize>,
    /// The whole chat is wanted, and no job's result.
    pub wants_history: bool,
    pub exports: bool,
}

impl Definition for StatusArguments {
    const NAME: &str = "check_status";
    const DESCRIPTION: &str = "Get the progress or result of an earlier call, or a chat's last answer by its link. With \
        no id, it lists this directory's recent jobs. It sends no prompt.";
    const EFFECT: ToolEffect = ToolEffect::Reads;

    fn action(self, _: &Context) -> Result<Action> {
        let Self { continuation_id, wait_seconds, page, full_history, export } = self;
        let Some(id) = continuation_id else { return recent_calls(page) };
        let exports = export == Some(true);
        Ok(Action::Inquire(Inquiry {
            id,
            wait_seconds,
            page,
            wants_history: exports || full_history == Some(true),
            exports,
        }))
    }
}

impl Definition for Cancel {
    const NAME: &str = "cancel_job";
    const DESCRIPTION: &str = "Stop a job or batch whose answers are no longer wanted. Answers that have already \
        come are kept.";
    const EFFECT: ToolEffect = ToolEffect::Cancels;

    fn action(self, _: &Context) -> Result<Action> {
        Ok(Action::Cancel { id: self.continuation_id })
    }
}

pub(super) fn recent_calls(page: Option<usize>) -> Result<Action> {
    ListPage::new(page, LISTED_CALLS).map(Action::List)
}

/// One line on how far a call has come.
pub fn progress(status: &Status, ended: usize, total: usize, door: Door) -> String {
    let mut parts = Vec::from_iter((total > 1).then(|| format!("{ended} of {total} ended")));
    let mut steps = status.steps.clone();
    steps.sort();
    for same in steps.chunk_by(|a, b| a == b) {
        parts.push(if total > 1 { format!("{} {}", same.len(), same[0]) } else { same[0].clone() });
    }
    let place = status.place.map(|place| format!(", place {place} in the queue for a tab")).unwrap_or_default();
    parts.extend((status.queued > 0).then(|| format!("{} queued{place}", status.queued)));
    parts.extend((status.held > 0).then(|| format!("{} held back and not sent", status.held)));
    parts.extend((status.blocked > 0).then(|| format!("{} waiting for a person", status.blocked)));
    parts.extend(status.need.as_ref().map(|need| need.worded(door).to_string()));
    parts.join("; ").trim_end_matches('.').to_owned()
}

pub fn unfinished(id: &str, plan: &Plan, status: &Status, progress: &str, client: &Client) -> ToolResult {
    if let Some(need) = status.need.as_ref().filter(|_| status.is_at_rest() && status.blocked > 0) {
        let waits =
            need.clone().and("The job waits, and will go on by itself.").then(NextStep::AwaitResult(id.to_owned()));
        let mut result = ToolResult::failed(&waits, client.door);
        result.report.whole.continuation_id = Some(id.to_owned());
        return result;
    }
    let wait = client.wait_seconds.unwrap_or(SUGGESTED_WAIT_SECONDS);
    let (state, opening, next) = match status.is_at_rest() {
        true => (
            State::Held,
            "The call was cancelled before it ended",
            format!("{}, which sends only what is missing", client.door.repeating()),
        ),
        false => (State::Running, "Not finished yet", client.door.wait_for(id, wait)),
    };
    let text = format!("{opening}: {progress}.\ncontinuation_id: {id}\nNext: {next}");
    let report = Report {
        status: state,
        whole: Item { continuation_id: Some(id.to_owned()), ..Item::default() },
        ..Report::default()
    };
    ToolResult {
        is_one_string: find(&plan.tool).is_ok_and(|tool| tool.form != ResultForm::Blocks),
        ..ToolResult::text(text, report)
    }
}

pub fn listing(mut calls: Vec<Summary>, page: ListPage, door: Door) -> ToolResult {
    let has_more = page.cut(&mut calls);
    let line = |call: &Summary| {
        let state = match (call.running, call.size - call.ended, call.failed) {
            (true, ..) => "running",
            (_, 1.., _) => "held back",
            (_, _, failed) if failed == call.size => "failed",
            _ if call.delivered => "done",
            _ => "done, not collected",
        };
        let count = if call.size > 1 {
            format!(" ({} of {} ended, {} failed)", call.ended, call.size, call.failed)
        } else {
            String::new()
        };
        format!("{}  {:.0}  {}  {state}{count}  {}", call.id, call.created, call.tool, call.subject)
            .trim_end()
            .to_owned()
    };
    let text =
        if calls.is_empty() { "No recent jobs.".into() } else { calls.iter().map(line).collect::<Vec<_>>().join("\n") };
    page.result(text, Report { jobs: Some(calls), ..Report::default() }, has_more, door)
}

pub fn cancelled(id: &str, count: usize, door: Door) -> ToolResult {
    let text = match count {
        0 => format!("Nothing to cancel: {id} has already ended."),
        _ => format!("Cancelled {count} job(s) of {id}. For any answers that had already come, {}.", door.getting(id)),
    };
    ToolResult::text(
        text,
        Report { whole: Item { continuation_id: Some(id.to_owned()), ..Item::default() }, ..Report::default() },
    )
}
