//! The site's web search, in the tools menu.

use super::dialog::Control;
use super::menu::{Item, Menu};
use super::{Choice, TIME_TO_REACT, Turn};
use crate::base::failure::{Code, Result, Scope};
use serde_json::json;

/// What became of the switch for web search on this page.
#[derive(Default)]
pub enum Search {
    #[default]
    Untouched,
    /// With the labels by which a send may name it.
    On(Vec<String>),
}

impl Turn<'_> {
    /// Comes after the prompt is entered, because replacing the editor's content removes a chosen tool.
    pub(super) async fn turn_search_on(&mut self) -> Result<()> {
        let mut remembered = self.site.remembered.clone().lock_owned().await;
        let searching = |on| Choice { search: Some(on), ..Choice::default() };
        let about_to_change = || {
            remembered.note_change(&searching(false), searching(true));
            self.supervisor.remember(&remembered)
        };
        let label = match self.set_search(true, about_to_change).await? {
            Ok(label) => Some(label),
            Err(_) if self.site.profile.search.is_on_without_switch => None,
            Err(rows) => {
                return Err(
                    Code::NotSent.because(format!("The tools menu has no web search. It has: {}.", rows.join(", ")))
                );
            }
        };
        self.close_menus().await?;
        let pills: Vec<String> = self.eyes.call("noteEntered", json!({})).await?;
        match label {
            Some(label) => self.entry.search = Search::On([pills, vec![label]].concat()),
            None => self.warn("This account has no switch for web search; the model decides whether to search."),
        }
        Ok(())
    }

    /// Gives the label of the switch, or those of the menu's rows if it has none.
    /// `about_to_change` is for a switch that the account keeps.
    pub(super) async fn set_search(
        &self,
        on: bool,
        about_to_change: impl FnOnce() -> Result<()>,
    ) -> Result<Result<String, Vec<String>>> {
        let labels = &self.site.profile.search.label;
        let by_label = |menu: &Menu, most: usize| {
            labels.iter().take(most).find_map(|label| menu.place(|item| label.is_match(&item.label)))
        };
        let place = |menu: &Menu, most| menu.place(|item| item.is_search).or_else(|| by_label(menu, most));
        self.close_menus().await?;
        self.open_menu("tools_menu").await?;
        // The menu fills in late, so only the surest signs count at once.
        let most = if self.site.profile.search.is_on_without_switch { TIME_TO_REACT / 2 } else { TIME_TO_REACT * 2 };
        let menu = self.menu_when(most, |menu| place(menu, 1).is_some()).await?;
        let menu = self.reach(menu, |menu| place(menu, usize::MAX)).await?;
        let Some(at) = place(&menu, usize::MAX) else {
            return Ok(Err(menu.items.into_iter().map(|item| item.label).collect()));
        };
        let row = &menu.items[at];
        if row.checked.unwrap_or_default() == on {
            return Ok(Ok(row.label.clone()));
        }
        if row.locked {
            let disabled = Code::NotSent.because("Web search is disabled in the tools menu.");
            return Err(self.why_disabled(Control::Item(at), Scope::Extra, disabled).await);
        }
        if row.checked.is_some() && !row.is_radio {
            about_to_change()?;
        }
        let is_it = |item: &Item| item.label == row.label && item.checked == Some(on);
        // A menu that closed has taken the press, and the held send shows the rest.
        let is_set = |now: &Menu| !now.open || (on && now.has_tool_pill) || now.items.iter().any(is_it);
        self.press_item(&menu, at).await?;
        match is_set(&self.menu_when(TIME_TO_REACT, is_set).await?) {
            true => Ok(Ok(row.label.clone())),
            false => Err(Code::SiteChanged.because("Web search was pressed, but the menu does not show it as set.")),
        }
    }
}
