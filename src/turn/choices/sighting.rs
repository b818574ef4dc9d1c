//! Knowing the person's choice without a page load, for as long as the site's own record of it stays the same.

use super::choice::Choice;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

/// A site can rename a model and leave its record alone.
const HOLDS_FOR: SignedDuration = SignedDuration::from_hours(1);

/// The site's record of the account's choice, just after we saw it follow a change. It is compared, never understood.
pub struct LiveRecord(Value);

/// What a fresh page showed while the account had this record.
pub struct Sighting {
    record: Value,
    choice: Choice,
    at: Timestamp,
}

impl LiveRecord {
    /// From the record before and after a change. One that did not move would also miss a change by the person.
    pub fn between(before: Option<Value>, after: Option<Value>) -> Option<Self> {
        before.zip(after).filter(|(before, after)| before != after).map(|(_, after)| Self(after))
    }

    /// For a page that was loaded between this record and `later`.
    pub fn seen_as(self, choice: Choice, later: &Value) -> Option<Sighting> {
        (self.0 == *later).then(|| Sighting { record: self.0, choice, at: Timestamp::now() })
    }
}

impl Sighting {
    pub fn is_recent(&self) -> bool {
        self.at.duration_until(Timestamp::now()).abs() < HOLDS_FOR
    }

    pub fn choice_if_saved_as(&self, record: &Value) -> Option<Choice> {
        (self.record == *record).then(|| self.choice.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_is_believed_only_if_it_moved_with_our_change_and_not_since() {
        let is_believed = |[before, after, later, now]: [Option<u8>; 4]| {
            let record = LiveRecord::between(before.map(Value::from), after.map(Value::from));
            let sighting = record.and_then(|record| record.seen_as(Choice::default(), &later.into()));
            sighting.and_then(|sighting| sighting.choice_if_saved_as(&now.into())).is_some()
        };
        let [ours, own, other] = [1, 2, 3].map(Some);
        assert!(is_believed([ours, own, own, own]));
        let doubtful = [[own, own, own, own], [None, own, own, own], [ours, own, other, own], [ours, own, own, other]];
        assert_eq!(doubtful.map(is_believed), [false; 4]);
    }
}
