//! The site's web search and its research, in the tools menu.

use super::choice::Switch;
use super::controls::Menus;
use super::state::{Item, Menu};
use crate::base::failure::{Code, Result, Scope};
use crate::turn::TIME_TO_REACT;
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

impl Switches<'_> {
    /// `None` for an account that has no such switch, and needs none.
    pub async fn turn_on(&self, switch: Switch) -> Result<Option<SwitchedOn>> {
        let mut remembered = self.menus.site.remembered.clone().lock_owned().await;
        let about_to_change = || {
            remembered.note_change(&switch.as_choice(false), switch.as_choice(true));
            self.menus.supervisor.remember(&remembered)
        };
        let label = match self.set(switch, true, about_to_change).await? {
            Ok(label) => Some(label),
            Err(_) if self.may_lack(switch) => None,
            Err(rows) => {
                let (name, rows) = (switch.name(), rows.join(", "));
                return Err(Code::NotSent.because(format!("The tools menu has no {name}. It has: {rows}.")));
            }
        };
        self.menus.close().await?;
        let pills: Vec<String> = self.menus.probe.call("noteEntered", json!({})).await?;
        Ok(label.map(|label| SwitchedOn { switch, labels: [pills, vec![label]].concat() }))
    }

    pub async fn turn_off(&self, switch: Switch) -> Result<()> {
        _ = self.set(switch, false, || Ok(())).await?;
        self.menus.close().await
    }

    fn may_lack(&self, switch: Switch) -> bool {
        switch == Switch::Search && self.menus.site.profile.search.is_on_without_switch
    }

    /// Gives the label of the switch, or those of the menu's rows if it has none.
    /// `about_to_change` is for a switch that the account keeps.
    pub(super) async fn set(
        &self,
        switch: Switch,
        on: bool,
        about_to_change: impl FnOnce() -> Result<()>,
    ) -> Result<Result<String, Vec<String>>> {
        let (menu, at) = self.find(switch, on).await?;
        let Some(at) = at else { return Ok(Err(menu.items.into_iter().map(|item| item.label).collect())) };
        let (row, name) = (&menu.items[at], switch.name());
        if row.checked.unwrap_or(menu.shown_on.contains(&switch)) == on {
            return Ok(Ok(row.label.clone()));
        }
        if row.locked {
            let disabled = Code::NotSent.because(format!("The tools menu has {name} disabled."));
            let scope = if switch == Switch::Research { Scope::Research } else { Scope::Extra };
            return Err(self.menus.dialogs().why_disabled(Control::Item(at), scope, disabled).await);
        }
        let is_checkbox = row.checked.is_some() && !row.is_radio;
        if is_checkbox {
            about_to_change()?;
        }
        let is_it = |item: &Item| item.label == row.label && item.checked == Some(on);
        let shows_it = |now: &Menu| (on && now.shown_on.contains(&switch)) || now.items.iter().any(is_it);
        self.menus.press(&menu, at).await?;
        let now = self.menus.when(TIME_TO_REACT, |now| !now.open || shows_it(now)).await?;
        let is_set = match (shows_it(&now), now.open) {
            (false, false) if is_checkbox && switch == Switch::Research => shows_it(&self.find(switch, on).await?.0),
            // A menu that closed has taken the press, and the intercepted send shows the rest.
            (shown, is_open) => shown || !is_open,
        };
        match is_set {
            true => Ok(Ok(row.label.clone())),
            false => {
                Err(Code::SiteChanged.because(format!("The row for {name} was pressed, but is not shown as set.")))
            }
        }
    }

    /// Opens the tools menu at the switch's row.
    async fn find(&self, switch: Switch, is_needed: bool) -> Result<(Menu, Option<usize>)> {
        let profile = &self.menus.site.profile;
        let labels = if switch == Switch::Search { &profile.search.label } else { &profile.research.label };
        let by_label = |menu: &Menu, most: usize| {
            labels.iter().take(most).find_map(|label| menu.place(|item| label.is_match(&item.label)))
        };
        let place = |menu: &Menu, most| menu.place(|item| item.switch == Some(switch)).or_else(|| by_label(menu, most));
        self.menus.close().await?;
        self.menus.open("tools_menu").await?;
        // The menu fills in late, so only the surest signs count at once.
        let most = if is_needed && !self.may_lack(switch) { TIME_TO_REACT * 2 } else { TIME_TO_REACT / 2 };
        let menu = self.menus.when(most, |menu| place(menu, 1).is_some()).await?;
        let menu = self.menus.reach(menu, |menu| place(menu, usize::MAX)).await?;
        let at = place(&menu, usize::MAX);
        Ok((menu, at))
    }
}
