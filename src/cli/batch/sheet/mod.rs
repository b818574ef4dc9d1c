//! A sheet in, a sheet out: one question for each row, and the answers in columns beside it.

mod filling;
mod memory;
mod output;
mod source;
mod template;

pub use output::never_a_formula;

use super::file::{Format, LARGEST_BATCH, unusable};
use super::grid::{Grid, GridRow};
use super::table::lacks_header;
use super::{Options, SEARCHES};
use crate::base::failure::{Result, bad_input};
use crate::base::{files, sha1_hex};
use crate::cli::prompt::check_differ;
use crate::cli::sending::rehearse;
use crate::cli::{print, remark};
use crate::server::Front;
use filling::SheetRun;
use memory::{Key, Memory};
use output::SheetLayout;
use serde_json::{Value, json};
use std::collections::HashSet;
use std::path::PathBuf;
use template::Template;

struct Sheet {
    grid: Grid,
    layout: SheetLayout,
    /// One for each row below the header.
    rows: Vec<Row>,
    out: PathBuf,
}

enum Row {
    /// A blank one, or the header again.
    Passed,
    /// With the placeholder that it has no value for.
    Lacks(String),
    Asks(RowQuestion),
}

struct RowQuestion {
    line: usize,
    key: Key,
    words: String,
}

/// `arguments` are those of the batch tool, without its items.
pub async fn run(front: Front, options: &Options, arguments: Value) -> Result<()> {
    let sheet = Sheet::read(&front, options, &arguments).await?;
    if !options.dry_run {
        return SheetRun::open(front, &sheet)?.fill(options, arguments).await;
    }
    let memory = if options.again { Memory::default() } else { Memory::beside(&sheet.out)? };
    let due = sheet.due(|key| memory.answers.contains_key(key), options.limit);
    due.iter().try_for_each(|question| print(&format!("line {}: {}", question.line, question.words)))?;
    let answered = sheet.questions().filter(|question| memory.answers.contains_key(&question.key)).count();
    let corrections =
        if options.schema.is_some() { ", and one more for each answer that needs a correction" } else { "" };
    remark(&format!("{answered} rows are answered already, and {} have an empty value.", sheet.lacking()));
    print(&format!("Nothing was sent. This would take {} messages{corrections}.", due.len()))
}

impl Sheet {
    async fn read(front: &Front, options: &Options, arguments: &Value) -> Result<Self> {
        let file = &options.file;
        let own_format = file.extension().filter(|_| Format::of(file).is_some()).unwrap_or("csv".as_ref());
        let out =
            options.out.clone().unwrap_or_else(|| file.with_extension("answers").with_added_extension(own_format));
        let out = files::resolve(&front.directory, out);
        let format =
            Format::of(&out).ok_or_else(|| bad_input("--out must end in .csv, .tsv, .jsonl, .json or .xlsx."))?;
        [file].into_iter().chain(&options.schema).try_for_each(|input| check_differ(&out, input))?;
        let mut attached = arguments["files"].as_array().into_iter().flatten().filter_map(Value::as_str);
        if let Some(holder) = attached.find(|given| out.starts_with(files::resolve(&front.directory, given))) {
            return Err(crate::tools::replaces_input(&out, holder));
        }
        // The tool checks that the output can be written, and that it is none of the attached files.
        let mut trial = arguments.clone();
        trial["requests"] = json!([{ "query": "?", "output_file": out.to_string_lossy() }]);
        let trial = rehearse(front, SEARCHES, trial).await?.jobs.remove(0)?;
        let uploads = Vec::from_iter(trial.uploads.iter().filter_map(|file| file.parent()?.file_name()?.to_str()));
        let setting = sha1_hex(json!([trial.prompt, uploads, arguments["json_schema"]]).to_string());

        let template = Template::parse(options.template.as_deref().unwrap_or("{query}"))?;
        let grid = source::read(file, &|record| template.is_header(record))?;
        let (header, columns) = template.locate(&grid.rows).map_err(|fault| unusable(file, fault))?;
        let names = grid.rows[header].record();
        let row = |row: &GridRow| {
            let record = row.record();
            if let Some((column, _)) = record.filled().find(|(column, _)| *column > names.cells.len()) {
                return Err(unusable(file, lacks_header(row.line, column)));
            }
            Ok(match template.fill(row, &columns) {
                _ if record.filled().next().is_none() || record.filled().eq(names.filled()) => Row::Passed,
                Err(name) => Row::Lacks(name.to_owned()),
                Ok(words) => {
                    Row::Asks(RowQuestion { line: row.line, key: sha1_hex(format!("{setting}{words}")), words })
                }
            })
        };
        let (mut rows, mut bytes) = (Vec::new(), 0);
        for found in grid.rows[header + 1..].iter().map(row) {
            rows.push(found?);
            bytes += if let Some(Row::Asks(question)) = rows.last() { question.words.len() as u64 } else { 0 };
            if bytes > LARGEST_BATCH {
                return Err(unusable(file, "its questions have more than 64 MiB in all, which is the limit. Split it"));
            }
        }
        if rows.iter().all(|row| matches!(row, Row::Passed)) {
            return Err(unusable(file, "it has no rows below its header"));
        }
        Ok(Self { layout: SheetLayout::new(format, header, arguments["json_schema"].as_object()), grid, rows, out })
    }

    fn questions(&self) -> impl Iterator<Item = &RowQuestion> {
        self.rows.iter().filter_map(|row| if let Row::Asks(question) = row { Some(question) } else { None })
    }

    fn lacking(&self) -> usize {
        self.rows.iter().filter(|row| matches!(row, Row::Lacks(_))).count()
    }

    /// Rows that ask the same are asked once.
    fn due(&self, is_settled: impl Fn(&Key) -> bool, limit: Option<usize>) -> Vec<&RowQuestion> {
        let mut seen = HashSet::new();
        let open = self.questions().filter(|question| !is_settled(&question.key) && seen.insert(&question.key));
        open.take(limit.unwrap_or(usize::MAX)).collect()
    }
}
