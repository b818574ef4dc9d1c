//! What each tool is called, is given and gives back.

use serde_json::{Value, json};

use super::{
    files::{sandbox_path, title},
    research,
};
use crate::{
    file::File,
    research::{RESEARCH_LIMIT, RESEARCH_TITLE, Run},
    turn::Turn,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Tool {
    /// A search where the reply has citations, and a command otherwise.
    Lookup,
    /// Writes the reply's file of this index.
    Write(usize),
    Present,
    Launch,
    /// The result of a launch whose task was refused or has failed.
    FailedLaunch,
    Report,
    HalfReport,
}

impl Tool {
    pub fn for_files(count: usize) -> impl Iterator<Item = Tool> {
        (0..count).map(Tool::Write).chain([Tool::Present])
    }

    pub fn id(self) -> String {
        match self {
            Tool::Lookup => "toolu_1".into(),
            Tool::Write(index) => format!("toolu_write_{index}"),
            Tool::Present => "toolu_present".into(),
            Tool::Launch | Tool::FailedLaunch => "toolu_launch".into(),
            Tool::Report | Tool::HalfReport => "toolu_report".into(),
        }
    }

    /// `create_file` takes only text, so other files come out of a command.
    pub fn name(self, turn: &Turn) -> &'static str {
        match self {
            Tool::Lookup if !turn.reply.citations.is_empty() => "web_search",
            Tool::Write(index) if turn.reply.files[index].text().is_some() => "create_file",
            Tool::Lookup | Tool::Write(_) => "bash_tool",
            Tool::Present => "present_files",
            Tool::Launch | Tool::FailedLaunch => "launch_extended_search_task",
            Tool::Report | Tool::HalfReport => "artifacts",
        }
    }

    pub fn input(self, turn: &Turn) -> Value {
        let files = &turn.reply.files;
        match self {
            Tool::Lookup => json!({ "query": "tool input" }),
            Tool::Write(index) => match files[index].text() {
                Some(text) => json!({ "path": sandbox_path(&files[index]), "file_text": text }),
                None => json!({ "command": "python3 build.py" }),
            },
            Tool::Launch | Tool::FailedLaunch => json!({ "command": RESEARCH_TITLE }),
            Tool::Report | Tool::HalfReport => research::artifact(turn, self == Tool::Report),
            Tool::Present => json!({ "filepaths": files.iter().map(sandbox_path).collect::<Vec<_>>() }),
        }
    }

    pub fn output(self, turn: &Turn) -> Value {
        let resource = |(index, file): (usize, &File)| {
            json!({
                "type": "local_resource", "file_path": sandbox_path(file), "name": title(file),
                "mime_type": file.media_type(), "uuid": turn.made_file_id(index),
            })
        };
        let text = |text: &str| json!([{ "type": "text", "text": text }]);
        match self {
            Tool::Present => turn.reply.files.iter().enumerate().map(resource).collect(),
            Tool::Launch => text(&json!({ "task_id": research::task_id(turn) }).to_string()),
            Tool::FailedLaunch if turn.run.as_ref().is_some_and(Run::is_refused) => text(RESEARCH_LIMIT),
            Tool::FailedLaunch => text("The research task failed."),
            _ => text("Tool output."),
        }
    }
}
