//! `ask`: one prompt to the `chat` tool.

use super::call::call;
use super::prompt::{Prompt, check_differ};
use super::remark;
use super::sending::{AskingFlags, Course, SendingFlags, read_schema, show_dry_run, with_given};
use crate::base::failure::{Code, Result};
use crate::base::files;
use crate::server::Front;
use crate::text::markdown;
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    prompt: Prompt,
    /// chatgpt, claude, or a site and one of its models, such as claude:opus [default: the `model` setting]
    #[arg(long, short)]
    model: Option<String>,
    /// A model to use if the first has reached its limit or is unavailable; repeat it for more
    #[arg(long, value_name = "MODEL", value_delimiter = ',')]
    fallback: Vec<String>,
    #[command(flatten)]
    asking: AskingFlags,
    /// Print only the JSON in the answer, with its syntax repaired. The prompt must ask for JSON
    #[arg(long)]
    json: bool,
    /// Like --json, and the JSON must fit the JSON Schema in this file
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Have the model change the files given with --file: `propose` prints a patch, and `apply` makes the change
    #[arg(long, value_name = "HOW", value_parser = ["propose", "apply"], conflicts_with_all = ["json", "schema"])]
    edit: Option<String>,
    #[command(flatten)]
    course: Course,
    /// Say which files would go, print the prompt, and send nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    sending: SendingFlags,
}

pub async fn run(front: Front, options: Options) -> Result<()> {
    if let Some((output, schema)) = options.course.output.as_ref().zip(options.schema.as_ref()) {
        check_differ(&files::resolve(&front.directory, output), schema)?;
    }
    let own = json!({
        "json_schema": options.schema.as_deref().map(read_schema).transpose()?,
        "model": options.model,
        "fallback": options.fallback,
        "output_json": options.json,
        "edit": options.edit,
        "return_output": true,
    });
    let arguments = with_given(options.course.arguments(&front, "prompt", options.prompt)?, own);
    let arguments = options.sending.add_to(options.asking.add_to(arguments));
    if options.dry_run {
        return show_dry_run(&front, "chat", arguments).await;
    }
    let reply = call(front, "chat", arguments).await?;
    let (whole, text) = (&reply.result.report.whole, reply.text());
    let lacks_json = options.json && whole.json.is_none();
    let answer = match (options.edit.as_deref(), &whole.patch) {
        // Standard output can go straight to `git apply`.
        (Some("propose"), Some(patch)) => {
            remark(text.strip_suffix(&markdown::fenced("diff", patch)).unwrap_or(&text).trim_end());
            if options.course.output.is_some() { String::new() } else { patch.clone() }
        }
        (None, _) if options.course.output.is_some() => String::new(),
        _ => text,
    };
    reply.deliver(&answer).await?;
    match lacks_json {
        true => Err(Code::InvalidJson.because("The answer holds no JSON. Ask for JSON in the prompt.")),
        false => Ok(()),
    }
}
