//! The site's web search and its research, in the tools menu.

use super::dialog::Control;
use super::menu::{Item, Menu};
use super::{Choice, Question, TIME_TO_REACT, Turn};
use crate::base::failure::{Code, Result, Scope};
use serde::Deserialize;
use serde_json::json;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Switch {
    Search,
    Research,
}

/// A switch that was turned on for the prompt in the editor.
pub struct SwitchedOn {
    pub switch: Switch,
    /// By which a send may name it.
    pub labels: Vec<String>,
}

impl Switch {
    pub(super) const ALL: [Self; 2] = [Self::Search, Self::Research];

    fn name(self) -> &'static str {
        match self {
            Self::Search => "web search",
            Self::Research => "research",
        }
    }

    pub(super) fn in_choice(self, choice: &Choice) -> Option<bool> {
        match self {
            Self::Search => choice.search,
            Self::Research => choice.research,
        }
    }

    fn as_choice(self, on: bool) -> Choice {
        match self {
            Self::Search => Choice { search: Some(on), ..Choice::default() },
            Self::Research => Choice { research: Some(on), ..Choice::default() },
        }
    }
}

impl Turn<'_> {
    /// Comes after the prompt is entered, because replacing the editor's content removes a chosen tool.
    pub(super) async fn set_switches(&mut self, question: &Question) -> Result<()> {
        if question.wants_research() {
            return self.switch_on(Switch::Research).await;
        }
        // A chat keeps it on after a run. Where the send states it, the check of that is enough to tell.
        let may_be_on = question.choice.research.is_some() && self.site.profile.research.mention.is_none();
        if may_be_on || self.eyes.look.research_on || self.chosen.met_research {
            _ = self.set_switch(Switch::Research, false, || Ok(())).await?;
            self.close_menus().await?;
        }
        if question.choice.search == Some(true) { self.switch_on(Switch::Search).await } else { Ok(()) }
    }

    async fn switch_on(&mut self, switch: Switch) -> Result<()> {
        let mut remembered = self.site.remembered.clone().lock_owned().await;
        let about_to_change = || {
            remembered.note_change(&switch.as_choice(false), switch.as_choice(true));
            self.supervisor.remember(&remembered)
        };
        let label = match self.set_switch(switch, true, about_to_change).await? {
            Ok(label) => Some(label),
            Err(_) if self.may_lack(switch) => None,
            Err(rows) => {
                let (name, rows) = (switch.name(), rows.join(", "));
                return Err(Code::NotSent.because(format!("The tools menu has no {name}. It has: {rows}.")));
            }
        };
        self.close_menus().await?;
        let pills: Vec<String> = self.eyes.call("noteEntered", json!({})).await?;
        match label {
            Some(label) => self.entry.switched_on = Some(SwitchedOn { switch, labels: [pills, vec![label]].concat() }),
            None => self.warn("This account has no switch for web search; the model decides whether to search."),
        }
        Ok(())
    }

    fn may_lack(&self, switch: Switch) -> bool {
        switch == Switch::Search && self.site.profile.search.is_on_without_switch
    }

    /// Gives the label of the switch, or those of the menu's rows if it has none.
    /// `about_to_change` is for a switch that the account keeps.
    pub(super) async fn set_switch(
        &self,
        switch: Switch,
        on: bool,
        about_to_change: impl FnOnce() -> Result<()>,
    ) -> Result<Result<String, Vec<String>>> {
        let (menu, at) = self.find_switch(switch, on).await?;
        let Some(at) = at else { return Ok(Err(menu.items.into_iter().map(|item| item.label).collect())) };
        let (row, name) = (&menu.items[at], switch.name());
        if row.checked.unwrap_or(menu.shown_on.contains(&switch)) == on {
            return Ok(Ok(row.label.clone()));
        }
        if row.locked {
            let disabled = Code::NotSent.because(format!("The tools menu has {name} disabled."));
            let scope = if switch == Switch::Research { Scope::Research } else { Scope::Extra };
            return Err(self.why_disabled(Control::Item(at), scope, disabled).await);
        }
        let is_checkbox = row.checked.is_some() && !row.is_radio;
        if is_checkbox {
            about_to_change()?;
        }
        let is_it = |item: &Item| item.label == row.label && item.checked == Some(on);
        let shows_it = |now: &Menu| (on && now.shown_on.contains(&switch)) || now.items.iter().any(is_it);
        self.press_item(&menu, at).await?;
        let now = self.menu_when(TIME_TO_REACT, |now| !now.open || shows_it(now)).await?;
        let is_set = match (shows_it(&now), now.open) {
            (false, false) if is_checkbox && switch == Switch::Research => {
                shows_it(&self.find_switch(switch, on).await?.0)
            }
            // A menu that closed has taken the press, and the held send shows the rest.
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
    async fn find_switch(&self, switch: Switch, is_needed: bool) -> Result<(Menu, Option<usize>)> {
        let profile = &self.site.profile;
        let labels = if switch == Switch::Search { &profile.search.label } else { &profile.research.label };
        let by_label = |menu: &Menu, most: usize| {
            labels.iter().take(most).find_map(|label| menu.place(|item| label.is_match(&item.label)))
        };
        let place = |menu: &Menu, most| menu.place(|item| item.switch == Some(switch)).or_else(|| by_label(menu, most));
        self.close_menus().await?;
        self.open_menu("tools_menu").await?;
        // The menu fills in late, so only the surest signs count at once.
        let most = if is_needed && !self.may_lack(switch) { TIME_TO_REACT * 2 } else { TIME_TO_REACT / 2 };
        let menu = self.menu_when(most, |menu| place(menu, 1).is_some()).await?;
        let menu = self.reach(menu, |menu| place(menu, usize::MAX)).await?;
        let at = place(&menu, usize::MAX);
        Ok((menu, at))
    }
}
