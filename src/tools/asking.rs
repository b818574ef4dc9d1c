//! The files, effort and fallbacks that go with a prompt of a text batch or of research.

use super::Context;
use super::attachments::{self, Attachments};
use super::context::checked_prompt;
use super::draft::Entry;
use crate::base::failure::Result;
use crate::jobs::Spec;
use crate::sites::models::{Effort, Model};
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::HashMap;

/// What a text item sends with its prompt, as `chat` does.
#[derive(Clone, Default, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
pub struct Attached {
    /// Files, folders or globs to send.
    pub files: Option<Vec<String>>,
    /// Image files to send.
    pub images: Option<Vec<String>>,
}

/// What a text batch and each of its items take, as `chat` does.
#[derive(Deserialize, JsonSchema)]
pub struct Asking {
    #[serde(flatten)]
    attached: Attached,
    /// How hard to think. On ChatGPT, max equals chatgpt:pro: slow and scarce.
    pub reasoning_effort: Option<Effort>,
    /// Models to try if the first is capped or unavailable.
    fallback: Option<Vec<String>>,
}

/// The files that a batch has read so far. Its items often ask different questions of the same ones.
#[derive(Default)]
pub struct Gathered(HashMap<Attached, Result<Attachments>>);

pub fn models(names: Option<&Vec<String>>) -> Result<Vec<Model>> {
    names.into_iter().flatten().map(|name| name.parse()).collect()
}

impl Asking {
    /// Refuses what would fail every item.
    pub fn check(&self, context: &Context, gathered: &mut Gathered) -> Result<()> {
        let stand_in = Spec { prompt: "?".into(), ..Spec::default() };
        gathered.attach(self.attached.clone(), stand_in, context, &mut Entry::default())?;
        models(self.fallback.as_ref()).map(drop)
    }

    /// An item's files come after the batch's, and its other values win.
    pub fn add_to(
        self,
        spec: Spec,
        batch: &Self,
        gathered: &mut Gathered,
        context: &Context,
        entry: &mut Entry,
    ) -> Result<Spec> {
        let both = |shared: &Option<Vec<String>>, own: Option<Vec<String>>| {
            Some(shared.iter().cloned().chain(own).flatten().collect::<Vec<_>>()).filter(|all| !all.is_empty())
        };
        let attached = Attached {
            files: both(&batch.attached.files, self.attached.files),
            images: both(&batch.attached.images, self.attached.images),
        };
        let mut spec = gathered.attach(attached, spec, context, entry)?;
        spec.effort = self.reasoning_effort.or(batch.reasoning_effort);
        spec.policy.fallback = models(self.fallback.as_ref().or(batch.fallback.as_ref()))?;
        Ok(spec)
    }
}

impl Gathered {
    pub fn attach(&mut self, attached: Attached, spec: Spec, context: &Context, entry: &mut Entry) -> Result<Spec> {
        let gather = |Attached { files, images }: &Attached| {
            attachments::gather(context, files.as_deref().unwrap_or_default(), images.as_deref().unwrap_or_default())
        };
        let found = self.0.entry(attached).or_insert_with_key(gather).clone()?;
        entry.warnings.extend(found.warnings);
        entry.sent = found.summary;
        let prompt = checked_prompt(&(spec.prompt + &found.inline), "The prompt with its files")?;
        Ok(Spec { prompt, uploads: found.uploads, ..spec })
    }
}
