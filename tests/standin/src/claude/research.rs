//! Research: its report, which is an artifact, its task's status, and the chat's switch.

use axum::{
    Json,
    extract::{Path, State},
    http::{HeaderMap, StatusCode},
};
use serde_json::{Value, json};

use super::ChatPath;
use crate::{
    research::{RESEARCH_TITLE, Run, Stage},
    setup::Front,
    turn::Turn,
    world::Shared,
};

/// The value of `compass_mode` while research is on.
pub const ADVANCED: &str = "advanced";

pub fn task_id(turn: &Turn) -> String {
    format!("wf-{}", turn.derived_id(0xfffd))
}

/// The text has no mark of a citation, and only a classic account's citations have offsets.
pub fn artifact(turn: &Turn, is_whole: bool) -> Value {
    let Some(run) = &turn.run else { return Value::Null };
    let source = |index: usize| {
        let citation = &run.report.citations[index];
        json!({ "url": citation.url, "title": citation.title, "metadata": { "preview_title": citation.title } })
    };
    let (mut content, mut citations) = (String::new(), Vec::new());
    for piece in run.pieces(is_whole) {
        let start = content.chars().count();
        content.push_str(&piece.text);
        for mut citation in piece.cites.into_iter().map(source) {
            if turn.front == Front::ClaudeClassic {
                (citation["start_index"], citation["end_index"]) = (json!(start), json!(content.chars().count()));
            }
            citations.push(citation);
        }
    }
    citations.extend(run.uncited().into_iter().filter(|_| is_whole).map(source));
    json!({
        "id": format!("compass_artifact_{}", task_id(turn)), "type": "text/markdown", "command": "create",
        "title": RESEARCH_TITLE, "content": content, "md_citations": citations,
    })
}

pub async fn task_status(
    State(world): Shared,
    Path((_, chat, task)): Path<(String, String, String)>,
) -> Result<Json<Value>, StatusCode> {
    let turn = world.chat(&chat).into_iter().find(|turn| task_id(turn) == task).ok_or(StatusCode::NOT_FOUND)?;
    let status = match turn.run.as_ref().and_then(Run::stage).ok_or(StatusCode::NOT_FOUND)? {
        Stage::Planned => "planning",
        Stage::Working(_) | Stage::Writing => "searching",
        Stage::Done => "completed",
        Stage::Refused | Stage::Failed => "failed",
    };
    Ok(Json(json!({ "status": status })))
}

/// Only the page's own changes to a chat take effect.
pub async fn switch(State(world): Shared, Path((_, id)): ChatPath, headers: HeaderMap, Json(changes): Json<Value>) {
    if headers.contains_key("x-page-request") {
        world.set_research(&id, changes["settings"]["compass_mode"] == ADVANCED);
    }
}
