//! What the open menus show, as `page/menus.js` describes them.

use crate::turn::choices::Switch;
use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Menu {
    pub open: bool,
    /// The words on the picker's button.
    pub caption: String,
    pub items: Vec<MenuItem>,
    /// The page itself disables one, and does not only mark it as needing an upgrade.
    pub has_disabled_item: bool,
    pub slider: Option<Slider>,
    /// The switches that the composer shows as on.
    pub shown_on: Vec<Switch>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MenuItem {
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
    pub reachable: bool,
}

impl MenuItem {
    pub fn is_checkbox(&self) -> bool {
        self.checked.is_some() && !self.is_radio
    }

    /// A locked row that is already chosen still works.
    pub fn is_refused(&self) -> bool {
        self.locked && self.checked != Some(true)
    }
}

impl Menu {
    /// The first such item that can be reached.
    pub fn place(&self, is_it: impl Fn(&MenuItem) -> bool) -> Option<usize> {
        self.items.iter().position(|item| item.reachable && is_it(item))
    }
}
