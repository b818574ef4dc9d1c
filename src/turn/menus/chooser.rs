//! Giving a turn the model and effort that it asked for, and keeping those of other turns out of it.

use super::chosen::Chosen;
use super::controls::{Menus, unless_unasked};
use super::offer::Offer;
use super::picker::Picker;
use super::switches::Switches;
use crate::base::failure::{Code, Result};
use crate::sites::models::Effort;
use crate::turn::Question;
use crate::turn::choices::{Choice, Remembered, Switch};

pub struct Chooser<'a> {
    pub menus: Menus<'a>,
    pub chosen: &'a mut Chosen,
}

#[derive(PartialEq)]
pub enum Choosing {
    Done,
    /// Nothing was changed, because this page does not show what a change would displace.
    NeedsAccountsPage,
}

impl Chooser<'_> {
    /// Sets the menus to what was asked for, and takes out of them what other turns have asked for.
    pub async fn choose(&mut self, question: &Question) -> Result<Choosing> {
        self.chosen.model = None;
        if self.choose_in_picker(question).await? == Choosing::NeedsAccountsPage {
            return Ok(Choosing::NeedsAccountsPage);
        }
        let usual = self.menus.site.remembered.lock().await.displaced_on(self.menus.tab.loaded_at);
        for switch in Switch::ALL.into_iter().filter(|switch| switch.in_choice(&question.choice) != Some(true)) {
            if let Some(on) = switch.in_choice(&usual) {
                unless_unasked(Switches { menus: &self.menus }.set(switch, on, || Ok(())).await, false)?;
                // A failure leaves the menu open.
                self.menus.close().await?;
            }
        }
        Ok(Choosing::Done)
    }

    /// For a turn in a chat that goes on, while its tab shows a new chat with the account's choices.
    pub async fn note_accounts_choice(&mut self) -> Result<()> {
        self.chosen.accounts = Some(Picker::new(&self.menus).read(None).await?.choice());
        Ok(())
    }

    async fn choose_in_picker(&mut self, question: &Question) -> Result<Choosing> {
        let (asked, is_new_chat) = (&question.choice, question.chat.is_none());
        let (site, loaded_at) = (self.menus.site, self.menus.tab.loaded_at);
        let mut remembered = site.remembered.lock().await;
        if !(asked.uses_picker() || (is_new_chat && remembered.displaced_on(loaded_at).uses_picker())) {
            return Ok(Choosing::Done);
        }
        let mut picker = Picker::new(&self.menus);
        let read = picker.read(asked.model.as_deref()).await;
        let Some(offer) = unless_unasked(read, asked.uses_picker())? else { return Ok(Choosing::Done) };
        let shown = offer.choice();
        let is_fresh = loaded_at >= self.chosen.began_at && !remembered.was_returned_after(loaded_at);
        let shows_accounts_choices = self.chosen.project.is_some()
            || self.chosen.fresh_chat(site, question) == site.accounts_chat(question.temporary);
        if is_new_chat && shows_accounts_choices {
            self.chosen.accounts = is_fresh.then(|| shown.clone());
            if remembered.learn(loaded_at, &shown) {
                self.menus.supervisor.remember(&remembered)?;
            }
        }
        if let Some(name) = &asked.model {
            self.chosen.model = Some(picker.usable_model(&offer, name).await?);
        }
        let wanted = self.wanted(question, &shown, &remembered);
        let mut accounts = self.chosen.accounts.take();
        if wanted.lacking_in(&shown) == Choice::default() {
            return self.menus.close().await.map(|_| Choosing::Done);
        }
        if accounts.is_none() && !remembered.usual().uses_picker() {
            accounts = self.unchanged_choice(&remembered).await;
            if accounts.is_none() {
                return Ok(Choosing::NeedsAccountsPage);
            }
        }
        self.menus.note_change(&mut remembered, &accounts.unwrap_or_default(), wanted.clone().or(shown))?;
        self.set_picker(picker, &offer, asked, &wanted, &mut remembered).await.map(|()| Choosing::Done)
    }

    /// The choice that was last put back, if the site says that the account has had no other since.
    async fn unchanged_choice(&self, remembered: &Remembered) -> Option<Choice> {
        let sighting = remembered.sighting.as_ref().filter(|sighting| sighting.is_recent())?;
        sighting.choice_if_saved_as(&self.menus.saved_choice().await?)
    }

    /// A chat that goes on keeps whatever the call does not name.
    fn wanted(&self, question: &Question, shown: &Choice, remembered: &Remembered) -> Choice {
        let model = self.chosen.model.as_ref().map(|row| row.label.clone());
        let asked = Choice { model, effort: question.choice.effort.map(Effort::on_scale), ..Choice::default() };
        if question.chat.is_some() {
            return asked;
        }
        let default = self.menus.site.profile.models.default_effort.filter(|_| shown.effort.is_some());
        let mut usual = remembered.corrections(self.menus.tab.loaded_at, shown);
        // The page may have the default from its address and not from us, and the highest effort is scarce.
        usual.effort = usual.effort.filter(|usual| *usual != Effort::Max || shown.effort != default);
        let default = Choice { effort: default.filter(|_| asked.model.is_some()), ..Choice::default() };
        asked.or(default).or(usual)
    }

    async fn set_picker(
        &self,
        mut picker: Picker<'_>,
        offer: &Offer,
        asked: &Choice,
        wanted: &Choice,
        remembered: &mut Remembered,
    ) -> Result<()> {
        let shown = offer.choice();
        let whole = wanted.clone().or(shown.clone());
        if let Some(label) = wanted.lacking_in(&shown).model {
            picker.press_model(&label).await?;
        }
        if let Some(effort) = wanted.effort
            && !picker.is_captioned(whole.model.as_deref(), effort).await?
        {
            // The person's own model may have no efforts to show.
            let about_to_change =
                |was| self.menus.note_change(remembered, &Choice { effort: was, ..Choice::default() }, whole.clone());
            unless_unasked(picker.set_effort(effort, about_to_change).await, asked.effort.is_some())?;
        }
        let model = wanted.model.clone().filter(|_| asked.model.is_some());
        let due = Choice { model, effort: asked.effort.and(wanted.effort), ..Choice::default() };
        let shown = picker.read_back(&due, whole.model.as_deref()).await?;
        // One choice can bring another with it.
        self.menus.note_change(remembered, &Choice::default(), shown.clone())?;
        match due.lacking_in(&shown) {
            Choice { model: Some(label), .. } => {
                Err(offer.unavailable(&label, "was pressed, but the picker does not show it as chosen"))
            }
            Choice { effort: Some(effort), .. } => Err(Code::ModelUnavailable
                .because(format!("The effort `{effort}` was set, but the picker does not show it."))),
            _ => Ok(()),
        }
    }
}
