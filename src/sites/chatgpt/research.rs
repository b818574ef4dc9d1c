//! Deep research. The turn ends with a notice that it has begun, and the report comes later.

use super::messages::text_of;
use crate::base::failure::Result;
use crate::sites::{research_failed, research_is_running, text};
use serde_json::Value;

/// The message that is the turn's report. `None` if the turn began no research.
pub fn report(turn: &[&Value]) -> Option<Result<Value>> {
    let states: Vec<_> = turn.iter().map(|message| widget_state(message)).filter(is_research_state).collect();
    if states.is_empty() && !turn.iter().any(|message| begins_research(message)) {
        return None;
    }
    let state = states.last().unwrap_or(&Value::Null);
    let posted = turn.iter().rfind(|message| message["metadata"]["is_async_task_result_message"] == true);
    let report = if state["status"] == "completed" { Some(&state["report_message"]) } else { posted.copied() };
    Some(match (report.filter(|report| !text_of(report).trim().is_empty()), text(&state["status"])) {
        (Some(report), _) if report["status"] != "in_progress" => Ok(report.clone()),
        (_, status @ ("rate_limited" | "failed" | "error" | "cancelled" | "stopped")) => Err(research_failed(status)),
        _ => Err(research_is_running()),
    })
}

/// It comes as JSON inside a string.
fn widget_state(message: &Value) -> Value {
    let state = &message["metadata"]["chatgpt_sdk"]["widget_state"];
    state.as_str().map_or_else(|| state.clone(), |json| serde_json::from_str(json).unwrap_or_default())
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
