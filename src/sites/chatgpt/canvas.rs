//! Canvases, which the model writes and edits by calling the `canmore` tools.

use super::messages::text_of;
use crate::sites::parts::documents::{Document, Documents, LARGEST_DOCUMENT};
use crate::sites::parts::{Part, apart};
use crate::sites::{first_text, items, text};
use regex::RegexBuilder;
use serde_json::Value;
use std::collections::HashMap;

#[derive(Default)]
pub struct Canvases {
    pub documents: Documents,
    /// An edit is to the canvas last used, unless the tool's reply names another.
    current: String,
    versions: HashMap<String, u64>,
}

impl Canvases {
    /// Takes the message at `at` if it calls a canvas tool.
    pub fn take(&mut self, messages: &[&Value], at: usize, parts: &mut Vec<Part>) {
        let Some(tool) = text(&messages[at]["recipient"]).strip_prefix("canmore.") else { return };
        let reply = messages.get(at + 1).filter(|next| next["author"]["role"] == "tool").unwrap_or(&&Value::Null);
        let canvas = &reply["metadata"]["canvas"];
        if reply["content"]["content_type"] == "system_error"
            || canvas["is_failure"] == true
            || text_of(reply).starts_with("Failed")
        {
            return;
        }
        let call: Value = serde_json::from_str(&text_of(messages[at])).unwrap_or_default();
        match canvas["textdoc_id"].as_str() {
            Some(id) if tool == "create_textdoc" || !self.current.starts_with('#') => id.clone_into(&mut self.current),
            None if tool == "create_textdoc" => self.current = format!("#{at}"),
            _ => {}
        }
        let document = self.documents.get(&self.current);
        let known_version = self.versions.insert(self.current.clone(), canvas["version"].as_u64().unwrap_or_default());
        if canvas["from_version"]
            .as_u64()
            .zip(known_version)
            .is_some_and(|(edited, known)| known > 0 && edited != known)
        {
            // The person has changed it by hand.
            document.rewrite(None);
        }
        if let Some(kind) = call["type"].as_str().or(canvas["textdoc_type"].as_str()) {
            let language = kind.trim_start_matches("code").trim_start_matches('/').replace("webview", "html");
            document.language = (kind != "document").then_some(language);
        }
        match (tool, call["updates"].as_array()) {
            ("create_textdoc", _) => {
                first_text(&call, &["name", "title"]).clone_into(&mut document.title);
                document.rewrite(call["content"].as_str());
            }
            ("update_textdoc", Some(updates)) => updates.iter().for_each(|update| apply(document, update)),
            ("update_textdoc", None) => document.rewrite(None),
            ("comment_textdoc", _) if items(&call["comments"]).len() > 0 => {
                return parts.extend([Part::Title("Comments".into()), Part::Data(call["comments"].clone())]);
            }
            _ => return parts.extend(apart([Part::unknown(&format!("canvas tool {tool}"))])),
        }
        self.documents.show(&self.current, parts);
    }
}

/// Patterns are Python's, with `.` matching line ends.
fn apply(document: &mut Document, update: &Value) {
    let (pattern, replacement) = (text(&update["pattern"]), text(&update["replacement"]));
    if matches!(pattern.trim_start_matches("(?s)").trim_matches(['^', '$']), ".*" | ".+" | r"[\s\S]*") {
        return document.rewrite(Some(replacement));
    }
    document.edit(replacement, |old| {
        let pattern = RegexBuilder::new(pattern).dot_matches_new_line(true).build().ok()?;
        let mut template = replacement.replace('$', "$$");
        for group in 1..pattern.captures_len().min(10) {
            let ours = format!("${{{group}}}");
            template = template.replace(&format!("\\g<{group}>"), &ours).replace(&format!("\\{group}"), &ours);
        }
        let count = pattern.find_iter(old).take(if update["multiple"] == true { usize::MAX } else { 1 }).count();
        let most = count * template.len() + old.len() * (1 + template.matches("${").count());
        (count > 0 && most <= LARGEST_DOCUMENT).then(|| pattern.replacen(old, count, &template).into_owned())
    });
}
