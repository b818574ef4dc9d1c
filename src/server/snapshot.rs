//! What the status page and `gpt-tools status` both show, in a person's words. Taking it delivers nothing.

use super::Front;
use super::protocol::Request;
use crate::base::VERSION;
use crate::base::door::Door;
use crate::base::failure::Result;
use crate::jobs::{CallLine, Cooldown, JobLine, MOST_TABS, Overview, Phase, SignIn, Tally, Usage};
use jiff::Timestamp;
use serde::Serialize;

/// The page asks for this at every poll, so it holds no call, prompt or answer.
#[derive(Serialize)]
pub struct Snapshot {
    pub version: &'static str,
    /// While it stays the same, so does every call, but for the steps in `working`.
    pub revision: String,
    pub sites: Vec<SiteStatus>,
    pub limits: Vec<Limit>,
    /// How many jobs can work at once.
    pub tabs: usize,
    pub working: Vec<ShownJob>,
    pub researching: Vec<ShownJob>,
    /// The oldest of `queued`.
    pub queue: Vec<ShownJob>,
    pub queued: usize,
    pub usage: Usage,
}

#[derive(Serialize)]
pub struct SiteStatus {
    #[serde(flatten)]
    pub sign_in: SignIn,
    pub title: &'static str,
}

#[derive(Serialize)]
pub struct Limit {
    #[serde(flatten)]
    pub cooldown: Cooldown,
    /// A sentence without its full stop.
    pub headline: String,
}

#[derive(Serialize)]
pub struct ShownJob {
    #[serde(flatten)]
    pub line: JobLine,
    pub state: &'static str,
}

#[derive(Serialize)]
pub struct ShownCall {
    #[serde(flatten)]
    pub line: CallLine,
    pub phase: Phase,
    pub state: String,
    /// For a call of several prompts: how many there are in each phase.
    pub counts: Option<String>,
}

impl Snapshot {
    pub async fn take(front: &Front) -> Result<Self> {
        let Overview { sites, cooldowns, working, researching, queue, queued, mut usage, revision } =
            front.ask(Request::Overview).await?;
        // What was left of an allowance says nothing once it has been reset.
        usage.allowances.retain(|(_, allowance)| allowance.resets_at.is_none_or(|time| time > Timestamp::now()));
        Ok(Self {
            version: VERSION,
            tabs: MOST_TABS,
            sites: sites.into_iter().map(SiteStatus::from).collect(),
            limits: cooldowns.into_iter().map(Limit::from).collect(),
            working: working.into_iter().map(ShownJob::from).collect(),
            researching: researching.into_iter().map(ShownJob::from).collect(),
            queue: queue.into_iter().map(ShownJob::from).collect(),
            revision,
            queued,
            usage,
        })
    }
}

/// Newest first, from the one below the number `before`.
pub async fn calls(front: &Front, before: Option<i64>, most: usize) -> Result<Vec<ShownCall>> {
    let lines: Vec<CallLine> = front.ask(Request::CallLines { before, most }).await?;
    Ok(lines.into_iter().map(ShownCall::from).collect())
}

impl From<SignIn> for SiteStatus {
    fn from(sign_in: SignIn) -> Self {
        let need = sign_in.need.map(|need| need.worded(Door::CommandLine));
        Self { title: sign_in.site.title(), sign_in: SignIn { need, ..sign_in } }
    }
}

impl From<Cooldown> for Limit {
    fn from(cooldown: Cooldown) -> Self {
        let headline = match cooldown.until {
            Some(_) => format!("{} has reached its limit on {}", cooldown.site.title(), cooldown.covered()),
            None => format!("{} warned about this account, so nothing is sent to it", cooldown.site.title()),
        };
        Self { cooldown, headline }
    }
}

impl From<JobLine> for ShownJob {
    fn from(line: JobLine) -> Self {
        Self { state: words(line.phase), line }
    }
}

impl From<CallLine> for ShownCall {
    fn from(line: CallLine) -> Self {
        let (phase, state) = state_of(&line.tally);
        Self { phase, state, counts: counts(&line.tally), line }
    }
}

fn words(phase: Phase) -> &'static str {
    match phase {
        Phase::Working => "working",
        Phase::Researching => "researching",
        Phase::AwaitsPerson => "waiting for you",
        Phase::AwaitsLimit => "waiting out a limit",
        Phase::Queued => "queued",
        Phase::HeldBack => "held back until the caller returns",
        Phase::Unsaved => "answered but not saved",
        Phase::Unfetched => "sent but not fetched",
        Phase::Failed => "failed",
        Phase::Cancelled => "cancelled",
        Phase::Answered => "answered",
        Phase::Skipped => "skipped",
    }
}

fn state_of(tally: &Tally) -> (Phase, String) {
    let phase = tally.keys().next().copied().unwrap_or(Phase::Skipped);
    match phase {
        Phase::Failed | Phase::Cancelled if tally.len() > 1 => (phase, format!("partly {}", words(phase))),
        _ => (phase, words(phase).into()),
    }
}

fn counts(tally: &Tally) -> Option<String> {
    let each = Vec::from_iter(tally.iter().rev().map(|(phase, count)| format!("{count} {}", words(*phase))));
    (tally.values().sum::<usize>() > 1).then(|| each.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use Phase::*;

    #[test]
    fn a_call_is_called_answered_only_if_nothing_of_it_is_missing() {
        let cases: [(&[_], _, _); 7] = [
            (&[(Answered, 1)], "answered", None),
            (&[(Answered, 2), (Skipped, 1)], "answered", Some("1 skipped, 2 answered")),
            (&[(Cancelled, 3)], "cancelled", Some("3 cancelled")),
            (&[(Answered, 1), (Cancelled, 2)], "partly cancelled", Some("1 answered, 2 cancelled")),
            (&[(Cancelled, 1), (Failed, 1)], "partly failed", Some("1 cancelled, 1 failed")),
            (&[(Unsaved, 1)], "answered but not saved", None),
            (&[(Failed, 1), (Working, 1), (Queued, 4)], "working", Some("1 failed, 4 queued, 1 working")),
        ];
        for (jobs, state, expected) in cases {
            let tally = Tally::from_iter(jobs.iter().copied());
            assert_eq!((state_of(&tally).1.as_str(), counts(&tally).as_deref()), (state, expected));
        }
    }
}
