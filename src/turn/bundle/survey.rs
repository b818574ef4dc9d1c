//! Which of the profile's roles the page has, so that one failure names all that need mending.

use super::captured;
use crate::base::failure::{Code, Failure};
use crate::turn::{Sent, Turn};
use serde_json::json;
use std::collections::BTreeMap;

const OF_COMPOSER: [&str; 4] = ["editor", "picker", "tools_menu", "file_input"];
const OF_TURN: [&str; 4] = ["prompt", "turn", "body", "finished"];

impl Turn<'_> {
    /// How many elements match each role that has selectors.
    pub(super) async fn survey(&self) -> BTreeMap<String, usize> {
        captured(self.eyes.call("countRoles", json!({}))).await.unwrap_or_default()
    }

    pub(in crate::turn) async fn name_missing_roles(&self, failure: &mut Failure) {
        if failure.code != Code::SiteChanged {
            return;
        }
        let mut due = OF_COMPOSER.to_vec();
        match self.sent {
            // An empty editor may have no Send button.
            Sent::No if self.eyes.look.editor && !self.eyes.look.has_draft => {}
            Sent::No => due.push("send"),
            _ => due.extend(OF_TURN),
        }
        let counts = self.survey().await;
        let missing = due.iter().filter(|role| counts.get(**role) == Some(&0)).map(|role| format!("`{role}`"));
        let unnamed = Vec::from_iter(missing.filter(|role| !failure.message.contains(role)));
        if !unnamed.is_empty() {
            *failure = failure.clone().and(format!("The page also has no match for {}.", unnamed.join(", ")));
        }
    }
}
