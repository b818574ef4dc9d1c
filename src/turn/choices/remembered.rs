//! The sites keep an account's last choices. This keeps the person's own for as long as the account may hold ours.

use super::choice::Choice;
use super::sighting::Sighting;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Remembered {
    /// It counts only while `changed_at` is set.
    #[serde(flatten)]
    loan: Loan,
    /// When we last changed a choice. `None` once a fresh page has been seen to start with the person's again.
    changed_at: Option<Timestamp>,
    /// The person's page was in the site's other product, and we took it to chat.
    pub(in crate::turn) left_other_mode: bool,
    /// A fresh page was back in that product by itself, so leaving it displaces nothing.
    #[serde(skip)]
    pub(in crate::turn) mode_resets_itself: bool,
    /// The last loan, and when it ended. A page from before that may still show it.
    #[serde(skip)]
    returned: Option<(Loan, Timestamp)>,
    /// The person's choice, as it was confirmed when the last loan ended.
    #[serde(skip)]
    pub(in crate::turn) sighting: Option<Sighting>,
}

/// What of ours the account may still hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Disturbance {
    Choices,
    /// Only the chat mode, which every job needs.
    Mode,
}

/// What we have put in the place of the person's choices.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Loan {
    usual: Choice,
    /// Empty if that was not written down, and then anything may be ours.
    ours: Vec<Choice>,
}

impl Loan {
    /// The parts of `shown` that we have set at some time, and the others.
    fn split(&self, shown: &Choice) -> (Choice, Choice) {
        let is_ours = |same: &dyn Fn(&Choice) -> bool| self.ours.is_empty() || self.ours.iter().any(same);
        let ours = Choice {
            model: shown.model.clone().filter(|_| is_ours(&|ours| ours.model == shown.model)),
            effort: shown.effort.filter(|_| is_ours(&|ours| ours.effort == shown.effort)),
            ..Choice::default()
        };
        let others = shown.lacking_in(&ours);
        (ours, others)
    }

    fn corrections(&self, shown: &Choice) -> Choice {
        let (ours, _) = self.split(shown);
        let usual = self.usual.lacking_in(shown);
        Choice { model: ours.model.and(usual.model), effort: ours.effort.and(usual.effort), ..Choice::default() }
    }
}

impl Remembered {
    pub fn disturbance(&self) -> Option<Disturbance> {
        self.changed_at.map(|_| Disturbance::Choices).or(self.left_other_mode.then_some(Disturbance::Mode))
    }

    pub(in crate::turn) fn changed_at(&self) -> Option<Timestamp> {
        self.changed_at
    }

    /// The person's own choices, as far as we have displaced them.
    pub(in crate::turn) fn usual(&self) -> Choice {
        self.changed_at.map(|_| self.loan.usual.clone()).unwrap_or_default()
    }

    /// The same, as far as a page may show ours instead.
    pub(in crate::turn) fn displaced_on(&self, page_loaded_at: Timestamp) -> Choice {
        self.loans_on(page_loaded_at).fold(Choice::default(), |known, loan| known.or(loan.usual.clone()))
    }

    /// What to set on a page that shows `shown`, so that nothing of ours is left on it.
    pub(in crate::turn) fn corrections(&self, page_loaded_at: Timestamp, shown: &Choice) -> Choice {
        self.loans_on(page_loaded_at).fold(Choice::default(), |known, loan| known.or(loan.corrections(shown)))
    }

    pub(in crate::turn) fn was_returned_after(&self, page_loaded_at: Timestamp) -> bool {
        self.returned.as_ref().is_some_and(|(_, at)| page_loaded_at < *at)
    }

    /// For a page that shows the account's choices. What we never set, the person has chosen since.
    /// A page from before our last change may show it half made, or what the person has given up. True if it is news.
    pub(in crate::turn) fn learn(&mut self, page_loaded_at: Timestamp, shown: &Choice) -> bool {
        let usual = self.usual();
        if !usual.uses_picker() || self.changed_at > Some(page_loaded_at) {
            return false;
        }
        self.loan.usual = self.loan.split(shown).1.or(usual.clone());
        self.loan.usual != usual
    }

    /// `was` counts as the person's own choice only where none is known yet. True if the loan now says more.
    pub(in crate::turn) fn note_change(&mut self, was: &Choice, ours: Choice) -> bool {
        if self.changed_at.replace(Timestamp::now()).is_none() {
            self.loan = Loan::default();
        }
        let before = self.loan.clone();
        self.loan.usual = self.usual().or(was.clone());
        if !self.loan.ours.contains(&ours) {
            self.loan.ours.push(ours);
        }
        self.loan != before
    }

    /// A page that was loaded then has started with the person's choices.
    pub(in crate::turn) fn note_returned(&mut self, page_loaded_at: Timestamp) {
        if self.changed_at.take().is_some() {
            self.returned = Some((std::mem::take(&mut self.loan), page_loaded_at));
        }
    }

    fn loans_on(&self, page_loaded_at: Timestamp) -> impl Iterator<Item = &Loan> {
        let last = self.returned.iter().filter(move |_| self.was_returned_after(page_loaded_at)).map(|(loan, _)| loan);
        self.changed_at.map(|_| &self.loan).into_iter().chain(last)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sites::models::Effort::{self, High, Low, Max, Medium};

    fn choice(model: &str, effort: Effort) -> Choice {
        Choice { model: Some(model.into()), effort: Some(effort), ..Choice::default() }
    }

    fn after_two_calls() -> Remembered {
        let mut remembered = Remembered::default();
        remembered.note_change(&choice("own", Medium), choice("first", Max));
        remembered.note_change(&choice("first", Max), choice("second", Low));
        serde_json::from_value(serde_json::to_value(remembered).unwrap()).unwrap()
    }

    #[test]
    fn only_what_we_set_is_corrected() {
        let corrections = |shown| after_two_calls().corrections(Timestamp::now(), &shown);
        assert_eq!(corrections(choice("second", Max)), choice("own", Medium));
        assert_eq!(corrections(choice("by hand", Low)), Choice { effort: Some(Medium), ..Choice::default() });
        assert_eq!(corrections(choice("own", High)), Choice::default());
    }

    #[test]
    fn a_choice_by_hand_becomes_the_one_to_put_back() {
        let mut remembered = after_two_calls();
        assert!(remembered.learn(Timestamp::now(), &choice("by hand", Low)));
        assert_eq!(remembered.usual(), choice("by hand", Medium));
    }

    #[test]
    fn a_page_from_before_the_loan_teaches_nothing_and_a_known_change_is_no_news() {
        let (mut remembered, earlier) = (Remembered::default(), Timestamp::now() - jiff::SignedDuration::from_secs(1));
        assert!(remembered.note_change(&choice("own", Medium), choice("first", Max)));
        assert!(!remembered.learn(earlier, &choice("given up", Low)));
        assert!(!remembered.note_change(&Choice::default(), choice("first", Max)));
        assert_eq!(remembered.usual(), choice("own", Medium));
    }

    #[test]
    fn a_page_from_before_the_return_is_still_corrected() {
        let mut remembered = after_two_calls();
        let confirmed = Timestamp::now();
        remembered.note_returned(confirmed);
        assert_eq!(remembered.disturbance(), None);
        assert_eq!(remembered.corrections(Timestamp::MIN, &choice("first", Max)), choice("own", Medium));
        assert_eq!(remembered.displaced_on(confirmed), Choice::default());
    }

    #[test]
    fn a_note_that_does_not_list_our_choices_puts_everything_back() {
        let note = r#"{"usual":{"model":"own","effort":"medium","search":null},"changed_at":"2027-01-01T00:00:00Z","restored_at":null}"#;
        let mut remembered: Remembered = serde_json::from_str(note).unwrap();
        remembered.learn(Timestamp::now(), &choice("any", Max));
        assert_eq!(remembered.corrections(Timestamp::now(), &choice("any", Max)), choice("own", Medium));
    }
}
