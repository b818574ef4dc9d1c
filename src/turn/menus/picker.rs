//! Working the site's picker: reading it, and pressing a model or an effort.

use super::choice::Choice;
use super::controls::Menus;
use super::offer::{Efforts, Offer, could_be_effort, effort_of};
use super::state::{Item, Menu};
use crate::base::failure::{Code, Failure, Result, Scope};
use crate::sites::models::Effort;
use crate::turn::TIME_TO_REACT;
use crate::turn::dialog::Control;
use serde_json::json;
use tokio::time::Instant;

pub struct Picker<'a> {
    pub menus: &'a Menus<'a>,
}

impl Picker<'_> {
    /// Goes through as much of the picker as it takes to see what is chosen, and the model `name`. It stays open.
    pub(super) async fn read(&self, name: Option<&str>) -> Result<Offer> {
        let profile = &self.menus.site.profile.models;
        let is_enough = |seen: &[Menu]| {
            let offer = Offer::of(seen, profile);
            let has_name = name.is_none_or(|name| offer.named_exactly(name, profile).is_some());
            has_name && offer.efforts.is_some() && offer.choice().model.is_some()
        };
        Ok(Offer::of(&self.menus.explore(self.reopen().await?, is_enough).await?, profile))
    }

    /// What the picker shows once it has been closed, which can undo a choice. It waits a little for `wanted`.
    pub(super) async fn read_back(&self, wanted: &Choice) -> Result<Offer> {
        let started = Instant::now();
        loop {
            let offer = self.read(wanted.model.as_deref()).await?;
            self.menus.close().await?;
            if wanted.lacking_in(&offer.choice()) == Choice::default() || started.elapsed() > TIME_TO_REACT {
                return Ok(offer);
            }
        }
    }

    /// The row of the model `name`, if it can be chosen. The picker must be open.
    pub(super) async fn usable_model(&self, offer: &Offer, name: &str) -> Result<Item> {
        let row = offer.named(name, &self.menus.site.profile.models);
        let row = row.ok_or_else(|| model_unavailable(offer, name, "is not in the picker"))?;
        if !row.locked || row.checked == Some(true) {
            return Ok(row.clone());
        }
        let locked = model_unavailable(offer, name, "is locked on this account");
        Err(match self.reach_row(|item| item.label == row.label).await? {
            Some((_, at)) => self.menus.dialogs().why_disabled(Control::Item(at), Scope::Model, locked).await,
            None => locked,
        })
    }

    /// Never a locked one, which would offer an upgrade. `read_back` tells whether the press took.
    pub(super) async fn press_model(&self, label: &str) -> Result<()> {
        match self.reach_row(|item| item.label == label && !item.locked).await? {
            Some((menu, at)) => self.menus.press(&menu, at).await.map(drop),
            None => Ok(()),
        }
    }

    /// True if it had to be pressed. `about_to_change` gets the effort that was set.
    pub(super) async fn set_effort(
        &self,
        effort: Effort,
        about_to_change: impl FnOnce(Option<Effort>) -> Result<()>,
    ) -> Result<bool> {
        let profile = &self.menus.site.profile.models;
        let efforts_in = |seen: &[Menu]| Efforts::of(seen.last()?, profile);
        let mut seen = self.menus.explore(self.reopen().await?, |seen| efforts_in(seen).is_some()).await?;
        let efforts = efforts_in(&seen).unwrap_or(Efforts { current: None, open: Vec::new() });
        let menu = seen.pop().unwrap_or_default();
        if efforts.current == Some(effort) {
            return Ok(false);
        }
        if !efforts.open.contains(&effort) {
            return Err(self.why_effort_is_locked(effort, &efforts, menu).await?);
        }
        about_to_change(efforts.current)?;
        if let Some(slider) = &menu.slider {
            self.slide(slider.now, effort.level()).await?;
        } else {
            let place = |menu: &Menu| menu.place(|row| effort_of(row, menu, profile) == Some(effort));
            let menu = self.menus.reach(menu, place).await?;
            if let Some(at) = place(&menu) {
                self.menus.press(&menu, at).await?;
            }
        }
        Ok(true)
    }

    /// The labels of the models that the picker lists.
    pub async fn offered_models(&self) -> Result<Vec<String>> {
        let offer = self.read(None).await?;
        self.menus.close().await?;
        Ok(offer.models.into_iter().map(|row| row.label).collect())
    }

    async fn why_effort_is_locked(&self, effort: Effort, efforts: &Efforts, mut menu: Menu) -> Result<Failure> {
        let names = Vec::from_iter(efforts.open.iter().map(Effort::to_string));
        let offered = if names.is_empty() { "none".into() } else { names.join(", ") };
        let locked = Code::ModelUnavailable.because(format!(
            "The effort `{effort}` is locked or absent. For this model the account offers: {offered}."
        ));
        let is_locked_effort = |row: &Item| row.locked && could_be_effort(row);
        if menu.items.iter().any(is_locked_effort) {
            menu = self.menus.reach(menu, |menu| menu.place(is_locked_effort)).await?;
        }
        let own_row = menu.place(|row| effort_of(row, &menu, &self.menus.site.profile.models) == Some(effort));
        // A limit that leaves only the lowest effort is told on the rows of the next two.
        let other_row = menu.place(is_locked_effort).filter(|_| efforts.open.len() <= 1);
        let stop = menu.slider.as_ref().map(|_| Control::Stop(effort.level()));
        Ok(match own_row.or(other_row).map(Control::Item).or(stop) {
            Some(control) => self.menus.dialogs().why_disabled(control, Scope::Extra, locked).await,
            None => locked,
        })
    }

    async fn slide(&self, mut now: usize, level: usize) -> Result<()> {
        while now != level {
            let (key, next) = if now < level { ("ArrowRight", now + 1) } else { ("ArrowLeft", now - 1) };
            self.menus.probe.call::<bool>("focusSlider", json!({})).await?;
            self.menus.tab.page().press_key(key).await?;
            let is_there = |menu: &Menu| menu.slider.as_ref().is_some_and(|slider| slider.now == next);
            if !is_there(&self.menus.when(TIME_TO_REACT, is_there).await?) {
                break;
            }
            now = next;
        }
        Ok(())
    }

    /// Looks from where the picker is, and then from its start: another view may have no way back.
    async fn reach_row(&self, is_it: impl Fn(&Item) -> bool) -> Result<Option<(Menu, usize)>> {
        let place = |menu: &Menu| menu.place(|row| row.is_radio && is_it(row));
        let mut menu = self.menus.when(std::time::Duration::ZERO, |_| true).await?;
        if !menu.items.iter().any(&is_it) {
            menu = self.reopen().await?;
        }
        let menu = self.menus.reach(menu, place).await?;
        Ok(place(&menu).map(|at| (menu, at)))
    }

    pub(super) async fn reopen(&self) -> Result<Menu> {
        self.menus.close().await?;
        self.menus.open("picker").await.map_err(|failure| match failure.code {
            Code::SiteChanged => Code::ModelUnavailable.because("The choice cannot be confirmed.").and(failure.message),
            _ => failure,
        })
    }
}

pub fn model_unavailable(offer: &Offer, name: &str, cause: &str) -> Failure {
    Code::ModelUnavailable.because(format!("The model `{name}` {cause}. The account offers: {}.", offer.listing()))
}
