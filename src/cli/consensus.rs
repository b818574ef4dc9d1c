//! `consensus`: one prompt to several models.

use super::call::call;
use super::prompt::Prompt;
use super::sending::{AskingFlags, Course, SendingFlags, with_given};
use crate::base::failure::Result;
use crate::server::Front;
use serde_json::json;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    prompt: Prompt,
    /// A model to ask, such as chatgpt or claude:opus; repeat it for more
    #[arg(long = "model", short, visible_alias = "models", value_name = "MODEL", value_delimiter = ',', default_values = ["chatgpt", "claude"])]
    models: Vec<String>,
    #[command(flatten)]
    asking: AskingFlags,
    /// Do not show the models each other's answers
    #[arg(long)]
    no_revision: bool,
    #[command(flatten)]
    course: Course,
    #[command(flatten)]
    sending: SendingFlags,
}

pub async fn run(front: Front, options: Options) -> Result<()> {
    let mut arguments = options.course.arguments(&front, "prompt", options.prompt)?;
    arguments["enable_cross_feedback"] = (!options.no_revision).into();
    let arguments = with_given(arguments, json!({ "models": options.models, "return_output": true }));
    let reply = call(front, "consensus", options.sending.add_to(options.asking.add_to(arguments))).await?;
    if reply.result.report.whole.files.is_empty() { reply.deliver_text().await } else { reply.deliver("").await }
}
