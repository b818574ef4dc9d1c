//! Which of the profile's roles the page has, so that one failure names all that need mending.

use crate::base::failure::{Code, Failure};
use crate::turn::terms::Sent;
use crate::turn::visit::Visit;
use serde_json::json;
use std::collections::BTreeMap;
use std::time::Duration;
use tokio::time::timeout;

const TIME_TO_CAPTURE: Duration = Duration::from_secs(3);
const OF_COMPOSER: [&str; 4] = ["editor", "picker", "tools_menu", "file_input"];
const OF_TURN: [&str; 4] = ["prompt", "turn", "body", "finished"];

/// How many elements match each role that has selectors.
pub(super) async fn count_roles(visit: &Visit<'_>) -> BTreeMap<String, usize> {
    captured(visit.probe.call("countRoles", json!({}))).await.unwrap_or_default()
}

pub async fn name_missing_roles(visit: &Visit<'_>, failure: &mut Failure) {
    if failure.code != Code::SiteChanged {
        return;
    }
    let mut due = OF_COMPOSER.to_vec();
    match visit.sent {
        // An empty editor may have no Send button.
        Sent::No if visit.probe.look.editor && !visit.probe.look.has_draft => {}
        Sent::No => due.push("send"),
        _ => due.extend(OF_TURN),
    }
    let counts = count_roles(visit).await;
    let missing = due.iter().filter(|role| counts.get(**role) == Some(&0)).map(|role| format!("`{role}`"));
    let unnamed = Vec::from_iter(missing.filter(|role| !failure.message.contains(role)));
    if !unnamed.is_empty() {
        *failure = failure.clone().and(format!("The page also has no match for {}.", unnamed.join(", ")));
    }
}

/// The page of a failed turn may hang.
pub(super) async fn captured<T, E>(work: impl Future<Output = Result<T, E>>) -> Option<T> {
    timeout(TIME_TO_CAPTURE, work).await.ok()?.ok()
}
