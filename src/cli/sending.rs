//! The options that the commands which send prompts share.

use super::call::whole_id;
use super::prompt::Prompt;
use super::{print, remark};
use crate::base::door::Door;
use crate::base::failure::{Result, bad_input};
use crate::base::files;
use crate::jobs::Call;
use crate::jobs::schema::LARGEST_SCHEMA;
use crate::server::Front;
use crate::text::json::{Size, without_comments};
use crate::text::markdown;
use crate::tools::{Action, Layout};
use clap::builder::NonEmptyStringValueParser;
use serde_json::{Map, Value, json};
use std::path::Path;

// A tool takes an empty text for one not given, so an unset shell variable would drop a file, a chat or the answer.
#[derive(clap::Args)]
pub struct SendingFlags {
    /// Start the chat in one of your projects on the site, given by its name or its link
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    project: Option<String>,
    /// Wait for a usage limit to end, instead of failing
    #[arg(long)]
    wait_for_reset: bool,
    /// Stop waiting for an answer after this many milliseconds. Time in the queue does not count
    #[arg(long, value_name = "MS")]
    timeout_ms: Option<u64>,
}

#[derive(clap::Args)]
pub struct FileFlags {
    /// Send a file, a folder, a glob or some lines (a.rs{10:50}) with the prompt; repeat it for more
    #[arg(long = "file", short, value_name = "PATH", value_parser = NonEmptyStringValueParser::new())]
    pub files: Vec<String>,
}

/// For a prompt that is answered in text.
#[derive(clap::Args)]
pub struct AskingFlags {
    #[command(flatten)]
    attached: FileFlags,
    /// How hard the model thinks: low, medium, high, xhigh or max. On ChatGPT, max is Pro
    #[arg(long, value_name = "LEVEL")]
    effort: Option<String>,
    /// Turn on the site's web search. Without this, the model may not search
    #[arg(long)]
    search: bool,
    /// Keep the chat out of the account's history and memory. It cannot be continued
    #[arg(long)]
    temporary: bool,
}

/// Where a text answer comes from and goes to.
#[derive(clap::Args)]
pub struct Course {
    /// Follow up in an earlier chat. Give an answer's id or its first characters, a chat's link, or `last`
    #[arg(long = "continue", short, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    continuation_id: Option<String>,
    /// Write the answer to this file instead of printing it
    #[arg(long, short, value_name = "FILE", value_parser = NonEmptyStringValueParser::new())]
    pub output: Option<String>,
}

impl Course {
    /// The arguments for it and for `prompt`, which goes under `key`.
    pub fn arguments(&self, front: &Front, key: &str, prompt: Prompt) -> Result<Value> {
        self.output.iter().try_for_each(|output| prompt.check_output(&files::resolve(&front.directory, output)))?;
        Ok(json!({ key: prompt.read()?, "continuation_id": self.continuation_id, "output_file": self.output }))
    }
}

impl SendingFlags {
    pub fn add_to(&self, arguments: Value) -> Value {
        let own =
            json!({ "project": self.project, "wait_for_reset": self.wait_for_reset, "timeout_ms": self.timeout_ms });
        with_given(arguments, own)
    }
}

impl AskingFlags {
    pub fn add_to(&self, arguments: Value) -> Value {
        let own = json!({
            "files": self.attached.files,
            "reasoning_effort": self.effort,
            "use_websearch": self.search,
            "temporary_chat": self.temporary,
        });
        with_given(arguments, own)
    }
}

/// An option that was not given is left out, so that the settings or a batch's own arguments decide.
pub fn with_given(mut arguments: Value, options: Value) -> Value {
    let is_given = |value: &Value| !value.is_null() && *value != false && *value != json!([]);
    for (key, value) in options.as_object().into_iter().flatten().filter(|(_, value)| is_given(value)) {
        arguments[key] = value.clone();
    }
    arguments
}

pub fn read_schema(file: &Path) -> Result<Map<String, Value>> {
    let text = files::read_text(file, LARGEST_SCHEMA as u64)?;
    // Models write schemas inside a code fence.
    let text = markdown::sole_code_block(&text).filter(|_| text.starts_with("```")).unwrap_or(text);
    let text = without_comments(&text);
    Size::of(&text).within_limits().map_err(|excess| bad_input(format!("{} {excess}.", file.display())))?;
    serde_json::from_str(&text).map_err(|error| bad_input(format!("{} is not a JSON Schema: {error}.", file.display())))
}

/// Reads a call as if it were to be sent.
pub async fn rehearse(front: &Front, tool: &str, arguments: Value) -> Result<Box<Call>> {
    let Value::Object(mut arguments) = arguments else { unreachable!("arguments are an object") };
    if let Some(Value::String(id)) = arguments.get_mut("continuation_id") {
        *id = whole_id(front, id).await?;
    }
    let Action::Submit { call, .. } = front.prepare(tool, arguments, Door::CommandLine).await? else {
        unreachable!("a tool that sends")
    };
    let _ = std::fs::remove_dir_all(front.home.kept().join(&call.id));
    Ok(call)
}

pub async fn show_dry_run(front: &Front, tool: &str, arguments: Value) -> Result<()> {
    let call = rehearse(front, tool, arguments).await?;
    Layout::remarks(&call.plan).iter().for_each(|line| remark(line));
    for spec in call.jobs.iter().flatten() {
        print(&spec.prompt)?;
        remark(&format!("Nothing was sent. This would take one message to {}.", spec.own_model()));
    }
    Ok(())
}
