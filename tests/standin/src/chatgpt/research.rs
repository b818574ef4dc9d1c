//! Deep research: the messages that launch it, and the widget's state in the stored chat.

use serde_json::{Map, Value, json};

use super::answer;
use crate::{
    clock,
    research::{RESEARCH_STEPS, RESEARCH_TITLE, RUNS_A_MONTH, Run, Stage},
    secrets::WIDGET_TOKEN,
    setup::Front,
    turn::Turn,
};

pub const CONNECTOR: &str = "connector_openai_deep_research";
pub const RUNNING: u8 = 7;
const CALL_TOOL: &str = "api_tool.call_tool";
const EXEC: &str = "functions.exec";
const PLAN_ID: &str = "plan-1";

/// The role, the content and the other fields of each message before the notice.
pub fn launch(turn: &Turn) -> Vec<(&'static str, Value, Value)> {
    let Some(run) = &turn.run else { return Vec::new() };
    let code = |text: Value| json!({ "content_type": "code", "language": "json", "text": text.to_string() });
    let nothing = json!({ "content_type": "text", "parts": [""] });
    let call = json!({ "path": format!("/Deep Research App/{CONNECTOR}/start"), "args": { "user_query": "…" } });
    let app = json!({ "resource_name": "Deep Research App_start", "attribution_id": CONNECTOR });
    let mut answered = app.clone();
    answered["tool_response_metadata"] = json!({
        "openai/asyncStatus": RUNNING, "openai/widgetSessionId": turn.derived_id(0xfffd),
        "async_task_conversation_id": turn.derived_id(0xfffc), "venus_message_type": "initial_loading_message",
        "websocket_url": format!("wss://widget.invalid/ws?verify={WIDGET_TOKEN}"),
        "venus_plan": plan(turn, Stage::Planned), "usage_refund_receipt": receipt(turn, run),
        "venus_widget_state": state(turn, &[(Stage::Planned, turn.sent.at_ms / 1000)]),
    });
    let calling = json!({ "chatgpt_sdk": app, "connector_tool_payload": call["args"].to_string() });
    vec![
        ("assistant", code(json!({ "tool": CALL_TOOL })), json!({ "recipient": EXEC, "end_turn": false })),
        ("assistant", code(call), json!({ "recipient": CALL_TOOL, "end_turn": false, "metadata": calling })),
        ("tool", nothing.clone(), json!({ "author": { "name": CALL_TOOL }, "metadata": { "chatgpt_sdk": answered } })),
        ("tool", nothing, json!({ "author": { "name": EXEC } })),
    ]
}

/// Only the stored chat has the current state, and only once the plan has stopped waiting.
pub fn add_widget_state(turn: &Turn, messages: &mut [Value]) {
    let history = turn.run.as_ref().map(Run::history).unwrap_or_default();
    let widget = messages.iter_mut().find(|message| message["author"]["name"] == CALL_TOOL);
    if let Some(widget) = widget.filter(|_| history.last().is_some_and(|(stage, _)| *stage != Stage::Planned)) {
        widget["metadata"]["chatgpt_sdk"]["widget_state"] = json!(state(turn, &history).to_string());
    }
}

pub fn is_running(turn: &Turn) -> bool {
    turn.run.as_ref().and_then(Run::stage).is_some_and(|stage| !stage.is_last())
}

fn receipt(turn: &Turn, run: &Run) -> Value {
    let receipt = json!({
        "allowed": !run.is_refused(),
        "outcome": if run.is_refused() { "rate_limit_reached" } else { "rate_limit_not_reached" },
        "user_plan_type": "team", "credit_usage_amount": "0", "rate_limit": { "limit_reached": run.is_refused() },
        "rate_limit_window": { "limit": RUNS_A_MONTH, "limit_window_mins": 43_200, "remaining_after_run": run.runs_left },
    });
    if turn.front == Front::Classic { json!(receipt.to_string()) } else { receipt }
}

fn step_id(index: usize) -> String {
    format!("step-{}", index + 1)
}

/// The last step is never marked as completed.
fn step_status(stage: Stage, index: usize) -> &'static str {
    let current = match stage {
        Stage::Planned | Stage::Refused => return "pending",
        Stage::Working(current) => current,
        Stage::Failed => 1,
        Stage::Writing | Stage::Done => RESEARCH_STEPS.len() - 1,
    };
    match index.cmp(&current) {
        std::cmp::Ordering::Less => "completed",
        std::cmp::Ordering::Equal => "in_progress",
        std::cmp::Ordering::Greater => "pending",
    }
}

/// The shell's steps have their statuses only in `step_statuses_by_plan`.
fn plan(turn: &Turn, stage: Stage) -> Value {
    let step = |(index, text)| match turn.front {
        Front::Shell => json!({ "id": step_id(index), "text": text }),
        _ => json!({ "id": step_id(index), "text": text, "status": step_status(stage, index) }),
    };
    let steps: Vec<_> = RESEARCH_STEPS.into_iter().enumerate().map(step).collect();
    json!({ "plan_id": PLAN_ID, "title": RESEARCH_TITLE, "steps": steps })
}

fn state(turn: &Turn, history: &[(Stage, u64)]) -> Value {
    let (Some(run), Some(&(stage, updated_s))) = (&turn.run, history.last()) else { return Value::Null };
    let reached = |stages: &[Stage]| history.iter().find(|(at, _)| stages.contains(at)).map(|(_, at)| clock::iso(*at));
    let status = match stage {
        Stage::Planned => "waiting_for_user_response_on_plan",
        Stage::Refused => "rate_limited",
        Stage::Working(_) | Stage::Writing => "researching",
        Stage::Done => "completed",
        Stage::Failed => "failed",
    };
    let statuses: Map<_, _> =
        (0..RESEARCH_STEPS.len()).map(|at| (step_id(at), json!(step_status(stage, at)))).collect();
    let mut state = json!({
        "status": status, "plan": plan(turn, stage), "step_statuses_by_plan": { PLAN_ID: statuses },
        "last_updated_at": clock::iso(updated_s), "research_started_at": reached(&[Stage::Working(0)]),
        "research_stopped_at": reached(&[Stage::Done, Stage::Failed]),
        "waiting_for_user_response_on_plan_until": clock::iso(turn.sent.at_ms / 1000 + 60),
    });
    if matches!(stage, Stage::Writing | Stage::Done) {
        state["report_message"] = report(turn, run, stage == Stage::Done);
    }
    state
}

/// The footnote and the search results know only a few of the sources.
fn report(turn: &Turn, run: &Run, is_whole: bool) -> Value {
    let citations = &run.report.citations;
    let (mut text, mut references) = (String::new(), Vec::new());
    for piece in run.pieces(is_whole) {
        text.push_str(&piece.text);
        if !piece.cites.is_empty() {
            references.push(answer::report_reference(citations, &piece.cites, text.chars().count()));
            text.push_str(&answer::marker(&piece.cites));
        }
    }
    let uncited = run.uncited();
    let few = citations.iter().enumerate().filter(|(index, _)| *index == 0 || uncited.contains(index));
    let few: Vec<_> = few.map(|(_, citation)| citation.clone()).collect();
    if is_whole && !few.is_empty() {
        references.push(answer::sources_footnote(&few, text.chars().count()));
    }
    let groups = answer::search_result_groups(citations.get(..1).unwrap_or_default());
    json!({
        "id": turn.derived_id(0xfffb), "author": { "role": "assistant", "metadata": { "real_author": "tool:web" } },
        "content": { "content_type": "text", "parts": [text] }, "recipient": "all", "channel": "final",
        "status": if is_whole { "finished_successfully" } else { "in_progress" },
        "metadata": { "content_references": references, "search_result_groups": groups },
    })
}
