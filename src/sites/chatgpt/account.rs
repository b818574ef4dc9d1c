//! The account's chats, projects and search.

use super::messages;
use crate::sites::*;
use serde_json::{Value, json};

pub struct ChatGptAccount;

impl Account for ChatGptAccount {
    fn prompts(&self, chat: &Value) -> Option<Vec<StoredPrompt>> {
        let all = messages::shown_branch(chat);
        let turns = all.chunk_by(|_, next| !messages::is_prompt(next)).filter(|turn| messages::is_prompt(turn[0]));
        let prompts = Vec::from_iter(turns.map(stored_prompt));
        (!prompts.is_empty()).then_some(prompts)
    }

    fn is_partial(&self, chat: &Value) -> bool {
        chat["page_info"].as_object().is_some_and(|info| info.values().any(|has_more| *has_more == true))
    }

    fn last_message(&self, chat: &Value) -> Option<String> {
        let last = messages::shown_branch(chat).into_iter().rfind(|message| message["author"]["role"] != "system")?;
        filled(&last["id"])
    }

    fn project_of(&self, chat: &Value) -> Option<String> {
        filled(&chat["gizmo_id"]).or_else(|| filled(&chat["conversation_template_id"]))
    }

    fn projects(&self, page: &Value, _seen: usize) -> Option<ProjectPage> {
        let projects: Vec<_> = page["items"].as_array()?.iter().map(project).collect::<Option<_>>()?;
        let cursor = filled(&page["cursor"]).or_else(|| Some(page["cursor"].as_u64()?.to_string()));
        let next = cursor.map(|cursor| format!("cursor={}", encoded(&cursor)));
        Some(ProjectPage { count: projects.len(), projects, next })
    }

    fn search_request(&self, query: &str) -> Value {
        json!({ "query": query, "limit": MOST_MATCHES, "source_requests": [{ "type": "conversation" }] })
    }

    fn matches(&self, reply: &Value) -> Option<Matches> {
        let chat = |item: &Value| {
            Some(ChatMatch {
                chat: filled(&item["payload"]["conversation_id"])?,
                title: text(&item["title"]).to_owned(),
                snippet: text(&item["snippet"]).to_owned(),
                updated: time(&item["update_time"]),
            })
        };
        Some(Matches {
            chats: reply["items"].as_array()?.iter().map(chat).collect::<Option<_>>()?,
            is_partial: reply["partial_results"] == true || filled(&reply["cursor"]).is_some(),
        })
    }
}

fn stored_prompt(turn: &[&Value]) -> StoredPrompt {
    let prompt = turn[0];
    let mut attachments =
        Vec::from_iter(items(&prompt["metadata"]["attachments"]).filter_map(|file| filled(&file["name"])));
    let images =
        items(&prompt["content"]["parts"]).filter(|part| part["content_type"] == "image_asset_pointer").count();
    attachments.resize(attachments.len().max(images), "an image".into());
    let said = turn.iter().filter(|message| messages::is_answer(message)).map(|message| messages::text_of(message));
    StoredPrompt {
        ids: TurnIds { prompt: filled(&prompt["id"]), ..TurnIds::default() },
        text: messages::text_of(prompt),
        attachments,
        reply: Vec::from_iter(said).join("\n\n"),
    }
}

/// The list wraps each project in one or two records named `gizmo`.
fn project(entry: &Value) -> Option<Project> {
    if let Some(inner) = entry.get("gizmo") {
        return project(inner);
    }
    Some(Project {
        id: filled(&entry["id"])?,
        name: filled(&entry["display"]["name"]).or_else(|| filled(&entry["name"]))?,
        has_own_memory: entry["memory_scope"].as_str().map(|scope| scope.starts_with("project")),
    })
}
