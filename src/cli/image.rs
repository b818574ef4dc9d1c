//! `image`: one prompt to `gpt_image_gen`.

use super::call::call;
use super::prompt::Prompt;
use super::sending::SendingFlags;
use crate::base::failure::Result;
use crate::server::Front;
use clap::builder::NonEmptyStringValueParser;
use serde_json::json;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    prompt: Prompt,
    /// The name to save it under, without a folder or an extension
    #[arg(long)]
    name: Option<String>,
    /// The folder to save in [default: generated]
    #[arg(long, value_name = "FOLDER")]
    dir: Option<String>,
    /// An image to start from; repeat it for more
    #[arg(long = "reference", value_name = "FILE", value_parser = NonEmptyStringValueParser::new())]
    references: Vec<String>,
    /// Change an earlier image, in its chat. Give its id, its chat's link, or `last`
    #[arg(long = "continue", short, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    continuation_id: Option<String>,
    /// Ask for this ratio of width to height, such as 16:9
    #[arg(long, value_name = "RATIO", value_parser = NonEmptyStringValueParser::new())]
    aspect_ratio: Option<String>,
    /// Ask for a transparent background
    #[arg(long)]
    transparent: bool,
    /// If the name is taken, rename the old file with -v2 instead of the new one
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    sending: SendingFlags,
}

pub async fn run(front: Front, options: Options) -> Result<()> {
    let arguments = json!({
        "prompt": options.prompt.read()?,
        "filename_prefix": options.name,
        "save_dir": options.dir,
        "images": options.references,
        "continuation_id": options.continuation_id,
        "aspect_ratio": options.aspect_ratio,
        "transparent": options.transparent.then_some(true),
        "overwrite": options.overwrite,
    });
    let reply = call(front, "gpt_image_gen", options.sending.add_to(arguments)).await?;
    reply.result.report.whole.text.iter().filter(|said| !said.is_empty()).for_each(|said| super::remark(said));
    reply.deliver_paths().await
}
