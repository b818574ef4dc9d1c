//! `ask`: one prompt to the `chat` tool.

use super::call::call;
use super::prompt::{Prompt, check_differ};
use crate::base::failure::{Code, Result, bad_input};
use crate::base::files;
use crate::jobs::schema::LARGEST_SCHEMA;
use crate::server::Front;
use crate::text::json::Size;
use crate::text::markdown;
use clap::builder::NonEmptyStringValueParser;
use serde_json::{Map, Value, json};
use std::path::{Path, PathBuf};

// The tool takes an empty text for one not given, so an unset shell variable would drop a file, a chat or the answer.
#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    prompt: Prompt,
    /// chatgpt, claude, or a site and a name, such as claude:opus
    #[arg(long, short)]
    model: Option<String>,
    /// Send this file, folder or glob with the prompt; repeat it for more
    #[arg(long = "file", short, value_name = "PATH", value_parser = NonEmptyStringValueParser::new())]
    files: Vec<String>,
    /// Print only the JSON in the answer, repaired
    #[arg(long)]
    json: bool,
    /// Like --json, and the JSON must fit the JSON Schema in this file
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Go on in the chat of this earlier answer
    #[arg(long = "continue", short, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    continuation_id: Option<String>,
    /// How hard the model thinks, such as low, medium or high
    #[arg(long)]
    effort: Option<String>,
    /// Search the web
    #[arg(long)]
    search: bool,
    /// Keep the chat out of the account's history and memory
    #[arg(long)]
    temporary: bool,
    /// Write the answer to this file instead of printing it
    #[arg(long, short, value_name = "FILE", value_parser = NonEmptyStringValueParser::new())]
    output: Option<String>,
    /// Give up on the answer after this long
    #[arg(long, value_name = "MS")]
    timeout_ms: Option<u64>,
    /// Start the chat in this project: its name or link
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    project: Option<String>,
}

pub async fn run(front: Front, options: Options) -> Result<()> {
    if let Some(output) = &options.output {
        let output = files::resolve(&front.directory, output);
        options.prompt.check_output(&output)?;
        options.schema.iter().try_for_each(|schema| check_differ(&output, schema))?;
    }
    // A flag that is off is left out, so that the settings decide.
    let arguments = json!({
        "json_schema": options.schema.as_deref().map(read_schema).transpose()?,
        "prompt": options.prompt.read()?,
        "model": options.model,
        "files": options.files,
        "output_json": options.json.then_some(true),
        "continuation_id": options.continuation_id,
        "project": options.project,
        "reasoning_effort": options.effort,
        "use_websearch": options.search.then_some(true),
        "temporary_chat": options.temporary.then_some(true),
        "output_file": options.output,
        "return_output": true,
        "timeout_ms": options.timeout_ms,
    });
    let reply = call(front, "chat", arguments).await?;
    let lacks_json = options.json && reply.result.report.whole.json.is_none();
    if options.output.is_some() {
        reply.deliver("").await?
    } else {
        reply.deliver_text().await?
    }
    match lacks_json {
        true => Err(Code::InvalidJson.because("The answer holds no JSON. Ask for JSON in the prompt.")),
        false => Ok(()),
    }
}

fn read_schema(file: &Path) -> Result<Map<String, Value>> {
    let text = files::read_text(file, LARGEST_SCHEMA as u64)?;
    // Models write schemas inside a code fence.
    let text = markdown::sole_code_block(&text).filter(|_| text.starts_with("```")).unwrap_or(text);
    Size::of(&text).within_limits().map_err(|excess| bad_input(format!("{} {excess}.", file.display())))?;
    serde_json::from_str(&text).map_err(|error| bad_input(format!("{} is not a JSON Schema: {error}.", file.display())))
}
