//! Choosing a model and an effort in the site's picker, reading them back, and keeping them from leaking into other calls.

use super::menu::{Item, Menu};
use super::{TIME_TO_REACT, Turn};
use crate::base::failure::{Code, Failure, Result};
use crate::sites::Answer;
use crate::sites::models::{Effort, Name};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::json;

/// A page tells the site of a choice in its own time.
const TIME_TO_SAVE: SignedDuration = SignedDuration::from_secs(2);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Choice {
    pub model: Option<String>,
    pub effort: Option<Effort>,
    pub search: Option<bool>,
}

/// What a turn has chosen on its page.
#[derive(Default)]
pub struct Chosen {
    /// The picker's label for the model that was asked for.
    model: Option<String>,
    /// The last send was dropped for a fault that entering the prompt another way may avoid.
    has_another_way: bool,
}

impl Chosen {
    /// Whether a send that `check_held` has just dropped is worth composing again, on a fresh page.
    #[allow(dead_code)]
    pub fn has_another_way(&self) -> bool {
        self.has_another_way
    }
}

/// The sites keep an account's last choice. This keeps the person's own, to put it back for calls that make none.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Remembered {
    pub(super) usual: Choice,
    /// When we last changed a choice. `None` once a page has been seen to start with the usual ones again.
    changed_at: Option<Timestamp>,
    restored_at: Option<Timestamp>,
}

impl Remembered {
    /// Whether the account may still hold a choice of ours.
    pub fn is_disturbed(&self) -> bool {
        self.changed_at.is_some()
    }

    fn may_have_reached(&self, page_loaded_at: Timestamp) -> bool {
        self.changed_at.is_some() || self.restored_at.is_some_and(|restored| page_loaded_at < restored)
    }
}

impl Turn<'_> {
    /// Gives the account back the person's own choices. It sends nothing.
    pub async fn put_back_choices(&mut self) -> Result<()> {
        self.arrive(&self.site.fresh_chat(false), false).await?;
        self.choose(&Choice::default()).await
    }

    /// Sets the picker to what was asked for, and to the person's usual choice in all else.
    pub(super) async fn choose(&mut self, asked: &Choice) -> Result<()> {
        let mut remembered = self.site.remembered.clone().lock_owned().await;
        let loaded_at = self.tab.loaded_at;
        if !remembered.may_have_reached(loaded_at) {
            if asked.model.is_none() && asked.effort.is_none() {
                return Ok(());
            }
            remembered.usual = Choice::default();
        }
        self.step("choosing the model");
        let usual = remembered.usual.clone();
        let mut changed = false;
        let mut about_to_change = |was: Choice| {
            changed = true;
            remembered.note_change(was);
            self.supervisor.remember(&remembered)
        };
        let mut chosen = None;
        if let Some(name) = asked.model.as_ref().or(usual.model.as_ref()) {
            // The person's usual model may have been retired since.
            chosen = unless_unasked(self.choose_model(name, &mut about_to_change).await, asked.model.is_some())?;
        }
        if let Some(effort) = asked.effort.or(usual.effort) {
            unless_unasked(self.choose_effort(effort, &mut about_to_change).await, asked.effort.is_some())?;
        }
        if let Some(on) = usual.search.filter(|_| asked.search != Some(true)) {
            unless_unasked(self.set_search(on, &mut about_to_change).await, false)?;
        }
        self.close_menus().await?;
        self.chosen.model = chosen.filter(|_| asked.model.is_some());

        if changed {
            remembered.changed_at = Some(Timestamp::now());
        } else if *asked == Choice::default()
            && remembered.changed_at.is_some_and(|at| loaded_at.duration_since(at) > TIME_TO_SAVE)
        {
            (remembered.changed_at, remembered.restored_at) = (None, Some(Timestamp::now()));
        }
        self.supervisor.remember(&remembered)
    }

    /// Gives the label of the row that is now checked.
    async fn choose_model(&self, name: &str, about_to_change: &mut impl FnMut(Choice) -> Result<()>) -> Result<String> {
        let prefixes = &self.site.profile.models.prefixes;
        let wanted = Name::new(name, prefixes);
        let is_exact = |row: &Item| {
            [Some(&row.label), row.id.as_ref()].into_iter().flatten().any(|text| Name::new(text, prefixes) == wanted)
        };
        let has_current = |menu: &Menu| self.models(menu).any(|row| row.checked == Some(true));
        let seen = self
            .explore(self.reopen_picker().await?, |menu| self.models(menu).any(is_exact) && has_current(menu))
            .await?;
        let mut offered: Vec<&Item> = Vec::new();
        for row in seen.iter().flat_map(|menu| self.models(menu)) {
            offered.extend(offered.iter().all(|known| known.label != row.label).then_some(row));
        }
        let unavailable = |cause: &str| {
            let labels =
                offered.iter().map(|row| format!("{}{}", row.label, if row.locked { " (locked)" } else { "" }));
            Code::ModelUnavailable.because(format!(
                "The model `{name}` {cause}. The account offers: {}.",
                labels.collect::<Vec<_>>().join(", ")
            ))
        };
        // Pickers list the newest of a family first.
        let abbreviated = || offered.iter().find(|row| wanted.abbreviates(&Name::new(&row.label, prefixes)));
        let row = offered
            .iter()
            .find(|row| is_exact(row))
            .or_else(abbreviated)
            .ok_or_else(|| unavailable("is not in the picker"))?;
        if row.checked == Some(true) {
            return Ok(row.label.clone());
        }
        if row.locked {
            return Err(unavailable("is locked on this account"));
        }
        let current = offered.iter().find(|row| row.checked == Some(true)).map(|row| row.label.clone());
        about_to_change(Choice { model: current, ..Choice::default() })?;
        match self.check_row(|item| item.label == row.label && item.checked.is_some()).await? {
            true => Ok(row.label.clone()),
            false => Err(unavailable("was pressed, but the picker does not show it as chosen")),
        }
    }

    async fn choose_effort(
        &self,
        effort: Effort,
        about_to_change: &mut impl FnMut(Choice) -> Result<()>,
    ) -> Result<()> {
        let has_levels =
            |menu: &Menu| menu.slider.is_some() || menu.items.iter().any(|item| self.level(item).is_some());
        let menu = self.explore(self.reopen_picker().await?, has_levels).await?.pop().unwrap_or_default();
        let rows = || menu.items.iter().filter_map(|item| Some((self.level(item)?, item)));
        let (current, open): (_, Vec<_>) = match &menu.slider {
            Some(slider) => (Some(slider.now), (0..slider.locked.len()).filter(|stop| !slider.locked[*stop]).collect()),
            None => (
                rows().find(|(_, row)| row.checked == Some(true)).map(|(level, _)| level),
                rows().filter(|(_, row)| !row.locked).map(|(level, _)| level).collect(),
            ),
        };
        let unavailable = |cause: &str| {
            let names: Vec<_> =
                open.iter().filter_map(|level| Effort::LEVELS.get(*level)).map(Effort::to_string).collect();
            let offered = if names.is_empty() { "none".into() } else { names.join(", ") };
            Code::ModelUnavailable
                .because(format!("The effort `{effort}` {cause}. For this model the account offers: {offered}."))
        };
        let level = effort.level();
        if current == Some(level) {
            return Ok(());
        }
        if !open.contains(&level) {
            return Err(unavailable("is locked or absent"));
        }
        about_to_change(Choice {
            effort: current.and_then(|level| Effort::LEVELS.get(level).copied()),
            ..Choice::default()
        })?;
        let is_set = match &menu.slider {
            Some(slider) => self.slide(slider.now, level).await?,
            None => self.check_row(|item| self.level(item) == Some(level)).await?,
        };
        if is_set { Ok(()) } else { Err(unavailable("was set, but the picker does not show it")) }
    }

    async fn slide(&self, mut now: usize, level: usize) -> Result<bool> {
        while now != level {
            let (key, next) = if now < level { ("ArrowRight", now + 1) } else { ("ArrowLeft", now - 1) };
            self.eyes.call::<bool>("focusSlider", json!({})).await?;
            self.tab.page().press_key(key).await?;
            let is_there = |menu: &Menu| menu.slider.as_ref().is_some_and(|slider| slider.now == next);
            if !is_there(&self.menu_when(TIME_TO_REACT, is_there).await?) {
                return Ok(false);
            }
            now = next;
        }
        Ok(true)
    }

    /// Presses a row of the picker, wherever it is, then opens the picker again to see that it is checked.
    async fn check_row(&self, is_it: impl Fn(&Item) -> bool) -> Result<bool> {
        let place = |menu: &Menu| menu.items.iter().position(|item| is_it(item) && item.reachable);
        let menu =
            self.explore(self.reopen_picker().await?, |menu| place(menu).is_some()).await?.pop().unwrap_or_default();
        let Some(at) = place(&menu) else { return Ok(false) };
        self.press_item(&menu, at).await?;
        let is_checked = |menu: &Menu| menu.items.iter().any(|item| is_it(item) && item.checked == Some(true));
        self.explore(self.reopen_picker().await?, |menu| menu.items.iter().any(&is_it)).await?;
        Ok(is_checked(&self.menu_when(TIME_TO_REACT, is_checked).await?))
    }

    async fn reopen_picker(&self) -> Result<Menu> {
        self.close_menus().await?;
        self.open_menu("picker").await.map_err(|failure| match failure.code {
            Code::SiteChanged => Code::ModelUnavailable.because("The choice cannot be confirmed.").and(failure.message),
            _ => failure,
        })
    }

    /// The labels of the models that the picker lists without a submenu.
    pub(super) async fn offered_models(&self) -> Result<Vec<String>> {
        let menu = self
            .explore(self.reopen_picker().await?, |menu| self.models(menu).next().is_some())
            .await?
            .pop()
            .unwrap_or_default();
        self.close_menus().await?;
        Ok(self.models(&menu).map(|row| row.label.clone()).collect())
    }

    fn models<'m>(&self, menu: &'m Menu) -> impl Iterator<Item = &'m Item> {
        menu.items.iter().filter(|item| item.checked.is_some() && self.level(item).is_none())
    }

    fn level(&self, item: &Item) -> Option<usize> {
        let name = item.effort.as_ref().unwrap_or(&item.label).to_lowercase().replace("extra high", "xhigh");
        Effort::LEVELS.iter().position(|level| level.to_string() == name).filter(|_| item.checked.is_some())
    }

    /// A site can answer with another model than the picker showed.
    pub(super) fn flag_other_model(&self, answer: &mut Answer) {
        let (Some(chosen), models) = (&self.chosen.model, &self.site.profile.models) else { return };
        let name = |text| Name::new(text, &models.prefixes);
        answer.warnings.extend(match &answer.model {
            Some(slug) if name(chosen).is_answered_by(&name(slug), &models.effort_words) => None,
            Some(slug) => Some(format!("{chosen} was chosen, but the site answered with another model: {slug}.")),
            None => Some(format!("{chosen} was chosen; the site did not say which model answered.")),
        });
    }
}

impl Remembered {
    /// `was` counts as the person's own choice only where none is known yet.
    pub(super) fn note_change(&mut self, was: Choice) {
        let usual = &mut self.usual;
        (usual.model, usual.effort, usual.search) =
            (usual.model.take().or(was.model), usual.effort.or(was.effort), usual.search.or(was.search));
        self.changed_at = Some(Timestamp::now());
    }
}

/// A choice that nobody asked for may fail without failing the turn.
fn unless_unasked<T>(outcome: Result<T>, was_asked: bool) -> Result<Option<T>> {
    match outcome {
        Err(Failure { code: Code::ModelUnavailable | Code::NotSent | Code::SiteChanged, .. }) if !was_asked => Ok(None),
        outcome => outcome.map(Some),
    }
}
