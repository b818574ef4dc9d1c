//! The body of a send.

use super::messages;
use crate::sites::models::Effort;
use crate::sites::{Outgoing, Place, Request, Tool, TurnIds, filled, items, json_body};
use serde_json::Value;

/// Parts of the hints for tools that change what kind of answer comes.
const OTHER_TOOLS: [&str; 4] = ["agent", "canvas", "tatertot", "tasks"];

pub fn read(body: &[u8]) -> Request {
    let body = json_body(body);
    let from_user = |message: &&Value| message["author"]["role"].as_str().is_none_or(|role| role == "user");
    let message = items(&body["messages"]).rfind(from_user).unwrap_or(&Value::Null);
    let parts = message["content"]["parts"].as_array();
    // The list is left out when it is empty.
    let lists = [&body["system_hints"], &message["metadata"]["system_hints"]];
    let hints: Vec<_> = lists.into_iter().flat_map(items).filter_map(Value::as_str).collect();
    let model = filled(&body["model"]);
    let has_word = |word| model.as_ref().is_some_and(|slug| slug.split('-').any(|part| part == word));
    let is_work = body["conversation_origin"] == "tpp" || body["conversation_mode"]["kind"] == "work" || has_word("wm");
    Request::Send(Box::new(Outgoing {
        ids: TurnIds { chat: filled(&body["conversation_id"]), prompt: filled(&message["id"]), answer: None },
        text: parts.filter(|parts| parts.iter().any(Value::is_string)).map(|_| messages::text_parts(message)),
        temporary: parts.map(|_| body["history_and_training_disabled"] == true),
        place: Place::of(
            filled(&body["conversation_mode"]["gizmo_id"]).or_else(|| filled(&body["gizmo_id"])),
            parts.is_some(),
        ),
        attachments: parts.map(|parts| {
            items(&message["metadata"]["attachments"]).len().max(parts.iter().filter(|part| part.is_object()).count())
        }),
        searches: parts.map(|_| hints.contains(&"search") || body["force_use_search"] == true),
        researches: parts.map(|_| hints.iter().any(|hint| hint.contains("research"))),
        other_tool: hints.iter().find_map(|hint| tool(hint)),
        efforts: efforts(has_word, body["thinking_effort"].as_str().unwrap_or_default(), model.is_some()),
        other_mode: is_work.then_some("work"),
        model,
    }))
}

fn tool(hint: &str) -> Option<Tool> {
    let is_other = OTHER_TOOLS.iter().any(|name| hint.contains(name));
    if hint.starts_with("picture") { Some(Tool::Images) } else { is_other.then(|| Tool::Other(hint.into())) }
}

/// The effort is spread over the words of the model's name and `thinking_effort`.
fn efforts(has_word: impl Fn(&'static str) -> bool, token: &str, names_model: bool) -> Option<Vec<Effort>> {
    use Effort::{High, Low, Max, Medium, Xhigh};
    Some(match token {
        _ if has_word("pro") => vec![Max],
        _ if has_word("instant") => vec![Low],
        "" if has_word("thinking") => vec![Medium, High, Xhigh],
        "" if !names_model => return None,
        "" | "none" | "min" | "low" => vec![Low],
        "standard" | "medium" => vec![Medium],
        "extended" | "high" => vec![High],
        "xhigh" => vec![Xhigh],
        "max" if has_word("thinking") => vec![Xhigh],
        "max" => vec![Xhigh, Max],
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use Effort::{High, Low, Max, Medium, Xhigh};
    use serde_json::json;

    fn send(mut body: Value) -> Outgoing {
        body["messages"] = json!([{ "content": { "parts": ["Why?"] }, "metadata": body["metadata"].take() }]);
        let Request::Send(send) = read(body.to_string().as_bytes()) else { panic!("not a send") };
        *send
    }

    #[test]
    fn the_effort_is_read_from_the_model_and_its_token() {
        let cases = [
            ("auto", None, Some(vec![Low])),
            ("gpt-6-instant", Some("extended"), Some(vec![Low])),
            ("gpt-6", Some("min"), Some(vec![Low])),
            ("gpt-6-thinking", Some("standard"), Some(vec![Medium])),
            ("gpt-6", Some("extended"), Some(vec![High])),
            ("gpt-6-thinking", Some("max"), Some(vec![Xhigh])),
            ("gpt-6", Some("max"), Some(vec![Xhigh, Max])),
            ("gpt-6-pro", Some("standard"), Some(vec![Max])),
            ("gpt-6-thinking", Some("unheard-of"), None),
        ];
        for (model, token, levels) in cases {
            assert_eq!(send(json!({ "model": model, "thinking_effort": token })).efforts, levels, "{model} {token:?}");
        }
        assert_eq!(send(json!({})).efforts, None);
    }

    #[test]
    fn tools_and_the_mode_are_read_wherever_they_are_stated() {
        assert_eq!(send(json!({})).searches, Some(false));
        assert_eq!(send(json!({ "metadata": { "system_hints": ["search"] } })).searches, Some(true));
        let research = send(json!({ "system_hints": ["plugin:connector_openai_deep_research"] }));
        assert!(research.searches == Some(false) && research.researches == Some(true));
        assert_eq!(send(json!({ "model": "gpt-6-astra-wm" })).other_mode, Some("work"));
        assert_eq!(send(json!({ "conversation_origin": null, "model": "gpt-6" })).other_mode, None);
    }
}
