//! Giving a turn the model and effort that it asked for, keeping them out of other turns, and putting the person's back.

use super::menu::Item;
use super::picker::model_unavailable;
use super::switches::Switch;
use super::{Choice, Question, Remembered, Site, Turn};
use crate::base::failure::{Code, Failure, Result};
use crate::sites::models::{Effort, Name};
use crate::sites::{Answer, Outgoing};
use jiff::{SignedDuration, Timestamp};
use std::time::Duration;
use tokio::time::{Instant, sleep, timeout_at};
use url::Url;

/// A page tells the site of a choice in its own time.
const TIME_TO_SAVE: SignedDuration = SignedDuration::from_millis(2_500);
/// The last of these only confirms.
const MOST_ROUNDS_TO_PUT_BACK: usize = 3;

/// What a turn has chosen on its page.
pub struct Chosen {
    /// A send was about to go to the site's other product.
    pub met_other_mode: bool,
    /// A send was about to start research that was not asked for.
    pub met_research: bool,
    /// A send in a project was about to use the person's own last effort, which is the scarce one.
    met_scarce_effort: bool,
    /// The id of the project whose page the tab shows.
    pub project: Option<String>,
    /// The row of the model that was asked for, as it was before any press.
    model: Option<Item>,
    /// The turn must see the account's own choices before it changes them.
    needs_accounts_page: bool,
    /// A page from before this may not show what the person has chosen since.
    began_at: Timestamp,
}

impl Default for Chosen {
    fn default() -> Self {
        Self {
            met_other_mode: false,
            met_research: false,
            met_scarce_effort: false,
            project: None,
            model: None,
            needs_accounts_page: false,
            began_at: Timestamp::now(),
        }
    }
}

impl Site {
    /// A new chat as the person would get it, with the account's choices.
    pub fn accounts_chat(&self, temporary: bool) -> String {
        let address = self.fresh_chat(temporary);
        let (Some(parameter), Ok(mut url)) = (&self.profile.pages.model_parameter, Url::parse(&address)) else {
            return address;
        };
        let is_kept = |pair: &&str| pair.split('=').next() != Some(parameter);
        let query = Vec::from_iter(url.query().unwrap_or_default().split('&').filter(is_kept)).join("&");
        url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        url.into()
    }
}

impl Turn<'_> {
    pub(super) fn fresh_chat_for(&self, question: &Question) -> String {
        match question.choice.effort.is_some() || self.chosen.needs_accounts_page || self.chosen.met_other_mode {
            true => self.site.accounts_chat(question.temporary),
            false => self.site.fresh_chat(question.temporary),
        }
    }

    /// A project's address cannot ask for the site's default effort, so that takes the picker.
    pub(super) fn sparing_scarce_effort(&self, question: &Question) -> Question {
        let default = self.site.profile.models.default_effort.filter(|_| self.chosen.met_scarce_effort);
        let choice = Choice { effort: question.choice.effort.or(default), ..question.choice.clone() };
        Question { choice, ..question.clone() }
    }

    /// Sets the menus to what was asked for, and takes out of them what other turns have asked for.
    pub(super) async fn choose(&mut self, question: &Question) -> Result<()> {
        self.chosen.model = None;
        self.choose_in_picker(question).await?;
        let usual = self.site.remembered.lock().await.displaced_on(self.tab.loaded_at);
        for switch in Switch::ALL.into_iter().filter(|switch| switch.in_choice(&question.choice) != Some(true)) {
            if let Some(on) = switch.in_choice(&usual) {
                unless_unasked(self.set_switch(switch, on, || Ok(())).await, false)?;
                self.close_menus().await?;
            }
        }
        Ok(())
    }

    async fn choose_in_picker(&mut self, question: &Question) -> Result<()> {
        let (asked, is_new_chat) = (&question.choice, question.chat.is_none());
        let mut own = None;
        loop {
            let mut remembered = self.site.remembered.clone().lock_owned().await;
            let loaded_at = self.tab.loaded_at;
            if !(asked.uses_picker() || (is_new_chat && remembered.displaced_on(loaded_at).uses_picker())) {
                return Ok(());
            }
            self.step("choosing the model");
            let read = self.read_picker(asked.model.as_deref()).await;
            let Some(offer) = unless_unasked(read, asked.uses_picker())? else { return Ok(()) };
            let shown = offer.choice();
            let is_fresh = loaded_at >= self.chosen.began_at && !remembered.was_returned_after(loaded_at);
            let shows_accounts_choices = self.chosen.project.is_some()
                || self.fresh_chat_for(question) == self.site.accounts_chat(question.temporary);
            if is_fresh && is_new_chat && shows_accounts_choices {
                remembered.learn(&shown);
                own = Some(shown.clone());
            }
            if let Some(name) = &asked.model {
                self.chosen.model = Some(self.usable_model(&offer, name).await?);
            }
            let wanted = self.wanted(question, &shown, &remembered);
            if wanted.lacking_in(&shown) == Choice::default() {
                return self.close_menus().await;
            }
            if own.is_some() || remembered.usual().uses_picker() {
                remembered.note_change(&own.unwrap_or_default(), wanted.clone().or(shown.clone()));
                self.supervisor.remember(&remembered)?;
                return self.set_picker(asked, &wanted, &shown, &mut remembered).await;
            }
            // This page does not show what the change would displace.
            drop(remembered);
            if !is_new_chat {
                self.load_accounts_chat().await?;
                self.leave_other_mode().await?;
                own = Some(self.read_picker(None).await?.choice());
            }
            self.chosen.needs_accounts_page = asked.uses_picker();
            self.open(question).await?;
            self.leave_other_mode().await?;
        }
    }

    /// A chat that goes on keeps whatever the call does not name.
    fn wanted(&self, question: &Question, shown: &Choice, remembered: &Remembered) -> Choice {
        let model = self.chosen.model.as_ref().map(|row| row.label.clone());
        let asked = Choice { model, effort: question.choice.effort.map(Effort::on_scale), ..Choice::default() };
        if question.chat.is_some() {
            return asked;
        }
        let default = self.site.profile.models.default_effort.filter(|_| shown.effort.is_some());
        let mut usual = remembered.corrections(self.tab.loaded_at, shown);
        // The page may have the default from its address and not from us, and the highest effort is scarce.
        usual.effort = usual.effort.filter(|usual| *usual != Effort::Max || shown.effort != default);
        let default = Choice { effort: default.filter(|_| asked.model.is_some()), ..Choice::default() };
        asked.or(default).or(usual)
    }

    async fn set_picker(
        &self,
        asked: &Choice,
        wanted: &Choice,
        shown: &Choice,
        remembered: &mut Remembered,
    ) -> Result<()> {
        if let Some(label) = wanted.lacking_in(shown).model {
            self.press_model(&label).await?;
        }
        if let Some(effort) = wanted.effort {
            // The person's own model may have no efforts to show.
            let about_to_change = |was| {
                remembered.note_change(&Choice { effort: was, ..Choice::default() }, wanted.clone());
                self.supervisor.remember(remembered)
            };
            unless_unasked(self.set_effort(effort, about_to_change).await, asked.effort.is_some())?;
        }
        let model = wanted.model.clone().filter(|_| asked.model.is_some());
        let due = Choice { model, effort: asked.effort.and(wanted.effort), ..Choice::default() };
        let offer = self.read_back(&due).await?;
        // One choice can bring another with it.
        remembered.note_change(&Choice::default(), offer.choice());
        self.supervisor.remember(remembered)?;
        match due.lacking_in(&offer.choice()) {
            Choice { model: Some(label), .. } => {
                Err(model_unavailable(&offer, &label, "was pressed, but the picker does not show it as chosen"))
            }
            Choice { effort: Some(effort), .. } => Err(Code::ModelUnavailable
                .because(format!("The effort `{effort}` was set, but the picker does not show it."))),
            _ => Ok(()),
        }
    }

    /// Gives the account back the person's own choices, and sees on a fresh page that it has them. It sends nothing.
    pub async fn put_back_choices(&mut self) -> Result<()> {
        for _ in 0..MOST_ROUNDS_TO_PUT_BACK {
            // A choice of ours that was still on its way would overwrite the person's.
            let saved_at = self.site.remembered.lock().await.changed_at().map(|changed| changed + TIME_TO_SAVE);
            let wait = saved_at.map(|saved| saved.duration_since(Timestamp::now()).min(TIME_TO_SAVE));
            sleep(wait.and_then(|wait| Duration::try_from(wait).ok()).unwrap_or_default()).await;
            if self.put_back_once().await? {
                return Ok(());
            }
        }
        Err(Code::SiteChanged.because("The site does not keep the choices that were put back."))
    }

    /// True if nothing is left to put back.
    async fn put_back_once(&mut self) -> Result<bool> {
        let changed_at = self.site.remembered.lock().await.changed_at();
        self.load_accounts_chat().await?;
        if self.site.remembered.lock().await.left_other_mode {
            self.wait_for_mode_switch().await?;
        }
        if changed_at.is_some() {
            self.leave_other_mode().await?;
        }
        let mut remembered = self.site.remembered.clone().lock_owned().await;
        if remembered.changed_at() != changed_at {
            return Ok(false);
        }
        let changes = self.set_usual(&mut remembered).await?;
        if changes > 0 {
            self.supervisor.remember(&remembered)?;
            drop(remembered);
            self.wait_for_saves(changes).await;
            return Ok(false);
        }
        remembered.note_returned();
        remembered.mode_resets_itself |= remembered.left_other_mode && self.eyes.look.other_mode;
        let has_switched = std::mem::take(&mut remembered.left_other_mode) && self.return_to_other_mode().await?;
        drop(remembered);
        self.wait_for_saves(usize::from(has_switched)).await;
        self.supervisor.remember(&*self.site.remembered.lock().await).map(|()| true)
    }

    /// Gives how many changes that took. A choice that has been retired or locked since is let go.
    async fn set_usual(&self, remembered: &mut Remembered) -> Result<usize> {
        let mut changes = 0;
        if remembered.usual().uses_picker() {
            let offer = self.read_picker(remembered.usual().model.as_deref()).await?;
            remembered.learn(&offer.choice());
            let due = remembered.corrections(self.tab.loaded_at, &offer.choice());
            // The effort goes first, because the person's model may have none to show.
            if let Some(effort) = due.effort {
                changes += usize::from(unless_unasked(self.set_effort(effort, |_| Ok(())).await, false)? == Some(true));
            }
            if let Some(label) =
                due.model.filter(|label| offer.models.iter().any(|row| row.label == *label && !row.locked))
            {
                self.reopen_picker().await?;
                self.press_model(&label).await?;
                changes += 1;
            }
        }
        for (switch, on) in Switch::ALL.into_iter().filter_map(|it| Some((it, it.in_choice(&remembered.usual())?))) {
            let about_to_change = || {
                changes += 1;
                Ok(())
            };
            unless_unasked(self.set_switch(switch, on, about_to_change).await, false)?;
        }
        self.close_menus().await.map(|()| changes)
    }

    async fn load_accounts_chat(&mut self) -> Result<()> {
        let address = self.site.accounts_chat(false);
        // A page that was loaded ahead shows what the account held then.
        self.tab.take_ready(self.site, &address);
        self.arrive(&address, false).await
    }

    /// Leaving the page would lose what it has not yet told the site.
    async fn wait_for_saves(&mut self, count: usize) {
        let end = Instant::now() + TIME_TO_SAVE.unsigned_abs();
        while self.wire.saved_choices < count
            && let Ok(Some(traffic)) = timeout_at(end, self.tab.traffic().recv()).await
        {
            self.wire.take(traffic);
        }
    }

    /// For the held send, as far as it states a model and an effort.
    pub(super) fn check_choice(&mut self, question: &Question, send: &Outgoing) -> Result<()> {
        let asked = &question.choice;
        let models = &self.site.profile.models;
        let name = |text| Name::new(text, &models.prefixes);
        if let (Some(_), Some(row), Some(slug)) = (&asked.model, &self.chosen.model, &send.model) {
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
        let is_in_project = question.project.is_some() && !question.wants_research();
        match (asked.effort, &send.efforts) {
            (Some(effort), Some(stated)) if !stated.contains(&effort.on_scale()) => {
                let stated = Vec::from_iter(stated.iter().map(|level| format!("`{level}`"))).join(" or ");
                Err(Code::ModelUnavailable.because(format!(
                    "The effort `{effort}` was asked for, and the page was about to send with {stated}."
                )))
            }
            (None, Some(stated)) if is_in_project && models.default_effort.is_some() && *stated == [Effort::Max] => {
                self.chosen.met_scarce_effort = true;
                self.entry.try_again();
                Err(Code::NotSent
                    .because("The page was about to send with the highest effort, which was not asked for."))
            }
            _ => Ok(()),
        }
    }

    /// A site can answer with another model than the picker showed.
    pub(super) fn flag_other_model(&self, answer: &mut Answer) {
        let (Some(Item { label, .. }), models) = (&self.chosen.model, &self.site.profile.models) else { return };
        let name = |text| Name::new(text, &models.prefixes);
        answer.warnings.extend(match &answer.model {
            Some(slug) if name(label).is_answered_by(&name(slug), &models.effort_words) => None,
            Some(slug) => Some(format!("{label} was chosen, but the site answered with another model: {slug}.")),
            None => Some(format!("{label} was chosen; the site did not say which model answered.")),
        });
    }
}

/// A choice that nobody asked for may fail without failing the turn.
fn unless_unasked<T>(outcome: Result<T>, was_asked: bool) -> Result<Option<T>> {
    use Code::{ModelUnavailable, NotSent, RateLimited, SiteChanged};
    match outcome {
        Err(Failure { code: ModelUnavailable | NotSent | RateLimited | SiteChanged, .. }) if !was_asked => Ok(None),
        outcome => outcome.map(Some),
    }
}
