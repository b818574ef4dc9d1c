//! What one turn has chosen: the page that it needs for that, and whether its send and its answer agree.

use super::state::MenuItem;
use crate::base::failure::{Code, Result};
use crate::sites::models::{Effort, Name};
use crate::sites::profile::Models;
use crate::sites::{Answer, Outgoing};
use crate::turn::choices::Choice;
use crate::turn::{Question, Site};
use jiff::Timestamp;

pub struct Chosen {
    /// A send was about to go to the site's other product.
    pub met_other_mode: bool,
    /// A send was about to start research that was not asked for.
    pub met_research: bool,
    /// A send was about to use the person's own last effort, which is the scarce one.
    met_scarce_effort: bool,
    /// The id of the project whose page the tab shows.
    pub project: Option<String>,
    /// The row of the model that was asked for, as it was before any press.
    pub(super) model: Option<MenuItem>,
    /// The account's choices, as a page of this turn showed them.
    pub(super) accounts: Option<Choice>,
    /// A page from before this may not show what the person has chosen since.
    pub(super) began_at: Timestamp,
}

impl Default for Chosen {
    fn default() -> Self {
        Self {
            met_other_mode: false,
            met_research: false,
            met_scarce_effort: false,
            project: None,
            model: None,
            accounts: None,
            began_at: Timestamp::now(),
        }
    }
}

impl Chosen {
    /// The address at which the question's new chat starts.
    pub fn fresh_chat(&self, site: &Site, question: &Question) -> String {
        match question.choice.uses_picker() || self.met_other_mode {
            true => site.accounts_chat(question.temporary),
            false => site.fresh_chat(question.temporary),
        }
    }

    /// Where the address does not ask for the site's default effort, that takes the picker.
    pub fn sparing_scarce_effort(&self, models: &Models, question: &Question) -> Question {
        let default = models.default_effort.filter(|_| self.met_scarce_effort);
        let choice = Choice { effort: question.choice.effort.or(default), ..question.choice.clone() };
        Question { choice, ..question.clone() }
    }

    /// For the intercepted send, as far as it states a model and an effort.
    pub fn check_send(&self, models: &Models, asked: &Choice, send: &Outgoing) -> Result<()> {
        let name = |text| Name::new(text, &models.prefixes);
        if let (Some(_), Some(row), Some(slug)) = (&asked.model, &self.model, &send.model) {
            let is_another = match models.automatic.as_ref() == Some(slug) {
                // The picker shows the site's default as chosen until it is used.
                true => row.checked != Some(true) && name(&row.label) != name(slug),
                false => name(row.id.as_ref().unwrap_or(&row.label)).rules_out(
                    &name(slug),
                    &models.effort_words,
                    &models.tier_words,
                ),
            };
            if is_another {
                let label = &row.label;
                return Err(Code::ModelUnavailable
                    .because(format!("{label} was chosen, and the page was about to send to {slug}.")));
            }
        }
        match (asked.effort, &send.efforts) {
            (Some(effort), Some(stated)) if !stated.contains(&effort.on_scale()) => {
                let stated = Vec::from_iter(stated.iter().map(|level| format!("`{level}`"))).join(" or ");
                Err(Code::ModelUnavailable.because(format!(
                    "The effort `{effort}` was asked for, and the page was about to send with {stated}."
                )))
            }
            _ => Ok(()),
        }
    }

    /// True if a send has the person's own last effort, and that is the scarce one.
    pub fn meets_scarce_effort(&mut self, models: &Models, question: &Question, send: &Outgoing) -> bool {
        let inherits_effort = question.project.is_some() || (question.chat.is_none() && question.choice.uses_picker());
        let is_unchosen = inherits_effort && question.choice.effort.is_none() && !question.wants_research();
        let is_met = is_unchosen && models.default_effort.is_some() && send.efforts.as_deref() == Some(&[Effort::Max]);
        self.met_scarce_effort |= is_met;
        is_met
    }

    /// A site can answer with another model than the picker showed.
    pub fn flag_other_model(&self, models: &Models, answer: &mut Answer) {
        let Some(MenuItem { label, .. }) = &self.model else { return };
        let name = |text| Name::new(text, &models.prefixes);
        answer.warnings.extend(match &answer.model {
            Some(slug) if name(label).is_answered_by(&name(slug), &models.effort_words) => None,
            Some(slug) => Some(format!("{label} was chosen, but the site answered with another model: {slug}.")),
            None => Some(format!("{label} was chosen; the site did not say which model answered.")),
        });
    }
}
