//! Working the composer's menus with a real pointer and keys, as `page/menus.js` describes them.

use super::eyes::missing;
use super::switches::Switch;
use super::{TIME_TO_REACT, Turn};
use crate::base::failure::Result;
use crate::browser::BrowserError;
use serde::Deserialize;
use serde_json::json;
use std::time::Duration;
use tokio::time::Instant;

/// An app that is still starting drops a press.
const MOST_PRESSES: usize = 3;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Menu {
    pub open: bool,
    pub items: Vec<Item>,
    pub slider: Option<Slider>,
    /// The switches that the composer shows as on.
    pub shown_on: Vec<Switch>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    pub label: String,
    pub id: Option<String>,
    /// `None` for an item that is no choice.
    pub checked: Option<bool>,
    /// It is one of several that exclude each other.
    pub is_radio: bool,
    /// The same for items that are listed together.
    pub group: usize,
    pub in_submenu: bool,
    pub locked: bool,
    pub reachable: bool,
    /// It leads to a submenu or to another view.
    pub opens: bool,
    /// The name that its markup gives it, as an effort.
    pub effort: Option<String>,
    /// The switch that its markup says it is.
    pub switch: Option<Switch>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Slider {
    pub now: usize,
    /// One for each stop.
    pub locked: Vec<bool>,
    pub disabled: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Opener {
    At([f64; 2]),
    /// By a dialog with these words.
    Covered(String),
    Missing,
}

impl Menu {
    /// The first such item that can be reached.
    pub fn place(&self, is_it: impl Fn(&Item) -> bool) -> Option<usize> {
        self.items.iter().position(|item| item.reachable && is_it(item))
    }
}

impl Turn<'_> {
    /// The menus as soon as `wanted` holds, or as they are after `most`.
    pub(super) async fn menu_when(&self, most: Duration, wanted: impl Fn(&Menu) -> bool) -> Result<Menu> {
        let (end, mut known) = (Instant::now() + most, String::new());
        loop {
            let left = end.saturating_duration_since(Instant::now());
            known = self.eyes.call("readMenu", json!({ "known": known, "mostMs": left.as_millis() as u64 })).await?;
            let menu = serde_json::from_str(&known).map_err(|error| BrowserError::Script(error.to_string()))?;
            if wanted(&menu) || left.is_zero() {
                return Ok(menu);
            }
        }
    }

    /// Opens the menu whose button has this role in the profile.
    pub(super) async fn open_menu(&self, role: &str) -> Result<Menu> {
        let most_ms = (self.patience.quiet / 2).min(Duration::from_secs(20)).as_millis() as u64;
        for _ in 0..MOST_PRESSES {
            match self.eyes.call("openerPoint", json!({ "role": role, "mostMs": most_ms })).await? {
                Opener::At(point) => self.tab.page().click(point).await?,
                Opener::Covered(words) if self.close_dialog(&words, false).await? => continue,
                Opener::Covered(words) => return Err(self.dialog_in_the_way(&words)),
                Opener::Missing => break,
            }
            let menu = self.menu_when(TIME_TO_REACT, |menu| menu.open && !menu.items.is_empty()).await?;
            if menu.open {
                return Ok(menu);
            }
        }
        Err(missing(self.site, role))
    }

    /// Presses an item, and gives the menus once that has changed them.
    pub(super) async fn press_item(&self, menu: &Menu, place: usize) -> Result<Menu> {
        if let Some(point) = self.eyes.call("itemPoint", json!({ "place": place })).await? {
            self.tab.page().click(point).await?;
        }
        self.menu_when(TIME_TO_REACT, |now| now != menu).await
    }

    /// Goes through the submenus until `wanted` holds of all the states that it saw. Gives them, the present one last.
    pub(super) async fn explore(&self, menu: Menu, wanted: impl Fn(&[Menu]) -> bool) -> Result<Vec<Menu>> {
        let more_label = &self.site.profile.models.more_label;
        let leads_on = |item: &Item| item.opens || (item.checked.is_none() && more_label.is_match(&item.label));
        let (mut seen, mut tried) = (vec![menu], Vec::new());
        while !wanted(&seen)
            && let Some(before) = seen.last()
            && let Some(place) = before.place(|item| leads_on(item) && !item.locked && !tried.contains(&item.label))
        {
            tried.push(before.items[place].label.clone());
            self.press_item(before, place).await?;
            // One submenu closes before the next opens.
            let has_more = |now: &Menu| now.place(|item| !before.items.contains(item)).is_some();
            let next = self.menu_when(TIME_TO_REACT, has_more).await?;
            seen.push(next);
        }
        Ok(seen)
    }

    /// Goes through the submenus until `place` finds its item, and gives the menus as they then are.
    pub(super) async fn reach(&self, menu: Menu, place: impl Fn(&Menu) -> Option<usize>) -> Result<Menu> {
        let is_there = |seen: &[Menu]| seen.last().and_then(&place).is_some();
        Ok(self.explore(menu, is_there).await?.pop().unwrap_or_default())
    }

    /// Escape means other things when no menu is open, so it is pressed only while one is.
    pub(super) async fn close_menus(&self) -> Result<()> {
        let mut menu = self.menu_when(Duration::ZERO, |_| true).await?;
        for _ in 0..MOST_PRESSES {
            if menu.open {
                self.tab.page().press_key("Escape").await?;
                menu = self.menu_when(TIME_TO_REACT / 3, |now| *now != menu).await?;
            }
        }
        Ok(())
    }
}
