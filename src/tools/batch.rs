//! A batch's items: which keys they may have, and how much they may hold together.

use super::draft::{Draft, Entry};
use super::{MOST_ITEMS, arguments, keys};
use crate::base::failure::{Failure, Result, bad_argument, bad_input, internal};
use crate::base::files::Identity;
use crate::jobs::{Output, Spec};
use crate::text::json::{MOST_VALUES, Size};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use std::collections::HashMap;

/// The keys that can name an item of a text batch.
pub const LABEL_KEYS: [&str; 3] = ["label", "output_file", "prompt_file"];
pub const NO_REQUESTS: &str = "No requests provided.";
/// Of all its jobs, written as JSON.
const MOST_BATCH_BYTES: usize = 64 << 20;

impl Draft {
    /// An item's own fault fails that item alone. The first of `label_keys` that it has names it.
    pub fn batch<T: DeserializeOwned + JsonSchema>(
        requests: Vec<Value>,
        label_keys: &[&str],
        mut job: impl FnMut(T, &mut Entry) -> Result<Spec>,
    ) -> Result<Self> {
        if requests.len() > MOST_ITEMS {
            return Err(bad_argument(format!("`requests` has {} items; the limit is {MOST_ITEMS}.", requests.len())));
        }
        let (schema, mut draft, mut load) = (arguments::schema::<T>(), Self::default(), Load::default());
        draft.layout.is_batch = true;
        for (index, request) in requests.into_iter().enumerate() {
            let parsed = request.as_str().map(|text| arguments::parse("requests", text, &mut Size::default()));
            let request = parsed.transpose()?.flatten().unwrap_or(request);
            let name = |key: &&str| match &request[key] {
                Value::Number(number) => Some(number.to_string()),
                other => other.as_str().filter(|text| !text.is_empty()).map(str::to_owned),
            };
            let label = label_keys.iter().find_map(name).unwrap_or_else(|| format!("request_{}", index + 1));
            let mut entry = Entry { label, ..Entry::default() };
            let spec = read_item(&schema, request).and_then(|(item, ignored)| {
                entry.warnings.extend(ignored.clone());
                job(item, &mut entry).map_err(|failure| ignored.into_iter().fold(failure, |f, ignored| f.and(ignored)))
            });
            spec.iter().try_for_each(|spec| load.add(spec, index + 1))?;
            // An item has keys at every door, and no flags.
            draft.jobs.push(spec.map_err(|refusal| Failure { about_arguments: 0, ..refusal }));
            draft.layout.entries.push(entry);
        }
        draft.check_outputs_differ().map(|()| draft)
    }

    fn check_outputs_differ(&self) -> Result<()> {
        let mut writers = HashMap::new();
        for (index, job) in self.jobs.iter().enumerate() {
            let Ok(Spec { output: Output::Text { file: Some(file), .. }, .. }) = job else { continue };
            if let Some(earlier) = writers.insert(Identity::of(file), index + 1) {
                return Err(bad_input(format!(
                    "Items {earlier} and {} have one output_file: {}.",
                    index + 1,
                    file.display()
                )));
            }
        }
        Ok(())
    }
}

/// The item, and a warning of the keys that mean nothing to us. Any other key that its tool does not take refuses it.
fn read_item<T: DeserializeOwned>(schema: &Map<String, Value>, request: Value) -> Result<(T, Option<String>)> {
    let Value::Object(given) = request else { return Err(bad_input("An item must be a JSON object.")) };
    let (known, unknown) = arguments::coerced(schema, given)?;
    let is_given = |value: &Value| !(value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty));
    if let Some((key, _)) = unknown.iter().find(|(key, value)| is_given(value) && keys::is_meant_for_us(key)) {
        return Err(bad_input(arguments::name_unknown(schema, [key].into_iter()))
            .and("It could change what is asked, so this item was not sent. Correct it, remove it, or give it to the whole batch."));
    }
    Ok((arguments::typed(known)?, (!unknown.is_empty()).then(|| arguments::name_unknown(schema, unknown.keys()))))
}

/// What a batch's jobs hold so far. A small request can have each item copy a large file or schema.
#[derive(Default)]
struct Load {
    bytes: usize,
    values: usize,
}

impl Load {
    fn add(&mut self, spec: &Spec, number: usize) -> Result<()> {
        let record = serde_json::to_vec(spec).map_err(internal)?;
        (self.bytes, self.values) = (self.bytes + record.len(), self.values + Size::of(record).values);
        if self.bytes > MOST_BATCH_BYTES || self.values > MOST_VALUES {
            return Err(bad_input(format!(
                "By item {number}, this batch's prompts, schemas and options pass the limit of {} MiB or {MOST_VALUES} JSON values. \
                 Each item counts its own copy. Split the batch.",
                MOST_BATCH_BYTES >> 20
            )));
        }
        Ok(())
    }
}
