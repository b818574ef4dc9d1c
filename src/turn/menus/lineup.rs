//! All that an account's picker offers, as a caller is told it.

use super::controls::Menus;
use super::picker::Picker;
use crate::base::failure::{Code, Failure, Result};
use crate::sites::SiteId;
use crate::sites::models::{Effort, Model};
use crate::turn::choices::Choice;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Lineup {
    /// In the picker's order.
    pub models: Vec<ListedModel>,
    /// For the model that the picker shows, lowest first. Empty if that model has no efforts.
    pub efforts: Vec<ListedEffort>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListedModel {
    /// What to pass as `model`.
    pub name: String,
    /// What the picker calls it.
    pub label: String,
    #[serde(flatten)]
    pub availability: Availability,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ListedEffort {
    /// What to pass as `reasoning_effort`.
    pub name: Effort,
    #[serde(flatten)]
    pub availability: Availability,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Availability {
    /// It is the person's own choice on the site.
    pub chosen: bool,
    /// Why it cannot be chosen. Null if it can.
    pub disabled: Option<Failure>,
}

impl Lineup {
    /// From a new chat with the account's choices. It chooses nothing.
    pub async fn read(menus: &Menus<'_>) -> Result<Self> {
        let mut picker = Picker::new(menus);
        let offer = picker.read_until(|_| false).await?;
        if offer.models.is_empty() && offer.efforts.is_none() {
            return Err(Code::SiteChanged.because("The picker opened, and no model or effort was recognised in it."));
        }
        // The account may hold a call's choice for the moment.
        let own = menus.site.remembered.lock().await.corrections(menus.tab.loaded_at, &offer.choice());
        let Choice { model: own_model, effort: own_effort, .. } = own.or(offer.choice());
        let locked = || Code::ModelUnavailable.because("This account cannot choose it.");
        let mut lineup = Self::default();
        for row in &offer.models {
            let disabled = match row.is_refused() {
                // Only a tooltip tells a limit, and waiting for one that does not come takes over a second.
                true if offer.may_be_at_limit => Some(picker.why_model_is_locked(row, locked()).await?),
                is_refused => is_refused.then(locked),
            };
            let availability = Availability { chosen: own_model.as_ref() == Some(&row.label), disabled };
            let (name, label) = (name_to_pass(menus.site.id, &row.label), row.label.clone());
            lineup.models.push(ListedModel { name, label, availability });
        }
        if let Some(efforts) = &offer.efforts {
            let mut limit = None;
            for name in Effort::LEVELS {
                let disabled = match &limit {
                    _ if efforts.open.contains(&name) => None,
                    _ if !offer.may_be_at_limit => Some(locked()),
                    Some(_) => limit.clone(),
                    None => Some(picker.why_effort_is_locked(name, locked()).await?),
                };
                // One limit covers all the efforts above the lowest, and its tooltip comes up only once.
                limit = disabled.clone().filter(|why| why.code == Code::RateLimited && efforts.open.len() <= 1);
                let availability = Availability { chosen: own_effort == Some(name), disabled };
                lineup.efforts.push(ListedEffort { name, availability });
            }
        }
        menus.close().await.map(|_| lineup)
    }
}

/// It needs no quotes in a shell, and is looked up as the label is.
fn name_to_pass(site: SiteId, label: &str) -> String {
    let label = label.to_lowercase();
    let parts = label.split(|sign: char| !sign.is_alphanumeric() && sign != '.').filter(|part| !part.is_empty());
    Model { site, name: Some(Vec::from_iter(parts).join("-")) }.to_string()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sites::models::Name;

    #[test]
    fn the_name_to_pass_finds_its_row() {
        assert_eq!(name_to_pass(SiteId::Claude, "Opus 5.5 (1M)"), "claude:opus-5.5-1m");
        for label in ["6", "GPT-5.6 Sol", "Opus 5.5 (1M)", "o4‑mini", "最新 6.2", "Ü: 3 & $4"] {
            let passed = name_to_pass(SiteId::Claude, label).parse::<Model>().unwrap().name.unwrap();
            assert!(Name::new(&passed, &[]) == Name::new(label, &[]), "{label} as {passed}");
        }
    }
}
