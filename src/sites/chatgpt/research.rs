//! Deep research. The turn ends with a notice that it has begun, and the report comes later.

use super::messages::text_of;
use crate::base::excerpt;
use crate::base::failure::{Failure, Scope};
use crate::sites::parts::one_line;
use crate::sites::{Allowance, Reading, items, research_failed, text, time};
use serde_json::Value;

/// The site's own name for it among the limits that a turn reports.
const ALLOWANCE: &str = "deep_research";
const LONGEST_LABEL: usize = 120;

/// The message that is the turn's report, or why there is none. `None` if the turn began no research.
pub fn report(turn: &[&Value]) -> Option<Result<Value, Box<Reading>>> {
    let states = turn.iter().map(|message| unquoted(&message["metadata"]["chatgpt_sdk"]["widget_state"]));
    let states: Vec<_> = states.filter(is_research_state).collect();
    if states.is_empty() && !turn.iter().any(|message| begins_research(message)) {
        return None;
    }
    let (state, receipt) = (states.last().unwrap_or(&Value::Null), receipt(turn));
    let posted = turn.iter().rfind(|message| message["metadata"]["is_async_task_result_message"] == true);
    let report = if state["status"] == "completed" { Some(&state["report_message"]) } else { posted.copied() };
    if let Some(report) =
        report.filter(|report| !text_of(report).trim().is_empty() && report["status"] != "in_progress")
    {
        return Some(Ok(report.clone()));
    }
    Some(Err(Box::new(match text(&state["status"]) {
        "rate_limited" => Reading::Failed(limit(&receipt)),
        status @ ("failed" | "error" | "cancelled" | "canceled" | "stopped") => {
            Reading::Failed(research_failed(status))
        }
        status if status != "researching" && receipt["allowed"] == false => Reading::Failed(limit(&receipt)),
        _ => Reading::Researching(progress(state, turn)),
    })))
}

pub fn allowance(turn: &[&Value]) -> Option<Allowance> {
    let receipt = receipt(turn);
    let remaining = within(&receipt, &|key| key.starts_with("remaining")).as_u64()?;
    Some(Allowance {
        name: ALLOWANCE.into(),
        remaining: Some(remaining),
        resets_at: reset(&receipt),
        used_percent: None,
    })
}

/// Some records come as JSON inside a string.
fn unquoted(record: &Value) -> Value {
    record.as_str().map_or_else(|| record.clone(), |json| serde_json::from_str(json).unwrap_or_default())
}

fn as_first_sent<'a>(turn: &[&'a Value], key: &str) -> &'a Value {
    let mut found = turn.iter().map(|message| &message["metadata"]["chatgpt_sdk"]["tool_response_metadata"][key]);
    found.rfind(|value| !value.is_null()).unwrap_or(&Value::Null)
}

fn receipt(turn: &[&Value]) -> Value {
    unquoted(as_first_sent(turn, "usage_refund_receipt"))
}

/// The names inside a receipt are not established, so a figure is found by its name at any depth.
fn within<'a>(record: &'a Value, is_wanted: &dyn Fn(&str) -> bool) -> &'a Value {
    let fields = record.as_object().into_iter().flatten();
    let mut found =
        fields.map(|(key, value)| if is_wanted(key) && !value.is_object() { value } else { within(value, is_wanted) });
    found.find(|value| !value.is_null()).unwrap_or(&Value::Null)
}

fn reset(receipt: &Value) -> Option<jiff::Timestamp> {
    time(within(receipt, &|key| matches!(key, "reset_at" | "resets_at" | "reset_after")))
}

fn limit(receipt: &Value) -> Failure {
    let runs = within(receipt, &|key| key == "limit").as_u64();
    let minutes = within(receipt, &|key| key.contains("window_min")).as_u64();
    let plan = runs.zip(minutes).map(|(runs, minutes)| format!(" The plan has {runs} in {} days.", minutes / 1_440));
    Failure::limit(
        Scope::Research,
        reset(receipt),
        format!("No runs of Deep Research are left.{}", plan.unwrap_or_default()),
    )
}

fn progress(state: &Value, turn: &[&Value]) -> String {
    // Until the run starts there is only the state that came with the plan, which never changes.
    let first = unquoted(as_first_sent(turn, "venus_widget_state"));
    let plans = [&state["plan"], &first["plan"], as_first_sent(turn, "venus_plan")];
    let plan = plans.into_iter().find(|plan| plan.is_object()).unwrap_or(&Value::Null);
    let label = |words: &Value| excerpt(&one_line(text(words)), LONGEST_LABEL);
    let title =
        if label(&plan["title"]).is_empty() { String::new() } else { format!(" \"{}\"", label(&plan["title"])) };
    let steps = Vec::from_iter(items(&plan["steps"]));
    let is_done = |step: &&Value| {
        let reported = within(&state["step_statuses_by_plan"], &|key| step["id"] == key);
        reported.as_str().or(step["status"].as_str()) == Some("completed")
    };
    let listed = Vec::from_iter(steps.iter().map(|step| label(&step["text"]))).join("; ");
    let plan = if listed.is_empty() { listed } else { format!(" (plan: {listed})") };
    match (text(&state["status"]), steps.iter().position(|step| !is_done(step))) {
        ("" | "waiting_for_user_response_on_plan", _) => format!("about to research{title}{plan}"),
        ("researching", Some(at)) => {
            format!("researching{title}, at step {} of {}: {}{plan}", at + 1, steps.len(), label(&steps[at]["text"]))
        }
        ("researching" | "completed", _) => format!("researching{title}{plan}"),
        (unknown, _) => format!("researching{title}, with the status `{}`{plan}", label(&unknown.into())),
    }
}

fn is_research_state(state: &Value) -> bool {
    ["report_message", "research_started_at", "step_statuses_by_plan"].iter().any(|key| state.get(key).is_some())
        || matches!(text(&state["status"]), "researching" | "waiting_for_user_response_on_plan")
        || state["plan"]["steps"].is_array()
}

fn begins_research(message: &Value) -> bool {
    let names_it = |value: &Value| value.to_string().to_lowercase().replace([' ', '-'], "_").contains("deep_research");
    let (metadata, app) = (&message["metadata"], &message["metadata"]["chatgpt_sdk"]);
    let is_call = message["recipient"] == "api_tool.call_tool";
    metadata["async_task_type"] == "research"
        || text(&message["author"]["name"]).ends_with("start_research_task")
        || app["tool_response_metadata"].get("venus_widget_state").is_some()
        || [&metadata["invoked_resource"], &app["resource_name"], &app["attribution_id"]].into_iter().any(names_it)
        || (is_call && serde_json::from_str::<Value>(&text_of(message)).is_ok_and(|call| names_it(&call["path"])))
}
