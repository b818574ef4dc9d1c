//! `image`: one prompt to `gpt_image_gen`.

use super::call::call;
use super::prompt::Prompt;
use crate::base::failure::Result;
use crate::server::Front;
use clap::builder::NonEmptyStringValueParser;
use serde_json::json;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    prompt: Prompt,
    /// The file's name, without a folder
    #[arg(long)]
    name: Option<String>,
    /// The folder to save in [default: generated]
    #[arg(long)]
    dir: Option<String>,
    /// An image to start from; repeat it for more
    #[arg(long = "reference", value_name = "FILE", value_parser = NonEmptyStringValueParser::new())]
    references: Vec<String>,
    /// Go on in the chat of this earlier image, to change it
    #[arg(long = "continue", short, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    continuation_id: Option<String>,
    /// Take the name of an existing file, which moves to the next free name
    #[arg(long)]
    overwrite: bool,
    /// Start the chat in this project: its name or link
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    project: Option<String>,
}

pub async fn run(front: Front, options: Options) -> Result<()> {
    let arguments = json!({
        "prompt": options.prompt.read()?,
        "filename_prefix": options.name,
        "save_dir": options.dir,
        "images": options.references,
        "continuation_id": options.continuation_id,
        "project": options.project,
        "overwrite": options.overwrite,
        "embed_images": false,
    });
    call(front, "gpt_image_gen", arguments).await?.deliver_paths().await
}
