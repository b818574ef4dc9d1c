//! From a tool's draft to the call that the owner takes: its policy and its budget.

use super::draft::Draft;
use super::{Action, Context, Definition, MOST_ITEMS};
use crate::base::failure::{Code, Result, bad_argument};
use crate::base::next_step::NextStep;
use crate::jobs::{Call, Plan, Policy, Spec};
use crate::sites::SiteId;
use crate::sites::models::Effort;
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::BTreeMap;

const LONGEST_TIMEOUT_MS: u64 = 86_400_000;

/// What every tool that sends prompts takes.
#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct Sending {
    /// Chat in this project on the site (name or link), with its files.
    pub project: Option<String>,
    /// Stop waiting after this long and return an id; 0 does not wait.
    pub wait_seconds: Option<f64>,
    /// Give up on the answer after this many ms.
    pub timeout_ms: Option<u64>,
    /// At a usage limit, wait instead of failing.
    pub wait_for_reset: Option<bool>,
}

impl Context<'_> {
    /// A job with the settings' defaults and the call's options.
    pub fn spec(&self, sending: &Sending, temporary_chat: Option<bool>) -> Result<Spec> {
        let timeout_ms = sending.timeout_ms.unwrap_or(self.settings.timeout_ms.min(LONGEST_TIMEOUT_MS));
        // Read afresh, so that a limit holds from the moment the person sets it.
        let current = self.settings.read_again(self.home)?;
        if !(1..=LONGEST_TIMEOUT_MS).contains(&timeout_ms) {
            return Err(bad_argument(format!("`timeout_ms` must be between 1 and {LONGEST_TIMEOUT_MS}.")));
        }
        let policy = Policy {
            daily_limits: SiteId::ALL
                .into_iter()
                .filter_map(|site| Some((site, site.daily_limit(&current)?)))
                .collect(),
            send_gap_ms: current.send_gap_ms,
            wait_for_reset: sending.wait_for_reset.unwrap_or_default(),
            timeout_ms,
            research_timeout_ms: current.research_timeout_ms.max(timeout_ms),
            research_look_ms: current.research_look_ms,
            projects: BTreeMap::from_iter(
                SiteId::ALL.into_iter().filter_map(|site| Some((site, site.project(&current)?))),
            ),
            fallback: Vec::new(),
        };
        Ok(Spec {
            temporary: temporary_chat.unwrap_or(self.settings.temporary_chat),
            project: sending
                .project
                .as_ref()
                .map(|project| project.trim().to_owned())
                .filter(|project| !project.is_empty()),
            policy,
            ..Spec::default()
        })
    }
}

impl Draft {
    pub(super) fn submit<T: Definition>(mut self, context: &Context, sending: &Sending) -> Result<Action> {
        self.jobs.iter_mut().flatten().filter(|_| sending.timeout_ms.is_none()).for_each(allow_time_to_think);
        self.jobs.iter().flatten().try_for_each(|spec| check_project(spec, context))?;
        let budget = self.jobs.iter().flatten().filter_map(|spec| spec.message_budget).min();
        let (used, more) =
            (context.history.iter().filter(|turn| turn.chat_at_site().is_none()).count(), self.jobs.len());
        let refusal_if_new = budget.filter(|budget| used + more > *budget).map(|budget| {
            Code::OverBudget
                .because(format!(
                    "This conversation has had {used} messages, and {more} more would pass its budget of {budget}."
                ))
                .then(NextStep::StartNewChat)
        });
        let plan = Plan {
            tool: T::NAME.into(),
            follows: self.follows,
            ends_in_chat: self.ends_in_chat,
            output_file: self.output_file,
            directory: context.directory.to_owned(),
            size: self.jobs.len(),
            max_parallel: self.max_parallel.unwrap_or(usize::MAX).min(MOST_ITEMS),
            pause_ms: self.pause_ms,
            layout: serde_json::to_value(self.layout).expect("a plain struct"),
        };
        let call = Box::new(Call { id: context.call_id.clone(), refusal_if_new, plan, jobs: self.jobs });
        Ok(Action::Submit { call, wait_seconds: sending.wait_seconds })
    }
}

/// Each level of effort above medium doubles the usual deadline.
fn allow_time_to_think(spec: &mut Spec) {
    let (own, policy) = (spec.own_model(), &mut spec.policy);
    let efforts = policy.fallback.iter().chain([&own]).filter_map(|model| model.in_picker(spec.effort).1);
    let factor = 1 << efforts.map(Effort::level).max().unwrap_or_default().saturating_sub(Effort::Medium.level());
    policy.timeout_ms = policy.timeout_ms.saturating_mul(factor).min(LONGEST_TIMEOUT_MS);
    policy.research_timeout_ms = policy.research_timeout_ms.max(policy.timeout_ms);
}

/// Whether a project exists is for the site to say. This refuses what no site could do.
fn check_project(spec: &Spec, context: &Context) -> Result<()> {
    let Some(project) = &spec.project else { return Ok(()) };
    if spec.temporary {
        return Err(bad_argument(
            "A temporary chat cannot be in a project. Leave out `project`, or turn off `temporary_chat`.",
        ));
    }
    let Some(link) = url::Url::parse(project).ok().filter(url::Url::has_host) else { return Ok(()) };
    let mut sites = spec.policy.fallback.iter().map(|model| model.site).chain([spec.site]);
    sites.find(|site| site.base_url(context.settings).origin() != link.origin()).map_or(Ok(()), |site| {
        Err(bad_argument(format!("`project` is not a link to {}. Give a link to that site, or a name.", site.title())))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_highest_effort_that_a_job_may_use_sets_its_deadline() {
        let deadline = |model: &str, effort, fallback: &str| {
            let policy = Policy { timeout_ms: 100, fallback: vec![fallback.parse().unwrap()], ..Policy::default() };
            let mut spec = Spec { effort, policy, ..Spec::default() }.on(model.parse().unwrap());
            allow_time_to_think(&mut spec);
            spec.policy.timeout_ms
        };
        assert_eq!(
            [deadline("chatgpt", None, "claude"), deadline("claude", Some(Effort::High), "chatgpt")],
            [100, 200]
        );
        assert_eq!([deadline("chatgpt:pro", None, "claude"), deadline("claude", None, "chatgpt:pro")], [800, 800]);
    }
}
