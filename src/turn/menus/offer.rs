//! What a picker offers and has chosen, read from the states of its menus.

use super::choice::Choice;
use super::state::{Item, Menu};
use crate::sites::models::{Effort, Name};
use crate::sites::profile::Models;

pub struct Offer {
    pub models: Vec<Item>,
    /// `None` if the chosen model has none.
    pub efforts: Option<Efforts>,
}

#[derive(Debug, PartialEq)]
pub struct Efforts {
    pub current: Option<Effort>,
    /// Those that can be chosen.
    pub open: Vec<Effort>,
}

impl Offer {
    pub fn of(seen: &[Menu], profile: &Models) -> Self {
        let mut models: Vec<Item> = Vec::new();
        for (menu, row) in seen.iter().flat_map(|menu| menu.items.iter().map(move |row| (menu, row))) {
            if row.is_radio
                && effort_of(row, menu, profile).is_none()
                && models.iter().all(|known| known.label != row.label)
            {
                models.push(row.clone());
            }
        }
        Self { models, efforts: seen.iter().rev().find_map(|menu| Efforts::of(menu, profile)) }
    }

    /// With the model as its label.
    pub fn choice(&self) -> Choice {
        let model = self.models.iter().find(|row| row.checked == Some(true)).map(|row| row.label.clone());
        Choice { model, effort: self.efforts.as_ref().and_then(|efforts| efforts.current), ..Choice::default() }
    }

    pub fn named_exactly(&self, name: &str, profile: &Models) -> Option<&Item> {
        let wanted = Name::new(name, &profile.prefixes);
        let is_exact = |text: &String| Name::new(text, &profile.prefixes) == wanted;
        self.models.iter().find(|row| is_exact(&row.label) || row.id.as_ref().is_some_and(is_exact))
    }

    /// Pickers list the newest of a family first.
    pub fn named(&self, name: &str, profile: &Models) -> Option<&Item> {
        let wanted = Name::new(name, &profile.prefixes);
        let abbreviated =
            || self.models.iter().find(|row| wanted.abbreviates(&Name::new(&row.label, &profile.prefixes)));
        self.named_exactly(name, profile).or_else(abbreviated)
    }

    pub fn listing(&self) -> String {
        let labels =
            self.models.iter().map(|row| format!("{}{}", row.label, if row.locked { " (locked)" } else { "" }));
        labels.collect::<Vec<_>>().join(", ")
    }
}

impl Efforts {
    pub fn of(menu: &Menu, profile: &Models) -> Option<Self> {
        if let Some(slider) = &menu.slider {
            let is_open = |stop: &usize| *stop == slider.now || !(slider.disabled || slider.locked[*stop]);
            let level = |stop| Effort::LEVELS.get(stop).copied();
            let open = (0..slider.locked.len()).filter(is_open).filter_map(level).collect();
            return Some(Self { current: level(slider.now), open });
        }
        let rows = Vec::from_iter(menu.items.iter().filter_map(|row| Some((effort_of(row, menu, profile)?, row))));
        let open = Vec::from_iter(rows.iter().filter(|(_, row)| !row.locked).map(|(effort, _)| *effort));
        match rows.iter().find(|(_, row)| row.checked == Some(true)) {
            _ if rows.is_empty() => None,
            // At a limit only the higher efforts are listed, all of them locked.
            None if open.is_empty() => Some(Self { current: Some(Effort::Low), open: vec![Effort::Low] }),
            checked => Some(Self { current: checked.map(|(effort, _)| *effort), open }),
        }
    }
}

/// By its markup, else by its place among five such rows, else by its label.
pub fn effort_of(row: &Item, menu: &Menu, profile: &Models) -> Option<Effort> {
    if let Some(name) = &row.effort {
        return Effort::LEVELS.into_iter().find(|level| level.to_string() == *name);
    }
    if !could_be_effort(row) {
        return None;
    }
    let by_label = |row: &Item| profile.effort_labels.iter().position(|label| label.is_match(&row.label));
    let group = Vec::from_iter(menu.items.iter().filter(|other| other.is_radio && other.group == row.group));
    let starts_low = group.first().is_some_and(|first| by_label(first).map_or(row.in_submenu, |level| level == 0));
    let is_scale = group.len() == Effort::LEVELS.len() && starts_low && group.iter().all(|row| could_be_effort(row));
    let level = if is_scale { group.iter().position(|other| *other == row) } else { by_label(row) };
    level.map(|level| Effort::LEVELS[level])
}

/// A model has an id, or a version in its name.
pub fn could_be_effort(row: &Item) -> bool {
    row.is_radio && row.id.is_none() && !row.label.contains(char::is_numeric)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sites::SiteId;
    use crate::sites::profile::Profile;
    use Effort::{High, Low, Max, Medium, Xhigh};

    /// A label ends in `*` if it is checked, and in `!` if it is locked. The second list is a submenu.
    fn offer(site: SiteId, groups: [&[&str]; 2]) -> Offer {
        let row = |group, text: &str| Item {
            label: text.trim_end_matches(['*', '!']).into(),
            checked: Some(text.ends_with('*')),
            locked: text.ends_with('!'),
            is_radio: true,
            in_submenu: group > 0,
            group,
            ..Item::default()
        };
        let items = (0..2).flat_map(|group| groups[group].iter().map(move |text| row(group, text))).collect();
        Offer::of(&[Menu { items, ..Menu::default() }], &Profile::load(site, "/none".as_ref()).unwrap().models)
    }

    #[test]
    fn efforts_are_told_by_their_place_or_their_label() {
        let current = |labels| offer(SiteId::Claude, [&["Opus 5.5*"], labels]).choice().effort;
        assert_eq!(current(&["낮음", "중간", "높음", "매우 높음*", "최대"]), Some(Xhigh));
        assert_eq!(current(&["Max*", "Extra", "High", "Medium", "Low"]), Some(Max));
        assert_eq!(current(&["Niedrig", "Mittel", "Hoch", "Maximal*"]), Some(Max));
        assert_eq!(current(&["低", "中*", "高"]), Some(Medium));
        assert_eq!(current(&["Baixa", "Média", "Alta*"]), Some(High));
        assert_eq!(current(&["Opus 5", "Opus 4.6", "Opus 4.5", "Sonnet 4.6", "Sonnet 4.5"]), None);
    }

    #[test]
    fn locked_efforts_among_the_models_leave_the_lowest() {
        let limited = offer(SiteId::Chatgpt, [&["6*", "GPT-5.6 Sol", "Média!", "Alta!"], &[]]);
        assert_eq!(limited.listing(), "6, GPT-5.6 Sol");
        assert_eq!(limited.efforts, Some(Efforts { current: Some(Low), open: vec![Low] }));
    }
}
