//! One page of a list of calls or chats.

use super::{Report, ToolResult};
use crate::base::door::Door;
use crate::base::failure::{Result, bad_argument};

#[derive(Clone, Copy)]
pub struct ListPage {
    /// From 1.
    number: usize,
    size: usize,
}

impl ListPage {
    pub fn new(asked: Option<usize>, size: usize) -> Result<Self> {
        match asked.unwrap_or(1) {
            0 => Err(bad_argument("`page` counts from 1.")),
            number => Ok(Self { number, size }),
        }
    }

    /// How many entries the earlier pages hold.
    pub fn skip(self) -> usize {
        (self.number - 1).saturating_mul(self.size)
    }

    /// How many to fetch: one more than fit, which tells that another page follows.
    pub fn most(self) -> usize {
        self.size + 1
    }

    /// Drops what does not fit from entries that begin at this page, and says whether there was any.
    pub(super) fn cut<T>(self, entries: &mut Vec<T>) -> bool {
        let has_more = entries.len() > self.size;
        entries.truncate(self.size);
        has_more
    }

    pub(super) fn result(self, mut text: String, report: Report, has_more: bool, door: Door) -> ToolResult {
        let next_page = has_more.then(|| self.number + 1);
        text.extend(next_page.map(|page| format!("\n\nThere are more on page {page}: {}.", door.turning_to(page))));
        ToolResult::text(text, Report { next_page, ..report })
    }
}
