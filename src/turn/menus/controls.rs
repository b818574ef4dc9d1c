//! Working the composer's menus with a real pointer and keys.

use super::state::{Menu, MenuItem};
use crate::base::failure::{Code, Failure, Result};
use crate::browser::BrowserError;
use crate::turn::account::AccountReader;
use crate::turn::choices::{Choice, Remembered};
use crate::turn::dialog::Dialogs;
use crate::turn::probe::{PageProbe, missing};
use crate::turn::wire::Wire;
use crate::turn::{ChatTab, Site, Supervisor, TIME_TO_REACT};
use serde::Deserialize;
use serde_json::{Value, json};
use std::time::Duration;
use tokio::time::{Instant, timeout};

/// An app that is still starting drops a press.
const MOST_PRESSES: usize = 3;

/// The menus of the page that a tab shows, before Send is pressed. It never loads a page.
pub struct Menus<'a> {
    pub site: &'a Site,
    pub tab: &'a mut ChatTab,
    pub probe: &'a mut PageProbe,
    pub wire: &'a mut Wire,
    pub supervisor: &'a dyn Supervisor,
    /// How long the page may be still before it is given up.
    pub quiet: Duration,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Opener {
    At([f64; 2]),
    /// By a dialog with these words.
    Covered(String),
    Missing,
}

impl Menus<'_> {
    pub(super) fn dialogs(&self) -> Dialogs<'_> {
        let (site, supervisor, page) = (self.site, self.supervisor, self.tab.page());
        Dialogs { site, supervisor, page, probe: self.probe, has_pressed_send: false }
    }

    /// Comes before a change that the account keeps, and is durable when it returns.
    pub(super) fn note_change(&self, remembered: &mut Remembered, was: &Choice, ours: Choice) -> Result<()> {
        if remembered.note_change(was, ours) { self.supervisor.remember(remembered) } else { Ok(()) }
    }

    /// The site's own record of the account's model and effort. A slow one would save nothing over a page load.
    pub(super) async fn saved_choice(&self) -> Option<Value> {
        let account = AccountReader { site: self.site, page: self.tab.page() };
        timeout(TIME_TO_REACT, account.saved_choice()).await.ok().flatten()
    }

    /// The menus as soon as `wanted` holds, or as they are after `most`.
    pub(super) async fn when(&self, most: Duration, wanted: impl Fn(&Menu) -> bool) -> Result<Menu> {
        let (end, mut known) = (Instant::now() + most, String::new());
        loop {
            let left = end.saturating_duration_since(Instant::now());
            known = self.probe.call("readMenu", json!({ "known": known, "mostMs": left.as_millis() as u64 })).await?;
            let menu = serde_json::from_str(&known).map_err(|error| BrowserError::Script(error.to_string()))?;
            if wanted(&menu) || left.is_zero() {
                return Ok(menu);
            }
        }
    }

    pub(super) async fn now(&self) -> Result<Menu> {
        self.when(Duration::ZERO, |_| true).await
    }

    /// Opens the menu whose button has this role in the profile, at its start.
    pub(super) async fn open(&self, role: &str) -> Result<Menu> {
        self.close().await?;
        let most_ms = (self.quiet / 2).min(Duration::from_secs(20)).as_millis() as u64;
        for _ in 0..MOST_PRESSES {
            match self.probe.call("openerPoint", json!({ "role": role, "mostMs": most_ms })).await? {
                Opener::At(point) => self.tab.page().click(point).await?,
                Opener::Covered(words) if self.dialogs().close(&words, false).await? => continue,
                Opener::Covered(words) => return Err(self.dialogs().in_the_way(&words)),
                Opener::Missing => break,
            }
            let menu = self.when(TIME_TO_REACT, |menu| menu.open && !menu.items.is_empty()).await?;
            if menu.open {
                return Ok(menu);
            }
        }
        Err(missing(self.site, role))
    }

    /// Presses an item, and gives the menus once that has changed them.
    pub(super) async fn press(&self, menu: &Menu, place: usize) -> Result<Menu> {
        if let Some(point) = self.probe.call("itemPoint", json!({ "place": place })).await? {
            self.tab.page().click(point).await?;
        }
        self.when(TIME_TO_REACT, |now| now != menu).await
    }

    /// Goes through the submenus until `wanted` holds of all the states that it saw. Gives them, the present one last.
    pub(super) async fn explore(&self, menu: Menu, wanted: impl Fn(&[Menu]) -> bool) -> Result<Vec<Menu>> {
        let more_label = &self.site.profile.models.more_label;
        let leads_on = |item: &MenuItem| item.opens || (item.checked.is_none() && more_label.is_match(&item.label));
        let (mut seen, mut tried) = (vec![menu], Vec::new());
        while !wanted(&seen)
            && let Some(before) = seen.last()
            && let Some(place) = before.place(|item| leads_on(item) && !item.locked && !tried.contains(&item.label))
        {
            tried.push(before.items[place].label.clone());
            self.press(before, place).await?;
            // One submenu closes before the next opens.
            let has_more = |now: &Menu| now.place(|item| !before.items.contains(item)).is_some();
            let next = self.when(TIME_TO_REACT, has_more).await?;
            seen.push(next);
        }
        Ok(seen)
    }

    /// Escape means other things when no menu is open, so it is pressed only while one is.
    pub(super) async fn close(&self) -> Result<Menu> {
        let mut menu = self.now().await?;
        for _ in 0..MOST_PRESSES {
            if menu.open {
                self.tab.page().press_key("Escape").await?;
                menu = self.when(TIME_TO_REACT / 3, |now| !now.open || now.items != menu.items).await?;
            }
        }
        Ok(menu)
    }
}

/// A choice that nobody asked for may fail without failing the turn.
pub fn unless_unasked<T>(outcome: Result<T>, was_asked: bool) -> Result<Option<T>> {
    use Code::{ModelUnavailable, NotSent, RateLimited, SiteChanged};
    match outcome {
        Err(Failure { code: ModelUnavailable | NotSent | RateLimited | SiteChanged, .. }) if !was_asked => Ok(None),
        outcome => outcome.map(Some),
    }
}
