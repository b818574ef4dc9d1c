//! Working the site's picker: reading it, and pressing a model or an effort.

use super::controls::Menus;
use super::offer::{Efforts, Offer, captioned_effort, could_be_effort, effort_of};
use super::state::{Menu, MenuItem};
use crate::base::failure::{Code, Failure, Result, Scope};
use crate::sites::models::Effort;
use crate::sites::profile::Models;
use crate::turn::TIME_TO_REACT;
use crate::turn::choices::Choice;
use crate::turn::dialog::Control;
use serde_json::json;
use tokio::time::Instant;

pub struct Picker<'a> {
    menus: &'a Menus<'a>,
    profile: &'a Models,
    /// Nothing has been pressed since it was opened, so all of it can be reached from where it is.
    is_at_start: bool,
}

impl<'a> Picker<'a> {
    pub fn new(menus: &'a Menus<'a>) -> Self {
        Self { menus, profile: &menus.site.profile.models, is_at_start: false }
    }

    /// The labels of the models that the picker lists.
    pub async fn offered_models(&mut self) -> Result<Vec<String>> {
        let offer = self.read(None).await?;
        self.menus.close().await?;
        Ok(offer.models.into_iter().map(|row| row.label).collect())
    }

    /// Goes through as much of the picker as it takes to see what is chosen, and the model `name`. It stays open.
    pub(super) async fn read(&mut self, name: Option<&str>) -> Result<Offer> {
        let profile = self.profile;
        self.read_until(|offer| offer.shows_choice() && name.is_none_or(|name| offer.settles(name, profile))).await
    }

    pub(super) async fn read_until(&mut self, is_enough: impl Fn(&Offer) -> bool) -> Result<Offer> {
        let (start, profile) = (self.reopen().await?, self.profile);
        let seen = self.explore(start, |seen| is_enough(&Offer::of(seen, profile))).await?;
        Ok(Offer::of(&seen, profile))
    }

    /// Closes the picker, which can undo a choice, and gives what it then shows. It waits a little for `due`.
    /// A button that names `likely_model` and an effort spares opening it again.
    pub(super) async fn read_back(&mut self, due: &Choice, likely_model: Option<&str>) -> Result<Choice> {
        let (started, has_due) = (Instant::now(), |shown: &Choice| due.lacking_in(shown) == Choice::default());
        let caption = self.menus.close().await?.caption;
        let effort = likely_model.and_then(|label| captioned_effort(&caption, label, self.profile));
        let captioned = Choice { model: likely_model.map(str::to_owned), effort, ..Choice::default() };
        if effort.is_some() && has_due(&captioned) {
            return Ok(captioned);
        }
        loop {
            let shown = self.read(due.model.as_deref()).await?.choice();
            self.menus.close().await?;
            if has_due(&shown) || started.elapsed() > TIME_TO_REACT {
                return Ok(shown);
            }
        }
    }

    /// The row of the model `name`, if it can be chosen.
    pub(super) async fn usable_model(&mut self, offer: &Offer, name: &str) -> Result<MenuItem> {
        let row = offer.named(name, self.profile).ok_or_else(|| offer.unavailable(name, "is not in the picker"))?;
        match row.is_refused() {
            true => Err(self.why_model_is_locked(row, offer.unavailable(name, "is locked on this account")).await?),
            false => Ok(row.clone()),
        }
    }

    /// Never a locked one, which would offer an upgrade. `read_back` tells whether the press took.
    pub(super) async fn press_model(&mut self, label: &str) -> Result<()> {
        self.press_row(|row, _| row.label == label && !row.locked).await
    }

    /// True if it had to be pressed. `about_to_change` gets the effort that was set.
    pub(super) async fn set_effort(
        &mut self,
        effort: Effort,
        about_to_change: impl FnOnce(Option<Effort>) -> Result<()>,
    ) -> Result<bool> {
        let (menu, efforts) = self.reach_efforts().await?;
        if efforts.current == Some(effort) {
            return Ok(false);
        }
        if !efforts.open.contains(&effort) {
            let names = Vec::from_iter(efforts.open.iter().map(Effort::to_string));
            let offered = if names.is_empty() { "none".into() } else { names.join(", ") };
            let plain = Code::ModelUnavailable.because(format!(
                "The effort `{effort}` is locked or absent. For this model the account offers: {offered}."
            ));
            return Err(self.why_effort_is_locked(effort, plain).await?);
        }
        about_to_change(efforts.current)?;
        let profile = self.profile;
        match menu.slider {
            Some(_) => self.slide(menu, effort.level()).await?,
            None => self.press_row(|row, menu| effort_of(row, menu, profile) == Some(effort)).await?,
        }
        Ok(true)
    }

    /// Whether the picker's button says that this model and effort are chosen.
    pub(super) async fn is_captioned(&self, model: Option<&str>, effort: Effort) -> Result<bool> {
        let caption = self.menus.now().await?.caption;
        Ok(model.and_then(|label| captioned_effort(&caption, label, self.profile)) == Some(effort))
    }

    /// The limit that the site names on the row, or else `plain`.
    pub(super) async fn why_model_is_locked(&mut self, row: &MenuItem, plain: Failure) -> Result<Failure> {
        let place = |menu: &Menu| menu.place(|item| item.is_radio && item.label == row.label);
        Ok(match place(&self.reach(|menu| place(menu).is_some()).await?) {
            Some(at) => self.menus.dialogs().why_disabled(Control::Item(at), Scope::Model, plain).await,
            None => plain,
        })
    }

    /// The limit that the site names on the effort's row or stop, or else `plain`.
    pub(super) async fn why_effort_is_locked(&mut self, effort: Effort, plain: Failure) -> Result<Failure> {
        let (mut menu, efforts) = self.reach_efforts().await?;
        let is_locked_effort = |row: &MenuItem| row.locked && could_be_effort(row);
        if menu.items.iter().any(is_locked_effort) {
            menu = self.reach(|menu| menu.place(is_locked_effort).is_some()).await?;
        }
        let own_row = menu.place(|row| effort_of(row, &menu, self.profile) == Some(effort));
        // A limit that leaves only the lowest effort is told on the rows of the next two.
        let other_row = menu.place(is_locked_effort).filter(|_| efforts.open.len() <= 1);
        let stop = menu.slider.as_ref().map(|_| Control::Stop(effort.level()));
        Ok(match own_row.or(other_row).map(Control::Item).or(stop) {
            Some(control) => self.menus.dialogs().why_disabled(control, Scope::Extra, plain).await,
            None => plain,
        })
    }

    async fn reach_efforts(&mut self) -> Result<(Menu, Efforts)> {
        let profile = self.profile;
        let is_out_of_reach = |menu: &Menu| menu.slider.as_ref().is_some_and(|it| !it.reachable && !it.disabled);
        let menu = self.reach(|menu| Efforts::of(menu, profile).is_some() && !is_out_of_reach(menu)).await?;
        let efforts = Efforts::of(&menu, profile).unwrap_or_default();
        Ok((menu, efforts))
    }

    async fn slide(&mut self, mut menu: Menu, level: usize) -> Result<()> {
        let stop_of = |menu: &Menu| menu.slider.as_ref().map(|slider| slider.now);
        let mut has_reopened = false;
        while let Some(now) = stop_of(&menu).filter(|now| *now != level) {
            let (key, next) = if now < level { ("ArrowRight", now + 1) } else { ("ArrowLeft", now - 1) };
            if self.menus.probe.call("focusSlider", json!({})).await? {
                self.menus.tab.page().press_key(key).await?;
            }
            menu = self.menus.when(TIME_TO_REACT, |menu| !menu.open || stop_of(menu) == Some(next)).await?;
            // The press on a model can close the picker a moment later.
            if !menu.open && !std::mem::replace(&mut has_reopened, true) {
                menu = self.reach_efforts().await?.0;
            } else if stop_of(&menu) != Some(next) {
                break;
            }
        }
        Ok(())
    }

    async fn press_row(&mut self, is_it: impl Fn(&MenuItem, &Menu) -> bool) -> Result<()> {
        let place = |menu: &Menu| menu.place(|row| row.is_radio && is_it(row, menu));
        let menu = self.reach(|menu| place(menu).is_some()).await?;
        let Some(at) = place(&menu) else { return Ok(()) };
        self.is_at_start = false;
        self.menus.press(&menu, at).await.map(drop)
    }

    /// Stays where the picker is if that will do, and else goes from its start: another view may have no way back.
    async fn reach(&mut self, is_there: impl Fn(&Menu) -> bool) -> Result<Menu> {
        let mut menu = self.menus.now().await?;
        if !(menu.open && (self.is_at_start || is_there(&menu))) {
            menu = self.reopen().await?;
        }
        Ok(self.explore(menu, |seen| seen.last().is_some_and(&is_there)).await?.pop().unwrap_or_default())
    }

    async fn explore(&mut self, menu: Menu, is_enough: impl Fn(&[Menu]) -> bool) -> Result<Vec<Menu>> {
        let seen = self.menus.explore(menu, is_enough).await?;
        self.is_at_start &= seen.len() == 1;
        Ok(seen)
    }

    async fn reopen(&mut self) -> Result<Menu> {
        self.is_at_start = true;
        self.menus.open("picker").await.map_err(|failure| match failure.code {
            Code::SiteChanged => Code::ModelUnavailable.because("The choice cannot be confirmed.").and(failure.message),
            _ => failure,
        })
    }
}
