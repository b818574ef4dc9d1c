//! The site's web search and its research, in the tools menu.

use super::controls::Menus;
use super::state::{Menu, MenuItem};
use crate::base::failure::{Code, Result, Scope};
use crate::sites::profile::Pattern;
use crate::turn::TIME_TO_REACT;
use crate::turn::choices::Switch;
use crate::turn::dialog::Control;
use serde_json::json;

pub struct Switches<'a> {
    pub menus: &'a Menus<'a>,
}

/// A switch that was turned on for the prompt in the editor.
pub struct SwitchedOn {
    pub switch: Switch,
    /// By which a send may name it.
    pub labels: Vec<String>,
}

/// What the tools menu has of a switch.
pub(super) enum Listed {
    /// With this label.
    Row(String),
    /// The labels of the rows that it has instead.
    Absent(Vec<String>),
}

impl Switches<'_> {
    /// `None` for an account that has no such switch, and needs none.
    pub async fn turn_on(&self, switch: Switch) -> Result<Option<SwitchedOn>> {
        let mut remembered = self.menus.site.remembered.lock().await;
        let about_to_change =
            || self.menus.note_change(&mut remembered, &switch.as_choice(false), switch.as_choice(true));
        let label = match self.set(switch, true, about_to_change).await? {
            Listed::Row(label) => label,
            Listed::Absent(_) if self.may_lack(switch) => return Ok(None),
            Listed::Absent(rows) => {
                let (name, rows) = (switch.name(), rows.join(", "));
                return Err(Code::NotSent.because(format!("The tools menu has no {name}. It has: {rows}.")));
            }
        };
        let pills: Vec<String> = self.menus.probe.call("noteEntered", json!({})).await?;
        Ok(Some(SwitchedOn { switch, labels: [pills, vec![label]].concat() }))
    }

    pub async fn turn_off(&self, switch: Switch) -> Result<()> {
        self.set(switch, false, || Ok(())).await.map(drop)
    }

    /// Leaves the menu closed. `about_to_change` is for a switch that the account keeps.
    pub(super) async fn set(
        &self,
        switch: Switch,
        on: bool,
        about_to_change: impl FnOnce() -> Result<()>,
    ) -> Result<Listed> {
        let listed = match self.find(switch, on).await? {
            (menu, Some(at)) => {
                if menu.items[at].checked.unwrap_or(menu.shown_on.contains(&switch)) != on {
                    self.press(switch, on, &menu, at, about_to_change).await?;
                }
                Listed::Row(menu.items[at].label.clone())
            }
            (menu, None) => Listed::Absent(menu.items.into_iter().map(|item| item.label).collect()),
        };
        self.menus.close().await.map(|_| listed)
    }

    fn may_lack(&self, switch: Switch) -> bool {
        switch == Switch::Search && self.menus.site.profile.search.is_on_without_switch
    }

    async fn press(
        &self,
        switch: Switch,
        on: bool,
        menu: &Menu,
        at: usize,
        about_to_change: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let (row, name) = (&menu.items[at], switch.name());
        if row.locked {
            let disabled = Code::NotSent.because(format!("The tools menu has {name} disabled."));
            let scope = if switch == Switch::Research { Scope::Research } else { Scope::Extra };
            return Err(self.menus.dialogs().why_disabled(Control::Item(at), scope, disabled).await);
        }
        if row.is_checkbox() {
            about_to_change()?;
        }
        let is_it = |item: &MenuItem| item.label == row.label && item.checked == Some(on);
        let shows_it = |now: &Menu| (on && now.shown_on.contains(&switch)) || now.items.iter().any(is_it);
        self.menus.press(menu, at).await?;
        let now = self.menus.when(TIME_TO_REACT, |now| !now.open || shows_it(now)).await?;
        let is_set = match (shows_it(&now), now.open) {
            (false, false) if row.is_checkbox() && switch == Switch::Research => {
                shows_it(&self.find(switch, on).await?.0)
            }
            // A menu that closed has taken the press, and the intercepted send shows the rest.
            (shown, is_open) => shown || !is_open,
        };
        match is_set {
            true => Ok(()),
            false => {
                Err(Code::SiteChanged.because(format!("The row for {name} was pressed, but is not shown as set.")))
            }
        }
    }

    /// Opens the tools menu at the switch's row.
    async fn find(&self, switch: Switch, is_needed: bool) -> Result<(Menu, Option<usize>)> {
        let profile = &self.menus.site.profile;
        // A row by its markup, or by one of its first `most` patterns.
        let place_of = |switch, menu: &Menu, most: usize| {
            let labels = if switch == Switch::Search { &profile.search.label } else { &profile.research.label };
            let by_label = |label: &Pattern| menu.place(|item| label.is_match(&item.label));
            menu.place(|item| item.switch == Some(switch)).or_else(|| labels.iter().take(most).find_map(by_label))
        };
        let place = |menu: &Menu| place_of(switch, menu, usize::MAX);
        let must_come = is_needed && !self.may_lack(switch);
        // The menu fills in late. Until a tool is surely in it, a loose label or no row at all says nothing.
        let is_decided = |menu: &Menu| {
            let is_filled = menu.items.iter().any(MenuItem::is_checkbox)
                || Switch::ALL.into_iter().any(|any| place_of(any, menu, 1).is_some());
            place_of(switch, menu, 1).is_some() || (is_filled && (self.may_lack(switch) || place(menu).is_some()))
        };
        self.menus.open("tools_menu").await?;
        let menu = self.menus.when(if must_come { TIME_TO_REACT * 2 } else { TIME_TO_REACT / 2 }, is_decided).await?;
        let mut seen = self.menus.explore(menu, |seen| seen.last().and_then(place).is_some()).await?;
        let menu = seen.pop().unwrap_or_default();
        let at = place(&menu);
        Ok((menu, at))
    }
}
