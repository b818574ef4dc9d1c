//! `research`: one request to `deep_research`.

use super::call::call;
use super::prompt::Prompt;
use crate::base::failure::{Code, Result};
use crate::base::files;
use crate::server::Front;
use clap::builder::NonEmptyStringValueParser;
use serde_json::json;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    prompt: Prompt,
    /// chatgpt or claude
    #[arg(long, short)]
    model: Option<String>,
    /// Send this file, folder or glob with the prompt; repeat it for more
    #[arg(long = "file", short, value_name = "PATH", value_parser = NonEmptyStringValueParser::new())]
    files: Vec<String>,
    /// Answer the site's question in this chat, or research further there
    #[arg(long = "continue", short, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    continuation_id: Option<String>,
    /// Write the report to this file instead of printing it
    #[arg(long, short, value_name = "FILE", value_parser = NonEmptyStringValueParser::new())]
    output: Option<String>,
    /// Give up waiting for the report after this long [default: two hours]
    #[arg(long, value_name = "MS")]
    timeout_ms: Option<u64>,
    /// Start the chat in this project: its name or link
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    project: Option<String>,
}

pub async fn run(front: Front, options: Options) -> Result<()> {
    if let Some(output) = &options.output {
        options.prompt.check_output(&files::resolve(&front.directory, output))?;
    }
    let arguments = json!({
        "query": options.prompt.read()?,
        "model": options.model,
        "files": options.files,
        "continuation_id": options.continuation_id,
        "project": options.project,
        "output_file": options.output,
        "timeout_ms": options.timeout_ms,
    });
    let reply = call(front, "deep_research", arguments).await?;
    let whole = reply.result.report.whole.clone();
    if options.output.is_none() && !whole.is_question {
        return reply.deliver_text().await;
    }
    reply.deliver("").await?;
    // Standard output is for the report alone.
    match (whole.text.filter(|_| whole.is_question), whole.continuation_id) {
        (Some(question), Some(id)) => Err(Code::NeedsHuman.because(format!(
            "No research has started. The site replied:\n\n{question}\n\nIf that is a question, run the command again with `--continue {id}` and your answer as its prompt."
        ))),
        _ => Ok(()),
    }
}
