//! `batch`: a file of items to one of the batch tools, doing only what is missing.

mod cells;
mod file;
mod grid;
mod item;
mod outputs;
mod read;
mod sheet;
mod table;
#[cfg(test)]
mod tests;
mod workbook;

pub use sheet::never_a_formula;

use super::call::call;
use super::prompt::check_differ;
use super::sending::{AskingFlags, SendingFlags, read_schema, with_given};
use super::{print, remark};
use crate::base::failure::{Result, bad_input};
use crate::base::files;
use crate::server::Front;
use crate::sites::SiteId;
use crate::tools::{self, Report};
use item::LineItem;
use read::Batch;
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;
use std::path::PathBuf;

const MOST_LINES_NAMED: usize = 5;
const RUN_AGAIN: &str = "Run the batch again to do what is missing.";
const IMAGES: &str = "gpt_image_gen_batch";
const RAW: &str = "provider_prompt_batch";
const SEARCHES: &str = "gpt_search_batch";

#[derive(clap::Args)]
pub struct Options {
    /// A CSV, TSV, JSON, JSON Lines or .xlsx file. Without --template, each row has `query` or `prompt_file` for text, or `prompt` for an image
    file: PathBuf,
    /// Ask this for each row, with the row's values in the place of names such as {Company}
    #[arg(long, conflicts_with_all = ["images", "text", "provider", "raw"])]
    template: Option<String>,
    /// Write a copy of the sheet here, with the answers beside its rows [default with --template: <name>.answers.<extension>]
    #[arg(long, short, value_name = "FILE", conflicts_with_all = ["images", "text", "provider", "raw"])]
    out: Option<PathBuf>,
    /// Each answer is JSON that fits the JSON Schema in this file. In a sheet, each field gets a column
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Take only the first N rows. With a sheet, take the first N that have no answer yet
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Treat each `prompt` as a request for an image
    #[arg(long, conflicts_with_all = ["text", "provider", "raw", "model"])]
    images: bool,
    /// Treat each `prompt` as a request for text, like `query`
    #[arg(long)]
    text: bool,
    /// Like --raw, and ask this site
    #[arg(long, value_name = "SITE", value_enum)]
    provider: Option<SiteId>,
    /// Save each answer as plain text with no links to sources, or only its code if it has one code block
    #[arg(long)]
    raw: bool,
    /// The model for text items that name none
    #[arg(long, short)]
    model: Option<String>,
    /// A model to use if the first has reached its limit or is unavailable; repeat it for more
    #[arg(long, value_name = "MODEL", value_delimiter = ',')]
    fallback: Vec<String>,
    #[command(flatten)]
    asking: AskingFlags,
    #[command(flatten)]
    sending: SendingFlags,
    /// Also redo the items that are done
    #[arg(long)]
    again: bool,
    /// Print what would be asked and how many messages that takes, and send nothing
    #[arg(long)]
    dry_run: bool,
}

pub async fn run(front: Front, options: Options) -> Result<()> {
    let file = &options.file;
    let given = json!({
        "provider": options.provider,
        "model": options.model,
        "fallback": options.fallback,
        "json_schema": options.schema.as_deref().map(read_schema).transpose()?,
    });
    let given = options.sending.add_to(options.asking.add_to(with_given(json!({}), given)));
    if options.template.is_some() || options.out.is_some() {
        return sheet::run(front, &options, given).await;
    }
    let Batch { mut arguments, mut rows } = read::load(file)?;
    arguments.extend(given.as_object().cloned().unwrap_or_default());
    rows.truncate(options.limit.unwrap_or(usize::MAX));
    if options.text {
        rows.iter_mut().try_for_each(take_prompt_as_query)?;
    }
    let tool = choose_tool(&rows, &arguments, options.raw, options.images)?;
    if tool != IMAGES {
        let folder = outputs::folder(&files::resolve(&front.directory, file), &arguments);
        if outputs::assign(&mut rows, &folder, &arguments, tool == RAW) {
            remark(&format!("Answers with no output_file go to {}", folder.display()));
        }
    }
    let mut outputs = rows.iter().filter_map(|row| row.text("output_file"));
    outputs.try_for_each(|output| {
        let output = files::resolve(&front.directory, output);
        [file].into_iter().chain(&options.schema).try_for_each(|input| check_differ(&output, input))
    })?;
    let (lines, requests): (Vec<_>, Vec<_>) = rows.into_iter().map(|row| (row.line, Value::Object(row.item))).unzip();
    if options.again || !arguments.contains_key("skip_existing") {
        arguments.insert("skip_existing".into(), (!options.again).into());
    }
    arguments.insert("requests".into(), requests.into());
    if options.dry_run {
        remark(&format!(
            "Nothing was sent. This would take {} messages, less one for each item that is done.",
            lines.len()
        ));
        return print(&format!("{:#}", json!({ "tool": tool, "arguments": arguments })));
    }
    let mut reply = call(front, tool, arguments.into()).await?;
    reply.result.note = note(&reply.result.report, &lines);
    let has_items = reply.result.report.items.is_some();
    reply.deliver_paths().await.map_err(|failure| if has_items { failure.and(RUN_AGAIN) } else { failure })
}

fn take_prompt_as_query(row: &mut LineItem) -> Result<()> {
    match row.item.shift_remove("prompt").and_then(|prompt| row.item.insert("query".into(), prompt)) {
        Some(_) => Err(bad_input(format!("Line {} has both `prompt` and `query`. Keep one.", row.line))),
        None => Ok(()),
    }
}

/// Images are scarce, so they are made only where something says that they are meant, and nothing says otherwise.
fn choose_tool(
    rows: &[LineItem],
    arguments: &Map<String, Value>,
    is_raw: bool,
    wants_images: bool,
) -> Result<&'static str> {
    let is_raw = is_raw || arguments.contains_key("provider");
    let has_any = |keys: &[&str]| {
        keys.iter().any(|key| arguments.contains_key(*key) || rows.iter().any(|row| row.text(key).is_some()))
    };
    let Some(LineItem { line, .. }) = rows.iter().find(|row| wants_images || row.text("prompt").is_some()) else {
        return Ok(if is_raw { RAW } else { SEARCHES });
    };
    if is_raw || has_any(&["query", "prompt_file", "output_file"]) {
        return Err(bad_input(format!(
            "Line {line} asks for an image, but this batch also asks for text. For text, pass --text or name `prompt` `query`. \
             Images take `prompt`, `filename_prefix` and `save_dir`, in a batch of their own."
        )));
    }
    if !wants_images && !has_any(&["filename_prefix", "save_dir", "embed_images", "overwrite"]) {
        return Err(bad_input(format!(
            "In line {line}, `prompt` could ask for text or for an image. For text, pass --text or name it `query`. \
             For images, pass --images or add `filename_prefix`."
        )));
    }
    Ok(IMAGES)
}

/// Each failure, warning and set of files once, with the lines that it is about.
#[derive(Default)]
struct Remarks(BTreeMap<String, Vec<usize>>);

impl Remarks {
    fn add(&mut self, line: usize, item: &tools::Item) {
        let warnings = item.warnings.iter().map(|warning| format!("warning: {warning}"));
        let sent = item.sent.iter().map(|sent| format!("sent: {sent}"));
        for said in item.error.iter().map(ToString::to_string).chain(sent).chain(warnings) {
            self.0.entry(said).or_default().push(line);
        }
    }

    fn lines(&self) -> Vec<String> {
        let mut remarks = Vec::from_iter(&self.0);
        remarks.sort_by_key(|(_, lines)| lines[0]);
        remarks.iter().map(|(said, lines)| format!("{}: {said}", name(lines))).collect()
    }
}

fn note(report: &Report, lines: &[usize]) -> Vec<String> {
    let Some(items) = &report.items else { return Vec::new() };
    let mut remarks = Remarks::default();
    items.iter().zip(lines).for_each(|(item, line)| remarks.add(*line, item));
    let mut note = remarks.lines();
    note.extend(report.whole.warnings.iter().map(|warning| format!("warning: {warning}")));
    note.extend(report.whole.continuation_id.iter().map(|id| format!("continuation_id: {id}")));
    let count = |counts: fn(&&tools::Item) -> bool| items.iter().filter(counts).count();
    let (skipped, failed) = (count(|item| item.skipped && item.error.is_none()), count(|item| item.error.is_some()));
    note.push(format!("{} done, {skipped} already there, {failed} failed.", items.len() - skipped - failed));
    note
}

fn name(lines: &[usize]) -> String {
    let named = lines.iter().take(MOST_LINES_NAMED).map(usize::to_string).collect::<Vec<_>>().join(", ");
    match lines.len() {
        1 => format!("line {named}"),
        ..=MOST_LINES_NAMED => format!("lines {named}"),
        count => format!("lines {named} and {} more", count - MOST_LINES_NAMED),
    }
}
