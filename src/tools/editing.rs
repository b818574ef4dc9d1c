//! `chat`'s `edit`: what the answer may change, and the words for a change that was made.

use super::Context;
use crate::base::failure::{Result, bad_argument};
use crate::jobs::edit::{Edit, SentFile, Workspace};
use crate::jobs::{Form, Outcome, Output, output};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Editing {
    Propose,
    Apply,
}

impl Editing {
    /// `usual` is the output that the call would have without it.
    pub fn output(self, usual: Output, files: Vec<SentFile>, request: String, context: &Context) -> Result<Output> {
        let Output::Text { form: Form::Markdown { .. }, file } = usual else {
            return Err(bad_argument("`edit` gives a patch, so it cannot go with `output_json` or `json_schema`."));
        };
        if files.is_empty() {
            return Err(bad_argument("`edit` changes only text files that this call sends. Name them with `files`."));
        }
        let (directory, home) = (context.path(".")?, context.home.path().canonicalize().unwrap_or_default());
        let workspace = Workspace { applies: self == Self::Apply, directory, home, files, request };
        Ok(Output::Text { form: Form::Edit(workspace), file })
    }
}

pub fn applied(edit: &Edit, outcome: &Outcome) -> String {
    let listed =
        String::from_iter(edit.changes.iter().map(|change| format!("\n- {} {}", change.verb(), change.path.display())));
    let undo = outcome.saved_files().iter().find(|file| file.ends_with(output::undo_name(&outcome.id)));
    let undo = undo.map(|file| {
        let words = ["git", "-C", &edit.root.to_string_lossy(), "apply", &file.to_string_lossy()].map(str::to_owned);
        format!("\n\nTo undo it: {}", shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default())
    });
    format!("{}\n\nApplied:{listed}{}", edit.explanation, undo.unwrap_or_default()).trim_start().to_owned()
}
