//! `research`: one request to `deep_research`.

use super::call::call;
use super::prompt::Prompt;
use super::sending::{Course, FileFlags, SendingFlags, with_given};
use crate::base::failure::{Code, Result};
use crate::server::Front;
use serde_json::json;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    prompt: Prompt,
    /// The site that does the research: chatgpt or claude
    #[arg(long, short)]
    model: Option<String>,
    #[command(flatten)]
    attached: FileFlags,
    #[command(flatten)]
    course: Course,
    #[command(flatten)]
    sending: SendingFlags,
}

pub async fn run(front: Front, options: Options) -> Result<()> {
    let arguments = options.course.arguments(&front, "query", options.prompt)?;
    let arguments = with_given(arguments, json!({ "model": options.model, "files": options.attached.files }));
    let reply = call(front, "deep_research", options.sending.add_to(arguments)).await?;
    let whole = reply.result.report.whole.clone();
    if options.course.output.is_none() && !whole.is_question {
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
