//! A batch's failures, counted by cause.

use crate::base::failure::{Code, Failure};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use std::fmt;

/// The commonest first.
#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct Causes(Vec<Cause>);

#[derive(Clone, Serialize, JsonSchema)]
struct Cause {
    code: Code,
    count: usize,
    /// When the last of their limits ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    retry_at: Option<Timestamp>,
}

impl Causes {
    pub fn of<'a>(failures: impl IntoIterator<Item = &'a Failure>) -> Self {
        let mut causes = Vec::<Cause>::new();
        for Failure { code, retry_at, .. } in failures {
            match causes.iter_mut().find(|cause| cause.code == *code) {
                Some(cause) => (cause.count, cause.retry_at) = (cause.count + 1, cause.retry_at.max(*retry_at)),
                None => causes.push(Cause { code: *code, count: 1, retry_at: *retry_at }),
            }
        }
        causes.sort_by_key(|cause| std::cmp::Reverse(cause.count));
        Self(causes)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn commonest(&self) -> Option<Code> {
        self.0.first().map(|cause| cause.code)
    }

    /// One failure that stands for them all, among `total` items.
    pub fn failure(&self, total: usize) -> Option<Failure> {
        let (first, failed) = (self.0.first()?, self.0.iter().map(|cause| cause.count).sum::<usize>());
        let message = format!("{failed} of {total} items failed: {self}.");
        Some(Failure { retry_at: first.retry_at, ..first.code.because(message) })
    }
}

impl fmt::Display for Causes {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let worded = |Cause { code, count, retry_at }: &Cause| {
            format!("{count} {code}{}", retry_at.map(|time| format!(" until {time:.0}")).unwrap_or_default())
        };
        formatter.write_str(&Vec::from_iter(self.0.iter().map(worded)).join(", "))
    }
}
