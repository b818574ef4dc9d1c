//! Working the composer's menus with a real pointer and keys, as `page/menus.js` describes them.

use super::eyes::missing;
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
    pub has_tool_pill: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct Item {
    pub label: String,
    pub id: Option<String>,
    /// `None` for an item that is no choice.
    pub checked: Option<bool>,
    pub locked: bool,
    pub reachable: bool,
    /// It leads to a submenu or to another view.
    pub opens: bool,
    pub effort: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Slider {
    pub now: usize,
    /// One for each stop.
    pub locked: Vec<bool>,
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
            let Some(point) = self.eyes.call("openerPoint", json!({ "role": role, "mostMs": most_ms })).await? else {
                break;
            };
            self.tab.page().click(point).await?;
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

    /// Goes through the submenus until `wanted` holds. Gives every state that it saw, the present one last.
    pub(super) async fn explore(&self, mut menu: Menu, wanted: impl Fn(&Menu) -> bool) -> Result<Vec<Menu>> {
        let (mut seen, mut tried) = (Vec::new(), Vec::new());
        while !wanted(&menu)
            && let Some(place) =
                menu.items.iter().position(|item| item.opens && item.reachable && !tried.contains(&item.label))
        {
            tried.push(menu.items[place].label.clone());
            let before = menu.clone();
            self.press_item(&menu, place).await?;
            // One submenu closes before the next opens.
            let has_more = |now: &Menu| now.items.iter().any(|item| item.reachable && !before.items.contains(item));
            menu = self.menu_when(TIME_TO_REACT, has_more).await?;
            seen.push(before);
        }
        seen.push(menu);
        Ok(seen)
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
