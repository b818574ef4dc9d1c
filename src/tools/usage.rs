//! `get_usage_report`.

use super::{Action, Context, Definition, Report, ToolEffect, ToolResult};
use crate::base::failure::Result;
use crate::jobs::{Period, Usage};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct UsageReport {
    /// Count today (the default), the last 7 days or the last 30.
    period: Option<Period>,
}

impl Definition for UsageReport {
    const NAME: &str = "get_usage_report";
    const DESCRIPTION: &str = "See how many messages and images have been used, which usage limits are in force, and \
        when they reset. Use it before a large batch or after a limit.";
    const EFFECT: ToolEffect = ToolEffect::Reads;

    fn action(self, _: &Context) -> Result<Action> {
        Ok(Action::Usage(self.period.unwrap_or_default()))
    }
}

pub fn report(usage: Usage) -> ToolResult {
    let mut lines = match usage.rows.is_empty() {
        true => vec!["Nothing was sent in this period.".to_owned()],
        false => vec!["| site | model | messages | images | failures |\n| --- | --- | --- | --- | --- |".to_owned()],
    };
    lines.extend(
        usage.rows.iter().map(|row| {
            format!("| {} | {} | {} | {} | {} |", row.site, row.model, row.messages, row.images, row.failures)
        }),
    );
    lines.extend((!usage.allowances.is_empty()).then(|| "\nAllowances, as the sites last reported them:".into()));
    for (site, allowance) in &usage.allowances {
        let facts = [
            allowance.remaining.map(|count| format!("{count} left")),
            allowance.used_percent.map(|percent| format!("{percent}% used")),
            allowance.resets_at.map(|time| format!("resets at {time:.0}")),
        ];
        lines.push(format!(
            "- {site} {}: {}",
            allowance.name,
            facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
        ));
    }
    lines.extend((!usage.cooldowns.is_empty()).then(|| "\nLimits in force:".into()));
    for cooldown in &usage.cooldowns {
        let end = cooldown
            .until
            .map_or(format!("a person runs `gpt-tools resume {}`", cooldown.site), |time| format!("{time:.0}"));
        lines.push(format!("- {} ({}), until {end}", cooldown.site, cooldown.covers));
    }
    ToolResult::text(lines.join("\n"), Report { usage: Some(usage), ..Report::default() })
}
