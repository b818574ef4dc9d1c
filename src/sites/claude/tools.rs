//! What a tool call shows to the reader: a document, a file, a drawing, a card, or nothing.

use super::assembly::{Assembly, Research};
use super::cards;
use crate::sites::parts::Part;
use crate::sites::parts::documents::{Document, LARGEST_DOCUMENT};
use crate::sites::{Activity, Asset, encoded, first_text, items, text};
use serde_json::Value;

pub const LAUNCHES_RESEARCH: &str = "launch_extended_search_task";
/// A tool with one of these words in its name shows something, whoever provides it.
const SHOWING: &str = "artifact card chart compose display draw present render show widget";
/// One of the site's own tools with one of these words only looks, runs, remembers or makes an offer.
const WORKING: &str = "agent bash chats execution fetch find get glob grep list location lookup memory offer read \
    recommend repl search skill suggest task time todo view";

pub fn activity_of(tool: &str) -> Activity {
    if tool.starts_with("web_") { Activity::Searching } else { Activity::UsingTool }
}

impl Assembly {
    /// `result` is the block that answers the call, if there is one.
    pub fn tool(&mut self, call: &Value, result: &Value) {
        let (full_name, input) = (text(&call["name"]), &call["input"]);
        let name = full_name.rsplit(':').next().and_then(|name| name.rsplit("__").next()).unwrap_or_default();
        let path = first_text(input, &["file_path", "path"]);
        self.other([]);
        match name {
            LAUNCHES_RESEARCH if result["is_error"] == true => {
                let said =
                    items(&result["content"]).map(|block| text(&block["text"])).chain([text(&result["content"])]);
                self.research = Research::Failed(Vec::from_iter(said).join(" ").trim().to_owned());
            }
            LAUNCHES_RESEARCH => self.research = Research::Running,
            _ if result["is_error"] == true => return,
            "SendUserMessage" if input["message"].is_string() => {
                self.other([Part::Text(text(&input["message"]).to_owned())]);
                items(&input["attachments"]).filter_map(Value::as_str).for_each(|path| self.file(path));
            }
            "artifacts" => self.artifact(input),
            "create_file" | "Write" => {
                self.documents.get(path).rewrite(input["file_text"].as_str().or(input["content"].as_str()));
                // Other files that `Write` makes are the model's own notes, unless it shows them.
                if name == "create_file" || path.contains("/outputs/") {
                    self.file(path);
                }
            }
            "str_replace" | "Edit" | "MultiEdit" => {
                let edits = input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
                edits.iter().for_each(|edit| replace(self.documents.get(path), edit));
                if path.contains("/outputs/") {
                    self.file(path);
                }
            }
            "present_files" | "SendUserFile"
                if items(&input["filepaths"]).chain(items(&input["files"])).count() > 0 =>
            {
                for file in items(&input["filepaths"]).chain(items(&input["files"])) {
                    self.file(file.as_str().unwrap_or_else(|| first_text(file, &["file_path", "path"])));
                }
            }
            "Artifact" | "SendUserFile" if !path.is_empty() => self.published(path, name == "Artifact"),
            _ => match cards::parts(&in_lower_case(name), input, result) {
                Some(parts) => self.other(parts),
                None if shows_something(call, name) => self.other(cards::of_unknown_tool(name, input)),
                None => {}
            },
        }
        for output in items(&result["content"]) {
            match text(&output["type"]) {
                "local_resource" => self.file(text(&output["file_path"])),
                "image_gallery" => self.other(cards::gallery(output)),
                _ => {}
            }
        }
    }

    pub fn file(&mut self, sandbox_path: &str) {
        let Some(name) = sandbox_path.rsplit('/').next().filter(|name| !name.is_empty()) else {
            return self.other([Part::unknown("a file")]);
        };
        let [chat, file] = [&self.chat, sandbox_path].map(encoded);
        let path = format!("/api/organizations/{{account}}/conversations/{chat}/wiggle/download-file?path={file}");
        self.make_way_for_report();
        self.parts.push(Part::File(Asset { name: name.to_owned(), path, ..Asset::default() }));
    }

    fn artifact(&mut self, input: &Value) {
        let id = text(&input["id"]);
        let document = self.documents.get(id);
        if let Some(title) = input["title"].as_str() {
            title.clone_into(&mut document.title);
        }
        if let Some(kind) = input["type"].as_str() {
            document.language = language(kind, text(&input["language"]));
        }
        if input["command"] == "update" && input["old_str"].is_string() {
            replace(document, input);
        } else {
            document.rewrite(input["content"].as_str());
            document.citations = input["md_citations"].clone();
        }
        self.make_way_for_report();
        self.documents.show(id, &self.parts);
    }

    /// A file that is shown as an artifact is part of the answer's text, if we saw it written.
    fn published(&mut self, path: &str, is_artifact: bool) {
        self.make_way_for_report();
        let document = self.documents.get(path);
        if is_artifact && document.text.is_some() {
            path.rsplit('/').next().unwrap_or_default().clone_into(&mut document.title);
            let extension = document.title.rsplit_once('.').map_or("", |(_, extension)| extension);
            document.language = (extension != "md").then(|| extension.to_owned());
            self.documents.show(path, &self.parts);
        }
        self.file(path);
    }
}

fn replace(document: &mut Document, edit: &Value) {
    let [old, new] = [["old_str", "old_string"], ["new_str", "new_string"]]
        .map(|keys| keys.iter().find_map(|key| edit[key].as_str()).unwrap_or_default());
    document.edit(new, |text| {
        let count = text.matches(old).take(if edit["replace_all"] == true { usize::MAX } else { 1 }).count();
        (count > 0 && text.len() + count * new.len() <= LARGEST_DOCUMENT).then(|| text.replacen(old, new, count))
    });
}

/// `None` for prose.
fn language(media_type: &str, stated: &str) -> Option<String> {
    let language = match media_type.rsplit(['/', '.']).next().unwrap_or_default() {
        "markdown" | "plain" => return None,
        "code" => stated,
        "react" => "jsx",
        "svg+xml" => "svg",
        other => other,
    };
    Some(language.to_owned())
}

/// The site names some of its tools like `read_file`, and others like `ReadFile`.
pub fn in_lower_case(name: &str) -> String {
    let spaced: String = name.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain([c])).collect();
    spaced.trim_start_matches('_').to_lowercase()
}

/// A connector's call is a step unless it has an app. One of the site's own is not, unless its name says so.
fn shows_something(call: &Value, name: &str) -> bool {
    let lowered = in_lower_case(name);
    let has_word = |words: &str| lowered.split(['_', '-']).any(|word| words.split(' ').any(|known| known == word));
    let is_connectors =
        call["name"] != name || call["integration_name"].is_string() || call["mcp_server_url"].is_string();
    let is_widget = text(&call["name"]).contains("widgets_");
    let is_step = match is_connectors {
        true => has_word(WORKING) || !(is_widget || has_word(SHOWING)),
        false => has_word(WORKING) && !has_word(SHOWING),
    };
    let is_card = name.contains("_display") || name.starts_with("show_") || name == "fetch_sports_data";
    call["hidden_in_chat"] != true && (call["is_mcp_app"] == true || !is_step || is_card)
}
