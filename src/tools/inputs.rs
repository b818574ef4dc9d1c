//! No output of a call may replace one of its inputs.
//!
//! The inputs are taken from the arguments, so those of an item that is refused for another reason count too. An output
//! inside an attached folder is an input like any other file there, unless this same request made it: then a rerun
//! leaves it out, and so asks what the first run asked.

use super::folders::{FileSource, Folder, MOST_FILES};
use super::{Action, Context, MOST_ITEMS, arguments, pictures};
use crate::base::failure::{Failure, Result, bad_input};
use crate::base::files::{self, Identity};
use crate::base::sha1_hex;
use crate::jobs::Output;
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

/// In the home. It has an empty file for each request that began an output inside a folder that it attached.
const MARKS: &str = "own-outputs";

tokio::task_local! {
    /// Of the call whose arguments are being read.
    static EARLIER_ANSWERS: HashSet<PathBuf>;
}

#[derive(Default)]
pub struct Inputs {
    files: HashSet<PathBuf>,
    /// By pattern, since the items of a batch often share one.
    folders: BTreeMap<String, Folder>,
    /// Each output inside one of the folders, with the mark of its request.
    marks: Vec<(PathBuf, PathBuf)>,
}

pub fn is_earlier_answer(path: &Path) -> bool {
    EARLIER_ANSWERS.try_with(|answers| answers.contains(path)).unwrap_or_default()
}

pub fn replaces_input(output: &Path, input: impl std::fmt::Display) -> Failure {
    let output = output.display();
    bad_input(format!("The output {output} would replace an input of this call, {input}. Choose another output."))
}

impl Inputs {
    /// What cannot be resolved is passed over, and left for the tool to refuse.
    pub fn named_in(known: &Value, context: &Context) -> Self {
        let (mut inputs, mut outputs) = (Self::default(), Vec::new());
        for request in known["requests"].as_array().into_iter().flatten().take(MOST_ITEMS).chain([known]) {
            let request = arguments::item(request);
            let texts = |key| arguments::texts(&request[key]).into_iter().take(MOST_FILES);
            inputs.files.extend(texts("prompt_file").flat_map(|given| context.path(&given)));
            for pattern in texts("files").chain(texts("images")) {
                match FileSource::of(context, &pattern) {
                    Ok(FileSource::File { path, .. }) => _ = inputs.files.insert(path),
                    Ok(FileSource::Folder(folder)) => _ = inputs.folders.insert(pattern, folder),
                    Err(_) => {}
                }
            }
            outputs.extend(texts("output_file").take(1).flat_map(|given| context.path(&given)).map(|output| {
                let asked = ["prompt", "query", "prompt_file", "files"].map(|key| &request[key]);
                let mark = sha1_hex(json!([output.to_string_lossy(), asked]).to_string());
                (output, context.home.path().join(MARKS).join(mark))
            }));
        }
        outputs.retain(|(output, _)| inputs.folders.values().any(|folder| output.starts_with(&folder.root)));
        Self { marks: outputs, ..inputs }
    }

    /// Runs `read`, which reads a call's files, and refuses that call if an output of it would replace one.
    pub fn guard(self, context: &Context, read: impl FnOnce() -> Result<Action>) -> Result<Action> {
        let earlier_answers = self.marks.iter().filter(|(_, mark)| mark.exists()).map(|(output, _)| output.clone());
        EARLIER_ANSWERS.sync_scope(earlier_answers.collect(), || {
            let action = read()?;
            if let Action::Submit { call, .. } = &action {
                let outputs: Vec<_> = call
                    .jobs
                    .iter()
                    .flatten()
                    .flat_map(|spec| replaced_by(&spec.output))
                    .chain(call.plan.output_file.clone())
                    .collect();
                self.check(context, &outputs)?;
                // Without its mark a rerun is refused, which loses nothing.
                let begun = self.marks.iter().filter(|(output, _)| outputs.contains(output) && !output.exists());
                begun.for_each(|(_, mark)| _ = files::write(mark, b""));
            }
            Ok(action)
        })
    }

    fn check(&self, context: &Context, outputs: &[PathBuf]) -> Result<()> {
        let by_identity: HashMap<_, _> = outputs.iter().map(|output| (Identity::of(output), output)).collect();
        let check = |input: &PathBuf| match by_identity.get(&Identity::of(input)) {
            Some(output) => Err(replaces_input(output, input.display())),
            None => Ok(()),
        };
        self.files.iter().try_for_each(check)?;
        // The folders are walked again only if there is a file to lose.
        let has_stake = outputs.iter().any(|output| output.exists() && !is_earlier_answer(output));
        let walks =
            self.folders.values().filter(|_| has_stake).flat_map(|folder| folder.walk(context, is_earlier_answer));
        walks.flat_map(|found| found.files).try_for_each(|input| check(&input))
    }
}

/// The files whose names an output may take.
fn replaced_by(output: &Output) -> Vec<PathBuf> {
    match output {
        Output::Text { file, .. } => file.iter().cloned().collect(),
        Output::Images { overwrite: false, .. } => Vec::new(),
        Output::Images { folder, prefix, .. } => {
            let stems = [prefix.clone()].into_iter().chain((1..10).map(|number| format!("{prefix}-{number}")));
            let names =
                stems.flat_map(|stem| pictures::EXTENSIONS.map(|extension| folder.join(format!("{stem}.{extension}"))));
            names.filter(|name| name.exists()).collect()
        }
    }
}
