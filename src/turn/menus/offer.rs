//! What a picker offers and has chosen, read from the states of its menus.

use super::state::{Menu, MenuItem};
use crate::base::failure::{Code, Failure};
use crate::sites::models::{Effort, Name};
use crate::sites::profile::Models;
use crate::turn::choices::Choice;

pub struct Offer {
    pub models: Vec<MenuItem>,
    /// `None` if the chosen model has none, or their submenu was not opened.
    pub efforts: Option<Efforts>,
    /// Something in it is disabled, as it is at a limit.
    pub may_be_at_limit: bool,
    /// The effort that the picker's button names.
    captioned: Option<Effort>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Efforts {
    pub current: Option<Effort>,
    /// Those that can be chosen.
    pub open: Vec<Effort>,
}

impl Offer {
    pub fn of(seen: &[Menu], profile: &Models) -> Self {
        let mut models: Vec<MenuItem> = Vec::new();
        for (menu, row) in seen.iter().flat_map(|menu| menu.items.iter().map(move |row| (menu, row))) {
            if row.is_radio
                && effort_of(row, menu, profile).is_none()
                && models.iter().all(|known| known.label != row.label)
            {
                models.push(row.clone());
            }
        }
        let checked = models.iter().find(|row| row.checked == Some(true)).zip(seen.last());
        let captioned = checked.and_then(|(row, menu)| captioned_effort(&menu.caption, &row.label, profile));
        let efforts = seen.iter().rev().find_map(|menu| Efforts::of(menu, profile));
        let disables = |menu: &Menu| menu.has_disabled_item || menu.slider.as_ref().is_some_and(|it| it.disabled);
        Self { models, captioned, efforts, may_be_at_limit: seen.iter().any(disables) }
    }

    pub fn shows_choice(&self) -> bool {
        self.choice().model.is_some() && (self.efforts.is_some() || self.captioned.is_some())
    }

    /// Whether no other submenu can change what `name` means. Only a version can be met there more exactly.
    pub fn settles(&self, name: &str, profile: &Models) -> bool {
        let is_family = !name.contains(char::is_numeric) && self.named(name, profile).is_some_and(|row| !row.locked);
        is_family || self.named_exactly(name, profile).is_some()
    }

    /// With the model as its label.
    pub fn choice(&self) -> Choice {
        let model = self.models.iter().find(|row| row.checked == Some(true)).map(|row| row.label.clone());
        let effort = self.efforts.as_ref().map_or(self.captioned, |efforts| efforts.current);
        Choice { model, effort, ..Choice::default() }
    }

    /// `None` if a part is hidden, as the effort is by a model that has none, or by a limit.
    pub fn whole_choice(&self) -> Option<Choice> {
        let is_limited = self.efforts.as_ref().is_some_and(|efforts| efforts.open.len() <= 1);
        Some(self.choice()).filter(|choice| choice.model.is_some() && choice.effort.is_some() && !is_limited)
    }

    fn named_exactly(&self, name: &str, profile: &Models) -> Option<&MenuItem> {
        let wanted = Name::new(name, &profile.prefixes);
        let is_exact = |text: &String| Name::new(text, &profile.prefixes) == wanted;
        self.models.iter().find(|row| is_exact(&row.label) || row.id.as_ref().is_some_and(is_exact))
    }

    /// Pickers list the newest of a family first.
    pub fn named(&self, name: &str, profile: &Models) -> Option<&MenuItem> {
        let wanted = Name::new(name, &profile.prefixes);
        let abbreviated =
            || self.models.iter().find(|row| wanted.abbreviates(&Name::new(&row.label, &profile.prefixes)));
        self.named_exactly(name, profile).or_else(abbreviated)
    }

    pub fn unavailable(&self, name: &str, cause: &str) -> Failure {
        Code::ModelUnavailable.because(format!("The model `{name}` {cause}. The account offers: {}.", self.listing()))
    }

    fn listing(&self) -> String {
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

/// For a button whose words are this model's label and then an effort's, with nothing else.
pub fn captioned_effort(caption: &str, label: &str, profile: &Models) -> Option<Effort> {
    let rest = caption.strip_prefix(label)?.trim_matches(|sign: char| !sign.is_alphanumeric());
    level_of_label(rest, profile).map(|level| Effort::LEVELS[level])
}

fn level_of_label(words: &str, profile: &Models) -> Option<usize> {
    profile.effort_labels.iter().position(|label| label.is_match(words))
}

/// By its markup, else by its place among five such rows, else by its label.
pub fn effort_of(row: &MenuItem, menu: &Menu, profile: &Models) -> Option<Effort> {
    if let Some(name) = &row.effort {
        return Effort::LEVELS.into_iter().find(|level| level.to_string() == *name);
    }
    if !could_be_effort(row) {
        return None;
    }
    let by_label = |row: &MenuItem| level_of_label(&row.label, profile);
    let group = Vec::from_iter(menu.items.iter().filter(|other| other.is_radio && other.group == row.group));
    let starts_low = group.first().is_some_and(|first| by_label(first).map_or(row.in_submenu, |level| level == 0));
    let is_scale = group.len() == Effort::LEVELS.len() && starts_low && group.iter().all(|row| could_be_effort(row));
    let level = if is_scale { group.iter().position(|other| *other == row) } else { by_label(row) };
    level.map(|level| Effort::LEVELS[level])
}

/// A model has an id, or a version in its name.
pub fn could_be_effort(row: &MenuItem) -> bool {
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
        let row = |group, text: &str| MenuItem {
            label: text.trim_end_matches(['*', '!']).into(),
            checked: Some(text.ends_with('*')),
            locked: text.ends_with('!'),
            is_radio: true,
            in_submenu: group > 0,
            group,
            ..MenuItem::default()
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
    fn a_button_names_an_effort_only_after_the_whole_label() {
        let profile = Profile::load(SiteId::Claude, "/none".as_ref()).unwrap().models;
        let effort = |caption| captioned_effort(caption, "Opus 5", &profile);
        let naming = ["Opus 5 High", "Opus 5Extra", "Opus 5 · Mittel \u{e0d0}"];
        assert_eq!(naming.map(effort), [High, Xhigh, Medium].map(Some));
        assert_eq!(["Opus 5.5 High", "Opus 5", "Opus 5 Extended", "Opus 5 Fast Max", "High"].map(effort), [None; 5]);
    }

    #[test]
    fn submenus_are_searched_for_a_version_and_for_a_locked_family() {
        let profile = Profile::load(SiteId::Claude, "/none".as_ref()).unwrap().models;
        let first_list = offer(SiteId::Claude, [&["Fable 5.2!", "Opus 5.5 Fast", "Sonnet 5.5*"], &[]]);
        let settled =
            ["opus", "sonnet 5.5", "opus 5.5", "fable", "haiku"].map(|name| first_list.settles(name, &profile));
        assert_eq!(settled, [true, true, false, false, false]);
    }

    #[test]
    fn locked_efforts_among_the_models_leave_the_lowest() {
        let limited = offer(SiteId::Chatgpt, [&["6*", "GPT-5.6 Sol", "Média!", "Alta!"], &[]]);
        assert_eq!(limited.listing(), "6, GPT-5.6 Sol");
        assert_eq!(limited.efforts, Some(Efforts { current: Some(Low), open: vec![Low] }));
        assert_eq!(limited.whole_choice(), None);
    }
}
