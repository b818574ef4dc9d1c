//! What names a call or a job, and what makes two of them the same.

use super::{Output, Plan, Spec};
use crate::base::failure::{Code, Failure, Result};
use crate::base::next_step::NextStep;
use crate::base::sha1_hex;
use serde_json::json;
use std::collections::HashMap;
use std::path::PathBuf;

pub fn new_call_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()[..12].to_owned()
}

/// A lone job shares its call's id. Others are `<call>-<number>`.
pub fn job_id(call: &str, size: usize, position: usize) -> String {
    if size == 1 { call.to_owned() } else { format!("{call}-{}", position + 1) }
}

/// The call that an id belongs to, and the position that it names, if any. A position that is none is out of range.
pub fn split_id(id: &str) -> (&str, Option<usize>) {
    let position = |number: &str| number.parse::<usize>().unwrap_or_default().wrapping_sub(1);
    id.split_once('-').map_or((id, None), |(call, number)| (call, Some(position(number))))
}

/// Also after a door has worded it.
pub fn is_unknown_id(failure: &Failure, id: &str) -> bool {
    failure.code == Code::BadInput && failure.message.starts_with(&unknown_id(id).message)
}

pub fn unknown_id(id: &str) -> Failure {
    Code::BadInput.because(format!("No job has the id `{id}`. It may have expired.")).then(NextStep::ListJobs)
}

/// The same for calls that ask the same and put it in the same place, however they wait or word their result.
pub fn fingerprint(plan: &Plan, jobs: &[Result<Spec>]) -> String {
    let digests: Vec<_> =
        jobs.iter().map(|job| job.as_ref().map_or_else(|refusal| refusal.message.clone(), asked)).collect();
    sha1_hex(json!([plan.tool, plan.follows, plan.output_file, digests]).to_string())
}

fn asked(spec: &Spec) -> String {
    // Every field is named, so that a new one must be put on one side or the other.
    let Spec {
        site,
        model,
        effort,
        search,
        project,
        prompt,
        quotes,
        closing,
        continues,
        revises,
        temporary,
        output,
        uploads,
        // It follows from the tool, and from how far the chat has come.
        research: _,
        needs_quotes: _,
        said: _,
        message_budget: _,
        skip_existing: _,
        policy: _,
    } = spec;
    // The change is to the very files that the prompt quotes. The scheduler sees to it that nothing else has changed them.
    if let Some(workspace) = output.workspace().filter(|workspace| workspace.applies) {
        let asked = (site, model, effort, search, project, continues, temporary, super::output::target(output));
        return sha1_hex(json!([asked, workspace.request]).to_string());
    }
    // An upload is in a folder that is named after its content.
    let uploads: Vec<_> = uploads.iter().map(|file| file.iter().rev().take(2).collect::<PathBuf>()).collect();
    let asked =
        (site, model, effort, search, project, prompt, quotes, closing, continues, revises, temporary, output, uploads);
    sha1_hex(serde_json::to_vec(&asked).unwrap_or_default())
}

/// Where a job's output goes, and a digest of what it asked. `skip_existing` goes by both.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    pub target: PathBuf,
    pub digest: String,
}

/// The origin of each job of a call that has an output. Jobs that are alike in both are numbered.
pub fn origins(jobs: &[Result<Spec>]) -> Vec<Option<Origin>> {
    let mut seen = HashMap::new();
    let origin = |job: &Result<Spec>| {
        let spec = job.as_ref().ok()?;
        let target = super::output::target(&spec.output)?;
        // An upload's folder is named after its content.
        let uploads: Vec<_> = spec.uploads.iter().filter_map(|file| file.parent()?.file_name()?.to_str()).collect();
        let form = if let Output::Text { form, .. } = &spec.output { Some(form) } else { None };
        let digest = sha1_hex(json!([spec.site, spec.model, form, uploads, spec.prompt]).to_string());
        let count = seen.entry((target.clone(), digest.clone())).and_modify(|count| *count += 1).or_insert(1);
        Some(Origin { target, digest: if *count == 1 { digest } else { format!("{digest}-{count}") } })
    };
    jobs.iter().map(origin).collect()
}
