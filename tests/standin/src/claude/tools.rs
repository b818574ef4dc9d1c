//! What each tool is called, is given and gives back.

use serde_json::{Value, json};

use super::files::{sandbox_path, title};
use crate::{file::File, turn::Turn};

#[derive(Clone, Copy, PartialEq)]
pub enum Tool {
    /// A search where the reply has citations, and a command otherwise.
    Lookup,
    /// Writes the reply's file of this index.
    Write(usize),
    Present,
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
        }
    }

    /// `create_file` takes only text, so other files come out of a command.
    pub fn name(self, turn: &Turn) -> &'static str {
        match self {
            Tool::Lookup if !turn.reply.citations.is_empty() => "web_search",
            Tool::Write(index) if turn.reply.files[index].text().is_some() => "create_file",
            Tool::Lookup | Tool::Write(_) => "bash_tool",
            Tool::Present => "present_files",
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
        match self {
            Tool::Present => turn.reply.files.iter().enumerate().map(resource).collect(),
            _ => json!([{ "type": "text", "text": "Tool output." }]),
        }
    }
}
