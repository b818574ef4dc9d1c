//! The account's chats, projects and search.

use super::blocks;
use crate::sites::*;
use serde_json::{Value, json};

pub struct ClaudeAccount;

impl Account for ClaudeAccount {
    fn prompts(&self, chat: &Value) -> Option<Vec<StoredPrompt>> {
        let all = blocks::shown_branch(chat, &chat["current_leaf_message_uuid"]);
        let is_prompt = |message: &Value| message["sender"] == "human";
        let turns = all.chunk_by(|_, next| !is_prompt(next)).filter(|turn| is_prompt(turn[0]));
        let prompts = Vec::from_iter(turns.map(stored_prompt));
        (!prompts.is_empty()).then_some(prompts)
    }

    fn last_message(&self, chat: &Value) -> Option<String> {
        filled(&blocks::shown_branch(chat, &chat["current_leaf_message_uuid"]).last()?["uuid"])
    }

    fn projects(&self, page: &Value, seen: usize) -> Option<ProjectPage> {
        let listed = page.get("data").unwrap_or(page).as_array()?;
        let project = |entry: &Value| {
            Some(Project {
                id: filled(&entry["uuid"])?,
                name: entry["name"].as_str()?.to_owned(),
                has_own_memory: None,
            })
        };
        Some(ProjectPage {
            projects: listed
                .iter()
                .filter(|entry| entry["archived_at"].is_null())
                .map(project)
                .collect::<Option<_>>()?,
            count: listed.len(),
            next: (page["pagination"]["has_more"] == true).then(|| format!("offset={}", seen + listed.len())),
        })
    }

    fn search_request(&self, query: &str) -> Value {
        json!({ "query": query, "n": MOST_MATCHES, "target_snippet_size": 100 })
    }

    fn matches(&self, reply: &Value) -> Option<Matches> {
        let chat = |item: &Value| {
            Some(ChatMatch {
                chat: filled(&item["conversation"]["uuid"])?,
                title: text(&item["conversation"]["name"]).to_owned(),
                snippet: text(&item["matched_snippet"]["text"]).to_owned(),
                updated: time(&item["conversation"]["updated_at"]),
            })
        };
        Some(Matches {
            chats: reply["data"].as_array()?.iter().map(chat).collect::<Option<_>>()?,
            is_partial: filled(&reply["next_page_token"]).is_some(),
        })
    }
}

fn stored_prompt(turn: &[&Value]) -> StoredPrompt {
    let files = ["attachments", "files", "files_v2"].into_iter().flat_map(|key| items(&turn[0][key]));
    let mut attachments = Vec::new();
    for name in files.map(|file| filled(&file["file_name"]).unwrap_or_else(|| "pasted text".into())) {
        attachments.extend((!attachments.contains(&name)).then_some(name));
    }
    StoredPrompt {
        ids: TurnIds {
            chat: None,
            prompt: filled(&turn[0]["uuid"]),
            answer: turn.get(1).and_then(|reply| filled(&reply["uuid"])),
        },
        text: words(turn[0]),
        attachments,
        reply: Vec::from_iter(turn[1..].iter().map(|reply| words(reply))).join("\n\n"),
    }
}

fn words(message: &Value) -> String {
    let texts = items(&message["content"]).filter(|block| block["type"] == "text").map(|block| text(&block["text"]));
    Some(Vec::from_iter(texts).join("\n\n"))
        .filter(|joined| !joined.is_empty())
        .unwrap_or_else(|| text(&message["text"]).into())
}
